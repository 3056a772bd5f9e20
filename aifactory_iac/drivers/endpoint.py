"""Where a device's API is, and how to get in."""

from dataclasses import dataclass, field

from aifactory_iac.drivers.tls import Trust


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
    """Its `site/id`. After that, any other for which a switch's password may have been derived."""
    old_password: str = field(default="", repr=False)
    """Of a switch: the secret that `password` replaces."""
    reattempt_seconds: float = 15
    """How long a switch takes no login after a failed one."""

    @property
    def site(self) -> str:
        """Empty for a device that is in no plan."""
        return self.identities[0].partition("/")[0] if self.identities else ""

    @property
    def id(self) -> str:
        return self.identities[0].partition("/")[2] if self.identities else ""
