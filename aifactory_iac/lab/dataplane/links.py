"""From NVUE to Linux devices: what ifupdown2 does on a switch."""

from collections.abc import Collection
from dataclasses import dataclass, field
from hashlib import sha256

from aifactory_iac.lab.dataplane.settings import Settings

_BRIDGE, _ROUTED_BRIDGE = "br_default", "br_l3vni"
_FIRST_TABLE = 1001
_DEFAULT_MTU = 9216
_VXLAN_OVERHEAD = 50
# The kernel's own recipe, which keeps a VRF from falling through to the main table.
_LAST_RESORT = "unreachable default metric 4278198272"


@dataclass
class Links:
    ip: list[str] = field(default_factory=list)
    bridge: list[str] = field(default_factory=list)
    """Each is input for that command's `-batch`."""
    made: list[str] = field(default_factory=list)
    up: set[str] = field(default_factory=set, compare=False)
    shut: set[str] = field(default_factory=set, compare=False)
    """Front-panel ports to shut down after `ip`. A change of these alone needs no restart."""

    def added_to(self, old: "Links") -> list[str] | None:
        """The `ip` commands for ports that are new. None if anything else differs."""
        had = set(old.ip)
        if (self.made, self.bridge) != (old.made, old.bridge) or not had <= set(self.ip):
            return None
        added, known = (
            [line for line in self.ip if line not in had],
            {w for x in had for w in x.split()},
        )
        is_new = all(any(w.startswith("swp") and w not in known for w in x.split()) for x in added)
        return added if is_new else None


def links(switch: str, config: Settings, ports: Collection[str]) -> Links:
    """A port that is not among the cabled `ports` is read, and left out."""
    return _Translation(switch, config, ports).run()


def _fabric_mac(settings: Settings) -> str:
    """The gateways' MAC. `anycast-mac` is MLAG's, and has no part in it."""
    by_id = f"00:00:5e:00:01:{int(settings.get('fabric-id', 1)):02x}"
    mac = settings.get("fabric-mac", "none")
    return by_id if mac == "none" else mac


