"""Servers, switches and the other things that take room in a rack."""

import re
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from aifactory_iac.catalog.entry import Count, Entry, Label, Word, matching
from aifactory_iac.catalog.ports import SYSTEMS, FrontPort, front_port, port_names
from aifactory_iac.readers.validation import Choice, InvalidError, Model, Text

Management = Annotated[Literal["host", "bmc", "dpu"], Choice]
Chip = Annotated[
    Literal[
        "spectrum-1",
        "spectrum-2",
        "spectrum-3",
        "spectrum-4",
        "spectrum-5",
        "spectrum-6",
        "quantum-1",
        "quantum-2",
        "quantum-3",
    ],
    Choice,
]
PciAddress = Annotated[
    Text,
    matching(r"[0-9a-f]{4}:[0-9a-f]{2}:[0-9a-f]{2}\.[0-7]", "Write it as in '0000:18:00.0'."),
]
FirmwareSetting = Annotated[
    Text,
    matching(
        r"[A-Z0-9_]+(\[\d+(\.\.\d+)?\])?=(\d+|0x[0-9a-fA-F]+)",
        "Write a name and a number, decimal or with 0x: NUM_OF_PF=2.",
    ),
]
Firmware = Annotated[tuple[FirmwareSetting, ...], Field(max_length=32)]
CumulusSeries = Annotated[
    Text, matching(r"[0-9]{1,2}\.[0-9]{1,2}|none", 'Write a release in quotes, as "5.18", or none.')
]


class Chassis(Entry):
    model: Label
    height_u: Annotated[int, Field(ge=1, le=60)]
    power_kw: Annotated[float, Field(ge=0)]
    weight_kg: Annotated[float, Field(ge=0)]
    heat_to_liquid: Annotated[float, Field(ge=0, le=1)] = 0
    """The share of its heat that coolant takes away; the rest goes to the air."""


class Appliance(Chassis):
    management: dict[Word, Management] = Field(max_length=8)
    """Its 1G ports by name, and what answers behind each."""

    @model_validator(mode="after")
    def _port_names_are_free(self) -> Self:
        for port in self.management:
            if re.fullmatch(r"(ns|st|ib|bond|port)[0-9]+|ew[0-9]+p[0-9]", port):
                cause = "this is the name of a data port"
                raise InvalidError(cause, "Call it, say, mgmt or bmc.", ("management", port))
        return self


class AdapterModel(Entry):
    model: Label
    device_id: Annotated[Text, matching(r"[0-9a-f]{4}", "Write four hex digits, in quotes.")]
    """On PCI, under NVIDIA's vendor id 15b3."""
    is_bluefield: bool = False
    infiniband: bool = True
    """Whether its ports can be InfiniBand as well as Ethernet."""
    part_number: Label | None = None
    """A piece of NVIDIA's, which tells it from other cards with the same chip."""
    spectrum_x: bool = False
    """Whether NVIDIA's Spectrum-X profile covers it."""


class AdapterProfile(Entry):
    release: Label
    firmware: tuple[FirmwareSetting, ...]
    """For every function of an adapter, once it is split and its link type is Ethernet."""
    adaptive_routing: dict[str, bool]
    congestion_control: dict[str, bool]
    """Like the last, by path below a port in DOCA's management service."""
    algorithm: dict[int, int]
    """The parameters of DOCA's congestion control, by number."""
    inter_packet_gap: int
    inter_packet_gap_in_overlay: int


