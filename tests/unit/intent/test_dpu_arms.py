"""The Arm side of a DPU in the plan, and in what `build` writes."""

import json
import subprocess
import sys
from dataclasses import replace
from ipaddress import ip_interface

import pytest

from aifactory_iac import check_plan
from aifactory_iac.checks.invariants import broken_invariants
from aifactory_iac.common.addresses import dotted_quad
from aifactory_iac.drivers.netbox import Kind
from aifactory_iac.intent.inventory import hosts, site_variables
from aifactory_iac.outputs import dpus
from aifactory_iac.outputs.netbox import records
from tests.support.floors import Floor, as_lldpctl, neighbour
from tests.support.hosts import Host
from tests.support.labs import built, require_root
from tests.support.sites import PUBLISHED_UNITS, compute, config, plan, rows, work_order
from tests.system import test_day_zero as day_zero

NODE = "t-u001-n01"
DPU_MODE = {"dpus": {"mode": "dpu"}}
LEFT_ALONE = {"dpus": {"mode": "dpu", "manage_arm": False}}
KINDS = ("gb300-nvl72", "superpod-gb200", "superpod-b200", "rtx-pro-2-8-5-200")
ARCHITECTURES = [
    pytest.param(name, marks=[] if name in KINDS else [pytest.mark.thorough])
    for name in PUBLISHED_UNITS
]


def addresses(planned):
    return {tuple(row.values()) for row in rows(planned, "addresses")}


def arm_addresses(planned):
    return {(a.device, a.interface): a.cidr for a in planned.addresses if "-arm" in a.interface}


def settings(planned):
    return {f.path[5:-5]: json.loads(f.text) for f in dpus.files(planned) if ".json" in f.path}


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_each_gets_an_address_and_nothing_else_moves(architecture):
    before, after = (plan(architecture, units=1, **keys) for keys in (LEFT_ALONE, DPU_MODE))
    assert addresses(before) < addresses(after)
    assert (before.devices, before.cables) == (after.devices, after.cables)
    bmcs = [a for a in after.addresses if a.interface.startswith("dpu") and "-bmc" in a.interface]
    assert len(arm_addresses(after)) == len(bmcs) > 0
    assert broken_invariants(after) == []


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_mlxconfig_takes_the_firmware_settings(architecture, shared):
    cards = settings(plan(architecture, units=1, **DPU_MODE)).values()
    words = [f"{name}={value}" for card in cards for name, value in card["firmware"].items()]
    command = [sys.executable, shared / "tools/check_mlxconfig.py", *words]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_no_architecture_leaves_a_card_in_a_mode_that_nobody_sets_up(architecture):
    planned = plan(architecture, units=1)
    to_nic_mode = site_variables(planned)["aifactory_node_first_firmware"]
    cabled = [card for card in compute(planned).bond_cards if card.bmc]
    assert sorted((len(compute(planned).arm_sides), len(to_nic_mode))) == [0, len(cabled)]


@pytest.mark.parametrize(
    "keys", [{"dpus": {"mode": "dpu", "manage_arm": False}}, {"managed_elsewhere": ["bmcs"]}]
)
def test_a_card_that_another_tool_runs_keeps_its_mode(keys):
    variables = site_variables(plan("hgx-b300", units=1, **keys))
    assert variables["aifactory_node_first_firmware"] == {}


@pytest.mark.parametrize(("architecture", "units"), [("gb300-nvl72", 2), ("superpod-b200", 5)])
def test_growth_keeps_their_addresses(architecture, units):
    small, large = (plan(architecture, units=n, **DPU_MODE) for n in (1, units))
    assert arm_addresses(small).items() < arm_addresses(large).items()


def test_only_a_card_whose_ports_are_one_bond_bonds():
    [nvl72] = settings(plan("gb300-nvl72", units=1)).values()
    assert nvl72["links"]["bridges"] == {"ovsbr1": ["bond0", "pf0hpf"]}
    assert (nvl72["firmware"]["NUM_OF_PF"], nvl72["firmware"]["LINK_TYPE_P2"]) == (1, 2)
    [superpod] = settings(plan("superpod-gb200", nodes=18)).values()
    assert (superpod["links"]["bonds"], superpod["links"]["forward_bpdu"]) == ({}, True)
    assert superpod["uplinks"] == {"p0": "ns1", "p1": "st1"}


