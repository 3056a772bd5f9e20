"""What a switch's BGP sessions say about it, and about its partners."""

from collections.abc import Iterable
from typing import NamedTuple

from aifactory_iac.drivers.endpoint import Endpoint
from aifactory_iac.drivers.nvue.client import Client, connect
from aifactory_iac.drivers.nvue.trees import Tree, branch
from aifactory_iac.errors import DeviceError

_MOST_NAMED = 8
_DRAINED = "drained"


class Session(NamedTuple):
    vrf: str
    neighbour: str

    def __str__(self) -> str:
        return self.neighbour if self.vrf == "default" else f"{self.neighbour} in {self.vrf}"


def is_new(config: Tree) -> bool:
    """Whether the switch has never been made a router, and so carries nothing."""
    return "autonomous-system" not in branch(config, "router", "bgp") and not configured(config)


def is_drained(config: Tree) -> bool:
    units = branch(config, "maintenance", "unit")
    return any(branch(units, unit).get("mode") == "enabled" for unit in units)


def only_undrains(removed: Tree, added: Tree) -> bool:
    """Such a change interrupts nothing, and is the cure if the partner is down or drained too."""
    return is_drained(removed) and not is_drained(added) and {*removed, *added} == {"maintenance"}


def configured(config: Tree) -> set[Session]:
    return {
        Session(vrf, neighbour)
        for vrf in branch(config, "vrf")
        for neighbour in branch(config, "vrf", vrf, "router", "bgp", "neighbor")
    }


def established(client: Client, among: set[Session]) -> set[Session]:
    return among & {
        Session(vrf, neighbour)
        for vrf in {session.vrf for session in among}
        for neighbour, facts in client.neighbours(vrf).items()
        if isinstance(facts, dict)
        and facts.get("session-state", facts.get("state")) == "established"
    }


def staying(before: Tree, after: Tree) -> set[Session]:
    """The sessions of both configs, but for ports whose description names a new far end."""

    def far_end(config: Tree, session: Session) -> object:
        return branch(config, "interface", session.neighbour).get("description")

    def moves(session: Session) -> bool:
        ends = far_end(before, session), far_end(after, session)
        return all(ends) and ends[0] != ends[1]

    return {session for session in configured(before) & configured(after) if not moves(session)}


def listed(sessions: Iterable[Session]) -> str:
    names = sorted(map(str, sessions))
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(names[:_MOST_NAMED]) + more


def require_partners(switch: str, partners: Iterable[Endpoint], *, has_sessions: bool) -> None:
    for partner in partners:
        if trouble := _trouble(partner, has_sessions):
            cure = "Undrain" if trouble == _DRAINED else "Mend"
            remedy = f"It was not changed. {cure} the partner first, or turn the partner check off."
            raise DeviceError(switch, f"its partner {partner.name} is {trouble}", remedy)


def _trouble(partner: Endpoint, has_sessions: bool) -> str:
    try:
        with connect(partner) as client:
            config = client.config()
            if is_new(config):
                return "down: it has no config"
            if is_drained(config):
                return _DRAINED
            sessions = configured(config)
            # If neither has a session, refusing both would leave no way to mend them.
            if has_sessions and sessions and not established(client, sessions):
                return "down: none of its BGP sessions is up"
    except DeviceError as error:
        return f"down: {error.cause}"
    return ""
