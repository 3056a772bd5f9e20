"""The partitions of an InfiniBand fabric that UFM manages."""

from aifactory_iac.common.errors import DeviceError
from aifactory_iac.drivers import ufm
from aifactory_iac.pulumi.provider.config import Config, Values
from aifactory_iac.pulumi.provider.resource import LeftOutError, Resource, Seen
from aifactory_iac.pulumi.provider.run import Device, Run, digest


class UfmPartitions(Resource, Device):
    """The partitions of one fabric of a site with tenants. Its device is the first UFM."""

    network: str
    """The fabric's name, as its folder has it."""
    managers: tuple[Device, ...]
    partitions: str
    """The generated `partitions.conf`."""

    def apply(self, run: Run, before: Values | None) -> Seen:
        report = self._converge(run, check=False)
        run.report.changed(self.device, report.changes)
        if fault := report.fault:
            raise LeftOutError(fault)
        return Seen(warnings=tuple(report.warnings))

    def observe(self, run: Run) -> Seen:
        report = self._converge(run, check=True)
        faults = [str(report.fault)] if report.fault else []
        return Seen(drift=(*report.changes, *faults), warnings=(*report.warnings, *faults))

    def credentials(self, config: Config) -> str:
        return digest(self.device_id, [config.password("subnet_manager_password")])

    def fabric(self, run: Run) -> ufm.Fabric:
        managers = [run.endpoint("ufm", manager) for manager in self.managers]
        secret = run.password("subnet_manager_password")
        return ufm.Fabric(self.network, managers, self.partitions, secret)

    def _converge(self, run: Run, *, check: bool) -> ufm.Report:
        try:
            return ufm.converge(self.fabric(run), check=check)
        except DeviceError as error:
            return ufm.Report(fault=error)
