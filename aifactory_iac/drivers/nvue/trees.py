"""NVUE's settings as nested dictionaries."""

import re
import shlex
from collections.abc import Collection, Iterator
from typing import Any

from aifactory_iac.nvue_secrets import is_secret

Tree = dict[str, Any]
KeyPath = tuple[str, ...]

_MASK = "********"


def branch(tree: Tree, *path: str) -> Tree:
    for key in path:
        inner = tree.get(key)
        tree = inner if isinstance(inner, dict) else {}
    return tree


def clearing(tree: Tree, kept: Collection[KeyPath]) -> Tree:
    """The patch that unsets all of `tree` but the `kept` paths."""
    patch: Tree = {}
    for key, value in tree.items():
        below = [path[1:] for path in kept if path[0] == key]
        if not below or not isinstance(value, dict):
            if () not in below:
                patch[key] = None
        elif () not in below and (inner := clearing(value, below)):
            patch[key] = inner
    return patch


def patched(tree: Tree, patch: Tree) -> Tree:
    """As the switch would merge it: None unsets."""
    result = dict(tree)
    for key, value in patch.items():
        if value is None:
            result.pop(key, None)
        else:
            result[key] = patched(branch(tree, key), value) if isinstance(value, dict) else value
    return result


def without_secrets(tree: Tree, path: KeyPath = ()) -> Tree:
    """The switch shows most secrets as `*`. Written back, that would replace the real one."""
    return {
        key: without_secrets(value, (*path, key)) if isinstance(value, dict) else value
        for key, value in tree.items()
        if not is_secret((*path, key))
    }


def commands(removed: Tree, added: Tree, wanted: Tree) -> list[str]:
    """The two halves of a difference, as what one would type. `wanted` is the whole new config."""
    lines = [
        *(f"nv unset {_words(path)}" for path in sorted(_unset(removed, wanted, ()), key=_order)),
        *(f"nv set {_words(path)}" for path in sorted(_leaves(added, ()), key=_order)),
    ]
    return list(dict.fromkeys(lines))


def _unset(removed: Tree, wanted: Tree, path: KeyPath) -> Iterator[KeyPath]:
    """The highest branches that go. A setting that only changes its value needs no unset."""
    for key, value in removed.items():
        if value is None:
            continue
        if key not in wanted:
            yield (*path, key)
        elif isinstance(value, dict):
            yield from _unset(value, branch(wanted, key), (*path, key))


def _leaves(tree: Tree, path: KeyPath) -> Iterator[KeyPath]:
    for key, value in tree.items():
        if isinstance(value, dict) and value:
            yield from _leaves(value, (*path, key))
        elif value is not None:
            yield (*path, key) if value == {} else (*path, key, str(value))


def _order(path: KeyPath) -> str:
    """swp2 before swp10."""
    return re.sub(r"[0-9]+", lambda number: number[0].zfill(12), "\0".join(path))


def _words(path: KeyPath) -> str:
    for length in range(1, len(path)):
        if is_secret(path[:length]):
            return f"{shlex.join(path[:length])} {_MASK}"
    return shlex.join(path)
