"""The role `gpu` and its health check, over sshd, with the real apt."""

import re
from contextlib import contextmanager

import pytest

from tests.support.gpu_lab import DRIVER, gpu_server, set_gpus, set_port
from tests.support.hosts import Host
from tests.support.labs import built, require_root

pytestmark = pytest.mark.xdist_group("gpu role")

NODE = "t-u001-n01"
REPORT_ONLY = "/var/lib/aifactory/health-report-only"
NVIDIAS = (
    r"dpkg-query --show --showformat '${db:Status-Abbrev}${Package}=${Version}\n' 'nv*' | grep ^.i"
)


class Server(Host):
    def attempt(self, script):
        return self.run("bash", "-ec", script, check=False)

    def sh(self, script):
        return self.run("bash", "-ec", script).stdout

    def converge(self, *arguments, **variables):
        play = self.play(*arguments, **variables)
        assert play.code == 0, play.text[-4000:]
        return play


@contextmanager
def server(folder, fabric, **keys):
    require_root("sshd")
    planned = built(folder, {"nodes": 2} | keys)
    with Server(folder, NODE, "aifactory.iac.gpus", {}) as host:
        host.sh(gpu_server(planned, fabric))
        yield host


@pytest.fixture(scope="module")
def hgx(tmp_path_factory):
    with server(tmp_path_factory.mktemp("gpu"), "board", architecture="hgx-b300") as host:
        host.dry_run = host.converge("--check", "--diff")
        host.after_dry_run = host.attempt(f"ls /etc/aifactory /sys/module/*; {NVIDIAS}").stdout
        host.converge()
        host.sh("cp /run/gpu.json /run/healthy.json; cp -a /sys/class/net /run/healthy-net")
        yield host


@pytest.fixture
def healthy(hgx):
    yield hgx
    hgx.sh(f"""
        cp /run/healthy.json /run/gpu.json; cp -a /run/healthy-net/. /sys/class/net
        echo 86400 0 >/run/uptime; rm -f {REPORT_ONLY}; /etc/init.d/nvidia-fabricmanager start
    """)


def health(host, *options):
    result = host.attempt(f"/usr/local/sbin/aifactory-health {' '.join(options)}")
    return result.returncode, (result.stdout + result.stderr).strip()


def test_a_dry_run_changes_nothing_even_with_no_package_lists(hgx):
    assert hgx.dry_run.hosts("changed") == {NODE}
    assert hgx.after_dry_run == ""


def test_fabric_manager_has_the_drivers_version_though_a_newer_is_on_offer(hgx):
    assert hgx.sh(NVIDIAS).splitlines() == [
        f"hi nvidia-fabricmanager={DRIVER}-1",
        f"hi nvidia-persistenced={DRIVER}-1",
        "ii nvlsm=2025.06.6-1",
    ]
    assert hgx.sh("cat /etc/modules-load.d/aifactory-gpu.conf").split()[-2:] == [
        "nvidia_uvm",
        "ib_umad",
    ]
    assert "Disabled" not in hgx.sh("nvidia-smi --query-gpu=persistence_mode --format=csv,noheader")
    assert health(hgx) == (0, "")


def test_apt_upgrades_neither_the_driver_nor_its_daemons(hgx):
    assert "libnvidia-compute/" in hgx.sh("apt list --upgradable")
    # Ubuntu's own tools are tied to no driver.
    upgraded = re.findall(r"^Inst (\S+)", hgx.sh("apt-get --simulate dist-upgrade"), re.MULTILINE)
    assert set(upgraded) <= {"infiniband-diags"}


def test_the_exporters_run(hgx):
    assert len(hgx.sh("pidof node-exporter dcgm-exporter").split()) == 2


