"""A difference between two configs as `nv` commands, with its secrets masked."""

import re
import shlex
from collections.abc import Iterator

from aifactory_iac.common.secrets import is_reference, is_secret
from aifactory_iac.common.trees import Tree, at

KeyPath = tuple[str, ...]

MASK = "********"


def without_secrets(tree: Tree, references: Tree | None = None, path: KeyPath = ()) -> Tree:
    """The switch shows most secrets as `*`. Written back, that would replace the real one.

    It shows the others in full. They are wherever the config `references` has a reference.
    """
    known = references or {}
    return {
        key: without_secrets(value, at(known, key), (*path, key))
        if isinstance(value, dict)
        else value
        for key, value in tree.items()
        if not (is_secret((*path, key)) or is_reference(known.get(key)) or _stands_for(known, key))
    }


def _stands_for(references: object, word: str) -> bool:
    """Whether `word` may be the value, today's or an old one, of a reference in this place."""
    if isinstance(references, dict):
        return word not in references and any(map(is_reference, references))
    return is_reference(references)


def commands(removed: Tree, added: Tree, wanted: Tree, references: Tree | None = None) -> list[str]:
    """The two halves of a difference, as what one would type. `wanted` is the whole new config."""
    halves = {"unset": _unset(removed, wanted, ()), "set": leaves(added)}
    lines = (
        f"nv {verb} {spelt(path, references)}"
        for verb, paths in halves.items()
        for path in sorted(paths, key=_order)
    )
    return list(dict.fromkeys(lines))


def _unset(removed: Tree, wanted: Tree, path: KeyPath) -> Iterator[KeyPath]:
    """The highest branches that go. A setting that only changes its value needs no unset."""
    for key, value in removed.items():
        if value is None:
            continue
        if key not in wanted:
            yield (*path, key)
        elif isinstance(value, dict):
            yield from _unset(value, at(wanted, key), (*path, key))


def leaves(tree: Tree, path: KeyPath = ()) -> Iterator[KeyPath]:
    for key, value in tree.items():
        if isinstance(value, dict) and value:
            yield from leaves(value, (*path, key))
        elif isinstance(value, list):
            yield (*path, key, *map(str, value))
        elif value is not None:
            yield (*path, key) if value == {} else (*path, key, str(value))


def _order(path: KeyPath) -> str:
    """swp2 before swp10."""
    return re.sub(r"[0-9]+", lambda number: number[0].zfill(12), "\0".join(path))


def spelt(path: KeyPath, references: object) -> str:
    for length, word in enumerate(path):
        if not is_reference(word) and (is_secret(path[:length]) or _stands_for(references, word)):
            return f"{shlex.join(path[:length])} {MASK}"
        references = references.get(word) if isinstance(references, dict) else None
    return shlex.join(path)
