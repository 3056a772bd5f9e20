"""Finds the password that a switch has, without locking its account or telling it too much.

A switch sees every password that is tried on it. So once it is known to have its own, it is never
offered the first one again, whatever it answers.

The file is named after the switch's certificate and address. So it outlives a rename, and a
replacement starts without one.
"""

import fcntl
import json
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple, Self

import httpx

from aifactory_iac.common.errors import DeviceError
from aifactory_iac.common.passwords import ACCOUNT, first_password, is_generated, own_password
from aifactory_iac.drivers.endpoint import Endpoint

FIRST = "first"
Request = Callable[[str], httpx.Response]
"""Sends one request with this password."""

# Cumulus Linux locks an account at the fifth failure in a row within 15 minutes.
_MOST_FAILURES, _WINDOW_SECONDS = 4, 900
# The first password from a secret is slow on purpose, so one thread derives it for all.
_DERIVING = threading.Lock()


@dataclass
class LoginRecord:
    passwords: list[str] = field(default_factory=list)
    """The likeliest first: `FIRST`, or the identity that one was derived for."""
    has_old_secret: bool = False
    failures: list[float] = field(default_factory=list)
    """The times of those since the last success."""

    @classmethod
    def parse(cls, text: bytes) -> Self:
        """Empty if it cannot be read."""
        try:
            parts = json.loads(text)
            failures = [*map(float, parts["failures"])]
            return cls([*map(str, parts["passwords"])], bool(parts["has_old_secret"]), failures)
        except (KeyError, TypeError, ValueError):
            return cls()


def record_file(pins: Path, host: str, certificate: str) -> Path:
    digest = sha256(" ".join([host, *certificate.split()]).encode()).hexdigest()
    return pins / "logins" / f"{host}-{digest[:16]}.json"


@contextmanager
def locked(file: Path) -> Iterator[LoginRecord]:
    """One process at a time has it. Changes are kept, unless the folder is read-only."""
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(file, os.O_RDWR | os.O_CREAT, 0o666)
    except OSError:
        descriptor = None
    if descriptor is None:
        yield _read(file)
        return
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        found = asdict(record := _read(file))
        try:
            yield record
        finally:
            if asdict(record) != found:
                text = f"{json.dumps(asdict(record))}\n".encode()
                with suppress(OSError):
                    os.ftruncate(descriptor, os.pwrite(descriptor, text, 0))
    finally:
        os.close(descriptor)


def _read(file: Path) -> LoginRecord:
    with suppress(OSError):
        return LoginRecord.parse(file.read_bytes())
    return LoginRecord()


class DeniedError(DeviceError):
    """The switch does not let this account in."""


class Candidate(NamedTuple):
    kind: str
    """`FIRST`, or the identity that it is derived for."""
    is_old: bool = False
    """Whether it comes from the secret that is being replaced."""


class PlainLogin:
    """For an operator's own account, whose password is used as it was given."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint

    def send(self, request: Request) -> httpx.Response:
        name, user = self._endpoint.name, self._endpoint.username
        if is_generated(self._endpoint.password):
            cause = f"the site's secret is for the account '{ACCOUNT}', and the login is '{user}'"
            raise DeniedError(name, cause, "Give that account's own password.")
        if _is_refusal(response := request(self._endpoint.password)):
            raise DeniedError(name, f"it refused the password of '{user}'", "Check both.")
        return response

    def try_expected(self) -> None:
        """No change sets this account's password."""

    def settle(self) -> None:
        """There is nothing to remember."""


