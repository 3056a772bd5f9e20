"""All that a plan is made from: the site file, its catalog entries, and the files that it names."""

import json
from collections.abc import Iterable, Iterator
from functools import cached_property
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path
from typing import Any

from aifactory_iac.catalog.entry import Entry
from aifactory_iac.common.errors import KeyPath
from aifactory_iac.common.plugins import OWN_PACKAGE
from aifactory_iac.common.trees import Tree
from aifactory_iac.readers.ibnetdiscover import Discovered
from aifactory_iac.readers.sheets.entries import Sheets
from aifactory_iac.site.lock import folder_of_lock
from aifactory_iac.site.model import Site
from aifactory_iac.site.resolving import resolve
from aifactory_iac.site.spec import SiteSpec

_NAME_A_SHEET = "Name a CSV or Excel file, by its path from the site file."
_SAVE_A_DUMP = "Save the output of `ibnetdiscover` beside the site file."
# The entries stand for the words that name them, which can be spelt in several ways.
_NAMES: Any = {
    "architecture": True,
    "server": True,
    "switch": True,
    "east_west": {"adapter"},
    "sheets": True,
}


class Sources:
    def __init__(self, spec: SiteSpec, *, may_name_others: bool = False) -> None:
        """With `may_name_others`, the sheets may list devices that the site does not have."""
        self._spec, self.may_name_others = spec, may_name_others
        self.sheets = Sheets()
        for file in _files(spec.site, ("sheets",), spec.site.sheets, _NAME_A_SHEET):
            self.sheets.read(file)
        self._digests = [sha256(dump.read_bytes()).hexdigest() for dump in _dumps(spec.site)]

    @cached_property
    def fingerprint(self) -> str:
        """Changes with our release or a plugin's, the site's settings, and the files it names."""
        releases = map(version, (OWN_PACKAGE, *self._spec.site.plugins))
        text = json.dumps([*releases, self.inputs], default=str, sort_keys=True)
        return sha256(text.encode()).hexdigest()[:16]

    @property
    def inputs(self) -> Tree:
        """What they say, apart from how it is spelt and saved."""
        spec = self._spec
        entries: dict[str, Entry] = {"switch": spec.switch, "oob.switch": spec.oob_switch}
        for compute in (own for own in spec.groups if own is spec.first or not own.is_retired):
            place = f"compute.{compute.name}." if compute.key or compute.is_retired else ""
            entries[f"{place}architecture"] = compute.architecture
            entries[f"{place}server"] = compute.server
            entries[f"{place}east_west.switch"] = compute.east_west_switch
        return {
            "site": spec.site.model_dump(exclude=_NAMES, exclude_defaults=True, warnings=False),
            **{key: entry.model_dump(exclude_defaults=True) for key, entry in entries.items()},
            "sheets": sorted({entry[1:] for entry in self.sheets.entries}),
            "infiniband.discovered": self._digests,
        }


def draft_fingerprint(site: Site) -> str | None:
    """None for a site with a lock or tenants, whose plan may depart from its sources."""
    return None if site.tenants or folder_of_lock(site) else Sources(resolve(site)).fingerprint


def read_discovered(site: Site) -> Discovered:
    discovered = Discovered()
    for dump in _dumps(site):
        discovered.add(dump)
    return discovered


def _dumps(site: Site) -> Iterator[Path]:
    return _files(site, ("infiniband", "discovered"), site.infiniband.discovered, _SAVE_A_DUMP)


def _files(site: Site, key: KeyPath, names: Iterable[str], remedy: str) -> Iterator[Path]:
    folder = site.document.file.parent if site.document.file else Path()
    for index, name in enumerate(names):
        if not (folder / name).is_file():
            raise site.error((*key, index), "there is no such file", remedy)
        yield folder / name
