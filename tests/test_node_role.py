"""The node role, over a real network to a real sshd, with real netplan and systemd-networkd."""

import re

import pytest
import yaml

from aifactory_iac.ipv4 import dotted_quad
from tests.hosts import SCRIPT, Host
from tests.labs import built, require_root

NODE = "t-u001-n01"
PORTS = [f"ew{rail}p{plane}" for rail in range(1, 5) for plane in (1, 2)] + ["ns1", "ns2"]
PCI = {port: f"0000:{32 + 2 * (place // 2):x}:00.{place % 2}" for place, port in enumerate(PORTS)}

pytestmark = pytest.mark.xdist_group("node")


@pytest.fixture(scope="module")
def node(tmp_path_factory):
    require_root("sshd", "netplan", "networkctl", "busybox", "ping")
    folder = tmp_path_factory.mktemp("site")
    planned = built(folder, {"architecture": "gb300-nvl72", "units": 1})
    own = planned.oob_address(NODE, "mgmt")
    cable = f"{SCRIPT} exec {folder}/host ip netns exec leaf busybox nc -w 3 %h 22"
    variables = {
        "ansible_ssh_args": f"-o 'ProxyCommand={cable}' -F {folder}/host/ssh_config",
        "node_pci": PCI,
        "node_nccl": {"NCCL_DEBUG": "WARN"},
    }
    with Host(folder, NODE, "aifactory.iac.nodes", variables) as node:
        node.plan, gateway = planned, dotted_quad(own.subnet.gateway)
        node.run(SCRIPT.parent / "node/rack-server", own.cidr, gateway, *PCI.values())
        node.run("tee", "/etc/hosts", text=f"127.0.1.1 ubuntu\n127.0.0.1 localhost {NODE}\n")
        node.run("/usr/sbin/sshd", "-f", node.host / "sshd_config")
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
    seen = {"new": state(node)}
    seen["unknown ports"] = node.play(node_pci={})
    seen["check"] = node.play("--check", "--diff")
    seen["after check"] = state(node) + node.run("ls", "/var/lib/mlxconfig", check=False).stdout
    seen["cut off"] = node.play(**cut_off(node))
    seen["after cut off"] = state(node)
    return seen


@pytest.fixture(scope="module")
def first_run(node, before_it_is_set_up):
    play = node.play()
    assert play.code == 0, play.text
    return play


def test_without_pci_addresses_it_lists_the_adapters(before_it_is_set_up):
    error = before_it_is_set_up["unknown ports"].error(NODE)
    assert "has no ew1p1" in error
    assert '"eth1": "0000:20:00.0"' in error


def test_check_mode_shows_the_change_and_makes_none(before_it_is_set_up):
    play = before_it_is_set_up["check"]
    assert play.code == 0, play.text
    for line in ("+0000:20:00.0 LINK_TYPE_P1=2", 'NAME="ew4p2"', "+    bond0.1500:"):
        assert line in play.text
    assert before_it_is_set_up["after check"] == before_it_is_set_up["new"]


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
    assert {"cma_roce_tos -d mlx5_32 -t 106", "cma_roce_tos -d mlx5_40 -t 138"} <= set(calls)
    lines = node.run("grep", "^NCCL", "/etc/nccl.conf").stdout.split()
    settings = dict(line.split("=", 1) for line in lines)
    assert set(settings.pop("NCCL_IB_HCA")[1:].split(",")) == {f"mlx5_{n}" for n in range(32, 40)}
    assert settings == {"NCCL_SOCKET_IFNAME": "=bond0", "NCCL_IB_TC": "106", "NCCL_DEBUG": "WARN"}


def test_a_second_run_changes_nothing_and_firmware_stays_pending(node, first_run):
    play = node.play()
    assert (play.code, play.hosts("changed")) == (0, set()), play.text
    assert (
        "Pending until a power cycle: the firmware settings of 0000:20:00.0, 0000:22" in play.text
    )
    assert '"MODULE_SPLIT_M0[7]": 2' in node.run("cat", "/var/lib/mlxconfig/0000:26:00.0").stdout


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
