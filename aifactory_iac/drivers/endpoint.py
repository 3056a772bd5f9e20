"""Where a device's API is, and how to get in."""

from dataclasses import dataclass, field

from aifactory_iac.drivers.tls import Trust
from aifactory_iac.errors import DeviceError


@dataclass(frozen=True)
class Endpoint:
    name: str
    host: str
    port: int
    username: str
    password: str = field(repr=False)
    trust: Trust = field(default_factory=Trust)
    timeout: float = 30
    """Seconds, for one request."""


class UnreachableError(DeviceError):
    """No answer came. Unlike a refusal, this may pass."""
