"""The networks stay apart: no cable and no setting joins two zones, but for the filtered exit."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from functools import cache, lru_cache, partial
from itertools import chain, permutations, starmap

from aifactory_iac.checks.configs import Configs
from aifactory_iac.checks.proofs.isolation.domains import Breach, Domain, Domains, Path, vrf
from aifactory_iac.checks.proofs.isolation.openings import Opening, openings
from aifactory_iac.checks.proofs.isolation.zones import Inference, Zones, Zoning
from aifactory_iac.checks.proofs.links import Links
from aifactory_iac.checks.proofs.route_maps import Filter, is_inside, route_map
from aifactory_iac.checks.results import Fault, Proof, Table, finding_name
from aifactory_iac.checks.rules import Violation
from aifactory_iac.checks.scope import rails_on
from aifactory_iac.common.addresses import Prefix
from aifactory_iac.common.secrets import is_secret, referring
from aifactory_iac.common.trees import Tree, at, leaves
from aifactory_iac.common.wording import counted, figure
from aifactory_iac.intent.nvue.overrides import overrides_for
from aifactory_iac.plan import Device, Network, Plan, Purpose, VrfName

_EXIT = {vrf(VrfName.INBAND), vrf(VrfName.EXIT)}
_RAILS = {vrf(VrfName.DEFAULT), vrf(VrfName.GPU)}
_FILTERED = {one.name: f"{other.name}, filtered" for one, other in permutations(_EXIT)}
_SNIPPETS = ("system", "config", "snippet")
_ROUTING_SNIPPETS = ("frr.conf", "ifupdown2_eni")
_ROUTING_SECTIONS = ("bridge", "evpn", "interface", "router", "vrf")
_LEAK = ("address-family", "ipv4-unicast", "route-import", "from-vrf")


def prove_isolation(links: Links, configs: Configs) -> Proof:
    plan, prover = links.plan, _Prover(links.plan)
    violations = (
        Violation(
            what, switch.name, subject, f"it {message}.", tuple((switch.name, p) for p in paths)
        )
        for switch in configs.switches
        for what, subject, message, paths in prover.read(switch, configs.of(switch))
    )
    faults = (
        *prover.crossing_cables(links),
        *configs.faults("isolation", chain(violations, prover.between_groups())),
    )

    zones = Counter(map(prover.zoning.underlay, plan.switches))
    vrfs = ((s, own.name) for s in plan.ethernet_switches for own in plan.routers[s.name].vrfs)
    zones.update(sorted(starmap(prover.zoning.of_vrf, vrfs)))
    joined = {zone: sorted(prover.joined[zone]) for zone in zones}
    apart = {zone for zone in zones if zone in plan.tenant_of_vrf and not joined[zone]}
    rows = tuple(
        (str(zone), figure(count), ", ".join(joined[zone]) or _FILTERED.get(zone, "nothing"))
        for zone, count in zones.items()
        if zone not in apart
    )
    if apart:
        holders = sum(any(v.name in apart for v in own.vrfs) for own in plan.routers.values())
        rows += ((counted(len(apart), "tenant VRF"), figure(holders), "as under Tenants"),)
    figures = tuple({"zone": z, "switches": n, "joined_to": joined[z]} for z, n in zones.items())
    filtered = "routes to the outside" + " and to shared servers" * bool(plan.tenants)
    filtered += ", and to the rails that are leaving the underlay" * plan.lock.overlay.leaks
    summary = (
        "The networks are not kept apart."
        if faults
        else f"{counted(len(zones), 'zone')} are isolated, except for filtered {filtered}."
    )
    note = f"From the cables and {configs.source}."
    table = Table(("zone", ">switches", "reaches"), rows)
    return Proof("Isolation", summary, faults, table, (note,), figures)


class _Prover:
    def __init__(self, plan: Plan) -> None:
        self._plan, self.zoning, self._inference = plan, Zoning(plan), Inference()
        self.joined: dict[str, set[str]] = defaultdict(set)
        self._filters = ExitFilters(plan)
        # The proof for tenants follows packets through the leaks to shared servers.
        leaks = (
            (t.vrf.name, a.subnet.vrf) for t in plan.tenants for a in t.shared if a.subnet.vlan
        )
        self._filtered = {frozenset(_EXIT), *(frozenset(map(vrf, own)) for own in set(leaks))}
        self._has_several_groups = len(plan.compute_groups) > 1
        self._openings: list[tuple[str, Opening, Hashable]] = []

    def crossing_cables(self, links: Links) -> Iterator[Fault]:
        underlay = {switch.name: self.zoning.underlay(switch) for switch in self._plan.switches}
        members: dict[str, set[str]] = defaultdict(set)
        for name, zone in underlay.items():
            members[zone].add(name)
        for name, zone in underlay.items():
            peers = links.between[name]
            for peer in () if members[zone].issuperset(peers) else peers:
                if zone < underlay[peer]:
                    joining = self._breach(frozenset([zone]), frozenset([underlay[peer]]))
                    finding = finding_name("isolation", name, "cable", peer)
                    yield Fault(finding, f"a cable from {name} to {peer} {joining}")
        # InfiniBand has no VLANs, so all that is cabled to a fabric is in it.
        fabrics = {s.name: s.network for s in self._plan.switches if s.is_infiniband}
        for cable in (c for purpose in Purpose for c in links.of(purpose)) if fabrics else ():
            if fabrics.get(cable.b_device, cable.network) != cable.network:
                yield Fault(
                    finding_name("isolation", cable.label, "cable", cable.b_device),
                    f"{cable.label} is for {cable.network}, and is cabled to {cable.b_device}",
                )
        if self._has_several_groups:
            yield from self._in_another_fabric(links)

    def _in_another_fabric(self, links: Links) -> Iterator[Fault]:
        plan = self._plan
        serves = {switch.name: rails_on(plan, switch) for switch in plan.switches}
        for cable in chain(links.of(Purpose.RAIL), links.of(Purpose.SERVER)):
            if cable.network is Network.EAST_WEST:
                own, other = plan.device[cable.a_device].compute, serves.get(cable.b_device)
                if other and other != own:
                    yield Fault(
                        finding_name("isolation", cable.label, "cable", cable.b_device),
                        f"{cable.label} of {own} is cabled to {cable.b_device} of {other}",
                    )

    def between_groups(self) -> Iterator[Violation]:
        """Once all configs are read. It takes an opening in each of two fabrics to join them."""
        groups = self.zoning.of_groups() if self._openings else {}
        found = [
            (switch, opening, zone)
            for switch, opening, place in self._openings
            for zone in sorted(groups.keys() & (self._inference.zones_of(place) or ()))
        ]
        first = {groups[zone]: (switch, zone) for switch, _, zone in reversed(found)}
        for switch, (subject, what, _, path), zone in found if len(first) > 1 else ():
            peer, theirs = next(own for group, own in first.items() if group != groups[zone])
            joins = self._breach(frozenset([zone]), frozenset([theirs]))
            message = (
                f"it {what}, which the plan does not have, and {peer} is open like that too."
                f" A link between the two {joins}."
            )
            yield Violation("unplanned-link", switch, subject, message, ((switch, path),))

    def read(self, switch: Device, config: Tree) -> Iterator[Breach]:
        reader, planned = Domains(config), self.zoning.domains(switch)

        def place(domain: Domain) -> Hashable:
            if zone := planned.get(domain):
                return frozenset([zone])
            return domain if domain.kind == "VNI" else (switch.name, domain)

        for path, one, other in reader.joins():
            is_filtered = frozenset([one, other]) in self._filtered and "ipv4-unicast" in path
            if {one, other} == _RAILS and self._has_rails_in_both(switch):
                self._breach(frozenset([planned[one]]), frozenset([planned[other]]))
            elif not is_filtered and (clash := self._inference.join(place(one), place(other))):
                message = f"connects {one} to {other}, which {self._breach(*clash)}"
                yield Breach("leak", f"{one.name}+{other.name}", message, [path])
        for port, cable, untagged, tagged in self.zoning.ports(switch):
            for path, domain, tag in reader.memberships(port):
                wanted: Hashable = tagged if tag else untagged
                if not tag and planned.get(domain) in untagged:
                    continue
                if tag and cable.purpose is Purpose.FABRIC:
                    # A tag between two switches is whatever both of them make of it.
                    wanted = cable.label, tag
                if clash := self._inference.join(wanted, place(domain)):
                    message = f"has {port} in {domain}, which {self._breach(*clash)}"
                    yield Breach("port", f"{domain.name}+{port}", message, [path])
        leaks = (leak for own in self._plan.routers[switch.name].tenants for leak in own.leaks)
        nodes = (n for leak in leaks if leak.vrf == VrfName.INBAND for n in leak.nodes)
        yield from self._filters.leaks(config, tuple(Prefix(node.ip, 32) for node in nodes))
        yield from _unreadable(config)
        overrides = [override for _, override in overrides_for(self._plan.site, switch)]
        for override in overrides:
            yield from _withheld(override)
        if overrides and self._has_several_groups:
            found = openings(config, {port for port, *_ in self.zoning.ports(switch)})
            self._openings += ((switch.name, own, place(own.domain)) for own in found)

    def _has_rails_in_both(self, switch: Device) -> bool:
        """Between two stages on the way to a first tenant, while all nodes are the operator's."""
        plan = self._plan
        return plan.lock.overlay.leaks and bool(plan.routers[switch.name].overlay_peers)

    def _breach(self, ours: Zones, theirs: Zones) -> str:
        for one, other in ((ours, theirs), (theirs, ours)):
            for zone in one:
                self.joined[zone] |= other
        names = (" and ".join(sorted(zones)) or "another network" for zones in (ours, theirs))
        return "joins {} to {}".format(*names)


