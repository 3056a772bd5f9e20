"""What a tenant is handed: a sheet, its addresses and an inventory. None tells of another."""

from collections.abc import Iterable, Iterator

from aifactory_iac.common.addresses import dotted_quad
from aifactory_iac.common.pkeys import tenant_pkey
from aifactory_iac.common.trees import Tree
from aifactory_iac.intent.slurm import by_rack, in_band_address
from aifactory_iac.intent.tenants import time_servers
from aifactory_iac.outputs.clusters import tenant_folder
from aifactory_iac.outputs.files import File
from aifactory_iac.outputs.slurm import hostlist
from aifactory_iac.outputs.yaml_text import HEADING, dump
from aifactory_iac.plan import Address, Cable, Device, Network, Plan, SubnetKind, Tenant, VrfName
from aifactory_iac.plan.partitions import storage_children

Row = Iterable[object]


def files(plan: Plan) -> Iterator[File]:
    for tenant in plan.tenants:
        folder = tenant_folder(tenant)
        yield File(f"{folder}/README.md", "\n\n".join(_sheet(plan, tenant)) + "\n")
        yield File(f"{folder}/addresses.csv", "".join(_address_lines(plan, tenant)))
        yield File(f"{folder}/inventory.yml", dump(_inventory(plan, tenant), HEADING))


def _inventory(plan: Plan, tenant: Tenant) -> Tree:
    def named(nodes: Iterable[Device]) -> Tree:
        return {"hosts": {node.name: {} for node in nodes}}

    hosts = {
        node.name: {
            "ansible_host": in_band_address(plan, node),
            "aifactory_model": node.model,
            "aifactory_rack": node.rack,
        }
        for node in tenant.nodes
    }
    groups: Tree = {"nodes": {"hosts": hosts}}
    if cluster := tenant.slurm:
        groups["slurm_controllers"] = named(cluster.controllers)
        groups["slurm_logins"] = named(cluster.logins)
        groups["slurm_workers"] = named(cluster.workers)
    if tenant.kubernetes:
        groups["kubernetes_control_plane"] = named(tenant.controllers)
        groups["kubernetes_workers"] = named(tenant.nodes)
    return {"all": {"children": groups}}


def _addresses(plan: Plan, node: Device) -> Iterator[Address]:
    """Its BMC and its DPUs are the operator's."""
    return (a for a in plan.addresses_of[node.name] if a.subnet.vrf != VrfName.OOB)


def _address_lines(plan: Plan, tenant: Tenant) -> Iterator[str]:
    yield "node,interface,network,vlan,address,gateway\n"
    for node in tenant.nodes:
        for own in _addresses(plan, node):
            vlan, gateway = own.subnet.vlan or "", _written(own.subnet.gateway)
            yield f"{node.name},{own.interface},{own.subnet.network},{vlan},{own.cidr},{gateway}\n"


def _written(ip: int) -> str:
    return dotted_quad(ip) if ip else ""


def _table(heading: str, columns: str, rows: Iterable[Row]) -> Iterator[str]:
    """Nothing, if it has no rows."""
    if lines := [f"| {' | '.join(map(str, row))} |" for row in rows]:
        rule = "|---" * (columns.count("|") + 1) + "|"
        yield from (f"## {heading}", "\n".join([f"| {columns} |", rule, *lines]))


def _sheet(plan: Plan, tenant: Tenant) -> Iterator[str]:
    yield f"# Tenant {tenant.name} at {plan.slug}"
    yield (
        "`addresses.csv` lists every interface of your nodes, and `inventory.yml` is an Ansible"
        " inventory of them. The `mgmt` port of a node is the operator's way to it."
    )
    nodes = (
        (n.name, n.model, plan.compute_of(n).server.gpus, n.rack, in_band_address(plan, n))
        for n in tenant.nodes
    )
    yield from _table("Nodes", "node | model | GPUs | rack | in-band address", nodes)
    yield from _table("Cluster and services", "what | where", _services(plan, tenant))
    yield from _table("Prefixes", "network | prefix", tenant.blocks.items())
    yield from _table("Subnets", "network | VLAN | subnet | gateway", _subnets(plan, tenant))
    yield from _way_out(plan, tenant)
    yield from _table("Partitions", "fabric | partition | nodes", _partitions(plan, tenant))
    shared = (
        (a.device, plan.device[a.device].group, a.subnet.network, dotted_quad(a.ip))
        for a in tenant.shared
    )
    yield from _table("Shared servers", "server | group | network | address", shared)


