"""A group of nodes: their architecture, server, east-west fabric and number."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from aifactory_iac.catalog import (
    AdapterProfile,
    Appliance,
    Architecture,
    Card,
    RackBudget,
    ServerModel,
    SwitchModel,
)
from aifactory_iac.catalog.architecture import DpuDesign
from aifactory_iac.common.addresses import Prefix
from aifactory_iac.common.errors import KeyPath
from aifactory_iac.site.sections.compute import FIRST_GROUP, Compute

UFM_LINKS = 4
"""Of both appliances together, to east-west."""


class ArmSide(NamedTuple):
    """Of a BlueField that is in DPU mode."""

    bmc: str
    """The node's management port that is the card's BMC. The Arm side shares its cable."""
    ports: dict[str, int]
    """For each name in the plan, its number on the card, from 1."""
    infiniband: tuple[str, ...]
    """Those of its ports that are not Ethernet."""
    bonds: bool
    """Whether it speaks LACP itself, and shows the host only its first port."""

    @property
    def interface(self) -> str:
        return arm_interface(self.bmc)

    @property
    def hidden_ports(self) -> tuple[str, ...]:
        return tuple(port for port, number in self.ports.items() if self.bonds and number > 1)


def arm_interface(bmc: str) -> str:
    """What a node's address table calls the Arm side behind this management port."""
    return f"{bmc.removesuffix('-bmc')}-arm"


def arm_sides_of(cards: Sequence[Card], *, storage_on_infiniband: bool) -> Iterator[ArmSide]:
    """Of those whose BMC is cabled."""
    storage = {port for card in cards for port in card.storage_ports}
    # A bond that spans cards stays the host's: each card would be an LACP system of its own.
    bonds = storage, {port for card in cards for port in card.ports} - storage
    for card in cards:
        if card.bmc:
            infiniband = card.storage_ports if storage_on_infiniband else ()
            yield ArmSide(
                card.bmc, card.ports, infiniband, set(card.ports) in bonds and not infiniband
            )


class Numbering(NamedTuple):
    """What tells a group from the others of its site. A lock keeps it."""

    id: str
    """The name that it was first locked under."""
    number: int
    """From 0. The shared networks are designed after group 0, also once that is retired."""
    units: Sequence[int] = ()
    pods: Sequence[int] = ()
    """Both are the site's numbers for its own, up to the size that it is laid out for."""
    storage_servers: Sequence[int] = ()
    """Of those that are sized by bandwidth, the ones that the lock has for it. From 1."""
    rail_pool: Prefix | None = None
    """What its locked rails are cut from, also when `pools.east_west` has been widened since."""

    @property
    def id_prefix(self) -> str:
        return "" if self.id == FIRST_GROUP else f"{self.id}."


@dataclass(frozen=True, eq=False)
class ComputeGroup:
    settings: Compute
    """As the site file has them."""
    key: KeyPath
    """Where it has them."""
    numbering: Numbering
    architecture: Architecture
    server: ServerModel
    rail_cards: tuple[Card, ...]
    bond_cards: tuple[Card, ...]
    adapter_profile: AdapterProfile
    dpus: DpuDesign
    cards_in_dpu_mode: tuple[ArmSide, ...]
    """Those that the site puts in that mode, through their BMCs."""
    arm_sides: tuple[ArmSide, ...]
    """Of those, the ones that the site manages."""
    east_west_switch: SwitchModel
    planes: int
    rails_are_bridged: bool
    rack_parts: tuple[Appliance, ...]
    """One for each of the integrated rack's `parts`."""
    rack_budget: RackBudget
    wanted_units: int
    wanted_nodes: int
    """One of the two is 0. Both are for a retired group, whose pods keep shared equipment."""
    grow_to: int
    absent_nodes: int = 0
    slowed_from: int = 0
    """In Gb/s, the speed of its north-south ports, where the site's switches lack it."""

    @property
    def name(self) -> str:
        return self.settings.name

    @property
    def number(self) -> int:
        return self.numbering.number

    @property
    def suffix(self) -> str:
        """Tells its files and objects from others', for good. The first group's have none."""
        return self.numbering.id if self.number else ""

    def suffixed(self, name: str, joint: str = "-") -> str:
        return f"{name}{joint}{self.suffix}" if self.suffix else name

    @property
    def is_retired(self) -> bool:
        return not (self.wanted_units or self.wanted_nodes)

    @property
    def size_key(self) -> KeyPath:
        return (*self.key, "units" if self.wanted_units else "nodes")

    @property
    def shares(self) -> int:
        """Of storage and uplink bandwidth, for each node. One without GPUs counts as one GPU."""
        return self.server.gpus or 1

    @property
    def has_nvlink_racks(self) -> bool:
        return self.architecture.integrated_rack is not None

    @property
    def rack_part_ports(self) -> int:
        """The management ports of one integrated rack's parts."""
        rack = self.architecture.integrated_rack
        parts = zip(rack.parts if rack else (), self.rack_parts, strict=not self.is_retired)
        return sum(len(part.positions) * len(appliance.management) for part, appliance in parts)

    @property
    def rails(self) -> int:
        return self.server.east_west.count if self.planes and self.server.east_west else 0

    @property
    def rails_on_infiniband(self) -> bool:
        return bool(self.planes) and self.east_west_switch.is_infiniband

    @cached_property
    def ufm_slot(self) -> int | None:
        """Where the leaves are full, the node position that is given up for UFM's ports."""
        design, adapters = self.architecture.east_west, self.server.east_west
        if not (self.rails_on_infiniband and design and adapters) or design.ufm_port:
            return None
        taken = design.leaf_downlinks + design.leaf_uplinks
        if taken + UFM_LINKS <= self.east_west_switch.radix(adapters.gbps):
            return None
        return min(self.architecture.nodes_per_unit, design.nodes_per_leaf) - 1

    def unit_start(self, slot: int) -> int:
        """The first node position of the unit that `slot` is in."""
        return slot - slot % self.architecture.nodes_per_unit

    def nodes_in(self, slots: int) -> int:
        """The real systems in the first `slots` node positions."""
        return slots - (self.ufm_slot is not None and slots > self.ufm_slot)

    @property
    def slots(self) -> int:
        """The node positions up to the last one in use."""
        if not (nodes := self.wanted_nodes):
            return self.wanted_units * self.architecture.nodes_per_unit
        return nodes + (self.ufm_slot is not None and nodes > self.ufm_slot)

    @property
    def nodes(self) -> int:
        return self.nodes_in(self.slots) - self.absent_nodes

    @property
    def gpus(self) -> int:
        return self.nodes * self.server.gpus

    @property
    def units(self) -> int:
        return -(-self.slots // self.architecture.nodes_per_unit)

    @property
    def design_units(self) -> int:
        """The size that it is laid out for."""
        return max(self.units, self.grow_to)

    @property
    def design_slots(self) -> int:
        return self.design_units * self.architecture.nodes_per_unit

    @property
    def design_pods(self) -> int:
        return -(-self.design_units // self.architecture.units_per_pod)

    def unit_of(self, slot: int) -> int:
        return self.numbering.units[slot // self.architecture.nodes_per_unit]

    def pod_of(self, slot: int) -> int:
        return self.numbering.pods[slot // self.architecture.nodes_per_pod]

    def resized(self, units: int) -> "ComputeGroup":
        """To no more than it is laid out for."""
        return replace(self, wanted_units=units, wanted_nodes=0, grow_to=0)
