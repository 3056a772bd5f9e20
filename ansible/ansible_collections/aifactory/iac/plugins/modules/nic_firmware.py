"""Runs on a server: sets what its NVIDIA adapters boot with."""

import re
from collections.abc import Iterator
from typing import Any

from ansible.module_utils.basic import AnsibleModule

DOCUMENTATION = """
module: nic_firmware
short_description: Set firmware settings of NVIDIA adapters with mlxconfig
version_added: 0.2.0
author: The aifactory project
description:
  - A setting takes effect at the next power cycle, which this module never causes.
  - One that is waiting for it is pending, and is not set again.
attributes:
  check_mode:
    description: Only queries.
    support: full
  diff_mode:
    description: Prints each setting's next value, before and after.
    support: full
options:
  adapters:
    description: By PCI address, a list such as V(["LINK_TYPE_P1=2", "MODULE_SPLIT_M0[0..3]=1"]).
    type: dict
    required: true
"""

EXAMPLES = """
- name: Make the first port Ethernet
  aifactory.iac.nic_firmware:
    adapters:
      "0000:18:00.0": [LINK_TYPE_P1=2]
"""

RETURN = """
pending:
  description: The adapters that need a power cycle.
  returned: success
  type: list
  elements: str
"""

_SETTING = re.compile(r"([A-Z][A-Z0-9_]*)(?:\[(\d+)(?:\.\.(\d+))?\])?=(0x[0-9a-fA-F]+|\d+)")
# A name, then the default, the current value and the next boot's.
_ROW = re.compile(r"(?m)^[* ]*(?:RO +)?([A-Z]\w*(?:\[\d+\])?) +\S+ +(\S+) +(\S+) *$")


def expanded(module: AnsibleModule, settings: list[str]) -> Iterator[tuple[str, int]]:
    for setting in settings:
        if not (parts := _SETTING.fullmatch(str(setting))):
            module.fail_json(msg=f"{setting!r} is no setting. Write NAME=NUMBER.")
        name, first, last, value = parts.groups()
        if first is None:
            yield name, int(value, 0)
        else:
            indexes = range(int(first), int(last or first) + 1)
            yield from ((f"{name}[{index}]", int(value, 0)) for index in indexes)


def number(shown: str) -> int:
    """mlxconfig shows `ETH(2)`, `8` or `0xff`."""
    return int(shown.rpartition("(")[2].rstrip(")"), 0)


def query(module: AnsibleModule, tool: list[str], names: list[str]) -> dict[str, tuple[int, int]]:
    _, table, _ = module.run_command([*tool, "--enable_verbosity", "query", *names], check_rc=True)
    rows = {name: values for name, *values in _ROW.findall(table) if name in names}
    if unknown := [name for name in names if name not in rows]:
        module.fail_json(msg=f"The adapter at {tool[-1]} has no setting {unknown[0]}.")
    return {
        name: (number(current), number(next_boot)) for name, (current, next_boot) in rows.items()
    }


def main() -> None:
    options: dict[str, Any] = {"adapters": {"type": "dict", "required": True}}
    module = AnsibleModule(options, supports_check_mode=True)
    if not (mlxconfig := module.get_bin_path("mlxconfig") or module.get_bin_path("mstconfig")):
        module.fail_json(msg="mlxconfig is missing. Install DOCA, or set node_firmware to {}.")
    before: list[str] = []
    after: list[str] = []
    pending = []
    for device, settings in module.params["adapters"].items():
        tool, wanted = [mlxconfig, "--dev", device], dict(expanded(module, settings))
        held = query(module, tool, list(wanted))
        differing = {name: value for name, value in wanted.items() if held[name][1] != value}
        before += (f"{device} {name}={held[name][1]}\n" for name in differing)
        after += (f"{device} {name}={value}\n" for name, value in differing.items())
        if differing and not module.check_mode:
            changes = (f"{name}={value}" for name, value in differing.items())
            module.run_command([*tool, "--yes", "set", *changes], check_rc=True)
        if any(held[name][0] != value for name, value in wanted.items()):
            pending.append(device)
    diff = {"before": "".join(before), "after": "".join(after)}
    module.exit_json(changed=bool(after), pending=pending, diff=diff)


if __name__ == "__main__":
    main()
