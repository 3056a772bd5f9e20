"""The node role, over a real network to a real sshd, with real netplan and systemd-networkd."""

import json
import re

import pytest
import yaml

from aifactory_iac.common.addresses import dotted_quad
from aifactory_iac.intent.nodes import job_environment
from tests.support.nodes import DPU, NODE, RAILS, SUPERNICS, TRAY, racked
from tests.support.sites import compute

PCI = {
    f"ew{n}p{plane}": f"{slot}.{plane - 1}" for n, slot in enumerate(RAILS, 1) for plane in (1, 2)
}
PORTS = [*PCI, "ns1", "ns2"]
SITE = {"architecture": "gb300-nvl72", "units": 1, "dpus": {"mode": "nic"}}
SERVICE = "/etc/aifactory-spectrum-x.json"

pytestmark = pytest.mark.xdist_group("node")


@pytest.fixture(scope="module")
def node(tmp_path_factory):
    with racked(tmp_path_factory.mktemp("site"), SITE, TRAY) as node:
        node.variables["node_nccl"] = {"NCCL_DEBUG": "WARN"}
        node.run("tee", "/etc/hosts", text=f"127.0.1.1 ubuntu\n127.0.0.1 localhost {NODE}\n")
        yield node


def state(node):
    commands = "ip -brief -4 address; ip -4 rule; ls /etc/netplan /run/netplan; cat /etc/netplan/*"
    return node.run("sh", "-c", commands, check=False).stdout


def cut_off(node):
    """The server's file, with a management address that nobody dials."""
    config = yaml.safe_load((node.folder / f"generated/netplan/{NODE}.yaml").read_text())
    config["network"]["ethernets"]["mgmt"] = {"addresses": ["10.99.0.1/24"]}
    (node.folder / "cut-off.yaml").write_text(yaml.safe_dump(config))
    return {"node_netplan": str(node.folder / "cut-off.yaml"), "node_rollback_seconds": 6}


@pytest.fixture(scope="module")
def before_it_is_set_up(node):
    """What has to be tried on a new server, in order."""
    node.install(TRAY | {DPU: "ConnectX-7"})
    seen = {"unknown ports": node.play()}
    node.install(TRAY)
    seen["new"], seen["cards"] = state(node), node.read("/var/lib/cards.json")
    seen["check"] = node.play("--check", "--diff")
    seen["after check"] = state(node), node.read("/var/lib/cards.json")
    seen["cut off"] = node.play(**cut_off(node))
    seen["after cut off"] = state(node)
    return seen


@pytest.fixture(scope="module")
def first_run(node, before_it_is_set_up):
    play = node.play()
    assert play.code == 0, play.text
    return play


def test_where_a_card_is_not_the_planned_one_it_lists_the_interfaces(before_it_is_set_up):
    error = before_it_is_set_up["unknown ports"].error(NODE)
    assert "has no ns1, ns2" in error
    assert f'"eth5": "{DPU}.0"' in error


def test_check_mode_shows_the_change_and_makes_none(before_it_is_set_up):
    play = before_it_is_set_up["check"]
    assert play.code == 0, play.text
    for line in ("+0000:03:00.0 MODULE_SPLIT_M0[15]=0xff", 'NAME="ew4p1"', "+    bond0.1500:"):
        assert line in play.text
    seen = before_it_is_set_up
    assert seen["after check"] == (seen["new"], seen["cards"])


def test_a_change_that_cuts_it_off_is_rolled_back(before_it_is_set_up):
    assert f"{NODE} is back on its old network config" in before_it_is_set_up["cut off"].error(NODE)
    kept = set(before_it_is_set_up["after cut off"].splitlines())
    assert set(before_it_is_set_up["new"].splitlines()) <= kept
    assert not any("aifactory" in line or "ew1p1" in line for line in kept)


def test_each_rail_has_its_name_address_and_table(node, first_run):
    for address in node.plan.addresses_of[NODE]:
        if address.interface.startswith("ew"):
            name, source = address.interface, dotted_quad(address.ip)
            link = node.run("ip", "address", "show", "dev", name).stdout
            assert address.cidr in link
            assert f"alias {PCI[name]}" in node.run("ip", "link", "show", "dev", name).stdout
            assert "mtu 9000" in link
            route = node.run("ip", "route", "get", "10.128.9.9", "from", source).stdout
            assert f"via {dotted_quad(address.subnet.gateway)} dev {name} " in route


