"""What the provisioning server knows of the site: who is on which port, and who starts how."""

from collections.abc import Iterator, Mapping

from netaddr import valid_ipv4

from aifactory_iac.common.addresses import dotted_quad
from aifactory_iac.common.snippets import Identity
from aifactory_iac.intent.admin import dns_servers, names, ntp_servers, senders
from aifactory_iac.intent.controllers import trays
from aifactory_iac.intent.nvue.acls import first_login
from aifactory_iac.intent.ztp import Reservation, Start, guarded_reservations, reservations, starts
from aifactory_iac.outputs.files import File
from aifactory_iac.outputs.yaml_text import HEADING, dump
from aifactory_iac.plan import Address, AddressKind, Cable, Plan, Subnet, SubnetKind, VrfName
from aifactory_iac.plan.releases import release_of


def files(plan: Plan) -> Iterator[File]:
    planned = list(reservations(plan))
    every = [*planned, *guarded_reservations(plan, planned)]
    dnsmasq = (*_dnsmasq(plan, every), *_by_mac(every, plan.identities.macs))
    yield File("provisioning/dnsmasq.conf", HEADING + "\n".join([*dnsmasq, ""]))
    yield File("provisioning/ztp.csv", "\n".join([*_ztp(plan), ""]))
    yield File("provisioning/switch-ids.csv", "\n".join([*_identities(plan), ""]))
    yield File("provisioning/servers.conf", HEADING + "".join(_servers(every)))
    yield File("provisioning/first-login.yaml", dump([{"set": first_login(plan)}], HEADING))
    yield from _nvlink_trays(plan)


def _dnsmasq(plan: Plan, planned: list[Reservation]) -> Iterator[str]:
    """dnsmasq reserves only by MAC, so a port gets a range of one address that it alone fits.

    Leases never end: a renewal bypasses the relay, and without option 82 it would be refused.
    """
    arms = dict(_arm_sides(plan, planned))
    addresses = (*(address for _, address in planned), *arms.values())
    subnets = {subnet: _tag_and_mask(subnet) for subnet in {a.subnet: None for a in addresses}}
    yield "\n# Option 82 names the leaf and the port."
    for leaf in {cable.b_device: None for cable, _ in planned}:
        yield f"dhcp-remoteid=set:{leaf},{leaf}"
    for port in {cable.b_port: None for cable, _ in planned}:
        yield f"dhcp-circuitid=set:{port},{port}"
        yield f"tag-if=set:front-port,tag:{port}"

    yield "\n# The subnets, which also serve reservations by MAC."
    for subnet, (tag, mask) in subnets.items():
        yield f"dhcp-range=set:{tag},{dotted_quad(subnet.prefix.first)},static,{mask},infinite"
        yield f"dhcp-option=tag:{tag},option:router,{dotted_quad(subnet.gateway)}"
        yield from _services(plan, subnet, tag)

    yield from _shared_vlans(plan)

    def lease(place: str, address: Address) -> str:
        (tag, mask), ip = subnets[address.subnet], dotted_quad(address.ip)
        label = f"{address.device}:{address.interface}"
        return f"dhcp-range={place},set:{tag},{ip},{ip},{mask},infinite # {label}"

    yield "\n# The ports. A DPU's Arm side shares its BMC's, and is told by its vendor class."
    yield "dhcp-vendorclass=set:arm,NVIDIA/BF/OOB"
    for cable, address in planned:
        place = f"tag:{cable.b_device},tag:{cable.b_port}"
        yield lease(f"{place},tag:!arm", address)
        if cable in arms:
            yield lease(f"{place},tag:arm", arms[cable])


def _arm_sides(plan: Plan, planned: list[Reservation]) -> Iterator[tuple[Cable, Address]]:
    for cable, _ in planned:
        for side in plan.arm_sides_of(plan.device[cable.a_device]):
            if side.bmc == cable.a_port:
                yield cable, plan.oob_address(cable.a_device, side.interface)


def _shared_vlans(plan: Plan) -> Iterator[str]:
    """A leaf relays from either of its addresses in a VLAN that has two subnets."""
    others = {**plan.secondary_subnets, **{a: b for b, a in plan.secondary_subnets.items()}}
    for address in plan.addresses if others else ():
        if address.kind is AddressKind.LINK and (other := others.get(address.subnet)):
            yield f"shared-network={dotted_quad(address.ip)},{dotted_quad(other.prefix.first)}"


