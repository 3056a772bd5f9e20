"""Accounts, sessions and lockouts."""

import secrets
import time
from collections import Counter
from http import HTTPStatus

from aifactory_iac.common.trees import Tree
from aifactory_iac.lab.redfish.mockups import ROOT
from aifactory_iac.lab.redfish.quirks import Quirks
from aifactory_iac.lab.redfish.store import RedfishError, Store, bad_value, check_shape

FACTORY_PASSWORD = "0penBmc"

_ROLES = ("Administrator", "Operator", "ReadOnly")


def unauthorized(status: int = HTTPStatus.UNAUTHORIZED) -> RedfishError:
    text = "There is no valid session established with the implementation."
    return RedfishError(status, "NoValidSession", text)


class Accounts:
    def __init__(self, store: Store, quirks: Quirks) -> None:
        self._store, self._quirks = store, quirks
        service = store.linked(ROOT, "AccountService")
        self._policy, self.collection = store[service], store.linked(service, "Accounts")
        self.session_collection = store.linked(ROOT, "Links", "Sessions")
        names = [store[uri].get("UserName") for uri in self._members]
        self.administrator: str = "root" if "root" in names else next(filter(None, names), "root")
        self.passwords = {self.administrator: FACTORY_PASSWORD}
        self.must_change = {self.administrator}
        self.sessions: dict[str, tuple[str, str]] = {}
        """By token, the account's name and the session's URI."""
        self.failures: Counter[str] = Counter()
        self.locked_until: dict[str, float] = {}

    @property
    def has_slots(self) -> bool:
        """A fixed row of accounts, which are named and emptied but never made or deleted."""
        return any(self._store[uri].get("UserName") == "" for uri in self._members)

    @property
    def _members(self) -> list[str]:
        return self._store.members(self.collection)

    def uri(self, name: str) -> str:
        return next((uri for uri in self._members if self._store[uri].get("UserName") == name), "")

    def authenticate(self, name: str, password: str) -> str:
        is_locked = time.monotonic() < self.locked_until.get(name, 0)
        if is_locked or self._store[self.uri(name)].get("Enabled") is False:
            raise unauthorized()
        if self.passwords.get(name) != password:
            self.failures[name] += 1
            if 0 < (self._policy.get("AccountLockoutThreshold") or 0) <= self.failures[name]:
                duration = self._policy.get("AccountLockoutDuration") or float("inf")
                self.locked_until[name] = time.monotonic() + duration
            raise unauthorized(self._quirks.wrong_password_status)
        del self.failures[name]
        return name

    def open_session(self, name: str) -> tuple[str, str]:
        """Its token and its URI."""
        if len(self.sessions) >= self._quirks.most_sessions:
            text = "The number of simultaneous sessions exceeds the limit of the implementation."
            raise RedfishError(HTTPStatus.SERVICE_UNAVAILABLE, "SessionLimitExceeded", text)
        token, uri = secrets.token_hex(), f"{self.session_collection}/{secrets.token_hex(5)}"
        self.sessions[token] = name, uri
        return token, uri

    def close_session(self, uri: str) -> None:
        self.sessions = {token: s for token, s in self.sessions.items() if s[1] != uri}

    def create(self, body: Tree) -> str:
        name = body.get("UserName")
        if not isinstance(name, str) or not name.isidentifier() or self.uri(name):
            raise bad_value("UserName", name)
        self._check({"Password": None, "RoleId": None} | body)
        blank = {"UserName": name, "RoleId": "", "Enabled": True, "Locked": False}
        shown = self._store[self.uri(self.administrator)]
        blank = {key: value for key, value in blank.items() if key in shown}
        check_shape(blank | {"Password": ""}, body)
        uri = self._store.add(self.collection, name, blank)
        self.change(uri, body)
        return uri

    def change(self, uri: str, body: Tree) -> None:
        shown = {name: value for name, value in body.items() if name != "Password"}
        check_shape(self._store[uri], shown)
        self._check(body)
        self._store.edit(uri).update(shown)
        if "Password" in body:
            name = self._store[uri]["UserName"]
            self.passwords[name] = body["Password"][: self._quirks.keeps_characters]
            self.must_change.discard(name)
            if self._quirks.new_password_ends_sessions:
                self.sessions = {token: s for token, s in self.sessions.items() if s[0] != name}

    def remove(self, uri: str) -> None:
        self.passwords.pop(self._store[uri]["UserName"], None)
        self._store.remove(uri)

    def _check(self, body: Tree) -> None:
        if body.get("RoleId", _ROLES[0]) not in _ROLES:
            raise bad_value("RoleId", body["RoleId"])
        if "Password" in body:
            password = body["Password"]
            least = self._policy.get("MinPasswordLength") or 1
            most = self._policy.get("MaxPasswordLength") or 256
            if not (isinstance(password, str) and least <= len(password) <= most):
                raise bad_value("Password", password)
