"""NVUE's flexible snippets, in which a switch keeps notes for later runs. It acts on none."""

from typing import Any, NamedTuple

Tree = dict[str, Any]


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
