"""The servers, switches and architecture of a site go together."""

from aifactory_iac.catalog import SwitchModel
from aifactory_iac.catalog.entry import Located
from aifactory_iac.common.errors import KeyPath
from aifactory_iac.site.spec import SiteSpec


def check(spec: SiteSpec) -> None:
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
