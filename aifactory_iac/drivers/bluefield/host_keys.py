"""Where the SSH host key of a card's Arm side is pinned."""

import re
from pathlib import Path


def host_key_file(pins: Path, controller_id: str) -> Path:
    """From the id of the card's BMC or of its Arm side. It stays the same through a rename."""
    return pins / "by-id" / f"{re.sub('-(bmc|arm)$', '', controller_id)}.known_hosts"
