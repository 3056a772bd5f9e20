"""The nodes that change tenant: one resource before the switches, and one after them."""

import base64
import zlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from pydantic import Field

from aifactory_iac.common.errors import DeviceError
from aifactory_iac.common.handover import Node, Ownership
from aifactory_iac.common.snippets import Identity
from aifactory_iac.drivers import ufm
from aifactory_iac.drivers.endpoint import Endpoint
from aifactory_iac.drivers.nvlink import partitions
from aifactory_iac.drivers.rollout import handover as driver
from aifactory_iac.drivers.rollout.moving import Move
from aifactory_iac.drivers.rollout.wiping import wipe
from aifactory_iac.drivers.run_summary import Kind
from aifactory_iac.pulumi.provider.config import Config, Properties, Values
from aifactory_iac.pulumi.provider.handover_servers import Servers
from aifactory_iac.pulumi.provider.nvlink import NvlinkDomain
from aifactory_iac.pulumi.provider.resource import Change, LeftOutError, Resource, Seen
from aifactory_iac.pulumi.provider.run import Device, Run
from aifactory_iac.pulumi.provider.servers import Cluster, as_variables
from aifactory_iac.pulumi.provider.switch import options_of
from aifactory_iac.pulumi.provider.ufm import UfmPartitions

Direction = Literal["leave", "join"]


class Surroundings(Properties):
    """All that a move of any of the nodes could touch."""

    slug: str
    ownership: str
    switches: tuple[Device, ...]
    waves: dict[str, int]
    racks: tuple[NvlinkDomain, ...] = ()
    ufms: tuple[UfmPartitions, ...] = ()
    subnet_managers: Cluster | None = None
    servers: Servers
    old_addresses: dict[str, str] = Field(default_factory=dict)
    """Of the nodes whose management address the stack knows to be another."""

    def packed(self) -> str:
        text = self.model_dump_json(exclude_defaults=True)
        return base64.b64encode(zlib.compress(text.encode())).decode()


class Handover(Resource):
    """One stage in moving nodes between tenants. The switches tell it which nodes are moving."""

    stage: Literal["leave", "join", "check"]
    """`check` moves nothing: it keeps a stack of clusters off the nodes that have not joined."""
    owners: dict[str, str] = Field(default_factory=dict)
    """By node, its tenant. The others are the operator's."""
    surroundings: str
    """The nodes' switches, partitions and controllers, compressed."""
    is_unfinished: bool = False
    """Whether the last update stopped in one of the stages."""
    is_first_build: bool = False

    advisory = ("surroundings", "isUnfinished", "isFirstBuild")

    @property
    def label(self) -> str:
        return f"{self.site}-handover-{self.stage}"

    def preview(self, run: Run, before: Values | None) -> None:
        super().preview(run, before)
        if before and self.stage == "leave":
            self._note_moves(run, before)

    def _note_moves(self, run: Run, before: Values) -> None:
        old = before.get("owners", {})
        for node in {**old, **self.owners}:
            was, now = (owners.get(node, "the operator") for owners in (old, self.owners))
            # A tenant is known by its id, which its name precedes.
            if was.split()[-1] != now.split()[-1]:
                text = f"It moves from {was} to {now}, and is cut off until it has been wiped."
                run.report.remark(node, Kind.DISRUPTIVE, [text])

    def apply(self, run: Run, before: Values | None) -> Seen:
        # No switch can be reached yet.
        if self.is_first_build and self.stage == "leave":
            return Seen()
        rollout = _Rollout.of(self, run)
        {"leave": rollout.leave, "join": rollout.join, "check": rollout.check}[self.stage]()
        if before and self.stage == "leave" and not rollout.handover.failures:
            self._note_moves(run, before)
        if failures := rollout.handover.failures:
            first, also = failures[0], "".join(f" {other}" for other in failures[1:])
            joined = DeviceError(first.device, first.cause, first.remedy + also)
            raise LeftOutError(joined if also else first)
        return Seen(warnings=tuple(rollout.warnings))

    def observe(self, run: Run) -> Seen:
        handover = _Rollout.of(self, run).handover
        return Seen(drift=tuple(map(handover.describe, handover.survey())))

    def changes(self, outputs: Values, config: Config) -> dict[str, Change]:
        found = super().changes(outputs, config)
        return found or ({"isUnfinished": Change.UPDATE} if self.is_unfinished else {})


