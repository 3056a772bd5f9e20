"""JSON over HTTPS on loopback, for many devices in one process."""

import json
import selectors
import socket
import ssl
import tempfile
import threading
from base64 import b64decode
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from ipaddress import ip_address
from types import MappingProxyType
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

import msgspec
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

_LARGEST_BODY = 16 << 20
_IDLE_SECONDS = 900
LOOPBACK = "127.0.0.1"


class Request(NamedTuple):
    method: str
    path: tuple[str, ...]
    query: Mapping[str, str]
    credentials: tuple[str, str]
    body: Any
    headers: Mapping[str, str] = MappingProxyType({})
    """By their names in lower case."""
    includes: tuple[str, ...] = ()
    """Each value of `include`, the one parameter that a query may repeat."""


class Response(NamedTuple):
    status: int
    body: Any = None
    headers: Mapping[str, str] = MappingProxyType({})


class Listener(NamedTuple):
    port: int
    certificate: str


class HttpError(Exception):
    def __init__(self, status: int, detail: str) -> None:
        body = {"detail": detail, "status": status, "title": HTTPStatus(status).phrase}
        self.response = Response(status, body)


Service = Callable[[Request], Response | None]
"""Answers None to hang up, as a device that is cut off would seem to."""


class Server:
    def __init__(self) -> None:
        self._selector = selectors.DefaultSelector()
        self._closing = threading.Event()
        self._accepting = threading.Thread(target=self._accept, daemon=True)
        self._accepting.start()

    def serve(
        self, service: Service, context: ssl.SSLContext, at: tuple[str, int] = (LOOPBACK, 0)
    ) -> int:
        """Returns the port, which by default the system chooses."""
        listener = socket.create_server(at)
        self._selector.register(listener, selectors.EVENT_READ, (service, context))
        return int(listener.getsockname()[1])

    def replace(self, port: int, service: Service, context: ssl.SSLContext) -> None:
        """From the next connection on, another device answers on the port."""
        for key in list(self._selector.get_map().values()):
            assert isinstance(key.fileobj, socket.socket)
            if key.fileobj.getsockname()[1] == port:
                self._selector.modify(key.fileobj, selectors.EVENT_READ, (service, context))

    def close(self) -> None:
        self._closing.set()
        self._accepting.join()
        for key in list(self._selector.get_map().values()):
            assert isinstance(key.fileobj, socket.socket)
            key.fileobj.close()
        self._selector.close()

    def _accept(self) -> None:
        while not self._closing.is_set():
            for key, _ in self._selector.select(timeout=0.1):
                assert isinstance(key.fileobj, socket.socket)
                with suppress(OSError):
                    connection, _ = key.fileobj.accept()
                    threading.Thread(
                        target=_talk, args=(connection, *key.data), daemon=True
                    ).start()


def _talk(connection: socket.socket, service: Service, context: ssl.SSLContext) -> None:
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    connection.settimeout(_IDLE_SECONDS)
    with suppress(OSError), connection, context.wrap_socket(connection, server_side=True) as tls:
        _Handler(tls, service)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def __init__(self, connection: socket.socket, service: Service) -> None:
        self._service = service
        super().__init__(connection, (LOOPBACK, 0), None)  # type: ignore[arg-type]

    def _answer(self) -> None:
        try:
            response = self._service(self._request())
        except HttpError as error:
            response = error.response
        if response is None:
            self.close_connection = True
            return
        body = b"" if response.body is None else msgspec.json.encode(response.body)
        self.send_response(response.status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        for name, value in response.headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = do_PATCH = do_DELETE = _answer  # noqa: N815

    def _request(self) -> Request:
        url = urlsplit(self.path)
        try:
            if not 0 <= (length := int(self.headers.get("Content-Length", 0))) <= _LARGEST_BODY:
                raise ValueError(length)
            content = self.rfile.read(length)
            is_upload = self.headers.get_content_maintype() == "multipart"
            body = content if is_upload else json.loads(content) if content else None
        except (ValueError, RecursionError):
            self.close_connection = True
            raise HttpError(HTTPStatus.BAD_REQUEST, "The request cannot be read.") from None
        user, _, password = _decoded(self.headers.get("Authorization", "")).partition(":")
        path = tuple(unquote(part) for part in url.path.split("/") if part)
        headers = {name.lower(): value for name, value in self.headers.items()}
        query = parse_qsl(url.query)
        includes = tuple(value for name, value in query if name == "include")
        return Request(self.command, path, dict(query), (user, password), body, headers, includes)

    def log_message(self, format: str, *args: Any) -> None:
        pass


def _decoded(authorization: str) -> str:
    """Empty for a token, which UFM takes in the place of an account and its password."""
    try:
        return b64decode(authorization.removeprefix("Basic ")).decode()
    except ValueError:
        return ""


class Identity(NamedTuple):
    certificate: str
    context: ssl.SSLContext


def self_signed(name: str) -> Identity:
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name[:64])])
    certificate = (
        x509.CertificateBuilder(subject, subject, key.public_key(), x509.random_serial_number())
        .not_valid_before(now - timedelta(days=1))
        .not_valid_after(now + timedelta(days=3650))
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address(LOOPBACK))]), False)
        .sign(key, hashes.SHA256())
        .public_bytes(serialization.Encoding.PEM)
    )
    private = key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    # `ssl` reads keys from files only.
    with tempfile.NamedTemporaryFile() as file:
        file.write(certificate + private)
        file.flush()
        context.load_cert_chain(file.name)
    return Identity(certificate.decode(), context)