class EastWestAdapters(Model):
    adapter: Label
    count: Annotated[int, Field(ge=1, le=16)]
    """The rails."""
    ports: Annotated[int, Field(ge=1, le=4)] = 1
    """Of one rail; each plane takes one."""
    ports_per_adapter: Annotated[int, Field(ge=1, le=4)] | None = None
    """Default: `ports`, so that a rail is one adapter."""
    gbps: Count
    connector: Label | None = None
    """Of its cage. Default: by its speed."""
    adapters_per_cage: Annotated[int, Field(ge=1, le=2)] = 1
    split_firmware: Firmware = ()
    """What makes `ports` ports of the adapter's one, where it has several."""
    further_splits: dict[Annotated[int, Field(ge=2, le=4)], Firmware] = Field(default_factory=dict)
    """The same for more ports, which share the speed. A site with that many planes gets them."""

    @property
    def adapter_ports(self) -> int:
        return self.ports_per_adapter or self.ports

    @property
    def adapters(self) -> int:
        return self.count * self.ports // self.adapter_ports

    @property
    def split(self) -> int:
        """The planes that share one cage of an adapter."""
        return min(self.ports, self.adapter_ports)

    @model_validator(mode="after")
    def _ports_fill_adapters(self) -> Self:
        fewer, more = sorted((self.ports, self.adapter_ports))
        if more % fewer or self.count * self.ports % self.adapter_ports:
            cause = f"{self.count} rails of {self.ports} do not fill such adapters"
            remedy = "Give a rail whole adapters, or an adapter whole rails."
            raise InvalidError(cause, remedy, ("ports_per_adapter",))
        return self


class BondedAdapter(Model):
    adapter: Label
    ports: Annotated[int, Field(ge=2, le=8, multiple_of=2)] = 2
    gbps: Count
    connector: Label | None = None
    """Of each port's cage. Default: by its speed."""


class ServerModel(Appliance):
    gpus: Annotated[int, Field(ge=0, le=72)]
    east_west: EastWestAdapters | None = None
    north_south: BondedAdapter
    storage: BondedAdapter | None = None
    """Ports for storage alone. Without them, storage is a VLAN on the north-south bond."""
    card_ports: Annotated[tuple[Literal["ns", "st"], ...], Field(max_length=2)] = ()
    """Where each card has a port of each bond, which comes first. By default a bond fills cards."""
    pci: dict[Word, PciAddress] = Field(default_factory=dict, max_length=64)
    """Where each data port is, by its name in the plan."""

    @model_validator(mode="after")
    def _has_one_host_port(self) -> Self:
        if list(self.management.values()).count("host") != 1:
            cause = "a server has exactly one `host` port, for Ansible to reach it"
            raise InvalidError(cause, "Write, say, {mgmt: host, bmc: bmc}.", ("management",))
        return self


