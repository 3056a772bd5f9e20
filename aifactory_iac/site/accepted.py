"""The `accept` key: findings that a site means to have."""

from typing import Annotated, Any

from pydantic import BeforeValidator

from aifactory_iac.document import InvalidError, Text

_HOW = "Write one line for each finding: its name as the error gives it, a colon, and the reason."
_NO_REASON = ("", "true", "false", "yes", "no")


def _named_with_reasons(entries: Any) -> Any:
    if not isinstance(entries, dict):
        raise InvalidError("findings are accepted one by one, each with a reason", _HOW)
    for name, reason in entries.items():
        if "/" not in str(name) or "*" in str(name):
            raise InvalidError("this is not the name of one finding", _HOW, (name,))
        if not isinstance(reason, str) or reason.strip().lower() in _NO_REASON:
            remedy = "Say in words why the site means to have it."
            raise InvalidError("this finding has no reason", remedy, (name,))
    return entries


Accepted = Annotated[dict[Text, Text], BeforeValidator(_named_with_reasons)]
