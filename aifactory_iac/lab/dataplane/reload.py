"""The commands that take a switch from one set of links to another, and touch no other link."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from aifactory_iac.lab.dataplane import acls
from aifactory_iac.lab.dataplane.links import Link, Links
from aifactory_iac.lab.dataplane.sandbox import Step, batch


def changing(old: Links, new: Links, pulled: Collection[str], zebra: str = "") -> Iterator[Step]:
    """The ports whose cables are `pulled` stay down. `zebra` is its socket, if it is running."""
    doomed = _doomed(old, new)
    kept = {name: _without(link, doomed) for name, link in old.items() if name not in doomed}
    wanted = new | {name: Link() for name in kept if name not in new and not kept[name].kind}
    pairs = [(name, kept.get(name, Link()), link) for name, link in wanted.items()]
    down = {*pulled, *(name for name, link in wanted.items() if not link.is_up)}
    lines = [
        *(f"link del dev {name}" for name in reversed(old) if name in doomed),
        *(line for pair in pairs for line in _shaping(*pair)),
        # Last, since the ports of a VRF that is deleted fall into the default one.
        *(f"link del dev {name}" for name in kept if name not in wanted),
    ]
    # FRR 8 hears of links and of addresses on two sockets, and drops an address that comes first.
    if zebra and (awaited := [(name, has) for name, had, has in pairs if _is_placed(had, has)]):
        yield from batch("ip", lines)
        yield from (("await_link", zebra, name, link.master or "default") for name, link in awaited)
        lines = []
    yield from batch("ip", [*lines, *(line for pair in pairs for line in _addressing(*pair, down))])
    for name, had, has in pairs:
        if had.has_ipv6 != has.has_ipv6:
            yield "write", f"/proc/sys/net/ipv6/conf/{name}/disable_ipv6", str(int(had.has_ipv6))
    yield from batch("bridge", (line for pair in pairs for line in _bridging(*pair)))
    yield from batch("tc", (line for pair in pairs for line in _filtering(*pair)))


def clearing(old: Links, ports: Collection[str]) -> Iterator[Step]:
    """Forced, since a setup that failed half way has not made all that it names."""
    lines = [
        *(f"link del dev {name}" for name in reversed(old) if old[name].kind),
        *(f"link set dev {port} down" for port in ("lo", *ports)),
        *(f"address flush dev {port}" for port in ("lo", *ports)),
        "route flush proto bgp",
        "route flush proto static",
        "nexthop flush",
    ]
    yield from batch("ip", lines, forced=True)
    for port in (port for port in ports if not old.get(port, Link()).has_ipv6):
        yield "write", f"/proc/sys/net/ipv6/conf/{port}/disable_ipv6", "0"
    filtered = (port for port in ports if port in old and old[port].filters)
    yield from batch("tc", (f"qdisc del dev {port} clsact" for port in filtered), forced=True)


def _doomed(old: Links, new: Links) -> set[str]:
    doomed: set[str] = set()
    for name, link in old.items():
        has_changed = link.kind != new.get(name, Link()).kind and not link.kind.startswith(
            "type vrf"
        )
        if has_changed or link.parent in doomed:
            doomed.add(name)
    return doomed


def _without(link: Link, doomed: Collection[str]) -> Link:
    return replace(link, master="", vlans={}, options="") if link.master in doomed else link


def _is_placed(old: Link, new: Link) -> bool:
    """Whether a link with addresses is made, or moved to another VRF."""
    return bool(new.addresses) and (new.kind, new.master) != (old.kind, old.master)


def _shaping(name: str, old: Link, new: Link) -> Iterator[str]:
    if new.kind != old.kind:
        yield f"link add name {name} {f'link {new.parent} ' * bool(new.parent)}{new.kind}"
    yield from (
        f"address del {a} dev {name}" for a in reversed(old.addresses) if a not in new.addresses
    )
    if new.mtu and new.mtu != old.mtu:
        yield f"link set dev {name} mtu {new.mtu}"
    if new.master != old.master:
        yield f"link set dev {name} {f'master {new.master}' if new.master else 'nomaster'}"


def _addressing(name: str, old: Link, new: Link, down: Collection[str]) -> Iterator[str]:
    yield from (f"address add {a} dev {name}" for a in new.addresses if a not in old.addresses)
    # A subinterface comes up with its port, and a bond brings up its members.
    if new.is_up != old.is_up and not (new.is_up and {name, new.parent} & set(down)):
        yield f"link set dev {name} {'up' if new.is_up else 'down'}"
    if new != old and name not in down:
        yield from (f"route replace {route}" for route in new.routes)


def _bridging(name: str, old: Link, new: Link) -> Iterator[str]:
    if new.master != old.master:
        old = replace(old, vlans={}, options="")
    if new.options and new.options != old.options:
        yield f"link set dev {name} {new.options}"
    yield from (f"fdb del {own} dev {name} self local" for own in old.macs if own not in new.macs)
    for vlan, flags in old.vlans.items():
        if vlan not in new.vlans:
            yield f"vlan del dev {name} vid {vlan} {flags}"
    for vlan, flags in new.vlans.items():
        if flags != old.vlans.get(vlan):
            yield f"vlan add dev {name} vid {vlan} {flags}"
    yield from (
        f"fdb replace {mac} dev {name} self local" for mac in new.macs if mac not in old.macs
    )


def _filtering(name: str, old: Link, new: Link) -> Iterator[str]:
    if bool(old.filters) != bool(new.filters):
        yield f"qdisc {'add' if new.filters else 'del'} dev {name} clsact"
    for hook in sorted(old.filters | new.filters) if new.filters else ():
        if (had := old.filters.get(hook, ())) != (has := new.filters.get(hook, ())):
            yield from acls.replacing(name, hook, had, has)
