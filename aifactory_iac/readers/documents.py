"""YAML to plain data, with the line of every key.

The data is built from the parser's events, for two reasons. Limits apply before the work is
done. And no type is guessed: a scalar is text unless it is a plain integer or null, so `no`,
`5.20` and `11:11` reach the model as they were written.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import yaml
from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from aifactory_iac.common.errors import InputError, KeyPath, shortened
from aifactory_iac.readers.text import read_text

MAX_VALUES = 30_000
"""Room to name every tray of 100,000 GPUs under its tenant."""
MAX_DEPTH = 32

_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")
_BARE_RANGE = re.compile(r"[\[,:] ?((?:[\w-]{1,63}\[[0-9,:.-]{1,63}\]){1,4}[\w-]{0,63})")
_BARE_PATTERN = re.compile(r": (\{\w{1,20}(?::\d{1,3})?\}[\w{}:.-]{1,200})")
_NEW_SITE = "`aifactory init` writes a site file to start from."
_TEXT_TAG = "tag:yaml.org,2002:str"
_Event = Any
LIBYAML = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
# The two parsers' events are alike, but for their classes.
_NODE, _ALIAS = (events.NodeEvent, yaml.NodeEvent), (events.AliasEvent, yaml.AliasEvent)
_SCALAR = events.ScalarEvent, yaml.ScalarEvent
_SEQUENCE = events.SequenceStartEvent, yaml.SequenceStartEvent


@dataclass(frozen=True)
class Document:
    file: Path | None = None
    data: dict[str, Any] = field(default_factory=dict)
    lines: dict[KeyPath, int] = field(default_factory=dict)
    blanks: tuple[KeyPath, ...] = ()
    """The keys with nothing after them, which the data cannot tell from those with `null`."""

    def line_of(self, key: KeyPath) -> int:
        """The line of `key`, or of the nearest key around it that the file has."""
        while key and key not in self.lines:
            key = key[:-1]
        return self.lines.get(key, 1)

    def error(self, key: KeyPath, cause: str, remedy: str) -> InputError:
        line = self.line_of(key) if self.file else None
        return InputError(cause, remedy, file=self.file, line=line, key=key)


def read_document(file: Path, if_empty: str = _NEW_SITE) -> Document:
    text = read_text(file)
    try:
        return _Reader(file, YAML(typ="safe", pure=True).parse(text)).read(if_empty)
    except MarkedYAMLError as error:
        raise _syntax_error(file, text, error) from None
    # The scanner lets a bad escape or %YAML directive out as a built-in exception.
    except (YAMLError, ValueError, OverflowError, AssertionError):
        remedy = "Check its escapes and its %YAML line."
        raise InputError("this is not valid YAML", remedy, file=file, line=1) from None


def read_own_document(file: Path) -> Document:
    """One that comes with aifactory. This parser is ten times as fast, but words errors worse."""
    return _Reader(file, yaml.parse(file.read_bytes(), LIBYAML)).read("")


def _syntax_error(file: Path, text: str, error: MarkedYAMLError) -> InputError:
    unclosed = "quoted scalar" in str(error.context) or "simple key" in str(error.context)
    mark = (error.context_mark if unclosed else error.problem_mark) or error.context_mark
    lines = text.rstrip("\n").split("\n")
    line = min(mark.line + 1 if mark else 1, len(lines))
    if "\t" in lines[line - 1]:
        return InputError("YAML takes no tab here", "Use spaces.", file=file, line=line)
    if ranged := _BARE_RANGE.search(lines[line - 1]):
        cause = "YAML takes the brackets of a range for those of a list"
        remedy = f'Put it in quotes: "{shortened(ranged[1])}".'
        return InputError(cause, remedy, file=file, line=line)
    if pattern := _BARE_PATTERN.search(lines[line - 1]):
        cause = "YAML takes the braces of a placeholder for those of a mapping"
        remedy = f'Put the pattern in quotes: "{shortened(pattern[1])}".'
        return InputError(cause, remedy, file=file, line=line)
    return InputError(
        f"this is not valid YAML: {shortened(str(error.problem))}",
        "Check the indentation, colons, brackets and quotes here and on the line above.",
        file=file,
        line=line,
    )


class _Anchored(NamedTuple):
    value: Any
    values: int
    depth: int


class _Reader:
    def __init__(self, file: Path, stream: Iterator[_Event]) -> None:
        self._file = file
        self._stream = stream
        self._lines: dict[KeyPath, int] = {}
        self._blanks: list[KeyPath] = []
        self._anchors: dict[str, _Anchored] = {}
        self._values = 0
        self._deepest = 0

    def read(self, if_empty: str) -> Document:
        data = None
        for event in self._stream:
            if not isinstance(event, _NODE):
                continue
            value = self._node(event, ())
            if value is None:
                continue
            if data is not None:
                raise self._error(event, "a second YAML document starts", "Keep one a file.")
            if not isinstance(value, dict):
                remedy = "Write one `key: value` a line."
                raise self._error(event, "the file is not a mapping of keys to values", remedy)
            data = value
        if data is None:
            raise InputError("the file is empty", if_empty, file=self._file, line=1)
        return Document(self._file, data, self._lines, tuple(self._blanks))

    def _node(self, event: _Event, key: KeyPath) -> Any:
        if isinstance(event, _ALIAS):
            return self._alias(event, key)
        values_before, deepest_before = self._values, self._deepest
        self._deepest = 0
        self._count(event, values=1, depth=len(key))
        if getattr(event, "tag", None) not in (None, _TEXT_TAG):
            raise self._error(event, "YAML tags are not supported", "Remove the `!` tag.", key)
        value: Any
        if isinstance(event, _SCALAR):
            value = _scalar(event)
            if key and value is None and not event.value:
                self._blanks.append(key)
        elif isinstance(event, _SEQUENCE):
            value = self._sequence(key)
        else:
            value = self._mapping(key)
        if event.anchor:
            size = self._values - values_before
            self._anchors[event.anchor] = _Anchored(value, size, self._deepest - len(key))
        self._deepest = max(self._deepest, deepest_before)
        return value

    def _alias(self, event: _Event, key: KeyPath) -> Any:
        if event.anchor not in self._anchors:
            cause = f"the alias *{shortened(event.anchor)} names no earlier anchor"
            raise self._error(event, cause, "Define it above, or put the text in quotes.", key)
        anchored = self._anchors[event.anchor]
        self._count(event, anchored.values, len(key) + anchored.depth)
        return anchored.value

    def _count(self, event: _Event, values: int, depth: int) -> None:
        self._values += values
        self._deepest = max(self._deepest, depth)
        if self._values > MAX_VALUES:
            cause = f"the file has more than {MAX_VALUES:,} values, with its aliases expanded"
            raise self._error(event, cause, "Shorten it, and put no aliases inside anchors.")
        if depth > MAX_DEPTH:
            cause = f"the file is nested more than {MAX_DEPTH} levels deep"
            raise self._error(event, cause, "Check the indentation and the brackets.")

    def _children(self) -> Iterator[_Event]:
        while isinstance(event := next(self._stream), _NODE):
            yield event

    def _sequence(self, key: KeyPath) -> list[Any]:
        items = []
        for index, event in enumerate(self._children()):
            self._lines[*key, index] = _line(event)
            items.append(self._node(event, (*key, index)))
        return items

    def _mapping(self, key: KeyPath) -> dict[str, Any]:
        own: dict[str, Any] = {}
        children = self._children()
        for event in children:
            if not isinstance(event, _SCALAR):
                remedy = "Put text that starts with a bracket in quotes."
                raise self._error(event, "a key must be plain text", remedy, key)
            inner = (*key, event.value)
            if event.value in own:
                remedy = f"It is also on line {self._lines[inner]}. Keep one of the two."
                raise self._error(event, "this key is repeated", remedy, inner)
            self._lines[inner] = _line(event)
            own[event.value] = self._node(next(children), inner)
            if event.value == "<<" and not isinstance(own["<<"], dict):
                raise self._error(event, "`<<` takes one mapping", "Write `<<: *name`.", key)
        inherited = own.pop("<<", {})
        return {**inherited, **own}

    def _error(self, event: _Event, cause: str, remedy: str, key: KeyPath = ()) -> InputError:
        return InputError(cause, remedy, file=self._file, line=_line(event), key=key)


def _scalar(event: _Event) -> str | int | None:
    text: str = event.value
    if event.style or event.tag:
        return text
    if text in ("", "~", "null"):
        return None
    return int(text) if _INTEGER.fullmatch(text) else text


def _line(event: _Event) -> int:
    return int(event.start_mark.line) + 1
