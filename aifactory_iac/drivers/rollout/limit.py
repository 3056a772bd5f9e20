"""Lets risky changes through a few at a time, and none after one has failed."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from aifactory_iac.common.errors import DeviceError


class HeldBackError(DeviceError):
    """Nothing is wrong with this device: the rollout stopped before its turn."""


class ConcurrencyLimit:
    def __init__(self, most: int, *, canary: bool = True) -> None:
        """With `canary`, the first change goes alone."""
        self._most, self._has_canary = most, canary
        self._free = most
        self._closed_because = ""
        self._moved = threading.Condition()

    @contextmanager
    def slot(self, device: str, *, alone: bool = False) -> Iterator[None]:
        with self._moved:
            width = self._most if alone or self._has_canary else 1
            self._has_canary = False
            self._moved.wait_for(lambda: self._closed_because or self._free >= width)
            if self._closed_because:
                cause = f"it was not changed, because {self._closed_because}"
                raise HeldBackError(device, cause, "The next `pulumi up` goes on from here.")
            self._free -= width
        try:
            yield
        except BaseException:
            self.close(f"{device} failed")
            raise
        finally:
            with self._moved:
                self._free += width
                self._moved.notify_all()

    def close(self, reason: str) -> None:
        with self._moved:
            self._closed_because = self._closed_because or reason
            self._moved.notify_all()
