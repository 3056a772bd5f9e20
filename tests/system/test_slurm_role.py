"""The role `slurm`, over sshd, up to a job on two trays of an NVL72 rack."""

import base64
import hashlib
import re
import shlex
from pathlib import Path

import pytest
import yaml

from aifactory_iac.drivers import schedulers
from aifactory_iac.intent.slurm import in_band_address
from tests.support.gpu_lab import prepare_trays, set_port
from tests.support.labs import built, eventually
from tests.support.sites import COLLECTION
from tests.support.slurm_lab import CONTAINER_PACKAGES, DATABASE_PASSWORD, MUNGE_KEY, servers

pytestmark = [pytest.mark.xdist_group("slurm role"), pytest.mark.thorough]

PRIMARY, BACKUP, LOGIN = "t-support01", "t-support02", "t-support03"
TRAYS = FIRST, BARE = "t-u001-n01", "t-u001-n02"
# A full rack, and a rack of one tray.
SITE = {"architecture": "gb300-nvl72", "nodes": 19}
DEFAULTS = yaml.safe_load((COLLECTION / "roles/slurm/defaults/main.yml").read_text())
PACKAGES = {"slurm_packages": DEFAULTS["slurm_packages"]}
# Like a new image, it has no lists. Its source is what apt's cache still holds.
UNINSTALL = """
    names='slurmd slurmctld slurmdbd slurm-client munge slurm-wlm-basic-plugins'
    dpkg --purge $names slurm-wlm-mysql-plugin libpmix2t64
    cd /srv/nvidia
    for name in $names libpmix2t64; do
        cp /var/cache/apt/archives/${name}_*.deb $name.deb
        dpkg-deb --field $name.deb
        echo "Filename: ./$name.deb"; stat --format='Size: %s' $name.deb
        echo "SHA256: $(sha256sum <$name.deb | cut -d' ' -f1)"; echo
    done >>Packages
    rm -rf /var/lib/apt/lists/*
"""
IMAGE = """
    mkdir /dev/infiniband /run/image; touch /dev/infiniband/uverbs0 /dev/log
    mkdir /dev/mqueue; cp -a /dev/zero /dev/full
    cd /run/image; mkdir -p etc root usr/bin usr/lib usr/lib64; ln -s usr/* .
    cp /bin/sh bin; cp -L --parents $(ldd /bin/sh | grep -o '/[^ ]*') .
    touch etc/passwd etc/group etc/environment etc/fstab
    mksquashfs . /srv/image.sqsh -quiet -no-progress
"""
CHECK = "/etc/slurm/aifactory-health-check"


def state_of(lab, tray):
    """Its state, and why if it is out of service."""
    state, _, reason = lab.run(tray, f"sinfo -h -n {tray} --format='%T %E'").strip().partition(" ")
    return state, "" if state == "idle" else reason


def share_state(lab, name):
    (lab.folder / "state").mkdir(exist_ok=True)
    state = "/var/spool/slurmctld"
    lab.run(name, f"mkdir -p {state}; mount --bind {lab.folder}/state {state}")


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with servers(tmp_path_factory.mktemp("slurm"), SITE, LOGIN, PRIMARY, BACKUP, *TRAYS) as lab:
        share_state(lab, PRIMARY)
        prepare_trays(lab, *TRAYS)
        lab.run(BARE, UNINSTALL)
        lab.run(BARE, f"echo 127.0.1.1 {BARE} >>/etc/hosts")
        lab.dry_run = lab.play("--check", "--diff", hosts=[PRIMARY, BARE], **PACKAGES)
        lab.after_dry_run = lab.run(PRIMARY, "ls /etc/slurm; pgrep 'munged|maria|slurm' || true")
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


def test_a_part_filled_rack_leaves_the_block_size_at_a_full_one(lab):
    assert "BlockSizes=18\n" in lab.run(PRIMARY, "cat /etc/slurm/topology.conf")
    assert "empty" not in lab.run(LOGIN, "sinfo --Node")


def test_a_job_has_pmix_an_imex_channel_and_the_settings_that_it_does_not_bring(lab):
    job = f"UCX_NET_DEVICES=own srun --mpi=pmix --nodelist={FIRST},{BARE} --chdir=/"
    shown = "$PMIX_RANK $UCX_IB_TRAFFIC_CLASS $UCX_NET_DEVICES $(ls /dev/nvidia-caps-imex-channels)"
    lines = sorted(lab.run(LOGIN, f"{job} sh -c 'echo {shown}'").splitlines())
    assert [line.rstrip("0123456789") for line in lines] == [f"{r} 106 own channel" for r in "01"]


def test_each_name_resolves_to_the_in_band_address_alone(lab):
    for name in (BARE, FIRST, LOGIN):
        found = {line.split()[0] for line in lab.run(BARE, f"getent ahosts {name}").splitlines()}
        assert found == {in_band_address(lab.plan, lab.plan.device[name])}


def test_the_health_check_drains_with_a_reason_and_resumes_only_its_own(lab):
    down, up = (set_port("ew3p2", "state", state) for state in ("1: DOWN", "4: ACTIVE"))
    lab.run(BARE, CHECK)
    assert state_of(lab, BARE) == ("idle", "")
    lab.run(BARE, f"{down}; echo 60 0 >/run/uptime; {CHECK} || true")
    assert state_of(lab, BARE) == ("idle", "")
    # slurmd runs it as it starts, with no PATH.
    lab.run(BARE, "echo 86400 0 >/run/uptime; service slurmd restart")
    assert eventually(
        lambda: state_of(lab, BARE) == ("drained", "aifactory-health: ew3p2: is down")
    )
    lab.run(BARE, f"{up}; {CHECK}")
    assert eventually(lambda: state_of(lab, BARE) == ("idle", ""))

    lab.run(BARE, f"scontrol update NodeName={BARE} State=DRAIN Reason='new fans'")
    lab.run(BARE, f"{down}; {CHECK}; {up}; {CHECK}")
    assert state_of(lab, BARE) == ("drained", "new fans")
    lab.run(BARE, f"scontrol update NodeName={BARE} State=RESUME")


