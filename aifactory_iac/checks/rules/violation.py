"""What a broken rule is reported as."""

from typing import NamedTuple

NvuePath = tuple[str, ...]


class Violation(NamedTuple):
    rule: str
    switch: str
    subject: str
    """The port, VRF or list at fault."""
    message: str
    """The cause and what to do. It names the subject, and not the switch."""
    settings: tuple[tuple[str, NvuePath], ...]
    """The switch and the path of each setting that takes part, the likeliest cause first."""
