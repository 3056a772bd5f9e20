"""Slurm's configuration, and the IMEX node list of each NVLink rack."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby

from aifactory_iac.common.trees import Tree
from aifactory_iac.common.wording import spans
from aifactory_iac.intent.slurm import (
    Partition,
    Racks,
    Switch,
    block_size,
    by_rack,
    default_partition,
    empty_slots,
    in_band_address,
    partitions,
    trays_of,
    tree,
)
from aifactory_iac.outputs.clusters import of_every_cluster
from aifactory_iac.outputs.files import File
from aifactory_iac.outputs.yaml_text import HEADING, dump
from aifactory_iac.plan import Device, Plan, SlurmCluster
from aifactory_iac.plan.clusters import cluster_name

_LONGEST_CLUSTER_NAME = 40
# Slurm's manual allows a range only at a name's end, and a long number would overflow in it.
_NUMBERED = re.compile(r"(.*[^0-9])([0-9]{1,9})")


def files(plan: Plan) -> Iterator[File]:
    return of_every_cluster(cluster_files, plan)


def cluster_files(plan: Plan) -> Iterator[File]:
    if not (cluster := plan.slurm):
        return
    every_partition = partitions(plan)
    racks = by_rack(trays_of(every_partition))
    on_trees = (own for own in every_partition if not own.compute.has_nvlink_racks)
    switches = [switch for partition in on_trees for switch in tree(plan, partition)]
    for name, lines in (
        ("slurm.conf", _settings(plan, cluster, every_partition, racks)),
        ("gres.conf", _gres(every_partition)),
        ("topology.conf", _block_lines(racks) if racks else _tree_lines(switches)),
    ):
        yield File(f"slurm/{name}", HEADING + _text(lines))
    if racks and switches:
        yield File("slurm/topology.yaml", dump(_topologies(racks, switches), HEADING))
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


def _settings(
    plan: Plan, cluster: SlurmCluster, every_partition: list[Partition], racks: Racks
) -> Iterator[str]:
    yield f"ClusterName={cluster_name(plan)[:_LONGEST_CLUSTER_NAME]}"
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
    slots, is_mixed = empty_slots(racks), len(every_partition) > 1
    # `NodeName=DEFAULT` holds for all later lines, so a group without one must come before it.
    for partition in sorted(every_partition, key=lambda p: bool(p.compute.settings.slurm.hardware)):
        if is_mixed:
            yield f"# Nodes of the partition {partition.name}"
        yield from _nodes(plan, partition, _slots_of(partition, slots))
    yield ""
    default = default_partition(every_partition)
    for partition in every_partition:
        nodes = "ALL"
        if is_mixed:
            nodes = ",".join([_names(partition.workers), *_slots_of(partition, slots)])
        yield (
            f"PartitionName={partition.name} Nodes={nodes}"
            f" Default={'YES' if partition is default else 'NO'} MaxTime=INFINITE State=UP"
        )


def _slots_of(partition: Partition, slots: dict[str, list[str]]) -> list[str]:
    """A host list for each of its part-filled racks."""
    return [hostlist(slots[rack]) for rack in by_rack(partition.workers) if rack in slots]


def _nodes(plan: Plan, partition: Partition, slots: list[str]) -> Iterator[str]:
    if hardware := partition.compute.settings.slurm.hardware:
        yield (
            f"NodeName=DEFAULT Sockets={hardware.sockets}"
            f" CoresPerSocket={hardware.cores_per_socket}"
            f" ThreadsPerCore={hardware.threads_per_core} RealMemory={hardware.memory_mib}"
        )
    gres = f" Gres=gpu:{gpus}" if (gpus := partition.compute.server.gpus) else ""
    for nodes in _by_unit(partition.workers):
        addresses = hostlist(in_band_address(plan, node) for node in nodes)
        yield f"NodeName={_names(nodes)} NodeAddr={addresses}{gres}"
    if slots:
        yield "# These only fill their racks' blocks. Slurm neither contacts nor shows them."
        yield from (f"NodeName={names} State=FUTURE" for names in slots)


def _by_unit(nodes: Sequence[Device]) -> Iterator[list[Device]]:
    return (list(members) for _, members in groupby(nodes, lambda node: node.unit))


def _gres(every_partition: list[Partition]) -> Iterator[str]:
    yield "# Which cores are near a GPU differs by server, and only the server can tell."
    for compute, workers in every_partition:
        if devices := hostlist(f"/dev/nvidia{index}" for index in range(compute.server.gpus)):
            for nodes in _by_unit(workers):
                yield f"NodeName={_names(nodes)} Name=gpu File={devices}"


def _blocks(racks: Racks) -> Iterator[tuple[str, str]]:
    slots = empty_slots(racks)
    for rack, trays in racks.items():
        yield rack, hostlist([*(tray.name for tray in trays), *slots.get(rack, ())])


def _block_lines(racks: Racks) -> Iterator[str]:
    """No line on sizes: 23.11 knows only `BlockLevels`, and later releases only `BlockSizes`.

    Other groups are in no block, and Slurm places their jobs as if it had no topology.
    """
    return (f"BlockName={rack} Nodes={nodes}" for rack, nodes in _blocks(racks))


def _tree_lines(switches: list[Switch]) -> Iterator[str]:
    yield "# Each leaf stands for all the leaves that its nodes share."
    for name, nodes, children in switches:
        below = f"Nodes={_names(nodes)}" if nodes else f"Switches={hostlist(children)}"
        yield f"SwitchName={name} {below}"


def _topologies(racks: Racks, switches: list[Switch]) -> list[Tree]:
    """From 25.05 Slurm reads these in place of topology.conf, and a partition may name one."""
    blocks = {
        "block_sizes": [block_size(chain(*racks.values()))],
        "blocks": [{"block": rack, "nodes": nodes} for rack, nodes in _blocks(racks)],
    }
    trees = [
        {"switch": name} | ({"nodes": _names(nodes)} if nodes else {"children": hostlist(children)})
        for name, nodes, children in switches
    ]
    return [
        {"topology": "blocks", "cluster_default": True, "block": blocks},
        {"topology": "trees", "cluster_default": False, "tree": {"switches": trees}},
    ]


def hostlist(names: Iterable[str]) -> str:
    """It keeps their order, by which Slurm pairs names with addresses."""
    parts = []
    for (stem, numbered), alike in groupby(map(_split, names), lambda n: (n[0], bool(n[1]))):
        numbers = [number for _, number in alike]
        if numbered and len(numbers) > 1:
            parts.append(f"{stem}[{','.join(spans(numbers))}]")
        else:
            parts += (stem + number for number in numbers)
    return ",".join(parts)


def _split(name: str) -> tuple[str, str]:
    match = _NUMBERED.fullmatch(name)
    return (match[1], match[2]) if match else (name, "")
