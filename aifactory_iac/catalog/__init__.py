"""Hardware and reference architectures, as YAML data."""

from aifactory_iac.catalog.adapters import AdapterModel, AdapterProfile
from aifactory_iac.catalog.architecture import Architecture, IntegratedRack, RackBudget
from aifactory_iac.catalog.cards import Card, bond_cards, rail_cards
from aifactory_iac.catalog.chassis import Appliance, Chassis, Management
from aifactory_iac.catalog.entry import Entry
from aifactory_iac.catalog.loading import Catalog, builtin_ids, varied
from aifactory_iac.catalog.parts import Cord, DirectAttach, Parts, Transceiver
from aifactory_iac.catalog.planes import with_planes, with_port_speeds
from aifactory_iac.catalog.provenance import Figures, Provenance, Source
from aifactory_iac.catalog.servers import BondedAdapter, ServerModel
from aifactory_iac.catalog.switches import Cages, SwitchModel

__all__ = [
    "AdapterModel",
    "AdapterProfile",
    "Appliance",
    "Architecture",
    "BondedAdapter",
    "Cages",
    "Card",
    "Catalog",
    "Chassis",
    "Cord",
    "DirectAttach",
    "Entry",
    "Figures",
    "IntegratedRack",
    "Management",
    "Parts",
    "Provenance",
    "RackBudget",
    "ServerModel",
    "Source",
    "SwitchModel",
    "Transceiver",
    "bond_cards",
    "builtin_ids",
    "rail_cards",
    "varied",
    "with_planes",
    "with_port_speeds",
]