def _services(plan: Plan, tenant: Tenant) -> Iterator[Row]:
    yield "scheduler", tenant.scheduler
    if tenant.controllers:
        yield "controllers", ", ".join(node.name for node in tenant.controllers)
    if cluster := tenant.kubernetes:
        yield "Kubernetes API", f"{dotted_quad(cluster.api_address)}:6443"
        yield "load balancers", ", ".join(map(dotted_quad, cluster.load_balancers))
        yield "pods", cluster.pod_subnet
        yield "services", cluster.service_subnet
    yield "DNS", ", ".join(map(dotted_quad, tenant.dns)) or "none"
    yield "NTP", ", ".join(time_servers(plan))


def _subnets(plan: Plan, tenant: Tenant) -> Iterator[Row]:
    subnets = {a.subnet: None for node in tenant.nodes for a in plan.addresses_of[node.name]}
    for own in (subnet for subnet in subnets if subnet.kind is SubnetKind.TENANT_NODES):
        yield own.network, own.vlan, own.prefix, dotted_quad(own.gateway)


def _way_out(plan: Plan, tenant: Tenant) -> Iterator[str]:
    tag, block = tenant.vlans.uplink, tenant.blocks[Network.NORTH_SOUTH]
    if not tenant.firewall:
        columns = "switch port | its address | its AS | router port | its address | its AS | MD5"
        yield from _table("Uplinks", columns, (_session(plan, tenant, c) for c in tenant.uplinks))
        yield f"Each link has a BGP session in VLAN {tag}, on which the site announces {block}."
        return
    links = ((cable.label, f"{cable.b_device}:{cable.b_port}") for cable in tenant.uplinks)
    yield from _table("Uplinks", "switch port | firewall port", links)
    addresses = plan.addresses_of[tenant.uplinks[0].b_device]
    subnet = next(a.subnet for a in addresses if a.ip == tenant.firewall)
    shared, gateway = dotted_quad(tenant.firewall), dotted_quad(subnet.gateway)
    yield (
        f"VLAN {tag} has the subnet {subnet.prefix}. The firewalls share {shared} there,"
        f" and route {block} to {gateway}."
    )


def _session(plan: Plan, tenant: Tenant, link: Cable) -> Row:
    def address(device: str, port: str) -> str:
        name = tenant.uplink_interface(port)
        return next(
            (a.cidr for a in plan.addresses_of[device] if a.interface == name), "unnumbered"
        )

    router = plan.routers[link.a_device]
    assert router.exit
    peer = next(peer for peer in router.exit.peers if peer.port == link.a_port)
    far = f"{link.b_device}:{link.b_port}", address(link.b_device, link.b_port), peer.asn or "any"
    md5 = "yes" if peer.password else "no"
    return link.label, address(link.a_device, link.a_port), router.asn, *far, md5


def _partitions(plan: Plan, tenant: Tenant) -> Iterator[Row]:
    def names(nodes: Iterable[Device]) -> str:
        return f"`{hostlist(node.name for node in nodes)}`"

    fabrics: dict[Network, dict[str, Device]] = {}
    for node in tenant.nodes:
        for cable in plan.cables_of[node.name] if plan.infiniband else ():
            if plan.device[cable.b_device].is_infiniband:
                fabrics.setdefault(cable.network, {})[node.name] = node
    for network, members in fabrics.items():
        yield f"InfiniBand {network}", f"key {tenant_pkey(tenant.id):#x}", names(members.values())
    children = (child for node in tenant.nodes for child in storage_children(plan, node))
    for pkey in sorted({child.pkey for child in children}):
        yield "InfiniBand storage", f"key {pkey:#x}, to shared servers", "all, as limited members"
    trays = (node for node in tenant.nodes if plan.compute_of(node).has_nvlink_racks)
    for rack, own in by_rack(trays).items():
        yield f"NVLink in {rack}", tenant.id, names(own)
