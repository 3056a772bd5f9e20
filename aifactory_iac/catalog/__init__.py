"""Hardware and reference architectures, as YAML data."""

from aifactory_iac.catalog.architecture import Architecture, IntegratedRack, RackBudget
from aifactory_iac.catalog.hardware import (
    Appliance,
    Cages,
    Chassis,
    Management,
    ServerModel,
    SwitchModel,
)
from aifactory_iac.catalog.loading import Catalog, builtin_ids

__all__ = [
    "Appliance",
    "Architecture",
    "Cages",
    "Catalog",
    "Chassis",
    "IntegratedRack",
    "Management",
    "RackBudget",
    "ServerModel",
    "SwitchModel",
    "builtin_ids",
]
