"""Move nodes between owners: drain, leave, wipe and join.

Each step reads the switches anew and takes only the nodes that are ready for it, so a run can
stop anywhere. Between the steps, the engine runs what needs a server, and the switches' ordinary
rollout, and tells the next step which nodes came through.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import TypeVar

from aifactory_iac.common.errors import DeviceError
from aifactory_iac.common.handover import OPERATOR, Cluster, Node, Ownership
from aifactory_iac.common.wording import first_few
from aifactory_iac.drivers.consent import ConsentError, as_one, is_allowed
from aifactory_iac.drivers.endpoint import Endpoint
from aifactory_iac.drivers.nvue import Options, occupants, parking
from aifactory_iac.drivers.nvue.occupants import Occupant
from aifactory_iac.drivers.nvue.outages import word_for_build
from aifactory_iac.drivers.nvue.overlay_stages import SKIP_STAGES
from aifactory_iac.drivers.nvue.parking import Parked
from aifactory_iac.drivers.rollout.batches import Pending, wave_batches
from aifactory_iac.drivers.rollout.moving import Move

T = TypeVar("T")
Entry = Callable[[Move, str, Occupant], Parked | None]
"""What one switch is to note of a node. None releases it."""

_WHERE = "`handover_allow` in Ansible, or to `aifactory:handoverAllow` in Pulumi"
_AT_ONCE = 32
_MOST_SHOWN = 4


@dataclass
class Handover:
    plan: Ownership
    endpoint: Callable[[str], Endpoint]
    waves: Mapping[str, int]
    """Of the switches that this run may change."""
    options: Options = field(default_factory=Options)
    allow: Collection[str] = ()
    may_leave: Collection[str] = ()
    """The nodes that `begin` has judged. A switch that comes back later adds none undrained."""
    changes: list[str] = field(default_factory=list)
    failures: list[DeviceError] = field(default_factory=list)

    def survey(self) -> list[Move]:
        """The nodes that are moving."""
        return [move for move in self.read() if move.is_due]

    def begin(self) -> tuple[list[Move], dict[Cluster, list[str]]]:
        """The moves, and the nodes to drain in each cluster. It changes nothing.

        Raises `DeviceError` if one of them needs the operator's word.
        """
        everyone = self.read()
        moves = [move for move in everyone if move.is_due]
        self._require_a_tenant(moves)
        refusals = [*map(self._controller_refusal, moves), self._stages_refusal(moves)]
        if found := list(filter(None, refusals)):
            raise as_one(found)
        self.may_leave = [move.node.name for move in moves if self._can_leave(move)]
        # With a wrong password, it must not seem that nothing is moving.
        unknown = (move.unread[0] for move in everyone if move.unread and not move.seen)
        self.failures += {error.device: error for error in unknown}.values()
        # The plan may have chosen another controller, or have lost the tenant.
        running = (
            Cluster(move.old, move.controls, move.node.name, move.address)
            for move in everyone
            if move.controls
        )
        due = (
            move
            for move in moves
            if move.is_serving
            and self._can_leave(move)
            and not self._has_word(move, self._no_drain(move))
        )
        return moves, self.old_clusters(due, running)

    def old_clusters(
        self, moves: Iterable[Move], running: Iterable[Cluster] = ()
    ) -> dict[Cluster, list[str]]:
        return self._by_cluster(((move.node, move.old) for move in moves), running)

    def new_clusters(self, moves: Iterable[Move]) -> dict[Cluster, list[str]]:
        return self._by_cluster(((move.node, move.node.owner) for move in moves), ())

    def keep_to(self, moves: Iterable[Move]) -> None:
        """From here on, only these nodes' switches are read."""
        self.plan = self.plan._replace(nodes=tuple(move.node for move in moves))

    def leave(self, undrained: Mapping[str, str]) -> list[Move]:
        """Shuts the nodes' ports, and returns those that are out of every Ethernet network.

        `undrained` has, by node, why its drain has failed.
        """
        leaving = []
        for move in self.survey():
            if reason := undrained.get(move.node.name):
                word = self._no_drain(move)
                cause = f"it stays with {self.name_of(move.old)}, undrained: {reason.rstrip('.')}"
                remedy = "Run again later. To cut its jobs off,"
                self.failures.append(ConsentError(move.node.name, cause, remedy, word, _WHERE))
            elif move.node.name in self.may_leave and self._can_leave(move):
                leaving.append(move)
        return self.park(leaving)

    def park(self, leaving: Sequence[Move]) -> list[Move]:
        since = parking.now()

        def parked(move: Move, _: str, own: Occupant) -> Parked:
            return own.parked or Parked(move.node.name, move.old, since)

        # Also where it is parked already: a run may have been killed before the switch saved that.
        done = self._note(leaving, parked, "left")
        return [move for move in done if self._has_all_switches(move)]

    def to_wipe(self, left: Collection[str], *, has_hook: bool) -> tuple[list[Move], list[Move]]:
        """Those that need the hook, and those that need none.

        `left` are the nodes that have left Ethernet, InfiniBand and NVLink in this run.
        """
        hooked: list[Move] = []
        excused: list[Move] = []
        for move in self.survey():
            if move.is_clean or move.node.name not in left or not self._is_ready(move):
                continue
            no_wipe = f"no-wipe:{self.name_of(move.old)}:{self.name_of(move.node.owner)}"
            if self._has_word(move, no_wipe) or self._has_word(move, f"wiped-{move.since}"):
                excused.append(move)
            elif has_hook:
                hooked.append(move)
            else:
                self.failures.append(_not_wiped(move, no_wipe))
        return hooked, excused

    def note_wiped(self, wiped: Mapping[str, str]) -> list[Move]:
        """Returns the nodes that may join. `wiped` has, by node, the time since it was parked."""

        def clean(move: Move, _: str, own: Occupant) -> Parked | None:
            return own.parked._replace(holds=move.node.owner) if own.parked else own.note

        moves = [move for move in self.survey() if wiped.get(move.node.name) == move.since]
        self._note([move for move in moves if self._is_ready(move)], clean, "is noted as wiped")
        return [move for move in self.survey() if move.is_clean and self._is_ready(move)]

    def join(self, joining: Collection[str], *, awaits_setup: bool = False) -> list[Move]:
        """Brings up the ports of these nodes, which are in their new partitions.

        With `awaits_setup`, one switch remembers each until `finish`.
        """
        named = (move for move in self.survey() if move.node.name in joining)
        moves = [move for move in named if move.is_clean and self._is_ready(move)]

        def released(move: Move, switch: str, own: Occupant) -> Parked | None:
            if own.note and own.note.holds != move.node.owner:
                return own.note
            if awaits_setup and own.note and switch == move.first_noted:
                return own.note._replace(has_joined=True)
            return None

        return self._note(moves, released, "has joined")

    def finish(self, set_up: Collection[str]) -> None:
        def forgotten(_: Move, __: str, own: Occupant) -> Parked | None:
            return None if own.note and own.note.has_joined else own.note

        moves = [move for move in self.survey() if move.node.name in set_up]
        self._note(moves, forgotten, "is set up")

    def describe(self, move: Move) -> str:
        """What is still to be done."""
        name, old, new = move.node.name, self.name_of(move.old), self.name_of(move.node.owner)
        if move.is_clean:
            return f"{name}: join {new}" if move.has_begun else f"{name}: set up for {new}"
        leave = f"drain, leave {old}" if move.is_serving else f"parked since it left {old}"
        return f"{name}: {leave}, wipe, join {new}"

    def name_of(self, owner: int) -> str:
        return self.plan.names.get(owner) or (f"tenant{owner}" if owner > OPERATOR else "tenant")

    def facts(self, move: Move) -> dict[str, str]:
        """What a hook is told of a parked node."""
        return {
            "node": move.node.name,
            "address": move.address,
            "bmc": move.node.bmc,
            "leaves": self.name_of(move.old),
            "joins": self.name_of(move.node.owner),
        }

    def for_each(self, moves: Sequence[Move], hook: Callable[[Move], object]) -> list[Move]:
        """Those for which `hook` has raised no `DeviceError`."""
        by_name = {move.node.name: move for move in moves}
        results = _each(lambda name: hook(by_name[name]), by_name)
        self.failures += (own for own in results.values() if isinstance(own, DeviceError))
        return [by_name[name] for name, own in results.items() if not isinstance(own, DeviceError)]

    def confirmed(self, nodes: Iterable[Node], managers: Collection[str], step: str) -> list[str]:
        """Those all of whose partitions' managers are among those that have done the step."""
        found = []
        for node in nodes:
            if missing := [name for name in node.managers if name not in managers]:
                cause = f"{first_few(missing, _MOST_SHOWN)} did not let it {step} its partition"
                self._waits(node, cause, "See why, and run again.")
            else:
                found.append(node.name)
        return found

    def read(self) -> list[Move]:
        def read(name: str) -> occupants.Occupants:
            return occupants.read(self.endpoint(name), self._ids, self.options)

        survey = _each(read, {name for node in self.plan.nodes for name in node.switches})
        return [Move.of(node, survey) for node in self.plan.nodes]

    @cached_property
    def _ids(self) -> dict[str, str]:
        return {node.name: node.id for node in self.plan.nodes}

    def _by_cluster(
        self, nodes: Iterable[tuple[Node, int]], running: Iterable[Cluster]
    ) -> dict[Cluster, list[str]]:
        clusters: dict[tuple[int, str], Cluster] = {}
        for own in (*running, *self.plan.clusters):
            clusters.setdefault((own.owner, own.scheduler if own.owner == OPERATOR else ""), own)
        found: dict[Cluster, list[str]] = defaultdict(list)
        for node, owner in nodes:
            scheduler = node.operators_scheduler if owner == OPERATOR else ""
            if cluster := clusters.get((owner, scheduler)):
                found[cluster].append(node.name)
        return dict(found)

    def _has_word(self, move: Move, word: str) -> bool:
        return is_allowed(word, self.allow) or is_allowed(f"{move.node.name}:{word}", self.allow)

    def _require_a_tenant(self, moves: Iterable[Move]) -> None:
        """A plan without one has no partitions to leave, and no addresses for a parked node."""
        rented = [move for move in moves if not move.is_clean]
        if rented and set(self.plan.names) == {OPERATOR}:
            cause = f"it is still with {self.name_of(rented[0].old)}, and the site has no tenant"
            remedy = (
                "Nothing was changed. List the tenant again without nodes, and remove it once they"
                " are handed back."
            )
            raise DeviceError(rented[0].node.name, cause, remedy)

    def _controller_refusal(self, move: Move) -> ConsentError | None:
        """A tenant that is removed, or gives up all its nodes, has no cluster to keep."""
        name, old = move.node.name, self.name_of(move.old)
        is_kept = any(own.owner == move.old for own in self.plan.clusters)
        if not (move.controls and move.is_serving and is_kept):
            return None
        if is_allowed(word := f"{name}:controller:{old}", self.allow):
            return None
        cause = f"it is the controller of {old}'s cluster, whose state the wipe would destroy"
        return ConsentError(name, cause, "Nothing was changed. If it is to move,", word, _WHERE)

    def _stages_refusal(self, moves: Iterable[Move]) -> ConsentError | None:
        """The leaves would refuse it too, but only once the nodes are parked."""
        word = word_for_build(SKIP_STAGES, self.options.build)
        early = [move.node.name for move in moves if move.is_serving and move.skips_stages]
        if not early or is_allowed(word, self.options.allow):
            return None
        remedy = (
            "Nothing was changed. Lock the site as it runs, and apply each of the stages that"
            " `aifactory diff SITE` lists to every switch. If no job needs the rails meanwhile,"
        )
        return ConsentError(early[0], "its rails have not yet left the underlay", remedy, word)

    def _no_drain(self, move: Move) -> str:
        return f"no-drain:{self.name_of(move.old)}"

    def _can_leave(self, move: Move) -> bool:
        """A node is not taken out of service in part, but one that has begun goes on."""
        return not move.is_clean and (self._has_all_switches(move) or move.has_begun)

    def _has_all_switches(self, move: Move) -> bool:
        if move.unread:
            error = move.unread[0]
            return self._waits(
                move.node, f"{error.device} cannot be read: {error.cause}", error.remedy
            )
        if others := [name for name in move.seen if name not in self.waves]:
            cause = f"this run leaves out {first_few(others, _MOST_SHOWN)}"
            return self._waits(move.node, cause, "Run again with all of its switches.")
        return True

    def _is_ready(self, move: Move) -> bool:
        if not self._has_all_switches(move):
            return False
        if not (move.is_clean or move.has_left):
            return self._waits(move.node, "it is still in service on a switch", "Run again.")
        if stale := move.not_rewired:
            cause = f"the new config is not yet on {first_few(stale, _MOST_SHOWN)}"
            return self._waits(move.node, cause, "See why, and run again.")
        return True

    def _waits(self, node: Node, cause: str, remedy: str) -> bool:
        error = DeviceError(node.name, f"its handover waits, since {cause}", remedy)
        if str(error) not in map(str, self.failures):
            self.failures.append(error)
        return False

    def _note(self, moves: Sequence[Move], entry: Entry, what: str) -> list[Move]:
        """Wave by wave. Returns the nodes that no switch has failed for."""
        on: dict[str, list[Move]] = defaultdict(list)
        for move in moves:
            for name in move.seen.keys() & self.waves.keys():
                on[name].append(move)

        def entries(name: str, found: Mapping[str, Occupant]) -> dict[str, Parked | None]:
            here = {move.node.id: move for move in on[name] if move.node.id in found}
            return {node: entry(move, name, found[node]) for node, move in here.items()}

        def change(name: str) -> bool:
            switch = self.endpoint(name)
            return occupants.change_note(switch, partial(entries, name), self._ids, self.options)

        results: dict[str, bool | DeviceError] = {}
        pending = (Pending(name, self.waves[name], False) for name in sorted(on))
        for batch in wave_batches(pending, _AT_ONCE):
            results |= _each(change, batch)
        done = []
        for move in moves:
            own = [results[name] for name in move.seen if name in results]
            if error := next((each for each in own if isinstance(each, DeviceError)), None):
                self._waits(move.node, f"{error.device} has failed: {error.cause}", error.remedy)
            else:
                done.append(move)
                self.changes += [f"{move.node.name} {what}"] if any(own) else []
        return done


def _not_wiped(move: Move, no_wipe: str) -> ConsentError:
    at = f" at {move.address}" if move.address else ""
    remedy = (
        "Set `handover_wipe_command`, or `aifactory:handoverWipeCommand` in Pulumi. If it needs no"
        f" wipe, allow `{no_wipe}`. Once you have wiped it yourself,"
    )
    word = f"{move.node.name}:wiped-{move.since}"
    return ConsentError(move.node.name, f"it is parked{at}, and not wiped", remedy, word, _WHERE)


def _each(work: Callable[[str], T], devices: Iterable[str]) -> dict[str, T | DeviceError]:
    """A device that fails stops no other."""

    def attempt(name: str) -> T | DeviceError:
        try:
            return work(name)
        except DeviceError as error:
            return error

    names = sorted(devices)
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        return dict(zip(names, pool.map(attempt, names), strict=True))
