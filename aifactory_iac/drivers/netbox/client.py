"""Requests to NetBox, and its refusals in plain words."""

import re
import ssl
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Self, TypeVar

import httpx

from aifactory_iac.common.errors import AifactoryError, InputError, printable, quoted, shortened
from aifactory_iac.drivers.netbox.kinds import Fields

T = TypeVar("T")

IDS_IN_A_URL = 100
OLDEST = (4, 2)
"""The first release in which a MAC is an object."""

_PAGE = 1000
_TIMEOUT = httpx.Timeout(300, connect=60)
_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")


class NetboxError(AifactoryError):
    def __init__(
        self, cause: str, remedy: str, *, details: Sequence[str] = (), status: int = 0
    ) -> None:
        super().__init__("\n  ".join(map(printable, (f"NetBox: {cause}", *details, remedy))))
        self.status = status
        """Of the HTTP answer, if that is the cause."""


def batches(items: Sequence[T], size: int) -> Iterator[Sequence[T]]:
    return (items[start : start + size] for start in range(0, len(items), size))


class Client:
    def __init__(self, url: str, token: str, ca_file: Path | None = None) -> None:
        base = _api_of(url)
        if not re.fullmatch(r"[!-~]+", token):
            raise InputError("this is not a NetBox token", "Give the token alone, on one line.")
        try:
            context = ssl.create_default_context(cafile=ca_file)
        except OSError:
            raise InputError("it holds no certificate", "Name a PEM file.", file=ca_file) from None
        scheme = "Bearer" if token.startswith("nbt_") else "Token"
        self._http = httpx.Client(
            base_url=base,
            headers={"Authorization": f"{scheme} {token}", "Accept": "application/json"},
            verify=context,
            timeout=_TIMEOUT,
            trust_env=base.host not in _THIS_MACHINE,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    def require_release(self) -> None:
        status = self._request("GET", "status")
        release = str(status.get("netbox-version")) if isinstance(status, dict) else ""
        if not (numbers := re.match(r"(\d+)\.(\d+)", release)):
            raise self._not_netbox()
        if tuple(map(int, numbers.groups())) < OLDEST:
            remedy = f"Upgrade it to {'.'.join(map(str, OLDEST))} or later."
            raise NetboxError(f"release {shortened(release)} is too old", remedy)

    def read(self, endpoint: str, fields: Sequence[str], filters: Fields) -> Iterator[Fields]:
        """By id, since the link to the next page names whatever host NetBox believes it is."""
        query = {**filters, "fields": ",".join(fields), "ordering": "id", "limit": _PAGE}
        page: Fields = {"next": True, "results": [{"id": 0}]}
        while page["next"]:
            after = {"id__gt": page["results"][-1]["id"]}
            page = self._request("GET", endpoint, params=query | after)
            yield from page["results"]

    def read_among(
        self,
        endpoint: str,
        fields: Sequence[str],
        name: str,
        values: Iterable[object],
        filters: Fields | None = None,
    ) -> Iterator[Fields]:
        """Those that the filter `name` finds for any of the values. A reference finds none."""
        known = sorted((value for value in values if isinstance(value, int | str)), key=str)
        for some in batches(known, IDS_IN_A_URL):
            yield from self.read(endpoint, fields, {name: some, **(filters or {})})

    def has_any(self, endpoint: str, filters: Fields) -> bool:
        query = {**filters, "fields": "id", "limit": 1}
        return bool(self._request("GET", endpoint, params=query)["count"])

    def write(self, method: str, endpoint: str, objects: Sequence[tuple[str, Fields]]) -> list[int]:
        """All of the named objects or none, and their ids."""
        names, body = zip(*objects, strict=True)
        answer = self._request(method, endpoint, names, json=body)
        return [written["id"] for written in answer or ()]

    def _request(
        self, method: str, endpoint: str, names: Sequence[str] = (), **options: Any
    ) -> Any:
        try:
            response = self._http.request(method, f"{endpoint}/", **options)
        except httpx.HTTPError as error:
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                cause = f"the certificate of {self._http.base_url.host} is not trusted"
                raise NetboxError(cause, "Name its authority's file with --ca-file.") from None
            cause = f"no answer from {self._http.base_url}: {error or type(error).__name__}"
            raise NetboxError(cause, "Check the URL, and run this again.") from None
        if response.status_code == httpx.codes.NO_CONTENT:
            return None
        try:
            answer = response.json()
        except ValueError:
            if not response.is_server_error:
                raise self._not_netbox(response.status_code) from None
            answer = response.reason_phrase
        if response.is_success:
            return answer
        remedy = "Put that right in NetBox, and run this again: it goes on where it stopped."
        if response.status_code in (httpx.codes.UNAUTHORIZED, httpx.codes.FORBIDDEN):
            remedy = "Check NETBOX_TOKEN, and what its user may do."
        reason = shortened(_reason(answer, names), 400)
        cause = f"{method} {endpoint}: {response.status_code}: {reason}"
        raise NetboxError(cause, remedy, status=response.status_code)

    def _not_netbox(self, status: int = 0) -> NetboxError:
        cause = f"{self._http.base_url} does not answer as its API does"
        remedy = "Give the URL of NetBox's home page. No redirect is followed."
        return NetboxError(cause, remedy, status=status)


def _api_of(url: str) -> httpx.URL:
    remedy = "Write it as in https://netbox.example.com, with no user or password."
    try:
        base = httpx.URL(f"{url.rstrip('/').removesuffix('/api')}/api/")
    except httpx.InvalidURL:
        base = httpx.URL()
    if base.scheme not in ("http", "https") or not base.host or base.userinfo or base.query:
        raise InputError("this is not a URL of NetBox", remedy)
    if base.scheme == "http" and base.host not in _THIS_MACHINE:
        raise InputError(f"{quoted(url)} would carry the token in the clear", "Use https://.")
    return base


def _reason(answer: Any, names: Sequence[str]) -> str:
    """Of a bulk request's refusal, the first object at fault."""
    if isinstance(answer, list) and len(answer) == len(names):
        faults = (f"{name}: {_words(own)}" for name, own in zip(names, answer, strict=True) if own)
        return next(faults, "")
    if isinstance(answer, dict) and isinstance(errors := answer.get("errors"), list) and errors:
        first = errors[0]
        name = names[first["index"]] if "index" in first else f"id {first.get('id')}"
        return f"{name}: {_words(first.get('errors', first))}"
    return _words(answer)


def _words(answer: Any) -> str:
    if isinstance(answer, dict):
        plain = ("detail", "__all__", "non_field_errors")
        answer = [_words(v) if k in plain else f"{k}: {_words(v)}" for k, v in answer.items()]
    return " ".join(map(_words, answer)) if isinstance(answer, list) else str(answer)
