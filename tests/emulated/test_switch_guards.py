"""What the driver refuses before a switch changes, and what it undoes after."""

import re
import threading
from dataclasses import replace

import pytest

from aifactory_iac.common.errors import DeviceError
from aifactory_iac.common.snippets import Identity
from aifactory_iac.common.trees import at, merged
from aifactory_iac.drivers.nvue import Options, converge, manual_changes, read_config
from aifactory_iac.drivers.nvue.commit_confirm import Timing
from aifactory_iac.drivers.nvue.outages import Downstream, ManagementPort
from aifactory_iac.intent.oob_paths import behind
from tests.support.labs import bench, eventually
from tests.support.sites import config, nvue, plan

LEAF, PARTNER, OOB = "t-ns-p01-leaf01", "t-ns-p01-leaf02", "t-oob-p01-leaf01"
SITE = {"architecture": "hgx-b200", "nodes": 12}
QUICK = Options(timing=Timing(apply=10, settle=0, health=1, rollback=20))
NTP = {"services": {"ntp": ["192.0.2.123"]}}
BY_HAND = nvue(
    "system snmp-server readonly-community hunter2 access any;"
    "vrf default router bgp peer-group fabric password=hunter2"
)


@pytest.fixture
def site(tmp_path):
    with bench(tmp_path, **SITE) as site:
        site.commission()
        yield site


def apply(site, name=LEAF, keys=None, wanted=None, **options):
    """The config of a site that differs by `keys`. The lab's cables stay as they are."""
    planned = plan(**SITE | (keys or {}))
    device = next(d for d in planned.switches if d.id == site.plan.device[name].id)
    options = {"planned": {d.id for d in planned.devices} | planned.device.keys()} | options
    wanted = wanted or config(planned, device.name)
    return converge(site.endpoint(name), wanted, replace(QUICK, **options))


def refused(site, *arguments, **options):
    """The refusal, and the words that it gives."""
    before = site.configs()
    with pytest.raises(DeviceError) as refusal:
        apply(site, *arguments, **options)
    assert site.configs() == before
    assert not [
        r for s in site.switches.values() for r in s.revisions.values() if r.state == "pending"
    ]
    return str(refusal.value), re.findall(r"add `(\S+)` to `switch_allow`", str(refusal.value))


def by_hand(site, settings, name=LEAF):
    switch = site.switches[name]
    switch.applied = switch.startup = merged(switch.applied, settings)
    switch.forwarding.load(name, switch.applied)


def as_released(site, name=LEAF):
    """With no identity and no list, and the gateways' MAC where the last release put it."""
    by_hand(
        site, nvue("system config snippet=null; system global anycast-mac=44:38:39:ff:00:01"), name
    )


def test_another_sites_config_is_refused_until_the_site_is_said_to_be_renamed(site):
    message, words = refused(site, keys={"name": "ams1"})
    assert "it is of the site 't', and the config is for 'ams1'" in message
    assert words == ["ams1:was-t"]
    apply(site, keys={"name": "ams1"}, allow=words)
    assert Identity.of(site.switches[LEAF].applied).site == "ams1"


def test_another_switchs_config_is_refused(site):
    message, _ = refused(site, wanted=config(site.plan, PARTNER))
    assert "with the id ns-p01-leaf01, and the config is for ns-p01-leaf02" in message


def test_a_rename_is_a_routine_change(site):
    naming = {"switch": "sw-{fabric}-{kind}{number}", "node": "gpu{number}"}
    apply(site, keys={"naming": naming})
    assert site.switches[LEAF].applied["system"]["hostname"] == "sw-ns-leaf1"


def test_a_switch_of_the_last_release_is_adopted_by_its_host_name(site):
    as_released(site)
    apply(site, keys=NTP)
    applied = site.switches[LEAF].applied
    assert Identity.of(applied).id == "ns-p01-leaf01"
    assert "system ntp server 192.0.2.123 iburst enabled" in manual_changes.recorded(applied)
    assert not apply(site, keys=NTP).commands


def test_a_switch_of_the_last_release_in_another_site_is_not_adopted(site):
    as_released(site)
    by_hand(site, nvue("system hostname=ams1-ns-p01-leaf01"))
    assert "is called 'ams1-ns-p01-leaf01'" in refused(site)[0]


