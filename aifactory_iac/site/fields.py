"""The value types of a site file."""

import re
from ipaddress import ip_address
from typing import Annotated, Any, TypeVar

from netaddr import IPAddress, IPRange, IPSet, valid_ipv4
from pydantic import (
    BeforeValidator,
    Field,
    GetJsonSchemaHandler,
    PlainSerializer,
    PlainValidator,
    WithJsonSchema,
)
from pydantic_core import CoreSchema

from aifactory_iac.common.addresses import Prefix, dotted_quad, parse_network
from aifactory_iac.common.errors import KeyPath, quoted
from aifactory_iac.readers.validation import InvalidError

T = TypeVar("T")

MAX_AS_NUMBER = 4_294_967_294
# Cumulus Linux keeps the VLANs above for its own use.
MAX_VLAN = 3724
CUMULUS_RELEASES = ("5.15", "5.16", "5.17", "5.18")

_UNUSABLE = IPSet(["0.0.0.0/8", "127.0.0.0/8", "169.254.0.0/16", "224.0.0.0/3"])
_URL_WITH_PASSWORD = re.compile(r"://[^\s/:\[]{0,200}:(?![0-9]+/)\S{1,200}@")
_DOMAIN_NAME = re.compile(r"(?!.*\.[0-9]+$)(?![0-9]+$)((?!-)[a-z0-9-]{1,63}(?<!-)(\.(?!$)|$))+")
Speed = Annotated[int, Field(ge=1, le=1600)]
GbpsPerGpu = Annotated[float, Field(gt=0, le=400)]


def _text_schema(*examples: str) -> WithJsonSchema:
    return WithJsonSchema({"type": "string", "examples": list(examples)})


def _prefix(value: Any) -> Prefix:
    text = str(value).strip()
    try:
        if "/" not in text:
            raise ValueError(text)
        network = parse_network(text)
    except ValueError:
        cause = f"{quoted(value)} is not an IPv4 prefix"
        raise InvalidError(cause, "Write it like 10.64.0.0/16.") from None
    if network.ip != network.network:
        raise InvalidError(f"{text} has host bits set", f"Did you mean {network.cidr}?")
    return Prefix.of(network)


def _usable_prefix(value: Any) -> Prefix:
    prefix = _prefix(value)
    for unusable in _UNUSABLE.iter_cidrs():
        if IPSet(unusable) & IPSet(prefix.cidr):
            cause = f"{prefix} overlaps {unusable}, which hosts cannot use"
            raise InvalidError(cause, "Take a private prefix, such as one inside 10.0.0.0/8.")
    return prefix


def _address(value: Any) -> int:
    if not valid_ipv4(text := str(value).strip()):
        raise InvalidError(f"{quoted(value)} is not an IPv4 address", "Write it like 10.0.0.1.")
    return int(IPAddress(text))


def _addresses(value: Any) -> IPRange:
    if "/" in str(value):
        prefix = _prefix(value)
        return IPRange(prefix.first, prefix.last)
    first, _, last = str(value).partition("-")
    start, end = _address(first), _address(last or first)
    if start > end:
        raise InvalidError(f"{quoted(value)} runs backwards", "Write the lower address first.")
    return IPRange(start, end)


def _numbers(lowest: int, highest: int, example: str) -> Any:
    def parse(value: Any) -> range:
        ends = re.fullmatch(r"\s*([0-9]{1,10})\s*[-\u2013]\s*([0-9]{1,10})\s*", str(value))
        if not ends or not lowest <= int(ends[1]) <= int(ends[2]) <= highest:
            cause = f"{quoted(value)} is not a range within {lowest}-{highest}"
            raise InvalidError(cause, f"Write it like {example}.")
        return range(int(ends[1]), int(ends[2]) + 1)

    return PlainValidator(parse)


def span(numbers: range) -> str:
    return f"{numbers[0]}-{numbers[-1]}"


def _domain_name(value: Any) -> str:
    text = str(value).strip().lower()
    if not isinstance(value, str) or len(text) > 253 or not _DOMAIN_NAME.fullmatch(text):
        cause = f"{quoted(value)} is not a valid address or DNS name"
        raise InvalidError(cause, "Write it like 10.0.0.1 or ntp.example.net.")
    return text


