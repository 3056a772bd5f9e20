"""A site's cables as installers left them, and the LLDP files that its devices would write."""

import json
import time
from collections import defaultdict

from aifactory_iac.asbuilt.verification import verify

MAC = "b8:3f:d2:aa:bb:cc"


def neighbour(name, port, age=3600, description=None):
    return {"name": name, "port": port, "age": age, "description": description or port}


def as_lldpctl(ports, links):
    entries = []
    for port, heard in ports.items():
        for n in heard:
            chassis = {"id": {"type": "mac", "value": MAC}, "descr": "Linux"}
            days, seconds = divmod(n["age"], 86_400)
            seen = {
                "via": "LLDP",
                "age": f"{days} days, {time.strftime('%H:%M:%S', time.gmtime(seconds))}",
                "chassis": {n["name"]: chassis} if n["name"] else chassis,
                "port": {"id": {"type": "ifname", "value": n["port"]}, "descr": n["description"]},
            }
            entries.append({port: seen})
    interface = entries[0] if len(entries) == 1 else entries
    return {"lldp": {"interface": interface} if entries else {}}


def as_nvue(ports, links):
    document = {"lo": {"type": "loopback", "link": {"oper-status": "unknown"}}}
    for port, heard in ports.items():
        neighbours = {
            n["name"] or MAC: {
                "age": n["age"],
                "chassis": {"chassis-id": MAC, "system-name": n["name"]},
                "port": {"name": n["port"], "description": n["description"]},
            }
            for n in heard
        }
        link = {"oper-status": "up" if heard else "down"} | links.get(port, {})
        document[port] = {"type": "swp", "link": link, "lldp": {"neighbor": neighbours}}
    return document


class Floor:
    """Every device hears every other, until a test says otherwise."""

    def __init__(self, plan, folder, switch_format=as_lldpctl):
        self.plan, self.folder, self.switch_format = plan, folder, switch_format
        self.hears, self.links = defaultdict(dict), defaultdict(dict)
        self.far = {}
        self.reporting = {d.name for d in plan.devices if d.role == "node"}
        self.reporting |= {switch.name for switch in plan.ethernet_switches}
        for cable in plan.cables:
            if not plan.device[cable.b_device].is_infiniband:
                self.plug((cable.a_device, cable.a_port), (cable.b_device, cable.b_port))

    def plug(self, one, other):
        for near, far in ((one, other), (other, one)):
            self.far[near] = far
            self.hears[near[0]][near[1]] = [neighbour(*far)]

    def pull(self, end):
        far = self.far.pop(end)
        del self.far[far]
        self.hears[end[0]][end[1]], self.hears[far[0]][far[1]] = [], []
        return far

    def move(self, end, to):
        self.plug(self.pull(end), to)

    def swap(self, one, other):
        first, second = self.pull(one), self.pull(other)
        self.plug(one, second)
        self.plug(other, first)

    def power_off(self, device, keeping=()):
        self.reporting.discard(device)
        for port in set(self.hears[device]) - set(keeping):
            self.pull((device, port))

    def heard_as(self, device):
        """The entries that others have of a device, to change in place."""
        ends = (self.far[device, port] for port in self.hears[device])
        return [self.hears[name][port][0] for name, port in ends]

    def write(self):
        self.folder.mkdir(exist_ok=True)
        for file in self.folder.iterdir():
            file.unlink()
        for name in self.reporting:
            form = self.switch_format if self.plan.device[name].is_switch else as_lldpctl
            text = json.dumps(form(self.hears[name], self.links[name]))
            (self.folder / f"{name}.json").write_text(text)
        return self.folder

    def verify(self, *devices):
        return verify(self.plan, self.write(), (), devices=devices, flaps=20)

    def found(self, *devices):
        return [finding[:4] for finding in self.verify(*devices).findings]
