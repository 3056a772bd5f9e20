"""From a file's bytes to its text, however an editor saved it."""

import codecs
import re
import unicodedata
from pathlib import Path

from aifactory_iac.errors import InputError

MAX_BYTES = 1_000_000

# UTF-32 comes first because its little-endian mark starts with UTF-16's.
_BYTE_ORDER_MARKS = (
    ((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE), "utf-32"),
    ((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE), "utf-16"),
)
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ufffe\uffff]")
# Text pasted from a web page brings these, and they cannot be seen in an editor.
_INVISIBLE = str.maketrans({"\u00a0": " ", "\u200b": None, "\ufeff": None})


def read_text(file: Path) -> str:
    raw = read_bytes(file, MAX_BYTES)
    try:
        text = raw.decode(encoding_of(raw))
    except UnicodeDecodeError as error:
        raise _not_text(file, raw.count(b"\n", 0, error.start) + 1) from None
    text = text.replace("\r\n", "\n").replace("\r", "\n").translate(_INVISIBLE)
    if control := _CONTROL_CHARACTER.search(text):
        raise _not_text(file, text.count("\n", 0, control.start()) + 1)
    text = unicodedata.normalize("NFC", text)
    return "\n".join(line.rstrip(" \t") for line in text.split("\n"))


def encoding_of(raw: bytes) -> str:
    return next((name for marks, name in _BYTE_ORDER_MARKS if raw.startswith(marks)), "utf-8")


def read_bytes(file: Path, limit: int) -> bytes:
    try:
        with file.open("rb") as stream:
            raw = stream.read(limit + 1)
    except OSError as error:
        raise InputError(
            f"cannot be read: {error.strerror}",
            "Check the path, or write a new site file with `aifactory init`.",
            file=file,
        ) from None
    if len(raw) > limit:
        raise InputError(
            f"the file is larger than the limit of {limit // 1_000_000} MB",
            "Check that this is the right file.",
            file=file,
            line=1,
        )
    return raw


def _not_text(file: Path, line: int) -> InputError:
    return InputError(
        "this is not UTF-8 text",
        "Check that this is the right file, and save it as plain text in UTF-8.",
        file=file,
        line=line,
    )
