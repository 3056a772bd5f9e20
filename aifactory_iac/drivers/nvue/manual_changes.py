"""What a switch has beyond its config: what always stays, and what was changed by hand."""

import base64
import json
import re
import zlib
from collections.abc import Collection, Iterator
from functools import reduce
from itertools import pairwise

from aifactory_iac.common.secrets import NOTE, Note
from aifactory_iac.common.snippets import CONTROLLERS, IDENTITY, Identity, Snippet
from aifactory_iac.common.trees import Tree, at
from aifactory_iac.common.wording import first_few
from aifactory_iac.drivers.consent import ConsentError, is_allowed, word_for
from aifactory_iac.drivers.nvue import parking
from aifactory_iac.drivers.nvue.commands import KeyPath, leaves, spelt, spelt_leaves

LOGINS = ("system", "aaa")
_WAYS_IN = (("system", "api"), ("system", "security"), ("system", "ssh-server"))
RECORD = Snippet("aifactory-applied", "/etc/aifactory.applied")

_NEVER_BY_HAND = (RECORD.path, IDENTITY.path, CONTROLLERS.path, NOTE, parking.NOTE.path)
# Sorts of setting that a switch with no list may have from a run, though its new config has none.
_ONCE_WRITTEN = (
    ("system", "global", "anycast-mac"),
    ("acl", "*", "rule", "*", "match", "ip", "tcp", "state"),
)
# What follows one of these is a thing that someone may have added, of a sort that we write too.
_LISTS = {"interface", "vrf", "vlan", "neighbor", "authorized-key", "user"}
_SHUT = ("link", "state", "down")
_KEYWORD = re.compile(r"[a-z-]+")
_MOST_SHOWN = 8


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


def recorded(config: Tree) -> set[str] | None:
    """None if there is no list, as after ZTP, or none that can be read."""
    try:
        packed = base64.b64decode(RECORD.content_in(config))
        return set(json.loads(zlib.decompress(packed)))
    except (TypeError, ValueError, zlib.error):
        return None


def record(
    before: Tree, staged: Tree, wanted: Tree, keep: Collection[KeyPath], references: Tree
) -> Tree:
    """The patch that gives `staged` its list. A backup brings its own. Secrets are masked in it."""
    old = recorded(before)
    is_ours = Identity.of(staged) and (Identity.of(wanted) or old is not None)
    if not is_ours or recorded(wanted) is not None:
        return {}
    # What is only kept stays whose it was.
    theirs = {spelt(path, references) for path in _leaves_under(before, keep)} - (old or set())
    if theirs:
        theirs -= {spelt(path, references) for path in _leaves_under(wanted, keep)}
    lines = _all_lines(staged, references) - theirs
    if lines == old:
        return RECORD.holding(RECORD.content_in(before))
    packed = zlib.compress(json.dumps(sorted(lines)).encode(), 9)
    return RECORD.holding(base64.b64encode(packed).decode())


def without_record(config: Tree, path: KeyPath = RECORD.path) -> Tree:
    """The branches that held nothing else go with it."""
    key, *below = path
    rest = without_record(at(config, key), tuple(below)) if below else {}
    if below and not at(config, key):
        return config
    return {k: rest if k == key else v for k, v in config.items() if k != key or rest}


def refusal(
    name: str, before: Tree, removed: Tree, after: Tree, references: Tree, allowed: Collection[str]
) -> ConsentError | None:
    """`removed` is what only `before` has."""
    staying = _all_lines(after, references) if removed else set()
    if (ours := recorded(before)) is None:
        sorts = {*_sorts(after, ()), *_ONCE_WRITTEN}
        going = (
            line
            for path, line in _lines(removed, references)
            if not _is_of(path, sorts) or _is_unknown_thing(path, after) or path[2:] == _SHUT
        )
    else:
        going = (line for _, line in _lines(removed, references) if line not in ours)
    lost = sorted(set(going) - staying)
    if not lost or is_allowed(word := word_for(name, "hand-made", lost), allowed):
        return None
    shown = first_few([f"`{line}`" for line in lost], _MOST_SHOWN)
    remedy = (
        "It was not changed. Put them under `nvue` in the site file, or their branch in"
        " `switch_keep`. A backup cannot hold their secrets. To lose them,"
    )
    return ConsentError(name, f"settings made by hand would be lost: {shown}", remedy, word)


def _lines(config: Tree, references: Tree) -> Iterator[tuple[KeyPath, str]]:
    paths = (path for path in leaves(config) if not _is_under(path, _NEVER_BY_HAND))
    return ((path, spelt(path, references)) for path in paths)


def _all_lines(config: Tree, references: Tree) -> set[str]:
    return spelt_leaves(reduce(without_record, _NEVER_BY_HAND, config), references)


def _leaves_under(config: Tree, branches: Collection[KeyPath]) -> Iterator[KeyPath]:
    sections = {key: config[key] for key, *_ in branches if key in config}
    return (path for path in leaves(sections) if _is_under(path, branches))


def _is_under(path: KeyPath, branches: Collection[KeyPath]) -> bool:
    return any(path[: len(other)] == other for other in branches)


def _sorts(tree: Tree, path: KeyPath) -> Iterator[KeyPath]:
    """The path of each setting, without its value and with `*` for each name or number."""
    for key, value in tree.items():
        own = (*path, _general(key))
        yield from _sorts(value, own) if isinstance(value, dict) and value else [own]


def _is_of(path: KeyPath, sorts: Collection[KeyPath]) -> bool:
    general = tuple(map(_general, path))
    return any(general[:length] in sorts for length in range(1, len(path) + 1))


def _is_unknown_thing(path: KeyPath, config: Tree) -> bool:
    """Whether the setting is of a port, a VLAN, a peer or a key that `config` does not have."""
    if path[0] == "interface":
        path = path[:2]
    return any(
        key in _LISTS and name not in at(config, *path[:depth])
        for depth, (key, name) in enumerate(pairwise(path), 1)
    )


def _general(key: str) -> str:
    return key if _KEYWORD.fullmatch(key) else "*"
