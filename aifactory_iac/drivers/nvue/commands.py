"""A difference between two configs as `nv` commands, with its secrets masked."""

import re
import shlex
from collections.abc import Iterator
from functools import lru_cache

import msgspec

from aifactory_iac.common.secrets import is_reference, is_secret, may_end_a_secret
from aifactory_iac.common.trees import Tree, at

KeyPath = tuple[str, ...]

MASK = "********"

# The branches this far down, such as `interface PORT link`, recur on most ports and switches.
_COMMON_DEPTH = 2
_quoted = lru_cache(maxsize=1 << 14)(shlex.quote)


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
    return "\0".join(map(_padded, path))


@lru_cache(maxsize=4096)
def _padded(word: str) -> str:
    return re.sub(r"[0-9]+", lambda number: number[0].zfill(12), word)


def spelt(path: KeyPath, references: object) -> str:
    for length, word in enumerate(path):
        if not is_reference(word) and (is_secret(path[:length]) or _stands_for(references, word)):
            return f"{shlex.join(path[:length])} {MASK}"
        references = references.get(word) if isinstance(references, dict) else None
    return shlex.join(path)


def spelt_leaves(config: Tree, references: Tree) -> set[str]:
    """Each leaf as `spelt` gives it. A branch with no secret is spelt once for all its leaves."""
    lines: set[str] = set()

    def add(tree: Tree, known: Tree, path: KeyPath, start: str) -> None:
        for key, value in tree.items():
            other = known.get(key)
            if not (may_end_a_secret(key) and is_secret((*path, key))):
                if isinstance(value, dict) and isinstance(other, dict):
                    here = start + _quoted(key)
                    is_common = len(path) == _COMMON_DEPTH and value == other
                    if is_common and (ends := _plain_leaves(msgspec.json.encode(value))):
                        lines.update([here + end for end in ends])
                    elif value:
                        add(value, other, (*path, key), here + " ")
                    else:
                        lines.add(here)
                    continue
                if value == other and isinstance(value, (str, int)):
                    lines.add(f"{start}{_quoted(key)} {_quoted(str(value))}")
                    continue
            lines.update(spelt(leaf, references) for leaf in leaves({key: value}, path))

    add(config, references, (), "")
    return lines


@lru_cache(maxsize=1024)
def _plain_leaves(branch: bytes) -> list[str]:
    """Each after a space. None of them, if the branch may hold a secret."""
    paths = list(leaves(msgspec.json.decode(branch)))
    if any(may_end_a_secret(word) or is_reference(word) for path in paths for word in path):
        return []
    return [f" {shlex.join(path)}" for path in paths]
