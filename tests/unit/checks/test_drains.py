"""A drain is an ordinary job: it is reported, and fails only if it takes every redundant path."""

import pytest

from aifactory_iac import check_plan
from aifactory_iac.checks.validation import validate
from tests.support.sites import PUBLISHED_UNITS, nvue, plan

ONE_PLANE = {"east_west": {"planes": 1}}


def maintenance(*switches, **keys):
    planned = plan(**{"units": 2, **keys}, maintenance=[f"t-{name}" for name in switches])
    return next(proof for proof in validate(planned).proofs if proof.name == "maintenance")


def left(proof):
    return {row["traffic"]: row["gbps_per_gpu"] for row in proof.figures}


@pytest.mark.parametrize("architecture", PUBLISHED_UNITS)
def test_any_one_switch_can_be_drained(architecture):
    kinds = {
        (s.network, s.role, s.pod): s.name for s in plan(architecture, units=1).ethernet_switches
    }
    for name in kinds.values():
        assert check_plan(plan(architecture, units=1, maintenance=[name])) == [], name


def test_the_bandwidth_that_is_left_is_reported():
    assert left(maintenance("ns-p01-leaf01"))["uplink"] == 12.5
    assert left(maintenance("ew1-p01-leaf01"))["east-west"] == 400
    spines = sum(s.name.startswith("t-ew1-p01-spine") for s in plan(units=16).switches)
    assert left(maintenance("ew1-p01-spine01", units=16))["east-west"] == 800 - 400 / spines


def test_rails_on_a_drained_leaf_are_named_and_do_not_fail():
    proof = maintenance("ew1-p01-leaf01", **ONE_PLANE)
    assert proof.passed
    assert proof.table.rows[0] == ("east-west", "32 GPU adapters", "400", "50%")


def test_a_whole_plane_can_be_drained():
    assert maintenance("ew1-p01-leaf01", "ew1-p01-leaf02").passed


def test_a_site_with_one_admin_server_can_drain_its_leaf():
    keys = {"support": [{"name": "admin", "count": 1, "admin": True}]}
    for leaf in (s.name for s in plan(units=2, **keys).switches if s.network == "oob"):
        assert maintenance(leaf.removeprefix("t-"), **keys).passed


@pytest.mark.parametrize(
    ("switches", "keys", "problem"),
    [
        (("ns-p01-leaf01", "ns-p01-leaf02"), {}, "storage is left with no way for"),
        (("ew1-p01-leaf01", "ew2-p01-leaf01"), {}, "no way for t-u001-n01 rail 1"),
        (("ew1-p01-leaf01", "ew2-p01-leaf02"), {}, "no plane joins all the nodes"),
        (("ew1-p01-leaf01", "ew1-p01-leaf02"), ONE_PLANE, "no way for t-u001-n01,"),
        (("oob-p01-leaf01", "oob-p01-leaf02"), {}, "management is left with no way"),
    ],
)
def test_a_drain_that_takes_every_redundant_path_fails(switches, keys, problem):
    assert any(problem in text for text in maintenance(*switches, **keys).problems)


@pytest.mark.parametrize(
    ("spines", "keys"),
    [
        ("ns", {"architecture": "superpod-b200"}),
        ("ns", {"units": 9}),
        ("st", {"units": 9, "storage": {"fabric": "roce"}}),
    ],
    ids=str,
)
def test_the_servers_networks_keep_a_spine(spines, keys):
    names = [s.id for s in plan(**{"units": 2} | keys).switches if s.role == "spine"]
    own = [name for name in names if name.startswith(spines)]
    assert maintenance(*own[1:], **keys).passed
    assert not maintenance(*own, **keys).passed


def test_every_spine_cannot_be_drained():
    keys = {"units": 16, **ONE_PLANE}
    spines = [s.name[2:] for s in plan(**keys).switches if s.name.startswith("t-ew1-p01-spine")]
    assert maintenance(*spines[1:], **keys).passed
    assert not maintenance(*spines, **keys).passed


def test_a_drain_in_the_sites_own_nvue_counts():
    own = {"switches": {"t-ns-p01-leaf02": nvue("maintenance unit all-protocols mode=enabled")}}
    assert not maintenance("ns-p01-leaf01", nvue=own).passed


def test_a_link_that_is_accepted_as_dead_counts_like_a_drain():
    keys = {
        "nvue": {"switches": {"t-ns-p01-leaf01": nvue("interface bond1s0 link state down")}},
        "accept": {"routing/t-ns-p01-leaf01/port-down/bond1s0": "It flaps."},
    }
    assert check_plan(plan(units=2, **keys)) == []
    assert maintenance("ns-p01-leaf01", **keys).passed
    assert "no way for t-u001-n01." in maintenance("ns-p01-leaf02", **keys).problems[0]


def test_losing_a_part_counts_the_drains(cli, site_file):
    site = site_file("maintenance: [fra1-ns-p01-leaf01]")
    code, out, _ = cli("check", site, "--lose", "fra1-ns-p01-leaf02")
    assert code == 1
    assert "cuts storage off for 8 nodes" in out
