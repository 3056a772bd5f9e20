"""The lock: a folder of tables beside the site file, with what is built and what is pinned."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NamedTuple

from aifactory_iac.common.errors import InputError, quoted, suggest
from aifactory_iac.common.staging import surviving
from aifactory_iac.readers.csv_tables import read_table
from aifactory_iac.site.lock.rows import (
    COLUMNS,
    AddressRow,
    CableRow,
    DeviceRow,
    GroupRow,
    Line,
    RackRow,
    SettingRow,
    SubnetRow,
    Table,
    TenantRow,
    VrfRow,
)
from aifactory_iac.site.lock.settings import CELLS, FORMAT, Settings
from aifactory_iac.site.model import Site, load_site

SITE_COPY = "locked-site.yaml"

Remarks = dict[tuple[str, ...], dict[str, str]]
"""By the cells that say whose a row is, those under titles of the user's own."""

_LINES_IN_A_FILE = 1 << 32
_TABLE_FILE = re.compile(rf"({'|'.join(Table)})(-[0-9]{{1,3}})?\.(csv|xlsx?|ods)")


class _Kind(NamedTuple):
    row: Any
    keys: int
    """How many of its first cells say whose a row is."""
    lacking: str


_KINDS = {
    Table.GROUPS: _Kind(GroupRow, 2, "a group and a number"),
    Table.TENANTS: _Kind(TenantRow, 2, "a tenant and an id"),
    Table.DEVICES: _Kind(DeviceRow, 2, "an id or a name"),
    Table.RACKS: _Kind(RackRow, 2, "an id or a rack"),
    Table.CABLES: _Kind(CableRow, 2, "a_device and a_port"),
    Table.ADDRESSES: _Kind(AddressRow, 2, "a device and an interface"),
    Table.SUBNETS: _Kind(SubnetRow, 1, ""),
    Table.VRFS: _Kind(VrfRow, 1, "a vrf"),
    Table.SETTINGS: _Kind(SettingRow, 1, "a setting"),
}


@dataclass
class Lock:
    """An empty one holds nothing, and a site with it is a draft."""

    folder: Path | None = None
    site: Site | None = None
    """The site file as it was locked. Its patterns tell a name that was given by hand."""
    settings: Settings = field(default_factory=Settings)
    groups: list[GroupRow] = field(default_factory=list)
    tenants: list[TenantRow] = field(default_factory=list)
    devices: list[DeviceRow] = field(default_factory=list)
    racks: list[RackRow] = field(default_factory=list)
    cables: list[CableRow] = field(default_factory=list)
    addresses: list[AddressRow] = field(default_factory=list)
    subnets: list[SubnetRow] = field(default_factory=list)
    vrfs: list[VrfRow] = field(default_factory=list)
    setting_lines: dict[str, Line] = field(default_factory=dict)
    remarks: dict[Table, Remarks] = field(default_factory=lambda: defaultdict(dict))
    files: list[Path] = field(default_factory=list)

    def place(self, line: Line) -> tuple[Path, int]:
        number, within = divmod(line, _LINES_IN_A_FILE)
        return self.files[number], within

    def cited(self, line: Line) -> str:
        file, within = self.place(line)
        return f"line {within} of {file.name}"

    def error(self, line: Line, cause: str, remedy: str = "Correct the row.") -> InputError:
        file, within = self.place(line)
        return InputError(cause, remedy, file=file, line=within)

    def clash(self, line: Line, other: Line, what: str) -> InputError:
        cause = f"{what} is also on {self.cited(other)}"
        return self.error(line, cause, "Correct or delete one of the two rows.")


def lock_folder(site_file: Path) -> Path:
    return site_file.with_suffix(".lock")


def folder_of_lock(site: Site) -> Path | None:
    folder = surviving(lock_folder(site.document.file)) if site.document.file else None
    return None if folder == site.document.file else folder


