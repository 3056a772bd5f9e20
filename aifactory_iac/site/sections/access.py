"""The `access` section."""

import re
from base64 import b64decode
from contextlib import suppress
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    Field,
    PlainSerializer,
    PlainValidator,
    WithJsonSchema,
    model_validator,
)

from aifactory_iac.catalog.entry import matching
from aifactory_iac.common.addresses import Prefix
from aifactory_iac.common.errors import quoted
from aifactory_iac.common.secrets import PREFIX, is_reference
from aifactory_iac.readers.validation import Choice, InvalidError, Model, Text, with_defaults
from aifactory_iac.site.fields import Host, Several

FACTORY_ACCOUNT = "cumulus"
WRITE_A_REFERENCE = (
    f"Write `{PREFIX}NAME`, with no space and a name of letters, digits and underscores, "
    "and give the value when the config is applied."
)

_METHODS = ("tacacs", "radius", "ldap")
_MOST_SERVERS = 8
_KEY_TYPES = ("ssh-ed25519", "ssh-rsa", *(f"ecdsa-sha2-nistp{bits}" for bits in (256, 384, 521)))


def _reference(value: Any) -> str:
    if not is_reference(value):
        raise InvalidError("this is a secret, and the site file holds none", WRITE_A_REFERENCE)
    return value


def _public_key(value: Any) -> str:
    """Its type and its data. The error does not repeat it, since it may be the private half."""
    with suppress(ValueError):
        kind, data, *_ = str(value).split()
        fields = _fields(b64decode(data, validate=True))
        is_one_line = "\n" not in str(value).strip()
        if is_one_line and kind in _KEY_TYPES and len(fields) > 1 and fields[0] == kind.encode():
            return f"{kind} {data}"
    remedy = f"Paste the whole line of a .pub file, of type {', '.join(_KEY_TYPES)}."
    raise InvalidError("this is not a public key that a switch takes", remedy)


def _fields(data: bytes) -> list[bytes]:
    """Each stands after its length, so a key that was cut short shows."""
    fields = []
    while data:
        end = 4 + int.from_bytes(data[:4])
        if end > len(data):
            raise ValueError("cut short")
        fields.append(data[4:end])
        data = data[end:]
    return fields


def _source(value: Any) -> Prefix:
    try:
        return Prefix.parse(str(value).strip())
    except ValueError:
        cause = f"{quoted(value)} is not an IPv4 address, or the start of a prefix"
        raise InvalidError(cause, "Write it like 192.0.2.0/24 or 192.0.2.7.") from None


def _servers(hosts: tuple[str, ...]) -> tuple[str, ...]:
    if not 1 <= len(hosts) <= _MOST_SERVERS:
        raise InvalidError(f"it names {len(hosts)} servers", f"Name 1 to {_MOST_SERVERS}.")
    for index, host in enumerate(hosts):
        if host in hosts[:index]:
            raise InvalidError(f"{host} is named twice", "Remove one.", (index,))
    return hosts


def _banner(text: str) -> str:
    if len(text) > 4000 or not re.sub(r"[\n\t]", "", text).isprintable():
        remedy = "Use up to 4,000 characters, and no control characters."
        raise InvalidError("this text cannot be a banner", remedy)
    return text.rstrip()


def _text_like(example: str) -> WithJsonSchema:
    return WithJsonSchema({"type": "string", "examples": [example]})


Reference = Annotated[str, PlainValidator(_reference), _text_like(f"{PREFIX}tacacs_key")]
PublicKey = Annotated[str, PlainValidator(_public_key), _text_like("ssh-ed25519 AAAA... ada")]
Source = Annotated[
    Prefix, PlainValidator(_source), PlainSerializer(str), _text_like("192.0.2.0/24")
]
Account = Annotated[
    Text,
    matching(
        r"(?!root$)[a-z_][a-z0-9_.-]{0,31}",
        "Use up to 32 lower-case letters, digits, dots and hyphens, and not `root`.",
    ),
]
Name = Annotated[
    Text, matching(r"[^\x00-\x1f=]+=[^\x00-\x1f]+", "Write it like dc=example,dc=net.")
]


class Servers(Model):
    servers: Annotated[Several[Host], AfterValidator(_servers)]
    """In the order in which they are asked."""
    port: Annotated[int, Field(ge=1, le=65535)] | None = None
    """Where the servers listen. Default: the protocol's."""


class Keyed(Servers):
    secret: Reference
    """The key that the servers share with the switches."""


class Ldap(Servers):
    base_dn: Name
    """Where the accounts are looked up."""
    bind_dn: Name | None = None
    """The account that looks the others up. Default: an anonymous bind."""
    secret: Reference | None = None
    """The password of `bind_dn`."""
    tls: Annotated[Literal["start-tls", "ssl", "none"], Choice] = "start-tls"
    """How the connection is encrypted."""

    @model_validator(mode="after")
    def _binds_with_both(self) -> Self:
        if bool(self.bind_dn) != bool(self.secret):
            remedy = "Give both, or neither for an anonymous bind."
            key = ("secret" if self.secret else "bind_dn",)
            raise InvalidError("`bind_dn` and `secret` go together", remedy, key)
        return self


class User(Model):
    role: Annotated[Literal["system-admin", "nvue-admin", "nvue-monitor"], Choice] | None = None
    """What the account may do. Default: `nvue-monitor` for a new account."""
    ssh_keys: Several[PublicKey] = ()
    """Each is the whole line of a `.pub` file."""
    password_hash: Reference | None = None
    """The secret is what `openssl passwd -6` prints."""


class Allow(Model):
    """Who may connect, besides the admin servers.

    By default SSH and the API take anyone from outside the site's pools, on the management
    address only, and the BMCs anyone who has a route.
    """

    ssh: Several[Source] | None = None
    """To the switches' SSH. Default: anyone from outside the site's pools."""
    api: Several[Source] | None = None
    """To the switches' API. Default: anyone from outside the site's pools."""
    bmcs: Several[Source] | None = None
    """To the BMCs. Default: anyone who has a route."""


class Snmp(Model):
    user: Account
    """The user's name."""
    auth_password: Reference
    """For SHA."""
    privacy_password: Reference
    """For AES."""


class Access(Model):
    tacacs: Keyed | None = None
    """The TACACS+ servers that switches ask. Give this, `radius` or `ldap`."""
    radius: Keyed | None = None
    """The RADIUS servers that switches ask."""
    ldap: Ldap | None = None
    """The LDAP servers that switches ask."""
    local_login: Annotated[Literal["always", "when-unreachable"], Choice] = "always"
    """Whether a local account is also tried after a server has refused the login."""
    users: Annotated[dict[Account, User], Field(max_length=64)] = Field(default_factory=dict)
    """Local accounts on the switches, by name."""
    banner: Annotated[Text, AfterValidator(_banner)] = ""
    """Shown before the login."""
    allow: Allow = with_defaults(Allow)
    """Who may connect, besides the admin servers."""
    snmp: Snmp | None = None
    """A read-only SNMPv3 user."""

    @model_validator(mode="after")
    def _has_one_method(self) -> Self:
        given = [name for name in _METHODS if getattr(self, name)]
        if len(given) > 1:
            cause = f"`{given[0]}` and `{given[1]}` both say who may log in"
            raise InvalidError(cause, "Keep one.", (given[1],))
        if not given and self.local_login != "always":
            remedy = "Add `tacacs`, `radius` or `ldap`, or remove this line."
            raise InvalidError("there is no server to ask first", remedy, ("local_login",))
        return self
