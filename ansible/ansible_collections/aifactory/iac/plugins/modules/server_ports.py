"""Runs on a server: finds the planned ports among its network interfaces."""

import json
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from ansible.module_utils.basic import AnsibleModule

DOCUMENTATION = """
module: server_ports
short_description: Find a server's planned ports among its network interfaces
version_added: 0.2.0
author: The aifactory project
description:
  - A port is found by its PCI address, else by its name, else by the address that it holds.
  - The other ports of its card are then the other PCI functions.
  - Cards of one kind that are still missing are taken in the order of their PCI addresses,
    if the server has exactly as many. So are the ports of one bond, where no card is described.
  - It changes nothing.
attributes:
  check_mode:
    description: It changes nothing in any mode.
    support: full
options:
  ports:
    description: For each planned name, the address that the port has today, if that is known.
    type: dict
    required: true
  pci:
    description: PCI addresses by planned name.
    type: dict
    default: {}
  cards:
    description:
      - The planned cards, each with its PCI C(device_id), and its C(ports) with their numbers.
      - Any of its C(marks) in the vital product data tells it from other cards with that id.
    type: list
    elements: dict
    default: []
"""

EXAMPLES = """
- name: Find the first rail
  aifactory.iac.server_ports:
    ports: {ew1p1: ""}
    pci: {ew1p1: "0000:18:00.0"}
"""

RETURN = """
found:
  description:
    - For each port, its present C(interface), its C(pci) address and its C(rdma) device.
    - Also whether it C(is_nvidia), and whether it C(is_infiniband) now.
  returned: always
  type: dict
places:
  description: The PCI address of each port that was found, or that a split of its card would add.
  returned: always
  type: dict
missing:
  description: The ports that were not found.
  returned: always
  type: list
  elements: str
others:
  description: The PCI address of each interface that is no planned port.
  returned: always
  type: dict
"""

_DEVICES = Path("/sys/bus/pci/devices")
_NVIDIA = "0x15b3"
_INFINIBAND = "32"
# On an HGX B200 or B300 board, Fabric Manager reaches the NVSwitches through a ConnectX-7.
_NVLINK_BRIDGE = "SMDL=SW_MNG"

Facts = dict[str, Any]


class Slot(NamedTuple):
    device_id: str
    product_data: str
    functions: int


class Kind(NamedTuple):
    device_id: str
    marks: tuple[str, ...]
    functions: int
    is_rail: bool


def read(file: Path) -> str:
    with suppress(OSError):
        return file.read_bytes().decode("latin-1").strip()
    return ""


def slot_of(address: str) -> str:
    return address.partition(".")[0]


def interfaces() -> dict[str, Facts]:
    """By name. Virtual ones have no PCI address."""
    present: dict[str, Facts] = {
        link.name: {"interface": link.name, "pci": "", "rdma": "", "is_nvidia": False}
        | {"is_infiniband": read(link / "type") == _INFINIBAND}
        for link in Path("/sys/class/net").iterdir()
    }
    for link in sorted(_DEVICES.glob("*/net/*")):
        device = link.parent.parent
        if link.name in present and not (device / "physfn").exists():
            present[link.name].update(
                pci=device.name,
                rdma=min((entry.name for entry in device.glob("infiniband/*")), default=""),
                is_nvidia=read(device / "vendor") == _NVIDIA,
            )
    return present


def holders(module: AnsibleModule) -> dict[str, str]:
    """The interface that holds each IPv4 address."""
    _, listed, _ = module.run_command(["ip", "-json", "-4", "address"], check_rc=True)
    return {
        address["local"]: link["ifname"]
        for link in json.loads(listed)
        for address in link.get("addr_info", ())
    }


def free_slots(addresses: list[str], taken: set[str]) -> dict[str, Slot]:
    functions = defaultdict(list)
    for address in sorted(addresses):
        if slot_of(address) not in taken:
            functions[slot_of(address)].append(_DEVICES / address)
    slots = {
        name: Slot(read(own[0] / "device").removeprefix("0x"), read(own[0] / "vpd"), len(own))
        for name, own in functions.items()
    }
    return {name: slot for name, slot in slots.items() if _NVLINK_BRIDGE not in slot.product_data}


