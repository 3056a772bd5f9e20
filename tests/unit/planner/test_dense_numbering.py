"""Pools and ranges that the formula does not fit."""

import re

import pytest

from aifactory_iac import InputError, build, check_plan
from tests.support.locks import LockedSite, lost
from tests.support.sites import PUBLISHED_UNITS, plan

OPTIONS = (
    {"scheduler": "kubernetes"},
    {"uplink": {"routing": "static"}, "storage": {"fabric": "roce"}, "dpus": {"mode": "dpu"}},
    {"storage": {"fabric": "infiniband"}, "grow_to": 3},
)


def needed(architecture, keys, pattern):
    with pytest.raises(InputError, match="too small") as refusal:
        plan(architecture, **keys)
    return int(re.search(pattern, refusal.value.remedy)[1])


@pytest.mark.parametrize("architecture", PUBLISHED_UNITS)
def test_the_least_that_a_refusal_asks_for_builds(tmp_path, architecture):
    options = OPTIONS[list(PUBLISHED_UNITS).index(architecture) % len(OPTIONS)]
    keys, pools = {"units": 1, **options}, {}
    for number, use in enumerate(plan(architecture, **keys).pools):
        key, first = use.network.key, f"10.{number}.0.0"
        length = needed(architecture, keys | {"pools": {key: f"{first}/30"}}, r"a /(\d+)")
        assert needed(architecture, keys | {"pools": {key: f"{first}/{length + 1}"}}, r"/(\d+)")
        pools[key] = f"{first}/{length}"
    vlans = needed(architecture, keys | {"vlans": {"range": "10-11"}}, r"range of (\d+)")
    numbers = needed(architecture, keys | {"as_numbers": "65001-65002"}, r"range of (\d+)")
    keys |= {"vlans": {"range": f"11-{10 + vlans}"}, "as_numbers": f"65001-{65000 + numbers}"}
    planned = plan(architecture, pools=pools, **keys)
    assert build(planned, tmp_path, check=True)
    if "grow_to" not in options:
        assert len({router.asn for router in planned.routers.values()}) == numbers


def test_bridged_rails_fit_a_small_pool():
    keys = {"east_west": {"addressing": "vlan-per-rail"}, "pools": {"east_west": "10.0.0.0/22"}}
    planned = plan(units=2, **keys)
    assert planned.numbered_densely == ("pools.east_west",)
    assert check_plan(planned) == []


def test_500_as_numbers_hold_163_switches_and_only_a_lock_keeps_them(tmp_path, cli):
    site = LockedSite(tmp_path, "gb300-nvl72", units=17, as_numbers="65000-65499")
    assert "Only a lock keeps those numbers" in cli("plan", site.file).err
    before = site.lock()
    assert len(before.switches) >= 163
    assert "densely" not in cli("plan", site.file).err
    assert lost(before, site.edit(units=18).plan()) == set()
    draft = plan("gb300-nvl72", name="fra1", units=18, as_numbers="65000-65499")
    assert "asn" in {fact[0] for fact in lost(before, draft)}


def test_a_dense_subnet_that_fills_up_is_a_move(tmp_path):
    site = LockedSite(tmp_path, nodes=4, pools={"north_south": "10.0.0.0/26"})
    site.lock()
    with pytest.raises(InputError, match=r"nodes of pod 1 must become .* is too small for"):
        site.edit(nodes=16, pools={"north_south": "10.0.0.0/24"}).plan()
    assert check_plan(site.accept()) == []


def test_check_gives_the_warnings_of_plan(tmp_path, cli):
    site = LockedSite(tmp_path, "hgx-b300", units=1, pools={"oob": "10.0.0.0/24"})
    assert "numbered densely" in cli("check", site.file).err
