"""A site, a network, a unit and the cluster. Their dependencies are the order of a rollout."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Literal

import pulumi

from aifactory_iac import plan
from aifactory_iac.common.errors import quoted, suggest
from aifactory_iac.intent.hosts import Host
from aifactory_iac.pulumi import outputs
from aifactory_iac.pulumi.ending import start_registering, sum_up_after
from aifactory_iac.pulumi.handovers import handovers
from aifactory_iac.pulumi.inputs import SERVER_GROUPS
from aifactory_iac.pulumi.provider.controllers import PowerCycled
from aifactory_iac.pulumi.provider.handover import Handover
from aifactory_iac.pulumi.provider.resource import Gate, Resource
from aifactory_iac.pulumi.reboots import Reboots
from aifactory_iac.pulumi.stack import Source, StackSite, choices, without_traceback
from aifactory_iac.pulumi.variables import ComputeVariables, UserVariables, Variables

NetworkName = Literal["oob", "north-south", "storage", "east-west"]
After = Sequence[pulumi.Input[pulumi.Resource]]

# Every device is reached through OOB, and servers need their fabrics.
_NETWORKS: tuple[NetworkName, ...] = ("oob", "north-south", "storage", "east-west")
_SITE_TYPE = "aifactory:components:AiFactory"


class _Component(pulumi.ComponentResource):
    """Children are named after their devices, so that a component's own name is free to change."""

    done: pulumi.Resource
    """Depend on this to come after all of the component: it is cheaper than the component."""

    def __init__(
        self, name: str, site: Source | StackSite, scope: str, opts: pulumi.ResourceOptions | None
    ) -> None:
        self._design = site if isinstance(site, StackSite) else StackSite.in_this_stack(site)
        self._token = f"aifactory:components:{type(self).__name__}"
        self._scope = "-".join(filter(None, (self._design.plan.site.name, scope)))
        super().__init__(self._token, name, None, opts)
        self._is_outermost = not isinstance(site, StackSite)
        self._start = [self._checks()] if self._is_outermost else []
        self._failures: list[pulumi.Output[str | None]] = []

    def _checks(self) -> pulumi.Resource:
        design = self._design
        # On the stack, like the summary: the CLI prints resources' messages in no fixed order.
        for warning in (*design.plan.warnings, *design.checks.failures):
            pulumi.warn(warning)
        start_registering()
        return self._add(f"{self._scope}-checks", design.checks, [])

    def _add(self, name: str, intent: Resource, after: After) -> pulumi.Resource:
        """For a resource with no device behind it."""
        # Its URN differs between a component that stands alone and one inside an AiFactory.
        stack = f"urn:pulumi:{pulumi.get_stack()}::{pulumi.get_project()}"
        chains = (f"{self._token}${intent.token()}", f"{_SITE_TYPE}${self._token}${intent.token()}")
        aliases = [f"{stack}::{chain}::{name}" for chain in chains]
        options = pulumi.ResourceOptions(parent=self, depends_on=after, aliases=aliases)
        return pulumi.CustomResource(intent.token(), name, intent.values(), options)

    def _add_device(self, name: str, intent: Resource, after: After) -> pulumi.Resource:
        """It takes over the device's resource, under whatever name and parent the state has it."""
        design, is_tenants = self._design, bool(vars(intent).get("tenant_id"))
        options = pulumi.ResourceOptions(
            parent=self,
            depends_on=after,
            protect=not (design.config.allow_removal or is_tenants),
            aliases=[design.held[name].urn] if name in design.held else [],
        )
        inputs = intent.values() | {"site": design.plan.site.name, "failure": None}
        inputs |= {"acceptsFindings": True} if design.checks.failures else {}
        resource = pulumi.CustomResource(
            intent.token(), design.resource_name(name), inputs, options
        )
        self._failures.append(vars(resource)["failure"])
        return resource

    def _gate(self, name: str, after: Sequence[pulumi.Resource]) -> pulumi.Resource:
        """Without one, each of a wave would depend on each of the wave before."""
        return self._add(f"{self._scope}-{name}", Gate(), after)

    def _finish(self, last: Sequence[pulumi.Resource]) -> None:
        self.done = self._gate("done", last or self._start)
        if self._is_outermost:
            sum_up_after(self.done, self._failures)
        self.register_outputs({})

    def _schedule_reboots(self, machines: Iterable[Host]) -> Reboots:
        reboots = Reboots(self._design, machines)
        for warning in reboots.warnings():
            pulumi.warn(warning)
        return reboots


