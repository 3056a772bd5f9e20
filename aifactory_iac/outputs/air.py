"""A topology for NVIDIA Air, whose ZTP script carries every switch's config."""

import base64
import gzip
import json
from collections import Counter
from collections.abc import Iterator, Mapping

from aifactory_iac.catalog.ports import front_port
from aifactory_iac.common.networks import TIERS
from aifactory_iac.common.trees import Tree
from aifactory_iac.outputs import ptm
from aifactory_iac.outputs.files import File
from aifactory_iac.outputs.simulation import Simulation
from aifactory_iac.plan import Device
from aifactory_iac.plan.releases import release_of

SWITCH = {"cpu": 2, "memory": 4096, "storage": 20}
SERVER = {"cpu": 1, "memory": 1024, "storage": 10}
TOPOLOGY = "topology.json"

_UBUNTU = "generic/ubuntu2404"
_GRID = 275
_TIERS = TIERS[::-1]
_SERVERS_IN_A_ROW = 16
_ZTP = """\
#!/bin/bash
# CUMULUS-AUTOPROVISIONING
# Each line below is a file of switches/, packed. Air gives a switch its name by DHCP.
set -euo pipefail

case $(hostname --short) in
{configs}
*) echo "$(hostname --short) is not a switch of this site" >&2; exit 0 ;;
esac

file=$(mktemp --suffix .yaml)
trap 'rm "$file"' EXIT
base64 --decode <<<"$config" | gunzip >"$file"
nv config patch "$file"
nv config apply --assume-yes
nv config save
"""


def files(simulation: Simulation) -> Iterator[File]:
    configs = {
        switch.name: simulation.switch_config(switch, _ports(simulation, switch))
        for switch in simulation.switches
    }
    yield File(TOPOLOGY, json.dumps(_topology(simulation, _ztp(configs)), indent=2) + "\n")
    yield File(ptm.FILE, ptm.topology_dot(simulation.plan, simulation.cables))
    yield from (File(f"switches/{name}.yaml", config) for name, config in configs.items())
    yield from (File(f"netplan/{s.name}.yaml", simulation.netplan(s)) for s in simulation.servers)


def _ports(simulation: Simulation, switch: Device) -> dict[str, str]:
    """Air calls them as the plan does. A split port needs its cage's setting too."""
    ports = simulation.ports[switch.name]
    cages = (f"swp{place.cage}" for place in map(front_port, ports) if place)
    return {name: name for name in (*ports, *cages)}


def _ztp(configs: Mapping[str, str]) -> str:
    lines = (
        f"{name}) config={base64.b64encode(gzip.compress(config.encode(), mtime=0)).decode()} ;;"
        for name, config in configs.items()
    )
    return _ZTP.format(configs="\n".join(lines))


def _topology(simulation: Simulation, ztp: str) -> Tree:
    site = simulation.plan.site

    def machine(device: Device) -> Tree:
        if device.is_switch:
            return {**SWITCH, "os": f"cumulus-vx-{release_of(site, device).number}"}
        return {**SERVER, "os": _UBUNTU}

    nodes = {
        device.name: {**machine(device), "positioning": place}
        for device, place in _layout(simulation)
    }
    links = [
        [{"node": c.a_device, "interface": c.a_port}, {"node": c.b_device, "interface": c.b_port}]
        for c in simulation.cables
    ]
    # ZTP is served by Air's own management network.
    content = {"nodes": nodes, "links": links, "oob": True, "netq": False}
    return {"format": "JSON", "title": site.name, "ztp": ztp, "content": content}


def _layout(simulation: Simulation) -> Iterator[tuple[Device, dict[str, int]]]:
    """A row for each tier, and the servers below."""
    rows = [(switch, _TIERS.index(switch.role)) for switch in simulation.switches]
    for number, server in enumerate(simulation.servers):
        rows.append((server, len(_TIERS) + number // _SERVERS_IN_A_ROW))
    taken: Counter[int] = Counter()
    for device, row in rows:
        yield device, {"x": taken[row] * _GRID, "y": row * _GRID}
        taken[row] += 1