def lock_of(site: Site) -> Lock:
    if not (folder := folder_of_lock(site)):
        return Lock()
    lock = _read(folder, set(Table))
    if (folder / SITE_COPY).exists():
        lock.site = load_site(folder / SITE_COPY)
    return lock


def lock_from_output(out: Path) -> Lock:
    """Of the tables that `build` wrote, in any release. `out` may also be the folder `plan`."""
    folder = out / "plan" if (out / "plan").is_dir() else out
    for table in (Table.DEVICES, Table.CABLES, Table.ADDRESSES):
        if not (folder / f"{table}.csv").is_file():
            remedy = "Name the folder that `aifactory build` wrote, such as generated."
            raise InputError(f"there is no plan/{table}.csv here", remedy, file=out)
    return _read(folder, set(Table) - {Table.VRFS, Table.SETTINGS})


def table_of(file: Path) -> Table | None:
    parts = _TABLE_FILE.fullmatch(file.name.lower())
    return Table(parts[1]) if parts else None


def _read(folder: Path, tables: set[Table]) -> Lock:
    lock, settings = Lock(folder), list[SettingRow]()
    try:
        every = sorted(folder.iterdir())
    except OSError as error:
        remedy = "A lock is a folder of tables, which `aifactory lock` writes."
        raise InputError(f"cannot be read: {error.strerror}", remedy, file=folder) from None
    files = [(table, file) for file in every if (table := table_of(file))]
    for file in (own for own in every if own.suffix.lower() == ".csv" and not table_of(own)):
        if close := get_close_matches(file.stem.lower(), list(map(str, Table)), 1, cutoff=0.8):
            remedy = f"Call it {close[0]}.csv, or move it out of the folder."
            raise InputError("a lock has no such table", remedy, file=file)
    # A newer format's tables may be anything, so the settings come first.
    for table, file in sorted(files, key=lambda own: own[0] is not Table.SETTINGS):
        if file.suffix.lower() != ".csv":
            remedy = f"Save it as {file.stem}.csv, and move this file out of the folder."
            raise InputError("a lock's tables are read only as CSV", remedy, file=file)
        if table is Table.SETTINGS and table in tables:
            settings += _rows(lock, table, file)
            lock.settings = _settings(lock, settings)
        elif table in tables:
            getattr(lock, table).extend(_rows(lock, table, file))
    return lock


def _rows(lock: Lock, table: Table, file: Path) -> Iterator[Any]:
    kind, first = _KINDS[table], len(lock.files) * _LINES_IN_A_FILE
    lock.files.append(file)
    is_whole = any if table in (Table.DEVICES, Table.RACKS) else all
    for lines, values, remarks in read_table(file, COLUMNS[table]):
        keys = list(zip(*values[: kind.keys], strict=True))
        if kind.lacking and not all(map(is_whole, keys)):
            line = next(line for line, key in zip(lines, keys, strict=True) if not is_whole(key))
            raise lock.error(first + line, f"the row needs {kind.lacking}", "Fill in or delete it.")
        lock.remarks[table] |= {keys[index]: cells for index, cells in remarks.items()}
        yield from map(kind.row, map(first.__add__, lines), *values)


def _settings(lock: Lock, rows: list[SettingRow]) -> Settings:
    values: dict[str, Any] = {}
    for line, name, value in sorted(rows, key=lambda row: row.name != "format"):
        if name not in CELLS:
            raise lock.error(line, f"there is no setting {quoted(name)}", suggest(name, CELLS))
        try:
            parsed = CELLS[name].parse(value)
        except ValueError as error:
            raise lock.error(line, f"{name}: {quoted(value)} {error}") from None
        if values.setdefault(name, parsed) != parsed:
            raise lock.clash(line, lock.setting_lines[name], name)
        if name == "format" and parsed > FORMAT:
            cause = f"format {parsed} is newer than this release, which reads format {FORMAT}"
            raise lock.error(line, cause, "Upgrade aifactory.")
        lock.setting_lines[name] = line
    return Settings(**values)
