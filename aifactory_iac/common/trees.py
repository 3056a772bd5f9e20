"""Config trees: nested settings, and merging them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, wraps
from typing import Any, TypeVar

Tree = dict[str, Any]
T = TypeVar("T")


class Shared(dict[str, Any]):
    """A subtree that many ports or switches have in common, so writers may cache its text.

    It must never be changed in place.
    """

    __slots__ = ("texts",)

    def __init__(self, tree: Tree) -> None:
        super().__init__(tree)
        self.texts: dict[str, str] = {}

    # So that it can be the key of a cache.
    __hash__ = object.__hash__  # type: ignore[assignment]


Extended = tuple[Tree, Shared]
"""A subtree as a few settings of its own, followed by shared ones."""


class Form:
    """Subtrees that differ only in some texts, so writers may cache the text of the rest.

    `make` may use each of its texts as a whole key or value, and in no other way.
    """

    def __init__(self, make: Callable[[Sequence[str]], Tree], blanks: int) -> None:
        self.make, self.blanks = make, blanks
        self.written: dict[str, Any] = {}


@dataclass(frozen=True, slots=True)
class Filled:
    """A form with its texts, between other settings."""

    before: Tree
    form: Form
    texts: Sequence[str]
    after: Tree

    def tree(self) -> Tree:
        return {**self.before, **self.form.make(self.texts), **self.after}


def cached_if_shared(read: Callable[..., T]) -> Callable[..., T]:
    """For a function of a subtree, and of further arguments that can be hashed."""
    cached = lru_cache(maxsize=1024)(read)

    @wraps(read)
    def choose(tree: Tree, *others: object) -> T:
        return cached(tree, *others) if isinstance(tree, Shared) else read(tree, *others)

    return choose


def spelt_out(sections: Tree) -> Tree:
    return {key: own.tree() if isinstance(own, Filled) else own for key, own in sections.items()}


def subtree(value: object) -> Tree | None:
    """The settings in a value, if it is not a leaf."""
    if isinstance(value, dict):
        return value
    if isinstance(value, tuple):
        own, shared = value
        return {**own, **shared}
    return value.tree() if isinstance(value, Filled) else None


def at(tree: Tree, *path: str) -> Tree:
    """The settings under `path`; none if it leads nowhere."""
    value: object = tree
    for key in path:
        if isinstance(value, dict):
            value = value.get(key)
        elif isinstance(value, tuple):
            own, shared = value
            value = shared[key] if key in shared else own.get(key)
        elif isinstance(value, Filled):
            value = value.tree().get(key)
        else:
            return {}
    if value is None:
        return {}
    return value if isinstance(value, dict) else subtree(value) or {}


def has(tree: Tree, path: tuple[str, ...]) -> bool:
    return path[-1] in at(tree, *path[:-1])


def members(*names: object) -> Tree:
    """NVUE writes a set as a mapping to nothing."""
    return {str(name): {} for name in names}


def merged(base: Tree, over: Tree) -> Tree:
    """`over` laid on `base`, changing neither. None removes a key."""
    result = dict(base)
    for key, value in over.items():
        if value is None:
            result.pop(key, None)
        elif (inner := subtree(value)) is not None:
            result[key] = merged(subtree(base.get(key)) or {}, inner)
        else:
            result[key] = value
    return result


def only_in(tree: Tree, other: Tree) -> Tree:
    """The settings that `other` lacks, or has with another value."""
    result: Tree = {}
    for key, value in tree.items():
        if key in other and value == other[key]:
            continue
        own, theirs = subtree(value), subtree(other.get(key))
        if own is None or theirs is None:
            result[key] = value
        elif inner := only_in(own, theirs):
            result[key] = inner
    return result


def leaves(tree: Tree, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], object]]:
    for key, value in tree.items():
        if isinstance(value, dict) and value:
            yield from leaves(value, (*path, key))
        else:
            yield (*path, key), value