class Network(_Component):
    """The Ethernet switches of one network, wave after wave."""

    def __init__(
        self,
        name: str,
        site: Source | StackSite,
        network: NetworkName,
        *,
        pod: int | None = None,
        opts: pulumi.ResourceOptions | None = None,
    ) -> None:
        if network not in _NETWORKS:
            raise pulumi.RunError(f"No network is {quoted(network)}. {suggest(network, _NETWORKS)}")
        super().__init__(name, site, network if pod is None else f"{network}-pod{pod:02}", opts)
        waves: dict[int, list[Host]] = defaultdict(list)
        for host in _switches(self._design, network, pod):
            waves[host.variables["aifactory_wave"]].append(host)
        last = self._start
        for place, wave in enumerate(sorted(waves)):
            after = [self._gate(f"wave{place:02}", last)] if place else last
            last = [self._add_device(h.name, self._design.switch(h), after) for h in waves[wave]]
        self._finish(last)


class Unit(_Component):
    """The BMCs, DPUs and servers of one scalable unit. Unit 0 is the support servers."""

    def __init__(
        self,
        name: str,
        site: Source | StackSite,
        unit: int,
        *,
        variables: Variables | None = None,
        compute_variables: ComputeVariables | None = None,
        opts: pulumi.ResourceOptions | None = None,
    ) -> None:
        super().__init__(name, site, f"u{unit:03}" if unit else "support", opts)
        design = self._design
        if unit not in design.units:
            raise pulumi.RunError(f"There is no unit {unit}. Choose {choices(design.units)}.")
        given = UserVariables.given(design.plan, variables, compute_variables)
        start, factory = self._start, opts and opts.parent
        # A site's batches span its units.
        if isinstance(factory, AiFactory) and not self._is_outermost:
            self._reboots = factory._reboots
        else:
            self._reboots = self._schedule_reboots(design.units[unit])
        # A compute tray that starts before its rack's switch trays is left out of NVLink.
        trays = [host for host in design.units[unit] if "nvlink_switches" in host.groups]
        if started := [bmc for tray in trays for bmc in self._controllers(tray, start)]:
            powered = [self._gate("nvlink", started)]
            domains = filter(None, (design.nvlink_domains.get(tray.name) for tray in trays))
            start = [self._add_device(own.device, own, powered) for own in domains] or powered
        last: list[pulumi.Resource] = []
        for host in design.units[unit]:
            if host not in trays:
                own = self._controllers(host, start)
                arms = design.arms(host, given.of_host(host))
                own = [self._add_controller(arm, own) for arm in arms] or own
                if host.groups[0] in SERVER_GROUPS and design.is_ours("nodes"):
                    node = design.node(host, given.of_host(host))
                    own = [self._add_device(host.name, node, own or start)]
                last += own
        self._finish(last)

    def _controllers(self, host: Host, start: list[pulumi.Resource]) -> list[pulumi.Resource]:
        """A DPU has power only once its server does."""
        if not self._design.is_ours("bmcs"):
            return []
        bmcs = [self._add_controller(bmc, start) for bmc in self._design.bmcs(host)]
        dpus = [self._add_controller(dpu, bmcs or start) for dpu in self._design.dpus(host)]
        return bmcs + dpus

    def _add_controller(self, intent: PowerCycled, after: After) -> pulumi.Resource:
        name, reboots = intent.device, self._reboots
        own = self._add_device(name, reboots.scheduled(intent), [*after, *reboots.before(name)])
        reboots.declare(name, own)
        return own


class Cluster(_Component):
    """InfiniBand's subnet managers, then Slurm, then Kubernetes, and then the tenants' clusters."""

    def __init__(
        self,
        name: str,
        site: Source | StackSite,
        *,
        variables: Variables | None = None,
        compute_variables: ComputeVariables | None = None,
        opts: pulumi.ResourceOptions | None = None,
    ) -> None:
        super().__init__(name, site, "cluster", opts)
        last = self._start
        given = UserVariables.given(self._design.plan, variables, compute_variables)
        for cluster in self._design.clusters(given):
            last = [self._add_device(self._design.cluster_name(cluster.playbook), cluster, last)]
            if cluster.playbook == "subnet_managers":
                last = self._partitions(given, last) or last
        # The tenants' run side by side, after the admin servers and the subnet managers.
        ends = list(last)
        for tenant in self._design.plan.tenants:
            after = last
            for cluster in self._design.tenant_clusters(tenant, given):
                after = [self._add_device(self._design.cluster_name(cluster.id), cluster, after)]
                ends += after
        self._finish(ends)

    def _partitions(self, given: UserVariables, after: After) -> list[pulumi.Resource]:
        """Of the fabrics whose appliances do run UFM."""
        design = self._design
        return [
            self._add_device(name, own, after)
            for name, own in design.ufm_partitions.items()
            if given.of_host(design.hosts[own.device]).get("subnet_manager_software") != "opensm"
        ]


