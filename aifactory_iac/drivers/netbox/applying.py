"""Writing the changes in bulk, in an order that NetBox accepts at every step."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from aifactory_iac.common.progress import Progress, unobserved
from aifactory_iac.drivers.netbox.changes import Changes
from aifactory_iac.drivers.netbox.client import Client, NetboxError, batches
from aifactory_iac.drivers.netbox.dependents import in_use
from aifactory_iac.drivers.netbox.kinds import RULES, TAGS, Fields, Kind, Record, Ref

BATCH = 100
"""Small enough to be written within a web server's usual timeout."""

# These hold ports, rack units and addresses that their successors may need.
_DELETED_FIRST = (Kind.CABLE, Kind.ADDRESS, Kind.MAC, Kind.INTERFACE, Kind.DEVICE)


class _Step(NamedTuple):
    method: str
    kind: Kind
    records: Sequence[Record]


def apply(client: Client, changes: Changes, progress: Progress = unobserved) -> None:
    if changes and not changes.tag_exists:
        tag = {"name": changes.tag, "slug": changes.tag, "description": "Kept by aifactory"}
        client.write("POST", TAGS, [(changes.tag, tag)])
    steps = list(_steps(changes))
    done, total = 0, sum(len(step.records) for step in steps)
    for method, kind, records in steps:
        for batch in batches(records, BATCH):
            progress(f"writing {kind.plural}", done / total)
            bodies = [(record.ref.name, _body(changes, method, record)) for record in batch]
            if method == "DELETE":
                _require_unused(client, changes.tag, kind, batch)
            ids = client.write(method, kind, bodies)
            if method == "POST":
                changes.ids.update(zip((record.ref for record in batch), ids, strict=True))
            done += len(batch)


def _require_unused(client: Client, tag: str, kind: Kind, batch: Sequence[Record]) -> None:
    """A large sync takes hours, in which others go on working."""
    names = {record.fields["id"]: record.ref.name for record in batch}
    for id_, endpoint in in_use(client, tag, kind, list(names)):
        cause = f"{names[id_]} was to be deleted, and has just got dependents in {endpoint}"
        raise NetboxError(cause, "Run this again: it then keeps it.")


def _body(changes: Changes, method: str, record: Record) -> Fields:
    fields: dict[str, object] = changes.resolved({**record.initial, **record.fields})
    if method == "POST":
        return {**fields, "tags": [{"slug": changes.tag}]}
    return {"id": changes.ids[record.ref], **fields} if method == "PATCH" else fields


def _steps(changes: Changes) -> Iterator[_Step]:
    # Others' objects may have the name of one of these. Then nothing has been deleted yet.
    yield from _writes(changes, [kind for kind in Kind if RULES[kind].shared])
    yield from _deletions(changes, _DELETED_FIRST)
    yield _Step("PATCH", Kind.DEVICE, changes.vacate)
    yield from _writes(changes, [kind for kind in Kind if not RULES[kind].shared])
    for kind in Kind:
        yield _Step("PATCH", kind, _part(_of(kind, (*changes.create, *changes.update)), late=True))
    yield from _deletions(changes, [kind for kind in reversed(Kind) if kind not in _DELETED_FIRST])


def _writes(changes: Changes, kinds: Iterable[Kind]) -> Iterator[_Step]:
    for kind in kinds:
        new = _part(_of(kind, changes.create), late=False)
        # A bond before its members, and a port before its VLAN interfaces.
        for depth in ("", "lag", "parent"):
            yield _Step("POST", kind, [record for record in new if _depth(record) == depth])
        yield _Step("PATCH", kind, _part(_of(kind, changes.update), late=False))


def _deletions(changes: Changes, kinds: Iterable[Kind]) -> Iterator[_Step]:
    for kind in kinds:
        stale = (one for one in changes.delete if one.ref.kind is kind)
        yield _Step("DELETE", kind, [Record(one.ref, {"id": one.id}) for one in stale])


def _of(kind: Kind, records: Iterable[Record]) -> list[Record]:
    return [record for record in records if record.ref.kind is kind]


def _part(records: Iterable[Record], *, late: bool) -> list[Record]:
    """With only their late fields, or only the others."""
    parts = []
    for ref, fields, initial in records:
        if own := {k: v for k, v in fields.items() if (k in RULES[ref.kind].late) == late}:
            parts.append(Record(ref, own, {} if late else initial))
    return parts


def _depth(record: Record) -> str:
    return next((key for key in ("parent", "lag") if isinstance(record.fields.get(key), Ref)), "")
