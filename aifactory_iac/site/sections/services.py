"""The `services` and `monitoring` sections."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from aifactory_iac.catalog.entry import matching
from aifactory_iac.readers.validation import Choice, InvalidError, Model, Text
from aifactory_iac.site import fields
from aifactory_iac.site.fields import Address, Host, Several

CertificateId = Annotated[
    Text,
    matching(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}", "Give its id on the switches, like site-ca."),
]


class SyslogServer(Model):
    host: Host
    """Its name or address."""
    port: Annotated[int, Field(ge=1, le=65535)] = 514
    """Where it listens."""
    protocol: Annotated[Literal["udp", "tcp"], Choice] = "udp"
    """How the lines are sent."""


def _from_bare_host(value: Any) -> Any:
    return {"host": value} if isinstance(value, str) else value


HostOrSyslogServer = Annotated[
    SyslogServer, BeforeValidator(_from_bare_host, json_schema_input_type=Host | SyslogServer)
]


class Services(Model):
    domain: fields.DomainName | None = None
    """The DNS domain of the switches and servers."""
    dns: Several[Address] = ()
    """The name servers. Default: the first three admin servers."""
    ntp: Several[Host] = ()
    """The time servers, by name or address. Default: the first three admin servers."""
    syslog: Several[HostOrSyslogServer] = ()
    """Where the logs go. Default: the first three admin servers."""


class Monitoring(Model):
    collectors: Several[Address] = ()
    """The OpenTelemetry collectors that the switches send their ports' state to, over OOB."""
    certificate: CertificateId | None = None
    """The id on the switches of the CA that signed the collectors. Default: no TLS."""

    @model_validator(mode="after")
    def _certificate_has_a_use(self) -> Self:
        if self.certificate and not self.collectors:
            remedy = "Add `collectors`, or remove this line."
            raise InvalidError("there is no collector to check", remedy, ("certificate",))
        return self