def test_an_infiniband_port_stays_out_of_the_bridges():
    card = settings(plan("superpod-b200", nodes=2, **DPU_MODE))["dpu2-arm"]
    assert (card["firmware"]["LINK_TYPE_P1"], card["firmware"]["LINK_TYPE_P2"]) == (1, 2)
    assert card["links"]["bridges"] == {"ovsbr2": ["p1", "pf1hpf"]}


def test_where_the_bmcs_subnet_is_full_their_vlan_gets_a_second():
    planned = plan("superpod-b200", nodes=2, **DPU_MODE, access={"allow": {"bmcs": []}})
    arm, bmc = (planned.oob_address(NODE, port).subnet for port in ("dpu2-arm", "dpu2-bmc"))
    assert (arm.vlan, arm.vni, arm.vrf) == (bmc.vlan, bmc.vni, bmc.vrf)
    svi = config(planned, planned.managed_through[NODE])["interface"][f"vlan{bmc.vlan}"]
    for held in (svi["ipv4"]["address"], svi["ipv4"]["vrr"]["address"]):
        assert {str(ip_interface(a).network) for a in held} == {str(arm.prefix), str(bmc.prefix)}
    assert svi["acl"]
    assert check_plan(planned) == []
    refs = [record.ref for record in records(planned)]
    assert len(refs) == len(set(refs))


def test_a_pool_with_no_room_for_the_second_subnet_is_numbered_densely():
    keys = {"units": 5, "pools": {"oob": "10.48.0.0/20"}}
    assert not plan("superpod-b200", **keys, **LEFT_ALONE).numbered_densely
    dense = plan("superpod-b200", **keys, **DPU_MODE)
    assert dense.numbered_densely == ("pools.oob",)
    assert check_plan(dense) == []


def test_an_address_outside_the_bmcs_vlan_breaks_an_invariant():
    planned = plan("gb300-nvl72", units=1)
    own, hosts_subnet = (
        planned.oob_address(NODE, "dpu-arm"),
        planned.oob_address(NODE, "mgmt").subnet,
    )
    moved = own._replace(subnet=hosts_subnet, ip=hosts_subnet.prefix.first + 2)
    broken = replace(planned, addresses=tuple(moved if a is own else a for a in planned.addresses))
    assert [finding.message for finding in broken_invariants(broken)] == [
        f"{NODE} dpu-arm needs one address in the VLAN of dpu-bmc"
    ]


def test_the_inventory_and_netbox_have_it_as_a_part_of_its_node():
    planned = plan("gb300-nvl72", units=1)
    inventory, own = {h.name: h for h in hosts(planned)}, planned.oob_address(NODE, "dpu-arm")
    arm = inventory[f"{NODE}-dpu-arm"]
    assert arm.groups == ("dpu_arms", *inventory[f"{NODE}-dpu-bmc"].groups[1:])
    assert arm.variables["ansible_host"] == dotted_quad(own.ip)
    assert arm.variables["aifactory_host_bmc"] == f"{NODE}-bmc"
    assert "dpu-arm" not in inventory[NODE].variables["aifactory_interfaces"]
    fields = {r.ref.name: r.fields for r in records(planned) if r.ref.kind is not Kind.CABLE}
    assert fields[f"{NODE}:dpu-arm"]["parent"].name == f"{NODE}:dpu-bmc"
    assert fields[f"{NODE}:ns2"]["lag"].name == f"{NODE}:bond0"
    assert f"{own.cidr} on {NODE}:dpu-arm" in fields


def test_taking_the_arm_sides_over_is_a_power_cycle_in_the_work_order():
    order = work_order(
        plan("superpod-gb200", nodes=18, **LEFT_ALONE), plan("superpod-gb200", nodes=18)
    )
    disrupted = {each.kind: len(each.devices) for each in order.disruptive}
    assert disrupted == {"interfaces": 18, "rebooted": 18}


