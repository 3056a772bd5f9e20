"""The site is numbered as the operator's alone, and each tenant's nodes are then taken out of it.

A tenant's numbers follow from its id, its own nodes and the lock, and never from another tenant.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain

from aifactory_iac.common.addresses import Prefix
from aifactory_iac.common.errors import KeyPath
from aifactory_iac.common.networks import Role
from aifactory_iac.plan import (
    Address,
    AddressKind,
    Attachment,
    Cable,
    Device,
    FullSize,
    Network,
    Subnet,
    SubnetKind,
    Tenant,
    Today,
    Vrf,
    VrfName,
)
from aifactory_iac.plan.moves import OverlayStage
from aifactory_iac.plan.tenants import GuardedPorts
from aifactory_iac.planner.addressing import AddressSpace
from aifactory_iac.planner.growth import in_use, subnets_of
from aifactory_iac.planner.lock.holding import Holding
from aifactory_iac.planner.lock.tenants import LockedTenants
from aifactory_iac.planner.positions import Position, Positions
from aifactory_iac.planner.shape import Shape
from aifactory_iac.planner.tenants.addresses import BlockFullError, Leg, Numbered, TenantNetwork
from aifactory_iac.planner.tenants.blocks import TenantBlocks
from aifactory_iac.planner.tenants.management import (
    LINK_LENGTH,
    guarded_ports,
    management_links,
    operators_prefixes,
    pod_blocks,
)
from aifactory_iac.planner.tenants.members import Members, scheduler_of, service_addresses
from aifactory_iac.planner.tenants.subnets import subnet_id
from aifactory_iac.planner.tenants.uplinks import Uplinks, shares
from aifactory_iac.planner.tenants.vlans import Vlans
from aifactory_iac.planner.wiring import Wiring
from aifactory_iac.site.sections.tenants import Tenant as Wanted


def share_out(
    held: Holding,
    locked: LockedTenants,
    stage: OverlayStage,
    shape: Shape,
    positions: Positions,
    wiring: Wiring,
    space: AddressSpace,
    full_size: FullSize,
    due: Today,
) -> tuple[tuple[Tenant, ...], Today, GuardedPorts]:
    """The tenants in the order of their ids, and the site with their numbers in it.

    Before the rails' last stage there are none, but what is wrong with them is already refused.
    """
    if shape.spec.site.tenants:
        # A lock may hold numbers that no draft has, and locking a draft must not change its output.
        held.departs = True
        sharing = _Sharing(held, locked, shape, positions, wiring, space, full_size, due)
        tenants = tuple(sharing.tenant(key, wanted) for key, wanted in sharing.wanted)
        shared = sharing.site(tenants)
        if stage is OverlayStage.DONE:
            return tenants, shared, guarded_ports(positions, sharing.pod_blocks, shared)
    return (), _in_overlay(due) if stage else due, GuardedPorts({}, ())


def _in_overlay(due: Today) -> Today:
    """A site without tenants, with its rails where they would be if it had some."""
    addresses = tuple(_readdressed(due.addresses, {}, {}))
    return replace(due, addresses=addresses, subnets=subnets_of(addresses, beside=due.subnets))


class _Sharing:
    def __init__(
        self,
        held: Holding,
        locked: LockedTenants,
        shape: Shape,
        positions: Positions,
        wiring: Wiring,
        space: AddressSpace,
        full_size: FullSize,
        due: Today,
    ) -> None:
        self._held, self._locked, self._space, self._due = held, locked, space, due
        site = shape.spec.site
        self._site, self._positions = site, {own.name: own for own in positions}
        keyed = ((("tenants", index), tenant) for index, tenant in enumerate(site.tenants))
        self.wanted: list[tuple[KeyPath, Wanted]] = sorted(keyed, key=lambda own: own[1].id)
        self._members = Members(shape.spec, full_size.devices)
        self._owner = owner = self._members.tenant_of
        self._devices = tuple(
            d._replace(tenant=owner[d.name].name) if d.name in owner else d for d in due.devices
        )
        self._nodes: dict[str, list[Device]] = defaultdict(list)
        for node in (device for device in self._devices if device.role is Role.NODE):
            self._nodes[node.tenant].append(node)
        self._shares = shares(shape.spec, full_size.devices, owner)

        operators = {*space.subnets.values(), *(s for s in due.subnets if s.prefix.length < 31)}
        self._taken = operators_prefixes(site, space, due)
        self.pod_blocks = pod_blocks(shape.spec, space.prefixes[Network.OOB], self._taken)
        self._absent = {name.strip().lower() for name in site.absent}
        vrfs = map(space.numbers.vrf, space.numbers.vrfs_of(shape))
        self._vlans = Vlans(site, operators, vrfs)
        here = {device.name for device in due.devices}
        due_uplinks = [u for u in wiring.uplinks if {u.edge.name, u.cable.a_device} <= here]
        self._uplinks = Uplinks(due_uplinks, len(wiring.uplinks))
        self._numbered = {a.device for a in due.addresses if a.subnet.kind is SubnetKind.UPLINK}
        self._firewalls = [a for a in due.attachments if a.untagged.kind is SubnetKind.FIREWALLS]
        self._services = service_addresses(due)
        self._legs = self._find_legs()
        networks = [Network.NORTH_SOUTH]
        if not shape.spec.storage.on_infiniband:
            networks.append(Network.STORAGE)
        self._blocks = {n: TenantBlocks(site, n, space.prefixes[n], self._taken) for n in networks}
        self._kept = dict(self._keep_blocks())
        self._results: list[Numbered] = []

    def tenant(self, key: KeyPath, wanted: Wanted) -> Tenant:
        row, nodes = self._locked.row(wanted.id), self._nodes[wanted.name]
        vlans, uplinks = self._vlans.take(key, wanted, row.vlans), self._uplinks_of(key, wanted)
        blocks, firewall = {}, 0
        for network in self._blocks:
            is_border = network is Network.NORTH_SOUTH
            numbered = [c for c in uplinks if is_border and c.b_device in self._numbered]
            legs, firewalls = self._legs[wanted.name, network], self._firewalls if is_border else []
            own = TenantNetwork(
                wanted, vlans, network, legs, numbered, firewalls, self._positions, self._locked
            )
            blocks[network], result = self._place(key, own)
            self._results.append(result)
            firewall = firewall or result.firewall
        reaches = tuple(sorted(set(wanted.reaches)))
        return Tenant(
            name=wanted.name,
            id=wanted.id,
            key=key,
            nodes=tuple(nodes),
            vrf=Vrf(wanted.vrf, vlans.vrf, vni=vlans.vrf),
            vlans=vlans,
            blocks=blocks,
            uplinks=uplinks,
            uplinks_due=wanted.uplinks or self._share_of(wanted),
            firewall=firewall,
            reaches=reaches,
            shared=tuple(address for group in reaches for address in self._services[group]),
            scheduler=scheduler_of(self._site, wanted),
            controllers=self._controllers(key, wanted, nodes),
        )

    def site(self, tenants: Sequence[Tenant]) -> Today:
        due, owner = self._due, self._owner
        hosts = {end: new for result in self._results for end, new in result.hosts.items()}
        ports = {
            self._positions[cable.a_device]: cable
            for cable in (a.links[0] for a in due.attachments if _is_hosts_port(a))
            if cable.a_device in owner
        }
        links = list(self._management(ports))
        hosts |= {(a.device, Network.OOB): a for a in links if a.kind is AddressKind.HOST}
        firewalls = tuple(result.firewalls for result in self._results if result.firewalls)
        attachments = tuple(self._attachments(hosts, firewalls))
        vrfs = {node.name: tenant.vrf.name for tenant in tenants for node in tenant.nodes}
        operators = in_use(
            _readdressed(due.addresses, hosts, vrfs), due.devices, due.cables, attachments
        )
        others = chain(*(result.others for result in self._results))
        addresses = (*operators, *others, *(a for a in links if a.kind is AddressKind.LINK))
        # A subnet that all its nodes have left waits for their return.
        subnets = subnets_of(addresses, beside=(subnet for subnet in due.subnets if subnet.id))
        return replace(
            due,
            devices=self._devices,
            subnets=subnets,
            addresses=addresses,
            attachments=attachments,
        )

    def _find_legs(self) -> dict[tuple[str, Network], list[Leg]]:
        bonds = {
            (bond.links[0].a_device, subnet): bond
            for bond in self._due.attachments
            if bond.segment
            for subnet in (bond.untagged, *bond.tagged)
        }
        legs: dict[tuple[str, Network], list[Leg]] = defaultdict(list)
        for address in self._due.addresses:
            if address.subnet.kind is SubnetKind.NODES and (own := self._owner.get(address.device)):
                bond = bonds[address.device, address.subnet]
                legs[own.name, address.subnet.network].append((address, bond))
        return legs

    def _keep_blocks(self) -> Iterator[tuple[tuple[int, Network], Prefix]]:
        for _, wanted in self.wanted:
            for network, block in self._locked.row(wanted.id).blocks.items():
                if network in self._blocks and self._blocks[network].can_keep(block):
                    yield (wanted.id, network), self._blocks[network].claim(wanted, block)

    def _place(self, key: KeyPath, own: TenantNetwork) -> tuple[Prefix, Numbered]:
        """A locked block doubles where it must. Only a lock lets a tenant stray from its id's."""
        blocks, needed = self._blocks[own.network], own.needed
        choices: Iterable[Prefix] = [blocks.formula(own.tenant.id, needed)]
        if kept := self._kept.get((own.tenant.id, own.network)):
            blocks.release(kept)
            wider = (Prefix.around(kept.first, length) for length in range(kept.length, 0, -1))
            choices = chain(wider, choices)
        if self._held.lock.tenants:
            choices = chain(choices, blocks.elsewhere(needed))
        for block in filter(blocks.can_keep, choices):
            with suppress(BlockFullError):
                result = own.number(block)
                return blocks.claim(own.tenant, block), result
        raise blocks.refusal(key, own.tenant, needed)

    def _uplinks_of(self, key: KeyPath, wanted: Wanted) -> tuple[Cable, ...]:
        uplinks, every = self._uplinks, self._uplinks.by_label
        if self._firewalls:
            return tuple(every.values())
        if (wanted.uplinks or 0) > len(every):
            cause = f"the site has only {len(every)} uplinks"
            raise self._site.error((*key, "uplinks"), cause, "Use fewer, or raise `uplink.links`.")
        ends = (label.partition(":") for label in self._locked.row(wanted.id).uplinks)
        labels = dict.fromkeys(
            f"{self._locked.name(name)}:{port.lower()}" for name, _, port in ends
        )
        kept = [every[label] for label in labels if label in every]
        links = len(kept) + len(kept) % 2
        # A move within its pods must change no switch but the node's own.
        if not kept or self._enters_a_pod(wanted):
            links = max(links, self._share_of(wanted))
        return uplinks.choose(wanted.id, wanted.uplinks or links, kept)

    def _share_of(self, tenant: Wanted) -> int:
        return self._uplinks.share(self._shares.get(tenant.name, 0))

    def _enters_a_pod(self, tenant: Wanted) -> bool:
        pods: dict[int, list[Address]] = defaultdict(list)
        for address, bond in self._legs[tenant.name, Network.NORTH_SOUTH]:
            pods[self._positions[bond.links[0].b_device].pod].append(address)
        return not all(
            self._locked.subnets(subnet_id(Network.NORTH_SOUTH, tenant.id, pod))
            or self._locked.subnets_around(hosts, tenant.vrf)
            for pod, hosts in pods.items()
        )

    def _controllers(self, key: KeyPath, wanted: Wanted, nodes: list[Device]) -> tuple[Device, ...]:
        own = {node.name: node for node in nodes if node.name.lower() not in self._absent}
        named = list(self._members.controllers(key, wanted))
        locked = map(self._locked.name, self._locked.row(wanted.id).controllers)
        names = [name for name in dict.fromkeys(named or locked) if name in own] or list(own)[:1]
        has_cluster = scheduler_of(self._site, wanted) != "none"
        return tuple(own[name] for name in names if has_cluster)

    def _management(self, ports: Mapping[Position, Cable]) -> Iterator[Address]:
        pool, locked = self._space.prefixes[Network.OOB], {}
        blank = Subnet(Network.OOB, SubnetKind.TENANT_MANAGEMENT, "", "", pool)
        for node, cable in ports.items():
            row = self._locked.address(Address(node.name, cable.a_port, AddressKind.HOST, 0, blank))
            if row[1] == LINK_LENGTH:
                locked[node] = Prefix.around(*row)
        return management_links(self._site, pool, self._taken, self.pod_blocks, ports, locked)

    def _attachments(
        self, hosts: Mapping[tuple[str, Network], Address], firewalls: tuple[Subnet, ...]
    ) -> Iterator[Attachment]:
        """The site's own VLANs are for the operator's nodes alone."""
        for own in self._due.attachments:
            node = own.links[0].a_device
            if own.untagged.kind is SubnetKind.FIREWALLS:
                yield own._replace(tagged=firewalls)
            elif node in self._owner and own.untagged.kind is SubnetKind.NODES:
                planned = (s for s in (own.untagged, *own.tagged) if s.kind is SubnetKind.NODES)
                untagged, *tagged = (hosts[node, subnet.network].subnet for subnet in planned)
                yield own._replace(untagged=untagged, tagged=tuple(tagged))
            elif not (node in self._owner and _is_hosts_port(own)):
                yield own


def _is_hosts_port(attachment: Attachment) -> bool:
    return attachment.untagged.kind is SubnetKind.NODE_HOSTS


def _readdressed(
    addresses: Sequence[Address],
    hosts: Mapping[tuple[str, Network], Address],
    vrfs: Mapping[str, str],
) -> Iterator[Address]:
    """The underlay is for tunnels alone, so the operator's rails too leave it, for the VRF GPU."""
    rail, host = SubnetKind.RAIL, AddressKind.HOST
    rails = {
        a.ip // 2: a.subnet._replace(vrf=vrfs.get(a.device, VrfName.GPU))
        for a in addresses
        if a.subnet.kind is rail and a.kind is host and not a.subnet.vlan
    }
    for address in addresses:
        subnet = address.subnet
        if subnet.kind is rail and not subnet.vlan:
            yield address._replace(subnet=rails[address.ip // 2])
        elif subnet.kind in (SubnetKind.NODES, SubnetKind.NODE_HOSTS):
            yield hosts.get((address.device, subnet.network), address)
        else:
            yield address
