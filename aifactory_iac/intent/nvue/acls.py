"""The lists that keep all but the allowed prefixes from SSH, the API and the BMCs."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from aifactory_iac.intent.nvue.switch import Switch
from aifactory_iac.intent.tree import Tree, at, members, merged
from aifactory_iac.ipv4 import Prefix
from aifactory_iac.plan import Plan, Subnet, VrfName
from aifactory_iac.plan.once import once_a_plan

LOGINS = ("access-logins", "access-logins-v6")

_MOVED_PORTS = "access-moved-ports"
_SSH_PORT, _API_PORT, _DNS_PORT, _NTP_PORT = 22, 8765, 53, 123
_WITH_BMCS = ("BMCs", "rack equipment")
_ITSELF = Prefix.parse("127.0.0.0/8")


def control_plane(plan: Plan, system: Tree) -> Tree:
    """`system` is the site's own NVUE, which may move the two ports."""
    allow = plan.site.access.allow
    services = (
        (allow.ssh, _SSH_PORT, list(at(system, "ssh-server", "port") or members(_SSH_PORT))),
        (allow.api, _API_PORT, [at(system, "api").get("port", _API_PORT)]),
    )
    ipv4: list[Tree] = []
    ipv6: list[Tree] = []
    opened: list[Tree] = []
    for allowed, usual, ports in services:
        if allowed is None:
            # The default whitelist knows only the usual port, and drops the rest.
            opened += (_rule("permit", _to(port)) for port in ports if str(port) != str(usual))
        else:
            sources = dict.fromkeys((_ITSELF, *_admins(plan), *allowed))
            for port in ports:
                ipv4 += _only(sources, port)
                # Every port has a link-local address, which would be a way around the first list.
                ipv6 += _only(["::1/128"], port)
    lists = {_MOVED_PORTS: _acl("ipv4", opened)} if opened else {}
    if ipv4:
        lists |= zip(LOGINS, (_acl("ipv4", ipv4), _acl("ipv6", ipv6)), strict=True)
    if not lists:
        return {}
    bound = {name: members("inbound") for name in lists}
    return {"acl": lists, "system": {"control-plane": {"acl": bound}}}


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
        if _holds_bmcs(address.subnet):
            name = f"access-bmcs-{address.subnet.vlan}"
            lists[name] = _acl("ipv4", _bmc_rules(switch.plan, address.subnet, allowed))
            interfaces[address.interface] = {"acl": {name: members("outbound")}}
    return {"acl": lists, "interface": interfaces} if lists else {}


def _holds_bmcs(subnet: Subnet) -> bool:
    return subnet.vrf == VrfName.OOB and any(word in subnet.purpose for word in _WITH_BMCS)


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
    for host in plan.services.ntp:
        # No rule can match a name.
        with suppress(ValueError):
            yield Prefix.parse(host), _NTP_PORT


@once_a_plan
def _admins(plan: Plan) -> list[Prefix]:
    legs = (plan.oob_address(d.name, d.own_port) for d in plan.devices if d.admin)
    return sorted({address.subnet.prefix for address in legs})


def _only(sources: Iterable[Prefix | str], port: object) -> Iterator[Tree]:
    yield from (_rule("permit", {"source-ip": str(source), **_to(port)}) for source in sources)
    yield _rule("deny", _to(port))


def _to(port: object) -> Tree:
    return {"protocol": "tcp", "tcp": {"dest-port": members(port)}}


def _rule(action: str, match: Tree) -> Tree:
    return {"action": members(action), "match": {"ip": match}}


def _acl(family: str, rules: Iterable[Tree]) -> Tree:
    return {"rule": {str(10 * n): rule for n, rule in enumerate(rules, 1)}, "type": family}
