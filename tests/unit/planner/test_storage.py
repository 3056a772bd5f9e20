"""Storage on its own switches, and the bandwidth that a workload asks for."""

import pytest

from aifactory_iac import check_plan
from aifactory_iac.review.summary import summarize
from tests.support.sites import config, plan, switch_counts


def leaf_gbps(planned, leaf):
    """What a leaf has toward each role."""
    gbps = {}
    for cable in planned.cables_of[leaf]:
        peer = planned.device[cable.a_device if cable.b_device == leaf else cable.b_device]
        if cable.gbps > 1:
            gbps[peer.role] = gbps.get(peer.role, 0) + cable.gbps
    return gbps


def test_the_published_b200_storage_fabric():
    planned = plan("superpod-b200", units=4)
    assert switch_counts(planned, "storage") == (8, 4, 0)
    gbps = leaf_gbps(planned, "t-st-p01-leaf03")
    assert gbps["node"] * 3 == gbps["spine"] * 4
    assert gbps["storage"] <= gbps["spine"]


def test_gb200_trays_have_two_storage_and_two_in_band_links_on_one_fabric():
    planned = plan("superpod-gb200", units=1)
    links = [c for c in planned.cables_of["t-u001-n01"] if c.purpose == "server"]
    assert [(c.network, c.gbps) for c in links] == [("north-south", 200)] * 2 + [
        ("storage", 200)
    ] * 2
    assert {c.b_device for c in links} == {"t-ns-p01-leaf01", "t-ns-p01-leaf02"}
    gbps = leaf_gbps(planned, "t-ns-p01-leaf03")
    assert gbps["node"] * 3 <= gbps["spine"] * 5
    vrfs = {a.interface: a.subnet.vrf for a in planned.addresses_of["t-u001-n01"]}
    assert (vrfs["bond0"], vrfs["bond1"]) == ("INBAND", "STORAGE")


@pytest.mark.parametrize("fabric", ["roce", "infiniband"])
@pytest.mark.parametrize(("target", "uplinks"), [(10, 8), (40, 16), (60, 24), (100, 32)])
def test_the_target_sizes_the_uplinks(fabric, target, uplinks):
    storage = {"fabric": fabric, "gbytes_per_node": target}
    planned = plan("superpod-b200", units=2, storage=storage)
    gbps = leaf_gbps(planned, "t-st-p01-leaf03")["spine"]
    assert gbps == uplinks * 400
    assert 2 * gbps / 8 / 32 == summarize(planned).storage_fabric_gbytes_per_node >= target
    assert check_plan(planned) == []


def test_an_enterprise_site_with_roce_storage_keeps_user_nfs_on_north_south():
    groups = [{"name": "scratch"}, {"name": "homes", "count": 2, "network": "north-south"}]
    planned = plan(units=16, storage={"fabric": "roce", "groups": groups})
    assert check_plan(planned) == []

    def networks(server):
        cables = (c for c in planned.cables_of[server] if c.purpose == "server")
        return {planned.device[cable.b_device].network for cable in cables}

    assert networks("t-homes01") == {"north-south"}
    assert networks("t-scratch01") == {"storage"}
    assert networks("t-u001-n01") == networks("t-admin01") == {"north-south", "storage"}
    assert list(config(planned, "t-st-p01-leaf01")["vrf"]) == ["STORAGE", "default"]
    assert "STORAGE" not in config(planned, "t-ns-p01-leaf01")["vrf"]


def test_much_storage_gets_border_leaves_that_are_not_oversubscribed():
    storage = {"fabric": "roce", "groups": [{"name": "big", "count": 20}]}
    planned = plan(units=2, storage=storage)
    borders = [leaf_gbps(planned, s.name) for s in planned.switches if "st-p00-border" in s.name]
    assert len(borders) == 6
    assert all(gbps["storage"] + gbps.get("support", 0) <= gbps["spine"] for gbps in borders)


@pytest.mark.parametrize(
    ("workload", "uplink", "storage", "fabric"),
    [
        (None, 25, 12.5, 40),
        ("training", 25, 25, 40),
        ("inference", 50, 12.5, 10),
        ("rag", 50, 25, 20),
        ("hpc", 25, 20, 25),
    ],
)
def test_a_workload_sets_the_defaults(workload, uplink, storage, fabric):
    summary = summarize(plan(units=32, workload=workload, storage={"fabric": "roce"}))
    assert summary.uplink_gbps_per_gpu == uplink
    assert storage <= summary.storage_gbps_per_gpu < storage + 2
    assert fabric <= summary.storage_fabric_gbytes_per_node < fabric + 25


def test_the_sites_own_figures_win_over_its_workload():
    summary = summarize(plan(units=32, workload="rag", uplink={"gbps_per_gpu": 25}))
    assert (summary.uplink_gbps_per_gpu, summary.storage_gbps_per_gpu) == (25, 25)
