"""Several kinds of compute around shared networks, in a draft."""

import re
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aifactory_iac import check_plan, load_site, plan_site
from aifactory_iac.outputs import slurm
from tests.support import strategies
from tests.support.groups import group, keys_of
from tests.support.sites import ROOT, plan, rows, switch_counts

NVL72, HGX = group("train", "gb300-nvl72", 4), group("infer", "hgx-b300", 8)
H100, CPU = group("hopper", "superpod-h100", 1), group("prep", "cpu", 2)


@pytest.fixture(scope="module")
def mixed():
    return plan_site(load_site(ROOT / "inventories/mixed/site.yaml"))


def east_west(planned, name):
    """A group's fabric, in ids that do not depend on the rest of the site."""
    ids = {device.name: device.id for device in planned.devices if device.compute == name}
    cables = (c for c in planned.cables if c.network == "east-west" and c.a_device in ids)
    return {(ids[c.a_device], c.a_port, ids[c.b_device], c.b_port, c.gbps) for c in cables}


def test_the_example_passes_every_proof(mixed):
    assert check_plan(mixed) == []
    nodes = Counter(
        (row["group"], row["model"]) for row in rows(mixed, "devices") if row["role"] == "node"
    )
    assert nodes == {
        ("train", "GB300-tray"): 72,
        ("infer", "HGX-B300"): 32,
        ("hopper", "DGX-H100"): 31,
        ("prep", "CPU-worker"): 20,
    }


def test_units_and_pods_are_numbered_through_the_site(mixed):
    numbers = [(row["group"], row["units"], row["pods"]) for row in rows(mixed, "groups")]
    assert numbers == [
        ("train", "1..4", "1"),
        ("infer", "5..12", "2"),
        ("hopper", "13", "3"),
        ("prep", "14..15", "4"),
    ]
    assert mixed.device["fra1-u005-n01"].id == "infer.u001-n01"


def test_only_nodes_and_east_west_switches_have_a_compute_group(mixed):
    for row in rows(mixed, "devices"):
        is_member = row["role"] == "node" or row["network"] == "east-west"
        assert (row["group"] in mixed.compute_group) == is_member, row["name"]


@pytest.mark.parametrize("own", [NVL72, HGX, H100], ids=lambda own: own["name"])
def test_a_groups_east_west_is_what_it_would_be_alone(mixed, own):
    assert east_west(mixed, own["name"]) == east_west(plan(**keys_of(own)), own["name"]) != set()


def test_the_storage_ports_of_later_groups_join_the_first_ones_fabric():
    def switches(planned, node):
        ports = (c for c in planned.cables_of[node.name] if c.a_port.startswith("st"))
        return {
            (planned.device[c.b_device].network, planned.device[c.b_device].model) for c in ports
        }

    on_ethernet = plan(**keys_of(NVL72, H100))
    assert switches(on_ethernet, on_ethernet.nodes[-1]) == {("north-south", "SN5600")}
    on_infiniband = plan(**keys_of(group("a", "superpod-b200", 1), HGX, CPU))
    for name in ("infer", "prep"):
        assert switches(on_infiniband, on_infiniband.nodes_in[name][0]) == {("storage", "QM9700")}
    assert check_plan(on_infiniband) == []


def test_storage_and_uplinks_are_sized_for_all(mixed):
    gpus = sum(compute.gpus for compute in mixed.compute_groups)
    storage = {device.name for device in mixed.devices if device.role == "storage"}
    assert sum(c.gbps for c in mixed.cables if c.a_device in storage and c.gbps > 1) >= 12.5 * gpus
    assert sum(c.gbps for c in mixed.cables if c.purpose == "uplink") >= 25 * gpus


def test_a_small_site_keeps_one_pair_with_a_vlan_for_each_group():
    small = plan(
        **keys_of(
            group("a", "hgx-b300", 2), group("b", "rtx-pro-2-8-5-200", 1), group("c", "cpu", 1)
        )
    )
    assert switch_counts(small, "north-south") == (2, 0, 0)
    in_band = [s.vlan for s in small.subnets if (s.network, s.kind) == ("north-south", "nodes")]
    assert len(set(in_band)) == 3
    segments = [attachment.segment for attachment in small.attachments if attachment.segment]
    assert len(set(segments)) == len(segments)
    assert check_plan(small) == []


