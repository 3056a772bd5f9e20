"""Settings that are each valid, but do not go together."""

from collections.abc import Iterator
from itertools import combinations
from typing import TYPE_CHECKING, NamedTuple

from aifactory_iac.catalog import SwitchModel
from aifactory_iac.catalog.entry import Located
from aifactory_iac.errors import KeyPath, dotted
from aifactory_iac.ipv4 import Prefix
from aifactory_iac.site.pools import DEFAULT_POOLS

if TYPE_CHECKING:
    from aifactory_iac.site.blueprint import Blueprint

MAX_EXTRA_VRFS = 7
OPEN_VRFS = ("INBAND", "STORAGE")
_CLOSED_VRFS = ("OOB", "HOSTS", "GPU", "EXIT", "DEFAULT", "MGMT")


def check(blueprint: "Blueprint") -> None:
    _prefixes_are_disjoint(blueprint)
    _extra_vlans_are_distinct(blueprint)
    _server_suits_the_architecture(blueprint)
    _switches_have_the_speeds(blueprint)
    _leaves_have_the_ports(blueprint)


class _Claim(NamedTuple):
    prefix: Prefix
    key: KeyPath
    description: str


def _claims(blueprint: "Blueprint") -> Iterator[_Claim]:
    site = blueprint.site
    for name in DEFAULT_POOLS:
        prefix, key = site.pools.choice(name)
        if name == "east_west" and not blueprint.planes:
            continue
        if key is None:
            yield _Claim(prefix, (), f"the default of pools.{name}")
        else:
            share = f"the {name} share of " if key != name else ""
            yield _Claim(prefix, ("pools", key), f"{share}pools.{key}")
    if site.uplink.subnet:
        yield _Claim(site.uplink.subnet, ("uplink", "subnet"), "uplink.subnet")
    for index, vlan in enumerate(site.vlans.extra):
        yield _Claim(vlan.subnet, ("vlans", "extra", index, "subnet"), f"VLAN {vlan.name}")


def _prefixes_are_disjoint(blueprint: "Blueprint") -> None:
    site = blueprint.site
    for pair in combinations(_claims(blueprint), 2):
        earlier, later = sorted(pair, key=lambda c: (bool(c.key), site.document.line_of(c.key)))
        if later.prefix.overlaps(earlier.prefix) and later.key != earlier.key:
            cause = f"{later.prefix} overlaps {earlier.prefix}, {earlier.description}"
            raise site.error(later.key, cause, "Move one of the two to a prefix of its own.")
    for claim in _claims(blueprint):
        for reserved in site.pools.reserved if claim.key[:1] in (("uplink",), ("vlans",)) else ():
            if reserved[0] <= claim.prefix.last and claim.prefix.first <= reserved[-1]:
                cause = f"{claim.prefix} overlaps a range in pools.reserved"
                raise site.error(claim.key, cause, "Move it, or drop the reservation.")


def _extra_vlans_are_distinct(blueprint: "Blueprint") -> None:
    site = blueprint.site
    seen: dict[object, KeyPath] = {}
    vrfs: set[str] = set()
    for index, vlan in enumerate(site.vlans.extra):
        key = ("vlans", "extra", index)
        for field, value in (("name", vlan.name), ("id", vlan.id)):
            if (other := seen.setdefault(value, key)) != key:
                cause = f"{dotted(other)} has the same {field}"
                raise site.error((*key, field), cause, "Give each VLAN its own.")
        if vlan.vrf in _CLOSED_VRFS:
            remedy = f"Use {' or '.join(OPEN_VRFS)}, or a new name."
            raise site.error((*key, "vrf"), f"no VLAN can be added to {vlan.vrf}", remedy)
        vrfs |= {vlan.vrf} - set(OPEN_VRFS)
        if len(vrfs) > MAX_EXTRA_VRFS:
            cause = f"a site can add {MAX_EXTRA_VRFS} VRFs at most"
            raise site.error((*key, "vrf"), cause, "Put this VLAN in one of the others.")


