"""Catalog entries by id: the built-in ones, then the files beside a site file."""

import re
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from aifactory_iac.catalog.architecture import Architecture
from aifactory_iac.catalog.entry import Entry
from aifactory_iac.catalog.hardware import (
    AdapterModel,
    AdapterProfile,
    Appliance,
    ServerModel,
    SwitchModel,
)
from aifactory_iac.catalog.parts import Parts
from aifactory_iac.common.errors import KeyPath, quoted, suggest
from aifactory_iac.readers.documents import Document, read_document
from aifactory_iac.readers.validation import validate

E = TypeVar("E", bound=Entry)

_DATA = Path(__file__).parent / "data"
_KINDS: dict[type[Entry], str] = {
    Architecture: "architecture",
    ServerModel: "server",
    AdapterModel: "adapter",
    AdapterProfile: "adapter-profile",
    SwitchModel: "switch",
    Appliance: "appliance",
    Parts: "parts-list",
}
_SUFFIXES = (".yaml", ".yml")
_MAX_ANCESTORS = 8


def builtin_ids(model: type[Entry]) -> list[str]:
    return sorted(file.stem for file in (_DATA / _KINDS[model]).glob("*.yaml"))


def varied(entry: E, changes: dict[str, Any]) -> E:
    data = _overlaid(entry.document.data, changes)
    return _entry(type(entry), replace(entry.document, data=data))


def _entry(model: type[E], document: Document) -> E:
    entry = validate(model, document)
    entry.remember(document)
    return entry


class Catalog:
    def __init__(self, folder: Path | None = None) -> None:
        self._folder = folder

    def load(self, model: type[E], name: str, asker: Document, key: KeyPath) -> E:
        """The entry called `name`. If there is none, the error points at `key` in `asker`."""
        return _entry(model, self._document(model, name, asker, key, ancestors=0))

    def _document(
        self, model: type[Entry], name: str, asker: Document, key: KeyPath, ancestors: int
    ) -> Document:
        kind = _KINDS[model]
        document = self._find(model, name, asker, key)
        data = dict(document.data)
        if str(data.pop("kind", "")).lower() != kind:
            cause = f"it is used as {quoted(kind)}, but does not say so"
            raise document.error(("kind",), cause, f"Start the file with `kind: {kind}`.")
        if (parent := data.pop("extends", None)) is not None:
            if ancestors == _MAX_ANCESTORS:
                remedy = "End the chain at a file without `extends`."
                raise document.error(("extends",), "the files extend each other", remedy)
            base = self._document(model, str(parent), document, ("extends",), ancestors + 1)
            data = _overlaid(base.data, data)
        return replace(document, data=data)

    def _find(self, model: type[Entry], name: str, asker: Document, key: KeyPath) -> Document:
        kind, known = _KINDS[model], builtin_ids(model)
        if (folded := name.strip().lower().replace("_", "-")) in known:
            return _builtin(kind, folded)
        if self._folder and re.fullmatch(r"(\./)?\w[\w .-]{0,99}", name):
            names = [name] if name.endswith(_SUFFIXES) else [name + end for end in _SUFFIXES]
            for file in (self._folder / candidate for candidate in names):
                if file.is_file():
                    return read_document(file)
        remedy = f"{suggest(name, known)} Your own {kind} is a file NAME.yaml beside the site file."
        raise asker.error(key, f"there is no {kind} {quoted(name)}", remedy)


@cache
def _builtin(kind: str, name: str) -> Document:
    return read_document(_DATA / kind / f"{name}.yaml")


def _overlaid(base: dict[str, Any], own: dict[str, Any]) -> dict[str, Any]:
    """`own` over `base`. An empty value removes the key."""
    result = dict(base)
    for key, value in own.items():
        if value is None:
            result.pop(key, None)
        elif isinstance(value, dict) and isinstance(base.get(key), dict):
            result[key] = _overlaid(base[key], value)
        else:
            result[key] = value
    return result
