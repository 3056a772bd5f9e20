"""What a sync is to do."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from aifactory_iac.drivers.netbox.kinds import Fields, Kind, Record, Ref

_MOST_NAMED = 3


class Stale(NamedTuple):
    """An object with the tag, which no record stands for any more."""

    ref: Ref
    id: int
    fields: Fields
    reason: str = ""
    """Why it is kept, if it is."""


@dataclass
class Changes:
    tag: str
    tag_exists: bool
    new_group_tags: list[str] = field(default_factory=list)
    ids: dict[Ref, int] = field(default_factory=dict)
    create: list[Record] = field(default_factory=list)
    update: list[Record] = field(default_factory=list)
    """With only the fields that differ."""
    vacate: list[Record] = field(default_factory=list)
    """First updates, with which devices give up a place or a name that another may take."""
    delete: list[Stale] = field(default_factory=list)
    kept: list[Stale] = field(default_factory=list)
    """Stale, but others' objects depend on them."""
    borrowed: list[Ref] = field(default_factory=list)
    """Others' objects, which are used as they are."""

    def __bool__(self) -> bool:
        return bool(self.create or self.update or self.delete)

    @property
    def untagged(self) -> Fields:
        """The filter for others' objects. NetBox refuses a tag that it does not have."""
        return {"tag__n": self.tag} if self.tag_exists else {}

    def resolved(self, value: Any) -> Any:
        """With ids in place of the references whose objects exist."""
        if isinstance(value, Ref):
            return self.ids.get(value, value)
        if isinstance(value, dict):
            return {key: self.resolved(inner) for key, inner in value.items()}
        return [self.resolved(inner) for inner in value] if isinstance(value, list) else value

    def plain(self, value: Any) -> Any:
        """A field in one hashable form, whether it is to be written or was read."""
        if isinstance(value, Ref):
            return self.ids.get(value, value)
        if isinstance(value, list):
            return frozenset(map(self.plain, value))
        if not isinstance(value, dict):
            return None if value == "" else value
        if "object_id" in value:
            return value["object_type"], self.plain(value["object_id"])
        return self.plain(value["id"] if "id" in value else value["value"])

    def kept_of(self, kind: Kind) -> list[Stale]:
        return [one for one in self.kept if one.ref.kind is kind]


def change_lines(changes: Changes) -> Iterator[str]:
    for verb, reason, named in (
        ("create", "", [record.ref for record in changes.create]),
        (
            "update",
            "",
            [r._replace(name=f"{r.name} ({', '.join(fields)})") for r, fields, _ in changes.update],
        ),
        ("delete", "", [stale.ref for stale in changes.delete]),
        (
            "keep",
            ", on which others' objects depend",
            [ref._replace(name=f"{ref.name} ({reason})") for ref, _, _, reason in changes.kept],
        ),
        ("use", ", without the tag and unchanged", changes.borrowed),
    ):
        names: dict[Kind, list[str]] = defaultdict(list)
        for kind, name in named:
            names[kind].append(name)
        for kind in filter(names.__contains__, Kind):
            own = names[kind]
            shown = ", ".join(own[:_MOST_NAMED]) + (", ..." if len(own) > _MOST_NAMED else "")
            yield f"{verb:<6} {len(own):>7,} {kind.plural}{reason}: {shown}"