def _unreadable(config: Tree) -> Iterator[Breach]:
    for name in _ROUTING_SNIPPETS:
        if name in at(config, *_SNIPPETS):
            message = f"has a snippet for {name}, of which nothing can be proved"
            yield Breach("snippet", name, message, [(*_SNIPPETS, name)])


def _withheld(override: Tree) -> Iterator[Breach]:
    """A password or a description steers no packet. Any other reference may."""
    for path, _ in leaves(referring(override)):
        if path[0] in _ROUTING_SECTIONS and not is_secret(path) and path[-1] != "description":
            message = f"has a secret for `{' '.join(path)}`, of which nothing can be proved"
            yield Breach("secret", ".".join(path), message, [path])


class ExitFilters:
    def __init__(self, plan: Plan) -> None:
        extra = (vlan.subnet for vlan in plan.site.vlans.extra)
        self._private = (*(use.prefix for use in plan.pools), *extra)
        self._public = tuple(s.prefix for s in plan.subnets if s.vrf == VrfName.INBAND)
        self._blocks = {t.vrf.name: t.blocks[Network.NORTH_SOUTH] for t in plan.tenants}
        self._announced = tuple(p for peer in plan.site.uplink.peers or () for p in peer.announce)

    def leaks(self, config: Tree, leaked: tuple[Prefix, ...] = ()) -> Iterator[Breach]:
        """None of the site's prefixes may come in, and only INBAND's or a tenant's own may go out.

        `leaked` are the tenants' nodes, which INBAND imports through the same map as EXIT's routes.
        """
        policy = at(config, "router", "policy")
        read = cache(partial(route_map, policy))

        @cache
        def passed(name: str, in_vrf: str, outward: bool) -> list[Prefix]:
            excepted: tuple[tuple[Prefix, ...], ...] = (self._public, self._announced)
            if not outward:
                excepted = (), leaked if in_vrf == VrfName.INBAND else ()
            elif block := self._blocks.get(in_vrf):
                excepted = (block,), ()
            return _passed(read(name), self._private, *excepted)

        tenants = (name for name in at(config, "vrf") if name in self._blocks)
        for path, way, outward in chain(*(_sessions(config, n) for n in tenants), _gates(config)):
            name = str(at(config, *path).get("route-map", "none"))
            # Each is a finding of its own, so that accepting one hides no other.
            for prefix in passed(name, path[1], outward):
                if name in at(policy, "route-map"):
                    paths = [("router", "policy", "route-map", name), (*path, "route-map")]
                    paths.append(("router", "policy", "prefix-list"))
                    means = f"through the route map {name}"
                else:
                    paths, means = [(*path, "route-map")], "for want of a route map"
                what = "prefix-out" if outward else "prefix-in"
                yield Breach(what, str(prefix), f"lets {prefix} {way}, {means}", paths)