class SiteLogin:
    """For `cumulus`. Its password may change between two requests, by an apply or a rollback."""

    def __init__(self, endpoint: Endpoint, file: Path) -> None:
        self.endpoint, self._file = endpoint, file
        self.current: Candidate | None = None
        self._denial: DeniedError | None = None
        self._change: list[Candidate] = []

    def send(self, request: Request) -> httpx.Response:
        if self._denial:
            raise self._denial
        if self.current and not _is_refusal(response := request(self.password(self.current))):
            return response
        with locked(self._file) as record:
            try:
                return self._search(request, record)
            except DeniedError as denial:
                self._denial = denial
                raise

    def password(self, candidate: Candidate) -> str:
        secret = self.endpoint.old_password if candidate.is_old else self.endpoint.password
        with _DERIVING:
            if candidate.kind == FIRST:
                return first_password(secret)
            return own_password(secret, candidate.kind)

    def expect(self, identity: str) -> None:
        """Before an apply that sets this password, so that a rerun after a kill tries it too."""
        self._change = [Candidate(identity), *filter(None, [self.current])]
        with locked(self._file) as record:
            record.passwords = list(dict.fromkeys([*record.passwords, identity]))

    def try_expected(self) -> None:
        """The next request uses the new password, even if the switch would still take the old."""
        if self._change:
            self.current = self._change[0]

    def settle(self) -> None:
        """For when no revision is under way, so that no rollback can bring a password back."""
        self._change = []
        if self.current and self.current.kind != FIRST:
            with locked(self._file) as record:
                record.passwords, record.has_old_secret = [self.current.kind], self.current.is_old

    def _search(self, request: Request, record: LoginRecord) -> httpx.Response:
        candidates: dict[str, Candidate] = {}
        for candidate in self._change or self._candidates(record):
            candidates.setdefault(self.password(candidate), candidate)
        if self.current:
            record.failures.append(time.time())
            # A rollback may bring it back while the others are tried.
            if (again := candidates.pop(self.password(self.current), None)) and candidates:
                candidates[self.password(again)] = again
            self.current = None
        for password, candidate in candidates.items():
            self._wait_for_turn(record)
            if not _is_refusal(response := request(password)):
                # A proxy whose back end is down has not looked at the password.
                if not response.is_server_error:
                    self._accept(candidate, record)
                return response
            record.failures.append(time.time())
        raise self._refused(record)

    def _candidates(self, record: LoginRecord) -> Iterator[Candidate]:
        planned = self.endpoint.identities
        for kind in (*record.passwords, *planned) if record.passwords else (*planned, FIRST):
            both = [Candidate(kind), Candidate(kind, is_old=True)]
            if not self.endpoint.old_password:
                yield both[0]
            else:
                yield from reversed(both) if kind == FIRST or record.has_old_secret else both

    def _accept(self, candidate: Candidate, record: LoginRecord) -> None:
        self.current = candidate
        record.passwords = list(dict.fromkeys([candidate.kind, *(record.passwords or [FIRST])]))
        record.has_old_secret, record.failures = candidate.is_old, []

    def _wait_for_turn(self, record: LoginRecord) -> None:
        now, pause = time.time(), self.endpoint.reattempt_seconds
        record.failures = [when for when in record.failures if now - when < _WINDOW_SECONDS]
        if len(record.failures) >= _MOST_FAILURES:
            minutes = (record.failures[0] + _WINDOW_SECONDS - now) // 60 + 1
            cause = (
                f"it refused the password of '{ACCOUNT}' {len(record.failures)} times in a row,"
                " and once more would lock the account"
            )
            remedy = (
                f"Check the secret, and run again in {minutes:.0f} minutes. Or log in by hand,"
                f" which clears the switch's count, and delete {self._file}."
            )
            raise DeniedError(self.endpoint.name, cause, remedy)
        if record.failures:
            time.sleep(min(pause, max(0, record.failures[-1] + pause - now)))

    def _refused(self, record: LoginRecord) -> DeniedError:
        remedy = (
            "Check the secret. If that has changed, give the last one as `switch_old_password`"
            " (`aifactory:switchOldPassword` in Pulumi)."
        )
        if record.passwords and FIRST not in record.passwords:
            remedy += f" If you reset the switch or its password yourself, delete {self._file}."
        elif site := self.endpoint.site:
            remedy += f" If the site was renamed, add `{site}:was-OLD` to `switch_allow`."
        return DeniedError(self.endpoint.name, f"it refused the password of '{ACCOUNT}'", remedy)


Login = PlainLogin | SiteLogin


def _is_refusal(response: httpx.Response) -> bool:
    return response.status_code == httpx.codes.UNAUTHORIZED
