"""A work order as a comment on GitHub, and the workflow that posts it."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from importlib import resources
from pathlib import Path

from aifactory_iac.cli.work_order_text import Markdown, blocks_of
from aifactory_iac.common.errors import Finding, InputError, shortened
from aifactory_iac.common.wording import counted
from aifactory_iac.review.work_order import WorkOrder

# GitHub takes 65,536 characters, and the workflow adds a few lines.
_MOST_BYTES = 60_000
_FINDINGS = 10
_CUT = "The rest is too long for a comment."
# A backtick or a bar could end a code span, or the table's cell around it.
_WORD = re.compile(r"([^\s`|\\]+)")
# GitHub makes mentions, references, links and emoji of these, even after a backslash.
_ACTIVE = re.compile(r"[@#]|://|www\.|gh-\d|:[\w+-]+:", re.IGNORECASE)


class Comment(Markdown):
    def escaped(self, text: str) -> str:
        plain = super().escaped
        return "".join(f"`{w}`" if _ACTIVE.search(w) else plain(w) for w in _WORD.split(text))

    def message(self, text: str) -> str:
        return self.text(text.replace("`", ""))


def comment_text(name: str, order: WorkOrder, findings: Sequence[Finding]) -> str:
    """As many whole paragraphs and tables as fit. What is disruptive comes first."""
    title, *rest = blocks_of(name, order, Comment(), whole=False)
    kept, room = [], _MOST_BYTES - len(_CUT)
    for block in (title, *_failure(findings), *rest):
        if (room := room - len(block.encode()) - 2) < 0:
            kept.append(_CUT)
            break
        kept.append(block)
    return "\n\n".join(kept) + "\n"


def _failure(findings: Sequence[Finding]) -> Iterator[str]:
    if findings:
        yield f"**This site cannot be built. Its checks have {counted(len(findings), 'finding')}.**"
        lines = (shortened(f"{check}: {message}", 500) for check, message in findings[:_FINDINGS])
        yield "\n".join(f"- {Comment().message(line)}" for line in lines)


def workflow_for(site: Path) -> tuple[Path, str]:
    """Its file and its text. Each site of a repository has its own."""
    file = site.parent.resolve() / site.name
    top = next((folder for folder in file.parents if (folder / ".git").exists()), None)
    if not top:
        raise InputError("this is not in a Git repository", "Run `git init` first.", file=site)
    path = file.relative_to(top).as_posix()
    if not re.fullmatch(r"[\w.][\w ./+-]*", path):
        remedy = "Use only letters, digits, spaces and `._+-` in it, and no `-` at its start."
        raise InputError("a workflow cannot name this path", remedy, file=site)
    text = (resources.files(__package__) / "github-actions.yml").read_text(encoding="utf-8")
    name = re.sub(r"\W+", "-", f"review {path.removesuffix(file.suffix)}")
    target = Path(os.path.relpath(top / ".github" / "workflows" / f"{name}.yml"))
    return target, text.replace("SITE: site.yaml", f"SITE: {json.dumps(path, ensure_ascii=False)}")
