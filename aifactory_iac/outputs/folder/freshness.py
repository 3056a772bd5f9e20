"""Whether an output folder is that of today's site file."""

from collections.abc import Iterable
from pathlib import Path

from aifactory_iac.common.errors import InputError
from aifactory_iac.outputs.folder.last_build import site_files_in
from aifactory_iac.outputs.inventory import read_variables
from aifactory_iac.site import load_site
from aifactory_iac.site.sources import fingerprint_of

_USUAL_NAME = "site.yaml"


def require_fresh(out: Path, fingerprint: str, site_file: Path | None = None) -> bool:
    """`fingerprint` is that of the inventory in use. False if no site file was found to compare.

    The output holds no path, so without `site_file` that is sought by the site's name.
    """
    variables = read_variables(out)
    if variables.get("aifactory_fingerprint", fingerprint) != fingerprint:
        cause = "this folder has been built anew since the inventory was written or loaded"
        raise InputError(cause, "Run the playbook again.", file=out)
    name = str(variables.get("aifactory_site"))
    file = site_file or _nearest(name, (*out.parents[:2], Path.cwd()))
    if file and fingerprint_of(load_site(file)) != fingerprint:
        cause = f"{out} is older than the site file, or is of another release"
        remedy = "Run `aifactory build`, and review what changes."
        if not site_file and file.name != _USUAL_NAME:
            remedy += " If this is not its site file, name that in `aifactory_site_file`."
        raise InputError(cause, remedy, file=file)
    return bool(file)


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
