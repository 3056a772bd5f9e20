"""Servers, switches and architectures that are each valid but do not go together."""

from aifactory_iac.catalog import SwitchModel
from aifactory_iac.catalog.entry import Located
from aifactory_iac.common.errors import InputError, KeyPath, quoted
from aifactory_iac.site.compute import UFM_LINKS, ComputeGroup
from aifactory_iac.site.model import Site
from aifactory_iac.site.spec import SiteSpec


def check_hardware(spec: SiteSpec) -> None:
    for compute in spec.with_rails:
        _server_suits_the_architecture(spec.site, compute)
        _leaves_have_the_ufm_port(compute)
    _switches_have_the_speeds(spec)
    for compute in spec.in_service:
        _leaves_have_the_ports(spec, compute)
        _adapters_speak_infiniband(spec, compute)


def _server_error(site: Site, compute: ComputeGroup, cause: str, remedy: str) -> InputError:
    if compute.settings.server:
        return site.error((*compute.key, "server"), cause, remedy)
    return compute.architecture.error(("server",), cause, remedy)


def _server_suits_the_architecture(site: Site, compute: ComputeGroup) -> None:
    architecture, model = compute.architecture, compute.server.model
    design, adapters = architecture.east_west, compute.server.east_west
    assert design is not None
    if design.switch and design.consolidated_up_to_units:
        cause = "east-west has a switch model of its own, so it cannot share north-south's"
        raise architecture.error(("east_west", "consolidated_up_to_units"), cause, "Set it to 0.")
    if compute.rails_on_infiniband and compute.planes > 1:
        cause = "an InfiniBand fabric has one plane"
        raise architecture.error(("east_west",), cause, "Set `planes: [1]`.")
    if adapters is None or adapters.ports < compute.planes:
        cause = f"{model} lacks the east-west ports for {compute.planes} plane(s)"
        raise _server_error(site, compute, cause, "Add them to its file, or use fewer planes.")
    if adapters.count % design.rails_per_leaf:
        cause = f"the {adapters.count} rails of {model} do not divide between leaves"
        remedy = f"A leaf serves {design.rails_per_leaf}: change `east_west.rails_per_leaf`."
        raise _server_error(site, compute, cause, remedy)