def test_each_infiniband_group_has_its_own_fabric_and_ufm():
    planned = plan(
        **keys_of(group("a", "superpod-b200", 1), H100),
        infiniband={"partitions": [{"name": "p", "pkey": 16, "units": [2]}]},
    )
    found = [
        (f.group, f.managers, [p.name for p in f.partitions]) for f in planned.infiniband if f.group
    ]
    assert found == [
        ("a", ("t-ufm01", "t-ufm02"), []),
        ("hopper", ("t-hopper-ufm01", "t-hopper-ufm02"), ["p"]),
    ]


def test_two_fabrics_of_three_tiers_share_no_name_or_number():
    planned = plan(**keys_of(group("a", "gb300-nvl72", 65), group("b", "gb300-nvl72", 65)))
    cores = [
        switch
        for switch in planned.switches
        if (switch.network, switch.role) == ("east-west", "core")
    ]
    assert {"t-ew1-p00-core01", "t-b-ew1-p00-core01"} <= {core.name for core in cores}
    assert len({planned.routers[core.name].asn for core in cores}) == 4
    assert check_plan(planned) == []


def test_a_group_inherits_none_of_the_first_ones_settings():
    planned = plan(
        **keys_of(HGX, HGX | {"name": "b", "racks": {"power_kw": 30}}),
        east_west={"planes": 1},
        dpus={"mode": "nic"},
        bmcs={"nodes": {"bios": {"A": "1"}}},
        racks={"compute": {"power_kw": 45}},
    )
    first, second = planned.compute_groups
    assert [(own.planes, own.dpus.mode, own.rack_budget.power_kw) for own in (first, second)] == [
        (1, "nic", 45),
        (2, None, 30),
    ]
    assert planned.machine_of(planned.nodes[0]).bios == {"A": "1"}
    assert planned.machine_of(planned.nodes[-1]).bios == {}


def test_a_group_may_have_its_own_scheduler_and_names():
    own = CPU | {"scheduler": "kubernetes", "naming": {"node": "cpu{number:02}"}}
    planned = plan(**keys_of(HGX, own), naming={"node": "gpu{number:02}"})
    assert [node.name for node in planned.nodes_of("kubernetes")][::31] == ["cpu01", "cpu32"]
    assert {node.compute for node in planned.slurm.workers} == {"infer"}


def test_a_tight_pool_is_shared_densely():
    bridged = group("b", "hgx-b200", 1, east_west={"addressing": "vlan-per-rail"})
    planned = plan(
        **keys_of(group("a", "hgx-b300", 2), bridged, H100), pools={"east_west": "10.128.0.0/21"}
    )
    assert planned.numbered_densely == ("pools.east_west",)
    assert check_plan(planned) == []


@settings(max_examples=25)
@given(strategies.mixes())
def test_every_mix_holds_the_invariants_and_the_proofs(keys):
    assert check_plan(plan(**keys)) == []


@settings(max_examples=15)
@given(strategies.mixes(), st.data())
def test_up_to_each_groups_grow_to_rows_are_only_added(keys, data):
    def laid_out(own):
        return own | {"grow_to": own["units"], "units": data.draw(st.integers(1, own["units"]))}

    small = plan(**laid_out(keys) | {"compute": list(map(laid_out, keys["compute"]))})
    large = plan(**keys)
    for table in ("devices", "cables", "addresses"):
        before, after = (
            {tuple(row.values()) for row in rows(own, table)} for own in (small, large)
        )
        assert before <= after


LATER = "compute:\n  - name: b\n    architecture: {}\n    units: {}\n"


