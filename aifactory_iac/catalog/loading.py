"""Catalog entries by id: those of the plugins, then the files beside a site file."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, Protocol, TypeVar

from aifactory_iac.catalog.adapters import AdapterModel, AdapterProfile
from aifactory_iac.catalog.architecture import Architecture
from aifactory_iac.catalog.chassis import Appliance
from aifactory_iac.catalog.entry import Entry
from aifactory_iac.catalog.parts import Parts
from aifactory_iac.catalog.provenance import extended
from aifactory_iac.catalog.servers import ServerModel
from aifactory_iac.catalog.switches import SwitchModel
from aifactory_iac.common.errors import KeyPath, quoted, suggest
from aifactory_iac.common.plugins import Plugin, PluginKind, find_plugins
from aifactory_iac.readers.documents import Document, read_document, read_own_document
from aifactory_iac.readers.text import recording_reads
from aifactory_iac.readers.validation import validate

E = TypeVar("E", bound=Entry)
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
_ADDED_IN = "added_in"
_FIRST_LINE = "Start the file with `kind: {}`."


class CatalogFolder(Protocol):
    """A catalog plugin."""

    def __call__(self) -> Path:
        """A folder of files such as `server/NAME.yaml`: one subfolder for each `kind`."""


def builtin_folder() -> Path:
    return Path(__file__).parent / "data"


def builtin_ids(model: type[Entry]) -> list[str]:
    return list(Catalog().files(model))


def is_built_in(document: Document) -> bool:
    return document.file is not None and document.file.is_relative_to(builtin_folder())


def varied(entry: E, changes: dict[str, Any]) -> E:
    data = extended(entry.document.data, changes)
    return _entry(type(entry), replace(entry.document, data=data))


def _entry(model: type[E], document: Document) -> E:
    entry = validate(model, document)
    entry.remember(document)
    return entry


class Catalog:
    def __init__(self, site_file: Document | None = None, packages: Sequence[str] = ()) -> None:
        """The built-in entries, those of the plugins in `packages`, and the files beside a site."""
        site_file = site_file or Document()
        self._folder = site_file.file.parent if site_file.file else None
        plugins = find_plugins(PluginKind.CATALOG, packages, site_file.error).values()
        self._plugins = [(plugin, _folder_of(plugin)) for plugin in plugins]
        self.files = cache(self._files)

    def _files(self, model: type[Entry]) -> dict[str, Path]:
        """By id, those of the plugins."""
        kind, found = _KINDS[model], dict[str, Path]()
        for plugin, folder in self._plugins:
            files = (file for file in (folder / kind).glob("*") if file.suffix in _SUFFIXES)
            for file in sorted(files, key=lambda file: file.stem):
                if found.setdefault(_folded(file.stem), file) != file:
                    raise plugin.error(f"has the {kind} {quoted(file.stem)}, which exists already")
        return found

    def load(self, model: type[E], name: str, asker: Document, key: KeyPath) -> E:
        """The entry called `name`. If there is none, the error points at `key` in `asker`."""
        return _entry(model, self._document(model, name, asker, key, ancestors=0))

    def adapter(self, label: str) -> AdapterModel | None:
        """By a word of the label, so `ConnectX-8 SuperNIC` is a ConnectX-8."""
        known = self.files(AdapterModel)
        name = next((word for word in label.lower().split() if word in known), None)
        return self.load(AdapterModel, name, Document(), ()) if name else None

    def _document(
        self, model: type[Entry], name: str, asker: Document, key: KeyPath, ancestors: int
    ) -> Document:
        kind = _KINDS[model]
        document = self._find(model, name, asker, key)
        data = {key: value for key, value in document.data.items() if key != _ADDED_IN}
        if str(data.pop("kind", "")).lower() != kind:
            cause = f"it is used as {quoted(kind)}, but does not say so"
            raise document.error(("kind",), cause, _FIRST_LINE.format(kind))
        if (parent := data.pop("extends", None)) is not None:
            if ancestors == _MAX_ANCESTORS:
                remedy = "End the chain at a file without `extends`."
                raise document.error(("extends",), "the files extend each other", remedy)
            base = self._document(model, str(parent), document, ("extends",), ancestors + 1)
            data = extended(base.data, model.as_changes(data))
        return replace(document, data=data)

    def _beside_the_site(self, name: str) -> list[Path]:
        if not (self._folder and re.fullmatch(r"(\./)?\w[\w .-]{0,99}", name)):
            return []
        endings = [""] if name.endswith(_SUFFIXES) else _SUFFIXES
        return [self._folder / f"{name}{ending}" for ending in endings]

    def _find(self, model: type[Entry], name: str, asker: Document, key: KeyPath) -> Document:
        kind, known = _KINDS[model], self.files(model)
        installed = _installed(known[_folded(name)], kind) if _folded(name) in known else None
        # An id that a later release brings must not hide the file that a site was built from.
        if installed and (_ADDED_IN not in installed.data or is_built_in(asker)):
            return installed
        for file in (file for file in self._beside_the_site(name) if file.is_file()):
            if not (installed and file == asker.file):
                own = read_document(file, _FIRST_LINE.format(kind))
                if not installed or str(own.data.get("kind")).lower() == kind:
                    return own
        if installed:
            return installed
        remedy = f"{suggest(name, known)} Your own {kind} is a file NAME.yaml beside the site file."
        raise asker.error(key, f"there is no {kind} {quoted(name)}", remedy)


def _folder_of(plugin: Plugin) -> Path:
    with plugin.loaded() as catalog:
        folder = catalog()
    if not (isinstance(folder, Path) and folder.is_dir()):
        raise plugin.error("does not return the path of a folder")
    return folder


def _folded(name: str) -> str:
    return name.strip().lower().replace("_", "-")


@cache
def _installed(file: Path, kind: str) -> Document:
    if file.is_relative_to(builtin_folder()):
        return read_own_document(file)
    # It is a part of the release, and so stays out of the record of a site's files.
    with recording_reads():
        return read_document(file, _FIRST_LINE.format(kind))
