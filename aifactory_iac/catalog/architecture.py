"""A reference architecture: the figures that the general rules start from."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from aifactory_iac.catalog.entry import Count, Entry, Label, Word
from aifactory_iac.catalog.provenance import Provenance
from aifactory_iac.readers.validation import Choice, InvalidError, Model, Text, with_defaults

Height = Annotated[int, Field(ge=1, le=60)]
EvenCount = Annotated[int, Field(ge=2, le=512, multiple_of=2)]
Threshold = Annotated[int, Field(ge=0)]


class EastWestDesign(Model):
    switch: Text | None = None
    """If not that of the Ethernet networks."""
    planes: tuple[Literal[1, 2, 4], ...] = Field(min_length=1)
    """The numbers of planes allowed; the first is the default."""
    planes_reason: Text = ""
    """Why no other number is."""
    gbps_per_gpu: Annotated[float, Field(gt=0)] | None = None
    """The least in each plane. Default: what the server's adapters give."""
    nodes_per_leaf: EvenCount
    rails_per_leaf: Count = 1
    uplinks: EvenCount | None = None
    """From each leaf to the spines. Default: as many as a full leaf has links to nodes."""
    ufm_port: Text = ""
    """The port of a leaf that is UFM's own, beside those for nodes and uplinks."""
    pair_up_to_units: Threshold = 0
    """To this size a plane is two leaves joined to each other."""
    consolidated_up_to_units: Threshold = 0
    """To this size one switch pair may carry east-west and north-south."""
    consolidated_by_default: bool = False
    dedicated_reason: Text = ""
    """Why it is never consolidated."""
    three_tiers_from_units: Count | None = None
    """Default: once two tiers lack the ports."""
    groups_by_rail: bool = False
    """In three tiers, a pod's leaves of one rail share spines, and not half a spine's worth."""

    @property
    def leaf_downlinks(self) -> int:
        return self.nodes_per_leaf * self.rails_per_leaf

    @property
    def leaf_uplinks(self) -> int:
        return self.uplinks or self.leaf_downlinks


class NorthSouthDesign(Model):
    nodes_per_pair: Count
    uplinks: EvenCount
    """From each leaf to the spines."""
    gbps: Count = 400
    fallback_gbps: Count | None = None
    """What a node's ports run at on a switch that lacks their speed. Default: it is refused."""
    uplink_gbps_per_gpu: Annotated[float, Field(gt=0)] = 25
    storage_gbps_per_gpu: Annotated[float, Field(gt=0)] = 12.5
    support_servers: Annotated[int, Field(ge=2, le=64)] = 8
    support_ports: EvenCount = 2
    border_leaves_past_units: Threshold | None = None
    """Default: the largest published size."""


StorageFabric = Annotated[Literal["north-south", "infiniband", "roce"], Choice]
Technology = Annotated[Literal["ethernet", "infiniband"], Choice]


class StorageDesign(Model):
    fabric: StorageFabric = "north-south"
    gbytes_per_node: Annotated[float, Field(gt=0)] | None = None
    least_gbytes_per_node: Annotated[float, Field(gt=0)] | None = None
    """What its publisher promises of the storage switches."""
    nodes_per_pair: Count | None = None
    """Default: as in north-south."""
    infiniband_switch: Text = "qm9700"


class Variant(Model):
    """What differs when a site chooses this adapter and this kind of east-west fabric."""

    adapter: Label
    fabric: Technology
    changes: dict[str, Any] = Field(default_factory=dict)


class OobDesign(Model):
    switch: Text = "sn2201"
    gbps: Count = 100
    spines: Annotated[Literal["shared", "dedicated"], Choice] = "shared"
    """Within the published sizes; past them OOB has its own."""
    nodes_per_leaf: Count = 8
    """For free-standing servers. An integrated rack brings its own leaves."""


