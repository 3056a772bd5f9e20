"""YAML for small documents that people read: lists and texts of several lines are blocks."""

from typing import Any

import yaml

from aifactory_iac.intent.tree import Tree

_FASTEST: Any = getattr(yaml, "CSafeDumper", yaml.SafeDumper)


class _Dumper(_FASTEST):  # type: ignore[misc]
    def represent_data(self, data: object) -> Any:
        if isinstance(data, str) and "\n" in data:
            return self.represent_scalar("tag:yaml.org,2002:str", data, "|")
        return super().represent_data(data)

    def ignore_aliases(self, data: object) -> bool:
        return True


def dump_readable(document: Tree) -> str:
    return yaml.dump(document, Dumper=_Dumper, sort_keys=False, width=1 << 16)
