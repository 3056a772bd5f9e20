"""Which of its possible passwords a switch has, and its recent failed logins. It holds no secret.

The file is named after the switch's certificate and address. So it outlives a rename, and a
replacement starts without one.
"""

import fcntl
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from hashlib import sha256
from pathlib import Path
from typing import Self

FIRST = "first"


@dataclass
class LoginRecord:
    passwords: list[str] = field(default_factory=list)
    """The likeliest first: `FIRST`, or the identity that one was derived for."""
    has_old_secret: bool = False
    failures: list[float] = field(default_factory=list)
    """The times of those since the last success."""

    @classmethod
    def parse(cls, text: bytes) -> Self:
        """Empty if it cannot be read."""
        try:
            parts = json.loads(text)
            failures = [*map(float, parts["failures"])]
            return cls([*map(str, parts["passwords"])], bool(parts["has_old_secret"]), failures)
        except (KeyError, TypeError, ValueError):
            return cls()


def record_file(pins: Path, host: str, certificate: str) -> Path:
    digest = sha256(" ".join([host, *certificate.split()]).encode()).hexdigest()
    return pins / "logins" / f"{host}-{digest[:16]}.json"


@contextmanager
def locked(file: Path) -> Iterator[LoginRecord]:
    """One process at a time has it. Changes are kept, unless the folder is read-only."""
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(file, os.O_RDWR | os.O_CREAT, 0o666)
    except OSError:
        descriptor = None
    if descriptor is None:
        yield _read(file)
        return
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        found = asdict(record := _read(file))
        try:
            yield record
        finally:
            if asdict(record) != found:
                text = f"{json.dumps(asdict(record))}\n".encode()
                with suppress(OSError):
                    os.ftruncate(descriptor, os.pwrite(descriptor, text, 0))
    finally:
        os.close(descriptor)


def _read(file: Path) -> LoginRecord:
    with suppress(OSError):
        return LoginRecord.parse(file.read_bytes())
    return LoginRecord()