def _services(plan: Plan, subnet: Subnet, tag: str) -> Iterator[str]:
    """Left alone, dnsmasq would name only itself, and a lease outlives the server that gave it."""
    # A tenant's node gets none, since the admin servers know the name of every other.
    dns = () if subnet.kind is SubnetKind.TENANT_MANAGEMENT else dns_servers(plan, subnet.vrf)
    yield ",".join([f"dhcp-option=tag:{tag},option:dns-server", *dns])
    # The option takes no names.
    if ntp := list(filter(valid_ipv4, ntp_servers(plan, subnet.vrf))):
        yield f"dhcp-option=tag:{tag},option:ntp-server,{','.join(ntp)}"


def _by_mac(planned: list[Reservation], macs: Mapping[tuple[str, str], str]) -> Iterator[str]:
    if macs:
        yield "\n# The MACs of the vendors' sheets."
        for cable, address in planned:
            if mac := macs.get((cable.a_device, cable.a_port)):
                yield f"dhcp-host={mac},{dotted_quad(address.ip)} # {cable.label}"


def _tag_and_mask(subnet: Subnet) -> tuple[str, str]:
    return f"net-{dotted_quad(subnet.prefix.first)}", str(subnet.prefix.cidr.netmask)


def _ztp(plan: Plan) -> Iterator[str]:
    """A switch finds its row by the address that it was given."""

    def image(name: str) -> str:
        release = release_of(plan.site, plan.device[name]).number
        return f"{release},{plan.site.releases.image(release)}"

    yield "address,switch,start,carries_oob,release,image"
    for leaf, ip in plan.bootstrap_leases.values():
        yield f"{dotted_quad(ip)},{leaf},{Start.FRONT_PANEL},yes,{image(leaf)}"
    carriers = starts(plan)
    for name in {**carriers, **dict.fromkeys(switch.name for switch in plan.ethernet_switches)}:
        start = Start.USB if carriers.get(name) is Start.USB else Start.RELAY
        ip = plan.oob_address(name, plan.device[name].own_port).ip
        carries_oob = "yes" if name in carriers else "no"
        yield f"{dotted_quad(ip)},{name},{start},{carries_oob},{image(name)}"


def _identities(plan: Plan) -> Iterator[str]:
    """What each switch's password is derived for."""
    yield "switch,identity"
    for switch in plan.ethernet_switches:
        yield f"{switch.name},{Identity(plan.slug, switch.id).label}"


def _servers(planned: list[Reservation]) -> Iterator[str]:
    """For nginx's `geo`: which server asks for its cloud-init seed."""
    for cable, address in planned:
        if address.subnet.vrf == VrfName.HOSTS:
            yield f"{dotted_quad(address.ip)} {cable.a_device};\n"


def name_files(plan: Plan) -> Iterator[File]:
    yield File("provisioning/hosts", HEADING + "".join(_hosts(plan)))
    yield File("provisioning/log-senders.json", _lookup_table(plan))


def _hosts(plan: Plan) -> Iterator[str]:
    """The first name of a line is the answer to a reverse lookup."""
    domain = plan.services.domain
    for ip, name in names(plan):
        yield f"{dotted_quad(ip)} {f'{name}.{domain} ' if domain else ''}{name}\n"


def _lookup_table(plan: Plan) -> str:
    """As rsyslog takes it. A sender's own words never choose its file."""
    rows = (f'{{"index": "{dotted_quad(ip)}", "value": "{name}"}}' for ip, name in senders(plan))
    table = ",\n".join(rows)
    return f'{{"version": 1, "type": "string", "nomatch": "_unknown", "table": [\n{table}\n]}}\n'


def _nvlink_trays(plan: Plan) -> Iterator[File]:
    """NVOS asks on all of its management ports, and goes on with the first that is answered."""
    rows = [
        f"{dotted_quad(plan.oob_address(tray.name, port).ip)},{tray.name},{tray.id}\n"
        for tray in trays(plan)
        for port, kind in tray.management.items()
        if kind == "host"
    ]
    if rows:
        yield File("provisioning/nvlink-trays.csv", "".join(["address,tray,id\n", *rows]))