def candidates(kind: Kind, rivals: list[Kind], free: dict[str, Slot]) -> list[str]:
    """`rivals` are the other kinds of card with its chip that are yet to be found."""
    alike = [name for name, slot in free.items() if slot.device_id == kind.device_id]
    marked = [n for n in alike if any(mark in free[n].product_data for mark in kind.marks)]
    if marked:
        alike, rivals = marked, [rival for rival in rivals if set(rival.marks) & set(kind.marks)]
    if any(rival.functions == kind.functions for rival in rivals):
        return []
    return [name for name in alike if not rivals or free[name].functions == kind.functions]


def place_cards(cards: list[Facts], places: dict[str, str], nvidia: list[str]) -> None:
    def place(ports: dict[str, int], slot: str) -> None:
        for port, number in ports.items():
            if (address := f"{slot}.{number - 1}") not in places.values():
                places.setdefault(port, address)

    sought = defaultdict(list)
    for card in cards:
        ports = card["ports"]
        if known := [places[port] for port in ports if port in places]:
            place(ports, slot_of(known[0]))
        else:
            marks, is_rail = tuple(card.get("marks", ())), min(ports).startswith("ew")
            sought[Kind(card["device_id"], marks, max(ports.values()), is_rail)].append(ports)
    if not sought:
        return
    free = free_slots(nvidia, set(map(slot_of, places.values())))
    # Twice, since one kind may be known only once another has taken its cards.
    for kind in [*sought] * 2:
        rivals = [other for other in sought if other != kind and other.device_id == kind.device_id]
        if kind in sought and len(slots := candidates(kind, rivals, free)) == len(sought[kind]):
            for slot in slots:
                place(sought[kind].pop(0), slot)
                del free[slot]
            del sought[kind]


def place_bond(ports: list[str], places: dict[str, str], nvidia: list[str]) -> None:
    """The order of a bond's members does not matter, so a count is enough."""
    spare = sorted(set(nvidia) - set(places.values()))
    if len(spare) == len(ports) and {port[:2] for port in ports} in ({"ns"}, {"st"}):
        places.update({ports[index]: address for index, address in enumerate(spare)})


def main() -> None:
    options: dict[str, Any] = {
        "ports": {"type": "dict", "required": True},
        "pci": {"type": "dict", "default": {}},
        "cards": {"type": "list", "elements": "dict", "default": []},
    }
    module = AnsibleModule(options, supports_check_mode=True)
    ports, cards = module.params["ports"], module.params["cards"]
    places = {port: str(address) for port, address in module.params["pci"].items()}
    present, holder = interfaces(), holders(module)
    # A partition's IPoIB interface has its parent's device, and a longer name.
    longest_first = sorted(present, key=len, reverse=True)
    at = {present[name]["pci"]: name for name in longest_first if present[name]["pci"]}
    found = {}
    for port, address in ports.items():
        if port not in places and (name := port if port in present else holder.get(address)):
            found[port] = present[name]
    places |= {port: facts["pci"] for port, facts in found.items() if facts["pci"]}
    nvidia = [address for address, name in at.items() if present[name]["is_nvidia"]]
    if cards:
        place_cards(cards, places, nvidia)
    else:
        place_bond([port for port in ports if port not in {*places, *found}], places, nvidia)
    found = {
        port: found.get(port) or present[at[places[port]]]
        for port in ports
        if port in found or places.get(port) in at
    }
    taken = [facts["interface"] for facts in found.values()]
    if twice := sorted(port for port in found if taken.count(found[port]["interface"]) > 1):
        module.fail_json(msg=f"{' and '.join(twice)} are the same interface. Correct node_pci.")
    occupied = set(map(slot_of, at))
    module.exit_json(
        found=found,
        places={port: places[port] for port in ports if slot_of(places.get(port, "")) in occupied},
        missing=[port for port in ports if port not in found],
        others={name: address for address, name in sorted(at.items()) if name not in taken},
    )


if __name__ == "__main__":
    main()