@pytest.mark.parametrize("is_adopted", [False, True])
def test_what_was_made_by_hand_is_not_lost_until_that_is_allowed(site, is_adopted):
    if is_adopted:
        as_released(site)
    by_hand(site, BY_HAND)
    message, words = refused(site, keys=NTP)
    assert "`system snmp-server readonly-community ********`" in message
    assert "fabric password ********`" in message
    assert "hunter2" not in message
    assert apply(site, keys=NTP, check=True).refusals[0].word == words[0]

    by_hand(site, nvue("system message post-login=Hello"))
    _, wider = refused(site, keys=NTP, allow=words)
    apply(site, keys=NTP, allow=wider)
    assert "snmp-server" not in site.switches[LEAF].applied["system"]


@pytest.mark.parametrize(
    "setting",
    [
        "interface swp1s0 link mtu=9000",
        "system ntp server 192.0.2.9 iburst=enabled",
        "maintenance unit all-protocols mode=enabled",
    ],
)
def test_a_value_changed_by_hand_counts(site, setting):
    by_hand(site, nvue(setting))
    assert f"`{setting.replace('=', ' ')}`" in refused(site)[0]


@pytest.mark.parametrize("is_adopted", [False, True])
@pytest.mark.parametrize(
    "setting",
    [
        "interface swp65 link mtu=9216",
        "interface swp1s0 link state down",
        "maintenance unit all-protocols mode=enabled",
        "system aaa user cumulus ssh authorized-key oncall type=ssh-ed25519",
    ],
)
def test_a_port_a_drain_or_a_key_that_was_added_by_hand_counts(site, setting, is_adopted):
    key = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4f noc"
    keys = {"access": {"users": {"cumulus": {"ssh_keys": key}}}}
    apply(site, keys=keys)
    if is_adopted:
        as_released(site)
    by_hand(site, nvue(setting))
    assert f"`{setting.replace('=', ' ')}`" in refused(site, keys=keys)[0]


def test_a_setting_that_moves_into_the_site_file_is_ours_from_then_on(site):
    own = nvue("system contact=noc")
    by_hand(site, own)
    apply(site, keys={"nvue": {"roles": {"all": own}}})
    assert apply(site).commands == ["nv unset system contact"]


def test_a_kept_branch_stays_the_operators(site):
    by_hand(site, nvue("system contact=noc"))
    apply(site, keys=NTP, keep=[("system", "contact")])
    assert "`system contact noc`" in refused(site, keys=NTP)[0]


def test_a_backup_is_put_back_with_whose_each_setting_was(site, tmp_path):
    by_hand(site, nvue("system contact=noc"))
    _, words = refused(site, keys=NTP)
    backup = apply(site, keys=NTP, allow=words, backups=tmp_path / "backups").backup
    apply(site, wanted=read_config(backup))
    assert site.switches[LEAF].applied["system"]["contact"] == "noc"
    assert refused(site, keys=NTP)[1] == words


def test_a_backup_from_the_last_release_can_be_put_back(site, tmp_path):
    as_released(site)
    backup = apply(site, keys=NTP, backups=tmp_path / "backups").backup
    assert Identity.of(read_config(backup)) is None
    assert "is called" in refused(site, PARTNER, wanted=read_config(backup))[0]
    apply(site, wanted=read_config(backup))
    assert "anycast-mac" in site.switches[LEAF].applied["system"]["global"]
    assert apply(site, keys=NTP).commands


def test_the_list_holds_no_secret(site):
    own = {
        "nvue": {
            "roles": {"all": nvue("system snmp-server readonly-community secret:c access any")}
        }
    }
    apply(site, keys=own, secrets={"c": "hunter2"})
    assert "hunter2" not in " ".join(manual_changes.recorded(site.switches[LEAF].applied))
    assert apply(site, secrets={"c": "hunter2"}).commands


@pytest.mark.parametrize("is_adopted", [False, True])
def test_links_that_are_up_are_not_taken_away_until_the_move_is_named(site, is_adopted):
    if is_adopted:
        as_released(site)
    message, words = refused(site, keys={"nodes": 13})
    assert "takes away links that are up: swp1s0 to " in message
    assert re.fullmatch(rf"{LEAF}:moves-\w{{8}}", words[0])
    refused(site, PARTNER, keys={"nodes": 13}, allow=words)


