"""Reading Redfish's JSON, in which any property may be missing, null or of another type."""

from collections.abc import Iterator
from typing import Any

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


def messages(body: Resource) -> Iterator[Resource]:
    """Those of an error, of the whole answer, and of its single properties."""
    for holder in (part(body, "error"), body):
        for key, value in holder.items():
            if key.endswith(_MESSAGES):
                listed = value if isinstance(value, list) else [value]
                yield from (message for message in listed if isinstance(message, dict))


def message_name(message: Resource) -> str:
    """`Base.1.8.1.PropertyUnknown` as `PropertyUnknown`."""
    return str(message.get("MessageId")).rpartition(".")[2]
