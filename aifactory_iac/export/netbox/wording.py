"""What a sync changes, for a terminal."""

from collections import defaultdict
from collections.abc import Iterator

from aifactory_iac.drivers.netbox import Changes, Kind

_MOST_NAMED = 3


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
