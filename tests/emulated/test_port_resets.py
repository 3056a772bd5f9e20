"""A change that restarts switchd is named beforehand, and waits for a word."""

from dataclasses import replace

import pytest

from aifactory_iac.common.errors import DeviceError
from aifactory_iac.common.trees import merged
from aifactory_iac.drivers import switchd
from aifactory_iac.drivers.consent import RefusalError
from aifactory_iac.drivers.nvue import Options, converge
from aifactory_iac.drivers.nvue.commit_confirm import Timing
from aifactory_iac.drivers.switch_impact import Impact
from tests.support.labs import bench
from tests.support.sites import config, nvue, plan, work_order

SITE = {"architecture": "hgx-b200", "nodes": 12}
LEAF, PARTNER = "t-ns-p01-leaf01", "t-ns-p01-leaf02"
QUICK = Options(timing=Timing(apply=10, settle=0, health=1, rollback=20), build="0123456789")
WORD = "port-resets-01234567"
SEED = {"nvue": {"roles": {"north-south-leaf": nvue("system forwarding hash-seed=50")}}}
SERVICE = "system config snippet own services one"


@pytest.fixture
def site(tmp_path):
    with bench(tmp_path, **SITE) as site:
        site.commission()
        yield site


def apply(site, keys, name=LEAF, **options):
    wanted = config(plan(**SITE | keys), name)
    return converge(site.endpoint(name), wanted, replace(QUICK, **options))


@pytest.mark.parametrize(
    ("lines", "restarts"),
    [
        ("system forwarding hash-seed=0", True),
        ("system forwarding profile=l2-heavy", True),
        ("system forwarding profile=default", False),
        ("system counter polling-interval physical-interface=2", False),
        ("router bgp wait-for-install=enabled", True),
        ("service ptp 1 state=enabled", True),
        ("service ptp 1 domain=3", False),
        ("system config snippet traffic.conf=resilient_hash_enable = TRUE", True),
        (f"{SERVICE} service=switchd; {SERVICE} action=restart", True),
        (f"{SERVICE} service=switchd; {SERVICE} action=reload", False),
        (f"{SERVICE} service=cron; {SERVICE} action=restart", False),
        ("router adaptive-routing state=enabled", False),
    ],
)
def test_a_setting_restarts_switchd_when_it_comes_or_goes_and_not_while_it_stays(lines, restarts):
    settings = nvue(lines)
    assert bool(switchd.restarted_by({}, settings)) == restarts
    assert bool(switchd.restarted_by(settings, {})) == restarts
    assert not switchd.restarted_by(settings, settings)


@pytest.mark.parametrize("example", [SITE, {"architecture": "gb300-nvl72", "units": 3}])
def test_no_generated_setting_restarts_switchd(example):
    planned = plan(**example, monitoring={"collectors": ["192.0.2.1"]})
    for switch in {(s.network, s.role): s for s in planned.ethernet_switches}.values():
        assert not switchd.restarted_by({}, config(planned, switch.name))


def test_the_work_order_names_a_restart():
    order = work_order(plan(**SITE), plan(**SITE | SEED))
    (restart,) = (own for own in order.disruptive if own.kind == "restarted")
    assert restart.message == "Restarting switchd on 2 switches"
    assert restart.devices == [LEAF, PARTNER]


def test_one_word_of_this_build_lets_every_switch_restart(site):
    before = site.configs()
    check = apply(site, SEED, check=True)
    assert [refusal.words for refusal in check.refusals] == [(WORD,)]
    assert Impact.RESTART in check.disruptions
    for options in ({}, {"allow": [WORD], "build": "the next"}):
        with pytest.raises(RefusalError, match="`system forwarding hash-seed` restarts switchd"):
            apply(site, SEED, **options)
    assert site.configs() == before
    for name in (LEAF, PARTNER):
        apply(site, SEED, name, allow=[WORD])
        assert site.switches[name].applied["system"]["forwarding"] == {"hash-seed": 50}
    assert not apply(site, SEED).commands


def test_without_a_build_the_word_stands_for_one_value(site):
    other = {"nvue": {"roles": {"north-south-leaf": nvue("system forwarding hash-seed=51")}}}
    [(word,)] = (refusal.words for refusal in apply(site, SEED, check=True, build="").refusals)
    assert apply(site, SEED, allow=[word], build="").commands
    for keys in (other, {}):
        with pytest.raises(RefusalError, match="restarts switchd"):
            apply(site, keys, allow=[word], build="")
    with pytest.raises(RefusalError, match="restarts switchd"):
        apply(site, other, allow=["port-resets"])
    assert apply(site, other, allow=["port-resets"], build="").commands


@pytest.mark.parametrize(("name", "restarts"), [("t-oob-p01-leaf01", True), (LEAF, False)])
def test_multihoming_restarts_switchd_only_on_spectrum_1(name, restarts):
    ecmp = nvue("vrf default router bgp address-family ipv4-unicast multipaths ebgp=8")
    own = merged(config(plan(**SITE), name), ecmp)
    on, off = (merged(own, nvue(f"evpn multihoming state={s}")) for s in ("enabled", "disabled"))
    assert bool(switchd.restarted_by(off, on)) == bool(switchd.restarted_by(on, off)) == restarts
    toggled = nvue(f"evpn multihoming state={'enabled' if restarts else 'disabled'}")
    order = work_order(plan(**SITE), plan(**SITE, nvue={"switches": {name: toggled}}))
    assert any(own.kind == "restarted" for own in order.disruptive) == restarts


def test_only_a_drain_that_came_first_stands_for_the_word(site):
    drain = {"maintenance": [LEAF]}
    assert apply(site, SEED | drain, check=True).refusals
    apply(site, drain)
    assert apply(site, SEED | drain).commands == ["nv set system forwarding hash-seed 50"]
    with pytest.raises(DeviceError, match=f"{LEAF}.* drained"):
        apply(site, SEED, PARTNER, allow=[WORD], partners=[site.endpoint(LEAF)])


def test_a_new_switch_needs_no_word(tmp_path):
    with bench(tmp_path, **SITE) as site:
        assert apply(site, SEED).was_new


def test_adaptive_routing_leaves_the_node_ports_without_a_word(tmp_path):
    with bench(tmp_path, architecture="hgx-b200", units=9) as site:
        leaf = next(s.name for s in site.plan.ethernet_switches if s.network == "east-west")
        wanted = config(site.plan, leaf)
        adaptive = nvue("interface swp1s0 router adaptive-routing state=enabled")
        converge(site.endpoint(leaf), merged(wanted, adaptive), QUICK)
        outcome = converge(site.endpoint(leaf), wanted, QUICK)
    assert outcome.commands == ["nv unset interface swp1s0 router"]
    assert outcome.disruptions == [Impact.FORWARDING]