class _Translation:
    def __init__(self, switch: str, config: Settings, ports: Collection[str]) -> None:
        self._config, self._ports, self._out = config, ports, Links()
        self._mac = f"02:{sha256(switch.encode()).digest()[:5].hex(':')}"
        self._vxlan = config("nve", "vxlan").if_on()
        self._fabric_mac = _fabric_mac(config("system", "global"))

    def run(self) -> Links:
        config = self._config
        if "eth0" in self._ports:
            self._vrf("mgmt", _FIRST_TABLE)
        own_vrfs = (name for name in config("vrf").names() if name not in ("default", "mgmt"))
        for table, name in enumerate(own_vrfs, start=_FIRST_TABLE + 1):
            self._vrf(name, table)
            self._routed_vni(name, config("vrf", name, "evpn").if_on())
        self._bridge(config("bridge", "domain", _BRIDGE))
        # A bond comes before its ports, so that they come up as its members.
        interfaces = sorted(config("interface").items(), key=lambda item: not item[1]("bond"))
        for name, interface in interfaces:
            self._interface(name, interface)
        return self._out

    def _make(self, name: str, kind: str, before: str = "") -> None:
        if name not in self._out.made:
            self._out.made.append(name)
            self._out.ip.append(f"link add name {name} {before} type {kind}")

    def _vrf(self, name: str, table: int) -> None:
        self._make(name, f"vrf table {table}")
        self._out.ip += f"link set dev {name} up", f"route replace table {table} {_LAST_RESORT}"

    def _vlan(self, bridge: str, vlan: str) -> None:
        self._make(bridge, "bridge vlan_filtering 1 mcast_snooping 0", f"address {self._mac} up")
        self._out.bridge.append(f"vlan add dev {bridge} vid {vlan} self")

    def _tunnel(self, bridge: str, vlan: str, vni: str) -> None:
        vxlan, name = self._vxlan, f"vni{vni}"
        source = vxlan("source").need("address")
        if vxlan("flooding").if_on()("head-end-replication").names() != ["evpn"]:
            raise vxlan.error("the lab floods only to the peers that EVPN finds")
        kind = f"vxlan id {vni} local {source} dstport 4789 nolearning"
        self._make(name, kind, f"mtu {_DEFAULT_MTU - _VXLAN_OVERHEAD}")
        self._out.ip.append(f"link set dev {name} master {bridge} up")
        suppress = "on" if vxlan.is_on("arp-nd-suppress") else "off"
        self._out.bridge.append(f"link set dev {name} learning off neigh_suppress {suppress}")
        self._join_vlans(name, vlan, ())

    def _join_vlans(self, name: str, untagged: str, tagged: Collection[str]) -> None:
        self._out.bridge += (
            f"vlan del dev {name} vid 1",
            *(f"vlan add dev {name} vid {vlan}" for vlan in tagged),
            f"vlan add dev {name} vid {untagged} pvid untagged",
        )

    def _routed_vni(self, vrf: str, evpn: Settings) -> None:
        for vni in evpn("vni").names():
            vlan = evpn.need("vlan")
            self._vlan(_ROUTED_BRIDGE, vlan)
            self._tunnel(_ROUTED_BRIDGE, vlan, vni)
            self._make(f"vlan{vlan}_l3", f"vlan id {vlan}", f"link {_ROUTED_BRIDGE}")
            self._out.ip.append(f"link set dev vlan{vlan}_l3 master {vrf} up")

    def _bridge(self, bridge: Settings) -> None:
        bridge.one_of("type", "vlan-aware")
        for vlan, settings in bridge("vlan").items():
            self._vlan(_BRIDGE, vlan)
            for vni in settings("vni").names():
                self._tunnel(_BRIDGE, vlan, vni)

    def _interface(self, name: str, interface: Settings) -> None:
        kind, real = interface.one_of("type", "swp", "eth", "loopback", "bond", "svi"), self._out
        if kind in ("swp", "eth") and name not in self._ports:
            self._out = Links()
        elif kind == "bond":
            self._bond(name, interface)
        elif kind == "svi":
            self._make(name, f"vlan id {interface.need('vlan')}", f"link {_BRIDGE}")
        self._attach(name, interface, has_mtu=kind in ("swp", "bond"))
        self._out = real

    def _bond(self, name: str, interface: Settings) -> None:
        # Both switches of a pair give the segment's MAC, so that the server sees one partner.
        mac = interface("evpn", "multihoming", "segment").if_on().get("mac-address", self._mac)
        self._make(name, f"bond mode 802.3ad lacp_rate fast miimon 100 ad_actor_system {mac}")
        for port in interface("bond", "member").names():
            if port in self._ports:
                self._member(name, port, interface("link").get("mtu", _DEFAULT_MTU))

    def _member(self, bond: str, port: str, mtu: str) -> None:
        """FRR takes a bond down by its members' protodown, which a macvlan has and a veth lacks."""
        self._out.ip.append(f"link set dev {port} mtu {mtu}")
        self._make(f"{port}-m", "macvlan mode passthru", f"link {port}")
        self._out.ip.append(f"link set dev {port}-m master {bond}")

    def _attach(self, name: str, interface: Settings, *, has_mtu: bool) -> None:
        out, link, ipv4 = self._out, interface("link"), interface("ipv4")
        vrf = interface.get("vrf", "default")
        if vrf != "default":
            out.ip.append(f"link set dev {name} master {vrf}")
        if port := interface("bridge", "domain", _BRIDGE):
            out.ip.append(f"link set dev {name} master {_BRIDGE}")
            untagged = port.get("access") or port.need("untagged")
            self._join_vlans(name, untagged, port("vlan").names())
        if mtu := link.get("mtu", _DEFAULT_MTU if has_mtu else ""):
            out.ip.append(f"link set dev {name} mtu {mtu}")
        out.ip += (f"address add {address} dev {name}" for address in ipv4("address").names())
        if "down" not in link("state").names():
            out.ip.append(f"link set dev {name} up")
            out.up.add(name)
        elif name.startswith("swp"):
            out.ip.append(f"link set dev {name} up")
            out.shut.add(name)
        table = "" if vrf == "default" else f"vrf {vrf}"
        out.ip += (f"route add {table} default via {ip}" for ip in ipv4("gateway").names())
        if (anycast := ipv4("vrr").if_on()) and self._config("router", "vrr").is_on():
            self._anycast(name, interface, anycast)

    def _anycast(self, svi: str, interface: Settings, anycast: Settings) -> None:
        name, out = f"{svi}-v0", self._out
        mac = anycast.get("mac-address", self._fabric_mac)
        self._make(name, "macvlan mode private", f"link {svi} address {mac}")
        if (vrf := interface.get("vrf", "default")) != "default":
            out.ip.append(f"link set dev {name} master {vrf}")
        out.ip += (f"address add {a} dev {name} metric 1024" for a in anycast("address").names())
        if "down" not in anycast("vrr-state").names():
            out.ip.append(f"link set dev {name} up")
        vlan = interface.need("vlan")
        out.bridge.append(f"fdb replace {mac} dev {_BRIDGE} vlan {vlan} self local")
