"""The networks stay apart: no cable and no setting joins two zones, but for the filtered exit."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from itertools import permutations

from aifactory_iac.checks.proofs.isolation.filters import ExitFilters
from aifactory_iac.checks.proofs.isolation.kinds import kinds
from aifactory_iac.checks.proofs.isolation.reading import Domain, Path, Reader, vrf
from aifactory_iac.checks.proofs.isolation.zones import Inference, Zones, Zoning
from aifactory_iac.checks.proofs.links import Links
from aifactory_iac.checks.proofs.records import Proof, Table
from aifactory_iac.checks.proofs.wording import figure
from aifactory_iac.intent.nvue import settings
from aifactory_iac.intent.overrides import leaves, overrides_for
from aifactory_iac.intent.tree import Tree, at, has
from aifactory_iac.nvue_secrets import is_secret, referring
from aifactory_iac.plan import Device, Plan, Purpose, VrfName
from aifactory_iac.review.wording import counted

_EXIT = {vrf(VrfName.INBAND), vrf(VrfName.EXIT)}
_FILTERED = {one.name: f"{other.name}, filtered" for one, other in permutations(_EXIT)}
_SNIPPETS = ("system", "config", "snippet")
_ROUTING_SNIPPETS = ("frr.conf", "ifupdown2_eni")
_ROUTING_SECTIONS = ("bridge", "evpn", "interface", "router", "vrf")


def isolation(links: Links, *, every_config: bool) -> Proof:
    plan, prover = links.plan, _Prover(links.plan)
    groups = [[switch] for switch in plan.ethernet_switches] if every_config else kinds(plan)
    problems = list(prover.crossing_cables(links))
    found: dict[tuple[str, str], list[Device]] = defaultdict(list)
    for group in groups:
        for path, problem in dict.fromkeys(prover.read(group[0])):
            found[_place(plan, group[0], path), problem] += group
    for (place, problem), (switch, *others) in found.items():
        more = f" (and {len(others):,} more)" if others else ""
        problems.append(f"{place}{switch.name}{more} {problem}")

    zones = Counter(map(prover.zoning.underlay, plan.switches))
    zones.update(sorted(own.name for router in plan.routers.values() for own in router.vrfs))
    joined = {zone: sorted(prover.joined[zone]) for zone in zones}
    rows = tuple(
        (str(zone), figure(count), ", ".join(joined[zone]) or _FILTERED.get(zone, "nothing"))
        for zone, count in zones.items()
    )
    figures = tuple({"zone": z, "switches": n, "joined_to": joined[z]} for z, n in zones.items())
    summary = (
        "The networks are not kept apart."
        if problems
        else f"{counted(len(zones), 'zone')} are apart, but for the filtered exit."
    )
    configs = (
        f"{counted(len(plan.ethernet_switches), 'config')}, with the site's own NVUE merged in"
    )
    note = f"From the cables and {'all' if every_config else 'one of each kind among'} {configs}."
    table = Table(("zone", ">switches", "reaches"), rows)
    return Proof("isolation", "Isolation", summary, table, (*problems,), (note,), figures)


class _Prover:
    def __init__(self, plan: Plan) -> None:
        self._plan, self.zoning, self._inference = plan, Zoning(plan), Inference()
        self.joined: dict[str, set[str]] = defaultdict(set)
        self._filters = ExitFilters(plan)

    def crossing_cables(self, links: Links) -> Iterator[str]:
        underlay = {switch.name: self.zoning.underlay(switch) for switch in self._plan.switches}
        for name, zone in underlay.items():
            for peer in links.between[name]:
                if zone < underlay[peer]:
                    joining = self._breach(frozenset([zone]), frozenset([underlay[peer]]))
                    yield f"a cable from {name} to {peer} {joining}"
        # InfiniBand has no VLANs, so all that is cabled to a fabric is in it.
        fabrics = {s.name: s.network for s in self._plan.switches if s.is_infiniband}
        for cable in (c for purpose in Purpose for c in links.of(purpose)) if fabrics else ():
            if fabrics.get(cable.b_device, cable.network) != cable.network:
                yield f"{cable.label} is for {cable.network}, and is cabled to {cable.b_device}"

    def read(self, switch: Device) -> Iterator[tuple[Path, str]]:
        config = settings(self._plan, switch.name)
        reader, planned = Reader(config), self.zoning.domains(switch)

        def place(domain: Domain) -> Hashable:
            if zone := planned.get(domain):
                return frozenset([zone])
            return domain if domain.kind == "VNI" else (switch.name, domain)

        for path, one, other in reader.joins():
            is_exit = {one, other} == _EXIT and "ipv4-unicast" in path
            if not is_exit and (clash := self._inference.join(place(one), place(other))):
                yield path, f"connects {one} to {other}, which {self._breach(*clash)}"
        for port, cable, untagged, tagged in self.zoning.ports(switch):
            for path, domain, tag in reader.memberships(port):
                wanted: Hashable = tagged if tag else untagged
                if not tag and planned.get(domain) in untagged:
                    continue
                if tag and cable.purpose is Purpose.FABRIC:
                    # A tag between two switches is whatever both of them make of it.
                    wanted = cable.label, tag
                if clash := self._inference.join(wanted, place(domain)):
                    yield path, f"has {port} in {domain}, which {self._breach(*clash)}"
        yield from self._filters.leaks(config)
        yield from _unreadable(config)
        for _, override in overrides_for(self._plan.site, switch):
            yield from _withheld(override)

    def _breach(self, ours: Zones, theirs: Zones) -> str:
        for one, other in ((ours, theirs), (theirs, ours)):
            for zone in one:
                self.joined[zone] |= other
        names = (" and ".join(sorted(zones)) or "another network" for zones in (ours, theirs))
        return "joins {} to {}".format(*names)


def _unreadable(config: Tree) -> Iterator[tuple[Path, str]]:
    for name in _ROUTING_SNIPPETS:
        if name in at(config, *_SNIPPETS):
            yield (*_SNIPPETS, name), f"has a snippet for {name}, of which nothing can be proved"


def _withheld(override: Tree) -> Iterator[tuple[Path, str]]:
    """A password or a description steers no packet. Any other reference may."""
    for path, _ in leaves(referring(override)):
        if path[0] in _ROUTING_SECTIONS and not is_secret(path) and path[-1] != "description":
            yield path, f"has a secret for `{' '.join(path)}`, of which nothing can be proved"


def _place(plan: Plan, switch: Device, path: Path) -> str:
    """The line of the override that has most of `path`."""
    document, overrides = plan.site.document, list(overrides_for(plan.site, switch))
    for length in range(len(path), 1, -1) if document.file else ():
        for key, tree in reversed(overrides):
            if has(tree, path[:length]):
                return f"{document.file}:{document.line_of((*key, *path[:length]))}: "
    return ""