def test_one_port_can_be_named_and_a_dead_one_need_not_be(site):
    spare = {"ports": {f"{OOB}:swp1": "swp40"}}
    message, _ = refused(site, OOB, keys=spare)
    assert "(moves to swp40)" in message
    assert not apply(site, OOB, keys=spare, allow=[f"{OOB}:swp1"], check=True).refusals
    with site.without(f"{OOB}:swp1"):
        assert apply(site, OOB, keys=spare).commands


@pytest.mark.parametrize(
    "keys",
    [
        {"pools": {"north_south": "10.192.0.0/10"}},
        {"pools": {"east_west": "10.192.0.0/10"}},
        {"vlans": {"range": "100-999"}},
    ],
)
def test_gateways_in_use_change_only_with_the_word_of_this_build(site, keys):
    message, words = refused(site, keys=keys, build="0123456789")
    assert "takes away gateways that are in use: 10." in message
    assert words == ["new-addresses-01234567"]
    refused(site, keys=keys, build="the next", allow=words)
    assert not apply(site, keys=keys, build="0123456789", allow=words, check=True).refusals


def test_a_live_node_leaves_only_with_a_word_and_new_ports_need_no_cable(site):
    message, words = refused(site, keys={"nodes": 11})
    assert "cuts off u003-n04, which left the plan" in message
    assert apply(site, keys={"nodes": 11}, allow=words).commands
    ports = [c.b_port for c in site.plan.cables_of["t-u003-n04"] if c.b_device == LEAF]
    with site.without(*(f"{LEAF}:{port}" for port in ports)):
        assert apply(site).commands


def test_a_named_move_is_still_undone_if_it_cuts_oob_off(site):
    grown = {"nodes": 13}
    leaves = Downstream([site.endpoint(name) for name in behind(site.plan)[LEAF].oob_leaves])
    apply(site, keys=grown, allow=refused(site, keys=grown)[1], behind=leaves)
    words = refused(site, PARTNER, keys=grown)[1]
    message, _ = refused(site, PARTNER, keys=grown, allow=words, behind=leaves)
    assert f"cut OOB off at {OOB}" in message


def test_a_change_is_undone_if_a_management_port_stops_answering(site, monkeypatch):
    def answers(port):
        return "192.0.2.123" not in at(site.switches[OOB].applied, "system", "ntp", "server")

    bmc = behind(site.plan)[OOB].bmcs[0]
    port = ManagementPort(bmc, "127.0.0.1", site.lab.listeners[bmc].port)
    assert port.answers()
    monkeypatch.setattr(ManagementPort, "answers", answers)
    assert f"cut OOB off at {bmc}" in refused(site, OOB, NTP, behind=Downstream(ports=[port]))[0]


@pytest.mark.parametrize("names", [(LEAF, PARTNER), (LEAF, LEAF)], ids=["a pair", "one switch"])
def test_two_runs_take_turns(site, names):
    pair, together, done = (LEAF, PARTNER), [], threading.Event()
    for name in pair:
        site.switches[name].quirks.apply_seconds = 0.5

    def watch():
        while not done.wait(0.01):
            revisions = (r for name in pair for r in site.switches[name].revisions.values())
            together.append(sum(r.state in ("reloading", "confirm") for r in revisions))

    def run(name):
        partners = [site.endpoint(other) for other in pair if other != name]
        outcomes.append(apply(site, name, NTP, partners=partners))

    outcomes = []
    threads = [threading.Thread(target=run, args=(name,)) for name in names]
    for thread in (threading.Thread(target=watch), *threads):
        thread.start()
    eventually(lambda: not any(thread.is_alive() for thread in threads))
    done.set()
    assert max(together) == 1
    assert sum(bool(outcome.commands) for outcome in outcomes) == len(set(names))
    assert len(outcomes) == 2


def test_a_port_that_the_site_file_shuts_is_not_also_up():
    shut = plan(**SITE, nvue={"switches": {LEAF: nvue("interface swp1s0 link state down")}})
    assert at(config(shut, LEAF), "interface", "swp1s0", "link", "state") == {"down": {}}
