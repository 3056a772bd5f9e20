"""Whether an output folder is that of today's site file."""

from collections.abc import Iterable
from pathlib import Path

from aifactory_iac.emit.inventory import read_variables
from aifactory_iac.emit.last_build import site_files_of
from aifactory_iac.errors import InputError
from aifactory_iac.site import load_site, resolve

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
    files = [site_file] if site_file else _nearest(name, (*out.parents[:2], Path.cwd()))
    if files and not any(resolve(load_site(f)).fingerprint == fingerprint for f in files):
        cause = f"{out} is older than the site file, or is of another release"
        raise InputError(cause, "Run `aifactory build`, and review what changes.", file=files[0])
    return bool(files)


def _nearest(name: str, folders: Iterable[Path]) -> list[Path]:
    """A copy beside `site.yaml` does not stand in for it, even if that has been renamed."""
    for number, folder in enumerate(folder for folder in folders if folder.is_dir()):
        files, usual = list(site_files_of(name, {folder})), folder / _USUAL_NAME
        if usual in files or (not number and not files and usual.is_file()):
            return [usual]
        if files:
            return files
    return []
