"""Runs on a server: sets what its NVIDIA adapters boot with."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from ansible.module_utils.basic import AnsibleModule

DOCUMENTATION = """
module: nic_firmware
short_description: Set firmware settings of NVIDIA adapters with mlxconfig
version_added: 0.2.0
author: The aifactory project
description:
  - A setting takes effect at the next reboot, which this module never causes.
  - One that is waiting for it is pending, and is not set again.
  - The settings that split an adapter come first. The others wait until the split is in force.
  - A BlueField under zero trust is left alone, and so is an adapter of another make.
attributes:
  check_mode:
    description: Only queries.
    support: full
  diff_mode:
    description: Prints each setting's next value, before and after.
    support: full
options:
  adapters:
    description:
      - By PCI address, a list such as V(["LINK_TYPE_P1=2", "MODULE_SPLIT_M0[8..15]=0xff"]).
      - A value is decimal unless it starts with V(0x).
      - V(LINK_TYPE) without a port's number is that of the port at this address.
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
  description: By PCI address, the settings that are not in force yet.
  returned: success
  type: dict
restricted:
  description: The addresses that were left alone because of zero trust.
  returned: success
  type: list
  elements: str
"""

_DEVICES = Path("/sys/bus/pci/devices")
_NVIDIA = "0x15b3"
_BLUEFIELDS = ("0xa2d2", "0xa2d6", "0xa2dc")
_SETTING = re.compile(r"([A-Z][A-Z0-9_]*)(?:\[(\d+)(?:\.\.(\d+))?\])?=(0x[0-9a-fA-F]+|\d+)")
_SPLIT = re.compile(r"NUM_OF_PF$|NUM_OF_PLANES_|MODULE_SPLIT_|LAG_RESOURCE_ALLOCATION$|HIDE_PORT2")
# A card that can be only Ethernet has no link type, and not every card can hide a port.
# The role checks the ports that result.
_OPTIONAL = ("LINK_TYPE_", "HIDE_PORT2_PF")
# A name, then the default, the current value and the next boot's.
_ROW = re.compile(r"(?m)^[* ]*(?:RO +)?([A-Z]\w*(?:\[\d+\])?) +\S+ +(\S+) +(\S+) *$")

Settings = dict[str, int]


class StateEntry(NamedTuple):
    current: int | None
    next_boot: int | None


def expanded(module: AnsibleModule, device: str, settings: list[str]) -> Iterator[tuple[str, int]]:
    for setting in settings:
        if not (parts := _SETTING.fullmatch(str(setting))):
            module.fail_json(msg=f"{setting!r} is no setting. Write NAME=NUMBER.")
        name, first, last, text = parts.groups()
        value = int(text, 16 if text.startswith("0x") else 10)
        if name == "LINK_TYPE":
            yield f"{name}_P{int(device[-1]) + 1}", value
        elif first is None:
            yield name, value
        else:
            indexes = range(int(first), int(last or first) + 1)
            yield from ((f"{name}[{index}]", value) for index in indexes)


def spelt(value: int | None) -> str:
    """mlxconfig reads a bare number as hexadecimal for some settings, and as decimal for others."""
    return f"{value:#x}" if value and value > 9 else str(value)


def number(shown: str) -> int | None:
    """mlxconfig shows `ETH(2)`, `8`, `0xff(255)` or `N/A`."""
    return None if shown == "N/A" else int(shown.rpartition("(")[2].rstrip(")"), 0)


def pci_id(device: str, kind: str) -> str:
    file = _DEVICES / device / kind
    return file.read_text().strip() if file.exists() else ""


class Adapters:
    def __init__(self, module: AnsibleModule) -> None:
        self.module = module
        self.pending: dict[str, list[str]] = {}
        self.restricted: list[str] = []
        self.before = self.after = ""

    def converge(self, card: dict[str, Settings]) -> None:
        """`card` has the PCI functions of one adapter. A split brings those that it lacks."""
        present = {device: own for device, own in card.items() if pci_id(device, "vendor")}
        if not present or pci_id(min(present), "vendor") != _NVIDIA:
            return
        if self.is_restricted(min(present)):
            self.restricted += present
            return
        for is_split in (True, False):
            unknown = []
            for device, settings in present.items():
                stage = {n: v for n, v in settings.items() if bool(_SPLIT.match(n)) == is_split}
                unknown += [(device, name) for name in self.write(device, stage)]
            # One setting may hide another until it is in force.
            if self.pending.keys() & present.keys():
                return
            for device, name in unknown:
                if not name.startswith(_OPTIONAL):
                    self.module.fail_json(
                        msg=f"The adapter at {device} has no setting {name}."
                        " Update its firmware and DOCA, or list its settings in node_firmware."
                    )

    def is_restricted(self, device: str) -> bool:
        if pci_id(device, "device") not in _BLUEFIELDS:
            return False
        code, said = self.run("privhost", "-d", device, "query")
        if not (level := re.search(r"(?m)^level\s*: *(\w+)", said)) or code:
            self.module.fail_json(msg=f"Whether {device} is under zero trust is not known: {said}")
        return level[1] != "PRIVILEGED"

    def write(self, device: str, wanted: Settings) -> list[str]:
        """Returns the names that the adapter does not know."""
        held = self.query(device, list(wanted))
        differing = [name for name in held if held[name].next_boot != wanted[name]]
        changes = [f"{name}={spelt(wanted[name])}" for name in differing]
        self.before += "".join(f"{device} {n}={spelt(held[n].next_boot)}\n" for n in differing)
        self.after += "".join(f"{device} {change}\n" for change in changes)
        if changes and not self.module.check_mode:
            code, said = self.run("config", "--dev", device, "--yes", "set", *changes)
            if code:
                self.module.fail_json(msg=f"The adapter at {device} refused its settings: {said}")
        if waiting := [name for name in held if held[name].current != wanted[name]]:
            self.pending[device] = waiting
        return [name for name in wanted if name not in held]

    def query(self, device: str, names: list[str]) -> dict[str, StateEntry]:
        if not names:
            return {}
        code, said = self.run("config", "--dev", device, "--enable_verbosity", "query", *names)
        if not code:
            rows = (row for row in _ROW.findall(said) if row[0] in names)
            return {name: StateEntry(number(now), number(then)) for name, now, then in rows}
        # One unknown name fails the whole query.
        blamed = set(re.findall(r"\w+", said.rpartition("-E-")[2]))
        others = [name for name in names if name.partition("[")[0] not in blamed]
        if others == names:
            self.module.fail_json(msg=f"The adapter at {device} cannot be read: {said}")
        return self.query(device, others)

    def run(self, tool: str, *arguments: str) -> tuple[int, str]:
        """NVIDIA's tools start with `mlx` in DOCA, and with `mst` in mstflint."""
        program = self.module.get_bin_path(f"mlx{tool}") or self.module.get_bin_path(f"mst{tool}")
        if not program:
            remedy = "Install DOCA, or set node_firmware to {}."
            self.module.fail_json(msg=f"mlx{tool} is missing. {remedy}")
        code, output, errors = self.module.run_command([program, *arguments])
        return code, (output + errors).strip()


def main() -> None:
    options: dict[str, Any] = {"adapters": {"type": "dict", "required": True}}
    module = AnsibleModule(options, supports_check_mode=True)
    cards: dict[str, dict[str, Settings]] = defaultdict(dict)
    for device, settings in module.params["adapters"].items():
        cards[device.partition(".")[0]][device] = dict(expanded(module, device, settings))
    adapters = Adapters(module)
    for card in cards.values():
        adapters.converge(card)
    module.exit_json(
        changed=bool(adapters.after),
        pending=adapters.pending,
        restricted=adapters.restricted,
        diff={"before": adapters.before, "after": adapters.after},
    )


if __name__ == "__main__":
    main()
