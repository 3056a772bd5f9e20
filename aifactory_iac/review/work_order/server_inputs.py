"""All that a server's netplan is made from. Where that stays the same, so does the netplan.

The tests make netplans from these inputs alone, so they fail if one comes to read more.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from aifactory_iac.common.addresses import Prefix
from aifactory_iac.plan import Address, Attachment, Cable, Device, Network, Plan, Role, Subnet
from aifactory_iac.plan.records import Rail
from aifactory_iac.site.compute import ArmSide


class SiteInputs(NamedTuple):
    rails: Mapping[str, tuple[Rail, ...]]
    pools: dict[Network, Prefix]
    admins: list[Address]
    admins_subnets: list[Subnet]
    dns: dict[str, Sequence[int]]
    """By tenant. The operator has no name."""
    domain: str | None
    extra_vlans: list[int]


class ServerInputs(NamedTuple):
    device: Device
    cables: list[Cable]
    addresses: list[Address]
    attachments: list[Attachment]
    scheduler: str
    arm_sides: tuple[ArmSide, ...]


def site_inputs(plan: Plan) -> SiteInputs:
    admins = [own for server in plan.admin_servers for own in plan.addresses_of[server.name]]
    subnets = {address.subnet for address in admins}
    return SiteInputs(
        plan.rails,
        {use.network: use.prefix for use in plan.pools},
        admins,
        [subnet for subnet in plan.subnets if subnet in subnets],
        {"": plan.site.services.dns} | {tenant.name: tenant.dns for tenant in plan.tenants},
        plan.services.domain,
        [vlan.id for vlan in plan.site.vlans.extra],
    )


def server_inputs(plan: Plan) -> Iterator[ServerInputs]:
    """An admin server has routes to the whole site, and is left out."""
    attachments = defaultdict(list)
    for attachment in (own for own in plan.attachments if own.segment or own.tagged):
        attachments[attachment.links[0].a_device].append(attachment)
    for server in (own for own in plan.devices if own.role.is_server and not own.admin):
        yield ServerInputs(
            server,
            plan.cables_of[server.name],
            plan.addresses_of[server.name],
            attachments[server.name],
            plan.scheduler_of(server) if server.role is Role.NODE else "",
            plan.arm_sides_of(server),
        )


def with_same_netplan(old: Plan, new: Plan) -> set[str]:
    """Of the devices at the far ends, a netplan reads only whether they are InfiniBand's."""
    before, after = ({own.name for own in p.switches if own.is_infiniband} for p in (old, new))
    is_converted = (before ^ after) & old.device.keys() & new.device.keys()
    if is_converted or site_inputs(old) != site_inputs(new):
        return set()
    earlier = {own.device.name: own for own in server_inputs(old)}
    return {own.device.name for own in server_inputs(new) if own == earlier.get(own.device.name)}
