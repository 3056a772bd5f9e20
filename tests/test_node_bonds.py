"""A network change with real bonds, netplan and networkd: in user-mode Linux, where need be."""

import json

import pytest
import yaml

from aifactory_iac.lab.dataplane.sandbox import sandbox
from tests.labs import eventually, require_root
from tests.sites import COLLECTION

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
    lines = [f"link add name team up {leaf}", f"address add {address}/24 dev team"]
    lines += (f"link set swp{n} {word}" for n in cabled for word in ("master team", "up"))
    assert server(f"{CABLES}ip -netns leaf -batch -", "\n".join(lines)).code == 0
    parameters = {"mode": mode, "mii-monitor-interval": 100}
    bond = {"interfaces": ["ns1", "ns2"], "addresses": ["10.0.0.2/24"], "parameters": parameters}
    network = {"version": 2, "ethernets": {"ns1": {}, "ns2": {}}, "bonds": {"bond0": bond}}
    files = {"netplan/70-aifactory.yaml": yaml.safe_dump({"network": network})}
    change = {"files": files, "renames": {}, "gateways": [GATEWAY], "bonds": {"bond0": GATEWAY}}
    assert server(f"python3 {PROGRAM} try {20 if fault else 120}", json.dumps(change)).code == 0

    eventually(lambda: server(f"sleep 1; python3 {PROGRAM} confirm").code != 75)
    outcome, kept = server(f"python3 {PROGRAM} confirm"), server("ls /etc/netplan").output
    if fault:
        assert (outcome.code, outcome.output.partition(". ")[0], kept) == (1, fault, "")
        assert server("ip link show bond0").code != 0
    else:
        assert (outcome, kept) == ((0, ""), "70-aifactory.yaml\n")
