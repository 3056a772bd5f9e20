"""Which site and which device a switch's config is for. The config holds it, as a snippet."""

import json
from dataclasses import dataclass, field
from typing import Any, Self

Tree = dict[str, Any]

IDENTITY = ("system", "config", "snippet", "aifactory-identity")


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
        content: Any = config
        try:
            for key in (*IDENTITY, "content"):
                content = content[key]
            parts = json.loads(content)
            return cls(str(parts["site"]), str(parts["id"]), dict(parts.get("far_ends", {})))
        except (KeyError, TypeError, ValueError):
            return None

    def far_end(self, port: str, description: str) -> str:
        return self.far_ends.get(port) or description.removeprefix(f"{self.site}-")

    def settings(self) -> Tree:
        content = json.dumps({key: value for key, value in vars(self).items() if value})
        tree: Tree = {"content": content, "file": "/etc/aifactory.identity"}
        for key in reversed(IDENTITY):
            tree = {key: tree}
        return tree
