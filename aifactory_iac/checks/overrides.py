"""The configs that the site's own NVUE changes still agree with the cables and addresses."""

import re
from collections import Counter
from collections.abc import Iterator
from ipaddress import IPv4Interface

from aifactory_iac.catalog import SwitchModel
from aifactory_iac.intent.nvue import settings
from aifactory_iac.intent.overrides import overrides_for
from aifactory_iac.intent.tree import Tree, at, has
from aifactory_iac.ipv4 import Prefix, dotted_quad
from aifactory_iac.plan import Device, Plan, Subnet
from aifactory_iac.plan.ports import front_port

_ONE_INTERFACE = re.compile(r"[A-Za-z][A-Za-z0-9_.]{0,14}")


def keep_the_invariants(plan: Plan) -> Iterator[str]:
    site = plan.site
    holders: dict[int, str] = {}
    for switch in plan.ethernet_switches:
        overrides = list(overrides_for(site, switch))
        if not any(tree.keys() & {"interface", "router", "vrf"} for _, tree in overrides):
            continue
        holders = holders or {a.ip: f"{a.device} {a.interface}" for a in plan.addresses}
        config = settings(plan, switch.name)
        problems = (
            *_ports(plan, switch, at(config, "interface")),
            *_addresses(plan, switch, config, holders),
            *_as_number(plan, switch, config),
        )
        for path, problem in problems:
            cause = next((k for k, tree in reversed(overrides) if has(tree, path)), ("nvue",))
            line = site.document.line_of((*cause, *path))
            place = f"{site.document.file}:{line}: " if site.document.file else ""
            yield f"{place}{switch.name} {problem}"


Problem = tuple[tuple[str, ...], str]


def _ports(plan: Plan, switch: Device, interfaces: Tree) -> Iterator[Problem]:
    model = switch.chassis
    assert isinstance(model, SwitchModel)
    for name in interfaces:
        if not _ONE_INTERFACE.fullmatch(name):
            yield ("interface", name), f"{name} is not one interface: write each on its own"
        elif name.startswith("swp") and not _exists(model, interfaces, name.partition(".")[0]):
            yield ("interface", name), f"{name} is not a port of the {model.model}, as it is split"

    for cable in plan.cables_of[switch.name]:
        port = cable.a_port if cable.a_device == switch.name else cable.b_port
        speed = at(interfaces, port, "link").get("speed", "auto")
        if port not in interfaces:
            yield ("interface", port), f"{port} is cabled, but removed from the config"
        elif speed not in ("auto", f"{cable.gbps}G"):
            yield ("interface", port), f"{port} is set to {speed}, and its link is {cable.gbps}G"
        elif (place := front_port(port)) and (run := model.run_of(place.cage)):
            cage = f"swp{place.cage}"
            modes = set(at(interfaces, cage, "link", "breakout")) or {"1x"}
            if modes != {f"{run.splits.get(cable.gbps)}x"}:
                yield ("interface", cage), f"{port} is cabled, but {cage} is split another way"

    bonded = Counter(m for name in interfaces for m in at(interfaces, name, "bond", "member"))
    for port, bonds in bonded.items():
        if bonds > 1:
            yield ("interface",), f"{port} is a member of {bonds} bonds"


def _exists(model: SwitchModel, interfaces: Tree, name: str) -> bool:
    place = front_port(name)
    if place is None or (run := model.run_of(place.cage)) is None:
        return False
    modes = at(interfaces, f"swp{place.cage}", "link", "breakout")
    splits = [split for split in run.splits.values() if f"{split}x" in modes]
    return place.lane is None or any(place.lane < split for split in splits if split > 1)


def _addresses(
    plan: Plan, switch: Device, config: Tree, holders: dict[int, str]
) -> Iterator[Problem]:
    planned = {(a.interface, a.cidr) for a in plan.addresses_of[switch.name]}
    places: list[tuple[tuple[str, ...], tuple[str, ...]]]
    places = [(("interface", name), ("ipv4",)) for name in at(config, "interface")]
    places += [(("vrf", name), ("loopback", "ip")) for name in at(config, "vrf")]
    for path, inner in places:
        name = path[-1]
        for text in at(config, *path, *inner, "address"):
            if (name, text) in planned:
                continue
            try:
                address = IPv4Interface(text)
            except ValueError:
                yield path, f"{name} has {text}, which is no IPv4 address"
                continue
            own = f"{switch.name} {name}"
            if (holder := holders.setdefault(int(address), own)) != own:
                yield path, f"{name} has {dotted_quad(int(address))}, which is on {holder} too"
            elif subnet := _overlapped(plan, Prefix.of(address.network)):
                yield path, f"{name} has {text}, which overlaps {subnet.prefix} ({subnet.purpose})"


def _overlapped(plan: Plan, prefix: Prefix) -> Subnet | None:
    return next((subnet for subnet in plan.subnets if subnet.prefix.overlaps(prefix)), None)


def _as_number(plan: Plan, switch: Device, config: Tree) -> Iterator[Problem]:
    asn = at(config, "router", "bgp").get("autonomous-system")
    if asn != (planned := plan.routers[switch.name].asn):
        yield ("router", "bgp"), f"is planned as AS {planned}: change `as_numbers` instead"