class Cages(Model):
    """A run of like front-panel cages."""

    count: Annotated[int, Field(ge=1, le=256)]
    connector: Label
    lanes: Annotated[int, Field(ge=1, le=8)] = 1
    splits: dict[Count, Literal[1, 2, 4, 8]]
    """For each speed in Gb/s, the ports that one cage gives."""
    double_split: Literal[4, 8] | None = None
    """The split that works on odd cages only, and disables the cage after."""

    def span(self, gbps: int) -> int:
        return 2 if self.splits[gbps] == self.double_split else 1

    def needed(self, ports: int, gbps: int) -> int:
        return -(-ports // self.splits[gbps]) * self.span(gbps)

    def ports_in(self, cages: int, gbps: int) -> int:
        return cages // self.span(gbps) * self.splits[gbps]


class UfmCage(Model):
    """An InfiniBand switch's cage for UFM, which takes no port from nodes or uplinks."""

    port: Word
    connector: Label
    gbps: Count


class SwitchModel(Chassis):
    cages: tuple[Cages, ...] = Field(min_length=1)
    """In front-panel order; cages are numbered from 1 across the runs."""
    ufm_cage: UfmCage | None = None
    """It is numbered after all the others."""
    system: Annotated[Literal["cumulus", "mlnx-os", "nvos"], Choice] = "cumulus"
    """Its operating system, which names the ports."""
    first_cumulus: CumulusSeries | None = None
    """The first release that runs it, or `none` if no release does. Default: all run it."""
    part: Label | None = None
    """What `ibdiagnet` calls it, if not by its model."""
    chip: Chip | None = None
    """Its ASIC. Without it, nothing is refused or left out because of the chip."""
    adaptive_routing: bool = False
    adaptive_routing_speeds: Annotated[tuple[Count, ...], Field(max_length=8)] = (200, 400)
    """In Gb/s, if it has adaptive routing. The default is Spectrum-4's."""
    routes: Annotated[int, Field(ge=1)] | None = None
    """The most IPv4 routes that it holds; for InfiniBand, the most LIDs."""
    neighbours: Annotated[int, Field(ge=1)] | None = None

    @property
    def is_infiniband(self) -> bool:
        return SYSTEMS[self.system].is_infiniband

    @property
    def adaptive_routing_gbps(self) -> tuple[int, ...]:
        """The port speeds at which adaptive routing works; none if the model lacks it."""
        return self.adaptive_routing_speeds if self.adaptive_routing else ()

    @property
    def management_port(self) -> str:
        return SYSTEMS[self.system].management_port

    def cages_for(self, gbps: int) -> Cages | None:
        return next((run for run in self.cages if gbps in run.splits), None)

    def speed_up_to(self, gbps: int) -> int:
        """This speed, or its fastest if all its ports are slower."""
        return min(gbps, max(self.cages[0].splits))

    def is_too_new_for(self, release: str) -> bool:
        """For a release of Cumulus Linux, as X.Y or X.Y.Z."""
        if self.first_cumulus in (None, "none"):
            return self.first_cumulus is not None
        return _series(release) < _series(str(self.first_cumulus))

    def radix(self, gbps: int) -> int:
        """How many ports it has at one speed."""
        run = self.cages_for(gbps)
        return run.ports_in(run.count, gbps) if run else 0

    def half_radix(self, gbps: int) -> int:
        """Its ports in half of its cages: a cage faces up or down, never both."""
        run = self.cages_for(gbps)
        return run.ports_in(run.count // 2, gbps) if run else 0

    @property
    def cage_count(self) -> int:
        """With UFM's."""
        return sum(run.count for run in self.cages) + (self.ufm_cage is not None)

    def front_port(self, name: str) -> FrontPort | None:
        if not self.ufm_cage:
            return front_port(name, self.system)
        if name == self.ufm_cage.port:
            return FrontPort(self.cage_count, None)
        place = front_port(name, self.system)
        return None if place and place.cage == self.cage_count else place

    def port_names(self, cage: int, split: int) -> tuple[str, ...]:
        if self.ufm_cage and cage == self.cage_count:
            return (self.ufm_cage.port,)
        return port_names(cage, split, self.system)

    def port_number(self, name: str) -> int:
        """An InfiniBand port as the subnet manager counts it, from 1."""
        place = self.front_port(name)
        assert place is not None
        return (place.cage - 1) * max(self.cages[0].splits.values()) + (place.lane or 0) + 1

    def port_at(self, number: int) -> str:
        """The InfiniBand port with this number; empty for one that is not on the front panel."""
        split = max(self.cages[0].splits.values())
        cage, lane = divmod(number - 1, split)
        names = self.port_names(cage + 1, split) if self.run_of(cage + 1) else ()
        return names[lane] if lane < len(names) else ""

    def run_of(self, cage: int) -> Cages | None:
        for run in self.cages:
            if 1 <= cage <= run.count:
                return run
            cage -= run.count
        if (own := self.ufm_cage) and cage == 1:
            return Cages(count=1, connector=own.connector, splits={own.gbps: 1})
        return None

    @model_validator(mode="after")
    def _ufm_cage_is_possible(self) -> Self:
        if self.ufm_cage and not self.is_infiniband:
            cause = "only an InfiniBand switch has a cage for UFM"
            raise InvalidError(cause, "Remove it, or set `system`.", ("ufm_cage",))
        own = self.ufm_cage.port if self.ufm_cage else ""
        if own == self.management_port or front_port(own, self.system):
            cause = "this is the name of another port"
            raise InvalidError(cause, "Call it, say, fnm1.", ("ufm_cage", "port"))
        return self


def _series(release: str) -> list[int]:
    return [int(number) for number in release.split(".")[:2]]
