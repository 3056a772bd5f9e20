"""Slurm on a site of several compute groups: the files, the real slurmctld, and the role."""

import re

import pytest
import yaml

from aifactory_iac.intent.slurm import inventory_vars
from aifactory_iac.outputs import acceptance, slurm
from aifactory_iac.pulumi.inputs import ResourceInputs
from aifactory_iac.pulumi.variables import UserVariables
from tests.support.groups import MixedSite, group
from tests.support.labs import eventually
from tests.support.sites import plan
from tests.support.slurm_lab import OTHER_SLURMS, expand, records, servers


def hardware(cores):
    sizes = {"sockets": 1, "cores_per_socket": cores, "threads_per_core": 1, "memory_mib": 100}
    return {"slurm": {"hardware": sizes}}


INFER = {"name": "infer", "architecture": "hgx-b300", "nodes": 2, "east_west": {"planes": 4}}
HOPPER = {"name": "hopper", "architecture": "superpod-h100", "nodes": 2}
PLAIN = {"name": "plain", "architecture": "rtx-pro-2-4-1-na", "nodes": 2}
PREP = {"name": "prep", "architecture": "cpu", "nodes": 2}
OLDER = {"name": "older", "architecture": "gb200-nvl72", "nodes": 3}
RACKS = {"architecture": "gb300-nvl72", "nodes": 20}
SITES = {
    "blocks beside trees": RACKS | hardware(8) | {"compute": [INFER | hardware(16), PREP, OLDER]},
    "trees": {"architecture": "rtx-pro-2-8-5-200", "nodes": 2, "compute": [HOPPER, PLAIN, PREP]},
    "only CPUs": {"architecture": "cpu", "nodes": 3},
    "CPUs first": {"architecture": "cpu", "nodes": 2, "compute": [OLDER, PLAIN]},
    "Slurm's own words": {
        "nodes": 2,
        "compute": [PREP | {"name": "default"}, PLAIN | {"name": "gpu"}],
    },
}


def files_of(planned):
    return {file.path.removeprefix("slurm/"): file.text for file in slurm.files(planned)}


def partitions_of(planned):
    lines = (line for line in records(files_of(planned)["slurm.conf"]) if "PartitionName" in line)
    return {line["PartitionName"]: line["Default"] for line in lines}


def names_in(planned, name):
    return [node.name for node in planned.nodes_in[name]]


@pytest.fixture(scope="module", params=["", *OTHER_SLURMS], ids=lambda root: root or "Debian's")
def controller(tmp_path_factory, request):
    keys = {"architecture": "hgx-b300", "nodes": 1}
    with servers(tmp_path_factory.mktemp("groups"), keys, "t-admin01") as lab:
        if request.param:
            lab.overlay("t-admin01", request.param)
        lab.run("t-admin01", "service munge start")
        yield lab


def ask(lab, planned, *commands):
    """What each prints before a slurmctld that takes its nodes for idle, as none has a slurmd."""
    for name, text in files_of(planned).items():
        if name.endswith(".conf"):
            at_home = re.sub("(SlurmctldHost=.*\n)+", "SlurmctldHost=t-admin01(127.0.0.1)\n", text)
            (lab.folder / name).write_text(at_home)
    asked = "".join(f"{command} 2>&1 || true; echo ---\n" for command in commands)
    script = f"""
        cp {lab.folder}/*.conf /etc/slurm
        sed -i -E 's/NodeAddr=[^ ]*/State=CLOUD/' /etc/slurm/slurm.conf
        printf '%s\\n' SuspendProgram=/bin/true ResumeProgram=/bin/true SuspendTime=600 \\
            >>/etc/slurm/slurm.conf
        rm -rf /var/spool/slurmctld
        install -d -o slurm /var/spool/slurmctld
        slurmctld -D 2>/run/log &
        trap 'kill -KILL $!; wait; cat /run/log' EXIT
        until grep -q 'Running as primary' /run/log; do kill -0 $!; sleep 0.05; done
        {asked}
    """
    return lab.run("t-admin01", script).split("---\n")[:-1]


def job(options):
    return f"sbatch --test-only {options} --wrap=true"


def placed(answer):
    """The nodes that a job would get, or None if it is refused."""
    found = re.search(r"on nodes (\S+) in partition", answer)
    assert found or "allocation failure" in answer, answer
    return found and set(expand(found[1]))


