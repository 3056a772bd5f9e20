"""Keys of a site file, and hardware, that are each valid but do not go together."""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

from netaddr import IPSet

from aifactory_iac.catalog import SwitchModel
from aifactory_iac.catalog.entry import Located
from aifactory_iac.common.addresses import Prefix
from aifactory_iac.common.errors import KeyPath, dotted, quoted, suggest
from aifactory_iac.common.networks import Role
from aifactory_iac.site.sections.networks import DEFAULT_POOLS
from aifactory_iac.site.spec import SiteSpec

MAX_EXTRA_VRFS = 7
OPEN_VRFS = ("INBAND", "STORAGE")
_CLOSED_VRFS = ("OOB", "HOSTS", "GPU", "EXIT", "DEFAULT", "MGMT")


def check(spec: SiteSpec) -> None:
    _prefixes_are_disjoint(spec)
    _extra_vlans_are_distinct(spec)
    _options_suit_the_fabrics(spec)
    _partitions_are_distinct(spec)
    _schedulers_suit_the_site(spec)


class _Claim(NamedTuple):
    prefix: Prefix
    key: KeyPath
    description: str


def _claims(spec: SiteSpec) -> Iterator[_Claim]:
    site = spec.site
    for name in DEFAULT_POOLS:
        prefix, key = site.pools.choice(name)
        if name == "east_west" and not spec.compute.planes:
            continue
        if key is None:
            yield _Claim(prefix, (), f"the default of pools.{name}")
        else:
            share = f"the {name} share of " if key != name else ""
            yield _Claim(prefix, ("pools", key), f"{share}pools.{key}")
    if site.uplink.subnet:
        yield _Claim(site.uplink.subnet, ("uplink", "subnet"), "uplink.subnet")
    for index, peer in enumerate(site.uplink.peers or ()):
        for number, (ip, length) in enumerate(peer.addresses):
            key_path = ("uplink", "peers", index, "addresses", number)
            yield _Claim(Prefix.around(ip, length), key_path, dotted(key_path))
    for index, vlan in enumerate(site.vlans.extra):
        yield _Claim(vlan.subnet, ("vlans", "extra", index, "subnet"), f"VLAN {vlan.name}")
    for name in ("pod_subnet", "service_subnet"):
        if subnet := getattr(site.kubernetes, name):
            yield _Claim(subnet, ("kubernetes", name), f"kubernetes.{name}")


def claimed_addresses(spec: SiteSpec) -> IPSet:
    """The pools, the reserved ranges, and every prefix that the site file names beside them."""
    claims = (claim.prefix.cidr for claim in _claims(spec))
    return IPSet([*claims, *spec.site.pools.reserved])


def _prefixes_are_disjoint(spec: SiteSpec) -> None:
    site = spec.site
    for pair in combinations(_claims(spec), 2):
        earlier, later = sorted(pair, key=lambda c: (bool(c.key), site.document.line_of(c.key)))
        if later.prefix.overlaps(earlier.prefix) and later.key != earlier.key:
            cause = f"{later.prefix} overlaps {earlier.prefix}, {earlier.description}"
            raise site.error(later.key, cause, "Move one of the two to a prefix of its own.")
    reserved = IPSet(site.pools.reserved)
    for prefix, key, _ in _claims(spec):
        if key[:1] not in ((), ("pools",)) and reserved & IPSet(prefix.cidr):
            cause = f"{prefix} overlaps a range in pools.reserved"
            raise site.error(key, cause, "Move it, or drop the reservation.")


def _extra_vlans_are_distinct(spec: SiteSpec) -> None:
    site = spec.site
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
        if spec.storage.fabric and vlan.vrf == "STORAGE":
            cause = "storage has its own switches, and more VLANs go on north-south"
            raise site.error((*key, "vrf"), cause, "Use INBAND, or a new name.")
        vrfs |= {vlan.vrf} - set(OPEN_VRFS)
        if len(vrfs) > MAX_EXTRA_VRFS:
            cause = f"a site can add {MAX_EXTRA_VRFS} VRFs at most"
            raise site.error((*key, "vrf"), cause, "Put this VLAN in one of the others.")


