"""From a server's netplan file to Linux devices: what systemd-networkd does on a real one."""

from collections.abc import Collection, Iterator

import yaml

from aifactory_iac.common.trees import Tree, at

_KNOWN = {"addresses", "id", "interfaces", "link", "mtu", "parameters", "routes", "routing-policy"}
_WITHOUT_EFFECT = {"accept-ra", "infiniband-mode", "nameservers", "optional"}
_BOND_OPTIONS = {
    "mode": "mode",
    "lacp-rate": "lacp_rate",
    "mii-monitor-interval": "miimon",
    "transmit-hash-policy": "xmit_hash_policy",
}


def server_links(text: str, ports: Collection[str]) -> Iterator[str]:
    """Input for `ip -batch`. What does not stand on one of the cabled `ports` is left out."""
    network = yaml.safe_load(text)["network"]
    present = {name: port for name, port in at(network, "ethernets").items() if name in ports}
    for name, bond in at(network, "bonds").items():
        if members := [port for port in bond["interfaces"] if port in present]:
            options = (f"{_BOND_OPTIONS[key]} {value}" for key, value in bond["parameters"].items())
            yield f"link add name {name} type bond {' '.join(options)}"
            yield from (f"link set dev {port} master {name}" for port in members)
            present[name] = bond
    for name, vlan in at(network, "vlans").items():
        if vlan["link"] in present:
            yield f"link add link {vlan['link']} name {name} type vlan id {vlan['id']}"
            present[name] = vlan
    yield "link set dev lo up"
    for name, interface in present.items():
        yield from _interface(name, interface)


def _interface(name: str, interface: Tree) -> Iterator[str]:
    if unknown := interface.keys() - _KNOWN - _WITHOUT_EFFECT:
        raise ValueError(f"netplan's `{min(unknown)}` has no translation to `ip`")
    yield f"link set dev {name} mtu {interface.get('mtu', 1500)} up"
    yield from (f"address add {address} dev {name}" for address in interface.get("addresses", ()))
    # netplan's words for routes and rules are those of `ip`.
    yield from (f"route add {_words(route)} dev {name}" for route in interface.get("routes", ()))
    yield from (f"rule add {_words(rule)}" for rule in interface.get("routing-policy", ()))


def _words(settings: Tree) -> str:
    return " ".join(f"{key} {value}" for key, value in settings.items())