def test_the_change_is_kept_for_the_next_boot(node, first_run):
    files = node.run("ls", "/etc/netplan", "/run/netplan").stdout.split()
    assert files == [
        "/etc/netplan:",
        "50-cloud-init.yaml.replaced",
        "70-aifactory.yaml",
        "/run/netplan:",
    ]
    rules = node.run("cat", "/etc/udev/rules.d/70-aifactory-names.rules").stdout
    assert 'KERNELS=="0000:0b:00.0", NAME="mgmt"' in rules
    assert node.run("hostname").stdout == f"{NODE}\n"
    assert node.run("sysctl", "-n", "net.ipv4.conf.all.arp_ignore").stdout == "1\n"


def test_the_host_name_takes_the_installers_line_and_leaves_localhosts(node, first_run):
    own, loopback = (line.split() for line in node.run("cat", "/etc/hosts").stdout.splitlines())
    address = next(a for a in node.plan.addresses_of[NODE] if a.interface == "bond0")
    assert (own[0], own[-1]) == (dotted_quad(address.ip), NODE)
    assert loopback == ["127.0.0.1", "localhost", NODE]


def test_roce_is_set_where_it_is_due_and_when_an_rdma_device_appears(node, first_run):
    node.run("rm", "/run/aifactory-roce/ns2")
    assert node.run("/usr/local/sbin/aifactory-roce", "--where-due", *PORTS).stdout == "ns2\n"
    rules = node.run("cat", "/etc/udev/rules.d/90-aifactory-roce.rules").stdout
    [command] = re.findall(r'"infiniband".*RUN\+="(.*)"', rules)
    command = command.replace("$id", PCI["ew2p1"]).replace("$$", "$")
    assert node.run("sh", "-c", command).stdout == "ew2p1\n"


def test_roce_and_nccl_match_the_switches(node, first_run):
    calls = node.run("cat", "/var/log/nvidia-tools").stdout.splitlines()
    assert "mlnx_qos --interface ew1p2 --trust dscp --pfc 0,0,0,1,0,0,0,0" in calls
    assert "mlnx_qos --interface ns1 --trust dscp --pfc 0,0,0,1,1,0,0,0" in calls
    assert {"cma_roce_tos -d mlx5_ew1p1 -t 106", "cma_roce_tos -d mlx5_0 -t 138"} <= set(calls)
    assert nccl(node) == job_environment(node.plan, compute(node.plan)) | {"NCCL_DEBUG": "WARN"}


def nccl(node):
    lines = node.run("grep", "^[A-Z]", "/etc/nccl.conf").stdout.split()
    return dict(line.split("=", 1) for line in lines)


def algorithms(node):
    """The RDMA devices on which congestion control runs."""
    return sorted(re.findall(r"--device (\w+)", node.run("ps", "-eww", "-o", "args").stdout))


def test_two_reboots_put_the_split_and_then_the_rest_in_force(node, first_run):
    assert node.read("/var/log/resets").splitlines() == ["reboot", "reboot"]
    for slot in RAILS:
        held = node.card(slot)["current"]
        assert (held["MODULE_SPLIT_M0[7]"], held["MODULE_SPLIT_M0[8]"]) == (2, 255)
        assert held["LINK_TYPE_P2"] == 2
        assert held["ROCE_ADAPTIVE_ROUTING_EN"] == held["USER_PROGRAMMABLE_CC"] == 1
    assert node.card(DPU)["current"] == node.card(DPU)["default"] | {
        "LINK_TYPE_P1": 2,
        "LINK_TYPE_P2": 2,
        "INTERNAL_CPU_MODEL": 1,
        "INTERNAL_CPU_OFFLOAD_ENGINE": 1,
    }


