"""A network change with real bonds, netplan and networkd: in user-mode Linux, where need be."""

import json

import pytest
import yaml

from aifactory_iac.lab.dataplane.sandbox import sandbox
from tests.support.labs import eventually, require_root
from tests.support.sites import COLLECTION

pytestmark = [pytest.mark.thorough, pytest.mark.xdist_group("bonds")]

PROGRAM = COLLECTION / "roles/node/files/aifactory-network"
NETPLAN = COLLECTION / "extensions/molecule/node/stand-ins/netplan"
GATEWAY = "10.0.0.1"
SERVER = f"""
mount -t sysfs -o ro sysfs /sys || mount -o remount,ro /sys
mount -t tmpfs etc /etc/netplan
mkdir -p /run/bin /run/systemd/netif
chown systemd-network: /run/systemd/netif
ln -s {NETPLAN} /run/bin/
"""
CABLES = """
ip link del bond0; ip link del ns1; ip link del ns2; ip netns del leaf; rm -f /etc/netplan/*
ip netns add leaf
for n in 1 2; do ip link add ns$n type veth peer name swp$n netns leaf; done
"""
LACP = "type bond mode 802.3ad lacp_rate fast miimon 100"


@pytest.fixture(scope="module")
def server():
    require_root("netplan", "networkctl", "ping", "linux.uml")
    with sandbox(for_evpn=True) as box:

        def run(script, text=""):
            return box.do([("run", ["sh", "-c", f"PATH=/run/bin:$PATH\n{script}"], text)])

        assert run(f"set -e\n{SERVER}").code == 0
        yield run


def plug(server, leaf, cabled, address):
    lines = [f"link add name team up {leaf}", f"address add {address}/24 dev team"]
    lines += (f"link set swp{n} {word}" for n in cabled for word in ("down", "master team", "up"))
    server("ip -netns leaf link del team")
    assert server("ip -netns leaf -batch -", "\n".join(lines)).code == 0


def tried(server, mode, fault=None, ports=("ns1", "ns2")):
    parameters = {"mode": mode, "mii-monitor-interval": 100}
    bond = {"interfaces": list(ports), "addresses": ["10.0.0.2/24"], "parameters": parameters}
    network = {"version": 2, "ethernets": {p: {} for p in ports}, "bonds": {"bond0": bond}}
    files = {"netplan/70-aifactory.yaml": yaml.safe_dump({"network": network})}
    change = {"files": files, "renames": {}, "gateways": [GATEWAY], "bonds": {"bond0": GATEWAY}}
    assert server(f"python3 {PROGRAM} try {20 if fault else 120}", json.dumps(change)).code == 0
    eventually(lambda: server(f"sleep 1; python3 {PROGRAM} confirm").code != 75)
    return server(f"python3 {PROGRAM} confirm")


@pytest.mark.parametrize(
    ("mode", "leaf", "cabled", "address", "fault"),
    [
        ("802.3ad", LACP, (1, 2), GATEWAY, None),
        ("802.3ad", LACP, (2,), GATEWAY, None),
        ("802.3ad", LACP, (), GATEWAY, "no port of bond0 has a link"),
        # As through a DPU's bridge, which drops LACP. The gateway answers all the same.
        ("802.3ad", "type bridge", (1, 2), GATEWAY, "no switch agrees on LACP with bond0"),
        ("802.3ad", LACP, (1, 2), "10.0.0.9", f"the gateway {GATEWAY} does not answer on bond0"),
        ("active-backup", "type bridge", (1,), GATEWAY, None),
    ],
)
def test_only_a_bond_that_works_is_kept(server, mode, leaf, cabled, address, fault):
    assert server(CABLES).code == 0
    plug(server, leaf, cabled, address)
    outcome, kept = tried(server, mode, fault), server("ls /etc/netplan").output
    if fault:
        assert (outcome.code, outcome.output.partition(". ")[0], kept) == (1, fault, "")
        assert server("ip link show bond0").code != 0
    else:
        assert (outcome, kept) == ((0, ""), "70-aifactory.yaml\n")


def test_a_bond_takes_a_new_mode_when_its_dpu_has_taken_over_lacp(server):
    def bond(file):
        return server(f"cat /sys/class/net/bond0/{file}").output

    assert server(CABLES).code == 0
    plug(server, LACP, (1, 2), GATEWAY)
    assert tried(server, "802.3ad") == (0, "")
    index = bond("ifindex")
    assert (tried(server, "802.3ad"), bond("ifindex")) == ((0, ""), index)

    server("ip link del ns2")
    plug(server, "type bridge", (1,), "10.0.0.9")
    assert "does not answer" in tried(server, "active-backup", True, ["ns1"]).output
    eventually(lambda: bond("bonding/mode").startswith("802.3ad"))

    plug(server, "type bridge", (1,), GATEWAY)
    assert tried(server, "active-backup", ports=["ns1"]) == (0, "")
    assert bond("bonding/mode").startswith("active-backup")
