"""Each tier's downlinks against its uplinks."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from aifactory_iac.checks.proofs.links import Links, height, tier
from aifactory_iac.checks.results import Fault, Figures, Proof, Table, finding_name
from aifactory_iac.common.networks import Role
from aifactory_iac.common.wording import figure, rounded
from aifactory_iac.plan import Device, Network, Purpose


class _Load(NamedTuple):
    switch: Device
    down: int
    up: int

    @property
    def ratio(self) -> float:
        return self.down / self.up if self.up else float("inf") if self.down else 0

    def fault(self, network: Network) -> Fault:
        name, down, up = self.switch.name, self.down, self.up
        return Fault(
            finding_name("oversubscription", name, network, f"{up}G"),
            f"{name} has {down:,}G of {network} downlinks and {up:,}G of uplinks",
        )

    def __str__(self) -> str:
        return f"{round(self.ratio, 2):g}:1" if self.up else "no uplink"


def prove_oversubscription(links: Links) -> Proof:
    figures: list[Figures] = []
    rows, faults, worst_of = [], list[Fault](), dict[str, _Load]()
    for network in Network:
        tiers: dict[str, list[_Load]] = defaultdict(list)
        for load in sorted(_loads(links, network), key=lambda load: height(load.switch)):
            tiers[tier(load.switch)].append(load)
        for name, loads in tiers.items():
            switch, down, up = worst = max(loads, key=lambda load: load.ratio)
            worst_of[network] = max(worst_of.get(network, worst), worst, key=lambda x: x.ratio)
            limit = 1 if network is Network.EAST_WEST else None
            faults += (
                x.fault(network)
                for x in loads
                if x.ratio > (limit or float("inf")) or (x.down and not x.up)
            )
            counts = map(figure, (len(loads), down, up))
            rows.append((f"{network} {name}", *counts, str(worst), f"{limit}:1" if limit else ""))
            figures.append(
                {"network": network, "tier": name, "switches": len(loads), "worst": switch.name}
                | {"below_gbps": down, "onward_gbps": up, "limit": limit}
                | {"ratio": rounded(Fraction(down, up)) if up else None}
            )
    headings = ("tier", ">switches", ">downlink Gb/s", ">uplink Gb/s", ">ratio", ">limit")
    summary = f"At worst {', '.join(f'{load} in {n}' for n, load in worst_of.items())}."
    note = "Each row is its tier's worst switch. In a lone pair, the uplinks go to the partner."
    table = Table(headings, tuple(rows))
    return Proof("Oversubscription", summary, (*faults,), table, (note,), (*figures,))


def _loads(links: Links, network: Network) -> Iterator[_Load]:
    """Of each switch that has others above or beside it."""
    if not (links.compute.planes if network is Network.EAST_WEST else links.switches(network)):
        return
    switches, access = links.switches(links.carrier(network)), Counter[str]()
    if network is Network.EAST_WEST:
        purpose = Purpose.RAIL
    else:
        purpose = Purpose.MANAGEMENT if network is Network.OOB else Purpose.SERVER
        for cable in links.of(Purpose.UPLINK):
            access[cable.a_device] += cable.gbps
    for cable in links.of(purpose):
        access[cable.b_device] += cable.gbps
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