def _server_suits_the_architecture(blueprint: "Blueprint") -> None:
    design, adapters = blueprint.architecture.east_west, blueprint.server.east_west
    if design is None:
        return
    asker = blueprint.site if blueprint.site.server else blueprint.architecture
    model = blueprint.server.model
    if adapters is None or adapters.ports < blueprint.planes:
        cause = f"{model} lacks the east-west ports for {blueprint.planes} plane(s)"
        raise asker.error(("server",), cause, "Add them to its file, or use fewer planes.")
    if adapters.count % design.rails_per_leaf:
        cause = f"the {adapters.count} rails of {model} do not divide between leaves"
        remedy = f"A leaf serves {design.rails_per_leaf}: change `east_west.rails_per_leaf`."
        raise asker.error(("server",), cause, remedy)


def _switches_have_the_speeds(blueprint: "Blueprint") -> None:
    site, architecture, server = blueprint.site, blueprint.architecture, blueprint.server
    wanted: list[tuple[Located, KeyPath, int]] = [
        (architecture, ("north_south", "gbps"), architecture.north_south.gbps),
        (architecture, ("oob", "gbps"), architecture.oob.gbps),
        (server, ("north_south", "gbps"), server.north_south.gbps),
        (site, ("uplink", "gbps"), site.uplink.gbps),
        *((site, (*g.key, "gbps"), g.gbps) for g in (*blueprint.support, *blueprint.storage)),
    ]
    if blueprint.planes and server.east_west:
        wanted.append((server, ("east_west", "gbps"), server.east_west.gbps))
    speeds = blueprint.switch.cages[0].splits
    for asker, key, gbps in wanted:
        if gbps not in speeds:
            cause = f"the {blueprint.switch.model} has no {gbps}G ports"
            if site.switch and asker is not site:
                raise site.error(("switch",), cause, f"Use {architecture.switch}, or its like.")
            raise asker.error(key, cause, f"Choose from: {', '.join(map(str, speeds))}.")
    oob = blueprint.oob_switch
    uplink_cages = oob.cages_for(architecture.oob.gbps)
    if oob.radix(architecture.oob.gbps) < 2 or not oob.radix(1) or uplink_cages is oob.cages_for(1):
        cause = f"the {oob.model} lacks 1G ports, or two {architecture.oob.gbps}G ports beside them"
        raise architecture.error(("oob", "switch"), cause, "Choose another switch.")


def _leaves_have_the_ports(blueprint: "Blueprint") -> None:
    architecture, server = blueprint.architecture, blueprint.server

    def require(key: KeyPath, switch: SwitchModel, *banks: tuple[int, int]) -> None:
        cages = switch.cages_for(banks[0][1])
        assert cages is not None
        if (needed := sum(cages.needed(*bank) for bank in banks)) > cages.count:
            cause = f"a leaf would need {needed} cages, and the {switch.model} has {cages.count}"
            raise architecture.error(key, cause, "Put fewer nodes or links on a leaf.")

    if (design := architecture.east_west) and server.east_west:
        side = (design.nodes_per_leaf * design.rails_per_leaf, server.east_west.gbps)
        require(("east_west", "nodes_per_leaf"), blueprint.switch, side, side)
        if nodes := design.pair_up_to_units * architecture.nodes_per_unit:
            side = (nodes * -(-blueprint.rails // 2), server.east_west.gbps)
            require(("east_west", "pair_up_to_units"), blueprint.switch, side, side)
    north_south, adapter = architecture.north_south, server.north_south
    down = (north_south.nodes_per_pair * adapter.ports // 2, adapter.gbps)
    up = (north_south.uplinks, north_south.gbps)
    require(("north_south", "nodes_per_pair"), blueprint.switch, down, up)
    if rack := architecture.integrated_rack:
        ports = len(rack.nodes) * len(server.management) + sum(
            len(part.positions) * len(appliance.management)
            for part, appliance in zip(rack.parts, blueprint.rack_parts, strict=True)
        )
        each = -(-ports // len(rack.oob_leaves))
        require(("integrated_rack", "oob_leaves"), blueprint.oob_switch, (each, 1))
    else:
        ports = architecture.oob.nodes_per_leaf * len(server.management)
        # Four more: three for other OOB leaves, and at least one for the shared equipment.
        require(("oob", "nodes_per_leaf"), blueprint.oob_switch, (ports + 4, 1))
