"""The site's own NVUE, checked against NVIDIA's schema for each switch's release."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from importlib import import_module
from ipaddress import ip_interface
from typing import NamedTuple

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from aifactory_iac.common.errors import InputError, KeyPath, quoted, suggest
from aifactory_iac.common.trees import Tree, merged
from aifactory_iac.intent.nvue.overrides import all_overrides, overrides_for
from aifactory_iac.plan import Device
from aifactory_iac.plan.releases import release_of
from aifactory_iac.readers.validation import known_keys
from aifactory_iac.site import Site


def check_against_schema(site: Site, switches: Iterable[Device] = ()) -> None:
    """Each override, for the releases of the `switches` that get it, or else for the site's.

    Loading a schema takes seconds, so only a site with overrides pays for it.
    """
    releases: dict[KeyPath, set[str]] = defaultdict(set)
    for switch in switches if any(all_overrides(site)) else ():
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


class Correction(NamedTuple):
    takes: Callable[[object], object]
    remedy: str


def _one_of(*numbers: int) -> Correction:
    choices = ", ".join(map(str, numbers))
    return Correction(lambda value: value in numbers, f"Choose from: {choices}, without quotes.")


def _like(pattern: str, remedy: str) -> Correction:
    return Correction(lambda value: re.fullmatch(pattern, str(value)), remedy)


def _is_prefix(value: object) -> bool:
    try:
        return isinstance(value, str) and bool(ip_interface(value))
    except ValueError:
        return False


_CORRECTIONS = {
    # The package types each choice among integers as `None`.
    r"interface .+ link lanes": _one_of(1, 2, 4, 8),
    r"interface .+ igmp version": _one_of(1, 2, 3),
    r"interface .+ virtual-router \S+ version": _one_of(2, 3),
    r"system aaa tacacs server \S+ prefer-ip-version": _one_of(4, 6),
    # It takes this for a decimal number.
    r"interface .+ segment identifier": _like(
        r"00(:[0-9A-Fa-f]{2}){9}", "Write ten bytes, like 00:44:38:39:ff:00:aa:00:00:01."
    ),
    # It wants an interface's name to start with `swp`, `bond` or the like.
    r".+ (base-interface|interface|static-binding \S+ port|service-port|action span"
    r"|capabilities source-address|update-source|match peer)": _like(
        r"[A-Za-z][\w.-]{0,14}", "Name an interface, or give an address."
    ),
    # It refuses a prefix that is written with a host's address.
    r"(acl|router pbr) .+ match .*(source|dest|destination)-ip": Correction(
        _is_prefix, "Write an address or a prefix."
    ),
}


def correction_for(path: list[str]) -> Correction | None:
    """What the setting takes, besides what the package lets through."""
    words = " ".join(path)
    return next((own for keys, own in _CORRECTIONS.items() if re.fullmatch(keys, words)), None)