def _options_suit_the_fabrics(spec: SiteSpec) -> None:
    site, name = spec.site, spec.compute.architecture.id
    east_west, adapters = site.east_west, spec.compute.server.east_west
    infiniband = spec.compute.rails_on_infiniband
    technology = "InfiniBand" if infiniband else "Ethernet"
    adapter = adapters.adapter if adapters else ""
    refusals: dict[KeyPath, tuple[object, str]] = {
        ("east_west", "fabric"): (
            east_west.fabric not in (None, technology.lower()),
            f"the east-west network of {name} is {technology}",
        ),
        ("east_west", "adapter"): (
            east_west.adapter and east_west.adapter.lower() != adapter.lower(),
            f"the east-west adapter of {name} is the {adapter}",
        ),
        ("east_west", "addressing"): (
            infiniband and east_west.addressing != "routed",
            "east-west is InfiniBand, which has no VLANs",
        ),
        ("storage", "gbytes_per_node"): (
            site.storage.gbytes_per_node and not spec.storage.fabric,
            "it sizes storage's own switches, and `storage.fabric` is north-south",
        ),
        ("support",): (
            spec.storage.on_infiniband
            and not any(group.admin and group.mounts_storage for group in spec.support),
            "with `storage: false`, no admin server can manage the InfiniBand storage fabric",
        ),
        ("infiniband", "discovered"): (
            site.infiniband.discovered and not (infiniband or spec.storage.on_infiniband),
            "the site has no InfiniBand fabric",
        ),
    }
    for key in site.infiniband.model_fields_set - {"discovered"}:
        refusals["infiniband", key] = not infiniband, "east-west is not InfiniBand"
    for path, (refused, cause) in sorted(refusals.items()):
        if refused:
            raise site.error(path, cause, "Remove this setting.")


def _partitions_are_distinct(spec: SiteSpec) -> None:
    site = spec.site
    seen: dict[tuple[str, object], KeyPath] = {}
    for index, partition in enumerate(site.infiniband.partitions):
        key = ("infiniband", "partitions", index)
        units = (("units", unit) for unit in partition.units)
        for claim in (("name", partition.name), ("pkey", partition.pkey), *units):
            if (other := seen.setdefault(claim, key)) != key:
                remedy = "Give each partition its own name, key and units."
                raise site.error((*key, claim[0]), f"{dotted(other)} has this too", remedy)
        if max(partition.units) > spec.compute.design_units:
            cause = f"the site has no unit {max(partition.units)}"
            raise site.error((*key, "units"), cause, f"Use 1 to {spec.compute.design_units}.")


def _schedulers_suit_the_site(spec: SiteSpec) -> None:
    site = spec.site
    for name, units in (("slurm", site.slurm.units), ("kubernetes", site.kubernetes.units)):
        if max(units, default=0) > spec.compute.design_units:
            cause = f"the site has no unit {max(units)}"
            raise site.error((name, "units"), cause, f"Use 1 to {spec.compute.design_units}.")
    groups = [group.name for group in spec.support if group.role is Role.SUPPORT]
    for place, group in (
        (("slurm", "controllers"), site.slurm.controllers),
        (("slurm", "login"), site.slurm.login),
        (("kubernetes", "control_plane"), site.kubernetes.control_plane),
    ):
        if group and group not in groups:
            cause = f"there is no support group {quoted(group)}"
            raise site.error(place, cause, suggest(group, groups))
    if not site.has_kubernetes:
        for key in site.kubernetes.model_dump(exclude_defaults=True):
            remedy = "Set `scheduler: kubernetes` or `kubernetes.units`, or remove this setting."
            raise site.error(("kubernetes", key), "no node runs Kubernetes", remedy)


def check_hardware(spec: SiteSpec) -> None:
    _server_suits_the_architecture(spec)
    _switches_have_the_speeds(spec)
    _leaves_have_the_ports(spec)


def _server_suits_the_architecture(spec: SiteSpec) -> None:
    design, adapters = spec.compute.architecture.east_west, spec.compute.server.east_west
    if design is None:
        return
    if design.switch and design.consolidated_up_to_units:
        cause = "east-west has a switch model of its own, so it cannot share north-south's"
        key = ("east_west", "consolidated_up_to_units")
        raise spec.compute.architecture.error(key, cause, "Set it to 0.")
    if spec.compute.rails_on_infiniband and (spec.compute.planes > 1 or design.pair_up_to_units):
        cause = "an InfiniBand fabric has one plane, and spines at every size"
        remedy = "Set `planes: [1]` and `pair_up_to_units: 0`."
        raise spec.compute.architecture.error(("east_west",), cause, remedy)
    asker = spec.site if spec.site.server else spec.compute.architecture
    model = spec.compute.server.model
    if adapters is None or adapters.ports < spec.compute.planes:
        cause = f"{model} lacks the east-west ports for {spec.compute.planes} plane(s)"
        raise asker.error(("server",), cause, "Add them to its file, or use fewer planes.")
    if adapters.count % design.rails_per_leaf:
        cause = f"the {adapters.count} rails of {model} do not divide between leaves"
        remedy = f"A leaf serves {design.rails_per_leaf}: change `east_west.rails_per_leaf`."
        raise asker.error(("server",), cause, remedy)


