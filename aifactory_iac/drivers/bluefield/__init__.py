"""BlueField DPUs, through their own BMC."""

from aifactory_iac.drivers.bluefield.card import Card
from aifactory_iac.drivers.bluefield.converging import converge, cycle_node

__all__ = ["Card", "converge", "cycle_node"]
