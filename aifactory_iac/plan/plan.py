"""The Plan, and the indexes that its readers share."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, wraps
from hashlib import sha256
from typing import TypeVar
from weakref import WeakKeyDictionary

from aifactory_iac.catalog import Architecture
from aifactory_iac.common.addresses import Prefix
from aifactory_iac.common.networks import Network, Role
from aifactory_iac.plan.cabling import Cabling
from aifactory_iac.plan.moves import LockState
from aifactory_iac.plan.records import (
    Address,
    Attachment,
    BootstrapLease,
    Cable,
    Device,
    FullSize,
    Identities,
    InfinibandFabric,
    KubernetesCluster,
    Layout,
    PoolUse,
    Purpose,
    Rack,
    Rail,
    Router,
    SlurmCluster,
    Subnet,
    TierLoad,
    Today,
)
from aifactory_iac.plan.tenants import GuardedPorts, Tenant
from aifactory_iac.site import ComputeGroup, Site
from aifactory_iac.site.compute import ArmSide
from aifactory_iac.site.sections.controllers import Machine
from aifactory_iac.site.sections.services import Services
from aifactory_iac.site.server_fabrics import Bandwidth, StorageNetwork
from aifactory_iac.site.sources import Sources

T = TypeVar("T")


@dataclass(frozen=True, eq=False, repr=False)
class Plan:
    site: Site
    slug: str
    """The site's name as the start of a host name."""
    sources: Sources
    lock: LockState
    compute_groups: tuple[ComputeGroup, ...]
    """In the order that they were built in."""
    design: Architecture
    """Whose figures the shared networks have: the first group's, even if that is retired."""
    storage: StorageNetwork
    bandwidth: Bandwidth
    layout: Layout
    devices: tuple[Device, ...]
    racks: tuple[Rack, ...]
    cables: tuple[Cable, ...]
    cabling: Cabling
    subnets: tuple[Subnet, ...]
    addresses: tuple[Address, ...]
    attachments: tuple[Attachment, ...]
    routers: Mapping[str, Router]
    """One for each Ethernet switch."""
    infiniband: tuple[InfinibandFabric, ...]
    identities: Identities
    tiers: tuple[TierLoad, ...]
    pools: tuple[PoolUse, ...]
    reserved: tuple[Prefix, ...]
    """What no subnet may touch: `pools.reserved`, less the subnets that were locked before."""
    rails: Mapping[str, tuple[Rail, ...]]
    """By each compute group's name. Those of two groups overlap, but their addresses do not."""
    services: Services
    """The site's, with the admin servers where it names none."""
    bought_for_growth: Mapping[tuple[Network, Role], int]
    """The switches, by network and role, that are here today only because of `grow_to`."""
    full_size: FullSize
    with_absent: Today
    """What a lock records, so that an absent node keeps its place."""
    warnings: tuple[str, ...]
    numbered_densely: tuple[str, ...]
    """The keys of the pools and ranges that the formula does not fit."""
    bootstrap_leases: Mapping[str, BootstrapLease]
    """By admin server."""
    tenants: tuple[Tenant, ...] = ()
    """In the order of their ids."""
    unshared: "Callable[[], Plan] | None" = None
    """Plans the site as if it had never had a tenant. None if that is this plan."""
    guarded: GuardedPorts = field(default_factory=lambda: GuardedPorts({}, ()))
    owner: str = ""
    """The tenant whose cluster `slurm` and `kubernetes` are. Only `cluster_of` sets it."""
    slurm: SlurmCluster | None = None
    kubernetes: KubernetesCluster | None = None
    absent: Mapping[str, Sequence[Cable]] = field(default_factory=dict)
    """The nodes whose positions are empty, each with the cables that it would have."""
    moved_from: Mapping[tuple[str, str], str] = field(default_factory=dict)
    """By switch and spare port, the port that its link was planned on."""
    secondary_subnets: Mapping[Subnet, Subnet] = field(default_factory=dict)
    """Each that shares another's VLAN, with that other."""

    def __repr__(self) -> str:
        return f"<Plan {self.site.name}: {len(self.devices)} devices, {len(self.cables)} cables>"

    @cached_property
    def fingerprint(self) -> str:
        """That of its sources, unless the lock makes it differ from their draft."""
        if not self.lock.departs:
            return self.sources.fingerprint
        digest = sha256(self.sources.fingerprint.encode())
        parts = (
            [(d.name, d.rack, d.rack_unit, d.number) for d in self.devices],
            [(r.name, r.x_m, r.y_m, r.number) for r in self.racks],
            [f"{c.a_device}:{c.a_port}:{c.b_device}:{c.b_port}" for c in self.cables],
            [address.ip for address in self.addresses],
            [(s.prefix, s.gateway, s.vlan, s.vni) for s in self.subnets if s.id],
            [(router.asn, router.vrfs) for router in self.routers.values()],
            self.lock.settings.rows(),
            self.lock.groups,
        )
        tenants = [
            (t.blocks, t.vlans, t.uplinks, [n.name for n in t.controllers]) for t in self.tenants
        ]
        for part in (*parts, tenants):
            digest.update("\n".join(map(str, part)).encode())
        return digest.hexdigest()[: len(self.sources.fingerprint)]

    @cached_property
    def device(self) -> Mapping[str, Device]:
        return {device.name: device for device in self.devices}

    @cached_property
    def switches(self) -> tuple[Device, ...]:
        return tuple(device for device in self.devices if device.is_switch)

    @cached_property
    def ethernet_switches(self) -> tuple[Device, ...]:
        return tuple(switch for switch in self.switches if not switch.is_infiniband)

    @cached_property
    def nodes(self) -> tuple[Device, ...]:
        return tuple(device for device in self.devices if device.role is Role.NODE)

    @cached_property
    def admin_servers(self) -> tuple[Device, ...]:
        return tuple(device for device in self.devices if device.admin)

    @cached_property
    def compute_group(self) -> Mapping[str, ComputeGroup]:
        return {compute.name: compute for compute in self.compute_groups}

    @cached_property
    def pod_groups(self) -> Mapping[int, ComputeGroup]:
        """Pod 0, and a pod whose group is retired, have none."""
        return {pod: own for own in self.compute_groups for pod in own.numbering.pods}

    @cached_property
    def nodes_in(self) -> Mapping[str, list[Device]]:
        """By each compute group's name."""
        nodes: dict[str, list[Device]] = {name: [] for name in self.compute_group}
        for node in self.nodes:
            nodes[node.compute].append(node)
        return nodes

    @cached_property
    def tenant(self) -> Mapping[str, Tenant]:
        return {tenant.name: tenant for tenant in self.tenants}

    @cached_property
    def tenant_of_vrf(self) -> Mapping[str, Tenant]:
        return {tenant.vrf.name: tenant for tenant in self.tenants}

    def compute_of(self, device: Device) -> ComputeGroup:
        return self.compute_group[device.compute]

    def machine_of(self, device: Device) -> Machine:
        """What the site file asks of its BMC."""
        bmcs = self.compute_of(device).settings.bmcs if device.unit else self.site.bmcs
        return bmcs.of_role(device.role)

    def scheduler_of(self, node: Device) -> str:
        if node.tenant:
            return self.tenant[node.tenant].scheduler
        return self.site.scheduler_of(self.compute_of(node).settings, node.unit)

    def arm_sides_of(self, device: Device) -> tuple[ArmSide, ...]:
        return self.compute_of(device).arm_sides if device.role is Role.NODE else ()

    def rails_of(self, compute: ComputeGroup) -> list[Cable]:
        """The east-west links of one of its nodes. All have the like."""
        node = self.nodes_in[compute.name][0]
        return [cable for cable in self.cables_of[node.name] if cable.rail]

    @cached_property
    def cables_of(self) -> Mapping[str, list[Cable]]:
        index = defaultdict(list)
        for cable in self.cables:
            index[cable.a_device].append(cable)
            index[cable.b_device].append(cable)
        return index

    @cached_property
    def addresses_of(self) -> Mapping[str, list[Address]]:
        index = defaultdict(list)
        for address in self.addresses:
            index[address.device].append(address)
        return index

    @cached_property
    def attachments_of(self) -> Mapping[str, list[Attachment]]:
        """By switch."""
        index = defaultdict(list)
        for attachment in self.attachments:
            for switch in {switch for switch, _ in attachment.ends()}:
                index[switch].append(attachment)
        return index

    @cached_property
    def management_cables(self) -> Sequence[Cable]:
        management = Purpose.MANAGEMENT
        return [cable for cable in self.cables if cable.purpose is management]

    @cached_property
    def managed_through(self) -> Mapping[str, str]:
        """For each device, the OOB leaf that its first management port is on."""
        return {cable.a_device: cable.b_device for cable in reversed(self.management_cables)}

    def make_indexes(self) -> None:
        """Before a fork, or each process would make them for itself."""
        _ = self.cables_of, self.addresses_of, self.attachments_of, self.device

    def nodes_of(self, scheduler: str) -> list[Device]:
        """The workers of the operator's cluster, or of the `owner`'s."""
        nodes = self.tenant[self.owner].nodes if self.owner else self.nodes
        return [n for n in nodes if n.tenant == self.owner and self.scheduler_of(n) == scheduler]

    def cluster_of(self, tenant: Tenant) -> "Plan":
        """The same site, with the tenant's cluster in place of the operator's."""
        view = replace(self, owner=tenant.name, slurm=tenant.slurm, kubernetes=tenant.kubernetes)
        # Hundreds of tenants must not each index the site again.
        indexes = ("device", "tenant", "nodes_in", "cables_of", "addresses_of")
        vars(view).update({name: getattr(self, name) for name in indexes})
        return view

    def oob_address(self, device: str, port: str) -> Address:
        for address in self.addresses_of[device]:
            if address.interface == port:
                return address
        raise KeyError(f"{device} has no address on {port}")


def cached_per_plan(view: Callable[[Plan], T]) -> Callable[[Plan], T]:
    """The answer goes with the plan, so it must not refer to the plan itself."""
    answers: WeakKeyDictionary[Plan, T] = WeakKeyDictionary()

    @wraps(view)
    def remembered(plan: Plan) -> T:
        if plan not in answers:
            answers[plan] = view(plan)
        return answers[plan]

    return remembered