class AiFactory(_Component):
    """A whole site, or with `part` one pod of it (`0`, `1`, ...) or only its `cluster`."""

    networks: dict[str, Network]
    units: dict[int, Unit]
    cluster: Cluster | None
    addresses: pulumi.Output[outputs.Addresses]
    subnets: pulumi.Output[outputs.Subnets]
    inventory: pulumi.Output[str]
    _reboots: Reboots

    def __init__(
        self,
        name: str,
        site: Source,
        *,
        part: int | str | None = None,
        variables: Variables | None = None,
        compute_variables: ComputeVariables | None = None,
        opts: pulumi.ResourceOptions | None = None,
    ) -> None:
        super().__init__(name, site, "", opts)
        design, prefix = self._design, self._scope
        pods = design.pods_of(part)
        given = UserVariables.given(design.plan, variables, compute_variables)
        with without_traceback():
            design.require_part(part, _SITE_TYPE)
        units = {unit: members for unit, members in design.units.items() if members[0].pod in pods}
        self._reboots = self._schedule_reboots(host for own in units.values() for host in own)

        def after(resources: Iterable[pulumi.Resource]) -> pulumi.ResourceOptions:
            return pulumi.ResourceOptions(parent=self, depends_on=list(resources))

        self.networks, self.units, self.cluster = {}, {}, None
        pod, last = None if part is None else next(iter(pods), None), self._start
        if part is None or pods == {0}:
            for own_playbook in design.clusters(given, "first"):
                own_name = design.cluster_name(own_playbook.playbook)
                last = [self._add_device(own_name, own_playbook, last)]
        moving = handovers(design, pods, given)
        last = self._hand_over(moving.get("leave"), last)
        for network in _NETWORKS if pods else ():
            if _switches(design, network, pod):
                own = Network(f"{prefix}-{network}", design, network, pod=pod, opts=after(last))
                self.networks[network], last = own, [own.done]
        last = self._hand_over(moving.get("join") or moving.get("check"), last)
        for unit in units:
            own_name = f"{prefix}-u{unit:03}" if unit else f"{prefix}-support"
            self.units[unit] = Unit(
                own_name,
                design,
                unit,
                variables=variables,
                compute_variables=compute_variables,
                opts=after(last),
            )
            self._failures += self.units[unit]._failures
        last = [unit.done for unit in self.units.values()] or last
        if part in (None, "cluster"):
            self.cluster = Cluster(
                f"{prefix}-cluster",
                design,
                variables=variables,
                compute_variables=compute_variables,
                opts=after(last),
            )
            self._failures += self.cluster._failures
            last = [self.cluster.done]
        self._finish(last)

        # Through the last gate, so that a reader of an output comes after the site.
        ready = self.done.urn
        self.addresses = ready.apply(lambda _: outputs.addresses(design, pods))
        self.subnets = ready.apply(lambda _: outputs.subnets(design))
        self.inventory = ready.apply(lambda _: outputs.inventory(design, pods))

    def _hand_over(
        self, intent: Handover | None, after: list[pulumi.Resource]
    ) -> list[pulumi.Resource]:
        if not intent:
            return after
        name, inputs = f"{self._scope}-handover-{intent.stage}", intent.values() | {"failure": None}
        options = pulumi.ResourceOptions(parent=self, depends_on=after)
        resource = pulumi.CustomResource(intent.token(), name, inputs, options)
        self._failures.append(vars(resource)["failure"])
        return [resource]


def _switches(design: StackSite, network: str, pod: int | None) -> list[Host]:
    members = design.groups[plan.Network(network).key]
    return [host for host in members if "switches" in host.groups and pod in (None, host.pod)]