class DpuDesign(Model):
    """A key without a value leaves the BlueField as it is."""

    mode: Annotated[Literal["dpu", "nic"], Choice] | None = None
    """Whether the Arm cores or the host own the ports."""
    zero_trust: bool | None = None
    """Whether the host is barred from managing the card."""
    host_rshim: bool | None = None
    """Whether the host may use the card's console and boot stream."""

    @model_validator(mode="after")
    def _zero_trust_is_possible(self) -> Self:
        if self.zero_trust and self.mode == "nic":
            cause = "zero trust needs DPU mode"
            raise InvalidError(cause, "Remove this line, or write `mode: dpu`.", ("zero_trust",))
        if self.zero_trust and self.host_rshim:
            cause = "zero trust takes rshim from the host"
            raise InvalidError(cause, "Remove this line, or `zero_trust`.", ("host_rshim",))
        return self


class RackBudget(Model):
    height_u: Height
    power_kw: Annotated[float, Field(gt=0)]
    weight_kg: Annotated[float, Field(gt=0)]


class RackPart(Model):
    role: Word
    appliance: Text
    positions: tuple[Height, ...] = Field(min_length=1)


class IntegratedRack(Model):
    """A rack that is delivered whole, as the lowest rack unit of each thing in it."""

    nodes: tuple[Height, ...] = Field(min_length=1)
    oob_leaves: tuple[Height, ...] = Field(min_length=1)
    parts: tuple[RackPart, ...] = ()
    nvlink_topology: Annotated[str, Field(pattern=r"^[a-z0-9_]*$", max_length=64)] = ""
    """Fabric Manager's `MNNVL_TOPOLOGY`, without which NMX-C is not set up."""


class Architecture(Entry):
    server: Text
    switch: Text = "sn5600"
    nodes_per_unit: Count
    units_per_pod: Count
    published_units: Count
    """The largest size that its publisher describes."""
    east_west: EastWestDesign | None = None
    north_south: NorthSouthDesign
    storage: StorageDesign = with_defaults(StorageDesign)
    oob: OobDesign = with_defaults(OobDesign)
    dpus: DpuDesign = with_defaults(DpuDesign)
    rack_budget: RackBudget
    """Of a rack of GPU nodes."""
    integrated_rack: IntegratedRack | None = None
    variants: tuple[Variant, ...] = ()
    """The first is the default."""

    @property
    def provenance(self) -> Provenance:
        """How the sizes of its unit and of a leaf's block are known, which its counts follow."""
        keys = ["nodes_per_unit", *(["east_west.nodes_per_leaf"] if self.east_west else [])]
        kinds = [s.provenance if (s := self.source_of(k)) else Provenance.UNSTATED for k in keys]
        return next((kind for kind in kinds if kind.needs_checking), kinds[0])

    @property
    def nodes_per_pod(self) -> int:
        return self.nodes_per_unit * self.units_per_pod

    @property
    def units_without_border_leaves(self) -> int:
        past = self.north_south.border_leaves_past_units
        return self.published_units if past is None else past

    @property
    def nodes_per_storage_pair(self) -> int:
        return self.storage.nodes_per_pair or self.north_south.nodes_per_pair

    @model_validator(mode="after")
    def _leaves_stay_in_one_pod(self) -> Self:
        blocks = {("north_south", "nodes_per_pair"): self.north_south.nodes_per_pair}
        if self.east_west:
            blocks["east_west", "nodes_per_leaf"] = self.east_west.nodes_per_leaf
        if self.storage.nodes_per_pair:
            blocks["storage", "nodes_per_pair"] = self.storage.nodes_per_pair
        if self.integrated_rack:
            blocks["integrated_rack", "nodes"] = len(self.integrated_rack.nodes)
        else:
            blocks["oob", "nodes_per_leaf"] = self.oob.nodes_per_leaf
        for key, nodes in blocks.items():
            if self.nodes_per_pod % nodes:
                cause = f"{nodes} nodes do not divide a pod of {self.nodes_per_pod}"
                raise InvalidError(cause, "Change it, or change `units_per_pod`.", key)
        return self
