"""A site, a network, a unit and the cluster. Their dependencies are the order of a rollout."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

import pulumi

from aifactory_iac import plan
from aifactory_iac.errors import quoted, suggest
from aifactory_iac.intent.hosts import Host
from aifactory_iac.provider.resource import Gate, Resource
from aifactory_iac.pulumi import outputs
from aifactory_iac.pulumi.design import Design, Source
from aifactory_iac.pulumi.intents import SERVER_GROUPS

NetworkName = Literal["oob", "north-south", "storage", "east-west"]
Variables = Mapping[str, object]

# Every device is reached through OOB, and servers need their fabrics.
_NETWORKS: tuple[NetworkName, ...] = ("oob", "north-south", "storage", "east-west")
_SITE_TYPE = "aifactory:components:AiFactory"


class _Component(pulumi.ComponentResource):
    """Children are named after their devices, so that a component's own name is free to change."""

    done: pulumi.Resource
    """Depend on this to come after all of the component: it is cheaper than the component."""

    def __init__(
        self, name: str, site: Source | Design, scope: str, opts: pulumi.ResourceOptions | None
    ) -> None:
        self._design = site if isinstance(site, Design) else Design(site)
        self._token = f"aifactory:components:{type(self).__name__}"
        self._scope = "-".join(filter(None, (self._design.plan.site.name, scope)))
        super().__init__(self._token, name, None, opts)
        self._start = [] if isinstance(site, Design) else [self._checks()]

    def _checks(self) -> pulumi.Resource:
        design = self._design
        lab = ["The lab has no servers, so their roles do not run."] if design.config.lab else []
        for warning in (*design.plan.warnings, *design.checks.failures, *lab):
            pulumi.warn(warning, self)
        return self._add(f"{self._scope}-checks", design.checks, [], protect=False)

    def _add(
        self, name: str, intent: Resource, after: Sequence[pulumi.Resource], protect: bool = True
    ) -> pulumi.Resource:
        # Its URN differs between a component that stands alone and one inside an AiFactory.
        stack = f"urn:pulumi:{pulumi.get_stack()}::{pulumi.get_project()}"
        chains = (f"{self._token}${intent.token()}", f"{_SITE_TYPE}${self._token}${intent.token()}")
        options = pulumi.ResourceOptions(
            parent=self,
            depends_on=after,
            protect=protect and not self._design.config.allow_removal,
            aliases=[f"{stack}::{chain}::{name}" for chain in chains],
        )
        return pulumi.CustomResource(intent.token(), name, intent.values(), options)

    def _gate(self, name: str, after: Sequence[pulumi.Resource]) -> pulumi.Resource:
        """Without one, each of a wave would depend on each of the wave before."""
        return self._add(f"{self._scope}-{name}", Gate(), after, protect=False)

    def _finish(self, last: Sequence[pulumi.Resource]) -> None:
        self.done = self._gate("done", last or self._start)
        self.register_outputs({})


class Network(_Component):
    """The Ethernet switches of one network, wave after wave."""

    def __init__(
        self,
        name: str,
        site: Source | Design,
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
            last = [self._add(host.name, self._design.switch(host), after) for host in waves[wave]]
        self._finish(last)


class Unit(_Component):
    """The BMCs, DPUs and servers of one scalable unit. Unit 0 is the support servers."""

    def __init__(
        self,
        name: str,
        site: Source | Design,
        unit: int,
        *,
        variables: Variables | None = None,
        opts: pulumi.ResourceOptions | None = None,
    ) -> None:
        super().__init__(name, site, f"u{unit:03}" if unit else "support", opts)
        design = self._design
        if unit not in design.units:
            raise pulumi.RunError(f"There is no unit {unit}. Choose 0 to {max(design.units)}.")
        start = self._start
        # A compute tray that starts before its rack's switch trays is left out of NVLink.
        trays = [host for host in design.units[unit] if "nvlink_switches" in host.groups]
        if started := [bmc for tray in trays for bmc in self._controllers(tray, start)]:
            start = [self._gate("nvlink", started)]
        last: list[pulumi.Resource] = []
        for host in design.units[unit]:
            if host not in trays:
                own = self._controllers(host, start)
                if host.groups[0] in SERVER_GROUPS and design.is_ours("nodes"):
                    own = [self._add(host.name, design.node(host, variables or {}), own or start)]
                last += own
        self._finish(last)

    def _controllers(self, host: Host, start: list[pulumi.Resource]) -> list[pulumi.Resource]:
        """A DPU has power only once its server does."""
        if not self._design.is_ours("bmcs"):
            return []
        bmcs = [self._add(bmc.device, bmc, start) for bmc in self._design.bmcs(host)]
        dpus = [self._add(dpu.device, dpu, bmcs or start) for dpu in self._design.dpus(host)]
        return bmcs + dpus


class Cluster(_Component):
    """InfiniBand's subnet managers, then Slurm, then Kubernetes, where the site has them."""

    def __init__(
        self,
        name: str,
        site: Source | Design,
        *,
        variables: Variables | None = None,
        opts: pulumi.ResourceOptions | None = None,
    ) -> None:
        super().__init__(name, site, "cluster", opts)
        last = self._start
        for cluster in self._design.clusters(variables or {}):
            own_name = f"{self._design.plan.site.name}-{cluster.playbook.replace('_', '-')}"
            last = [self._add(own_name, cluster, last)]
        self._finish(last)


class AiFactory(_Component):
    """A whole site, or with `part` one pod of it (`0`, `1`, ...) or only its `cluster`."""

    networks: dict[str, Network]
    units: dict[int, Unit]
    cluster: Cluster | None
    addresses: pulumi.Output[outputs.Addresses]
    subnets: pulumi.Output[outputs.Subnets]
    inventory: pulumi.Output[str]

    def __init__(
        self,
        name: str,
        site: Source,
        *,
        part: int | str | None = None,
        variables: Variables | None = None,
        opts: pulumi.ResourceOptions | None = None,
    ) -> None:
        super().__init__(name, site, "", opts)
        design, prefix = self._design, self._scope
        pods = design.pods_of(part)

        def after(resources: Iterable[pulumi.Resource]) -> pulumi.ResourceOptions:
            return pulumi.ResourceOptions(parent=self, depends_on=list(resources))

        self.networks, self.units, self.cluster = {}, {}, None
        pod, last = None if part is None else next(iter(pods), None), self._start
        for network in _NETWORKS if pods else ():
            if _switches(design, network, pod):
                own = Network(f"{prefix}-{network}", design, network, pod=pod, opts=after(last))
                self.networks[network], last = own, [own.done]
        for unit, members in design.units.items():
            if members[0].pod in pods:
                own_name = f"{prefix}-u{unit:03}" if unit else f"{prefix}-support"
                self.units[unit] = Unit(
                    own_name, design, unit, variables=variables, opts=after(last)
                )
        last = [unit.done for unit in self.units.values()] or last
        if part in (None, "cluster"):
            self.cluster = Cluster(
                f"{prefix}-cluster", design, variables=variables, opts=after(last)
            )
            last = [self.cluster.done]
        self._finish(last)

        # Through the last gate, so that a reader of an output comes after the site.
        ready = self.done.urn
        self.addresses = ready.apply(lambda _: outputs.addresses(design, pods))
        self.subnets = ready.apply(lambda _: outputs.subnets(design))
        self.inventory = ready.apply(lambda _: outputs.inventory(design, pods))


def _switches(design: Design, network: str, pod: int | None) -> list[Host]:
    members = design.groups[plan.Network(network).key]
    return [host for host in members if "switches" in host.groups and pod in (None, host.pod)]
