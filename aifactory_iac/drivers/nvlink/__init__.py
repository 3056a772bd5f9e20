"""The NVLink switch trays of an NVL72 rack, and NMX-C on one of them, through NVOS's NVUE API."""

from aifactory_iac.drivers.nvlink.converging import Options, Report, Settings, converge
from aifactory_iac.drivers.nvlink.rack import Rack, require_ready

__all__ = ["Options", "Rack", "Report", "Settings", "converge", "require_ready"]
