"""`aifactory verify` on LLDP, in a site of several compute groups."""

from functools import cache

import pytest

from tests.support.floors import Floor
from tests.support.sites import plan


@cache
def mixed():
    later = [
        {"name": "infer", "architecture": "hgx-b300", "nodes": 2},
        {"name": "prep", "architecture": "cpu", "nodes": 2},
    ]
    return plan(nodes=2, compute=later)


@pytest.fixture
def floor(tmp_path):
    return Floor(mixed(), tmp_path / "lldp")


def first_rail(group):
    return mixed().rails_of(mixed().compute_group[group])[0]


def test_a_right_site_has_every_link_confirmed(floor):
    verdict = floor.verify()
    assert (verdict.findings, +verdict.links) == ([], {"right": len(mixed().cables)})


def test_the_same_rail_and_plane_of_another_group_is_the_wrong_fabric(floor):
    cable = first_rail("infer")
    floor.move((cable.b_device, cable.b_port), (first_rail("main").b_device, "swp40s0"))
    assert floor.found() == [("miswired", "wrong-fabric", cable.a_device, cable.a_port)]


def test_cables_that_two_groups_have_swapped(floor):
    floor.swap(*((c.b_device, c.b_port) for c in map(first_rail, ("main", "infer"))))
    [finding] = floor.verify().findings
    assert "are swapped (wrong fabric)" in finding.message


def test_the_bmcs_of_one_group_may_be_silent_while_another_groups_speak(floor):
    silent = [node.name for node in mixed().nodes_in["prep"]]
    for node in silent:
        floor.pull((node, "bmc"))
    verdict = floor.verify()
    assert (verdict.findings, verdict.unconfirmed) == ([], [f"{node}:bmc" for node in silent])
