"""The role `slurm`, over sshd, up to a job on two trays of an NVL72 rack."""

import base64

import pytest
import yaml

from tests.labs import eventually
from tests.sites import COLLECTION
from tests.slurm_lab import DATABASE_PASSWORD, MUNGE_KEY, servers

pytestmark = pytest.mark.xdist_group("slurm role")

PRIMARY, BACKUP, LOGIN = "t-support01", "t-support02", "t-support03"
TRAYS = FIRST, BARE = "t-u001-n01", "t-u001-n02"
SITE = {"architecture": "gb300-nvl72", "units": 1}
DEFAULTS = yaml.safe_load((COLLECTION / "roles/slurm/defaults/main.yml").read_text())
PACKAGES = {"slurm_packages": DEFAULTS["slurm_packages"]}
# The packages are still in apt's cache, so it can install them again with no network.
UNINSTALL = """
    dpkg --purge slurmd slurmctld slurmdbd slurm-client munge slurm-wlm-basic-plugins \
        slurm-wlm-mysql-plugin
    echo 'APT::Install-Recommends "false";' >/etc/apt/apt.conf.d/lab
"""
# A stand-in, which keeps the list that it was started with.
IMEX = """
    mkdir /etc/nvidia-imex; touch /etc/nvidia-imex/config.cfg
    cat >/etc/init.d/nvidia-imex <<'END'
#!/bin/sh
### BEGIN INIT INFO
# Provides:          nvidia-imex
# Default-Start:     2 3 4 5
# Default-Stop:      0 1 6
### END INIT INFO
case $1 in
*start) cp /etc/nvidia-imex/nodes_config.cfg /run/imex ;;
status) test -f /run/imex || exit 3 ;;
esac
END
    chmod +x /etc/init.d/nvidia-imex
"""


def share_state(lab, name):
    (lab.folder / "state").mkdir(exist_ok=True)
    state = "/var/spool/slurmctld"
    lab.run(name, f"mkdir -p {state}; mount --bind {lab.folder}/state {state}")


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with servers(tmp_path_factory.mktemp("slurm"), SITE, LOGIN, PRIMARY, BACKUP, *TRAYS) as lab:
        share_state(lab, PRIMARY)
        lab.run(BARE, UNINSTALL)
        lab.dry_run = lab.play("--check", "--diff", hosts=[PRIMARY, BARE], **PACKAGES)
        lab.after_dry_run = lab.run(PRIMARY, "ls /etc/slurm; pgrep 'munged|maria|slurm' || true")
        for tray in TRAYS:
            lab.run(tray, IMEX)
        lab.first_run = lab.play("--diff", "-vvv", **PACKAGES)
        assert lab.first_run.code == 0, lab.first_run.text[-5000:]
        yield lab


def test_a_dry_run_shows_the_files_and_changes_nothing_even_before_slurm_is_installed(lab):
    assert lab.dry_run.code == 0, lab.dry_run.text
    assert lab.dry_run.hosts("changed") == {PRIMARY, BARE}
    assert "+BlockName=gpu-u001-1" in lab.dry_run.text
    assert set(lab.after_dry_run.split()) <= {"plugstack.conf", "plugstack.conf.d"}


def test_a_job_gets_gpus_on_two_nodes_and_accounting_records_it(lab):
    job = f"srun --job-name=two --nodelist={FIRST},{BARE} --gpus-per-node=3 --chdir=/"
    seen = lab.run(LOGIN, f"{job} sh -c 'echo $(hostname) $CUDA_VISIBLE_DEVICES'")
    assert {f"{tray} 0,1,2" for tray in TRAYS} <= set(seen.splitlines())
    query = "sacct --allocations --name=two --noheader --parsable2 --format=state,alloctres"
    assert eventually(lambda: "COMPLETED" in lab.run(LOGIN, query), 60)
    assert "gres/gpu=6" in lab.run(LOGIN, query)


