"""The Kubernetes cluster: its control plane, and its ranges."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from ipaddress import IPv4Address
from itertools import takewhile

from aifactory_iac.common.addresses import Prefix, dotted_quad, power_of_two
from aifactory_iac.plan import Device, KubernetesCluster, Subnet
from aifactory_iac.planner.addressing import Addressing, AddressSpace, scheme
from aifactory_iac.site import Blueprint, Site
from aifactory_iac.site.consistency import claimed_prefixes

# The first that is free is the default. No pool can hold the last ones, which Linux routes.
_POD_SUBNETS = ("10.192.0.0/10", "100.64.0.0/10", "10.0.0.0/10", "10.64.0.0/10", "240.0.0.0/10")
_SERVICE_SUBNETS = ("10.96.0.0/16", "172.30.0.0/16", "198.18.0.0/16", "240.64.0.0/16")
_NODE_LENGTH = 25
"""Room for the kubelet's 110 pods."""
# What kubeadm accepts.
_SHORTEST_POD_SUBNET = _NODE_LENGTH - 16
_SERVICE_LENGTHS = range(12, 29)

_CONTROL_PLANE = 3
_PAST_THE_HOSTS = scheme.FIRST_HOST + scheme.SHARED_HOSTS
_LOAD_BALANCERS = 16

_SUPPORTED_NODES = 5000
_NODES_IN_AN_ANNOTATION = 2000
"""A client-side apply copies each pool into an annotation of 256 KB at most."""


def plan_cluster(
    blueprint: Blueprint, devices: Sequence[Device], space: AddressSpace, book: Addressing
) -> KubernetesCluster | None:
    site = blueprint.site
    if site.scheduler != "kubernetes" and not site.kubernetes.units:
        return None
    control_plane = _control_plane(site, [d for d in devices if d.role == "support"])
    taken = list(_taken(blueprint))
    pods = site.kubernetes.pod_subnet or _first_free(_POD_SUBNETS, taken)
    taken.append(range(pods.first, pods.last + 1))
    services = site.kubernetes.service_subnet or _first_free(_SERVICE_SUBNETS, taken)
    if services.length not in _SERVICE_LENGTHS:
        remedy = f"Use a /{_SERVICE_LENGTHS[0]} to a /{_SERVICE_LENGTHS[-1]}."
        cause = f"kubeadm takes no /{services.length} for services"
        raise site.error(("kubernetes", "service_subnet"), cause, remedy)
    node_length = _node_length(site, pods, _workers(blueprint) + len(control_plane))
    api, load_balancers = _virtual(site, space.shared_subnet(scheme.SUPPORT_IN_BAND), book)
    return KubernetesCluster(control_plane, pods, node_length, services, api, load_balancers)


def cluster_advice(blueprint: Blueprint) -> Iterator[str]:
    workers = _workers(blueprint)
    routed = blueprint.site.east_west.addressing == "routed" and not blueprint.rails_on_infiniband
    if workers > _SUPPORTED_NODES:
        yield f"Kubernetes supports {_SUPPORTED_NODES:,} nodes in a cluster, not {workers:,}"
    if workers > _NODES_IN_AN_ANNOTATION and blueprint.planes and routed:
        yield f"with {workers:,} nodes, apply the Kubernetes manifests with `--server-side`"


def _workers(blueprint: Blueprint) -> int:
    """At `grow_to`."""
    units = map(blueprint.site.scheduler_of, range(1, blueprint.design_units + 1))
    return list(units).count("kubernetes") * blueprint.architecture.nodes_per_unit


def _control_plane(site: Site, support: list[Device]) -> tuple[str, ...]:
    group = site.kubernetes.control_plane
    if group is None:
        # The last ones, because Slurm's controllers take the first.
        servers = ([server for server in support if not server.admin] or support)[-_CONTROL_PLANE:]
    else:
        servers = [server for server in support if server.group == group]
    return tuple(server.name for server in servers)


def _taken(blueprint: Blueprint) -> Iterator[range]:
    """What a default must stay clear of. None of it depends on the site's size."""
    site, services = blueprint.site, blueprint.site.services
    yield from site.pools.reserved
    yield from (range(prefix.first, prefix.last + 1) for prefix in claimed_prefixes(blueprint))
    for server in (*services.dns, *services.ntp, *(server.host for server in services.syslog)):
        with suppress(ValueError):
            address = int(IPv4Address(server))
            yield range(address, address + 1)


def _first_free(choices: Sequence[str], taken: Sequence[range]) -> Prefix:
    for prefix in map(Prefix.parse, choices):
        if not any(other[0] <= prefix.last and prefix.first <= other[-1] for other in taken):
            break
    return prefix


def _node_length(site: Site, pods: Prefix, nodes: int) -> int:
    """A default that is too small gives each node less. The site's own choice is refused."""
    bits = power_of_two(nodes).bit_length() - 1
    longest = _NODE_LENGTH - bits
    if site.kubernetes.pod_subnet and not _SHORTEST_POD_SUBNET <= pods.length <= longest:
        cause = f"{pods} does not suit {nodes:,} nodes, each of which takes a /{_NODE_LENGTH}"
        remedy = f"Use a /{_SHORTEST_POD_SUBNET} to a /{longest}."
        raise site.error(("kubernetes", "pod_subnet"), cause, remedy)
    return max(_NODE_LENGTH, pods.length + bits)


def _virtual(site: Site, subnet: Subnet, book: Addressing) -> tuple[int, range]:
    """The API's address and the load balancers', which the control plane answers ARP for."""
    wanted, first = site.kubernetes, subnet.prefix.first
    owners = {a.ip: a.device for a in book.addresses if a.subnet is subnet}
    owners[subnet.gateway] = "the gateway"

    def claim(key: str, addresses: range) -> None:
        path = ("kubernetes", key)
        if not first < addresses[0] <= addresses[-1] < subnet.prefix.last:
            cause = f"this is not among the host addresses of {subnet.prefix}"
            raise site.error(path, cause, "Choose from there: the control plane is in that subnet.")
        for address in filter(owners.__contains__, addresses):
            cause = f"{dotted_quad(address)} belongs to {owners[address]}"
            raise site.error(path, cause, "Choose addresses that plan/addresses.csv does not list.")
        owners.update(dict.fromkeys(addresses, f"kubernetes.{key}"))

    def is_free(address: int) -> bool:
        return address not in owners

    if (api := wanted.api_address) is not None:
        claim("api_address", range(api, api + 1))
    if wanted.load_balancers:
        claim("load_balancers", wanted.load_balancers)
    usual = first + _PAST_THE_HOSTS
    if api is None:
        api = next(filter(is_free, range(usual, first, -1)), None)
        if api is None:
            cause = "this leaves no address for the API"
            raise site.error(("kubernetes", "load_balancers"), cause, "Set `api_address` too.")
    free = list(takewhile(is_free, range(usual + 1, usual + 1 + _LOAD_BALANCERS)))
    return api, wanted.load_balancers or range(usual + 1, usual + 1 + len(free))
