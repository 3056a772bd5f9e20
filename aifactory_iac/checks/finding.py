"""What a check reports."""

from collections.abc import Sequence
from typing import NamedTuple

from aifactory_iac.errors import AifactoryError, printable

_SHOWN = 20


class Finding(NamedTuple):
    check: str
    message: str


class BrokenPlanError(AifactoryError):
    """A plan that breaks an invariant is never written."""

    def __init__(self, findings: Sequence[Finding]) -> None:
        self.findings = tuple(findings)
        lines = [printable(f"  {check}: {message}") for check, message in findings[:_SHOWN]]
        if len(findings) > _SHOWN:
            lines.append(f"  and {len(findings) - _SHOWN:,} more")
        super().__init__("\n".join(["The plan fails its checks, so nothing was written.", *lines]))