def _sessions(config: Tree, name: str) -> Iterator[tuple[Path, str, bool]]:
    bgp = ("vrf", name, "router", "bgp")
    for peer in at(config, *bgp, "neighbor"):
        group = str(at(config, *bgp, "neighbor", peer).get("peer-group"))
        for direction, way in (("inbound", "in from"), ("outbound", "out to")):
            policy = ("address-family", "ipv4-unicast", "policy", direction)
            path: Path = (*bgp, "neighbor", peer, *policy)
            if at(config, *path).get("route-map", "auto") == "auto":
                path = (*bgp, "peer-group", group, *policy)
            yield path, f"{way} the customer", direction == "outbound"


def _gates(config: Tree) -> Iterator[tuple[Path, str, bool]]:
    """Each place where routes cross the exit, and whether they are on their way out."""
    yield from _sessions(config, VrfName.EXIT)
    for into, source in ((VrfName.EXIT, VrfName.INBAND), (VrfName.INBAND, VrfName.EXIT)):
        path = ("vrf", into, "router", "bgp", *_LEAK)
        if source in at(config, *path, "list") and at(config, *path).get("state") != "disabled":
            yield path, f"from {source} into {into}", into == VrfName.EXIT


@lru_cache(maxsize=64)
def _passed(
    rules: Filter,
    barred: tuple[Prefix, ...],
    excepted: tuple[Prefix, ...],
    stated: tuple[Prefix, ...],
) -> list[Prefix]:
    """The widest prefixes that are inside `barred` and not inside `excepted`, yet permitted.

    The `stated` ones may pass themselves, but not all that is inside them.
    """
    found: list[Prefix] = []
    for prefix in rules.samples(*barred, *excepted, *stated):
        is_barred = is_inside(prefix, *barred) and not is_inside(prefix, *excepted, *found)
        if is_barred and prefix not in stated and rules.may_permit(prefix):
            found.append(prefix)
    return found
