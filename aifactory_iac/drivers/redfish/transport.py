"""sushy's connector, held to our TLS modes, to one host, and to a time limit."""

import logging
import ssl
import time
from collections.abc import Mapping
from contextlib import suppress
from http import HTTPStatus
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from requests import Response
from requests.adapters import HTTPAdapter
from requests.exceptions import RequestException, Timeout
from sushy import exceptions  # type: ignore[import-untyped]
from sushy.connector import Connector  # type: ignore[import-untyped]

from aifactory_iac.drivers.endpoint import Endpoint, UnreachableError
from aifactory_iac.drivers.redfish.resources import Resource
from aifactory_iac.drivers.redfish.upload import Upload
from aifactory_iac.drivers.tls import Mode
from aifactory_iac.errors import DeviceError

_BUSY = (HTTPStatus.SERVICE_UNAVAILABLE, HTTPStatus.TOO_MANY_REQUESTS)
_TIMEOUTS_WHILE_BUSY = 4
# A BMC may check an image before it answers.
_TIMEOUTS_FOR_AN_UPLOAD = 20
_SHORTEST_PAUSE, _USUAL_PAUSE = 0.1, 2.0

# sushy logs a BMC's errors whole, and a BMC quotes the password that it refuses.
logging.getLogger("sushy").setLevel(logging.CRITICAL)


class Answer(NamedTuple):
    status: int
    headers: Mapping[str, str]
    body: Resource


Body = Resource | Upload | None

_NONE_YET = Answer(0, {}, {})


class Transport(Connector):  # type: ignore[misc]
    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint, self._answer = endpoint, _NONE_YET
        host = f"[{endpoint.host}]" if ":" in endpoint.host else endpoint.host
        super().__init__(
            f"https://{host}:{endpoint.port}/",
            verify=endpoint.trust.mode is not Mode.INSECURE,
            response_callback=self._note,
            # This counts attempts. A second one could repeat an action, and doubles the timeout.
            server_side_retries=1,
            default_request_timeout=endpoint.timeout,
        )
        address = endpoint.host, endpoint.port
        try:
            context = endpoint.trust.context(endpoint.name, address, endpoint.timeout)
        except OSError as error:
            raise self._unreachable(error) from None
        # A proxy that the environment names is for the Internet, not for OOB.
        self._session.trust_env = False
        # A TLS handshake for each of some 70 requests would take most of a visit's time.
        del self._session.headers["Connection"]
        # With no adapter for other hosts, a redirect cannot carry the token away.
        self._session.adapters.clear()
        for origin in {self._url, self._url.replace(":443/", "/")}:
            self._session.mount(origin, _Adapter(context))

    def present(self, token: str = "", password: str | None = None) -> None:
        """Go on with a session's token, with basic authentication, or with neither."""
        self._session.auth = None
        self._session.headers.pop("X-Auth-Token", None)
        if token:
            self.set_http_session_auth(token)
        elif password is not None:
            self.set_http_basic_auth(self.endpoint.username.encode(), password.encode())

    def send(self, method: str, uri: str, body: Body = None, **more: Any) -> Answer:
        """Any answer that is final: it waits out a BMC that says it is busy."""
        deadline = time.monotonic() + _TIMEOUTS_WHILE_BUSY * self.endpoint.timeout
        while (answer := self._once(method, uri, body, more)).status in _BUSY:
            pause = _USUAL_PAUSE
            with suppress(ValueError):
                pause = max(_SHORTEST_PAUSE, int(answer.headers.get("Retry-After", "")))
            if time.monotonic() + pause > deadline:
                break
            time.sleep(pause)
        return answer

    def _once(self, method: str, uri: str, body: Body, more: Resource) -> Answer:
        # A link may name the BMC by a host name or an address that is not ours.
        path = urlsplit(uri)._replace(scheme="", netloc="", fragment="").geturl()
        # The BMC may drop a kept connection at any time, and only a read is safe to repeat.
        may_repeat = method == "GET" and bool(self._answer.status)
        if not may_repeat:
            self.close()
        self._answer = _NONE_YET
        if isinstance(body, Upload):
            return self._upload(path, body)
        try:
            getattr(self, method.lower())(path, body, server_side_retries_left=0, **more)
        except exceptions.ConnectionError as error:
            self._answer = _NONE_YET
            if may_repeat and not isinstance(error.__context__, Timeout):
                return self._once(method, uri, body, more)
            raise self._unreachable(error) from None
        except (exceptions.HTTPError, AttributeError, TypeError):
            # The last two are sushy's, on an error that is not shaped as Redfish asks.
            if not self._answer.status:
                raise
        return self._answer

    def _upload(self, path: str, body: Upload) -> Answer:
        """sushy sends only JSON."""
        try:
            response = self._session.post(
                self._url + path.lstrip("/"),
                data=body,
                headers={"Content-Type": body.content_type},
                verify=self._verify,
                timeout=_TIMEOUTS_FOR_AN_UPLOAD * self.endpoint.timeout,
                allow_redirects=False,
            )
        except RequestException as error:
            raise self._unreachable(error) from None
        self._note(response)
        return self._answer

    def _note(self, response: Response) -> None:
        body = None
        with suppress(ValueError):
            body = response.json()
        shaped = body if isinstance(body, dict) else {}
        self._answer = Answer(response.status_code, response.headers, shaped)

    def _unreachable(self, error: BaseException) -> DeviceError:
        endpoint, reason = self.endpoint, "connection lost"
        cause: BaseException | None = error
        while cause:
            if isinstance(cause, ssl.SSLCertVerificationError):
                return endpoint.trust.refusal(endpoint.name, cause.verify_message)
            if isinstance(cause, Timeout | TimeoutError):
                reason = f"timed out after {endpoint.timeout:g} s"
            elif isinstance(cause, OSError) and cause.strerror:
                reason = cause.strerror
            cause = cause.__cause__ or cause.__context__
        return UnreachableError(
            endpoint.name,
            f"no answer from {endpoint.host}:{endpoint.port} ({reason})",
            "Check its power and its management port.",
        )


class _Adapter(HTTPAdapter):
    def __init__(self, context: ssl.SSLContext) -> None:
        self._context = context
        super().__init__()

    def init_poolmanager(self, *args: Any, **kwargs: Any) -> None:
        if not self._context.check_hostname:
            kwargs["assert_hostname"] = False
        super().init_poolmanager(*args, ssl_context=self._context, **kwargs)

    def cert_verify(self, *args: Any, **kwargs: Any) -> None:
        """requests would add the public authorities to the context, beside the pin."""