def _switches_have_the_speeds(spec: SiteSpec) -> None:
    site, architecture, server = spec.site, spec.compute.architecture, spec.compute.server
    ethernet = spec.switch
    wanted: list[tuple[Located, KeyPath, SwitchModel, int]] = [
        (architecture, ("north_south", "gbps"), ethernet, architecture.north_south.gbps),
        (architecture, ("oob", "gbps"), ethernet, architecture.oob.gbps),
        (site, ("uplink", "gbps"), ethernet, site.uplink.gbps),
    ]
    for fabric in spec.server_fabrics:
        wanted += ((site, (*g.key, "gbps"), fabric.switch, g.gbps) for g in fabric.groups)
        for network, adapter in fabric.node_ports.items():
            wanted.append((server, (network.key, "gbps"), fabric.switch, adapter.gbps))
    if spec.compute.planes and (adapters := server.east_west):
        wanted.append((server, ("east_west", "gbps"), spec.compute.east_west_switch, adapters.gbps))
    for asker, key, switch, gbps in wanted:
        if gbps not in (speeds := switch.cages[0].splits):
            cause = f"the {switch.model} has no {gbps}G ports"
            if site.switch and switch is ethernet and asker is not site:
                raise site.error(("switch",), cause, f"Use {architecture.switch}, or its like.")
            raise asker.error(key, cause, f"Choose from: {', '.join(map(str, speeds))}.")
    oob = spec.oob_switch
    uplink_cages = oob.cages_for(architecture.oob.gbps)
    if oob.radix(architecture.oob.gbps) < 2 or not oob.radix(1) or uplink_cages is oob.cages_for(1):
        cause = f"the {oob.model} lacks 1G ports, or two {architecture.oob.gbps}G ports beside them"
        raise architecture.error(("oob", "switch"), cause, "Choose another switch.")


def _leaves_have_the_ports(spec: SiteSpec) -> None:
    architecture, server = spec.compute.architecture, spec.compute.server

    def require(key: KeyPath, switch: SwitchModel, *banks: tuple[int, int]) -> None:
        cages = switch.cages_for(banks[0][1])
        assert cages is not None
        if (needed := sum(cages.needed(*bank) for bank in banks)) > cages.count:
            cause = f"a leaf would need {needed} cages, and the {switch.model} has {cages.count}"
            raise architecture.error(key, cause, "Put fewer nodes or links on a leaf.")

    if (design := architecture.east_west) and server.east_west:
        side = (design.nodes_per_leaf * design.rails_per_leaf, server.east_west.gbps)
        require(("east_west", "nodes_per_leaf"), spec.compute.east_west_switch, side, side)
        if nodes := design.pair_up_to_units * architecture.nodes_per_unit:
            side = (nodes * -(-spec.compute.rails // 2), server.east_west.gbps)
            require(("east_west", "pair_up_to_units"), spec.compute.east_west_switch, side, side)
    fabric = spec.north_south
    down = [(fabric.nodes_per_pair * a.ports // 2, a.gbps) for a in fabric.node_ports.values()]
    require(("north_south", "nodes_per_pair"), fabric.switch, *down, (fabric.uplinks, fabric.gbps))
    if rack := architecture.integrated_rack:
        ports = len(rack.nodes) * len(server.management) + spec.compute.rack_part_ports
        each = -(-ports // len(rack.oob_leaves))
        require(("integrated_rack", "oob_leaves"), spec.oob_switch, (each, 1))
    else:
        ports = architecture.oob.nodes_per_leaf * len(server.management)
        # Four more: three for other OOB leaves, and at least one for the shared equipment.
        require(("oob", "nodes_per_leaf"), spec.oob_switch, (ports + 4, 1))
