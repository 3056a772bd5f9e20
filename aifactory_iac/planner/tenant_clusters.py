"""Each tenant's own Slurm or Kubernetes, and the name servers that it can reach."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from aifactory_iac.common.addresses import Prefix
from aifactory_iac.common.wording import counted
from aifactory_iac.plan import KubernetesCluster, SlurmCluster, Subnet, Tenant, Today
from aifactory_iac.plan.clusters import is_in_band
from aifactory_iac.planner.schedulers import node_prefix_length, usual_ranges
from aifactory_iac.planner.tenants.subnets import KEPT
from aifactory_iac.site import Site
from aifactory_iac.site.spec import SiteSpec

_MOST_ADMIN_SERVERS = 2


def with_clusters(spec: SiteSpec, tenants: Sequence[Tenant], today: Today) -> Iterator[Tenant]:
    if not tenants:
        return
    site, ranges = spec.site, usual_ranges(spec)
    subnets = {a.device: a.subnet for a in today.addresses if is_in_band(a.subnet)}
    admins = {device.name for device in today.devices if device.admin}
    inside = {address.ip for address in today.addresses} if site.services.dns else set()
    for tenant in tenants:
        slurm = kubernetes = None
        if tenant.controllers and tenant.scheduler == "slurm":
            slurm = SlurmCluster(tenant.controllers, tenant.controllers[:1], tenant.nodes)
        elif tenant.controllers and tenant.scheduler == "kubernetes":
            kubernetes = _kubernetes(site, tenant, subnets, *ranges)
        dns = _name_servers(site, tenant, inside, admins)
        yield replace(tenant, dns=dns, slurm=slurm, kubernetes=kubernetes)


def _kubernetes(
    site: Site, tenant: Tenant, subnets: Mapping[str, Subnet], pods: Prefix, services: Prefix
) -> KubernetesCluster:
    """The API and the load balancers have the addresses that follow the gateway."""
    first, *others = names = tuple(node.name for node in tenant.controllers)
    home = subnets[first]
    for name in (name for name in others if subnets[name].vni != home.vni):
        cause = f"{first} and {name} are in different pods, and cannot share the API's address"
        raise site.error((*tenant.key, "controllers"), cause, "Choose nodes of one pod.")
    api, *_ = kept = range(home.gateway + 1, home.gateway + 1 + KEPT)
    length = node_prefix_length(site, pods, len(tenant.nodes))
    return KubernetesCluster(names, pods, length, services, api, kept[1:])


def _name_servers(
    site: Site, tenant: Tenant, inside: set[int], admins: set[str]
) -> tuple[int, ...]:
    """Those outside the site are behind its uplinks. Those inside answer only where shared."""
    shared = {address.ip for address in tenant.shared}
    named = [ip for ip in site.services.dns if ip in shared or ip not in inside]
    stand_ins = [address.ip for address in tenant.shared if address.device in admins]
    return tuple(named or stand_ins[:_MOST_ADMIN_SERVERS])


def tenant_warnings(spec: SiteSpec, tenants: Sequence[Tenant]) -> Iterator[str]:
    yield from _name_server_warnings(tenants)
    yield from _dpu_warnings(spec, tenants)


def _name_server_warnings(tenants: Sequence[Tenant]) -> Iterator[str]:
    if without := [tenant for tenant in tenants if tenant.controllers and not tenant.dns]:
        others = f" and {counted(len(without) - 1, 'other tenant')}" if without[1:] else ""
        yield (
            f"the nodes of {without[0].name}{others} reach no name server to install packages with:"
            " set `services.dns`, or put the admin servers in `reaches`"
        )


def _dpu_warnings(spec: SiteSpec, tenants: Sequence[Tenant]) -> Iterator[str]:
    """A BlueField's Arm side shares the port of the card's BMC, among the other controllers."""
    rented = {node.compute for tenant in tenants for node in tenant.nodes}
    for compute in (own for own in spec.groups if own.name in rented):
        if any(card.bmc for card in compute.bond_cards) and not compute.dpus.zero_trust:
            where = f" in the group {compute.name}" if spec.site.compute else ""
            yield (
                "root on a tenant's node can take over its BlueField, which is cabled to OOB:"
                f" set `dpus.zero_trust`{where}"
            )
