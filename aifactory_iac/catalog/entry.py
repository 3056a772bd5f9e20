"""What every catalog file has."""

import re
from typing import Annotated, Any

from pydantic import AfterValidator, Field, PrivateAttr

from aifactory_iac.catalog.provenance import (
    Figures,
    Provenance,
    Source,
    by_key,
    closest,
    figure_keys,
    grouped,
)
from aifactory_iac.common.errors import InputError, KeyPath, quoted
from aifactory_iac.common.trees import Tree
from aifactory_iac.readers.documents import Document
from aifactory_iac.readers.validation import InvalidError, Model, Text


def matching(pattern: str, remedy: str) -> Any:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise InvalidError(f"{quoted(text)} cannot be used here", remedy)
        return text

    return AfterValidator(check)


Word = Annotated[
    Text,
    matching(
        r"[a-z]([a-z0-9-]{0,13}[a-z0-9])?",
        "Use up to 15 lower-case letters, digits and hyphens, starting with a letter.",
    ),
]
Label = Annotated[
    Text,
    matching(
        r"[^\W_][\w .-]{0,39}",
        "Use up to 40 letters, digits, spaces, dots and hyphens, starting with a letter or digit.",
    ),
]
Count = Annotated[int, Field(ge=1, le=4096)]


class Located(Model):
    """A model that remembers its file, so that a later step can point at a line."""

    _document: Document = PrivateAttr(default_factory=Document)

    @property
    def document(self) -> Document:
        return self._document

    def remember(self, document: Document) -> None:
        self._document = document

    def error(self, key: KeyPath, cause: str, remedy: str) -> InputError:
        return self._document.error(key, cause, remedy)


class Entry(Located):
    description: Text = ""
    sources: dict[str, Source] = Field(default_factory=dict)
    """For each dotted key or comma-separated keys, where the figures come from."""

    @classmethod
    def as_changes(cls, data: Tree) -> Tree:
        """What a file does to the one that it extends."""
        return data

    @property
    def id(self) -> str:
        return self.document.file.stem if self.document.file else ""

    def source_of(self, key: str) -> Source | None:
        """Of a figure such as `power_kw` or `east_west.uplinks`."""
        return closest(by_key(self.sources), key)

    @property
    def figures(self) -> tuple[Figures, ...]:
        """The keys that its files set, by source."""
        return grouped(figure_keys(self.document.data), by_key(self.sources))

    @property
    def caveats(self) -> dict[Provenance, tuple[str, ...]]:
        """The keys that are second-hand, then those that are our choice."""
        figures = self.figures
        found = {
            kind: tuple(
                key for keys, source in figures if source.provenance is kind for key in keys
            )
            for kind in Provenance
            if kind.needs_checking
        }
        return {kind: keys for kind, keys in found.items() if keys}
