"""Phrases that `verify` and `inspect` share."""

from collections.abc import Sequence

from aifactory_iac.common.errors import shortened


def some(names: Sequence[str], most: int = 4) -> str:
    shown = ", ".join(map(shortened, names[:most]))
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"
