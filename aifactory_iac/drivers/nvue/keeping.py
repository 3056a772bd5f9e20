"""What stays on a switch although its new config does not have it."""

from collections.abc import Collection, Iterator

from aifactory_iac.common.secrets import Note
from aifactory_iac.common.trees import Tree
from aifactory_iac.drivers.nvue.trees import KeyPath, branch

LOGINS = ("system", "aaa")
_WAYS_IN = (("system", "api"), ("system", "security"), ("system", "ssh-server"))


def always_kept(running: Tree, wanted: Tree) -> list[KeyPath]:
    """Certificates, the ways in, and the accounts and servers that `access` never named."""
    old, new = Note.of(running), Note.of(wanted)
    owned = {(*LOGINS, *path.split()) for path in (*old.owned, *new.owned) if path.strip()}
    owned |= {(*LOGINS, "user", name) for name in old.accounts if name not in new.accounts}
    return [*_WAYS_IN, *_around(branch(running, *LOGINS), LOGINS, owned)]


def _around(tree: Tree, path: KeyPath, owned: Collection[KeyPath]) -> Iterator[KeyPath]:
    """The highest branches under `path` that hold nothing of what is `owned`."""
    if not any(other[: len(path)] == path for other in owned):
        yield path
    elif path not in owned:
        for key in tree:
            yield from _around(branch(tree, key), (*path, key), owned)
