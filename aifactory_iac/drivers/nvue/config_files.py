"""Config files, as `nv config replace` takes them, and whether one is for the switch at hand."""

from collections.abc import Collection
from datetime import UTC, datetime
from pathlib import Path

import yaml

from aifactory_iac.common.errors import InputError, quoted
from aifactory_iac.common.secrets import Note
from aifactory_iac.common.snippets import Identity
from aifactory_iac.common.trees import Tree, at, merged
from aifactory_iac.drivers.consent import ConsentError, is_allowed
from aifactory_iac.drivers.files import write_whole
from aifactory_iac.drivers.nvue.commands import without_secrets
from aifactory_iac.drivers.nvue.health import is_new

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_DUMPER = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
_REMEDY = "Run `aifactory build`, or name a file that `nv config replace` would take."
_FACTORY_NAME = "cumulus"
_CHECK = "It was not changed. Check its address and the inventory."


def read_config(file: Path, copy: Path | None = None) -> Tree:
    """The file's `set` tree. `copy` gets the very bytes that it came from."""
    try:
        content = file.read_bytes()
        if copy:
            copy.write_bytes(content)
        sections = yaml.load(content, _LOADER)
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror}", _REMEDY, file=file) from None
    except (yaml.YAMLError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        raise InputError(
            "it is not YAML", _REMEDY, file=file, line=mark and mark.line + 1
        ) from None
    parts = sections if isinstance(sections, list) else []
    trees = [part["set"] for part in parts if isinstance(part, dict) and "set" in part]
    if len(trees) != 1 or not isinstance(trees[0], dict) or not trees[0]:
        raise InputError("it does not hold one `set` section with settings", _REMEDY, file=file)
    return _as_json(trees[0])


def _as_json(tree: Tree) -> Tree:
    """The switch spells every key as text, and knows no dates."""
    return {str(key): _value_as_json(value) for key, value in tree.items()}


def _value_as_json(value: object) -> object:
    if isinstance(value, dict):
        return _as_json(value)
    if isinstance(value, list):
        return list(map(_value_as_json, value))
    return value if isinstance(value, str | int | float | None) else str(value)


def write_backup(folder: Path, switch: str, config: Tree, references: Tree) -> Path:
    file = folder / switch / f"{datetime.now(UTC):%Y%m%dT%H%M%S.%fZ}.yaml"
    heading = f"# What {switch} ran before it was changed. Secrets are references, or left out.\n"
    settings = merged(without_secrets(config, references), Note.of(config).secrets)
    body = yaml.dump([{"set": settings}], Dumper=_DUMPER, sort_keys=False)
    write_whole(switch, file, heading + body)
    return file


def require_same_switch(name: str, running: Tree, wanted: Tree, allowed: Collection[str]) -> None:
    """By site and id. Where either config has none, the host name stands in."""
    has, wants = Identity.of(running), Identity.of(wanted)
    hostname = str(at(running, "system").get("hostname", _FACTORY_NAME))
    if has and wants:
        if has.id != wants.id:
            cause = f"it is {hostname}, with the id {has.id}, and the config is for {wants.id}"
            _require(name, cause, "If it has taken that place,", f"{name}:was-{has.id}", allowed)
        if has.site != wants.site:
            cause = (
                f"it is of the site {quoted(has.site)}, and the config is for {quoted(wants.site)}"
            )
            word = f"{wants.site}:was-{has.site}"
            _require(name, cause, "If the site was renamed,", word, allowed)
        return
    wanted_name = str(at(wanted, "system").get("hostname", name))
    is_as_delivered = is_new(running) and hostname in (_FACTORY_NAME, name)
    if hostname.lower() != wanted_name.lower() and not is_as_delivered:
        cause = f"what answers at its address is called {quoted(hostname)}, not {wanted_name}"
        _require(name, cause, "If that is the same switch,", f"{name}:was-{hostname}", allowed)


def _require(name: str, cause: str, condition: str, word: str, allowed: Collection[str]) -> None:
    if not is_allowed(word, allowed):
        raise ConsentError(name, cause, f"{_CHECK} {condition}", word)
