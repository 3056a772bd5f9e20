"""InfiniBand fabrics as they arrive: with their own GUIDs, the factory's names and four planes."""

import re

import yaml

from aifactory_iac import load_site, plan_site
from aifactory_iac.outputs import infiniband
from tests.support.ibsim import simulated

_TINY = {
    "tiny": {
        "kind": "architecture",
        "extends": "superpod-b200",
        "server": "box",
        "nodes_per_unit": 4,
        "units_per_pod": 1,
        "east_west": {"switch": "eight", "nodes_per_leaf": 4},
        "north_south": {"nodes_per_pair": 4},
        "oob": {"nodes_per_leaf": 4},
        "storage": {"fabric": "north-south"},
    },
    "box": {"kind": "server", "extends": "dgx-b200", "east_west": {"count": 4}},
    "eight": {
        "kind": "switch",
        "extends": "qm9700",
        "cages": [{"count": 4, "connector": "OSFP", "lanes": 8, "splits": {400: 2}}],
    },
}


def tiny_plan(folder, units):
    """With switches of eight ports, so that few links make three tiers."""
    site = {"format": 1, "name": "t", "architecture": "tiny", "units": units}
    for name, data in (_TINY | {"site": site}).items():
        (folder / f"{name}.yaml").write_text(yaml.safe_dump(data))
    return plan_site(load_site(folder / "site.yaml"))


def written(planned, folder, network="east-west"):
    """The fabric's generated files."""
    folder.mkdir(exist_ok=True)
    for file in infiniband.files(planned):
        if f"/{network}/" in file.path:
            (folder / file.path.rpartition("/")[2]).write_text(file.text)
    return folder


def real(guid):
    """What `as_delivered` makes of a placeholder."""
    return guid ^ 0xBA << 56


def as_delivered(net, names=False):
    net = re.sub(r"(0x|[SH]-)02", r"\1b8", net)
    return net if names else re.sub(r'(?m)^(Switch.*# )".*"', r'\1"MF0;nvos:MQM9700/U1"', net)


def in_planes(net, dark=()):
    """Each switch as a Q3400's four chips, joined inside, with a router on the second.

    `dark` has the plane links to leave out, as a switch's name, a port and a plane.
    """
    records = re.findall(r'(?m)^\w+=0x(\w+)\n(\w+) \d+ "(.*?)" # "(.*)"((?:\n\[.*)*)', net)
    ids = {name: id_ for _, _, id_, name, _ in records}
    out = {(ids[name], str(port), plane) for name, port, plane in dark}

    def end(id_, port, plane):
        return f'"{id_}"[{plane}]' if id_[0] == "H" else f'"{id_[:-1]}{plane}"[{port}]'

    def lit(id_, links, plane):
        for port, peer, far in re.findall(r'\[(\d+)\] "(.*)"\[(\d+)\]', links):
            if out.isdisjoint({(id_, port, plane), (peer, far, plane)}):
                yield f"[{plane if id_[0] == 'H' else port}] {end(peer, far, plane)}"

    lines = []
    for guid, kind, id_, name, links in records:
        if kind == "Ca":
            lines += ["", f"caguid=0x{guid}", f'Ca 4 "{id_}" # "{name}"']
            lines += [line for plane in (1, 2, 3, 4) for line in lit(id_, links, plane)]
            continue
        host, router = name.removeprefix("MF0;").partition(":")[0], f"R{id_[1:-1]}8"
        for plane in (1, 2, 3, 4):
            lines += ["", f"sysimgguid=0x{guid}", f"switchguid=0x{guid[:-1]}{plane}"]
            lines.append(f'Switch 149 "{id_[:-1]}{plane}" # "MF0;{host}:Q3400_RA/U{plane}"')
            lines += lit(id_, links, plane)
            lines += [f"[146] {end(id_, 147, plane + 1)}"] if plane < 4 else []
            lines += [f"[147] {end(id_, 146, plane - 1)}"] if plane > 1 else []
            lines += [f'[149] "{router}"[1]'] if plane == 2 else []
        lines += ["", f"rtguid=0x{guid[:-1]}8", f'Rt 1 "{router}" # "MF0;{host}:Q3400_RA/U2/RT"']
        lines.append(f"[1] {end(id_, 149, 2)}")
    return "\n".join([*lines, ""])


def discovered(net, folder):
    """The file of what the real `ibnetdiscover` finds, from the first adapter."""
    folder.mkdir(exist_ok=True)
    (folder / "fabric.net").write_text(net)
    with simulated(folder, folder / "work") as simulator:
        (folder / "seen.txt").write_text(simulator.run("ibnetdiscover"))
    return folder / "seen.txt"