def test_spectrum_x_runs_on_every_rail_and_its_open_service_does_not(node, first_run):
    assert algorithms(node) == [f"mlx5_{port}" for port in PCI]
    held, port = json.loads(node.read("/run/dms.json")), "/interfaces/interface[name=ew4p2]"
    assert held[f"{port}/nvidia/roce/config/adaptive-routing-force"] == "true"
    assert held[f"{port}/nvidia/cc/config/priority[id=7]/np_enabled"] == "1"
    assert held[f"{port}/nvidia/cc/slot[id=0]/param[id=0]/config/value"] == "400"
    assert held[f"{port}/ethernet/nvidia/config/inter-packet-gap"] == "25"
    assert held[f"{port}/config/enabled"] == "true"
    assert not any("name=ns" in path for path in held)
    assert node.run("pgrep", "dmsd", check=False).stdout == ""
    unit = "/etc/systemd/system/aifactory-spectrum-x.service"
    assert node.run("systemd-analyze", "verify", unit).stderr == ""


def test_a_second_run_changes_nothing(node, first_run):
    play = node.play()
    assert (play.code, play.hosts("changed")) == (0, set()), play.text
    assert "so this waits" not in play.text


@pytest.mark.thorough
def test_names_and_spectrum_x_are_back_after_a_boot_and_a_restart_costs_no_link(node, first_run):
    node.run("systemctl", "reboot")
    assert algorithms(node) == [f"mlx5_{port}" for port in PCI]
    assert "inter-packet-gap" in node.read("/run/dms.json")
    node.run("truncate", "--size=0", "/var/log/nvidia-tools")
    node.run("systemctl", "restart", "aifactory-spectrum-x")
    assert "tx-window:::bool:::true" in node.read("/var/log/nvidia-tools")
    assert "]/config/enabled:::bool:::false" not in node.read("/var/log/nvidia-tools").replace(
        "slot[id=15]", ""
    )
    node.run("netplan", "apply")


ONE_RAIL_A_GPU = {"architecture": "rtx-pro-2-2-3-400", "nodes": 2}


@pytest.mark.thorough
def test_a_server_in_service_waits_for_the_word(tmp_path):
    with racked(tmp_path, ONE_RAIL_A_GPU, SUPERNICS) as node:
        node.run("touch", "/etc/netplan/70-aifactory.yaml")
        node.alter("0000:91:00", needs="power cycle")
        cards = node.read("/var/lib/cards.json")
        play = node.play()
        assert play.code == 0, play.text[-3000:]
        assert "0000:11:00.0, 0000:91:00.0; the names of its RDMA devices; Spectrum-X" in play.text
        assert node.read("/var/lib/cards.json") == cards
        assert node.read("/var/log/resets") + node.read(SERVICE) == ""
        assert nccl(node)["NCCL_IB_HCA"] == "=mlx5_0,mlx5_3"
        renumber = ("sed", "-i", "s/table: 1/table: 2/g", "/etc/netplan/70-aifactory.yaml")
        node.run(*renumber)
        assert node.play().hosts("changed") == set()

        play = node.play(node_allow_reboot=True)
        assert play.code == 0, play.text[-3000:]
        assert node.read("/var/log/resets").splitlines() == ["reboot", "reboot", "power cycle"]
        assert nccl(node)["NCCL_IB_HCA"] == "=mlx5_ew1p1,mlx5_ew2p1"
        assert "table: 2" not in node.read("/etc/netplan/70-aifactory.yaml")
        assert "INTERNAL_CPU_OFFLOAD_ENGINE" not in node.card("0000:20:00")["next"]
        assert algorithms(node) == ["mlx5_ew1p1", "mlx5_ew2p1"]

        assert "so this waits: Spectrum-X" in node.play(node_firmware={}).text
        assert algorithms(node) == ["mlx5_ew1p1", "mlx5_ew2p1"]
        assert node.play(node_spectrum_x=False).code == 0
        assert (algorithms(node), node.read(SERVICE)) == ([], "")