def test_systemd_enables_ubuntus_static_persistence_unit(hgx):
    unit = "[Unit]\nStopWhenUnneeded=true\n[Service]\nExecStart=/usr/bin/nvidia-persistenced"
    hgx.sh(f"""
        mkdir -p /run/root/etc/systemd/system; cd /run/root/etc/systemd/system
        cp -r /etc/systemd/system/nvidia-persistenced.service.d .
        echo '{unit}' >nvidia-persistenced.service
        systemctl --root=/run/root enable nvidia-persistenced
    """)
    wanted = hgx.sh("ls /run/root/etc/systemd/system/multi-user.target.wants")
    assert wanted == "nvidia-persistenced.service\n"


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        (set_gpus(gpus=7), "gpus: 7 of 8 found"),
        (
            set_gpus(library="580.95.05"),
            "nvidia-smi: says Failed to initialize NVML: Driver/library version mismatch",
        ),
        (
            set_gpus(faults={3: {"gpu_recovery_action": "Reset"}}),
            "gpu3: the driver asks for: Reset",
        ),
        (
            set_gpus(driver="550.1", faults={2: {"remapped_rows.pending": "Yes"}}),
            "gpu2: needs a reset to repair its memory",
        ),
        (
            set_gpus(faults={0: {"remapped_rows.failure": "Yes"}}),
            "gpu0: its memory has failed beyond repair",
        ),
        (
            set_gpus(
                faults={1: {"fabric.state": "In Progress"}, 5: {"fabric.state": "In Progress"}}
            ),
            "fabric: GPU 1,5 not in the NVLink fabric (In Progress)",
        ),
        (set_gpus(faults={6: {"dark": [4, 17]}}), "nvlink: GPU 6 has link 4,17 down"),
        ("/etc/init.d/nvidia-fabricmanager stop", "fabric-manager: is not running"),
        (set_port("ew2p1", "state", "1: DOWN"), "ew2p1: is down"),
        (set_port("ew2p1", "state", "2: INIT"), "ew2p1: has no subnet manager"),
        ("echo 200000 >/sys/class/net/ew8p2/speed", "ew8p2: runs at 200 of 400 Gb/s"),
        (
            set_port("ew1p1", "link_layer", "InfiniBand") + "; echo '100 Gb/sec (1X NDR)' >rate",
            "ew1p1: runs at 100 of 400 Gb/s",
        ),
        ("rm -r /sys/class/net/ew3p1", "ew3p1: is missing"),
        ("rm -r /sys/class/net/ew3p1/device/infiniband", "ew3p1: has no RDMA device"),
    ],
    ids=lambda text: text[:30] if ": " in text[:16] else "",
)
def test_a_fault_is_named(healthy, fault, reason):
    healthy.sh(fault)
    assert health(healthy, "--once") == (1, reason)


@pytest.mark.parametrize(
    "state",
    [
        {"driver": "550.1"},
        {"faults": {2: {"mig.mode.current": "Enabled"}}},
        {"faults": {0: {"gpu_recovery_action": "[N/A]", "remapped_rows.failure": "[N/A]"}}},
    ],
    ids=["an old driver", "MIG", "values that a GPU lacks"],
)
def test_what_is_no_fault(healthy, state):
    healthy.sh(set_gpus(**state))
    assert health(healthy) == (0, "")


def test_an_xdr_port_is_not_judged_by_its_management_device(healthy):
    healthy.sh("""
        cd /sys/class/net/ew1p1/device/infiniband
        mkdir -p smi1/ports/1; echo '2: INIT' >smi1/ports/1/state
    """)
    beside = health(healthy, "--once")
    healthy.sh("rm -r /sys/class/net/ew1p1/device/infiniband/mlx5_*")
    alone = health(healthy, "--once")
    healthy.sh("rm -r /sys/class/net/ew1p1/device/infiniband/smi1")
    assert (beside, alone) == ((0, ""), (1, "ew1p1: has no RDMA device"))


@pytest.mark.thorough
def test_a_link_that_bounces_once_is_no_fault(healthy):
    down, up = (set_port("ew1p1", "state", state) for state in ("1: DOWN", "4: ACTIVE"))
    script = f"{down}; (sleep 3; {up}) & /usr/local/sbin/aifactory-health"
    assert healthy.attempt(script).returncode == 0


def test_a_booting_node_is_not_judged_and_slurmd_waits_for_it(healthy):
    healthy.sh("echo 60 0 >/run/uptime; " + set_port("ew1p1", "state", "2: INIT"))
    assert health(healthy) == (2, "ew1p1: has no subnet manager")
    wait = "timeout {} /usr/local/sbin/aifactory-health --wait"
    assert healthy.attempt(wait.format(2)).returncode == 124
    healthy.sh("echo 901 0 >/run/uptime")
    assert healthy.attempt(wait.format(30)).returncode == 0


def test_a_fault_of_the_check_itself_drains_nothing(hgx):
    hgx.sh("mv /etc/aifactory/health.json /run")
    code, text = health(hgx)
    hgx.sh("mv /run/health.json /etc/aifactory")
    assert (code, text.startswith("The check itself failed")) == (2, True)


@pytest.mark.thorough
def test_a_driver_that_hangs_is_reported_within_slurms_minute(healthy):
    healthy.sh(set_gpus(hangs=300))
    result = healthy.attempt("timeout 60 /usr/local/sbin/aifactory-health")
    assert (result.returncode, result.stdout) == (1, "nvidia-smi: gave no answer in 22 s\n")


@pytest.mark.thorough
def test_fabric_manager_neither_restarts_nor_starts_under_a_job(healthy):
    healthy.sh(set_gpus(jobs=[4242]))
    before = healthy.sh("pidof nv-fabricmanager")
    assert healthy.converge().hosts("changed") == set()
    assert healthy.sh("pidof nv-fabricmanager") == before
    healthy.sh("/etc/init.d/nvidia-fabricmanager stop")
    assert "Drain the node, and run again" in healthy.converge().text
    assert healthy.attempt("pidof nv-fabricmanager").returncode == 1


