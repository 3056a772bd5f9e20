"""Whether an output folder is that of today's site file."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from aifactory_iac.common.errors import InputError
from aifactory_iac.outputs.inventory import ignored_variable_files, read_variables
from aifactory_iac.readers.documents import read_document
from aifactory_iac.site import Site, load_site
from aifactory_iac.site.sources import draft_fingerprint

_USUAL_NAME = "site.yaml"


def fingerprint_of(site: Site) -> str:
    """That of its plan."""
    if fingerprint := draft_fingerprint(site):
        return fingerprint
    # Every playbook run asks, so the planner is loaded only if it is needed.
    from aifactory_iac.planner import plan_site

    return plan_site(site).fingerprint


def require_fresh(out: Path, fingerprint: str, site_file: Path | None = None) -> bool:
    """`fingerprint` is that of the inventory in use. False if no site file was found to compare.

    The output holds no path, so without `site_file` that is sought by the site's name.
    """
    for ignored in ignored_variable_files(out):
        cause = "Ansible ignores this file, because the folder `all` stands beside it"
        raise InputError(cause, "Move it into that folder.", file=ignored)
    variables = read_variables(out)
    if variables.get("aifactory_fingerprint", fingerprint) != fingerprint:
        cause = "this folder has been built anew since the inventory was written or loaded"
        raise InputError(cause, "Run the playbook again.", file=out)
    file = site_file or site_file_of(out)
    if file and fingerprint_of(load_site(file)) != fingerprint:
        cause = f"{out} is older than the site file, or is of another release"
        remedy = "Run `aifactory build`, and review what changes."
        if not site_file and file.name != _USUAL_NAME:
            remedy += " If this is not its site file, name that in `aifactory_site_file`."
        raise InputError(cause, remedy, file=file)
    return bool(file)


def site_file_of(out: Path) -> Path | None:
    name = str(read_variables(out).get("aifactory_site"))
    return _nearest(name, (*out.parents[:2], Path.cwd()))


def _nearest(name: str, places: Iterable[Path]) -> Path | None:
    """A copy never stands in for the file that was edited, which may be renamed or broken."""
    folders = [folder for folder in places if folder.is_dir()]
    for number, folder in enumerate(folders):
        names, usual = site_files_in(folder), folder / _USUAL_NAME
        own = [file for file, its in names.items() if its in (name, None)]
        if usual in own or (not number and not own and usual in names):
            return usual
        if name in names.values():
            return max(own, key=_edited_at)
    return max(site_files_in(folders[0]), key=_edited_at, default=None)


def _edited_at(file: Path) -> int:
    return file.stat().st_mtime_ns


def site_files_in(folder: Path) -> dict[Path, str | None]:
    """Each with its site's name, or None if the file is broken."""
    names: dict[Path, str | None] = {}
    for file in sorted(folder.iterdir()):
        if file.suffix.lower() in (".yaml", ".yml", ".json") and file.is_file():
            try:
                if "architecture" in (data := read_document(file).data):
                    names[file] = str(data.get("name"))
            except InputError:
                with suppress(OSError):
                    if re.search(rb"(?m)^architecture:", file.read_bytes()):
                        names[file] = None
    return names
