"""What earlier runs did to a BMC, which the BMC itself does not tell."""

import json
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import Any

from aifactory_iac.common.errors import DeviceError
from aifactory_iac.drivers.files import forget, write_whole
from aifactory_iac.drivers.redfish.client import Client
from aifactory_iac.drivers.redfish.resources import Resource, part


class Record:
    """One file for each BMC. Without a folder, it lasts for one visit."""

    def __init__(self, client: Client, folder: Path | None) -> None:
        self._client, self.folder = client, folder

    @cached_property
    def file(self) -> Path | None:
        """Named for the place and the machine in it: a rename keeps it, and a spare has its own."""
        client = self._client
        machine = sha256(str(client.root.get("UUID")).encode()).hexdigest()[:8]
        place = client.endpoint.id or client.name
        return self.folder / f"{place}.{machine}.json" if self.folder else None

    @property
    def way_out(self) -> str:
        """For a refusal that rests on this record."""
        return f"To try again as it is, delete {self.file}." if self.file else "Then run again."

    def get(self, key: str) -> Any:
        return self._entries.get(key)

    def put(self, key: str, value: object) -> None:
        """An empty value removes the entry."""
        if (value or None) == self._entries.get(key):
            return
        self._entries[key] = value
        if not value:
            del self._entries[key]
        if self.file and self._entries:
            write_whole(self._client.name, self.file, json.dumps(self._entries, indent=2) + "\n")
        elif self.file:
            forget(self._client.name, self.file)

    @cached_property
    def _entries(self) -> Resource:
        return read(self._client.name, self.file) if self.file else {}


def read(device: str, file: Path) -> Resource:
    """Empty if there is no such file."""
    try:
        return part(json.loads(file.read_bytes()))
    except FileNotFoundError:
        return {}
    except (OSError, ValueError) as error:
        cause = f"cannot read {file}: {getattr(error, 'strerror', 'it is not JSON')}"
        raise DeviceError(device, cause, "Restore the file, or delete it.") from None
