"""A topology for containerlab: Cumulus VX under vrnetlab, and a container for each server."""

from collections.abc import Iterator, Mapping

import yaml

from aifactory_iac.common.trees import Tree
from aifactory_iac.outputs import ptm
from aifactory_iac.outputs.files import File
from aifactory_iac.outputs.ip_commands import server_links
from aifactory_iac.outputs.simulation import Simulation
from aifactory_iac.plan import Cable
from aifactory_iac.plan.releases import release_of

TOPOLOGY = "topology.clab.yml"

_SWITCH, _SERVER = "nvidia_cumulusvx", "linux"
_SERVER_IMAGE = "nicolaka/netshoot"

Names = Mapping[str, Mapping[str, str]]
"""For each switch, the simulated name of each planned port."""


def files(simulation: Simulation) -> Iterator[File]:
    # containerlab would take swp1s0 and swp1s1 for one port.
    names = {
        switch.name: {port: f"swp{n}" for n, port in enumerate(simulation.ports[switch.name], 1)}
        for switch in simulation.switches
    }
    cables = [_renamed(cable, names) for cable in simulation.cables]
    yield File(TOPOLOGY, yaml.safe_dump(_topology(simulation, cables), sort_keys=False))
    yield File(ptm.FILE, ptm.topology_dot(simulation.plan, cables))
    rows = (f"{name},{port},{new}\n" for name, own in names.items() for port, new in own.items())
    yield File("ports.csv", "".join(["switch,planned,simulated\n", *rows]))
    for switch in simulation.switches:
        config = simulation.switch_config(switch, names[switch.name])
        yield File(f"switches/{switch.name}.yaml", config)
    for server in simulation.servers:
        ports = simulation.ports[server.name]
        # containerlab brings them up, and a bond takes only a port that is down.
        commands = [f"link set dev {port} down" for port in ports]
        commands += server_links(simulation.netplan(server), ports)
        yield File(f"servers/{server.name}.ip", "".join(f"{line}\n" for line in commands))


def _renamed(cable: Cable, names: Names) -> Cable:
    a_port = names[cable.a_device][cable.a_port] if cable.a_device in names else cable.a_port
    return cable._replace(a_port=a_port, b_port=names[cable.b_device][cable.b_port])


def _topology(simulation: Simulation, cables: list[Cable]) -> Tree:
    plan = simulation.plan
    kinds = {
        # Docker's own network would take the default route.
        _SERVER: {"image": _SERVER_IMAGE, "network-mode": "none", "exec": ["ip -batch /links.ip"]},
    }
    nodes = {
        switch.name: {
            "kind": _SWITCH,
            "image": f"vrnetlab/nvidia_cumulus-vx:{release_of(plan.site, switch).number}",
            "binds": [f"switches/{switch.name}.yaml:/config/startup.yaml"],
        }
        for switch in simulation.switches
    } | {
        server.name: {"kind": _SERVER, "binds": [f"servers/{server.name}.ip:/links.ip:ro"]}
        for server in simulation.servers
    }
    links = [{"endpoints": [cable.label, f"{cable.b_device}:{cable.b_port}"]} for cable in cables]
    return {
        "name": plan.slug,
        "topology": {"kinds": kinds, "nodes": nodes, "links": links},
    }
