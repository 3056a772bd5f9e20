"""The inputs of each resource, from the hosts and files that Ansible is given."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache, cached_property
from hashlib import sha256
from typing import Literal, NamedTuple

from aifactory_iac.drivers.redfish import Power
from aifactory_iac.intent import opensm
from aifactory_iac.intent.controllers import DPU_FOLDER, nvlink_layout
from aifactory_iac.intent.hosts import Host
from aifactory_iac.intent.inventory import common_variables, group_variables, hosts
from aifactory_iac.intent.netplan import Servers
from aifactory_iac.intent.nvue import switch_config
from aifactory_iac.intent.subnet_managers import fabric_name
from aifactory_iac.intent.tenants import ALL_TENANTS, scheduler_group, tenant_group
from aifactory_iac.outputs import dpus, infiniband, kubernetes, provisioning, slurm
from aifactory_iac.outputs.clusters import of_tenant
from aifactory_iac.outputs.configs import netplan_text
from aifactory_iac.outputs.files import Output
from aifactory_iac.plan import Plan, Tenant
from aifactory_iac.plan.releases import release_of
from aifactory_iac.pulumi.provider.arms import DpuArm
from aifactory_iac.pulumi.provider.config import Values
from aifactory_iac.pulumi.provider.controllers import Bmc, Dpu, NvlinkRack
from aifactory_iac.pulumi.provider.nvlink import NvlinkDomain
from aifactory_iac.pulumi.provider.playbook_inputs import INPUTS
from aifactory_iac.pulumi.provider.resource import as_text
from aifactory_iac.pulumi.provider.run import Device
from aifactory_iac.pulumi.provider.servers import (
    NODE_PLAYBOOKS,
    Cluster,
    Node,
    as_variables,
    cluster_id,
)
from aifactory_iac.pulumi.provider.stanzas import stanzas
from aifactory_iac.pulumi.provider.switch import SwitchConfig, packed
from aifactory_iac.pulumi.provider.ufm import UfmPartitions
from aifactory_iac.pulumi.state import PlannedResource
from aifactory_iac.pulumi.variables import UserVariables

Stage = Literal["first", "last"]
SERVER_GROUPS = ("nodes", "support", "ufm")
# By a host's first group: its kind of resource, and its word in `managed_elsewhere`.
_KINDS = {
    "switches": ("SwitchConfig", ""),
    "bmcs": ("Bmc", "bmcs"),
    "dpus": ("Dpu", "bmcs"),
    "dpu_arms": ("DpuArm", "bmcs"),
    **dict.fromkeys(SERVER_GROUPS, ("Node", "nodes")),
}


class Playbook(NamedTuple):
    name: str
    groups: tuple[str, ...]
    """Its inventory. It is left out if they are all empty."""
    area: str = ""
    """Its word in `managed_elsewhere`."""
    outputs: tuple[Output, ...] = ()
    """Of the generated files that its roles read."""
    stage: Stage = "last"
    """`first` is before the switches, and `last` after the servers."""
    needs: str = ""
    """A variable of the site, without which it is left out."""


# In the order in which they run.
PLAYBOOKS = (
    Playbook("dpu_image", ("admin",), "bmcs", (dpus.files,), "first", "aifactory_dpu_images"),
    Playbook("admin_services", ("admin",), "dhcp", (provisioning.name_files,)),
    Playbook("clocks", ("nodes", "support", "ufm", "admin"), "nodes"),
    Playbook(
        "subnet_managers",
        ("infiniband_hosts", "subnet_managers", "ufm"),
        "nodes",
        (infiniband.files,),
    ),
    Playbook(
        "slurm",
        ("slurm_controllers", "slurm_logins", "slurm_workers"),
        "scheduler",
        (slurm.cluster_files,),
    ),
    Playbook(
        "kubernetes",
        ("kubernetes_control_plane", "kubernetes_workers"),
        "scheduler",
        (kubernetes.cluster_files,),
    ),
)


class ResourceInputs:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.shared = common_variables(plan)
        self.group_variables = group_variables(plan)
        self.hosts = {host.name: host for host in hosts(plan)}
        self.groups: dict[str, list[Host]] = defaultdict(list)
        self._controllers: dict[tuple[str, str], list[Host]] = defaultdict(list)
        self._neighbourhoods: dict[int, str] = {}
        for host in self.hosts.values():
            for group in host.groups:
                self.groups[group].append(host)
            if owner := host.variables.get("aifactory_device"):
                self._controllers[owner, host.groups[0]].append(host)

    def inherited(self, host: Host) -> Values:
        """The variables that it has from its groups."""
        groups = (self.group_variables.get(group, {}) for group in host.groups)
        return {name: value for own in groups for name, value in own.items()}

    def is_ours(self, area: str) -> bool:
        return area not in self.plan.site.managed_elsewhere

    @cached_property
    def places(self) -> dict[str, PlannedResource]:
        """By name, each resource of the whole site that has a device behind it."""
        found = [
            PlannedResource("Cluster", own, self.cluster_name(own)) for own, *_ in self._playbooks
        ]
        for tenant in self.plan.tenants:
            ids = (cluster_id(own.name, tenant.id) for own in self._tenants_playbooks(tenant))
            found += (PlannedResource("Cluster", own, self.cluster_name(own)) for own in ids)
        for host in self.hosts.values():
            kind, area = _KINDS.get(host.groups[0], ("", ""))
            if kind and self.is_ours(area):
                own = host.variables
                found.append(
                    PlannedResource(kind, own["aifactory_id"], host.name, own["ansible_host"])
                )
        for rack in self.nvlink_domains.values():
            found.append(PlannedResource("NvlinkDomain", rack.device_id, rack.device, rack.host))
        for name, ufm in self.ufm_partitions.items():
            found.append(PlannedResource("UfmPartitions", ufm.device_id, name, ufm.host))
        return {place.name: place for place in found}

    @cached_property
    def nvlink_domains(self) -> dict[str, NvlinkDomain]:
        """By the name of each rack's first switch tray."""
        racks = self._nvlink_racks.values() if self.is_ours("bmcs") else ()
        return {rack.trays[0].device: self._nvlink_domain(rack) for rack in racks}

    def _nvlink_domain(self, rack: NvlinkRack) -> NvlinkDomain:
        first = rack.trays[0]
        settings = self.inherited(self.hosts[first.device])["aifactory_nvlink"]
        return NvlinkDomain(
            **first.values(),
            rack=rack.name,
            trays=rack.trays,
            slug=self.plan.slug,
            topology=settings["topology"],
            servers=as_text(settings["servers"]),
            owners=as_text(nvlink_layout(self.plan, rack.name)),
        )

    @cached_property
    def ufm_partitions(self) -> dict[str, UfmPartitions]:
        """By the name of each one's resource. Only a site with tenants has them."""
        found, ufms = {}, {host.name for host in self.groups["partition_ufms"]}
        for fabric in self.plan.infiniband if self.is_ours("nodes") else ():
            if pair := tuple(self.place(name) for name in fabric.managers if name in ufms):
                found[f"{pair[0].device}-partitions"] = UfmPartitions(
                    **pair[0].values(),
                    network=fabric_name(self.plan, fabric),
                    managers=pair,
                    partitions="\n".join(opensm.partitions(self.plan, fabric)),
                )
        return found

    def cluster_name(self, playbook: str) -> str:
        return f"{self.plan.site.name}-{playbook.replace('_', '-')}"

    def switch(self, host: Host) -> SwitchConfig:
        behind = host.variables.get("aifactory_behind", {})
        return SwitchConfig(
            **self.place(host.name).values(),
            settings=stanzas(switch_config(self.plan, host.name)[1]["set"]),
            cumulus=release_of(self.plan.site, self.plan.device[host.name]).accepted,
            partners=tuple(map(self.place, host.variables["aifactory_partners"])),
            carries_oob=self.plan.device[host.name].network in self.plan.layout.oob_carriers,
            behind={kind: tuple(map(self.place, names)) for kind, names in behind.items()},
            neighbourhood=self._neighbourhood(host.pod),
            witnesses=tuple(map(self.place, host.variables.get("aifactory_witnesses", ()))),
        )

    def bmcs(self, device: Host) -> Iterator[Bmc]:
        for host in self._controllers[device.name, "bmcs"]:
            by_group = self.inherited(host).get("aifactory_bmcs", {})
            own: Values = next((by_group[group] for group in host.groups if group in by_group), {})
            yield Bmc(**self._controller(host, device), **own, power=Power.STARTED)

    def dpus(self, device: Host) -> Iterator[Dpu]:
        cards = self._controllers[device.name, "dpus"]
        for host in cards:
            bmc = host.variables.get("aifactory_host_bmc")
            yield Dpu(
                **self._controller(host, device),
                **self.inherited(host)["aifactory_dpus"],
                host_bmc=self.place(bmc) if bmc else None,
                siblings=tuple(self.place(card.name) for card in cards if card is not host),
            )

    def arms(self, device: Host, variables: Mapping[str, object]) -> Iterator[DpuArm]:
        cards = self._controllers[device.name, "dpu_arms"]
        for host in cards:
            bmc = host.variables.get("aifactory_host_bmc")
            yield DpuArm(
                **self._part(host, device),
                variables=as_variables(variables),
                files=self._arm_files[self.plan.device[device.name].compute],
                in_force=True,
                program_digest=_program_digest(),
                host_bmc=self.place(bmc) if bmc else None,
                siblings=tuple(self.place(card.name) for card in cards if card is not host),
            )

    def node(self, host: Host, variables: Mapping[str, object]) -> Node:
        netplan = netplan_text(self._servers, self.plan.device[host.name])
        planned = self.shared | self.inherited(host) | host.variables
        return Node(
            **self.place(host.name).values(),
            group=host.groups[0],
            addresses=addresses_of(host),
            variables=as_variables(_read_by(planned, *NODE_PLAYBOOKS), variables),
            files={f"netplan/{host.name}.yaml": netplan},
        )

    def clusters(self, variables: UserVariables, stage: Stage = "last") -> Iterator[Cluster]:
        """The operator's."""
        return (self.cluster(own.name, variables) for own in self._playbooks if own.stage == stage)

    def cluster(self, name: str, variables: UserVariables) -> Cluster:
        playbook = next(own for own in self._playbooks if own.name == name)
        groups = {
            group: [host for host in self.groups[group] if ALL_TENANTS not in host.groups]
            for group in playbook.groups
        }
        files = (file for output in playbook.outputs for file in output(self.plan))
        return self._cluster(name, groups, dict(files), variables)

    def tenant_clusters(self, tenant: Tenant, variables: UserVariables) -> Iterator[Cluster]:
        """Each has an Ansible of its own, which knows no other host."""
        for playbook in self._tenants_playbooks(tenant):
            groups, runs_jobs = self._groups_of(tenant, playbook), playbook.name == tenant.scheduler
            outputs = playbook.outputs if runs_jobs else ()
            files = (file for output in outputs for file in of_tenant(output, self.plan, tenant))
            yield self._cluster(playbook.name, groups, dict(files), variables, tenant.id)

    def _tenants_playbooks(self, tenant: Tenant) -> list[Playbook]:
        return [own for own in PLAYBOOKS if self.is_ours(own.area) and self._groups_of(tenant, own)]

    def _groups_of(self, tenant: Tenant, playbook: Playbook) -> dict[str, list[Host]]:
        nodes = self.groups[tenant_group(tenant.name)]
        groups = (*playbook.groups, scheduler_group(playbook.name))
        found = {group: [host for host in nodes if group in host.groups] for group in groups}
        return {group: own for group, own in found.items() if own}

    def _cluster(
        self,
        name: str,
        groups: Mapping[str, list[Host]],
        files: dict[str, str],
        variables: UserVariables,
        tenant_id: int = 0,
    ) -> Cluster:
        members = {host.name: host for own in groups.values() for host in own}
        listed = {group: tuple(host.name for host in own) for group, own in groups.items()}
        theirs = {group for host in members.values() for group in host.groups}
        of_groups = {}
        for group, planned in self.group_variables.items():
            if group in theirs and (own := variables.of_group(group, _read_by(planned, name))):
                of_groups[group] = json.dumps(own)
                listed.setdefault(
                    group, tuple(h.name for h in self.groups[group] if h.name in members)
                )
        return Cluster(
            playbook=name,
            hosts={h.name: as_text(_read_by(h.variables, name)) for h in members.values()},
            groups=listed,
            group_variables=of_groups,
            variables=as_variables(_read_by(self.shared, name), variables.site),
            files=files,
            tenant_id=tenant_id,
        )

    def place(self, name: str) -> Device:
        own = self.hosts[name].variables
        return Device(device=name, host=own["ansible_host"], device_id=own["aifactory_id"])

    def _neighbourhood(self, pod: int) -> str:
        """A pod's switches reach into pod 0, and those of pod 0 to the switches of every pod.

        In a small site, they also reach the pods of the other compute groups.
        """
        if pod not in self._neighbourhoods:
            pods = {0, pod, *self._cabled_pods[pod]}
            near = (d for d in self.plan.devices if d.pod in pods or (d.is_switch and not pod))
            self._neighbourhoods[pod] = packed(word for d in near for word in (d.id, d.name))
        return self._neighbourhoods[pod]

    @cached_property
    def _cabled_pods(self) -> dict[int, set[int]]:
        """For each pod, those that its switches have a cable to. For pod 0, not to a switch."""
        found: dict[int, set[int]] = defaultdict(set)
        for switch in self.plan.ethernet_switches:
            for cable in self.plan.cables_of[switch.name]:
                far = cable.a_device if cable.b_device == switch.name else cable.b_device
                if switch.pod or not self.plan.device[far].is_switch:
                    found[switch.pod].add(self.plan.device[far].pod)
        return found

    def _controller(self, host: Host, device: Host) -> Values:
        return self._part(host, device) | {
            "host_name": host.name,
            "address": host.variables.get("aifactory_address"),
            "gateway": host.variables.get("aifactory_gateway"),
            "ntp": self.shared["aifactory_ntp"],
            "ipmi": False,
        }

    def _part(self, host: Host, device: Host) -> Values:
        rack = device.variables["aifactory_rack"]
        return self.place(host.name).values() | {
            "slug": self.plan.slug,
            "server": device.name,
            "rack": self._nvlink_racks.get(rack) if "nodes" in device.groups else None,
        }

    @cached_property
    def _arm_files(self) -> dict[str, dict[str, str]]:
        """By compute group, where the role looks by default. The provider adds the program, or
        every card's state would hold a copy."""
        return {
            own.name: dict(dpus.card_files(own, DPU_FOLDER)) for own in self.plan.compute_groups
        }

    @cached_property
    def _playbooks(self) -> list[Playbook]:
        return [
            playbook
            for playbook in PLAYBOOKS
            if self.is_ours(playbook.area)
            and (not playbook.needs or playbook.needs in self.shared)
            and any(self.groups[group] for group in playbook.groups)
        ]

    @cached_property
    def _nvlink_racks(self) -> dict[str, NvlinkRack]:
        trays = defaultdict(list)
        for tray in self.groups["nvlink_switches"]:
            trays[tray.variables["aifactory_rack"]].append(self.place(tray.name))
        return {rack: NvlinkRack(name=rack, trays=tuple(own)) for rack, own in trays.items()}

    @cached_property
    def _servers(self) -> Servers:
        return Servers(self.plan)


@cache
def _program_digest() -> str:
    return sha256(dpus.program().encode()).hexdigest()


def addresses_of(host: Host) -> dict[str, str]:
    """A server's, by interface."""
    interfaces = host.variables.get("aifactory_interfaces", {})
    return {name: own["address"] for name, own in interfaces.items()}


def _read_by(variables: Values, *playbooks: str) -> Values:
    read = {name for playbook in playbooks for name in INPUTS[playbook].variables}
    return {name: value for name, value in variables.items() if name in read}
