"""Each tier's downlinks against its uplinks."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

from aifactory_iac.checks.proofs.links import Links, gbps_by_switch, height, tier
from aifactory_iac.checks.results import Fault, Figures, Proof, Table, finding_name
from aifactory_iac.checks.scope import Scope
from aifactory_iac.common.networks import Role
from aifactory_iac.common.wording import figure, rounded
from aifactory_iac.plan import Cable, Device, Network, Purpose


class _Load(NamedTuple):
    switch: Device
    down: int
    up: int

    @property
    def ratio(self) -> float:
        return self.down / self.up if self.up else float("inf") if self.down else 0

    def fault(self, network: Scope) -> Fault:
        name, down, up = self.switch.name, self.down, self.up
        whose = network.naming(name)
        return Fault(
            finding_name("oversubscription", name, *network.in_finding, f"{up}G"),
            f"{whose} has {down:,}G of {network.name} downlinks and {up:,}G of uplinks",
        )

    def __str__(self) -> str:
        return f"{round(self.ratio, 2):g}:1" if self.up else "no uplink"


def prove_oversubscription(links: Links) -> Proof:
    figures: list[Figures] = []
    rows, faults, worst_of = [], list[Fault](), dict[Scope, _Load]()
    for network, every in _networks(links):
        tiers: dict[str, list[_Load]] = defaultdict(list)
        for load in sorted(every, key=lambda load: height(load.switch)):
            tiers[tier(load.switch)].append(load)
        for name, loads in tiers.items():
            switch, down, up = worst = max(loads, key=lambda load: load.ratio)
            worst_of[network] = max(worst_of.get(network, worst), worst, key=lambda x: x.ratio)
            limit = 1 if network.name is Network.EAST_WEST else None
            faults += (
                x.fault(network)
                for x in loads
                if x.ratio > (limit or float("inf")) or (x.down and not x.up)
            )
            counts = map(figure, (len(loads), down, up))
            title = network.naming(f"{network.name} {name}")
            rows.append((title, *counts, str(worst), f"{limit}:1" if limit else "none"))
            figures.append(
                network.figures("network")
                | {"tier": name, "switches": len(loads), "worst": switch.name}
                | {"below_gbps": down, "onward_gbps": up, "limit": limit}
                | {"ratio": rounded(Fraction(down, up)) if up else None}
            )
    headings = ("tier", ">switches", ">downlink Gb/s", ">uplink Gb/s", ">ratio", ">limit")
    summary = f"At worst {', '.join(f'{load} in {n}' for n, load in worst_of.items())}."
    note = "Each row is its tier's worst switch. In a lone pair, the uplinks go to the partner."
    table = Table(headings, tuple(rows))
    return Proof("Oversubscription", summary, (*faults,), table, (note,), (*figures,))


def _networks(links: Links) -> Iterator[tuple[Scope, Iterator[_Load]]]:
    for network in Network:
        if network is Network.EAST_WEST:
            for compute in links.with_rails:
                loads = _loads(links, network, links.east_west(compute), links.rails(compute))
                yield Scope.of(links.plan, network, compute.name), loads
        elif switches := links.switches(network):
            purpose = Purpose.MANAGEMENT if network is Network.OOB else Purpose.SERVER
            yield Scope(network), _loads(links, network, switches, links.of(purpose))


def _loads(
    links: Links, network: Network, switches: Sequence[Device], downlinks: Iterable[Cable]
) -> Iterator[_Load]:
    """Of each switch that has others above or beside it."""
    access = gbps_by_switch(downlinks)
    for cable in () if network is Network.EAST_WEST else links.of(Purpose.UPLINK):
        access[cable.a_device] += cable.gbps
    heights = {switch.name: height(switch) for switch in switches}
    top = max(heights.values())
    if network is Network.OOB:
        heights |= {switch.name: top + 1 for switch in links.switches(Network.NORTH_SOUTH)}
    for switch in switches:
        own, down, up = heights[switch.name], access[switch.name], 0
        if own < top or switch.role is Role.LEAF:
            for peer, gbps in links.between[switch.name].items():
                if (theirs := heights.get(peer, 0)) >= own:
                    up += gbps
                elif theirs:
                    down += gbps
            yield _Load(switch, down, up)
