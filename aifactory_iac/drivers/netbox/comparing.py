"""What it takes to make NetBox hold the records. This only reads."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

from aifactory_iac.drivers.netbox.client import Client, NetboxError
from aifactory_iac.drivers.netbox.kinds import RULES, Fields, Kind, Record, Ref
from aifactory_iac.progress import Progress, unobserved

T = TypeVar("T")

TAGS = "extras/tags"
_IDS_IN_A_URL = 100
_PLACE = {"rack", "device_type"}
"""A device leaves its position while these change, and has to be given it again."""


class Stale(NamedTuple):
    """An object with the tag, which no record stands for any more."""

    ref: Ref
    id: int
    fields: Fields


@dataclass
class Changes:
    tag: str
    tag_exists: bool
    ids: dict[Ref, int] = field(default_factory=dict)
    create: list[Record] = field(default_factory=list)
    update: list[Record] = field(default_factory=list)
    """With only the fields that differ."""
    delete: list[Stale] = field(default_factory=list)
    kept: list[Stale] = field(default_factory=list)
    """Stale, but others' objects depend on them."""
    borrowed: list[Ref] = field(default_factory=list)
    """Others' objects, which are used as they are."""

    def __bool__(self) -> bool:
        return bool(self.create or self.update or self.delete)

    def resolved(self, value: Any) -> Any:
        """With ids in place of the references whose objects exist."""
        if isinstance(value, Ref):
            return self.ids.get(value, value)
        if isinstance(value, dict):
            return {key: self.resolved(inner) for key, inner in value.items()}
        return [self.resolved(inner) for inner in value] if isinstance(value, list) else value


def compare(
    client: Client, tag: str, records: Iterable[Record], progress: Progress = unobserved
) -> Changes:
    client.require_release()
    changes = Changes(tag, client.has_any(TAGS, {"slug": tag}))
    wanted: dict[Kind, list[Record]] = defaultdict(list)
    for record in records:
        wanted[record.ref.kind].append(record)
    matched: list[tuple[Record, Fields]] = []
    stale: list[Stale] = []
    for number, kind in enumerate(Kind):
        progress(f"reading {kind.plural}", number / len(Kind))
        matched += _match(client, changes, kind, wanted[kind], stale)
    # Only now, since a device names its addresses, which are matched after it.
    for (ref, fields, _), found in matched:
        keys = {k for k, v in fields.items() if _plain(changes.resolved(v)) != _plain(found[k])}
        if ref.kind is Kind.DEVICE and keys & _PLACE:
            keys.add("position")
        if keys:
            changes.update.append(Record(ref, {k: v for k, v in fields.items() if k in keys}))
    _sort_out(client, changes, stale)
    return changes


def batches(items: Sequence[T], size: int) -> Iterator[Sequence[T]]:
    return (items[start : start + size] for start in range(0, len(items), size))


def _match(
    client: Client, changes: Changes, kind: Kind, records: list[Record], stale: list[Stale]
) -> list[tuple[Record, Fields]]:
    rules = RULES[kind]

    def identity(fields: Fields) -> Hashable:
        return tuple(_plain(changes.resolved(fields[key])) for key in rules.identity)

    missing, matched = {identity(record.fields): record for record in records}, []
    named = {key for record in records for key in record.fields}
    fields = sorted({"id", "display", *rules.identity, *rules.needs, *named})
    for found in client.read(kind, fields, {"tag": changes.tag}) if changes.tag_exists else ():
        if record := missing.pop(identity(found), None):
            changes.ids[record.ref] = found["id"]
            matched.append((record, found))
        elif not rules.shared:
            stale.append(Stale(Ref(kind, found["display"]), found["id"], found))
    for found in _others(client, changes, kind, missing.values()):
        if record := missing.pop(identity(found), None):
            if not rules.borrowed:
                raise NetboxError(
                    f"{record.ref.name} is among its {kind.plural}, without the tag {changes.tag}",
                    "Nothing was changed. Give it that tag to hand it over, or else remove it.",
                )
            changes.ids[record.ref] = found["id"]
            changes.borrowed.append(record.ref)
    changes.create += missing.values()
    return matched


def _others(
    client: Client, changes: Changes, kind: Kind, missing: Iterable[Record]
) -> Iterator[Fields]:
    """Objects without the tag that may be the missing ones."""
    rules = RULES[kind]
    if rules.search:
        name, source = rules.search
        values = {changes.resolved(record.fields[source]) for record in missing}
        untagged = {"tag__n": changes.tag} if changes.tag_exists else {}
        for some in batches(sorted(v for v in values if not isinstance(v, Ref)), _IDS_IN_A_URL):
            yield from client.read(kind, ("id", *rules.identity), {name: some, **untagged})


def _plain(value: Any) -> Hashable:
    """A field in one form, whether it is to be written or was read."""
    if isinstance(value, list):
        return frozenset(map(_plain, value))
    if not isinstance(value, dict):
        return None if value == "" else value
    if "object_id" in value:
        return value["object_type"], value["object_id"]
    return _plain(value["id"] if "id" in value else value["value"])


def _sort_out(client: Client, changes: Changes, stale: list[Stale]) -> None:
    """NetBox deletes in cascades, which must not reach what others have added."""
    held: set[tuple[Kind, Hashable]] = set()
    for kind in reversed(Kind):
        rules, own = RULES[kind], [s for s in stale if s.ref.kind is kind]
        # The interfaces' filter `vlan_id` takes only one value.
        size = 1 if kind is Kind.VLAN else _IDS_IN_A_URL
        for endpoint, name in rules.dependents:
            for some in batches([s.id for s in own], size):
                held.update(
                    (kind, id_) for id_ in _in_use(client, changes.tag, endpoint, name, some)
                )
        # The newest first: a VLAN interface goes before its parent.
        for one in reversed(own):
            if (kind, one.id) in held:
                held.update((of, _plain(one.fields[key])) for key, of in rules.needs.items())
                changes.kept.append(one)
            else:
                changes.delete.append(one)


def _in_use(client: Client, tag: str, endpoint: str, name: str, ids: Sequence[int]) -> list[int]:
    if not client.has_any(endpoint, {name: ids, "tag__n": tag}):
        return []
    if len(ids) == 1:
        return list(ids)
    halves = batches(ids, -(-len(ids) // 2))
    return [id_ for half in halves for id_ in _in_use(client, tag, endpoint, name, half)]
