"""Bonds and EVPN in the health check, the partner check and a drain, under both engines."""

import json
from dataclasses import replace

import pytest

from aifactory_iac.common.errors import DeviceError
from aifactory_iac.common.trees import merged
from aifactory_iac.drivers.nvue import Options, converge
from aifactory_iac.drivers.nvue.client import Client
from aifactory_iac.drivers.nvue.commit_confirm import Timing
from aifactory_iac.drivers.nvue.multihoming import drain_of, members, segments
from aifactory_iac.pulumi.inputs import ResourceInputs
from aifactory_iac.pulumi.provider.switch import stanzas
from tests.emulated.test_pulumi_resources import run_in, up
from tests.support.labs import bench
from tests.support.sites import config, plan

SMALL = {"architecture": "rtx-pro-2-8-5-200", "nodes": 2}
ONE, OTHER = "t-ns-p01-leaf01", "t-ns-p01-leaf02"
QUICK = Timing(apply=10, settle=0, health=0.2, rollback=60)
CONTACT = {"system": {"contact": "noc"}}
NO_EVPN = {"peer-group": {"fabric": {"address-family": {"l2vpn-evpn": {"state": "disabled"}}}}}
NO_EVPN = {"vrf": {"default": {"router": {"bgp": NO_EVPN}}}}


@pytest.fixture
def site(tmp_path):
    with bench(tmp_path, **SMALL) as site:
        for switch in site.switches.values():
            switch.quirks.apply_seconds = switch.quirks.bond_delay_seconds = 0
        site.commission()
        yield site


def push(site, change, switch=ONE, **options):
    [partner] = {ONE, OTHER} - {switch}
    defaults = Options(timing=QUICK, partners=[site.endpoint(partner)])
    wanted = merged(config(site.plan, switch), change)
    return converge(site.endpoint(switch), wanted, replace(defaults, **options))


def refusal(site, change, **options):
    before = site.configs()
    with pytest.raises(DeviceError) as caught:
        push(site, change, **options)
    assert site.configs() == before
    return str(caught.value)


def cables(site, switch):
    """By bond, those of its members."""
    own = config(site.plan, switch)
    return {bond: [f"{switch}:{port}" for port in members(own, bond)] for bond in segments(own)}


def drain(site):
    return drain_of(config(site.plan, ONE))


def tracking_only_a_dead_port(site):
    """All sessions stay up, and all bonds go protodown."""
    ports = config(site.plan, ONE)["interface"]
    untracked = {name: {"evpn": None} for name in ports if name.startswith("swp")}
    dead = {"swp64": {"type": "swp", "evpn": {"multihoming": {"uplink": "enabled"}}}}
    assert (ONE, "swp64") not in site.lab.wiring.far_end
    return {"interface": untracked | dead}


def test_a_change_that_takes_only_bonds_down_is_undone(site):
    assert "the new config took LACP down on bond" in refusal(site, tracking_only_a_dead_port(site))


def test_a_change_that_takes_only_evpn_down_is_undone(site):
    assert "the new config took EVPN down on swp" in refusal(site, NO_EVPN)


def test_bonds_that_were_down_or_go_on_purpose_are_no_failure(site):
    (_, dead), (removed, _), (_, shut), *_ = cables(site, ONE).items()
    down = {
        cable.partition(":")[2]: {"link": {"state": {"up": None, "down": {}}}} for cable in shut
    }
    with site.without(*dead):
        assert push(site, {"interface": {removed: None, **down}}).commands


def test_a_restart_of_frr_is_confirmed_when_the_bonds_are_back(site):
    push(site, {"system": {"snmp-server": {"state": "enabled"}}})
    site.switches[ONE].quirks.bond_delay_seconds = 1
    assert push(site, {}).commands == ["nv unset system snmp-server"]
    assert all(site.switches[ONE].bonds().values())


def test_a_longer_startup_delay_lengthens_the_timer(site, monkeypatch):
    timers, apply = [], Client.apply_with_timer
    monkeypatch.setattr(Client, "apply_with_timer", lambda *a: (timers.append(a[-1]), apply(*a)))
    push(site, {"evpn": {"multihoming": {"startup-delay": 600}}})
    push(site, {})
    assert timers == [QUICK.rollback + 420, QUICK.rollback]


def test_a_drain_waits_for_the_bonds_of_a_partner_that_has_just_booted(site):
    other = site.switches[OTHER]
    other.quirks.boot_seconds, other.quirks.bond_delay_seconds = 0, 1.5
    other.reboot()
    push(site, drain(site))
    assert not any(site.switches[ONE].bonds().values())
    assert all(other.bonds().values())


def test_a_servers_only_link_holds_up_a_drain_and_no_other_change(site):
    bond, links = next(iter(cables(site, OTHER).items()))
    with site.without(*links):
        assert f"its partner {OTHER} has {bond} down" in refusal(site, drain(site))
        assert push(site, CONTACT).commands
        assert push(site, drain(site), partners=()).commands


def test_a_partner_with_no_bond_up_holds_up_any_change_but_its_own(site):
    with site.without(*(link for links in cables(site, OTHER).values() for link in links)):
        assert "so this switch is their only link" in refusal(site, CONTACT)
        assert push(site, CONTACT, OTHER).commands


def test_a_partner_without_evpn_routes_is_down(site):
    other = site.switches[OTHER]
    other.forwarding.load(OTHER, merged(other.applied, NO_EVPN))
    assert "it has no EVPN routes" in refusal(site, CONTACT)


def test_the_site_file_and_an_upgrade_drain_alike():
    before, after = (config(plan(**SMALL, maintenance=names), ONE) for names in ([], [ONE]))
    assert after == merged(before, drain_of(before))
    shut = {name for name, own in after["interface"].items() if "down" in str(own.get("link"))}
    assert shut == {port for bond in segments(before) for port in members(before, bond)} != set()


def test_both_engines_undo_a_loss_of_bonds(site):
    before = site.configs()
    change = tracking_only_a_dead_port(site)
    file = site.folder / "change.yaml"
    wanted = merged(config(site.plan, ONE), change)
    file.write_text(json.dumps([{"set": wanted}]))
    play = site.play("--limit", ONE, switch_config=str(file), switch_health_seconds=0.2)
    assert "took LACP down" in play.error(ONE)

    intents = ResourceInputs(site.plan)
    resource = intents.switch(intents.hosts[ONE]).model_copy(update={"settings": stanzas(wanted)})
    with pytest.raises(DeviceError, match="took LACP down"):
        up(resource, run_in(site))
    assert site.configs() == before
