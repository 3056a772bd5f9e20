"""What stays on a switch although its new config does not have it."""

from collections.abc import Collection, Iterator

from aifactory_iac.common.secrets import Note
from aifactory_iac.common.trees import Tree, at
from aifactory_iac.drivers.nvue.commands import KeyPath

LOGINS = ("system", "aaa")
_WAYS_IN = (("system", "api"), ("system", "security"), ("system", "ssh-server"))


def always_kept(running: Tree, wanted: Tree) -> list[KeyPath]:
    """Certificates, the ways in, and the accounts and servers that `access` never named."""
    old, new = Note.of(running), Note.of(wanted)
    owned = {(*LOGINS, *path.split()) for path in (*old.owned, *new.owned) if path.strip()}
    owned |= {(*LOGINS, "user", name) for name in old.accounts if name not in new.accounts}
    return [*_WAYS_IN, *_around(at(running, *LOGINS), LOGINS, owned)]


def clearing_patch(running: Tree, wanted: Tree, keep: Collection[KeyPath]) -> Tree:
    """The patch that unsets all that is neither always kept nor in `keep`."""
    return clearing(running, (*always_kept(running, wanted), *keep))


def _around(tree: Tree, path: KeyPath, owned: Collection[KeyPath]) -> Iterator[KeyPath]:
    """The highest branches under `path` that hold nothing of what is `owned`."""
    if not any(other[: len(path)] == path for other in owned):
        yield path
    elif path not in owned:
        for key in tree:
            yield from _around(at(tree, key), (*path, key), owned)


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
