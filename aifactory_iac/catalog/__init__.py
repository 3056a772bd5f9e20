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
from aifactory_iac.catalog.parts import Cord, DirectAttach, Parts, Transceiver

__all__ = [
    "Appliance",
    "Architecture",
    "BondedAdapter",
    "Cages",
    "Catalog",
    "Chassis",
    "Cord",
    "DirectAttach",
    "IntegratedRack",
    "Management",
    "Parts",
    "RackBudget",
    "ServerModel",
    "SwitchModel",
    "Transceiver",
    "builtin_ids",
    "varied",
]
