"""Where the figures of a catalog file come from, and how far each can be relied on."""

from collections.abc import Iterable, Iterator, Mapping
from enum import StrEnum
from typing import Any, NamedTuple, TypeVar

from pydantic import model_validator

from aifactory_iac.common.errors import quoted, suggest
from aifactory_iac.common.trees import Tree, leaves, merged
from aifactory_iac.readers.validation import InvalidError, Model, Text

T = TypeVar("T")
_NOT_FIGURES = {"kind", "extends", "description", "sources", "model", "server"}


class Provenance(StrEnum):
    PUBLISHED = "published"
    """Read in the maker's own document or repository."""
    DERIVED = "derived"
    """Worked out from published figures."""
    SECOND_HAND = "second-hand"
    """From a report of the maker's document, or worked out from such a report."""
    OUR_CHOICE = "our-choice"
    """An estimate or a design decision of the file's author."""
    UNSTATED = "unstated"
    """The file names a source, and does not say of which kind it is."""

    @property
    def label(self) -> str:
        return "our choice" if self is Provenance.OUR_CHOICE else self.value

    @property
    def needs_checking(self) -> bool:
        return self in (Provenance.SECOND_HAND, Provenance.OUR_CHOICE)


class Source(Model):
    """Written as `{published: the data sheet}`, or as plain text."""

    provenance: Provenance
    text: Text

    @model_validator(mode="before")
    @classmethod
    def _as_written(cls, data: Any) -> Any:
        if isinstance(data, str | int):
            return {"provenance": Provenance.UNSTATED, "text": str(data)}
        if isinstance(data, dict) and set(data) == set(cls.model_fields):
            return data
        if not isinstance(data, dict) or len(data) != 1:
            remedy = "Write, say, {published: the data sheet}; quote a text that has a comma."
            raise InvalidError("a source is one kind and one text", remedy)
        [(word, text)] = data.items()
        kind = str(word).lower().replace("_", "-").replace(" ", "-")
        if kind not in list(Provenance):
            kinds = [kind.value for kind in Provenance if kind is not Provenance.UNSTATED]
            raise InvalidError(f"{quoted(word)} is no kind of source", suggest(kind, kinds))
        if not isinstance(text, str | int):
            raise InvalidError("the source has no text", "Name the document, or the reason.")
        return {"provenance": kind, "text": str(text)}

    def __str__(self) -> str:
        is_stated = self.provenance is not Provenance.UNSTATED
        return f"{self.provenance.label}: {self.text}" if is_stated else self.text


class Figures(NamedTuple):
    """Those of one entry that have the same source."""

    keys: tuple[str, ...]
    source: Source


def figure_keys(data: Tree) -> Iterator[str]:
    """The dotted key of each figure that a file sets."""
    for path, _ in leaves(data):
        if path[0] not in _NOT_FIGURES:
            yield ".".join(map(str, path))


def by_key(sources: Mapping[str, T]) -> dict[str, T]:
    return {key.strip(): source for keys, source in sources.items() for key in str(keys).split(",")}


def closest(sources: Mapping[str, T], key: str) -> T | None:
    """The source of a dotted key: its own, or that of the nearest section around it."""
    while key and key not in sources:
        key = key.rpartition(".")[0]
    return sources.get(key)


def grouped(keys: Iterable[str], sources: Mapping[str, Source]) -> tuple[Figures, ...]:
    """A section whose figures all have one source stands for them."""
    sections: dict[str, dict[str, Source | None]] = {}
    for key in keys:
        sections.setdefault(key.partition(".")[0], {})[key] = closest(sources, key)
    groups: dict[Source, list[str]] = {}
    for section, figures in sections.items():
        is_uniform = len(set(figures.values())) == 1
        for key, source in figures.items():
            if source and (name := section if is_uniform else key) not in groups.get(source, ()):
                groups.setdefault(source, []).append(name)
    return tuple(Figures(tuple(names), source) for source, names in groups.items())


def extended(base: Tree, over: Tree) -> Tree:
    """`over` laid on `base`. A figure that it changes loses the source that `base` gave it."""
    data, old, new = merged(base, over), base.get("sources") or {}, over.get("sources", {})
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return data
    changed = dict.fromkeys((*figure_keys(over), *by_key(new)), True)
    inherited = by_key(old)
    kept = {key: closest(inherited, key) for key in figure_keys(base) if not closest(changed, key)}
    return data | {"sources": {key: source for key, source in (kept | new).items() if source}}