def _host(value: Any) -> str:
    try:
        return str(ip_address(str(value).strip().replace("%", "?")))
    except ValueError:
        return _domain_name(value)


def _release(value: Any) -> str:
    parts = re.fullmatch(r"([0-9]+\.[0-9]+)(\.[0-9]{1,2})?", str(value).strip())
    if not parts or parts[1] not in CUMULUS_RELEASES:
        cause = f"{quoted(value)} is not a supported Cumulus Linux release"
        raise InvalidError(cause, f"Choose from: {', '.join(CUMULUS_RELEASES)}.")
    return parts[1] + (parts[2] or ".0")


def _partition_key(value: Any) -> int:
    text = str(value).strip().lower()
    if re.fullmatch(r"0x[0-9a-f]{1,4}|[1-9][0-9]{0,4}", text) and 0 < int(text, 0) < 0x7FFE:
        return int(text, 0)
    raise InvalidError(f"{quoted(value)} is not a partition key", "Use one from 0x1 to 0x7ffd.")


def refuse_url_passwords(value: object, key: KeyPath = ()) -> None:
    """Anywhere in a site, as a key or a value, since all of it can reach a generated file."""
    if isinstance(value, dict):
        for name, inner in value.items():
            refuse_url_passwords(name, key)
            refuse_url_passwords(inner, (*key, str(name)))
    elif isinstance(value, list | tuple):
        for index, inner in enumerate(value):
            refuse_url_passwords(inner, (*key, index))
    elif isinstance(value, str) and _URL_WITH_PASSWORD.search(value):
        cause = "this holds a URL's password, which would be written to the generated files"
        raise InvalidError(cause, "Write a URL with no password.", key)


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


class _OrOneItem:
    def __get_pydantic_json_schema__(
        self, schema: CoreSchema, handler: GetJsonSchemaHandler
    ) -> Any:
        items = handler(schema)
        return {"anyOf": [items, items["items"]]}


Pool = Annotated[
    Prefix, PlainValidator(_usable_prefix), PlainSerializer(str), _text_schema("10.64.0.0/16")
]
AnyPrefix = Annotated[
    Prefix, PlainValidator(_prefix), PlainSerializer(str), _text_schema("0.0.0.0/0")
]
Address = Annotated[
    int, PlainValidator(_address), PlainSerializer(dotted_quad), _text_schema("10.0.0.1")
]
Addresses = Annotated[
    IPRange,
    PlainValidator(_addresses),
    PlainSerializer(str),
    _text_schema("10.64.0.0/24", "10.64.0.10-10.64.0.99"),
]
VlanRange = Annotated[
    range, _numbers(2, MAX_VLAN, "1000-2999"), PlainSerializer(span), _text_schema("1000-2999")
]
AsRange = Annotated[
    range,
    _numbers(1, MAX_AS_NUMBER, "64512-65534"),
    PlainSerializer(span),
    _text_schema("64512-65534"),
]
Host = Annotated[str, PlainValidator(_host), _text_schema("10.0.0.1", "ntp.example.net")]
DomainName = Annotated[str, PlainValidator(_domain_name), _text_schema("example.net")]
Release = Annotated[
    str,
    PlainValidator(_release),
    WithJsonSchema({"type": ["string", "number"], "examples": [5.16]}),
]
PartitionKey = Annotated[
    int, PlainValidator(_partition_key), WithJsonSchema({"type": ["string", "integer"]})
]
Positive = Annotated[float, Field(gt=0, le=100_000)]
# One value may stand without its brackets.
Several = Annotated[tuple[T, ...], Field(max_length=64), BeforeValidator(_listed), _OrOneItem()]
Many = Annotated[tuple[T, ...], Field(max_length=30_000), BeforeValidator(_listed), _OrOneItem()]


Unit = Annotated[int, Field(ge=1, le=100_000)]
Units = Annotated[tuple[Unit, ...], Field(max_length=4096), BeforeValidator(_listed), _OrOneItem()]
