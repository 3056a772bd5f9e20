"""The ways in which a BMC says no."""

from aifactory_iac.common.errors import DeviceError
from aifactory_iac.drivers.polling import UnreachableError


class RefusedError(DeviceError):
    """The BMC answered, and cannot or will not do this one thing."""


class ServerError(RefusedError, UnreachableError):
    """HTTP 500 and the like. A wait goes on through it, and a write may have been made."""


class MissingError(RefusedError):
    """A link that leads nowhere."""


class LostTaskError(MissingError):
    """A BMC forgets its tasks when it restarts."""


class NotAllowedError(RefusedError):
    """The resource does not take this method."""


class CommittedError(RefusedError):
    """Dell's BMCs hold one job for the next boot, and stage nothing more until it has run."""


class WrongPasswordError(DeviceError):
    pass


class PasswordChangeRequiredError(DeviceError):
    def __init__(self, device: str, account: str) -> None:
        remedy = "Give a new password, and the present one as the old password."
        super().__init__(device, "it asks for its first password to be changed", remedy)
        self.account = account
        """The only resource that may be used meanwhile. Empty if the BMC does not say."""
