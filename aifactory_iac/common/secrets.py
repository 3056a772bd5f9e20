"""Which NVUE settings are secrets, what stands for them, and what a switch remembers of that."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Self, TypeGuard

from aifactory_iac.common.snippets import Snippet
from aifactory_iac.common.trees import Tree

PREFIX = "secret:"
_NOTE = Snippet("aifactory", "/etc/aifactory.note")
NOTE = _NOTE.path

_REFERENCE = re.compile(rf"{PREFIX}[A-Za-z][A-Za-z0-9_]{{0,39}}")
_SECRET = re.compile(
    r"(.*/)?((\w+-)?(password|secret|passphrase)|md5-key|(readonly|snmp)-community(-v6)?"
    r"|(auth|encrypt)-(md5|sha|des|aes)|ntp/key/\w+/value|authentication-key)",
    re.IGNORECASE,
)


@lru_cache(maxsize=8192)
def is_secret(path: tuple[str, ...]) -> bool:
    """Whether what comes next, be it a value or a key, is a secret."""
    return bool(_SECRET.fullmatch("/".join(path[-4:])))


@lru_cache(maxsize=8192)
def may_end_a_secret(key: str) -> bool:
    """Otherwise `is_secret` is false for every path that ends in this key."""
    return is_secret((key,)) or key.lower().endswith("value")


def is_reference(word: object) -> TypeGuard[str]:
    return isinstance(word, str) and bool(_REFERENCE.fullmatch(word))


def referring(tree: Tree) -> Tree:
    """The settings that have a reference for a value, or for one of their keys."""
    found = {}
    for key, value in tree.items():
        if is_reference(key) or is_reference(value):
            found[key] = value
        elif isinstance(value, dict) and (inner := referring(value)):
            found[key] = inner
    return found


def names_in(tree: Tree) -> Iterator[str]:
    """The names of the secrets that `tree` refers to."""
    for key, value in tree.items():
        yield from (word.removeprefix(PREFIX) for word in (key, value) if is_reference(word))
        for inner in value if isinstance(value, list) else [value]:
            if isinstance(inner, dict):
                yield from names_in(inner)


@dataclass(frozen=True)
class Note:
    """A config's word to the run that will replace it, kept on the switch as a snippet.

    Without it, that run could not tell a server that was taken out of the site file from one
    that was added by hand, nor know that a value on the switch was once a secret.
    """

    owned: list[str] = field(default_factory=list)
    """The paths under `system aaa` that hold nothing but what the config says."""
    accounts: list[str] = field(default_factory=list)
    """Those that go when a config no longer has them."""
    secrets: Tree = field(default_factory=dict)
    """The config's references, each in its place."""

    @classmethod
    def of(cls, config: Tree) -> Self:
        """Empty if the config has none that can be read."""
        try:
            parts = json.loads(_NOTE.content_in(config))
            owned, accounts = ([*map(str, parts[key])] for key in ("owned", "accounts"))
            return cls(owned, accounts, dict(parts["secrets"]))
        except (KeyError, TypeError, ValueError):
            return cls()

    def settings(self) -> Tree:
        if not (self.owned or self.accounts or self.secrets):
            return {}
        return _NOTE.holding(json.dumps(vars(self), sort_keys=True))
