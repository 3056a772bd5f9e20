"""From a file's bytes to its text, however an editor saved it."""

import math
import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from hashlib import sha256
from pathlib import Path

from charset_normalizer import from_bytes

from aifactory_iac.common.errors import InputError

MAX_BYTES = 1_000_000

# Latin-1 takes any byte, so a remark in another code page does not spoil the ASCII around it.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ufffe\uffff]")
# Text pasted from a web page brings these, and they cannot be seen in an editor.
_INVISIBLE = str.maketrans({"\u00a0": " ", "\u200b": None, "\ufeff": None})
_TERMINAL_CODE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[=>])")
_reads = ContextVar[list[str]]("reads")


def decoded(raw: bytes) -> str:
    # With a sample of one character, the first encoding that fits wins. Judged as prose, a short
    # name in UTF-8 may look better in a code page.
    fitting = from_bytes(
        raw,
        steps=1,
        chunk_size=1,
        threshold=math.inf,
        cp_isolation=_ENCODINGS,
        preemptive_behaviour=False,
    )
    return str(fitting.best())


def without_terminal_codes(text: str) -> str:
    """A terminal's log holds its colours and window titles."""
    return _TERMINAL_CODE.sub("", text)


def read_text(file: Path) -> str:
    text = decoded(read_bytes(file, MAX_BYTES))
    text = text.replace("\r\n", "\n").replace("\r", "\n").translate(_INVISIBLE)
    if control := _CONTROL_CHARACTER.search(text):
        raise InputError(
            "this is not text",
            "Check that this is the right file, and save it as plain text in UTF-8.",
            file=file,
            line=text.count("\n", 0, control.start()) + 1,
        )
    text = unicodedata.normalize("NFC", text)
    return "\n".join(line.rstrip(" \t") for line in text.split("\n"))


@contextmanager
def recording_reads() -> Iterator[list[str]]:
    """The name and digest of each file that is read meanwhile. All of a user's are read here."""
    reads: list[str] = []
    token = _reads.set(reads)
    try:
        yield reads
    finally:
        _reads.reset(token)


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
    if (reads := _reads.get(None)) is not None:
        reads.append(f"{file.name} {sha256(raw).hexdigest()}")
    return raw
