"""Hardware and reference architectures, as YAML data."""

from aifactory_iac.catalog.architecture import Architecture, IntegratedRack, RackBudget
from aifactory_iac.catalog.hardware import (
    Appliance,
    BondedAdapter,
    Cages,
    Chassis,
    Management,
    ServerModel,
    SwitchModel,
)
from aifactory_iac.catalog.loading import Catalog, builtin_ids, varied

__all__ = [
    "Appliance",
    "Architecture",
    "BondedAdapter",
    "Cages",
    "Catalog",
    "Chassis",
    "IntegratedRack",
    "Management",
    "RackBudget",
    "ServerModel",
    "SwitchModel",
    "builtin_ids",
    "varied",
]