def _leaves_have_the_ufm_port(compute: ComputeGroup) -> None:
    design, rails = compute.architecture.east_west, compute.server.east_west
    if not (design and rails and design.ufm_port):
        return
    switch, key = compute.east_west_switch, ("east_west", "ufm_port")
    if not (cage := switch.ufm_cage) or (cage.port, cage.gbps) != (design.ufm_port, rails.gbps):
        cause = f"the {switch.model} has no {rails.gbps}G port {quoted(design.ufm_port)} for UFM"
        remedy = "Name the port of the switch's `ufm_cage`, or write `ufm_port: null`."
        raise compute.architecture.error(key, cause, remedy)
    if (leaves := rails.count // design.rails_per_leaf) < min(UFM_LINKS, rails.count):
        cause = f"UFM's links need the port on more than the {leaves} leaves of a block of nodes"
        raise compute.architecture.error(key, cause, "Lower `rails_per_leaf`, or remove this line.")


def _switches_have_the_speeds(spec: SiteSpec) -> None:
    site, design, ethernet = spec.site, spec.design, spec.switch
    wanted: list[tuple[Located, KeyPath, SwitchModel, int]] = [
        (design, ("north_south", "gbps"), ethernet, design.north_south.gbps),
        (design, ("oob", "gbps"), ethernet, design.oob.gbps),
        (site, ("uplink", "gbps"), ethernet, site.uplink.gbps),
    ]
    for fabric in spec.server_fabrics:
        wanted += ((site, (*g.key, "gbps"), fabric.switch, g.gbps) for g in fabric.groups)
        for network, adapter in fabric.nodes[0].adapters.items():
            wanted.append((spec.first.server, (network.key, "gbps"), fabric.switch, adapter.gbps))
    for compute in spec.with_rails:
        if rails := compute.server.east_west:
            wanted.append(
                (compute.server, ("east_west", "gbps"), compute.east_west_switch, rails.gbps)
            )
    for asker, key, switch, gbps in wanted:
        if gbps not in (speeds := switch.cages[0].splits):
            cause = f"the {switch.model} has no {gbps}G ports"
            if site.switch and switch.id == ethernet.id and asker is not site:
                raise site.error(("switch",), cause, f"Use {design.switch}, or its like.")
            if site.storage.fabric and asker is not site and key[0] == "storage":
                cause += f", which the {spec.first.server.model} has for storage"
                raise site.error(("storage", "fabric"), cause, "Remove this line, or set `switch`.")
            raise asker.error(key, cause, f"Choose from: {', '.join(map(str, speeds))}.")
    oob, gbps = spec.oob_switch, design.oob.gbps
    if oob.radix(gbps) < 2 or not oob.radix(1) or oob.cages_for(gbps) is oob.cages_for(1):
        cause = f"the {oob.model} lacks 1G ports, or two {gbps}G ports beside them"
        raise design.error(("oob", "switch"), cause, "Choose another switch.")


def _leaves_have_the_ports(spec: SiteSpec, compute: ComputeGroup) -> None:
    architecture, server = compute.architecture, compute.server

    def require(key: KeyPath, switch: SwitchModel, *banks: tuple[int, int]) -> None:
        cages = switch.cages_for(banks[0][1])
        assert cages is not None
        if (needed := sum(cages.needed(*bank) for bank in banks)) > cages.count:
            cause = f"a leaf would need {needed} cages, and the {switch.model} has {cages.count}"
            if compute.settings.server and compute.key:
                cause = f"with the {server.model} in {architecture.id}, {cause}"
                raise _server_error(
                    spec.site, compute, cause, "Choose an architecture that suits it."
                )
            raise architecture.error(key, cause, "Put fewer nodes or links on a leaf.")

    if (design := architecture.east_west) and (rails := server.east_west):
        sides = (design.leaf_downlinks, rails.gbps), (design.leaf_uplinks, rails.gbps)
        require(("east_west", "nodes_per_leaf"), compute.east_west_switch, *sides)
        if nodes := design.pair_up_to_units * architecture.nodes_per_unit:
            side = (nodes * -(-compute.rails // 2), rails.gbps)
            down = (side[0] + UFM_LINKS * compute.rails_on_infiniband, rails.gbps)
            require(("east_west", "pair_up_to_units"), compute.east_west_switch, down, side)
    fabric = spec.north_south
    nodes, adapters = fabric.nodes[compute.number]
    banks = [(nodes * adapter.ports // 2, adapter.gbps) for adapter in adapters.values()]
    require(("north_south", "nodes_per_pair"), fabric.switch, *banks, (fabric.uplinks, fabric.gbps))
    if rack := architecture.integrated_rack:
        ports = len(rack.nodes) * len(server.management) + compute.rack_part_ports
        each = -(-ports // len(rack.oob_leaves))
        require(("integrated_rack", "oob_leaves"), spec.oob_switch, (each, 1))
    else:
        ports = architecture.oob.nodes_per_leaf * len(server.management)
        # Four more: three for other OOB leaves, and at least one for the shared equipment.
        require(("oob", "nodes_per_leaf"), spec.oob_switch, (ports + 4, 1))


def _adapters_speak_infiniband(spec: SiteSpec, compute: ComputeGroup) -> None:
    cards = compute.bond_cards if spec.storage.on_infiniband else ()
    for card in (card for card in cards if card.storage_ports or not compute.server.storage):
        if card.adapter and not card.adapter.infiniband:
            cause = f"storage is on InfiniBand, which the {card.adapter.model} of the"
            cause += f" {compute.server.model} does not speak"
            key = (*compute.key, "server" if compute.settings.server else "architecture")
            remedy = "Give the group another `server`, or set `storage.fabric: roce`."
            raise spec.site.error(key, cause, remedy)
