"""The role `slurm` and the acceptance job on each release at hand, with a part-filled rack."""

import pytest

from tests.support.gpu_lab import prepare_trays
from tests.support.labs import eventually
from tests.support.slurm_lab import OTHER_SLURMS, servers

pytestmark = [pytest.mark.thorough, pytest.mark.xdist_group("slurm releases")]

CONTROLLER, TRAYS = "t-support01", ("t-u001-n01", "t-u001-n02", "t-u002-n01")
HARDWARE = {"sockets": 1, "cores_per_socket": 4, "threads_per_core": 1, "memory_mib": 100}
ABSENT = [f"t-u001-n{tray:02}" for tray in range(3, 19)]
SITE = {
    "architecture": "gb300-nvl72",
    "nodes": 19,
    "absent": ABSENT,
    "slurm": {"hardware": HARDWARE},
}
SETTINGS = {
    "ProctrackType": "proctrack/linuxproc",
    "TaskPlugin": "task/none",
    "SlurmdParameters": "config_overrides",
}
# Like NCCL, it fails between the trays of a rack if it has no IMEX channel.
ALL_REDUCE_PERF = """
cat >/usr/local/bin/all_reduce_perf <<'END'
#!/bin/sh
[ $SLURM_PROCID = 0 ] || exit 0
[ $SLURM_STEP_NUM_TASKS = 8 ] || exit 1
[ -z "$NCCL_TESTS_SPLIT_MASK" ] || exec echo '# Avg bus bandwidth    : 95.1 '
test -c /dev/nvidia-caps-imex-channels/channel* && echo '# Avg bus bandwidth    : 830 '
END
chmod +x /usr/local/bin/all_reduce_perf
"""


@pytest.fixture(scope="module", params=["", *OTHER_SLURMS], ids=lambda root: root or "Debian's")
def lab(tmp_path_factory, request):
    with servers(tmp_path_factory.mktemp("release"), SITE, CONTROLLER, *TRAYS) as lab:
        for name in lab.names:
            # 23.11 cannot turn control groups off, so the machine's own are hidden from it.
            lab.run(name, f"mount -t tmpfs none /sys/fs/cgroup; {ALL_REDUCE_PERF}")
            if request.param:
                lab.overlay(name, request.param)
        prepare_trays(lab, *TRAYS)
        is_old = " 23.11" in lab.run(CONTROLLER, "SLURM_CONF=/dev/null slurmd -V")
        cgroups = {"CgroupPlugin": "cgroup/v1" if is_old else "disabled"}
        play = lab.play(
            slurm_accounting=False, slurm_settings=SETTINGS, slurm_cgroup_settings=cgroups
        )
        assert play.code == 0, play.text[-5000:]
        idle = "sinfo --noheader --responding --states=idle --format=%D"
        assert eventually(lambda: lab.run(CONTROLLER, idle) == "3\n", 60)
        yield lab


def test_a_job_that_fits_a_rack_stays_in_one_and_a_larger_one_spans_them(lab):
    def nodes_of(options):
        return sorted(lab.run(CONTROLLER, f"srun -D / {options} hostname").split())

    assert nodes_of("--nodes=2") == list(TRAYS[:2])
    assert nodes_of("--nodes=3") == list(TRAYS)
    split = lab.attempt(CONTROLLER, f"srun -D / --immediate=3 --nodes=2 -x {TRAYS[0]} true")
    assert split.code != 0


def test_the_acceptance_job_passes(lab):
    job = f"{lab.folder}/generated/acceptance/slurm/nccl.sbatch"
    options = "--wait -D / --output=/run/acceptance"
    result = lab.attempt(CONTROLLER, f"SLURM_MPI_TYPE=none sbatch {options} {job}")
    assert lab.run(TRAYS[0], "cat /run/acceptance").splitlines() == [
        "ok: rails of t-u001-n01,t-u002-n01: 95.1 GB/s, of 98.0 expected",
        "ok: NVLink of t-u001-n[01-02]: 830.0 GB/s, of 675.0 expected",
    ]
    assert result.code == 0
