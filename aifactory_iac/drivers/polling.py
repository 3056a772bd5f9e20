"""Asking a device until it is done."""

import time
from collections.abc import Callable
from typing import TypeVar

from aifactory_iac.common.errors import DeviceError

T = TypeVar("T")

_FIRST_PAUSE, _LONGEST_PAUSE = 0.05, 2.0


class UnreachableError(DeviceError):
    """No answer came. Unlike a refusal, this may pass."""


def poll_until(ask: Callable[[], T], enough: Callable[[T], object], seconds: float) -> T:
    """The first answer that is enough, or else the last. A change may cut the connection for a
    while, so only silence at the end is an error."""
    deadline, pause = time.monotonic() + seconds, _FIRST_PAUSE
    while True:
        is_last = time.monotonic() >= deadline
        try:
            answer = ask()
        except UnreachableError:
            if is_last:
                raise
        else:
            if is_last or enough(answer):
                return answer
        time.sleep(max(0, min(pause, deadline - time.monotonic())))
        pause = min(pause * 1.5, _LONGEST_PAUSE)
