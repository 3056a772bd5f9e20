"""The last build in a folder: when no other may take its place."""

from pathlib import Path

from aifactory_iac.common.errors import InputError, quoted
from aifactory_iac.common.trees import Tree
from aifactory_iac.intent.inventory import values_in
from aifactory_iac.outputs.folder.freshness import site_files_in
from aifactory_iac.outputs.folder.user_files import built_files
from aifactory_iac.outputs.inventory import read_inventory, read_variables
from aifactory_iac.plan import Plan
from aifactory_iac.site import Site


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
