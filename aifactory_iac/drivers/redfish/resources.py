"""Reading Redfish's answers: JSON in which any property may be missing or null, and refusals."""

from collections.abc import Iterator
from typing import Any

from aifactory_iac.common.errors import DeviceError
from aifactory_iac.drivers.polling import UnreachableError

Resource = dict[str, Any]

_MESSAGES = "@Message.ExtendedInfo"


def dig(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def part(value: Any, *keys: str) -> Resource:
    return found if isinstance(found := dig(value, *keys), dict) else {}


def items(value: Any, *keys: str) -> list[Any]:
    return found if isinstance(found := dig(value, *keys), list) else []


def link(value: Any, *keys: str) -> str:
    """Empty if there is none."""
    return str(dig(value, *keys, "@odata.id") or "").rstrip("/")


def messages(value: Any) -> Iterator[Resource]:
    """Those of an error, of the whole answer, and of its properties at any depth."""
    for inner in value if isinstance(value, list) else ():
        yield from messages(inner)
    for key, inner in part(value).items():
        if key.endswith(_MESSAGES):
            yield from filter(None, map(part, inner if isinstance(inner, list) else [inner]))
        else:
            yield from messages(inner)


def shows(found: Any, wanted: Any) -> bool:
    """Whether a resource holds these changes. BMCs pad lists, and change the case of names."""
    match wanted:
        case dict():
            return all(shows(dig(found, key), value) for key, value in wanted.items())
        case list():
            filled = [entry for entry in items(found) if str(entry or "").strip()]
            return len(filled) == len(wanted) and all(map(shows, filled, wanted))
        case str():
            return str(found or "").strip().lower() == wanted.lower()
    return bool(found == wanted)


def message_name(message: Resource) -> str:
    """`Base.1.8.1.PropertyUnknown` as `PropertyUnknown`."""
    return str(message.get("MessageId")).rpartition(".")[2]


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
