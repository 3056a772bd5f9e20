"""What each subnet must hold, for a pool or a range that the sparse numbering does not fit."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from aifactory_iac.plan import Network
from aifactory_iac.planner.addressing import scheme
from aifactory_iac.planner.addressing.demand import switch_place
from aifactory_iac.planner.addressing.pod_room import Rooms
from aifactory_iac.planner.shape import Fabric, Shape
from aifactory_iac.site.spec import SiteSpec

OVERHEAD = 3
"""The network and broadcast addresses, and the gateway."""
_FIREWALLS = 5


class Need(NamedTuple):
    kind: scheme.PodSubnet
    pod: int
    id: str
    addresses: int


def needs(shape: Shape, rooms: Rooms) -> list[Need]:
    """Of north-south, storage and OOB. Each switch that may route a subnet takes an address."""
    return [*_of_pods(shape, rooms), *_shared(shape)]


def _leaves(fabric: Fabric) -> Counter[int]:
    """By pod."""
    leaves: Counter[int] = Counter()
    for run in fabric.clos.leaf_runs():
        leaves[run.pod] += len(run.numbers)
    return leaves


def _of_pods(shape: Shape, rooms: Rooms) -> Iterator[Need]:
    spec = shape.spec
    in_band, oob = _leaves(shape.north_south), _leaves(shape.oob)
    storage = _leaves(shape.storage) if shape.storage else in_band
    switches: Counter[int] = Counter()
    for run in (run for fabric in shape.fabrics for run in fabric.clos.runs()):
        switches[run.pod] += len(run.numbers)
    for pod, compute, _, slots in spec.pods.values():
        nodes, per_pod, room = len(slots), compute.architecture.nodes_per_pod, rooms[compute.number]
        arms, racks = nodes * len(room.arm_sides), -(-nodes * room.racks // per_pod)
        for kind, hosts, leaves in (
            (scheme.IN_BAND, nodes, in_band),
            (scheme.NODE_STORAGE, 0 if spec.storage.on_infiniband else nodes, storage),
            (scheme.SWITCHES, switches[pod], oob),
            (scheme.BMCS, nodes * len(room.bmc_ports) + arms * (not room.arm_subnet_size), oob),
            (scheme.ARM_SIDES, arms * bool(room.arm_subnet_size), oob),
            (scheme.HOSTS, nodes, oob),
            (scheme.RACK_PARTS, racks * room.rack_ports, oob),
        ):
            if hosts:
                own = hosts + min(2 * hosts, max(2, leaves[pod])) + OVERHEAD
                yield Need(kind._replace(vlan=kind.vlan_of(compute)), pod, kind.id(pod), own)


def _shared(shape: Shape) -> Iterator[Need]:
    spec = shape.spec
    hosts: Counter[tuple[scheme.SharedSubnets, int]] = Counter()
    for kind, place in _shared_hosts(shape):
        hosts[kind, kind.block(place)] += 1
    oob = _leaves(shape.oob)
    for (kind, block), count in hosts.items():
        if kind.network is Network.OOB:
            switches = min(count, oob[0] + oob[1] + 2 * len(spec.groups[1:]))
        else:
            fabric = (kind.network is Network.STORAGE and shape.storage) or shape.north_south
            assert fabric.services is not None
            switches = min(
                2 * count,
                max(2 * len(fabric.services.border or fabric.services.pairs), _leaves(fabric)[0]),
            )
        own = count + switches + scheme.kept_in(kind, spec.site) + OVERHEAD
        yield Need(kind.in_block(block), 0, kind.id(block), own)
    if spec.site.uplink.routing == "static":
        block = scheme.FIREWALLS.block(0)
        own = 0 if spec.site.uplink.subnet else _FIREWALLS + OVERHEAD
        yield Need(scheme.FIREWALLS.in_block(block), 0, scheme.FIREWALLS.id(block), own)


def _shared_hosts(shape: Shape) -> Iterator[tuple[scheme.SharedSubnets, int]]:
    spec = shape.spec
    on_ethernet = not spec.storage.on_infiniband
    for group in spec.support:
        kinds = [scheme.SUPPORT_IN_BAND, scheme.SUPPORT_HOSTS, scheme.SUPPORT_BMCS]
        kinds += [scheme.ADMIN] * group.admin
        kinds += [scheme.SUPPORT_STORAGE] * (group.mounts_storage and on_ethernet)
        yield from ((kind, 0) for kind in kinds for _ in range(group.count or 0))
    for group in spec.storage.groups:
        kinds = [scheme.STORAGE_BMCS] * len(group.appliance.management)
        if group.network is Network.NORTH_SOUTH:
            kinds.append(scheme.STORAGE_IN_BAND)
        elif on_ethernet:
            kinds.append(scheme.STORAGE_SERVERS)
        numbers = shape.servers.storage_numbers(group)
        yield from ((kind, number) for kind in kinds for number in numbers)
    yield from ((scheme.SHARED_SWITCHES, scheme.edge_place(n)) for n in range(shape.edges))
    for fabric in shape.fabrics:
        for run in (run for run in fabric.clos.runs() if not run.pod):
            places = (switch_place(fabric, run.series, n) for n in run.numbers)
            yield from ((scheme.SHARED_SWITCHES, place) for place in places)


def ipoib_storage_ports(shape: Shape) -> int:
    fabric = shape.spec.storage.fabric
    assert fabric is not None
    shared = sum(len(shape.servers.of(group)) * group.ports for group in fabric.groups)
    return sum(node_storage_ports(shape.spec).values()) + shared + OVERHEAD


def node_storage_ports(spec: SiteSpec) -> dict[int, int]:
    """By the number of each compute group."""
    assert spec.storage.fabric is not None
    nodes = spec.storage.fabric.nodes
    return {
        c.number: c.design_slots * nodes[c.number].adapters[Network.STORAGE].ports
        for c in spec.groups
    }
