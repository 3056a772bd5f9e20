"""Lets risky changes through a few at a time, and none after one has failed."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from aifactory_iac.errors import DeviceError


class Turnstile:
    """The first change goes alone, as the canary."""

    def __init__(self, most: int) -> None:
        self._most, self._room = most, 1
        self._inside = 0
        self._closed_because = ""
        self._moved = threading.Condition()

    @contextmanager
    def passage(self, device: str) -> Iterator[None]:
        with self._moved:
            self._moved.wait_for(lambda: self._closed_because or self._inside < self._room)
            if self._closed_because:
                cause = f"it was not changed, because {self._closed_because}"
                raise DeviceError(device, cause, "The next `pulumi up` goes on from here.")
            self._inside += 1
        try:
            yield
        except BaseException:
            self.close(f"{device} failed")
            raise
        finally:
            with self._moved:
                self._inside, self._room = self._inside - 1, self._most
                self._moved.notify_all()

    def close(self, reason: str) -> None:
        with self._moved:
            self._closed_because = self._closed_because or reason
            self._moved.notify_all()
