"""Write this folder's pages from the site file's models and from the commands' own help."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import typer

from aifactory_iac.cli.app import app
from aifactory_iac.site.starter import site_schema

Schema = dict[str, Any]

_GENERATED = "<!-- Written by generate.py in this folder. -->\n"
_TYPES = {"string": "text", "integer": "a whole number", "number": "a number"}
_TYPES |= {"boolean": "`true` or `false`"}
_KEYS = """# Keys of the site file

[Writing a site file](../site-file.md) shows the keys at work, and `aifactory schema` prints them
as a JSON Schema for your editor. Where a key takes a list of plain values, one value may stand
without its brackets.
"""
_COMMANDS = """# Commands

Each command prints the same with `--help`. [Output](../output.md) has the exit codes and the files.
"""


class Keys:
    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        self._paths: dict[str, str] = {}
        """By model, the first key that takes it. Its table stands only there."""

    def page(self) -> Iterator[str]:
        yield _KEYS
        yield from self._section("Top level", "", self._schema)

    def _section(self, title: str, path: str, model: Schema) -> Iterator[str]:
        below: dict[str, str] = {}
        for key, field in model["properties"].items():
            for name in (name for name in _models_in(field) if name not in self._paths):
                below[name] = self._paths[name] = f"{path}.{key}".lstrip(".")
        yield f"{'###' if '.' in path else '##'} {title}\n"
        yield "| key | takes | default | meaning |\n|---|---|---|---|"
        for key, field in model["properties"].items():
            meaning, _, stated = " ".join(field["description"].split()).partition("Default: ")
            default = "required" if key in model.get("required", ()) else _default(field)
            cells = f"`{key}`", self._takes(field), stated.rstrip(".") or default, meaning.strip()
            yield f"| {' | '.join(cells)} |"
        yield ""
        # A table that a compute group shares with the top level stands under the shorter path.
        for name, inner in sorted(below.items(), key=lambda own: own[1] == "compute"):
            yield from self._section(f"`{inner}`", inner, self._schema["$defs"][name])

    def _takes(self, field: Schema) -> str:
        if choices := field.get("anyOf"):
            # A list's one value, and null, go without saying.
            lists = [own for own in choices if own.get("type") == "array"]
            others = [own for own in choices if own.get("type") != "null"]
            return ", or ".join(map(self._takes, lists or others))
        if "$ref" in field:
            path = self._paths[field["$ref"].rpartition("/")[2]]
            return f"[these keys](#{path.replace('.', '')})"
        if "enum" in field:
            return ", ".join(f"`{word}`" for word in field["enum"])
        if field.get("type") == "array":
            return f"a list: {self._takes(field['items'])}"
        if field.get("type") == "object":
            values = _values_of(field)
            return f"a mapping: {self._takes(values)}" if values else "a mapping"
        return _scalar(field)


def _values_of(mapping: Schema) -> Schema:
    values = mapping.get("additionalProperties"), *mapping.get("patternProperties", {}).values()
    return next((own for own in values if isinstance(own, dict)), {})


def _models_in(field: Schema) -> Iterator[str]:
    if "$ref" in field:
        yield field["$ref"].rpartition("/")[2]
    for inner in filter(None, (*field.get("anyOf", ()), field.get("items"), _values_of(field))):
        yield from _models_in(inner)


def _scalar(field: Schema) -> str:
    if examples := field.get("examples"):
        return f"like `{examples[0]}`"
    kinds = field["type"] if isinstance(field.get("type"), list) else [field.get("type", "string")]
    words = " or ".join(_TYPES[kind] for kind in kinds)
    if "maximum" in field and field.get("minimum", field["maximum"]) < field["maximum"]:
        words = "an even number" if field.get("multipleOf") == 2 else words
        return f"{words} from {field['minimum']:,g} to {field['maximum']:,}"
    return words


def _default(field: Schema) -> str:
    value = field.get("default")
    if value is None or value in ("", [], {}):
        return ""
    return f"`{value}`" if isinstance(value, str) else f"`{json.dumps(value)}`".replace('"', "")


def _command(command: Any, words: str) -> Iterator[str]:
    if inner := getattr(command, "commands", None):
        for name, own in inner.items():
            yield from _command(own, f"{words} {name}")
        return
    context = typer.Context(command)
    usage = " ".join([words, *command.collect_usage_pieces(context)])
    yield f"## `{words}`\n\n```text\n{re.sub('[{}]', '', usage)}\n```\n"
    yield from (f"{' '.join(part.split())}\n" for part in command.help.split("\n\n"))
    if records := [own for p in command.params if (own := p.get_help_record(context))]:
        yield "| give | meaning |\n|---|---|"
        for name, text in records:
            choices = re.sub(r"<(?:list\[)?([\w|-]+\|[\w-]+)\]?>", r"\1", name).replace("|", ", ")
            yield f"| `{re.sub(' <.*>', '', choices)}` | {' '.join(text.split())} |"
        yield ""


def pages() -> dict[str, str]:
    parts = {
        "site-keys.md": Keys(site_schema()).page(),
        "commands.md": (_COMMANDS, *_command(typer.main.get_command(app), "aifactory")),
    }
    return {name: "\n".join((_GENERATED, *own)).rstrip() + "\n" for name, own in parts.items()}


if __name__ == "__main__":
    for name, text in pages().items():
        Path(__file__).with_name(name).write_text(text)