@dataclass
class _Rollout:
    run: Run
    around: Surroundings
    handover: driver.Handover
    warnings: list[str]

    @classmethod
    def of(cls, resource: Handover, run: Run) -> "_Rollout":
        text = zlib.decompress(base64.b64decode(resource.surroundings))
        around = Surroundings.model_validate_json(text)
        places = {switch.device: switch for switch in around.switches}

        def endpoint(name: str) -> Endpoint:
            identity = Identity(around.slug, places[name].device_id)
            return replace(run.endpoint("switch", places[name]), identities=(identity.label,))

        plan, allow = Ownership.of(around.ownership), run.config.handover_allow
        handover = driver.Handover(plan, endpoint, around.waves, options_of(run), allow)
        return cls(run, around, handover, [])

    def leave(self) -> None:
        moves, drains = self.handover.begin()
        self.handover.keep_to(moves)
        undrained: dict[str, str] = {}
        for cluster, names in drains.items():
            try:
                self.around.servers.schedule(self.run, cluster, names, "drained")
            except DeviceError as error:
                undrained |= dict.fromkeys(names, error.cause)
        for move in (move for move in moves if move.is_leaving_the_operator):
            if old := self.around.old_addresses.get(move.node.name):
                self._try(partial(self.around.servers.readdress, self.run, move, old))
        self._in_partitions(self.handover.leave(undrained), "leave")

    def join(self) -> None:
        handover, run, servers = self.handover, self.run, self.around.servers
        handover.keep_to(moves := handover.survey())
        run.parked.update(move.node.name for move in moves)
        # The stage before may have run long ago, so it proves nothing now.
        parked = [move for move in moves if move.has_left and not move.is_clean]
        left = self._in_partitions(handover.park(parked), "leave")
        config = run.config
        has_hook = bool(config.handover_wipe_command or config.handover_wipe_tasks)
        hooked, excused = handover.to_wipe(left, has_hook=has_hook)
        wiped = [*handover.for_each(hooked, self._wipe), *excused]
        for cluster, names in handover.old_clusters(wiped).items():
            if cluster.scheduler == "kubernetes":
                self._try(partial(servers.schedule, run, cluster, names, "deleted"))
        cleared = handover.note_wiped({move.node.name: move.since for move in wiped})
        for move in (move for move in cleared if move.is_returning):
            self._try(partial(servers.readdress, run, move, move.address))
        joined = handover.join(self._in_partitions(cleared, "join"), awaits_setup=True)
        back = handover.for_each(joined, partial(servers.wait_for, run))
        # Only a node whose move was taken back is still drained.
        returned = {move.node.name for move in moves if move.is_clean}
        for cluster, names in handover.new_clusters(
            m for m in back if m.node.name in returned
        ).items():
            self._try(partial(servers.schedule, run, cluster, names, "resumed"))
        handover.finish(names := [move.node.name for move in back])
        run.parked.difference_update(names)
        for name in names:
            run.report.changed(name, ["its handover has ended, and it is with its owner"])
        self._report(move for move in moves if move.node.name in run.parked)

    def check(self) -> None:
        moves = [move for move in self.handover.read() if move.is_due or not move.seen]
        self.run.parked.update(move.node.name for move in moves)
        self._report(moves)

    def _report(self, waiting: Iterable[Move]) -> None:
        told = {failure.device for failure in self.handover.failures}
        remedy = "Run `pulumi up` in the stack that has it."
        self.handover.failures += (
            DeviceError(move.node.name, "it is not known to have joined its owner", remedy)
            for move in waiting
            if move.node.name not in told
        )

    def _wipe(self, move: Move) -> None:
        config, facts = self.run.config, self.handover.facts(move)
        if command := config.handover_wipe_command:
            wipe(["sh", "-c", command], facts, config.handover_wipe_seconds)
        if config.handover_wipe_tasks:
            self.around.servers.wipe(self.run, facts)

    def _try(self, work: Callable[[], object]) -> None:
        try:
            work()
        except DeviceError as error:
            self.warnings.append(f"{error.device}: {error.cause}")

    def _in_partitions(self, moves: Sequence[Move], direction: Direction) -> list[str]:
        """The nodes for which every manager of their partitions has done it."""
        nodes, run, done = [move.node for move in moves], self.run, set[str]()

        def attempt(managers: Sequence[str], work: Callable[[list[str]], object]) -> None:
            if names := _managed_by(managers, nodes):
                try:
                    work(names)
                except DeviceError as error:
                    self.handover.failures.append(error)
                    failed.update(managers)
                done.update(managers)

        failed: set[str] = set()
        if managers := self.around.subnet_managers:
            attempt(list(managers.hosts), partial(_through_opensm, run, managers, direction))
        for fabric in self.around.ufms:
            names = [manager.device for manager in fabric.managers]
            attempt(names, partial(_through_ufm, run, fabric, direction))
        for rack in self.around.racks:
            attempt([rack.device], partial(_through_nmx, run, rack, direction))
        return self.handover.confirmed(nodes, done - failed, direction)


def _managed_by(managers: Sequence[str], nodes: Iterable[Node]) -> list[str]:
    return [node.name for node in nodes if not set(managers).isdisjoint(node.managers)]


def _through_opensm(run: Run, managers: Cluster, direction: Direction, nodes: list[str]) -> None:
    variables = managers.variables | as_variables({f"subnet_manager_{direction}": nodes})
    managers.model_copy(update={"variables": variables}).apply(run, None)


def _through_ufm(run: Run, fabric: UfmPartitions, direction: Direction, nodes: list[str]) -> None:
    (ufm.leave if direction == "leave" else ufm.join)(fabric.fabric(run), nodes)


def _through_nmx(run: Run, rack: NvlinkDomain, direction: Direction, nodes: list[str]) -> None:
    if layout := rack.layout:
        move = partitions.leave if direction == "leave" else partitions.join
        move(rack.rack_of(run), layout, nodes)
