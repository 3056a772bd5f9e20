"""Runs on a server: finds the planned ports among its network interfaces."""

import json
from pathlib import Path
from typing import Any

from ansible.module_utils.basic import AnsibleModule

DOCUMENTATION = """
module: server_ports
short_description: Find a server's planned ports among its network interfaces
version_added: 0.2.0
author: The aifactory project
description:
  - A port is found by its PCI address, else by its name, else by the address that it holds.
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
"""

EXAMPLES = """
- name: Find the first rail
  aifactory.iac.server_ports:
    ports: {ew1p1: ""}
    pci: {ew1p1: "0000:18:00.0"}
"""

RETURN = """
found:
  description: For each port, its present C(interface), its C(pci) address and its C(rdma) device.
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


def interfaces() -> dict[str, dict[str, str]]:
    """By name. Virtual ones have no PCI address."""
    present = {
        link.name: {"interface": link.name, "pci": "", "rdma": ""}
        for link in Path("/sys/class/net").iterdir()
    }
    for link in sorted(Path("/sys/bus/pci/devices").glob("*/net/*")):
        device = link.parent.parent
        rdma = min((entry.name for entry in device.glob("infiniband/*")), default="")
        if link.name in present:
            present[link.name].update(pci=device.name, rdma=rdma)
    return present


def holders(module: AnsibleModule) -> dict[str, str]:
    """The interface that holds each IPv4 address."""
    _, listed, _ = module.run_command(["ip", "-json", "-4", "address"], check_rc=True)
    return {
        address["local"]: link["ifname"]
        for link in json.loads(listed)
        for address in link.get("addr_info", ())
    }


def main() -> None:
    options: dict[str, Any] = {
        "ports": {"type": "dict", "required": True},
        "pci": {"type": "dict", "default": {}},
    }
    module = AnsibleModule(options, supports_check_mode=True)
    ports, pci = module.params["ports"], module.params["pci"]
    present, holder = interfaces(), holders(module)
    # A partition's IPoIB interface has its parent's device, and a longer name.
    longest_first = sorted(present, key=len, reverse=True)
    at = {present[name]["pci"]: name for name in longest_first if present[name]["pci"]}
    found = {}
    for port, address in ports.items():
        if port in pci:
            name = at.get(str(pci[port]))
        else:
            name = port if port in present else holder.get(address)
        if name:
            found[port] = present[name]
    taken = [facts["interface"] for facts in found.values()]
    if twice := sorted(port for port in found if taken.count(found[port]["interface"]) > 1):
        module.fail_json(msg=f"{' and '.join(twice)} are the same interface. Correct node_pci.")
    others = {name: address for address, name in sorted(at.items()) if name not in taken}
    module.exit_json(found=found, missing=[p for p in ports if p not in found], others=others)


if __name__ == "__main__":
    main()
