"""What a check is given. All that several checks need is worked out once, on first use."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import Protocol, TypeVar

from aifactory_iac.checks.configs import MOST_CONFIGS_READ, Configs
from aifactory_iac.checks.invariants import broken_invariants
from aifactory_iac.checks.proofs.bandwidth import Share, shares
from aifactory_iac.checks.proofs.graph import Graph
from aifactory_iac.checks.proofs.links import Links
from aifactory_iac.checks.proofs.maintenance import drained_switches
from aifactory_iac.checks.proofs.routing import Routing, routing
from aifactory_iac.checks.proofs.tenants import Matrix, tenant_matrix, thorough_matrix
from aifactory_iac.checks.proofs.traffic import every_traffic
from aifactory_iac.checks.results import Proof
from aifactory_iac.checks.scope import Scope
from aifactory_iac.common.errors import Finding
from aifactory_iac.common.progress import Progress, unobserved
from aifactory_iac.common.trees import Tree, merged
from aifactory_iac.plan import Cable, Device, Plan
from aifactory_iac.plan.memo import per_design

T = TypeVar("T")


class CheckContext:
    """Only `plan` and `switch_configs` are public."""

    def __init__(self, plan: Plan, most_configs: int = 0, progress: Progress = unobserved) -> None:
        """Of a site with more than `most_configs` switches, one of each kind is read."""
        self.plan = plan
        self._most_configs, self._progress = most_configs, progress

    def switch_configs(self) -> Iterator[tuple[Device, Tree]]:
        """Each Ethernet switch with its final settings, as a copy."""
        return ((own, merged({}, self.configs.of(own))) for own in self.plan.ethernet_switches)

    @cached_property
    def broken(self) -> list[Finding]:
        work = partial(broken_invariants, self.plan, progress=self._progress)
        return per_design(self.plan, "invariants", work)

    @cached_property
    def configs(self) -> Configs:
        return Configs(self.plan, every=len(self.plan.ethernet_switches) <= self._most_configs)

    @cached_property
    def routing(self) -> Routing:
        return routing(self.configs)

    @cached_property
    def matrix(self) -> Matrix:
        """The one that the outputs show, unless more configs are to be read."""
        is_thorough = MOST_CONFIGS_READ < len(self.plan.ethernet_switches) <= self._most_configs
        return (thorough_matrix if is_thorough else tenant_matrix)(self.plan)

    @cached_property
    def links(self) -> Links:
        """A link that the site means to have dead is judged like a drain, and not as a flaw."""
        meant, dead = {name.lower() for name in self.plan.site.accept}, self.routing.dead
        return Links(
            self.plan, (c for name in dead if name.lower() not in meant for c in dead[name])
        )

    @cached_property
    def links_in_service(self) -> Links:
        """Without the drained switches, and without any dead link."""
        drained, dead = drained_switches(self.plan), set[Cable]().union(*self.routing.dead.values())
        return Links(self.plan, dead, drained) if drained or dead - self.links.shut else self.links

    @cached_property
    def graphs(self) -> dict[Scope, Graph]:
        return {traffic.scope: Graph(self.links, traffic) for traffic in every_traffic(self.links)}

    @cached_property
    def shares(self) -> list[Share]:
        return self.of_links("shares", lambda: shares(self.links, self.graphs))

    def of_links(self, name: str, work: Callable[[], T]) -> T:
        """For work that reads the switches' settings only through `links`."""
        return per_design(self.plan, name, work, sorted(self.links.shut))


class Check(Protocol):
    """A check plugin. It runs only on a plan whose invariants hold."""

    def __call__(self, context: CheckContext, /) -> Proof: ...
