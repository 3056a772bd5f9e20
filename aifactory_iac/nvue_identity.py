"""Which site and which device a switch's config is for. The config holds it, as a snippet."""

import json
from dataclasses import dataclass, field
from typing import Any, Self

from aifactory_iac.nvue_snippets import Snippet

Tree = dict[str, Any]

IDENTITY = Snippet("aifactory-identity", "/etc/aifactory.identity")


@dataclass(frozen=True)
class Identity:
    site: str
    id: str
    far_ends: dict[str, str] = field(default_factory=dict)
    """By port, the id and the port of its far end, unless its description is those after `site-`.

    So a renamed neighbour is not taken for a moved cable.
    """

    @classmethod
    def of(cls, config: Tree) -> Self | None:
        try:
            parts = json.loads(IDENTITY.content_in(config))
            return cls(str(parts["site"]), str(parts["id"]), dict(parts.get("far_ends", {})))
        except (KeyError, TypeError, ValueError):
            return None

    @property
    def label(self) -> str:
        """What the switch's password is derived for."""
        return f"{self.site}/{self.id}"

    def far_end(self, port: str, description: str) -> str:
        return self.far_ends.get(port) or description.removeprefix(f"{self.site}-")

    def settings(self) -> Tree:
        return IDENTITY.holding(json.dumps({k: value for k, value in vars(self).items() if value}))
