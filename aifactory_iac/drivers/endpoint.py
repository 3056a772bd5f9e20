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
    identities: tuple[str, ...] = ()
    """Of a switch: each `site/id` that its own password may have been derived for."""
    old_password: str = field(default="", repr=False)
    """Of a switch: the secret that `password` replaces."""
    reattempt_seconds: float = 15
    """How long a switch takes no login after a failed one."""


class UnreachableError(DeviceError):
    """No answer came. Unlike a refusal, this may pass."""
