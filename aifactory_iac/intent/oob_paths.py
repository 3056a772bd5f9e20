"""For each switch that carries OOB, a few things that a bad change of it would cut off."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import NamedTuple

from aifactory_iac.common.networks import Role
from aifactory_iac.plan import Cable, Network, Plan, Purpose

# Of the leaves that hang on a switch, those whose management ports are tried too.
_LEAVES_TRIED = 2


class Downstream(NamedTuple):
    oob_leaves: tuple[str, ...]
    switches: tuple[str, ...]
    bmcs: tuple[str, ...]
    """By their names in the inventory."""


def behind(plan: Plan) -> dict[str, Downstream]:
    below: dict[str, list[str]] = defaultdict(list)
    carriers = plan.layout.oob_carriers
    switches = [switch for switch in plan.ethernet_switches if switch.network in carriers]
    leaves = {s.name for s in switches if (s.network, s.role) == (Network.OOB, Role.LEAF)}
    for name in (switch.name for switch in switches):
        for cable in plan.cables_of[name]:
            if cable.purpose is Purpose.FABRIC and cable.b_device == name:
                is_beside = plan.device[cable.a_device].role == plan.device[name].role
                if cable.a_device in leaves or not is_beside:
                    below[name].append(cable.a_device)

    @cache
    def leaves_of(name: str) -> tuple[str, ...]:
        """Those cabled to it. Further up, one for each of its first few neighbours."""
        lower = list(dict.fromkeys(below[name]))
        if own := [other for other in (name, *lower) if other in leaves]:
            return tuple(own)
        firsts = dict.fromkeys(leaf for other in lower for leaf in leaves_of(other)[:1])
        return tuple(islice(firsts, _LEAVES_TRIED))

    found = {}
    for name in (switch.name for switch in switches):
        if own := leaves_of(name):
            tried = own[:_LEAVES_TRIED]
            others = (s for leaf in tried for s in islice(_switches_on(plan, leaf, name), 1))
            bmcs = (bmc for leaf in tried for bmc in islice(_bmcs_on(plan, leaf), 1))
            found[name] = Downstream(own, tuple(others), tuple(bmcs))
    return found


def _switches_on(plan: Plan, leaf: str, but: str) -> Iterator[str]:
    names = (cable.a_device for cable in _managing(plan, leaf) if cable.b_device == leaf)
    return (name for name in names if name in plan.routers and name != but)


def _bmcs_on(plan: Plan, leaf: str) -> Iterator[str]:
    for cable in _managing(plan, leaf):
        if plan.device[cable.a_device].controllers.get(cable.a_port) == "bmc":
            yield f"{cable.a_device}-{cable.a_port}"


def _managing(plan: Plan, leaf: str) -> Iterator[Cable]:
    management = Purpose.MANAGEMENT
    return (cable for cable in plan.cables_of[leaf] if cable.purpose is management)
