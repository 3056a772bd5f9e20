"""The networks stay apart: no cable and no setting joins two zones, but for the filtered exit."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from itertools import permutations

from aifactory_iac.checks.configs import Configs
from aifactory_iac.checks.proofs.isolation.domains import Breach, Domain, Domains, vrf
from aifactory_iac.checks.proofs.isolation.filters import ExitFilters
from aifactory_iac.checks.proofs.isolation.zones import Inference, Zones, Zoning
from aifactory_iac.checks.proofs.links import Links
from aifactory_iac.checks.results import Fault, Proof, Table, finding_name
from aifactory_iac.checks.rules import Violation
from aifactory_iac.common.secrets import is_secret, referring
from aifactory_iac.common.trees import Tree, at, leaves
from aifactory_iac.common.wording import counted, figure
from aifactory_iac.intent.nvue.overrides import overrides_for
from aifactory_iac.plan import Device, Plan, Purpose, VrfName

_EXIT = {vrf(VrfName.INBAND), vrf(VrfName.EXIT)}
_FILTERED = {one.name: f"{other.name}, filtered" for one, other in permutations(_EXIT)}
_SNIPPETS = ("system", "config", "snippet")
_ROUTING_SNIPPETS = ("frr.conf", "ifupdown2_eni")
_ROUTING_SECTIONS = ("bridge", "evpn", "interface", "router", "vrf")


def prove_isolation(links: Links, configs: Configs) -> Proof:
    plan, prover = links.plan, _Prover(links.plan)
    violations = (
        Violation(
            what, switch.name, subject, f"it {message}.", tuple((switch.name, p) for p in paths)
        )
        for switch in configs.switches
        for what, subject, message, paths in prover.read(switch, configs.of(switch))
    )
    faults = (*prover.crossing_cables(links), *configs.faults("isolation", violations))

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
        if faults
        else f"{counted(len(zones), 'zone')} are apart, but for the filtered exit."
    )
    note = f"From the cables and {configs.source}."
    table = Table(("zone", ">switches", "reaches"), rows)
    return Proof("Isolation", summary, table, faults, (note,), figures)


class _Prover:
    def __init__(self, plan: Plan) -> None:
        self._plan, self.zoning, self._inference = plan, Zoning(plan), Inference()
        self.joined: dict[str, set[str]] = defaultdict(set)
        self._filters = ExitFilters(plan)

    def crossing_cables(self, links: Links) -> Iterator[Fault]:
        underlay = {switch.name: self.zoning.underlay(switch) for switch in self._plan.switches}
        for name, zone in underlay.items():
            for peer in links.between[name]:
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

    def read(self, switch: Device, config: Tree) -> Iterator[Breach]:
        reader, planned = Domains(config), self.zoning.domains(switch)

        def place(domain: Domain) -> Hashable:
            if zone := planned.get(domain):
                return frozenset([zone])
            return domain if domain.kind == "VNI" else (switch.name, domain)

        for path, one, other in reader.joins():
            is_exit = {one, other} == _EXIT and "ipv4-unicast" in path
            if not is_exit and (clash := self._inference.join(place(one), place(other))):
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
