"""What a change of tenants disturbs, and what only follows from it."""

import re
from collections.abc import Iterator, Mapping

from aifactory_iac.plan import AddressKind, Network, Plan, SubnetKind, VrfName
from aifactory_iac.plan.moves import RAIL_STEPS, OverlayStage
from aifactory_iac.review.rows import Row
from aifactory_iac.review.work_order.changes import Changes, Renames
from aifactory_iac.review.work_order.disruption import Causes
from aifactory_iac.review.work_order.effects import Effect
from aifactory_iac.review.work_order.tenants import Owners

_TENANTS_VRF = re.compile(r"TENANT\d+")
_PART_OF_A_HANDOVER = frozenset(
    {"readdressed", "interfaces", "rescheduled", "repartitioned", "merged", "scheduler", "changed"}
)
_HANDOVER = Effect("handover", "Handing over {}", "node", "Their jobs end, and they are wiped.")
_RENUMBERED = Effect("renumbered", "Giving a tenant other VLANs under {}", "node")
_RAILS_PAUSE = Effect(
    "rerouted",
    "Moving the rails' ports to another VRF on {}",
    "leaf",
    "Each leaf's rails stop for some seconds, in its turn.",
)
_RAILS_CUT = Effect(
    "rerouted",
    "Moving the rails between the underlay and VRFs at once on {}",
    "leaf",
    "Each is cut off from the others until they have followed, so both engines refuse this on a"
    " site in service. Under a lock it goes in stages.",
)


class Aftermath:
    """Tells the changes that a handover or a tenant brings with it from those beside it."""

    def __init__(self, new: Plan, owners: Mapping[str, Owners]) -> None:
        self._new, self._nodes = new, owners
        self._ports = {cable.b_end for node in owners for cable in new.cables_of[node]}
        self._switches = {switch for switch, _ in self._ports}

    def has(self, address: Row) -> bool:
        name, interface, was = address["device"], address["interface"], address.get("was", {})
        is_rail_in_place = address["network"] is Network.EAST_WEST and was.keys() == {"vrf"}
        if is_rail_in_place or name in self._nodes or (name, interface) in self._ports:
            return True
        if not (device := self._new.device.get(name)) or device.role.is_server:
            return False
        is_passing_vlan = name in self._switches and address["vlan"] and not was
        return bool(is_passing_vlan or _TENANTS_VRF.fullmatch(address["vrf"] or ""))

    def marked(self, addresses: Changes) -> Changes:
        if not (self._nodes or self._new.tenants or self._new.lock.overlay):
            return addresses
        every = addresses.added, addresses.removed, addresses.changed
        return Changes(
            *([r | {"follows": True} if self.has(r) else r for r in own] for own in every)
        )

    def without(self, causes: Causes) -> Causes:
        """A node that is drained and wiped feels no change of its settings."""
        for effect, names in causes:
            is_part = effect.kind in _PART_OF_A_HANDOVER
            yield effect, [name for name in names if not (is_part and name in self._nodes)]


def of_tenants(new: Plan, owners: Mapping[str, Owners], tenants: Changes) -> Causes:
    yield _HANDOVER, list(owners)
    for row in tenants.changed:
        was = row | row["was"]
        staying = [node.name for node in new.tenant[row["name"]].nodes if node.name not in owners]
        for group in (group for group in was["reaches"] if group not in row["reaches"]):
            cost = "What they have mounted from there hangs."
            yield Effect("unshared", f"Cutting {{}} off from {group}", "node", cost), staying
        yield _RENUMBERED, staying if was["vlans"] != row["vlans"] else []
        if was["scheduler"] == "none" or not staying:
            continue
        scheduler = was["scheduler"].title()
        if was["scheduler"] != row["scheduler"]:
            action = f"Taking {{}} out of {scheduler}"
            yield Effect("rescheduled", action, "node", "Their jobs end."), staying
        else:
            action = f"Moving a tenant's {scheduler} control plane away from {{}}"
            cost = "Its state does not follow by itself."
            leaving = [name for name in was["controllers"] if name not in row["controllers"]]
            yield Effect("handed-over", action, "node", cost, stops_jobs=False), leaving


def of_uplinks(new: Plan, uplinks: Changes) -> Causes:
    """A link that a tenant loses takes only the flows that are on it, if others stay."""
    cost = "A tenant's way out narrows, or stops, until the router has followed."
    effect = Effect("uplinks", "Ending or changing tenants' uplinks on {}", "router", cost, False)
    lost = (row for row in uplinks.removed if row["vrf"] in new.tenant_of_vrf)
    yield effect, [row["router"] for row in (*lost, *uplinks.changed)]


def of_rails(old: Plan, new: Plan, renames: Renames) -> Causes:
    was, now = old.lock.overlay, new.lock.overlay
    if was == now:
        return
    before = {renames.new_name(leaf): is_in for leaf, is_in in _rails_in_underlay(old)}
    leaves = [leaf for leaf, is_in in _rails_in_underlay(new) if before.get(leaf, is_in) != is_in]
    # From a lock to its site file, the order spans the stages that it lists.
    is_staged = (was, now) in RAIL_STEPS or any(stage.overlay for stage in new.lock.stages)
    yield _RAILS_PAUSE if is_staged else _RAILS_CUT, leaves


def rail_step(old: Plan, new: Plan) -> Row | None:
    """The one stage that lies between two locks."""
    stages = old.lock.overlay, new.lock.overlay
    if stages not in RAIL_STEPS or (stages[1] is OverlayStage.DONE and not new.tenants):
        return None
    return RAIL_STEPS[stages]._asdict()


def _rails_in_underlay(plan: Plan) -> Iterator[tuple[str, bool]]:
    for address in plan.addresses:
        if address.subnet.kind is SubnetKind.RAIL and address.kind is AddressKind.LINK:
            yield address.device, address.subnet.vrf == VrfName.DEFAULT
