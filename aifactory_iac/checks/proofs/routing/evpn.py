"""EVPN carries each VRF and VLAN between the switches that have it."""

from collections.abc import Iterator

from aifactory_iac.checks.proofs.isolation.domains import vlan, vni
from aifactory_iac.checks.proofs.route_maps import Filter, is_inside, route_map
from aifactory_iac.checks.proofs.routing.bgp import EVPN, IPV4, instance, instance_off
from aifactory_iac.checks.proofs.routing.config import FinalConfig, Outage
from aifactory_iac.checks.results import NvuePath
from aifactory_iac.common.addresses import Prefix, dotted_quad
from aifactory_iac.common.trees import at
from aifactory_iac.intent.nvue.front_panel import BRIDGE
from aifactory_iac.plan import Purpose, Subnet, SubnetKind, Vrf, VrfName

_VXLAN = ("nve", "vxlan")


def evpn(reading: FinalConfig) -> Iterator[Outage]:
    router = reading.router
    if not router.evpn or not reading.is_on("router", "bgp"):
        return
    needed: list[NvuePath] = [("evpn",), (*instance(VrfName.DEFAULT), *EVPN)]
    needed += [_VXLAN] if router.vrfs else []
    if off := [(*path, "state") for path in needed if not reading.is_on(*path)]:
        message = f"`{' '.join(off[0][:-1])}` is off, so no VRF or VLAN gets past this switch."
        yield reading.outage("evpn-off", "", message, *off, dead=reading.ports_for(Purpose.FABRIC))
        return
    if router.vrfs:
        yield from _tunnels(reading)
    for vrf in router.vrfs:
        if vrf.name != VrfName.EXIT:
            yield from _routed(reading, vrf)
    addresses = reading.plan.addresses_of[reading.switch.name]
    subnets = dict.fromkeys(a.subnet for a in addresses if a.is_svi)
    joined = {join[1:] for join in reading.domains.joins()} if subnets else set()
    for subnet in subnets:
        if (vlan(subnet.vlan), vni(subnet.vni)) not in joined:
            message = f"VLAN {subnet.vlan} is not on VNI {subnet.vni}, as it is on other switches."
            path = ("bridge", "domain", BRIDGE, "vlan", str(subnet.vlan), "vni", str(subnet.vni))
            dead = reading.ports_on(subnet.vlan)
            yield reading.outage("no-vni", str(subnet.vlan), message, path, dead=dead)
        yield from _gateway(reading, subnet)
        for way in ("import", "export", "both"):
            targets = ("evpn", "vni", str(subnet.vni), "route-target", way)
            yield from _targets(reading, f"VLAN {subnet.vlan}", subnet.vni, targets)


def _tunnels(reading: FinalConfig) -> Iterator[Outage]:
    source, loopback = (*_VXLAN, "source", "address"), dotted_quad(reading.router.loopback)
    if (address := reading.value(*source, default="auto")) not in ("auto", loopback):
        message = f"its tunnels start at {address}, and other switches have a route to {loopback}."
        dead = reading.ports_for(Purpose.FABRIC)
        yield reading.outage("vxlan-source", "", message, source, dead=dead)
    flooding = (*_VXLAN, "flooding")
    has_peers = at(reading.config, *flooding).keys() & {"head-end-replication", "multicast-group"}
    if reading.attachments and not (reading.is_on(*flooding) and has_peers):
        message = "VXLAN flooding is off, so ARP and DHCP do not reach a VLAN's other switches."
        paths = ((*flooding, "state"), (*flooding, "head-end-replication"))
        yield reading.outage("flooding-off", "", message, *paths)
    if "down" in at(reading.interfaces, BRIDGE, "link", "state"):
        message, down = f"{BRIDGE} is set down.", ("interface", BRIDGE, "link", "state")
        yield reading.outage("port-down", BRIDGE, message, down, dead=reading.attachments)
    suppression = (*_VXLAN, "arp-nd-suppress")
    if reading.router.segment_mac and reading.value(*suppression) == "disabled":
        message = "ARP suppression is off, and EVPN multihoming requires it."
        yield reading.outage("no-arp-suppression", "", message, suppression)
    if reading.router.segment_mac and not reading.is_on("evpn", "multihoming"):
        message = "EVPN multihoming is off, so its bonds and its partner's are not one to a server."
        dead = [port for port, own in reading.attachments.items() if own.segment]
        path = ("evpn", "multihoming", "state")
        yield reading.outage("multihoming-off", "", message, path, dead=dead)


