"""The body of a multipart push."""

import json
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from secrets import token_hex

from aifactory_iac.drivers.redfish.resources import Resource

_CHUNK = 1 << 20


class Upload:
    """Read from the disk as it is sent, since a rack takes dozens of large images at once.
    Unlike a stream, it can be sent again to a BMC that was busy."""

    def __init__(self, parameters: Resource, file: Path) -> None:
        boundary, name = token_hex(16), re.sub(r"[^\w.+-]", "_", file.name, flags=re.ASCII)
        start = f"--{boundary}\r\nContent-Disposition: form-data; name="
        self.content_type = f"multipart/form-data; boundary={boundary}"
        self._file = file
        self._head = (
            f'{start}"UpdateParameters"\r\nContent-Type: application/json\r\n\r\n'
            f"{json.dumps(parameters)}\r\n"
            f'{start}"UpdateFile"; filename="{name}"\r\n'
            "Content-Type: application/octet-stream\r\n\r\n"
        ).encode()
        self._tail = f"\r\n--{boundary}--\r\n".encode()

    def __len__(self) -> int:
        return len(self._head) + self._file.stat().st_size + len(self._tail)

    def __iter__(self) -> Iterator[bytes]:
        yield self._head
        with self._file.open("rb") as stream:
            yield from iter(partial(stream.read, _CHUNK), b"")
        yield self._tail
