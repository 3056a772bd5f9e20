"""The compute groups that come, go, or get another name, size or design."""

from collections.abc import Iterator

from aifactory_iac.common.wording import counted
from aifactory_iac.plan import Plan
from aifactory_iac.review.rows import Row, group_row, ranges
from aifactory_iac.review.work_order.changes import Changes, successors


def group_changes(old: Plan, new: Plan) -> Changes:
    """A lone group that keeps its name is the site itself, which the other tables describe."""
    if len(old.compute_groups) == 1 and old.compute_group.keys() == new.compute_group.keys():
        return Changes([], [], [])
    pairs = successors(old, new)
    changed = []
    for before, after in pairs.items():
        row = group_row(after)
        if was := {key: value for key, value in group_row(before).items() if value != row[key]}:
            changed.append(row | {"was": was})
    return Changes(
        added=[group_row(after) for after in new.compute_groups if after not in pairs.values()],
        removed=[group_row(before) for before in old.compute_groups if before not in pairs],
        changed=changed,
    )


def group_sentences(groups: Changes) -> Iterator[str]:
    for verb, rows in (("Retire", groups.removed), ("Add", groups.added)):
        for row in rows:
            nodes = f"{counted(row['nodes'], 'node')} of {row['architecture']}"
            yield f"{verb} the group {row['name']}: {nodes}, in {_units(row)}."
    for row in groups.changed:
        yield from _changes_of(row)


def _changes_of(row: Row) -> Iterator[str]:
    name, was = row["name"], row["was"]
    earlier = row | was
    if "name" in was:
        yield f"Rename the group {was['name']} to {name}."
    for key in ("architecture", "server"):
        if key in was:
            yield f"Change the {key} of the group {name} from {was[key]} to {row[key]}."
    if "nodes" in was:
        verb = "Grow" if row["nodes"] > was["nodes"] else "Shrink"
        yield f"{verb} the group {name} from {was['nodes']:,} to {counted(row['nodes'], 'node')}."
    numbers = (zip(earlier[key], row[key], strict=False) for key in ("unit_numbers", "pod_numbers"))
    if any(before != after for pairs in numbers for before, after in pairs):
        yield (
            f"The group {name} moves from {_units(earlier)} to {_units(row)}."
            " A lock that is made before the change keeps its numbers."
        )


def _units(row: Row) -> str:
    def named(noun: str, numbers: list[int]) -> str:
        return f"{noun}{'s' if numbers[1:] else ''} {ranges(numbers)}"

    return f"{named('unit', row['unit_numbers'])} of {named('pod', row['pod_numbers'])}"
