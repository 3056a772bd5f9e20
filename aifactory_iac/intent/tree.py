"""Nested settings, and merging them."""

from typing import Any

Tree = dict[str, Any]


class Shared(dict[str, Any]):
    """A subtree that many ports or switches have in common, so writers may cache its text.

    It must never be changed in place.
    """

    __slots__ = ("texts",)

    def __init__(self, tree: Tree) -> None:
        super().__init__(tree)
        self.texts: dict[tuple[str | None, str], str] = {}


class Extended(dict[str, Any]):
    """A few settings of its `own`, followed by `shared` ones. It too is never changed in place."""

    __slots__ = ("own", "shared")

    def __init__(self, own: Tree, shared: Shared) -> None:
        self.update(own)
        self.update(shared)
        self.own, self.shared = own, shared


def members(*names: object) -> Tree:
    """NVUE writes a set as a mapping to nothing."""
    return {str(name): {} for name in names}


def merged(base: Tree, over: Tree) -> Tree:
    """`over` laid on `base`, changing neither. None removes a key."""
    result = dict(base)
    for key, value in over.items():
        if value is None:
            result.pop(key, None)
        elif isinstance(value, dict):
            below = base.get(key)
            result[key] = merged(below if isinstance(below, dict) else {}, value)
        else:
            result[key] = value
    return result