def test_a_job_that_asks_for_more_gpus_than_a_node_has_is_refused(lab):
    assert "not available" in lab.attempt(LOGIN, "srun --nodes=1 --gres=gpu:5 true").text


def test_slurm_has_the_cpus_that_a_worker_found(lab):
    found = lab.run(FIRST, "slurmd -C").split()[1]
    assert f"CPUs={lab.run(LOGIN, f'sinfo --noheader --nodes={BARE} --format=%c')}" == f"{found}\n"


def test_imex_starts_with_the_trays_of_the_rack(lab):
    peers = lab.run(BARE, "cat /run/imex").split()
    assert len(peers) == 18
    assert f"inet {peers[1]}/" in lab.run(BARE, "ip address show bond0")
    assert "switch/nvidia_imex" in lab.run(LOGIN, "scontrol show config")


def test_secrets_arrive_as_written_and_are_never_shown(lab):
    assert lab.run(BARE, "cat /etc/munge/munge.key") == MUNGE_KEY
    encoded = base64.b64encode(DATABASE_PASSWORD.encode()).decode()
    for text in (lab.dry_run.text, lab.first_run.text):
        assert "s3cret" not in text
        assert encoded not in text


@pytest.mark.thorough
def test_a_second_run_changes_nothing(lab):
    again = lab.play(hosts=[PRIMARY, FIRST])
    assert (again.code, again.hosts("changed")) == (0, set()), again.text


@pytest.mark.thorough
def test_a_restart_that_a_run_did_not_get_to_is_made_by_the_next(lab):
    before = lab.run(FIRST, "pidof munged slurmd").split()
    lab.run(FIRST, "touch /etc/slurm/topology.conf")
    assert lab.play(hosts=[FIRST]).hosts("changed") == {FIRST}
    after = lab.run(FIRST, "pidof munged slurmd").split()
    assert [old == new for old, new in zip(before, after, strict=True)] == [True, False]


def test_unusable_secrets_stop_the_role_before_any_change(lab):
    play = lab.play(hosts=[LOGIN], slurm_munge_key="s3cret")
    assert "slurm_munge_key must have" in play.error(LOGIN)
    other = lab.play(hosts=[PRIMARY], slurm_database_password="s3cret#1")
    assert "slurm_database_password must be set" in other.error(PRIMARY)
    assert "s3cret" not in play.text + other.text
    assert play.hosts("changed") | other.hosts("changed") == set()


def test_a_slurm_with_no_block_topology_is_refused(lab):
    old = "/usr/local/bin/slurmd"
    script = "[ $1 = -V ] && echo slurm-wlm 22.05.8 || /usr/sbin/slurmd $1"
    lab.run(FIRST, f"echo '{script}' >{old}; chmod +x {old}")
    play = lab.play(hosts=[LOGIN])
    lab.run(FIRST, f"rm {old}")
    assert "need Slurm 23.11 or later, and the workers have 22.05" in play.error(LOGIN)


def test_it_needs_no_secret_and_does_nothing_when_the_scheduler_is_managed_elsewhere(lab):
    play = lab.play(aifactory_managed_elsewhere=["scheduler"], slurm_munge_key="")
    assert (play.code, play.hosts("changed")) == (0, set())


@pytest.mark.thorough
def test_the_backup_runs_once_it_shares_the_state_and_takes_over_the_queue(lab):
    assert "The backup controller is off" in lab.first_run.text
    assert lab.attempt(BACKUP, "pidof slurmctld").code == 1
    share_state(lab, BACKUP)
    play = lab.play(hosts=[BACKUP])
    assert play.code == 0, play.text

    job = lab.run(LOGIN, "sbatch --parsable --hold --chdir=/ --wrap=true").strip()
    lab.run(LOGIN, "scontrol takeover")
    assert eventually(lambda: lab.attempt(PRIMARY, "pidof slurmctld").code == 1)
    assert eventually(lambda: job in lab.attempt(LOGIN, "squeue -h --format=%i").text.split())