@pytest.mark.xdist_group("slurm groups")
@pytest.mark.parametrize("keys", SITES.values(), ids=SITES)
def test_each_group_is_a_partition_with_its_own_gpus_and_cpus(controller, keys):
    planned = plan(**keys)
    [shown] = ask(controller, planned, "scontrol --oneliner show nodes")
    found = {n["NodeName"]: (n["Partitions"], n["Gres"], n["CPUTot"]) for n in records(shown)}
    expected = {}
    for compute, partition in zip(planned.compute_groups, partitions_of(planned), strict=True):
        gres = f"gpu:{compute.server.gpus}" if compute.server.gpus else "(null)"
        own = compute.settings.slurm.hardware
        cpus = str(own.cores_per_socket if own else 1)
        expected |= dict.fromkeys(names_in(planned, compute.name), (partition, gres, cpus))
    assert found == expected


@pytest.mark.xdist_group("slurm groups")
@pytest.mark.parametrize("site", ["blocks beside trees", "trees"])
def test_a_job_cannot_span_two_groups(controller, site):
    planned = plan(**SITES[site])
    nodes = [names_in(planned, compute.name) for compute in planned.compute_groups]
    names = list(partitions_of(planned))
    every = f"--partition={','.join(names)}"
    whole = [f"-p {name} -N {len(own)}" for name, own in zip(names, nodes, strict=True)]
    refused = (
        f"-N {len(nodes[0]) + 1}",
        f"{every} -N {len(nodes[0]) + 1}",
        f"{every} -w {nodes[0][0]},{nodes[1][0]}",
        f"{every} -w {nodes[1][0]},{nodes[2][0]}",
        "-p prep --gres=gpu:1",
    )
    answers = ask(controller, planned, *map(job, (f"-N {len(nodes[0])}", *whole, *refused)))
    expected = [set(nodes[0]), *map(set, nodes), *[None] * len(refused)]
    assert list(map(placed, answers)) == expected


@pytest.mark.xdist_group("slurm groups")
def test_no_path_leads_from_one_groups_tree_to_anothers(controller):
    """Even in a partition that an operator lays over groups which share their leaves."""
    planned = plan(**SITES["trees"])
    over_all = "scontrol create PartitionName=all Nodes=ALL"
    _, two, three = ask(controller, planned, over_all, job("-p all -N 2"), job("-p all -N 3"))
    assert len({planned.device[name].compute for name in placed(two)}) == 1
    assert placed(three) is None


@pytest.mark.xdist_group("slurm groups")
def test_blocks_are_kept_beside_groups_that_have_none(controller):
    planned = plan(**SITES["blocks beside trees"])
    trays = names_in(planned, "main")
    # That leaves one tray in the first rack, and two in the second.
    without = f"--exclude={','.join(trays[1:18])}"
    two, three = ask(controller, planned, job(f"-N 2 {without}"), job(f"-N 3 {without}"))
    assert (placed(two), placed(three)) == (set(trays[18:]), None)


@pytest.mark.xdist_group("slurm groups")
def test_each_groups_acceptance_job_runs_on_its_own_nodes(controller):
    planned = plan(
        **RACKS, **hardware(8), compute=[INFER | hardware(8), HOPPER | hardware(8), PREP]
    )
    jobs = {path: text for path, text in acceptance.files(planned) if path.endswith(".sbatch")}
    folders = ("acceptance", "acceptance/groups/infer", "acceptance/groups/hopper")
    assert list(jobs) == [f"{folder}/slurm/nccl.sbatch" for folder in folders]
    for number, text in enumerate(jobs.values()):
        (controller.folder / f"{number}.sbatch").write_text(text)
    commands = (f"sbatch --test-only {controller.folder}/{number}.sbatch" for number in range(3))
    assert list(map(placed, ask(controller, planned, *commands))) == [
        set(names_in(planned, name)) for name in ("main", "infer", "hopper")
    ]


def test_each_group_has_its_own_rails_and_pairs_to_test():
    planned = plan(**RACKS, compute=[INFER, HOPPER | {"scheduler": "kubernetes"}, PLAIN, PREP])
    files = dict(acceptance.files(planned))
    for name, rails, traffic_class in (
        ("main", 8, "106"),
        ("infer", 32, "106"),
        ("hopper", 8, "0"),
    ):
        folder = "acceptance" if name == "main" else f"acceptance/groups/{name}"
        rows = [line.split(",") for line in files[f"{folder}/rails.csv"].splitlines()[1:]]
        assert [row[2] for row in rows] == [traffic_class] * rails
        paired = re.findall(r"t-u\d+-n\d+", files[f"{folder}/pairs.csv"])
        assert set(paired) == set(names_in(planned, name))
    assert [path for path in files if "/plain/" in path or "/prep/" in path] == [
        "acceptance/groups/plain/slurm/nccl.sbatch"
    ]


