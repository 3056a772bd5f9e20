"""Servers, and the adapters that each has for each network."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from aifactory_iac.catalog.adapters import Firmware
from aifactory_iac.catalog.chassis import Appliance
from aifactory_iac.catalog.entry import Count, Label, Word, matching
from aifactory_iac.readers.validation import InvalidError, Model, Text

PciAddress = Annotated[
    Text,
    matching(r"[0-9a-f]{4}:[0-9a-f]{2}:[0-9a-f]{2}\.[0-7]", "Write it as in '0000:18:00.0'."),
]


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
