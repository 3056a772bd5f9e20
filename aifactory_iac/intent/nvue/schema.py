"""The site's own NVUE, checked against NVIDIA's schema for each switch's release."""

from collections import defaultdict
from collections.abc import Iterable
from importlib import import_module

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from aifactory_iac.document.validation import known_keys
from aifactory_iac.errors import InputError, KeyPath, quoted, suggest
from aifactory_iac.intent.nvue.schema_corrections import correction_for
from aifactory_iac.intent.overrides import all_overrides, overrides_for
from aifactory_iac.intent.tree import Tree, merged
from aifactory_iac.plan import Device
from aifactory_iac.plan.upkeep import release_of
from aifactory_iac.site import Site


def check_against_schema(site: Site, switches: Iterable[Device] = ()) -> None:
    """Each override, for the releases of the `switches` that get it, or else for the site's.

    Loading a schema takes seconds, so only a site with overrides pays for it.
    """
    releases: dict[KeyPath, set[str]] = defaultdict(set)
    for switch in switches if any(site.releases.entries()) else ():
        for key, _ in overrides_for(site, switch):
            releases[key].add(release_of(site, switch).number)
    for key, override in all_overrides(site):
        tree = merged({}, override)
        for release in sorted(releases[key]) or [site.cumulus]:
            major, minor, _ = release.split(".")
            model = import_module(f"nvueschema.models.v{major}_{minor}").NvueConfig
            if error := _refusal(site, key, tree, model, f"Cumulus Linux {release}"):
                raise error


def _refusal(
    site: Site, key: KeyPath, tree: Tree, model: type[BaseModel], release: str
) -> InputError | None:
    for error in _errors(model, tree):
        path, value = _setting(tree, error)
        if error["type"] == "extra_forbidden":
            remedy = suggest(path[-1], known_keys(model, tuple(path[:-1])))
            return site.error((*key, *path), f"{release} has no such setting", remedy)
        if correction := correction_for(path):
            if correction.takes(value):
                continue
            remedy = correction.remedy
        elif isinstance(value, int) and not _errors(model, _only(path, str(value))):
            remedy = f"NVUE takes text here, so put it in quotes: '{value}'."
        else:
            remedy = f"{error['msg'].removeprefix('Value error, ')}."
        return site.error((*key, *path), f"{release} does not take {quoted(value)} here", remedy)
    return None


def _errors(model: type[BaseModel], tree: Tree) -> list[ErrorDetails]:
    try:
        model.model_validate(tree, extra="forbid", by_name=False)
    except ValidationError as error:
        return error.errors()
    return []


def _setting(tree: Tree, error: ErrorDetails) -> tuple[list[str], object]:
    """Past the keys of the tree, pydantic's location names the members of a union."""
    path: list[str] = []
    value: object = tree
    for part in error["loc"]:
        if isinstance(value, dict) and part in value:
            path.append(str(part))
            value = value[part]
    return path, value


def _only(path: list[str], value: object) -> Tree:
    return {path[0]: _only(path[1:], value) if path[1:] else value}
