"""Links that a new config would take away while their cables are still in place."""

import csv
from collections.abc import Collection, Container
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from aifactory_iac.common.snippets import Identity
from aifactory_iac.common.trees import Tree, at
from aifactory_iac.common.wording import first_few
from aifactory_iac.drivers.consent import ConsentError, is_allowed, word_for
from aifactory_iac.drivers.nvue.client import Client

_MOST_SHOWN = 6


class Move(NamedTuple):
    port: str
    old: str
    """The far end: a device's id or name, and its port."""
    new: str
    """Empty if the port is to have no cable."""

    @property
    def device(self) -> str:
        return self.old.partition(" ")[0]


@dataclass
class PlannedDevices:
    """The ids and names in a plan's `devices.csv`, which is read only if a link is to go."""

    table: Path

    def __contains__(self, device: object) -> bool:
        return self._known is None or device in self._known

    @cached_property
    def _known(self) -> set[str] | None:
        try:
            with self.table.open(encoding="utf-8", newline="") as rows:
                return {row[key] for row in csv.DictReader(rows) for key in ("id", "name")}
        except (OSError, KeyError, ValueError, csv.Error):
            return None


def far_ends(before: Tree, after: Tree) -> tuple[dict[str, str], dict[str, str]]:
    """By port, in both configs. Ids outlive a rename, but are compared only if both have them."""
    identities = Identity.of(before), Identity.of(after)

    def of(config: Tree, identity: Identity | None) -> dict[str, str]:
        ports = (name for name in at(config, "interface") if name.startswith("swp"))
        said = {port: str(at(config, "interface", port).get("description", "")) for port in ports}
        if identity and all(identities):
            said = {port: identity.far_end(port, text) for port, text in said.items()}
        return {port: text for port, text in said.items() if text}

    return of(before, identities[0]), of(after, identities[1])


def recabled(before: Tree, after: Tree) -> list[Move]:
    old, new = far_ends(before, after)
    return [Move(port, end, new.get(port, "")) for port, end in old.items() if new.get(port) != end]


def moved_and_dropped(
    before: Tree, after: Tree, planned: Container[str] | None
) -> tuple[list[Move], list[Move]]:
    """The links to devices that the plan still has, whose ids and names are `planned`; the rest."""
    neighbours = {end.partition(" ")[0] for end in far_ends(before, after)[1].values()}
    moved: list[Move] = []
    dropped: list[Move] = []
    for move in recabled(before, after):
        stays = move.device in neighbours or planned is None or move.device in planned
        (moved if stays else dropped).append(move)
    return moved, dropped


def still_cabled(client: Client, moves: list[Move], after: Tree) -> list[Move]:
    if not moves:
        return []
    states, heard = client.interfaces("link/oper-status"), client.interfaces("lldp/neighbor")
    return [
        move
        for move in moves
        if at(states, move.port, "link").get("oper-status") == "up"
        and not _has_moved(at(heard, move.port, "lldp", "neighbor"), move, after)
    ]


def refusal(
    client: Client,
    before: Tree,
    after: Tree,
    planned: Container[str] | None,
    allowed: Collection[str],
) -> ConsentError | None:
    name, (_, new) = client.name, far_ends(before, after)
    moves, _ = moved_and_dropped(before, after, planned)
    word = word_for(name, "moves", map(" ".join, moves))
    moves = [move for move in moves if not is_allowed(f"{name}:{move.port}", allowed)]
    if is_allowed(word, allowed) or not (live := still_cabled(client, moves, after)):
        return None
    ports = {end: port for port, end in new.items()}
    lines = [f"{m.port} to {m.old} ({_fate(m, ports)})" for m in live]
    cause = f"the new config takes away links that are up: {first_few(lines, _MOST_SHOWN)}"
    remedy = (
        "It was not changed. `aifactory diff` lists the cables to move."
        " When you are ready to move this switch's,"
    )
    return ConsentError(name, cause, remedy, word)


def _fate(move: Move, ports: dict[str, str]) -> str:
    if move.old in ports:
        return f"moves to {ports[move.old]}"
    return f"is to have {move.new}" if move.new else "is to be empty"


def _has_moved(neighbours: Tree, move: Move, after: Tree) -> bool:
    """Whether LLDP already hears the new far end. A server names its ports in its own way."""
    device, _, port = str(at(after, "interface", move.port).get("description")).partition(" ")
    is_same_device = move.new.partition(" ")[0] == move.device
    return any(
        str(at(own, "chassis").get("system-name")).partition(".")[0] == device
        and (not is_same_device or at(own, "port").get("name") == port)
        for own in (at(neighbours, key) for key in neighbours)
    )