def _routed(reading: FinalConfig, vrf: Vrf) -> Iterator[Outage]:
    name, bgp, dead = vrf.name, instance(vrf.name), reading.ports_in(vrf.name)
    if stop := instance_off(reading, name, dead):
        yield stop
        return
    own, export = ("vrf", name, "evpn"), (*bgp, *IPV4, "route-export", "to-evpn")
    if not reading.is_on(*own) or str(vrf.vni) not in at(reading.config, *own, "vni"):
        message = f"VRF {name} is not on VNI {vrf.vni}, so it has no route to other switches."
        paths = ((*own, "state"), (*own, "vni", str(vrf.vni)))
        yield reading.outage("no-vni", name, message, *paths, dead=dead)
    relay = ("service", "dhcp-relay", name)
    own_subnets = (a.untagged for a in reading.attachments.values() if a.untagged.vrf == name)
    is_remote = (not s.prefix.holds(server) for s in own_subnets for server in vrf.dhcp_servers[:1])
    is_ours = "dhcp" not in reading.plan.site.managed_elsewhere
    if is_ours and any(is_remote) and not at(reading.config, *relay, "downstream-interface"):
        message = f"VRF {name} relays no DHCP, so its devices get no address when they boot."
        yield reading.outage("no-dhcp-relay", name, message, (*relay, "downstream-interface"))
    rules = route_map(reading.policy, used := reading.value(*export, "route-map"))
    if not reading.is_on(*export):
        message = f"VRF {name} does not export its routes to EVPN."
        yield reading.outage("not-exported", name, message, (*export, "state"), dead=dead)
    elif not (rules.permits_everything or _exports_the_tenants(reading, name, rules)):
        message = f"the route map {used} may keep routes of VRF {name} out of EVPN."
        yield reading.outage("not-exported", name, message, (*export, "route-map"))
    for way in (("route-import", "from-evpn"), ("route-export", "to-evpn")):
        yield from _targets(reading, f"VRF {name}", vrf.vni, (*bgp, *way, "route-target"))


def _exports_the_tenants(reading: FinalConfig, vrf: str, rules: Filter) -> bool:
    """Its subnets and its way out. The routes to shared servers are this switch's alone."""
    tenant = next((own for own in reading.router.tenants if own.vrf == vrf), None)
    if tenant is None:
        return False
    own = (a.subnet for a in reading.addresses_in[vrf] if a.subnet.kind is not SubnetKind.UPLINK)
    routes = {subnet.prefix for subnet in own if not is_inside(subnet.prefix, *tenant.summaries)}
    default = [Prefix(0, 0)] if tenant.announced else []
    return all(map(rules.must_permit, (*routes, *tenant.summaries, *default)))


def _targets(reading: FinalConfig, owner: str, number: int, path: NvuePath) -> Iterator[Outage]:
    """Route targets that are written take the place of the default ones, which end in the VNI."""
    targets = at(reading.config, *path)
    exports = "export" in " ".join(path)
    usual = ("auto", f"ANY:{number}", f"*:{number}")
    if targets and not any(t in usual or (exports and t.endswith(f":{number}")) for t in targets):
        message = f"the route targets of {owner} replace those of the other switches. Add `auto`."
        yield reading.outage("route-target", owner.split()[1], message, path)


def _gateway(reading: FinalConfig, subnet: Subnet) -> Iterator[Outage]:
    name = f"vlan{subnet.vlan}"
    vrr = ("interface", name, "ipv4", "vrr")
    gateway = f"{dotted_quad(subnet.gateway)}/{subnet.prefix.length}"
    faults = {
        ("router", "vrr", "state"): not reading.is_on("router", "vrr"),
        (*vrr, "state"): not reading.is_on(*vrr),
        (*vrr, "vrr-state", "down"): "down" in at(reading.config, *vrr, "vrr-state"),
        (*vrr, "address", gateway): gateway not in at(reading.config, *vrr, "address"),
    }
    if name in reading.interfaces and (paths := [path for path, is_so in faults.items() if is_so]):
        message = f"{name} does not answer as {gateway}, its servers' gateway."
        yield reading.outage(
            "no-gateway", name, message, *paths, dead=reading.ports_on(subnet.vlan)
        )
