"""Runs on a new admin server: finds its management port, and what keeps its operator logged in."""

import json
import re
from dataclasses import dataclass
from fnmatch import fnmatch
from ipaddress import ip_address, ip_interface, ip_network
from pathlib import Path
from typing import Any

from ansible.module_utils.basic import AnsibleModule

DOCUMENTATION = """
module: management_port
short_description: Work out the netplan files that add an admin server's management port
version_added: 0.3.0
author: The aifactory project
description:
  - It changes nothing. The files that it returns keep each interface that is in use as it is.
attributes:
  check_mode:
    description: It changes nothing in any mode.
    support: full
options:
  planned:
    description: The C(network) of the server's generated netplan file.
    type: dict
    required: true
  port:
    description: The port's name, MAC or PCI address. Empty means the only one that it can be.
    type: str
    default: ""
  pool:
    description: The OOB pool, which will be routed by that port.
    type: str
    required: true
requirements: [netplan]
"""

EXAMPLES = """
- name: Find the management port
  aifactory.iac.management_port:
    planned: "{{ (lookup('ansible.builtin.file', 'netplan/admin01.yaml') | from_yaml).network }}"
    pool: 10.48.0.0/12
"""

RETURN = """
port:
  description: The port's name today.
  returned: success
  type: str
change:
  description: The files, the rename and the addresses to watch, for C(aifactory-network try).
  returned: success
  type: dict
"""

Tree = dict[str, Any]

_NAME = "mgmt"
_NETPLAN = "netplan/70-aifactory.yaml"
_DATA_DRIVER = "mlx5_core"
# The planned interfaces' tables start at 101.
_LAST_TABLE = 100


class RefusedError(Exception):
    pass


@dataclass(frozen=True)
class Link:
    name: str
    mac: str
    pci: str
    is_data: bool
    """Whether it is a ConnectX's or a BlueField's."""
    addresses: list[str]
    is_part: bool
    """Of a bond, a bridge or a VLAN."""
    has_carrier: bool

    @property
    def is_in_use(self) -> bool:
        return bool(self.addresses) or self.is_part

    def is_set_by(self, key: str, settings: Tree) -> bool:
        match = settings.get("match", {"name": key})
        is_named = self.name == settings.get("set-name") or fnmatch(
            self.name, match.get("name", "*")
        )
        return is_named and str(match.get("macaddress", self.mac)).lower() == self.mac

    def __str__(self) -> str:
        state = ", ".join(self.addresses) or ("link" if self.has_carrier else "no link")
        return f"{self.name} ({self.pci}, {self.mac}, {state})"


def ip(module: AnsibleModule, *words: str) -> list[Tree]:
    return list(json.loads(module.run_command(["ip", "-json", *words], check_rc=True)[1]))


def read_links(module: AnsibleModule) -> list[Link]:
    devices = {n.name: n.parent.parent for n in Path("/sys/bus/pci/devices").glob("*/net/*")}
    data = {device.name for device in Path("/sys/bus/pci/drivers", _DATA_DRIVER).glob("*:*")}
    listed = ip(module, "address")
    parents = {link.get("link") for link in listed}
    return [
        Link(
            name=link["ifname"],
            mac=link.get("address", ""),
            pci=(pci := devices[link["ifname"]].name if link["ifname"] in devices else ""),
            is_data=pci in data,
            addresses=[
                f"{own['local']}/{own['prefixlen']}"
                for own in link["addr_info"]
                if own["scope"] == "global"
            ],
            is_part="master" in link or link["ifname"] in parents,
            has_carrier="LOWER_UP" in link["flags"],
        )
        for link in listed
    ]


def choose(links: list[Link], wanted: str, address: str) -> Link:
    ports = [link for link in links if link.pci]
    if wanted:
        found = [
            link for link in links if wanted.lower() in (link.name.lower(), link.mac, link.pci)
        ]
    else:
        plain = [port for port in ports if not port.is_data]
        idle = [port for port in plain if not port.is_in_use]
        found = (
            [link for link in links if link.name == _NAME or address in link.addresses]
            or [port for port in idle if port.has_carrier]
            or idle
            or plain
        )
    if len(found) != 1:
        cause = f"no one port is '{wanted}'" if wanted else "the management port is not obvious"
        raise RefusedError(
            f"{cause}. Name the one that is cabled to the OOB leaf in admin_network_port:"
            f" {', '.join(map(str, ports)) or 'it has none'}."
        )
    if found[0].is_part:
        raise RefusedError(
            f"{found[0].name} is part of a bond, a bridge or a VLAN. Free it, or name another port"
            " in admin_network_port."
        )
    return found[0]


def merged(earlier: Any, later: Any) -> Any:
    """As netplan reads one file after another."""
    if isinstance(earlier, dict) and isinstance(later, dict):
        return earlier | {key: merged(earlier.get(key), value) for key, value in later.items()}
    if isinstance(earlier, list) and isinstance(later, list):
        return earlier + [item for item in later if item not in earlier]
    return later


def installed_config() -> Tree:
    """What the files say that ours takes the place of."""
    network: Tree = {"version": 2}
    for file in sorted(Path("/etc/netplan").glob("*.yaml")):
        if file < Path("/etc", _NETPLAN):
            # It comes with netplan, which a server without such files may lack.
            import yaml

            try:
                # Unquoted, a MAC of digits would be read as a number in base 60.
                text = re.sub(r"(macaddress: *)([\d:]{17})", r'\1"\2"', file.read_text())
                network = merged(network, (yaml.safe_load(text) or {}).get("network", {}))
            except (yaml.YAMLError, AttributeError, UnicodeError):
                raise RefusedError(f"{file} is not a netplan file. Correct or remove it.") from None
    return network