@pytest.mark.thorough
def test_a_new_server_gets_nic_mode_and_its_bond_before_it_needs_a_package(tmp_path):
    dms = "/opt/mellanox/doca/services/dms"
    with racked(tmp_path, ONE_RAIL_A_GPU, SUPERNICS) as node:
        node.alter("0000:20:00", needs="power cycle")
        node.run("mv", dms, f"{dms}.away")
        assert "needs doca-dms and doca-spcx-cc" in node.play().error(NODE)
        assert node.card("0000:20:00")["current"]["INTERNAL_CPU_OFFLOAD_ENGINE"] == 1
        assert "bond0" in node.read("/etc/netplan/70-aifactory.yaml")

        node.run("mv", f"{dms}.away", dms)
        play = node.play()
        assert (play.code, "so this waits" in play.text) == (0, False), play.text[-3000:]
        assert algorithms(node) == ["mlx5_ew1p1", "mlx5_ew2p1"]


@pytest.mark.thorough
def test_a_card_that_no_reset_reaches_ends_the_resets(tmp_path):
    with racked(tmp_path, ONE_RAIL_A_GPU, SUPERNICS) as node:
        for slot in SUPERNICS:
            node.alter(slot, needs="mains")
        assert "Disconnect its AC power" in node.play().error(NODE)
        assert node.read("/var/log/resets").splitlines() == ["reboot", "power cycle"]


@pytest.mark.thorough
def test_a_kubernetes_worker_is_split_and_its_dpu_is_left_to_the_arm_side(tmp_path):
    site = {"architecture": "gb300-nvl72", "units": 1, "scheduler": "kubernetes"}
    with racked(tmp_path, site, TRAY | {DPU: "B3220"}) as node:
        node.alter(DPU, is_restricted=True)
        play = node.play()
        assert (play.hosts("failed"), f"{NODE} still has ns2" in play.text) == ({NODE}, True)
        bonded = node.card(DPU)["next"] | {"NUM_OF_PF": 1}
        node.alter(DPU, next=bonded)
        node.run("systemctl", "reboot")
        play = node.play()
        assert play.code == 0, play.text[-3000:]
        held, calls = node.card(RAILS[0])["current"], node.read("/var/log/nvidia-tools")
        assert (held["NUM_OF_PF"], held["LINK_TYPE_P1"]) == (2, 2)
        assert not {"SRIOV_EN", "USER_PROGRAMMABLE_CC"} & held.keys()
        assert not re.search(f"{DPU}|--interface ns1|dms", calls)


@pytest.mark.thorough
def test_a_support_server_needs_no_addresses_and_gets_no_firmware(tmp_path):
    with racked(tmp_path, ONE_RAIL_A_GPU, {DPU: "ConnectX-7-dual"}, "t-admin01") as node:
        play = node.play()
        assert play.code == 0, play.text[-3000:]
        assert f"alias {DPU}.1" in node.run("ip", "link", "show", "ns2").stdout
        assert "mlxconfig" not in node.read("/var/log/nvidia-tools")


@pytest.mark.thorough
def test_a_dead_bond_is_not_confirmed_and_another_sites_config_changes_nothing(tmp_path):
    with racked(tmp_path, ONE_RAIL_A_GPU, {DPU: "ConnectX-7-dual"}, "t-admin01") as node:
        error = node.play(node_require_bonds=True, node_rollback_seconds=60).error(node.name)
        assert re.search("back on its old network config: .*bond0.*node_require_bonds", error)
        play = node.play(aifactory_slug="ams1")
        assert "add 'ams1:was-t' to node_allow" in play.error(node.name)
        assert play.hosts("changed") == set()


@pytest.mark.thorough
def test_nfs_is_listed_and_mounted(node, first_run):
    helper = '#!/bin/sh\nexec mount -t tmpfs "$1" "$2"\n'
    node.run("sh", "-c", "cat >/sbin/mount.nfs; chmod +x /sbin/mount.nfs", text=helper)
    home = {"source": "10.80.0.11:/home", "path": "/srv/home"}
    play = node.play(node_mounts=[home])
    assert play.code == 0, play.text[-1500:]
    assert "10.80.0.11:/home /srv/home nfs hard,_netdev 0 0" in node.run("cat", "/etc/fstab").stdout
    assert node.run("findmnt", "-no", "SOURCE", "/srv/home").stdout == "10.80.0.11:/home\n"
    assert "each one word" in node.play(node_mounts=[home | {"path": "/a\n/dev/x /"}]).error(NODE)
