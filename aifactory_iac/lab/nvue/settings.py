"""What NVUE does to settings on their way in and out."""

import re
from collections.abc import Collection
from functools import lru_cache
from importlib import import_module
from typing import Any

import msgspec
from pydantic import BaseModel, ValidationError

from aifactory_iac.common.sha512_crypt import sha512_crypt
from aifactory_iac.common.trees import Tree, at, merged
from aifactory_iac.lab.forwarding import ConfigError

FACTORY_USER = FACTORY_PASSWORD = "cumulus"

_HIDDEN = ("hashed-password", "password", "secret")
_TYPES = {"swp": "swp", "eth": "eth", "lo": "loopback", "vlan": "svi", "bond": "bond"}


def series(release: str) -> tuple[int, int]:
    major, minor, _ = release.split(".")
    return int(major), int(minor)


def schema(release: str) -> type[BaseModel]:
    major, minor = series(release)
    model: type[BaseModel] = import_module(f"nvueschema.models.v{major}_{minor}").NvueConfig
    return model


def first_boot(password: str) -> Tree:
    """A switch out of the box, on which only a password has been set."""
    user = {"full-name": "cumulus,,,", "hashed-password": hashed(password), "role": "system-admin"}
    return {
        "interface": {
            "eth0": {"ipv4": {"dhcp-client": {"state": "enabled"}}, "type": "eth", "vrf": "mgmt"}
        },
        "system": {
            "aaa": {"user": {FACTORY_USER: user}},
            "api": {"state": "enabled"},
            "config": {"auto-save": {"state": "enabled"}},
            "hostname": "cumulus",
            "ssh-server": {"state": "enabled"},
        },
    }


@lru_cache(maxsize=16384)
def hashed(password: str, salt: str = "lab") -> str:
    return sha512_crypt(password, salt)


def patched(config: Tree, patch: Tree, model: type[BaseModel]) -> Tree:
    """Raises `ConfigError` if the schema refuses the patch."""
    try:
        model.model_validate(merged({}, patch), extra="forbid", by_name=False)
    except ValidationError as error:
        first = error.errors()[0]
        raise ConfigError(f"Error at {_place(patch, first['loc'])}: {first['msg']}") from None
    config = merged(config, patch)
    types = {
        name: {"type": kind}
        for name, interface in at(config, "interface").items()
        if "type" not in interface and (kind := _TYPES.get(re.split(r"\d", name)[0]))
    }
    hashes = {
        name: {"password": None, "hashed-password": hashed(user["password"])}
        for name, user in at(config, "system", "aaa", "user").items()
        if "password" in user
    }
    config = merged(config, {"interface": types}) if types else config
    return merged(config, {"system": {"aaa": {"user": hashes}}}) if hashes else config


def _place(value: Any, location: tuple[str | int, ...]) -> str:
    """Past the keys of the tree, pydantic's location names the members of a union."""
    keys = []
    for key in location:
        if isinstance(value, dict) and key in value:
            keys.append(str(key))
            value = value[key]
    return ".".join(keys)


def verify(config: Tree) -> None:
    """The dependency that the manual gives as its example of a refusal at apply time."""
    shared = at(config, "router", "bgp")
    for vrf in at(config, "vrf"):
        bgp = at(config, "vrf", vrf, "router", "bgp")
        if bgp.get("state") == "enabled" and "router-id" not in shared | bgp:
            raise ConfigError(f"Config invalid at vrf.{vrf}.router.bgp: BGP has no router-id.")


def reload_frr(old: Tree, new: Tree) -> None:
    """NVIDIA's issue 4871161."""
    for vrf in at(old, "vrf"):
        has_vni = at(old, "vrf", vrf, "evpn", "vni") and at(new, "vrf", vrf, "evpn", "vni")
        if has_vni and _asn(old, vrf) != _asn(new, vrf):
            raise ConfigError("Unable to reload-or-restart services (frr).")


def restarts_frr(old: Tree, new: Tree) -> bool:
    """As "NVUE and FRR Restart" in the manual has it."""
    had_snmp, has_snmp = (
        at(c, "system", "snmp-server").get("state") == "enabled" for c in (old, new)
    )
    return _asn(old, "default") != _asn(new, "default") or (had_snmp and not has_snmp)


def _asn(config: Tree, vrf: str) -> object:
    bgp = at(config, "router", "bgp") | at(config, "vrf", vrf, "router", "bgp")
    return bgp.get("autonomous-system")


def included(tree: Tree, patterns: Collection[list[str]]) -> Tree:
    """What `include=/*/link/state` and its like leave of an answer, each split at its slashes."""
    result = {}
    for key, value in tree.items():
        below = [rest for first, *rest in patterns if first in ("*", key)]
        if [] in below:
            result[key] = value
        elif isinstance(value, dict) and (inner := included(value, below)):
            result[key] = inner
    return result


def only_in(config: Tree, other: Tree) -> Tree:
    result = {}
    for key, value in config.items():
        if isinstance(value, dict) and isinstance(other.get(key), dict):
            if value != other[key] and (inner := only_in(value, other[key])):
                result[key] = inner
        elif value != other.get(key):
            result[key] = value
    return result


def shown(config: Tree) -> Tree:
    """Most branches hold no secret, and their text shows that sooner than a walk through them."""
    text = msgspec.json.encode(config)
    if not any(key.encode() in text for key in _HIDDEN):
        return config
    return {
        key: shown(value) if isinstance(value, dict) else "*" if key in _HIDDEN else value
        for key, value in config.items()
    }
