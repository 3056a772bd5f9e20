"""The `monitoring` section."""

from typing import Annotated, Self

from pydantic import model_validator

from aifactory_iac.catalog.entry import matching
from aifactory_iac.document import InvalidError, Model, Text
from aifactory_iac.site.fields import Address, Several

CertificateId = Annotated[
    Text,
    matching(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}", "Give its id on the switches, like site-ca."),
]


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