def test_the_health_check_cannot_resume_a_node_during_maintenance(lab):
    def run(command):
        result = lab.attempt(LOGIN, shlex.join(command))
        return schedulers.Ended(result.code, result.text, "")

    slurm, reason = schedulers.Slurm(run, "upgrade of a leaf"), "aifactory-health: ew1p1: is down"
    lab.run(LOGIN, f"scontrol update NodeName={BARE} State=DRAIN Reason='{reason}'")
    schedulers.drain(slurm, TRAYS, 30, check=False)
    lab.run(BARE, f"rm -f /run/aifactory-in-service; {CHECK}")
    assert sorted(schedulers.held(slurm)) == list(TRAYS)
    schedulers.resume(slurm, TRAYS, 30, check=False)
    assert state_of(lab, BARE) == ("drained", reason)
    lab.run(BARE, CHECK)
    assert eventually(lambda: {state_of(lab, tray) for tray in TRAYS} == {("idle", "")})


def test_a_download_with_another_checksum_is_not_installed(lab):
    package = {"url": "file:///srv/nvidia/nvlsm_2025.06.6-1.deb", "sha256": "0" * 64}
    assert "did not match" in lab.play(hosts=[FIRST], slurm_downloads=[package]).text
    assert lab.attempt(FIRST, "dpkg --status nvlsm").code == 1


def test_a_racks_imex_restarts_only_once_all_its_trays_are_drained(lab):
    def daemons():
        return [lab.run(tray, "pidof nvidia-imex; wc -l </run/imex").split() for tray in TRAYS]

    def update(*settings):
        lab.run(LOGIN, f"scontrol update NodeName={','.join(TRAYS)} {' '.join(settings)}")

    before = daemons()
    job = lab.run(LOGIN, f"sbatch --parsable --nodelist={FIRST} -D / --wrap='sleep 900'").strip()
    assert eventually(lambda: "RUNNING" in lab.run(LOGIN, "squeue --format=%T"))
    update("State=DRAIN", "Reason=growth")
    built(lab.folder, SITE | {"absent": ["t-u001-n09"]})
    assert "keeps its old IMEX node list" in lab.play(hosts=[PRIMARY, *TRAYS]).text
    assert daemons() == before
    assert "RUNNING" in lab.run(LOGIN, "squeue --format=%T")

    lab.run(LOGIN, f"scancel {job}")
    assert eventually(lambda: state_of(lab, FIRST)[0] == "drained", 400)
    assert lab.play(hosts=TRAYS).code == 0
    assert [peers for _, peers in daemons()] == ["17", "17"]
    update("State=RESUME")


def test_secrets_arrive_as_written_and_are_never_shown(lab):
    assert lab.run(BARE, "cat /etc/munge/munge.key") == MUNGE_KEY
    encoded = base64.b64encode(DATABASE_PASSWORD.encode()).decode()
    for text in (lab.dry_run.text, lab.first_run.text):
        assert "s3cret" not in text
        assert encoded not in text


def test_a_second_run_changes_nothing(lab):
    again = lab.play(hosts=[PRIMARY, FIRST])
    assert (again.code, again.hosts("changed")) == (0, set()), again.text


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
    assert "need Slurm 23.11 or later, and this cluster has 22.05" in play.error(LOGIN)


def test_it_needs_no_secret_and_does_nothing_when_the_scheduler_is_managed_elsewhere(lab):
    play = lab.play(aifactory_managed_elsewhere=["scheduler"], slurm_munge_key="")
    assert (play.code, play.hosts("changed")) == (0, set())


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


# Last, since pyxis changes slurm.conf for every host.
def test_a_container_gets_the_settings_the_rdma_devices_and_the_imex_channel(lab):
    if not CONTAINER_PACKAGES:
        pytest.skip("TEST_PYXIS_PACKAGES names no packages of enroot and pyxis")
    downloads = [
        {"url": file.as_uri(), "sha256": hashlib.sha256(file.read_bytes()).hexdigest()}
        for file in map(Path, CONTAINER_PACKAGES)
    ]
    play = lab.play(hosts=[FIRST], slurm_downloads=downloads)
    assert play.code == 0, play.text[-5000:]
    for name in (PRIMARY, FIRST):
        lab.run(name, "useradd --uid 2000 user")
    lab.run(FIRST, IMAGE)
    shown = (
        "test ! -e /etc/slurm/slurm.conf && read nccl </etc/nccl.conf && cd /dev &&"
        " echo $nccl $UCX_IB_TRAFFIC_CLASS $PMIX_RANK infiniband/* nvidia-caps-imex-channels/*"
    )
    job = f"srun --mpi=pmix -w {FIRST} -D / --container-image=/srv/image.sqsh sh -c '{shown}'"
    seen = "NCCL_IB_TC=106 106 0 infiniband/uverbs0 nvidia-caps-imex-channels/channel"
    for settings in ("", "ENROOT_RESTRICT_DEV=y"):
        user = f"setpriv --reuid=user --regid=user --init-groups env HOME=/tmp {settings}"
        assert re.search(seen + r"[1-9]", lab.run(FIRST, f"{user} {job}"))
