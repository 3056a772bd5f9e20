"""What it takes to get from one plan to another."""

from collections import Counter
from dataclasses import dataclass

from aifactory_iac.plan import Plan
from aifactory_iac.review.bill import bill_of
from aifactory_iac.review.rows import Row
from aifactory_iac.review.work_order import changes
from aifactory_iac.review.work_order.disruption import Disruption, disruptions
from aifactory_iac.review.work_order.growth import Outgrown, outgrown
from aifactory_iac.review.work_order.switches import SwitchChange, switch_changes


@dataclass(frozen=True)
class WorkOrder:
    devices: changes.Changes
    cables: changes.Changes
    addresses: changes.Changes
    rerouted: list[Row]
    buy: list[Row]
    left_over: list[Row]
    switches: list[SwitchChange]
    disruptive: list[Disruption]
    growth: Outgrown | None


def work_order(old: Plan, new: Plan) -> WorkOrder:
    devices, cables = changes.devices(old, new), changes.cables(old, new)
    addresses, switches = changes.addresses(old, new), list(switch_changes(old, new))
    return WorkOrder(
        devices=devices,
        cables=cables,
        addresses=addresses,
        rerouted=changes.rerouted(old, new),
        buy=_more_in(new, than=old),
        left_over=_more_in(old, than=new),
        switches=switches,
        disruptive=list(disruptions(devices, cables, addresses, switches)),
        growth=outgrown(old, new),
    )


def _more_in(plan: Plan, than: Plan) -> list[Row]:
    at_hand = Counter({(line.category, line.part): line.quantity for line in bill_of(than)})
    return [
        {"category": category, "part": part, "description": description, "quantity": more}
        for category, part, description, quantity, _ in bill_of(plan)
        if (more := quantity - at_hand[category, part]) > 0
    ]
