"""HTTPS to one BMC, held to our TLS modes and to a time limit."""

import json
import time
from collections.abc import Mapping
from contextlib import suppress
from http import HTTPStatus
from pathlib import Path
from typing import NamedTuple

# httpx would load it late: under Ansible, anew in the fork for each BMC.
import httpcore  # noqa: F401
import httpx

from aifactory_iac.common.errors import DeviceError, quoted
from aifactory_iac.drivers.endpoint import Endpoint
from aifactory_iac.drivers.polling import UnreachableError
from aifactory_iac.drivers.redfish.resources import Resource, part

BUSY = (HTTPStatus.SERVICE_UNAVAILABLE, HTTPStatus.TOO_MANY_REQUESTS)

_HEADERS = {"Accept": "application/json", "OData-Version": "4.0"}
_TIMEOUTS_WHILE_BUSY = 4
# A BMC may check an image before it answers.
_TIMEOUTS_FOR_AN_UPLOAD = 20
_SHORTEST_PAUSE, _USUAL_PAUSE = 0.1, 2.0
_MOST_REDIRECTS = 3


class Answer(NamedTuple):
    status: int
    headers: Mapping[str, str]
    body: Resource


class Upload(NamedTuple):
    """A multipart push. The file is read from the disk as it is sent."""

    parameters: Resource
    file: Path


Body = Resource | Upload | None


class Transport:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._origin = httpx.URL(scheme="https", host=endpoint.host, port=endpoint.port)
        self._token = ""
        self._basic: tuple[str, str] | None = None
        self._http: httpx.Client | None = None
        address = endpoint.host, endpoint.port
        try:
            self._context = endpoint.trust.context(endpoint.name, address, endpoint.timeout)
        except OSError as error:
            raise self._unreachable(error) from None

    def close(self) -> None:
        if self._http:
            self._http.close()
        self._http = None

    def present(self, token: str = "", password: str | None = None) -> None:
        """Go on with a session's token, with basic authentication, or with neither."""
        self._token = token
        self._basic = None if token or password is None else (self._endpoint.username, password)

    def send(self, method: str, uri: str, body: Body = None, etag: str = "") -> Answer:
        """Any answer that is final: it waits out a BMC that says it is busy."""
        deadline = time.monotonic() + _TIMEOUTS_WHILE_BUSY * self._endpoint.timeout
        headers = {"X-Auth-Token": self._token, "If-Match": etag}
        given = {name: value for name, value in headers.items() if value}
        while (response := self._follow(method, uri, body, given)).status_code in BUSY:
            pause = _USUAL_PAUSE
            with suppress(ValueError):
                pause = max(_SHORTEST_PAUSE, int(response.headers.get("Retry-After", "")))
            if time.monotonic() + pause > deadline:
                break
            time.sleep(pause)
        if method == "GET" and response.status_code == HTTPStatus.INTERNAL_SERVER_ERROR:
            # A BMC may answer so once while its host goes down.
            time.sleep(_SHORTEST_PAUSE)
            response = self._follow(method, uri, body, given)
        content: Resource = {}
        with suppress(ValueError):
            content = part(response.json())
        return Answer(response.status_code, response.headers, content)

    def _follow(
        self, method: str, uri: str, body: Body, headers: Mapping[str, str]
    ) -> httpx.Response:
        """A link or a redirect may name any host. Only its path is used: the token stays here."""
        for _ in range(_MOST_REDIRECTS + 1):
            try:
                url = self._origin.copy_with(raw_path=self._origin.join(uri).raw_path)
            except httpx.InvalidURL:
                cause = f"its link {quoted(uri)} is not a URL"
                raise DeviceError(self._endpoint.name, cause, "Update its firmware.") from None
            response = self._once(method, url, body, headers)
            if not response.has_redirect_location:
                return response
            uri = response.headers["Location"]
        cause = f"it keeps redirecting to {quoted(uri)}"
        raise DeviceError(self._endpoint.name, cause, "Check the address and the port.")

    def _once(
        self, method: str, url: httpx.URL, body: Body, headers: Mapping[str, str]
    ) -> httpx.Response:
        # The BMC may drop a kept connection at any time, and only a read is safe to repeat.
        may_repeat = method == "GET" and self._http is not None
        if not may_repeat:
            self.close()
        try:
            return self._request(method, url, body, headers)
        except (httpx.HTTPError, OSError) as error:
            self.close()
            if may_repeat and not isinstance(error, httpx.TimeoutException):
                return self._once(method, url, body, headers)
            raise self._unreachable(error) from None

    def _request(
        self, method: str, url: httpx.URL, body: Body, headers: Mapping[str, str]
    ) -> httpx.Response:
        timeout = self._endpoint.timeout
        # A proxy that the environment names is for the Internet, not for OOB.
        http = self._http = self._http or httpx.Client(
            headers=_HEADERS, verify=self._context, timeout=timeout, trust_env=False
        )
        http.cookies.clear()
        if not isinstance(body, Upload):
            return http.request(method, url, json=body, headers=headers, auth=self._basic)
        with body.file.open("rb") as image:
            return http.request(
                method,
                url,
                files=[
                    ("UpdateParameters", (None, json.dumps(body.parameters), "application/json")),
                    ("UpdateFile", (body.file.name, image, "application/octet-stream")),
                ],
                headers=headers,
                auth=self._basic,
                timeout=_TIMEOUTS_FOR_AN_UPLOAD * timeout,
            )

    def _unreachable(self, error: BaseException) -> DeviceError:
        endpoint, reason = self._endpoint, "connection lost"
        if refusal := endpoint.trust.refusal_behind(endpoint.name, error):
            return refusal
        cause: BaseException | None = error
        while cause:
            if isinstance(cause, httpx.TimeoutException | TimeoutError):
                reason = f"timed out after {endpoint.timeout:g} s"
            elif isinstance(cause, OSError) and cause.strerror:
                reason = cause.strerror
            cause = cause.__cause__ or cause.__context__
        return UnreachableError(
            endpoint.name,
            f"no answer from {endpoint.host}:{endpoint.port} ({reason})",
            "Check its power and its management port.",
        )
