"""Logging in to a tray, applying a revision and running an action."""

import time
from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

import httpx

from aifactory_iac.common.errors import DeviceError, shortened
from aifactory_iac.common.passwords import is_generated, tray_password
from aifactory_iac.common.trees import Tree
from aifactory_iac.drivers.endpoint import Endpoint
from aifactory_iac.drivers.nvue.client import Client, RefusedError, Revision, connect
from aifactory_iac.drivers.nvue.commands import MASK
from aifactory_iac.drivers.nvue.login import DeniedError, PlainLogin, Request
from aifactory_iac.drivers.polling import poll_until

ADMIN = "admin"

_APPLY_SECONDS = _ACTION_SECONDS = 300
_ACTION_UNDER_WAY = ("start", "inactive", "running", "action_running")


class TrayLogin(PlainLogin):
    """A tray is offered only its own password, and the one that it is to give up."""

    def __init__(self, endpoint: Endpoint, has_old_password: bool) -> None:
        super().__init__(endpoint)
        self.password = _password(endpoint, endpoint.password)
        old = [_password(endpoint, endpoint.old_password)] if endpoint.old_password else []
        self._candidates = list(dict.fromkeys([self.password, *old]))
        if has_old_password:
            self._candidates.reverse()

    @property
    def is_outdated(self) -> bool:
        return self._candidates[0] != self.password

    def send(self, request: Request) -> httpx.Response:
        for password in self._candidates:
            with suppress(DeniedError):
                response = PlainLogin(replace(self._endpoint, password=password)).send(request)
                self._candidates.sort(key=password.__ne__)
                return response
        raise self._refusal()

    def _refusal(self) -> DeniedError:
        name, user = self._endpoint.name, self._endpoint.username
        remedy = "Check both."
        if is_generated(self._endpoint.password):
            remedy = (
                f"The secret is for the account '{ADMIN}', and a new tray gets its password by ZTP:"
                " run `aifactory.iac.provisioning` with the same secret. For a tray in service,"
                " give its password or the last secret as `nvlink_old_password`"
                " (`aifactory:nvlinkOldPassword` in Pulumi)."
            )
        return DeniedError(name, f"it refused the password of '{user}'", remedy)


class Session:
    def __init__(self, endpoint: Endpoint, client: Client, login: TrayLogin) -> None:
        self.endpoint, self.client, self.login = endpoint, client, login

    def config(self, revision: str) -> Tree:
        return self.client.state_if_any("", rev=revision, filled="false")

    def apply(self, patch: Tree) -> None:
        """And save it, since NVOS forgets even a password that is not saved."""
        client = self.client
        revision = client.new_revision()
        try:
            client.stage(revision, patch)
        except DeviceError:
            client.discard_quietly(revision)
            raise
        client.apply(revision)
        last = poll_until(
            lambda: self._revision(revision), lambda r: r.is_applied or r.has_failed, _APPLY_SECONDS
        )
        if not last.is_applied:
            reason = shortened(_hidden(last.reasons or last.state, self.login.password), 400)
            remedy = "See `nv config history` there."
            raise DeviceError(client.name, f"it did not apply its settings: {reason}", remedy)
        client.save()

    def act(self, path: str, action: str, parameters: Tree | None = None) -> None:
        job = self.client.act(path, action, parameters or {})
        last = poll_until(
            lambda: self.client.state(f"action/{job}"),
            lambda status: status.get("state") not in _ACTION_UNDER_WAY,
            _ACTION_SECONDS,
        )
        if last.get("state") != "action_success":
            issues = (i.get("message") if isinstance(i, dict) else i for i in last.get("issue", ()))
            reason = shortened("; ".join(map(str, issues)) or str(last.get("state")), 400)
            cause = f"`nv action {action} {path.replace('/', ' ')}` failed: {reason.rstrip('.')}"
            raise ActionError(self.client.name, cause, "See `nv show action` there.")

    def _revision(self, revision: str) -> Revision:
        try:
            return self.client.revision(revision)
        except DeniedError:
            # While a password changes, there is a moment in which neither is taken.
            time.sleep(self.endpoint.reattempt_seconds)
            return self.client.revision(revision)


class ActionError(DeviceError):
    """NVOS started an action, and it ended badly."""


@contextmanager
def session(endpoint: Endpoint, has_old_password: bool = False) -> Iterator[Session]:
    login = TrayLogin(endpoint, has_old_password)
    # With an identity, the client would explain a silence by the Ethernet switches' filters.
    nameless = replace(endpoint, identities=())
    try:
        with connect(nameless, lambda text: _hidden(text, login.password), login) as client:
            yield Session(endpoint, client, login)
    except RefusedError as error:
        remedy = "Check that it is an NVLink switch tray with NVOS 25.02.2225 or later."
        raise DeviceError(error.device, error.cause, remedy) from None


def encoded(password: str) -> str:
    """As NVUE takes a password."""
    return b64encode(password.encode()).decode()


def _password(endpoint: Endpoint, secret: str) -> str:
    return tray_password(secret, endpoint.id) if endpoint.username == ADMIN else secret


def _hidden(text: str, password: str) -> str:
    """NVOS may quote a password that its policy refuses."""
    return text.replace(encoded(password), MASK).replace(password, MASK)
