"""A config's YAML as the switch spells it: every key is text, and there are no dates.

A run reads every switch's config, and PyYAML takes longer over one than the switch's comparison.
But `build` writes one key on each line, and most lines recur, so each is parsed only once.
"""

import re
from copy import deepcopy
from functools import lru_cache, partial
from typing import Any

import yaml

from aifactory_iac.common.trees import Tree

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_RESOLVER: Any = yaml.resolver.Resolver()
_WORDS = r"[A-Za-z0-9/][A-Za-z0-9_./ -]{0,200}(?<! )|'[ -&(-~]{0,200}'"
_LINE = re.compile(rf"(- |(?:  )+)({_WORDS}):(?: ([ -~]+))?").fullmatch
_IS_WORDS, _IS_COMMENT = re.compile(_WORDS).fullmatch, re.compile(r"#[ -~]*").fullmatch
_NEW_SECTION = -1
_BRANCH = object()


class _NotLineByLineError(Exception):
    """A line's meaning may depend on others."""


def load(content: bytes) -> object:
    """Raises what PyYAML does."""
    try:
        return _line_by_line(content.decode("ascii").removesuffix("\n").split("\n"))
    except (_NotLineByLineError, yaml.YAMLError, ValueError):
        return _whole(content)


def _whole(text: bytes | str) -> Any:
    return _as_json(yaml.load(text, _LOADER))


def _as_json(value: object) -> object:
    if isinstance(value, dict):
        return {str(key): _as_json(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return list(map(_as_json, value))
    return value if isinstance(value, str | int | float | None) else str(value)


def _line_by_line(lines: list[str]) -> list[Tree]:
    sections: list[Tree] = []
    parents: list[Tree] = []
    is_branch = False
    for depth, key, value in map(_parsed, lines[1:] if _IS_COMMENT(lines[0]) else lines):
        if depth == _NEW_SECTION and not is_branch:
            depth, parents = 0, [{}]
            sections += parents
        elif depth != len(parents) - 1:
            if is_branch or depth >= len(parents):
                raise _NotLineByLineError
            del parents[depth + 1 :]
        if is_branch := value is _BRANCH:
            parents.append(value := {})
        parents[depth][key] = value() if callable(value) else value
    if is_branch or not sections:
        raise _NotLineByLineError
    return sections


@lru_cache(maxsize=1 << 15)
def _parsed(line: str) -> tuple[int, str, object]:
    """Its depth, key and value. A value that could be changed comes as a function that makes it."""
    if not (match := _LINE(line)) or not isinstance(key := _value(match[2]), str):
        raise _NotLineByLineError
    indent, _, text = match.groups()
    depth = _NEW_SECTION if indent == "- " else len(indent) // 2 - 1
    if text == "{}":
        return depth, key, dict
    value = _value(text) if text else _BRANCH
    return depth, key, partial(deepcopy, value) if isinstance(value, dict | list) else value


def _value(text: str) -> object:
    if _IS_WORDS(text):
        if text.startswith("'"):
            return text[1:-1]
        if _RESOLVER.resolve(yaml.ScalarNode, text, (True, False)) == _RESOLVER.DEFAULT_SCALAR_TAG:
            return text
    return _whole(f"key: {text}")["key"]
