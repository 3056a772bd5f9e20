"""What NVUE does to settings on their way in and out."""

import re
from hashlib import sha256
from importlib import import_module
from typing import Any

from pydantic import BaseModel, ValidationError

from aifactory_iac.intent.tree import Tree, at, merged
from aifactory_iac.lab.forwarding import ConfigError

FACTORY_USER = FACTORY_PASSWORD = "cumulus"

_HIDDEN = ("hashed-password", "password", "secret")
_TYPES = {"swp": "swp", "eth": "eth", "lo": "loopback", "vlan": "svi", "bond": "bond"}


def schema(release: str) -> type[BaseModel]:
    major, minor, _ = release.split(".")
    model: type[BaseModel] = import_module(f"nvueschema.models.v{major}_{minor}").NvueConfig
    return model


def first_boot(password: str) -> Tree:
    """A switch out of the box, on which ZTP has set a password."""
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


def hashed(password: str) -> str:
    return f"$lab${sha256(password.encode()).hexdigest()}"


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
    return {
        key: shown(value) if isinstance(value, dict) else "*" if key in _HIDDEN else value
        for key, value in config.items()
    }
