"""The lines that differ in the files for schedulers, subnet managers and other services."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from aifactory_iac.plan import Plan
from aifactory_iac.review.work_order.effects import Effect, rule_for
from aifactory_iac.review.work_order.intents import Intents
from aifactory_iac.review.work_order.settings import staying

Files = Callable[[Plan], Iterable[tuple[str, str]]]
"""Gives the path and the text of each."""


@dataclass(frozen=True)
class FileChange:
    path: str
    status: Literal["added", "removed", "changed"]
    removed: list[str]
    added: list[str]
    """Lines. Both are empty for a file that comes or goes whole."""

    @property
    def effect(self) -> Effect | None:
        """No role deletes a file that is no longer built, and a new one is for something new."""
        rule = rule_for(self.path)
        gone, come = ([x for x in lines if x[:1] != "#"] for lines in (self.removed, self.added))
        return rule.effect if self.status == "changed" and rule.when(gone, come) else None

    def hosts(self, old: Intents, new: Intents) -> list[str]:
        """Those that it is for: a path may name their rack or their fabric."""
        rule = rule_for(self.path)
        hosts, found = staying(old, new, rule.groups), re.match(rule.pattern, self.path)
        named = found.groupdict() if found else {}
        if rack := named.get("rack"):
            return [host for host in hosts if new.devices[host].rack == rack]
        if fabric := named.get("fabric"):
            return [host for host in hosts if host in new.partitions[fabric]]
        return hosts


def file_changes(old: Plan, new: Plan, files_of: Files) -> Iterator[FileChange]:
    earlier = dict(files_of(old))
    for path, text in files_of(new):
        if (before := earlier.pop(path, None)) is None:
            yield FileChange(path, "added", [], [])
        elif before != text:
            # In linear time, unlike difflib: a large site's files have 100,000 lines.
            was, now = Counter(before.splitlines()), Counter(text.splitlines())
            yield FileChange(path, "changed", [*(was - now).elements()], [*(now - was).elements()])
    yield from (FileChange(path, "removed", [], []) for path in earlier)
