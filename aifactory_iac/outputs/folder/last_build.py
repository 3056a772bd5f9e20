"""The last build in a folder: whether it is up to date, and when no other may take its place."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from aifactory_iac.common.errors import InputError, quoted
from aifactory_iac.common.trees import Tree
from aifactory_iac.intent.inventory import values_in
from aifactory_iac.outputs.folder.user_files import built_files
from aifactory_iac.outputs.inventory import ignored_variable_files, read_inventory, read_variables
from aifactory_iac.plan import Plan
from aifactory_iac.planner import fingerprint_of
from aifactory_iac.readers.documents import read_document
from aifactory_iac.site import Site, load_site

_USUAL_NAME = "site.yaml"


def require_replaceable(plan: Plan, out: Path) -> None:
    built = built_files(out)
    if len(built) > 1 and "plan/devices.csv" not in built:
        cause = "this folder holds other output of aifactory, which would be removed"
        raise InputError(cause, "Choose another `--out`.", file=out)
    variables = read_variables(out)
    if (name := str(variables.get("aifactory_site", plan.site.name))) != plan.site.name:
        _require_renamed(plan.site, name, out)
    _require_same_hardware(plan, out, variables.get("aifactory_fingerprint", ""))


def _require_renamed(site: Site, earlier: str, out: Path) -> None:
    """A site file may rename the site in a folder beside it, unless another file has that name."""
    cause = f"this folder holds the output of the site {quoted(earlier)}"
    remedy = f"Build {quoted(site.name)} into a folder of its own, with `--out`."
    file = site.document.file
    if not file or not out.absolute().is_relative_to(file.absolute().parent):
        raise InputError(cause, f"{remedy} If it is a new name, move this folder away.", file=out)
    names = site_files_in(file.parent) | site_files_in(out.parent)
    for other in (other for other, name in names.items() if name == earlier):
        remedy += f" If it is a new name, move {other} to another folder."
        raise InputError(f"{cause}, from {other}", remedy, file=out)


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


def _require_same_hardware(plan: Plan, out: Path, fingerprint: str) -> None:
    """A sheet's rack position means another device once the plan has moved what stood there."""
    placed = [entry for entry in plan.sources.sheets.entries if not entry.device]
    if not (placed and (inventory := read_inventory(out, fingerprint))):
        return
    groups = (group for pod in inventory.pods.values() for group in pod.values())
    hosts = {name: variables for group in groups for name, variables in group.items() if variables}
    had = {v: own.get("aifactory_device", n) for n, own in hosts.items() for v in values_in(own)}
    serials, macs, guids = plan.identities
    has = {value: device for (device, _), value in (*serials.items(), *macs.items())}
    has |= {f"0x{guid:016x}": device for (device, _), guid in guids.items()}
    for entry in placed:
        was, now = had.get(entry.value), has.get(entry.value)
        if was in hosts and now not in (None, was) and _has_moved(plan, was, hosts[was], now):
            raise entry.row.error(
                f"the {entry.kind} {entry.value} was that of {was} in the last build, and would"
                f" go to {now}, which the plan puts at U{entry.rack_unit} of {entry.rack}",
                "Add a column Device that says whose each row is, or correct the positions.",
            )


def _has_moved(plan: Plan, name: str, earlier: Tree, successor: str) -> bool:
    """False if only the sheet was corrected, or the device renamed."""
    if device := plan.device.get(name):
        place = earlier.get("aifactory_rack"), earlier.get("aifactory_rack_unit")
        return place != (device.rack, device.rack_unit)
    kind = earlier.get("aifactory_role"), earlier.get("aifactory_model")
    return kind != (plan.device[successor].role, plan.device[successor].model)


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
