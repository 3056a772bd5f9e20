"""Outputs, checks and catalogs, as the entry points of installed packages (docs/plugins.md)."""

import re
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from enum import StrEnum
from functools import cache, partial
from importlib.metadata import EntryPoint, EntryPoints, PackageNotFoundError, distribution
from pathlib import Path
from typing import Any, NamedTuple

from aifactory_iac.common.errors import InputError, KeyPath, quoted, shortened, suggest

OWN_PACKAGE = "aifactory-iac"
_NAME = re.compile(r"[a-z0-9][a-z0-9-]{0,39}")
_REPAIR = "Repair or upgrade that package, or take it out of `plugins`."

Locate = Callable[[KeyPath, str, str], InputError]
"""Makes an error at a key of the site file, from its cause and its remedy."""


class PluginKind(StrEnum):
    OUTPUT = "output"
    CHECK = "check"
    CATALOG = "catalog"

    @property
    def group(self) -> str:
        return f"aifactory.{self}s"


class Plugin(NamedTuple):
    kind: PluginKind
    package: str
    entry_point: EntryPoint
    locate: Callable[[str, str], InputError]

    @property
    def is_builtin(self) -> bool:
        return self.package == OWN_PACKAGE

    def error(self, problem: str) -> InputError:
        name = quoted(self.entry_point.name)
        return self.locate(f"the {self.kind} {name} of {self.package} {problem}", _REPAIR)

    @contextmanager
    def loaded(self) -> Iterator[Any]:
        """What it names. Whatever fails in the block is reported as the plugin's fault."""
        try:
            yield self.entry_point.load()
        # A plugin that exits with status 0 must not pass for a finished build.
        except (Exception, SystemExit) as error:
            home = self.entry_point.module.partition(".")[0]
            places = [
                f" at {Path(frame.f_code.co_filename).name}:{line}"
                for frame, line in traceback.walk_tb(error.__traceback__)
                if frame.f_globals.get("__name__", "").partition(".")[0] == home
            ]
            if self.is_builtin or (isinstance(error, InputError) and not places):
                raise
            reason = f"{type(error).__name__}: {shortened(' '.join(str(error).split()), 200)}"
            raise self.error(f"fails{''.join(places[-1:])} with {reason}") from error


def find_plugins(kind: PluginKind, packages: Sequence[str], locate: Locate) -> dict[str, Plugin]:
    """By name, the built-in ones and then those of `packages`.

    A package that is only installed does nothing, so a site builds alike on every machine.
    """
    found: dict[str, Plugin] = {}
    keys: dict[str, KeyPath] = {name: ("plugins", place) for place, name in enumerate(packages)}
    for package, key in {OWN_PACKAGE: (), **keys}.items():
        error = partial(locate, key)
        for entry_point in _offered(package, error).select(group=kind.group):
            plugin = Plugin(kind, package, entry_point, error)
            if not _NAME.fullmatch(entry_point.name):
                raise plugin.error("needs a name of lower-case letters, digits and hyphens")
            if (other := found.setdefault(entry_point.name, plugin)) is not plugin:
                raise plugin.error(f"has the name of one of {other.package}")
    return found


def _offered(package: str, error: Callable[[str, str], InputError]) -> EntryPoints:
    try:
        entry_points = _entry_points(package)
    except PackageNotFoundError:
        remedy = "Install it into the environment of aifactory, or correct the name."
        raise error(f"the package {quoted(package)} is not installed", remedy) from None
    known = [kind.group for kind in PluginKind]
    groups = {group for group in entry_points.groups if group.lower().startswith("aifactory")}
    for group in sorted(groups.difference(known)):
        raise error(f"{package} has entry points in {quoted(group)}", suggest(group, known))
    if not groups:
        remedy = "Install it again, or see docs/plugins.md for the entry points that it needs."
        raise error(f"{package} has no output, check or catalog", remedy)
    return entry_points


@cache
def _entry_points(package: str) -> EntryPoints:
    return distribution(package).entry_points
