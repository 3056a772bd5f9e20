"""Where a config takes in a neighbour that the plan does not have."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from aifactory_iac.checks.proofs.isolation.domains import Domain, Domains, Path, vrf
from aifactory_iac.common.trees import Tree, at, leaves

# With one of these, a port that is up passes packets on.
_IN_USE = ("ipv4", "ipv6", "bridge", "router", "tunnel")
_OWN_INTERFACES = ("lo", "eth", "vlan", "br_")


class Opening(NamedTuple):
    subject: str
    what: str
    domain: Domain
    path: Path


def openings(config: Tree, cabled: Collection[str]) -> Iterator[Opening]:
    reader, interfaces = Domains(config), at(config, "interface")

    def is_spare(name: str) -> bool:
        base = str(at(interfaces, name).get("base-interface", name.partition(".")[0]))
        members = at(interfaces, base, "bond", "member") or [base]
        return not base.startswith(_OWN_INTERFACES) and any(m not in cabled for m in members)

    for name in filter(is_spare, interfaces):
        if key := next((key for key in _IN_USE if at(interfaces, name, key)), None):
            for member in reader.memberships(name):
                yield Opening(name, f"uses {name}", member.domain, ("interface", name, key))
    for name in at(config, "vrf"):
        router = ("vrf", name, "router")
        for peers in (("bgp", "neighbor"), ("bgp", "dynamic-neighbor", "listen-range")):
            for peer in (peer for peer in at(config, *router, *peers) if peer not in cabled):
                yield Opening(peer, f"peers with {peer}", vrf(name), (*router, *peers, peer))
        for prefix in at(config, *router, "static"):
            path = (*router, "static", prefix)
            words = (str(w) for keys, value in leaves(at(config, *path)) for w in (*keys, value))
            if port := next((w for w in words if w in interfaces and is_spare(w)), None):
                yield Opening(prefix, f"routes {prefix} to {port}", vrf(name), path)