def own_way_back(link: Link, gateway: str, table: int) -> Tree:
    """Answers leave by the port that was asked, even once bond0 has a default route too."""
    own = [address for address in map(ip_interface, link.addresses) if address.version == 4]
    subnets = dict.fromkeys(str(address.network) for address in own)
    return {
        "routes": [
            *({"to": subnet, "scope": "link", "table": table} for subnet in subnets),
            {"to": "default", "via": gateway, "on-link": True, "table": table},
        ],
        "routing-policy": [{"from": str(a.ip), "table": table, "priority": 1000} for a in own],
    }


def kept_config(links: list[Link], port: Link, gateways: dict[str, str]) -> Tree:
    network = installed_config()
    for kind in ("ethernets", "bonds", "vlans", "bridges"):
        stanzas, network[kind] = network.get(kind) or {}, {}
        for key in stanzas:
            settings = stanzas[key] or {}
            used = [link for link in links if link.is_in_use and link.is_set_by(key, settings)]
            if used and used[0].name in gateways:
                table = _LAST_TABLE - list(gateways).index(used[0].name)
                settings = merged(settings, own_way_back(used[0], gateways[used[0].name], table))
            if port in used:
                unnamed = {k: v for k, v in settings.items() if k not in ("match", "set-name")}
                network[kind][_NAME] = unnamed
            if kind != "ethernets" or any(link != port for link in used):
                network[kind][key] = settings
    return {key: value for key, value in network.items() if value}


def management_config(planned: Tree) -> Tree:
    """A new leaf keeps its ports down until it looks for ZTP, and must then find this server."""
    patient = {"ignore-carrier": True, "optional": True}
    vlans = planned.get("vlans", {})
    return {
        "version": 2,
        "ethernets": {_NAME: planned["ethernets"][_NAME] | patient},
        "vlans": {name: own | patient for name, own in vlans.items() if own["link"] == _NAME},
    }


def logins(module: AnsibleModule) -> list[str]:
    _, listed, _ = module.run_command(["ss", "-Hntp4", "state", "established"], check_rc=True)
    return sorted(set(re.findall(r'(?m)([\d.]+):\d+ +users:.*"sshd', listed)))


def require_outside(pool: str, links: list[Link], port: Link, peers: list[str]) -> None:
    taken = [a for link in links if link != port for a in link.addresses]
    nearby = [ip_interface(address).network for address in port.addresses]
    taken += [peer for peer in peers if not any(ip_address(peer) in net for net in nearby)]
    if inside := [address for address in taken if ip_interface(address).ip in ip_network(pool)]:
        raise RefusedError(
            f"the route to the OOB pool {pool} would cut this server off from {inside[0]}, which"
            " it uses. Move `pools.oob` in the site file, or log in from another network."
        )


def plan_change(module: AnsibleModule) -> Tree:
    if Path("/etc", _NETPLAN).exists():
        raise RefusedError(
            f"/etc/{_NETPLAN} gives this server other addresses than it should have. Check that"
            " it is the right server. If the plan has changed, run aifactory.iac.nodes on it."
        )
    ours, links = management_config(module.params["planned"]), read_links(module)
    address = ours["ethernets"][_NAME]["addresses"][0]
    port, peers = choose(links, module.params["port"], address), logins(module)
    require_outside(module.params["pool"], links, port, peers)
    defaults = ip(module, "-4", "route", "show", "default")
    gateways = {route["dev"]: route["gateway"] for route in defaults if "gateway" in route}
    kept = kept_config(links, port, gateways)
    if set(port.addresses) - {address} and _NAME not in kept.get("ethernets", {}):
        raise RefusedError(
            f"{port} has an address that is not from netplan, and would lose it. Move its"
            " settings to netplan, or log in by another port."
        )
    # A data port will join bond0. Its file then goes, as those that sort before ours do.
    is_on_loan = any(link.is_in_use and link.is_data for link in links)
    place = f'KERNELS=="{port.pci}"' if port.pci else f'ATTR{{address}}=="{port.mac}"'
    files = {
        _NETPLAN: json.dumps({"network": ours}, indent=2),
        f"netplan/{60 if is_on_loan else 80}-installed.yaml": json.dumps(
            {"network": kept}, indent=2
        ),
        "udev/rules.d/70-aifactory-names.rules": (
            f'SUBSYSTEM=="net", ACTION=="add", {place}, NAME="{_NAME}"'
        ),
    }
    change = {
        "files": {path: f"{text}\n" for path, text in files.items()},
        "renames": {} if port.name == _NAME else {port.name: _NAME},
        "gateways": [*gateways.values(), *peers],
        "bonds": {},
    }
    return {"port": port.name, "change": change}


def main() -> None:
    options: dict[str, Any] = {
        "planned": {"type": "dict", "required": True},
        "port": {"type": "str", "default": ""},
        "pool": {"type": "str", "required": True},
    }
    module = AnsibleModule(options, supports_check_mode=True)
    try:
        module.exit_json(**plan_change(module))
    except RefusedError as error:
        module.fail_json(msg=f"Nothing was changed: {error}")


if __name__ == "__main__":
    main()
