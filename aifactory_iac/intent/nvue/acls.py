"""The lists that keep all but the allowed prefixes from SSH, the API and the BMCs."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from netaddr import valid_ipv4

from aifactory_iac.common.addresses import Prefix
from aifactory_iac.common.trees import Form, Shared, Tree, at, members, merged
from aifactory_iac.intent.nvue.switch import Switch
from aifactory_iac.plan import Plan, Subnet, SubnetKind
from aifactory_iac.plan.plan import cached_per_plan

LOGINS = ("access-logins", "access-logins-v6")
BINDINGS = {"system": {"control-plane": {"acl": {name: members("inbound") for name in LOGINS}}}}

_SSH_PORT, _API_PORT, _DNS_PORT, _NTP_PORT = 22, 8765, 53, 123
_WITH_BMCS = (
    SubnetKind.NODE_BMCS,
    SubnetKind.SUPPORT_BMCS,
    SubnetKind.STORAGE_BMCS,
    SubnetKind.RACK_EQUIPMENT,
)
_ITSELF = Prefix.parse("127.0.0.0/8")


@dataclass(frozen=True)
class LoginLists:
    """The lists before SSH and the API, for the switches that have the same overrides."""

    rules: list[tuple[Shared, bool]]
    """Each IPv4 rule, and whether it holds only for the management address."""
    ipv6: Tree

    @classmethod
    def of(cls, plan: Plan, own: Tree) -> Self:
        """`own` is the site's own NVUE, which may move the two ports or filter them itself."""
        allow, system = plan.site.access.allow, at(own, "system")
        ports: dict[object, tuple[Prefix, ...] | None]
        ports = dict.fromkeys(at(system, "ssh-server", "port") or [_SSH_PORT], allow.ssh)
        ports[at(system, "api").get("port", _API_PORT)] = allow.api
        rules: list[tuple[Tree, bool]] = []
        ipv6: list[Tree] = []
        for port, allowed in ports.items():
            if allowed is None:
                rules += _by_default(plan, port, _is_filtered(own, port))
            else:
                sources = dict.fromkeys((_ITSELF, *_admins(plan), *allowed))
                rules += [(rule, False) for rule in _only(sources, port)]
            # Every port has a link-local address, which would be a way around the first list.
            ipv6 += _only(["::1/128"], port)
        return cls(
            [(Shared(rule), is_bound) for rule, is_bound in rules], Shared(_acl("ipv6", ipv6))
        )

    @cached_property
    def form(self) -> Form:
        """Its one text is the management address."""
        return Form(lambda texts: self.lists(*texts), 1)

    def lists(self, management: str | None) -> Tree:
        """A switch that has no other address yet needs no `management` address."""
        there = {"dest-ip": management} if management else {}
        ipv4 = (
            rule | {"match": {"ip": rule["match"]["ip"] | there}} if is_bound else rule
            for rule, is_bound in self.rules
        )
        return dict(zip(LOGINS, (_acl("ipv4", ipv4), self.ipv6), strict=True))


def _by_default(plan: Plan, port: object, is_filtered: bool) -> Iterator[tuple[Tree, bool]]:
    """The admin servers, and whoever comes from outside the site through them."""
    yield _from("permit", _ITSELF, port), False
    yield from ((_from("permit", admins, port), True) for admins in _admins(plan))
    yield from ((_from("deny", use.prefix, port), False) for use in plan.pools)
    # Our permit could otherwise let in someone whom the site's own list keeps out.
    if not is_filtered:
        yield _rule("permit", _to(port)), True
        yield _rule("deny", _to(port)), False


def _is_filtered(own: Tree, port: object) -> bool:
    """Whether the site binds a list of its own that refuses this port to every source left."""
    lists = (at(own, "acl", name) for name in at(own, "system", "control-plane", "acl"))
    rules = (
        at(acl, "rule", n) for acl in lists if acl.get("type") == "ipv4" for n in at(acl, "rule")
    )
    denied = (at(rule, "match", "ip") for rule in rules if "deny" in at(rule, "action"))
    return any(
        match.get("source-ip", "ANY") in ("ANY", "0.0.0.0/0")
        and str(port) in map(str, at(match, "tcp", "dest-port"))
        for match in denied
    )


def first_login(plan: Plan) -> Tree:
    """For a switch that has had ZTP and waits for its config."""
    return {"acl": LoginLists.of(plan, {}).lists(None), **BINDINGS}


def without_login_lists(config: Tree) -> Tree:
    """For a switch that is managed from somewhere else than the site."""
    if LOGINS[0] not in at(config, "acl"):
        return config
    gone = dict.fromkeys(LOGINS)
    others = at(config, "acl").keys() - gone
    unbound = {"control-plane": {"acl": gone}}
    return merged(config, {"acl": gone if others else None, "system": unbound})


def before_bmcs(switch: Switch) -> Tree:
    """On the gateways: a copy for each of 48 ports would not fit into an SN2201."""
    if (allowed := switch.plan.site.access.allow.bmcs) is None:
        return {}
    lists, interfaces = {}, {}
    for address in switch.vlan_addresses:
        if address.subnet.kind in _WITH_BMCS:
            name = f"access-bmcs-{address.subnet.vlan}"
            lists[name] = _acl("ipv4", _bmc_rules(switch.plan, address.subnet, allowed))
            interfaces[address.interface] = {"acl": {name: members("outbound")}}
    return {"acl": lists, "interface": interfaces} if lists else {}


def _bmc_rules(plan: Plan, subnet: Subnet, allowed: Iterable[Prefix]) -> Iterator[Tree]:
    # The relay answers from the subnet itself.
    for source in dict.fromkeys((subnet.prefix, *_admins(plan), *allowed)):
        yield _rule("permit", {"source-ip": str(source)})
    # The chip tracks no connections, so the answers to what a BMC asks are known by their flags.
    for flag in ("ack", "rst"):
        tcp = {"flags": members(flag), "mask": members(flag)}
        yield _rule("permit", {"protocol": "tcp", "tcp": tcp})
    for server, port in _udp_servers(plan):
        if not any(admins.overlaps(server) for admins in _admins(plan)):
            udp = {"source-port": members(port)}
            yield _rule("permit", {"protocol": "udp", "source-ip": str(server), "udp": udp})
    yield _rule("deny", {"source-ip": "ANY"})


def _udp_servers(plan: Plan) -> Iterator[tuple[Prefix, int]]:
    yield from ((Prefix(address, 32), _DNS_PORT) for address in plan.services.dns)
    # No rule can match a name.
    yield from ((Prefix.parse(host), _NTP_PORT) for host in plan.services.ntp if valid_ipv4(host))


@cached_per_plan
def _admins(plan: Plan) -> list[Prefix]:
    legs = (plan.oob_address(d.name, d.own_port) for d in plan.admin_servers)
    return sorted({address.subnet.prefix for address in legs})


def _only(sources: Iterable[Prefix | str], port: object) -> Iterator[Tree]:
    yield from (_from("permit", source, port) for source in sources)
    yield _rule("deny", _to(port))


def _from(action: str, source: Prefix | str, port: object) -> Tree:
    return _rule(action, {"source-ip": str(source), **_to(port)})


def _to(port: object) -> Tree:
    return {"protocol": "tcp", "tcp": Shared({"dest-port": members(port)})}


def _rule(action: str, match: Tree) -> Tree:
    return {"action": Shared(members(action)), "match": {"ip": match}}


def _acl(family: str, rules: Iterable[Tree]) -> Tree:
    return {"rule": {str(10 * n): rule for n, rule in enumerate(rules, 1)}, "type": family}