def test_verify_confirms_both_cables_of_a_bond_whose_host_hears_neither(tmp_path):
    floor = Floor(plan("gb300-nvl72", units=1), tmp_path / "lldp", as_lldpctl)
    for node in (d.name for d in floor.plan.devices if d.role == "node"):
        floor.hears[node]["ns1"] = []
        del floor.hears[node]["ns2"]
        # What the lab's leaves hear from the Arm side.
        for uplink, port in (("p0", "ns1"), ("p1", "ns2")):
            switch, end = floor.far[node, port]
            floor.hears[switch][end] = [neighbour(node, port, description=uplink)]
    assert floor.found() == floor.found(NODE) == []
    one, other = floor.far[NODE, "ns2"], floor.far["t-u001-n02", "ns2"]
    floor.hears[one[0]][one[1]], floor.hears[other[0]][other[1]] = (
        floor.hears[switch][port] for switch, port in (other, one)
    )
    for chosen in ((), (NODE,)):
        assert {finding.kind for finding in floor.verify(*chosen).findings} == {"miswired"}


def test_bf_cfg_installs_the_program_as_nvidias_installer_runs_it(tmp_path):
    require_root("sshd")
    planned = built(tmp_path, {"architecture": "gb300-nvl72", "units": 1})
    # As common/install.env/common of Mellanox/bfb-build does. The new system is this host itself.
    installer = f"""
        bash -n {tmp_path}/generated/dpus/bf.cfg && . {tmp_path}/generated/dpus/bf.cfg
        mlxconfig() {{ echo "$*"; }}
        cx_pcidev=0000:03:00.0
        mount --rbind / /mnt && bfb_modify_os >/dev/null && bfb_post_install"""
    with Host(tmp_path, NODE, "", {}) as card:
        staged = card.run("bash", "-ec", installer).stdout
        assert staged.startswith("--dev 0000:03:00.0 --yes set LINK_TYPE_P1=2 LINK_TYPE_P2=2 LAG")
        assert card.run("cat", "/usr/local/sbin/aifactory-arm").stdout == dpus.program()
        held = json.loads(card.run("cat", "/etc/aifactory/arm.json").stdout)
        assert held == settings(planned)["dpu-arm"]
        assert (
            card.run("systemctl", "--root=/", "is-enabled", "aifactory-arm").stdout == "enabled\n"
        )
        assert card.run("cat", "/etc/mellanox/mlnx-bf.conf").stdout == 'LAG_HASH_MODE="yes"\n'


@pytest.mark.parametrize(
    ("bfb", "cause"),
    [
        ({"url": "http://a/b.bfb", "source": "http://a/b.bfb"}, "cannot be published here"),
        ({"url": "http://a/../etc/b.bfb", "source": "http://n/b.bfb"}, "cannot be published here"),
    ],
)
def test_an_image_is_published_only_in_a_place_of_its_own(cli, site_file, bfb, cause):
    result = cli("plan", site_file(f"dpus: {json.dumps({'bfb': bfb})}\n"))
    assert (result.code, cause in result.err) == (2, True), result.err


class Server(day_zero.Server):
    def __init__(self, folder, architecture):
        variables = day_zero.SETTINGS | {"provisioning_macs": {}}
        Host.__init__(self, folder, day_zero.ADMIN, "aifactory.iac.provisioning", variables)
        self.plan = built(folder, {"architecture": architecture, "nodes": 2, **DPU_MODE})
        self.own = self.plan.oob_address(day_zero.ADMIN, "mgmt")
        self.address = dotted_quad(self.own.ip)


@pytest.mark.thorough
@pytest.mark.parametrize("architecture", ["hgx-b300", "superpod-b200"])
def test_real_dnsmasq_tells_it_from_its_bmc_on_their_one_cable(tmp_path, architecture):
    require_root("dnsmasq", "nginx", "sshd")
    with Server(tmp_path, architecture) as server:
        server.cable()
        assert (play := server.play()).code == 0, play.text[-3000:]
        side = compute(server.plan).arm_sides[-1]
        for node, order in ((NODE, 1), ("t-u001-n02", -1)):
            cable = server.patch(node, side.bmc)
            assert server.leases(server.client(cable, vendor="NVIDIA/BF/PXE", seconds=2)) == [None]
            for port, vendor in ((side.interface, "OOB"), (side.bmc, "BMC"))[::order]:
                [lease] = server.leases(server.client(cable, vendor=f"NVIDIA/BF/{vendor}"))
                planned = server.plan.oob_address(node, port)
                assert ip_interface(lease["address"]) == ip_interface(planned.cidr)
                assert lease["router"] == dotted_quad(planned.subnet.gateway)
