"""NVUE's flexible snippets, in which a switch keeps its identity and notes for later runs."""

import json
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from aifactory_iac.common.trees import Tree


class Snippet(NamedTuple):
    name: str
    file: str

    @property
    def path(self) -> tuple[str, ...]:
        return "system", "config", "snippet", self.name

    def holding(self, content: str) -> Tree:
        return {
            "system": {"config": {"snippet": {self.name: {"content": content, "file": self.file}}}}
        }

    def content_in(self, config: Tree) -> str:
        """Empty if the config does not have it."""
        value: Any = config
        for key in (*self.path, "content"):
            value = value.get(key) if isinstance(value, dict) else None
        return value if isinstance(value, str) else ""


IDENTITY = Snippet("aifactory-identity", "/etc/aifactory.identity")
CONTROLLERS = Snippet("aifactory-controllers", "/etc/aifactory.controllers")
"""By the id of each of its nodes that runs a tenant's cluster, the scheduler."""


@dataclass(frozen=True)
class Identity:
    site: str
    id: str
    far_ends: dict[str, str] = field(default_factory=dict)
    """By port, the id and the port of its far end, unless its description is those after `site-`.

    So a renamed neighbour is not taken for a moved cable.
    """
    is_spectrum_1: bool = False
    """No other setting names the chip, and some changes cost more on this one."""

    @classmethod
    def of(cls, config: Tree) -> Self | None:
        try:
            parts = json.loads(IDENTITY.content_in(config))
            far_ends, is_spectrum_1 = dict(parts.get("far_ends", {})), "is_spectrum_1" in parts
            return cls(str(parts["site"]), str(parts["id"]), far_ends, is_spectrum_1)
        except (KeyError, TypeError, ValueError):
            return None

    @property
    def label(self) -> str:
        """What the switch's password is derived for."""
        return f"{self.site}/{self.id}"

    def far_end(self, port: str, description: str) -> str:
        return self.far_ends.get(port) or description.removeprefix(f"{self.site}-")

    @property
    def text(self) -> str:
        return json.dumps({key: value for key, value in vars(self).items() if value})

    def settings(self) -> Tree:
        return IDENTITY.holding(self.text)
