"""The GUIDs in `ibnetdiscover` output."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from aifactory_iac.document.text import read_bytes
from aifactory_iac.errors import InputError

MAX_BYTES = 200_000_000

# A managed switch describes itself as MF0;NAME:MODEL/U1.
_SWITCH = re.compile(r'Switch\s+\d+\s+"S-([0-9a-f]{16})"\s+#\s*"(?:MF0;)?([^":]*)', re.IGNORECASE)
_ADAPTER = re.compile(r'\[(\d{1,3})\]\s*"H-[0-9a-f]{16}"\[\d+\]\(([0-9a-f]{1,16})\)', re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Discovered:
    """By the switch's name in lower case."""

    switches: dict[str, int] = field(default_factory=dict)
    adapters: dict[tuple[str, int], int] = field(default_factory=dict)
    """The GUID of the adapter port behind each switch port."""

    def add(self, file: Path) -> None:
        switch, seen = None, False
        for line in read_bytes(file, MAX_BYTES).decode("utf-8-sig", "replace").splitlines():
            if header := _SWITCH.match(line):
                switch, seen = header[2].strip().lower(), True
                self.switches[switch] = int(header[1], 16)
            elif not line.startswith("["):
                switch = None
            elif switch and (port := _ADAPTER.match(line)):
                self.adapters[switch, int(port[1])] = int(port[2], 16)
        if not seen:
            remedy = "Save the output of plain `ibnetdiscover`, run on a host of the fabric."
            raise InputError("it lists no InfiniBand switch", remedy, file=file, line=1)