@pytest.mark.thorough
def test_a_node_in_service_is_only_reported_on_until_it_has_passed_once(healthy):
    healthy.sh(f"""
        rm /usr/local/sbin/aifactory-health; cp /usr/bin/sleep /run/slurmd
        /run/slurmd 100 &>/dev/null &
        {set_port("ew1p1", "state", "1: DOWN")}
    """)
    assert "The health check finds: ew1p1: is down" in healthy.converge().text
    assert health(healthy, "--once")[0] == 2
    healthy.sh(set_port("ew1p1", "state", "4: ACTIVE"))
    assert health(healthy) == (0, "")
    healthy.sh(set_port("ew1p1", "state", "1: DOWN"))
    assert health(healthy, "--once")[0] == 1
    healthy.converge(gpu_health_ignore=["ew1p1"])
    assert health(healthy) == (0, "")


@pytest.mark.thorough
def test_fabric_manager_follows_the_driver_to_another_branch_or_the_error_says_why_not(tmp_path):
    def boot_into(version):
        host.sh(f"""
            /etc/init.d/nvidia-fabricmanager stop || true
            {set_gpus(driver=version, library=version)}
            sed -i -E 's/[0-9]+[.][0-9.]+/{version}/' /proc/driver/nvidia/version
        """)

    with server(tmp_path, "board", architecture="hgx-b300") as host:
        host.sh(set_gpus(library="580.95.05"))
        assert "a reboot after an upgrade" in host.play().error(NODE)
        boot_into("575.57.08")
        assert "apt offers no nvidia-fabricmanager 575.57.08" in host.play().error(NODE)
        for version, name in (("570.172.08", "fabricmanager-570"), (DRIVER, "fabricmanager")):
            boot_into(version)
            host.converge()
            assert f"hi nvidia-{name}={version}-1" in host.sh(NVIDIAS)
            assert host.attempt("pidof nv-fabricmanager").returncode == 0


@pytest.mark.thorough
def test_a_kubernetes_tray_has_imex_masked_and_no_fabric_manager(tmp_path):
    keys = {"architecture": "gb300-nvl72", "nodes": 19, "kubernetes": {"units": [1]}}
    with server(tmp_path, "rack", **keys) as host:
        host.converge()
        assert f"nvidia-imex={DRIVER}" in host.sh(NVIDIAS)
        assert "fabricmanager" not in host.sh(NVIDIAS)
        assert host.sh("readlink /etc/systemd/system/nvidia-imex.service") == "/dev/null\n"
        assert health(host) == (0, "")
        assert host.attempt("pidof dcgm-exporter").returncode == 1


@pytest.mark.thorough
def test_a_worker_whose_driver_the_operator_brings_is_left_alone(tmp_path):
    with server(tmp_path, "board", architecture="hgx-b300", scheduler="kubernetes") as host:
        host.sh("rm /usr/bin/nvidia-smi")
        charts = {"gpu-operator": {"values": {"driver": {"enabled": True}}}}
        assert host.converge(kubernetes_charts=charts).hosts("changed") == set()


@pytest.mark.thorough
def test_ubuntus_built_modules_are_not_held_and_an_exporter_displaces_nothing(tmp_path):
    with server(tmp_path, "board", architecture="hgx-b300") as host:
        host.sh("""
            cd /run; mkdir -p own/DEBIAN
            printf '%s\\n' 'Package: linux-modules-nvidia-580-server-generic' 'Version: 6.8.0-1' \\
                'Architecture: all' 'Maintainer: lab' 'Description: stand-in' \\
                'Conflicts: datacenter-gpu-manager-exporter' >own/DEBIAN/control
            dpkg-deb --build own; dpkg --install own.deb
        """)
        assert "The GPUs are not monitored" in host.converge().text
        assert f"ii nvidia-fabricmanager={DRIVER}-1" in host.sh(NVIDIAS)
        assert host.sh("apt-mark showhold 'nvidia-*' 'libnvidia-*'") == ""
        assert host.converge().hosts("changed") == set()


@pytest.mark.thorough
def test_a_pcie_server_needs_no_fabric_and_a_closed_driver_needs_peermem(tmp_path):
    with server(tmp_path, "none", architecture="rtx-pro-2-8-5-200") as host:
        host.sh("sed -i 's/Open Kernel Module for/Kernel Module/' /proc/driver/nvidia/version")
        assert "GPUDirect RDMA needs" in host.play().error(NODE)
        host.sh("touch /run/doca-ofed")
        host.converge()
        assert host.sh(NVIDIAS) == f"hi nvidia-persistenced={DRIVER}-1\n"
        assert "nvidia_peermem" in host.sh("cat /etc/modules-load.d/aifactory-gpu.conf")
        assert health(host) == (0, "")