@pytest.mark.parametrize(
    ("first", "more", "message", "remedy"),
    [
        (
            "hgx-b300",
            "group: b\n" + LATER.format("cpu", 1),
            "7: compute[0].name: the first group is called 'b' too",
            "a name of its own",
        ),
        (
            "hgx-b300",
            LATER.format("cpu", 1) + "  - {name: b, architecture: cpu, nodes: 1}\n",
            "9: compute[1].name: another group is called 'b' too",
            "a name of its own",
        ),
        (
            "hgx-b300",
            "compute:\n  - {name: b, architecture: cpu}\n",
            "6: compute[0]: the group has no size",
            "`nodes: 4`",
        ),
        (
            "hgx-b300",
            LATER.format("cpus", 1),
            "7: compute[0].architecture: there is no architecture",
            "'cpu'",
        ),
        (
            "hgx-b300",
            LATER.format("cpu", 1) + "    east_west: {planes: 1}\n",
            "9: compute[0].east_west.planes: cpu has no east-west",
            "Remove",
        ),
        (
            "hgx-b300",
            LATER.format("hgx-b300", 8) + "pools: {east_west: 10.128.0.0/22}\n",
            "9: pools.east_west: 10.128.0.0/22 is too small",
            "The 2 groups need a /21",
        ),
        (
            "hgx-b300",
            LATER.format("cpu", 40) + "pools: {north_south: 10.64.0.0/23}\n",
            "9: pools.north_south: 10.64.0.0/23 is too small",
            "of the group b that fits",
        ),
        (
            "hgx-b300",
            LATER.format("superpod-gb200", 17),
            "8: compute[0].units: the site is too large",
            "of the group b that fits is 16 units",
        ),
        (
            "hgx-b300",
            LATER.format("cpu", 10**9),
            "8: compute[0].units: the site is too large: the limit",
            "of the group b",
        ),
        (
            "hgx-b300",
            LATER.format("cpu", 1) + "    server: hgx-b300\n",
            "9: compute[0].server: with the HGX-B300 in cpu",
            "an architecture that suits",
        ),
        (
            "superpod-h100",
            LATER.format("hgx-b300", 1) + "    server: other\n",
            "9: compute[0].server: the HGX-B300 cannot join the north-south network",
            "another `switch`",
        ),
        (
            "superpod-b200",
            LATER.format("cpu", 1) + "    server: slow\n",
            "9: compute[0].server: the slow cannot join the storage network: it has 100G",
            "`storage.fabric`",
        ),
        (
            "hgx-b300",
            LATER.format("gb300-nvl72", 1) + "    racks: {power_kw: 100}\n",
            "9: compute[0].racks.power_kw: a rack may take 100 kW",
            "of the group b",
        ),
        (
            "hgx-b300",
            LATER.format("cpu", 1) + "naming: {node: 'n{number}'}\n",
            "9: naming.node: two things would be called 'n1'",
            "a `naming` of its own",
        ),
        (
            "superpod-b200",
            LATER.format("cpu", 1)
            + "infiniband: {partitions: [{name: p, pkey: 16, units: [3]}]}\n",
            "9: infiniband.partitions[0].units: unit 3 is in the group b",
            "Take it out",
        ),
        (
            "hgx-b300",
            LATER.format("cpu", 1).replace("units", "nodes") + "absent: [fra1-u003-n01]\n",
            "9: absent: this leaves the group b no node",
            "Keep",
        ),
    ],
)
def test_what_cannot_be_built_is_refused_at_its_line(
    cli, site_file, tmp_path, first, more, message, remedy
):
    slow = "kind: server\nextends: cpu-worker\nmodel: slow\nnorth_south: {gbps: 100}\n"
    (tmp_path / "slow.yaml").write_text(slow)
    other = "kind: server\nextends: hgx-b300\nnorth_south: {adapter: Acme}\n"
    (tmp_path / "other.yaml").write_text(other)
    result = cli("plan", site_file(more, first))
    assert result.code == 2
    assert f"site.yaml:{message}" in result.err
    assert remedy in result.err


def test_a_later_group_gets_the_uplinks_of_its_own_architecture_if_they_are_more():
    planned = plan(**keys_of(H100, HGX), switch="sn5600")
    assert sum(c.gbps for c in planned.cables if c.purpose == "uplink") >= 25 * 256 + 3.125 * 248


def test_an_h100_pod_has_border_leaves_by_design_but_forces_none_on_a_first_group(
    mixed, cli, site_file
):
    assert not mixed.layout.border_leaves
    assert "No deviation" in cli("check", site_file("", "superpod-h100")).out


def test_slurms_default_partition_has_gpus():
    files = {file.path: file.text for file in slurm.files(plan(**keys_of(CPU, HGX)))}
    assert re.findall(r"PartitionName=(\w+) .*Default=YES", files["slurm/slurm.conf"]) == ["infer"]


@pytest.mark.parametrize("fabric", ["north-south", "roce", "infiniband"])
def test_a_site_may_have_no_gpus_at_all(fabric):
    assert check_plan(plan("cpu", nodes=40, storage={"fabric": fabric})) == []