def test_the_two_topologies_hold_every_node_once():
    planned = plan(**SITES["blocks beside trees"])
    blocks, trees = yaml.safe_load(files_of(planned)["topology.yaml"])
    parts = (*blocks["block"]["blocks"], *trees["tree"]["switches"])
    held = [name for part in parts for name in expand(part.get("nodes", "")) if "_" not in name]
    assert sorted(held) == sorted(node.name for node in planned.nodes)
    assert "topology.yaml" not in files_of(plan(**SITES["trees"]))


def test_a_group_of_another_scheduler_has_no_partition():
    others = [INFER | {"scheduler": "slurm"}, PLAIN | {"scheduler": "none"}, HOPPER]
    assert partitions_of(plan(nodes=2, scheduler="kubernetes", compute=others)) == {"infer": "YES"}


def test_pulumi_gives_the_role_each_partitions_workers_and_both_topologies():
    planned = plan(**SITES["blocks beside trees"])
    clusters = ResourceInputs(planned).clusters(UserVariables.given(planned, {}, {}))
    [cluster] = (own for own in clusters if own.playbook == "slurm")
    partitions = inventory_vars(planned).site_variables["aifactory_slurm"]["partitions"]
    assert [list(cluster.groups[own["group"]]) for own in partitions.values()] == [
        names_in(planned, compute.name) for compute in planned.compute_groups
    ]
    assert "slurm/topology.yaml" in cluster.files


def test_partitions_keep_their_names_as_groups_come_go_and_are_renamed(tmp_path):
    first, infer, prep = (
        group("train", "hgx-b300", 1, **hardware(8)),
        group("infer", "hgx-b200", 1),
        group("prep", "cpu", 1),
    )
    site = MixedSite(tmp_path, first)
    alone = files_of(site.lock())
    grown = site.regroup(first, infer, prep).accept()
    assert partitions_of(grown) == {"gpu": "YES", "infer": "NO", "prep": "NO"}
    lines = {line for text in files_of(grown).values() for line in text.splitlines()}
    gone = {line for text in alone.values() for line in text.splitlines()} - lines
    assert gone == {"PartitionName=gpu Nodes=ALL Default=YES MaxTime=INFINITE State=UP"}
    renamed = infer | {"name": "serve"}
    assert files_of(site.regroup(first, renamed, prep).accept()) == files_of(grown)
    assert partitions_of(site.regroup(renamed, prep).accept()) == {"infer": "YES", "prep": "NO"}


@pytest.mark.thorough
@pytest.mark.parametrize("root", ["", *OTHER_SLURMS], ids=lambda root: root or "Debian's")
def test_the_role_asks_a_worker_of_each_group_and_runs_their_jobs(tmp_path, root):
    keys = {"architecture": "gb300-nvl72", "nodes": 1, **hardware(3), "compute": [PLAIN, PREP]}
    primary, tray, server, worker = "t-support01", "t-u001-n01", "t-u002-n01", "t-u003-n01"
    variables = {
        "slurm_accounting": False,
        "slurm_imex": False,
        "slurm_settings": {
            "ProctrackType": "proctrack/linuxproc",
            "TaskPlugin": "task/none",
            "SlurmdParameters": "config_overrides",
        },
        "slurm_cgroup_settings": {"CgroupPlugin": "disabled"},
    }
    with servers(tmp_path, keys, primary, tray, server, worker) as lab:
        for name in lab.names if root else ():
            lab.overlay(name, root)
        # The lab's servers are all alike, so one of them tells of more memory.
        boasts = "/usr/sbin/slurmd $1 | sed s/RealMemory=/RealMemory=99/"
        lab.run(worker, f"cd /usr/local/bin; echo '{boasts}' >slurmd; chmod +x slurmd")
        play = lab.play(**variables)
        assert play.code == 0, play.text[-5000:]
        idle = "sinfo --noheader --responding --states=idle --Node | wc -l"
        assert eventually(lambda: lab.run(primary, idle) == "3\n", 60)
        memory = [int(lab.run(primary, f"sinfo -h -p {p} -o %m")) for p in ("gpu", "plain", "prep")]
        assert 100 == memory[0] < memory[1] < memory[2]
        for options, name in (("", tray), ("-p plain -G 4", server), ("-p prep", worker)):
            assert lab.run(primary, f"srun -D / {options} hostname").split()[-1] == name
        assert len({lab.run(name, "cat /etc/slurm/slurm.conf") for name in lab.names}) == 1
        has_trees = lab.run(primary, "sinfo --version").split()[1] >= "25.05"
        shown = lab.run(primary, "scontrol --oneliner show partitions")
        assert shown.count("Topology=trees") == 2 * has_trees
        assert not lab.play(**variables).hosts("changed")
