"""The requests of Redfish: sessions, collections, ETags, actions and tasks."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from http import HTTPStatus
from typing import Any, Self

from aifactory_iac.common.errors import DeviceError, shortened
from aifactory_iac.drivers.endpoint import Endpoint
from aifactory_iac.drivers.polling import UnreachableError, poll_until
from aifactory_iac.drivers.redfish.resources import (
    CommittedError,
    LostTaskError,
    MissingError,
    NotAllowedError,
    PasswordChangeRequiredError,
    RefusedError,
    Resource,
    ServerError,
    WrongPasswordError,
    dig,
    items,
    link,
    message_name,
    messages,
    part,
)
from aifactory_iac.drivers.redfish.transport import BUSY, Answer, Body, Transport

_ROOT = "/redfish/v1/"
_MOST_PAGES = 1000
_TASK_ENDS = ("Completed", "Exception", "Killed", "Cancelled")
_PRECONDITIONS = (HTTPStatus.PRECONDITION_FAILED, HTTPStatus.PRECONDITION_REQUIRED)
# DMTF's base messages with these beginnings say that a value or an action was not taken.
_NOT_TAKEN = ("Property", "Action", "ArraySize", "StringValue")
_TAKEN_ANYWAY = ("Deprecated", "Modified", "PasswordChangeRequired")
_WRONG_PASSWORD = (HTTPStatus.BAD_REQUEST, HTTPStatus.FORBIDDEN)
_NO_ROOM = ("SessionLimitExceeded", "CreateLimitReachedForResource")
_COMMITTED = "SYS011"
_REFUSALS: dict[int, type[RefusedError]] = {
    HTTPStatus.NOT_FOUND: MissingError,
    HTTPStatus.METHOD_NOT_ALLOWED: NotAllowedError,
}


class Client:
    """One login, which leaving the `with` ends."""

    def __init__(self, endpoint: Endpoint, task_seconds: float) -> None:
        self.name, self.endpoint, self.task_seconds = endpoint.name, endpoint, task_seconds
        self.secrets = {endpoint.password}
        """What is masked in the BMC's messages."""
        self._transport = Transport(endpoint)
        self._session = self.token = ""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.log_out()
        self._transport.close()

    @cached_property
    def root(self) -> Resource:
        answer = self._transport.send("GET", _ROOT)
        if answer.status >= HTTPStatus.INTERNAL_SERVER_ERROR:
            raise self._refusal("GET", _ROOT, answer)
        if not (link(answer.body, "Systems") or link(answer.body, "Managers")):
            remedy = "Check the address and the port."
            raise DeviceError(self.name, "what answers is not Redfish", remedy)
        return answer.body

    def log_in(self, password: str) -> None:
        """One attempt, since each failure counts towards the account's lockout."""
        self.log_out()
        self.secrets.add(password)
        self.endpoint = replace(self.endpoint, password=password)
        if link(self.root, "Links", "Sessions"):
            self._open_session()
        else:
            self._transport.present(password=password)
        # Some BMCs grant the session, and speak of the password only when it is used.
        probe = link(self.root, "Managers") or link(self.root, "Systems")
        self._request("GET", probe, is_login=not self.token)

    def log_out(self) -> None:
        session, self._session, self.token = self._session, "", ""
        if session:
            with suppress(DeviceError):
                self._transport.send("DELETE", session)
        self._transport.present()

    def move(self, host: str) -> None:
        """Follow the BMC to its new address."""
        self.endpoint = replace(self.endpoint, host=host)
        self._transport.close()
        self._transport = Transport(self.endpoint)
        self._transport.present(self.token, self.endpoint.password)

    def get(self, uri: str) -> Resource:
        return {"@odata.id": uri} | self._request("GET", uri).body

    def follow(self, resource: Resource, *keys: str) -> Resource:
        """Empty if the link is absent or leads nowhere."""
        with suppress(MissingError):
            if uri := link(resource, *keys):
                return self.get(uri)
        return {}

    def member_links(self, resource: Resource, *keys: str) -> Iterator[Resource]:
        page = self.follow(resource, *keys)
        for _ in range(_MOST_PAGES):
            yield from items(page, "Members")
            if not (following := page.get("Members@odata.nextLink")):
                return
            page = self.get(str(following))
        cause = f"the pages of {link(resource, *keys)} do not end"
        raise RefusedError(self.name, cause, "Restart the BMC.")

    def members(self, resource: Resource, *keys: str) -> Iterator[Resource]:
        return filter(None, map(self.follow, self.member_links(resource, *keys)))

    def patch(self, uri: str, changes: Resource, *, wait: bool = True) -> str:
        """Returns the task that it has started, if any."""
        etag = ""
        with suppress(RefusedError, PasswordChangeRequiredError):
            present = self._request("GET", uri)
            etag = present.headers.get("ETag") or str(present.body.get("@odata.etag") or "")
        # Some BMCs refuse their own weak ETag, some any ETag, and some take only `*`.
        for condition in dict.fromkeys((etag, etag.removeprefix("W/"), "", "*")):
            answer = self._transport.send("PATCH", uri, changes, condition)
            if answer.status not in _PRECONDITIONS:
                break
        if answer.status >= HTTPStatus.BAD_REQUEST or _objections(answer):
            raise self._refusal("PATCH", uri, answer)
        if wait:
            self._finish(answer, is_setting=True)
        return _task(answer)

    def post(self, uri: str, body: Body, *, wait: bool = True) -> None:
        answer = self._request("POST", uri, body)
        if wait:
            self._finish(answer)

    def delete(self, uri: str) -> None:
        self._finish(self._request("DELETE", uri))

    def act(self, resource: Resource, action: str, **parameters: Any) -> None:
        self.post(self.target(resource, action), parameters)

    def target(self, resource: Resource, action: str) -> str:
        if not (target := dig(resource, "Actions", f"#{action}", "target")):
            cause = f"{link(resource)} has no action {action}"
            raise RefusedError(self.name, cause, "Newer firmware may have it.")
        return str(target)

    def choices(self, resource: Resource, action: str, parameter: str) -> list[str]:
        """The values that an action takes. Empty if the BMC does not say."""
        described = part(resource, "Actions", f"#{action}")
        if listed := items(described, f"{parameter}@Redfish.AllowableValues"):
            return listed
        info = self.follow({"@odata.id": described.get("@Redfish.ActionInfo")})
        named = (entry for entry in items(info, "Parameters") if dig(entry, "Name") == parameter)
        return items(next(named, None), "AllowableValues")

    def await_task(self, uri: str, *, is_setting: bool = False) -> None:
        """`uri` is a task, or its monitor, which answers as the request would have at the end."""

        def has_ended(answer: Answer) -> bool:
            state = answer.body.get("TaskState")
            return state in _TASK_ENDS if state else answer.status != HTTPStatus.ACCEPTED

        def is_staged(answer: Answer) -> bool:
            """Such a task runs at the next boot."""
            return is_setting and dig(answer.body, "Oem", "Dell", "JobState") == "Scheduled"

        try:
            answer = poll_until(
                lambda: self._request("GET", uri),
                lambda answer: has_ended(answer) or is_staged(answer),
                self.task_seconds,
            )
        except MissingError as error:
            raise LostTaskError(self.name, error.cause, "Run again.") from None
        if is_staged(answer):
            return
        task = answer.body
        if _objections(answer):
            raise self._refusal("GET", uri, answer)
        if not has_ended(answer):
            cause = f"the task {uri} has not ended after {self.task_seconds:g} s"
            raise DeviceError(self.name, cause, "It may still do so. Run again later.")
        state = task.get("TaskState", "Completed")
        if state != "Completed" or task.get("TaskStatus") == "Critical":
            reports = items(task, "Messages")
            grave = [m for m in reports if dig(m, "Severity") in ("Warning", "Critical")]
            cause = f"the task {uri} failed ({state}): {self.text(grave or reports[-1:])}"
            raise RefusedError(self.name, cause, "Fix that, and run again.")

    def _finish(self, answer: Answer, *, is_setting: bool = False) -> None:
        if task := _task(answer):
            self.await_task(task, is_setting=is_setting)

    def _request(
        self, method: str, uri: str, body: Body = None, *, is_login: bool = False
    ) -> Answer:
        answer = self._transport.send(method, uri, body)
        if answer.status == HTTPStatus.UNAUTHORIZED and self.token:
            # Sessions end when they idle, and when the BMC restarts.
            self._open_session()
            answer = self._transport.send(method, uri, body)
        if answer.status >= HTTPStatus.BAD_REQUEST or (method != "GET" and _objections(answer)):
            raise self._refusal(method, uri, answer, is_login=is_login)
        return answer

    def _open_session(self) -> None:
        sessions, password = link(self.root, "Links", "Sessions"), self.endpoint.password
        self._transport.present()
        credentials = {"UserName": self.endpoint.username, "Password": password}
        try:
            answer = self._transport.send("POST", sessions, credentials)
        finally:
            self._transport.present(self.token)
        token, demand = answer.headers.get("X-Auth-Token", ""), self._change_required(answer)
        if not (token or demand):
            raise self._refusal("POST", sessions, answer, is_login=True)
        self._session = token and (answer.headers.get("Location") or link(answer.body))
        self.token = token
        # A BMC that grants no session until the password is changed takes basic authentication.
        self._transport.present(token, password)
        if demand:
            raise demand

    def _change_required(self, answer: Answer) -> PasswordChangeRequiredError | None:
        for message in messages(answer.body):
            if message_name(message) == "PasswordChangeRequired":
                account = next(iter(items(message, "MessageArgs")), "")
                return PasswordChangeRequiredError(self.name, str(account))
        return None

    def _refusal(
        self, method: str, uri: str, answer: Answer, *, is_login: bool = False
    ) -> DeviceError:
        if demand := self._change_required(answer):
            return demand
        names = set(map(message_name, messages(answer.body)))
        is_denied = is_login and answer.status in _WRONG_PASSWORD and names.isdisjoint(_NO_ROOM)
        if is_denied or answer.status == HTTPStatus.UNAUTHORIZED:
            cause = f"it refused the password of '{self.endpoint.username}'"
            remedy = "Check both before you run again: a few more failures lock the account."
            return WrongPasswordError(self.name, cause, remedy)
        general = {"Message": dig(answer.body, "error", "message")}
        detail = self.text(_objections(answer) or list(messages(answer.body)) or [general])
        though = " with a refusal" if answer.status < HTTPStatus.BAD_REQUEST else ""
        cause = f"{method} {uri} answered HTTP {answer.status}{though}: {detail}"
        if answer.status in BUSY or not names.isdisjoint(_NO_ROOM):
            return UnreachableError(self.name, cause, "It is busy. Try again.")
        if answer.status >= HTTPStatus.INTERNAL_SERVER_ERROR:
            return ServerError(self.name, cause, "See its event log, and run again.")
        if answer.status == HTTPStatus.FORBIDDEN:
            return RefusedError(self.name, cause, "Use an account with the role Administrator.")
        if _COMMITTED in names:
            return CommittedError(self.name, cause, "Start or restart the host, and run again.")
        kind = _REFUSALS.get(answer.status, RefusedError)
        return kind(self.name, cause, "Check the setting against the vendor's manual.")

    def text(self, reports: list[Any]) -> str:
        """The BMC's messages, without any password."""
        texts = (dig(report, "Message") or dig(report, "MessageId") for report in reports)
        text = " ".join(str(text) for text in texts if text)
        for secret in sorted(filter(None, self.secrets), key=len, reverse=True):
            text = text.replace(secret, "***")
        return shortened(text, 400).rstrip(".") or "it gives no reason"


def _task(answer: Answer) -> str:
    task = link(answer.body) if "TaskState" in answer.body else ""
    if answer.status == HTTPStatus.ACCEPTED:
        return task or answer.headers.get("Location", "")
    return task


def _objections(answer: Answer) -> list[Resource]:
    """The messages that refuse a part of a request. They may come inside a 200."""

    def objects(message: Resource) -> bool:
        name = message_name(message)
        is_grave = "Critical" in (message.get("MessageSeverity"), message.get("Severity"))
        return (is_grave or name.startswith(_NOT_TAKEN)) and not name.endswith(_TAKEN_ANYWAY)

    return list(filter(objects, messages(answer.body)))
