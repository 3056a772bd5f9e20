"""How long work tells its caller where it is."""

from collections.abc import Callable

Progress = Callable[[str, float], None]
"""Called with the step that starts, and the share of the work that is done."""


def unobserved(step: str, done: float) -> None:
    """The `Progress` of a caller that does not look."""
