"""Slurm's configuration, and the IMEX node list of each NVLink rack."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from aifactory_iac.intent.slurm import Racks, by_leaf, by_rack, empty_slots, in_band_address
from aifactory_iac.outputs.files import File
from aifactory_iac.outputs.yaml_text import HEADING
from aifactory_iac.plan import Device, Plan, SlurmCluster

_LONGEST_CLUSTER_NAME = 40
# Slurm's manual allows a range only at a name's end, and a long number would overflow in it.
_NUMBERED = re.compile(r"(.*[^0-9])([0-9]{1,9})")


def files(plan: Plan) -> Iterator[File]:
    if not (cluster := plan.slurm):
        return
    workers = cluster.workers
    racks = by_rack(node for node in workers if plan.compute_of(node).has_nvlink_racks)
    for name, lines in (
        ("slurm.conf", _settings(plan, cluster, racks)),
        ("gres.conf", _gres(plan, workers)),
        ("topology.conf", _blocks(racks) if racks else _tree(plan, workers)),
    ):
        yield File(f"slurm/{name}", HEADING + _text(lines))
    yield File("slurm/hosts", _text(_hosts(plan, cluster)))
    for name, trays in racks.items():
        addresses = (in_band_address(plan, tray) for tray in trays)
        yield File(f"slurm/imex/{name}/nodes_config.cfg", _text(addresses))


def _text(lines: Iterable[str]) -> str:
    return "".join(f"{line}\n" for line in lines)


def _names(nodes: Iterable[Device]) -> str:
    return hostlist(node.name for node in nodes)


def _hosts(plan: Plan, cluster: SlurmCluster) -> Iterator[str]:
    """Each line is the one that the role `node` keeps in that server's own /etc/hosts."""
    domain = plan.services.domain
    servers = {s.name: s for s in (*cluster.controllers, *cluster.logins, *cluster.workers)}
    for name, server in servers.items():
        full_name = f"{name}.{domain} " if domain else ""
        yield f"{in_band_address(plan, server)} {full_name}{name}"


def _settings(plan: Plan, cluster: SlurmCluster, racks: Racks) -> Iterator[str]:
    yield f"ClusterName={plan.slug[:_LONGEST_CLUSTER_NAME]}"
    for server in cluster.controllers:
        yield f"SlurmctldHost={server.name}({in_band_address(plan, server)})"
    yield from (
        "SlurmUser=slurm",
        "AuthType=auth/munge",
        f"StateSaveLocation={plan.site.slurm.state_folder}",
        "SlurmdSpoolDir=/var/spool/slurmd",
        "SlurmctldPidFile=/run/slurmctld.pid",
        "SlurmdPidFile=/run/slurmd.pid",
        "ProctrackType=proctrack/cgroup",
        "TaskPlugin=task/cgroup,task/affinity",
        "SelectType=select/cons_tres",
        "SelectTypeParameters=CR_Core",
        "GresTypes=gpu",
        f"TopologyPlugin=topology/{'block' if racks else 'tree'}",
        "ReturnToService=1",
        "# RDMA pins memory, so a job must not inherit the login node's limit.",
        "PropagateResourceLimitsExcept=MEMLOCK",
        "",
    )
    yield from _nodes(plan, cluster.workers)
    if slots := empty_slots(racks):
        yield "# These only fill their racks' blocks. Slurm neither contacts nor shows them."
        yield from (f"NodeName={hostlist(names)} State=FUTURE" for names in slots.values())
    yield "\nPartitionName=gpu Nodes=ALL Default=YES MaxTime=INFINITE State=UP"


def _nodes(plan: Plan, workers: Sequence[Device]) -> Iterator[str]:
    if hardware := plan.site.slurm.hardware:
        yield (
            f"NodeName=DEFAULT Sockets={hardware.sockets}"
            f" CoresPerSocket={hardware.cores_per_socket}"
            f" ThreadsPerCore={hardware.threads_per_core} RealMemory={hardware.memory_mib}"
        )
    for nodes in _by_unit(workers):
        addresses = hostlist(in_band_address(plan, node) for node in nodes)
        gpus = plan.compute_of(nodes[0]).server.gpus
        yield f"NodeName={_names(nodes)} NodeAddr={addresses} Gres=gpu:{gpus}"


def _by_unit(nodes: Sequence[Device]) -> Iterator[list[Device]]:
    return (list(members) for _, members in groupby(nodes, lambda node: node.unit))


def _gres(plan: Plan, workers: Sequence[Device]) -> Iterator[str]:
    yield "# Which cores are near a GPU differs by server, and only the server can tell."
    for nodes in _by_unit(workers):
        gpus = range(plan.compute_of(nodes[0]).server.gpus)
        devices = hostlist(f"/dev/nvidia{index}" for index in gpus)
        yield f"NodeName={_names(nodes)} Name=gpu File={devices}"


def _blocks(racks: Racks) -> Iterator[str]:
    """No line on sizes: 23.11 knows only `BlockLevels`, and later releases only `BlockSizes`."""
    slots = empty_slots(racks)
    for rack, trays in racks.items():
        names = [*(tray.name for tray in trays), *slots.get(rack, ())]
        yield f"BlockName={rack} Nodes={hostlist(names)}"


def _tree(plan: Plan, workers: Sequence[Device]) -> Iterator[str]:
    """No switch has an underscore in its name, so the made-up parents cannot clash with one."""
    pods = defaultdict(list)
    yield "# Each leaf stands for all the leaves that its nodes share."
    for leaf, nodes in by_leaf(plan, workers).items():
        yield f"SwitchName={leaf} Nodes={_names(nodes)}"
        pods[f"pod_{plan.device[leaf].pod:02}"].append(leaf)
    for pod, leaves in pods.items():
        yield f"SwitchName={pod} Switches={hostlist(leaves)}"
    if len(pods) > 1:
        yield f"SwitchName=all_pods Switches={hostlist(pods)}"


def hostlist(names: Iterable[str]) -> str:
    """It keeps their order, by which Slurm pairs names with addresses."""
    parts = []
    for (stem, numbered), alike in groupby(map(_split, names), lambda n: (n[0], bool(n[1]))):
        numbers = [number for _, number in alike]
        if numbered and len(numbers) > 1:
            parts.append(f"{stem}[{_ranges(numbers)}]")
        else:
            parts += (stem + number for number in numbers)
    return ",".join(parts)


def _split(name: str) -> tuple[str, str]:
    match = _NUMBERED.fullmatch(name)
    return (match[1], match[2]) if match else (name, "")


def _ranges(numbers: list[str]) -> str:
    runs: list[list[str]] = []
    for number in numbers:
        # A range is padded to the width of its first number.
        if runs and number == str(int(runs[-1][1]) + 1).zfill(len(runs[-1][0])):
            runs[-1][1] = number
        else:
            runs.append([number, number])
    return ",".join(first if first == last else f"{first}-{last}" for first, last in runs)
