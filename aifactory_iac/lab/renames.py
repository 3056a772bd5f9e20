"""What two plans of one site have in common, whatever they call it."""

from collections.abc import Mapping
from typing import Any

from aifactory_iac.intent.controllers import controllers
from aifactory_iac.plan import Plan

Names = Mapping[str, str]
"""From a name in one plan to that in the other, for each device and controller that both have."""


def names_between(one: Plan, other: Plan) -> Names:
    theirs = _names_by_id(other)
    return {name: theirs[own] for own, name in _names_by_id(one).items() if own in theirs}


def has_same_cables(one: Plan, other: Plan) -> bool:
    return _cables_by_id(one) == _cables_by_id(other)


def rekey(by_name: dict[str, Any], names: Names) -> None:
    """In place. What has left the plan stays, unless its name is taken."""
    moved = {names[name]: by_name.pop(name) for name in list(by_name) if name in names}
    by_name |= moved


def _names_by_id(plan: Plan) -> dict[str, str]:
    return {own.id: own.name for own in plan.devices} | {c.id: c.name for c in controllers(plan)}


def _cables_by_id(plan: Plan) -> set[tuple[str, ...]]:
    device = plan.device
    return {(device[c.a_device].id, c.a_port, device[c.b_device].id, c.b_port) for c in plan.cables}
