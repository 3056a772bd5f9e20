"""What a playbook of the collection runs and reads, so that a new role needs no code here."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.resources import files
from importlib.resources.abc import Traversable

_NAME = re.compile(r"aifactory\.iac\.(\w+)")
_IMPORT = re.compile(r"import_playbook: (\w+)\.yml")


def has_playbook(playbook: str) -> bool:
    return playbook.isidentifier() and _playbook(playbook).is_file()


@cache
def roles_of(playbook: str) -> tuple[str, ...]:
    """Those that it names, itself or in the playbooks that it imports."""
    text = _playbook(playbook).read_text(encoding="utf-8")
    imported = (role for other in _IMPORT.findall(text) for role in roles_of(other))
    return tuple(dict.fromkeys((*_roles_in(text), *imported)))


@cache
def variables_of(playbook: str) -> frozenset[str]:
    """The inventory's variables that it reads."""
    named = {word for word in _words_of(playbook) if word.startswith("aifactory_")}
    return frozenset(named - {"aifactory_generated"} | {"ansible_host"})


@cache
def passwords_of(playbook: str) -> frozenset[str]:
    return frozenset(word for word in _words_of(playbook) if word.endswith("_password"))


def _words_of(playbook: str) -> set[str]:
    """Those of its roles too, and of the roles that those call."""
    waiting, seen = list(roles_of(playbook)), set()
    texts = [_playbook(playbook).read_text(encoding="utf-8")]
    while waiting:
        if (role := waiting.pop()) not in seen:
            seen.add(role)
            own = list(_texts([_collection() / "roles" / role]))
            texts += own
            waiting += (called for text in own for called in _roles_in(text, "name: "))
    return {word for text in texts for word in re.findall(r"\w+", text)}


def _roles_in(text: str, before: str = "") -> Iterator[str]:
    for name in re.findall(before + _NAME.pattern, text):
        if (_collection() / "roles" / name).is_dir():
            yield name


def _playbook(name: str) -> Traversable:
    return _collection() / "playbooks" / f"{name}.yml"


def _collection() -> Traversable:
    return files("ansible_collections.aifactory.iac")


def _texts(entries: Iterable[Traversable]) -> Iterator[str]:
    for entry in entries:
        if entry.is_dir():
            yield from _texts(entry.iterdir())
        elif entry.name.endswith((".yml", ".j2")):
            yield entry.read_text(encoding="utf-8")
