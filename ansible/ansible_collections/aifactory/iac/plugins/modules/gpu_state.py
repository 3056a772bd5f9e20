"""Runs on a GPU server: reads the state of its driver and daemons."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ansible.module_utils.basic import AnsibleModule
from ansible_collections.aifactory.iac.plugins.module_utils.processes import (
    NAME_LENGTH,
    has_systemd,
    host_programs,
)

DOCUMENTATION = """
module: gpu_state
short_description: Read the state of a server's GPU driver and daemons
version_added: 0.3.0
author: The aifactory project
description:
  - It fails, saying why, if the server has no driver that works.
attributes:
  check_mode:
    description: It changes nothing in any mode.
    support: full
options:
  timeout:
    description: The seconds to wait for C(nvidia-smi), which is slow without persistence mode.
    type: int
    default: 120
"""

EXAMPLES = """
- name: Read the driver's state
  aifactory.iac.gpu_state:
  register: gpus
"""

RETURN = """
driver:
  description: The version of the loaded driver.
  returned: success
  type: str
is_open:
  description: Whether it is NVIDIA's open one, which has DMA-BUF.
  returned: success
  type: bool
nvswitch:
  description: 5 for NVSwitches of NVLink 5 or later, 4 for older ones, and 0 for none.
  returned: success
  type: int
in_use:
  description: Whether a program computes on a GPU.
  returned: success
  type: bool
is_persistent:
  description: Whether every GPU is in persistence mode.
  returned: success
  type: bool
running:
  description: Which of NVIDIA's and the schedulers' services run.
  returned: success
  type: list
  elements: str
listening:
  description: The TCP ports that are taken.
  returned: success
  type: list
  elements: int
has_persistenced:
  description: Whether the persistence daemon is installed. Ubuntu has it in the driver's packages.
  returned: success
  type: bool
has_systemd:
  description: Whether systemd runs the server.
  returned: success
  type: bool
"""

_PROGRAMS = {
    "nvidia-fabricmanager": "nv-fabricmanager",
    "nvidia-imex": "nvidia-imex",
    "slurmd": "slurmd",
    "kubelet": "kubelet",
}
_MELLANOX = "0x15b3"
_TCP_LISTEN = "0A"


def nvswitch() -> int:
    """From NVLink 5 on they are no PCI devices, and a ConnectX bridge marked so leads to them."""
    for device in Path("/sys/bus/pci/devices").glob("*"):
        with suppress(OSError):
            is_adapter = (device / "vendor").read_text().strip() == _MELLANOX
            if is_adapter and b"SW_MNG" in (device / "vpd").read_bytes():
                return 5
    return 4 if any(Path("/proc/driver/nvidia-nvswitch/devices").glob("*")) else 0


def listening() -> Iterator[int]:
    for table in Path("/proc/net").glob("tcp*"):
        for line in table.read_text().splitlines()[1:]:
            _, local, _, state, *_ = line.split()
            if state == _TCP_LISTEN:
                yield int(local.rpartition(":")[2], 16)


def query(module: AnsibleModule, option: str) -> list[str]:
    seconds = str(module.params["timeout"])
    command = ["timeout", "--kill-after=5", seconds, "nvidia-smi", option, "--format=csv,noheader"]
    code, out, err = module.run_command(command)
    if code:
        cause = " ".join(f"{out} {err}".split()) or f"no answer in {seconds} s"
        module.fail_json(
            msg=f"nvidia-smi failed: {cause[:300]}\n"
            "The server needs NVIDIA's driver, and a reboot after an upgrade of it."
        )
    return str(out).splitlines()


def main() -> None:
    module = AnsibleModule({"timeout": {"type": "int", "default": 120}}, supports_check_mode=True)
    # This loads the driver if nothing has yet.
    modes = query(module, "--query-gpu=persistence_mode")
    banner = Path("/proc/driver/nvidia/version").read_text().splitlines()[0]
    programs = host_programs()
    module.exit_json(
        driver=re.findall(r" (\d+\.\d+(?:\.\d+)?) ", banner)[0],
        is_open="Open Kernel Module" in banner,
        nvswitch=nvswitch(),
        in_use=bool(query(module, "--query-compute-apps=pid")),
        is_persistent="Disabled" not in modes,
        running=[service for service, name in _PROGRAMS.items() if name[:NAME_LENGTH] in programs],
        listening=sorted(set(listening())),
        has_persistenced=bool(module.get_bin_path("nvidia-persistenced")),
        has_systemd=has_systemd(),
    )


if __name__ == "__main__":
    main()
