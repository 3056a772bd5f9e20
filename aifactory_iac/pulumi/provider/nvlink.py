"""The NVLink switch trays of an NVL72 rack."""

import json
from dataclasses import replace

from pydantic import field_validator

from aifactory_iac.common.errors import DeviceError
from aifactory_iac.common.snippets import Identity
from aifactory_iac.drivers import nvlink
from aifactory_iac.drivers.nvlink import Options, Rack, Report, Settings
from aifactory_iac.drivers.nvlink.partitions import Layout
from aifactory_iac.pulumi.provider.config import Config, Values
from aifactory_iac.pulumi.provider.resource import LeftOutError, Resource, Seen
from aifactory_iac.pulumi.provider.run import Device, Run, digest


class NvlinkDomain(Resource, Device):
    """A rack's NVLink switch trays, and NMX-C on one of them. Its device is the first tray."""

    rack: str
    trays: tuple[Device, ...]
    slug: str
    """The site's name, as it starts each host name."""
    topology: str = ""
    """Fabric Manager's `MNNVL_TOPOLOGY`."""
    servers: str = "{}"
    """As JSON: those of `ntp`, `dns` and `syslog`."""
    owners: str = "{}"
    """As JSON: each compute tray's slot and tenant. Without them, no partition is touched."""

    @field_validator("servers", "owners")
    @classmethod
    def _is_json(cls, text: str) -> str:
        json.loads(text)
        return text

    def apply(self, run: Run, before: Values | None) -> Seen:
        report = self._converge(run, Options(seconds=run.config.nvlink_seconds))
        run.report.changed(self.device, report.changes)
        if fault := report.fault:
            # So that its compute trays do not wait for it again.
            run.racks[self.rack] = Rack(self.rack, (), fault)
            raise LeftOutError(fault)
        return Seen(warnings=tuple(report.warnings))

    def observe(self, run: Run) -> Seen:
        report = self._converge(run, Options(check=True))
        faults = [str(report.fault)] if report.fault else []
        return Seen(drift=(*report.changes, *faults), warnings=(*report.warnings, *faults))

    def credentials(self, config: Config) -> str:
        """The operator's word for this rack is a reason to update it, like a new secret."""
        scopes = ("", self.rack.lower())
        words = (word for word in config.nvlink_allow if word.lower().rpartition(":")[0] in scopes)
        secret = config.nvlink_password if config.lab else config.password("nvlink_password")
        return digest(self.device_id, [secret, *sorted(words)])

    @property
    def layout(self) -> Layout | None:
        return Layout.of(owners) if (owners := json.loads(self.owners)) else None

    def rack_of(self, run: Run) -> Rack:
        trays = (
            replace(
                run.endpoint("nvlink", tray),
                identities=(Identity(self.slug, tray.device_id).label,),
            )
            for tray in self.trays
        )
        return Rack(self.rack, list(trays))

    def _converge(self, run: Run, options: Options) -> Report:
        try:
            rack = self.rack_of(run)
        except DeviceError as error:
            return Report(fault=DeviceError(self.rack, error.cause, error.remedy))
        settings = Settings(self.topology, json.loads(self.servers), self.layout)
        return nvlink.converge(rack, settings, replace(options, allow=run.config.nvlink_allow))
