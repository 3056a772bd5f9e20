"""BMCs, through Redfish. Every path but the root's is taken from a link."""

from aifactory_iac.drivers.redfish.accounts import Account
from aifactory_iac.drivers.redfish.converging import Options, Settings, converge
from aifactory_iac.drivers.redfish.power import Power
from aifactory_iac.drivers.redfish.session import IncompleteError, Outcome, Timing

__all__ = [
    "Account",
    "IncompleteError",
    "Options",
    "Outcome",
    "Power",
    "Settings",
    "Timing",
    "converge",
]
