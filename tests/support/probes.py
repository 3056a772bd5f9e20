"""Frames, honest and forged, and the namespaces of a lab that they arrive in."""

import json
import struct
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from ipaddress import ip_address
from itertools import count
from types import SimpleNamespace
from typing import NamedTuple

from aifactory_iac.common.addresses import dotted_quad
from aifactory_iac.lab.dataplane.neighbours import namespace_of
from tests.support import wiretap
from tests.support.labs import eventually

BROADCAST, GATEWAY_MAC = "ff:ff:ff:ff:ff:ff", "00:00:5e:00:01:01"
TCP, UDP = 6, 17
SYN, ACK = 2, 16

_source_ports, _jobs = count(), count()


def packet(source, target, port=9999, protocol=UDP, *, source_port=0, flags=SYN, payload=b""):
    """With its EtherType, and room for the mark. Each is a new flow, so they take all paths."""
    source, target = ip_address(source), ip_address(target)
    ports = struct.pack("!HH", source_port or 32768 + next(_source_ports) % 28000, port)
    if protocol == UDP:
        body = ports + struct.pack("!HH", 8 + len(payload) + wiretap.MARK_LENGTH, 0) + payload
    else:
        body = ports + struct.pack("!8xBBH4x", 5 << 4, flags, 1024)
    length, ends = len(body) + wiretap.MARK_LENGTH, source.packed + target.packed
    if source.version == 6:
        return b"\x86\xdd" + struct.pack("!IHBB", 6 << 28, length, protocol, 255) + ends + body
    header = struct.pack("!BxH4xBB", 0x45, 20 + length, 64, protocol)
    checksum = -sum(struct.unpack("!9H", header + ends)) % 0xFFFF
    return b"\x08\x00" + header + struct.pack("!H", checksum) + ends + body


def tagged(rest, *vlans):
    return b"".join(struct.pack("!HH", 0x8100, vlan) for vlan in vlans) + rest


def vxlan(source, vtep, vni, mac, inner):
    frame = _mac(mac) + _mac("02:00:00:00:00:01") + inner
    return packet(source, vtep, 4789, payload=struct.pack("!II", 1 << 27, vni << 8) + frame)


def gratuitous_arp(mac, claimed):
    ip = ip_address(claimed).packed
    return struct.pack("!HHHBBH", 0x0806, 1, 0x0800, 6, 4, 1) + _mac(mac) + ip + bytes(6) + ip


def link_local(mac):
    first, *rest = _mac(mac)
    return "fe80::" + bytes([first ^ 2, *rest[:2], 0xFF, 0xFE, *rest[2:]]).hex(":", 2)


def _mac(text):
    return bytes.fromhex(text.replace(":", ""))


class Leg(NamedTuple):
    """A host's place in one network."""

    device: str
    interface: str
    ip: str
    vrf: str
    network: str
    gateway_mac: str

    def probe(self, what, rest, mac=""):
        """It carries its own tag, so it does not depend on how the host is set up."""
        port, *tags = self.interface.split(".")
        what = f"{self.interface}: {what}"
        return Probe(
            self.device, port, what, mac or self.gateway_mac, tagged(rest, *map(int, tags))
        )

    def to_all(self):
        return self.probe(f"{self.ip} > all", packet(self.ip, "255.255.255.255"), BROADCAST)

    def to(self, target, *service, source="", **more):
        what = f"{source or self.ip} > {target} {service or ''}"
        return self.probe(what, packet(source or self.ip, target, *service, **more))


class Probe(NamedTuple):
    device: str
    interface: str
    what: str
    mac: str
    rest: bytes

    def __repr__(self):
        return f"<{self.device} {self.what}>"


class Taps:
    def __init__(self, site):
        self._site, self._links = site, {}
        plan = site.plan
        ends = (end for cable in plan.cables for end in (cable.a_end, cable.b_end))
        self._namespaces = {
            namespace_of(plan.device[name], port): plan.device[name].is_switch
            for name, port in ends
        }

    def link(self, device, interface):
        """As `ip -json address` shows it."""
        if interface not in self._links.get(device, ()):
            shown = self._site.lab.dataplane.execute(device, ["ip", "-json", "address"]).output
            self._links[device] = {link["ifname"]: link for link in json.loads(shown)}
        return self._links[device][interface]

    def leg(self, device, network):
        return next(own for own in self.legs(device) if own.network == network)

    def legs(self, *devices):
        """Those in the plan of now, without the controllers'."""
        plan, legs = self._site.plan, []
        for name in devices:
            for address in plan.addresses_of[name]:
                interface, ip, subnet = address.interface, address.ip, address.subnet
                if namespace_of(plan.device[name], interface) == name:
                    far = self._site.lab.wiring.far_end.get((name, interface))
                    mac = GATEWAY_MAC if subnet.vlan else self.link(*far)["address"]
                    own = dotted_quad(ip), subnet.vrf, subnet.network, mac
                    legs.append(Leg(name, interface, *own))
        return legs

    def arrivals(self, probes):
        """For each probe, the namespaces other than its sender's that it reached."""
        _, heard = self._run(probes, rounds=1, pause=0)
        return {probe: set(heard[probe]) for probe in probes}

    @contextmanager
    def streaming(self, probes):
        """Afterwards it has the number of `rounds`, and by probe and namespace those `heard`."""
        dataplane, device, result = self._site.lab.dataplane, probes[0].device, SimpleNamespace()
        with ThreadPoolExecutor() as pool:
            running = pool.submit(self._run, probes, rounds=None, pause=0.5)
            try:
                assert eventually(
                    lambda: not dataplane.execute(device, ["ls", wiretap.STARTED]).code
                )
                yield result
            finally:
                dataplane.execute(device, ["touch", wiretap.STOP])
            result.rounds, result.heard = running.result()

    def _run(self, probes, **timing):
        frames = [(probe.device, probe.interface, self._frame(probe).hex()) for probe in probes]
        number = next(_jobs)
        job = self._site.folder / f"wiretap-{number}.json"
        job.write_text(
            json.dumps({"number": number, "taps": self._namespaces, "frames": frames, **timing})
        )
        command = [sys.executable, "-I", "-S", wiretap.__file__, str(job)]
        result = self._site.lab.dataplane.execute(probes[0].device, command)
        assert result.code == 0, result.output
        answer, heard = json.loads(result.output), defaultdict(lambda: defaultdict(set))
        for number, round_, namespace in answer["arrivals"]:
            if namespace != probes[number].device:
                heard[probes[number]][namespace].add(round_)
        return answer["rounds"], heard

    def _frame(self, probe):
        own = self.link(probe.device, probe.interface)["address"]
        return _mac(probe.mac) + _mac(own) + probe.rest
