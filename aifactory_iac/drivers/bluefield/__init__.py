"""BlueField DPUs, through their own BMC."""

from aifactory_iac.drivers.bluefield.card import Card
from aifactory_iac.drivers.bluefield.converging import converge, cycle_host, cycle_node, may_cycle

__all__ = ["Card", "converge", "cycle_host", "cycle_node", "may_cycle"]
