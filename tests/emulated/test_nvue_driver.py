"""The NVUE driver against the ways in which switches differ and fail."""

import socket
from dataclasses import replace

import pytest

from aifactory_iac import InputError, switch_config
from aifactory_iac.common.errors import DeviceError
from aifactory_iac.common.trees import at, merged
from aifactory_iac.drivers.nvue import Options, converge, read_config
from aifactory_iac.drivers.nvue.commit_confirm import CommitConfirm, Timing
from aifactory_iac.drivers.tls import Mode, Trust
from aifactory_iac.lab.forwarding import ConfigError
from aifactory_iac.lab.nvue.settings import first_boot
from tests.support.labs import PASSWORD, bench, eventually

LEAF, OTHER = "t-ns-p01-leaf01", "t-ns-p01-leaf02"
QUICK = Timing(apply=10, settle=0, health=0.2, rollback=30)
CONTACT = {"system": {"contact": "noc"}}
WRONG_AS = {"vrf": {"default": {"router": {"bgp": {"peer-group": {"fabric": {"remote-as": 1}}}}}}}


@pytest.fixture
def site(tmp_path):
    with bench(tmp_path, architecture="rtx-pro-2-8-5-200", nodes=2) as site:
        site.commission()
        yield site


def push(site, change, endpoint=None, **options):
    wanted = merged(switch_config(site.plan, LEAF)[1]["set"], change)
    return converge(endpoint or site.endpoint(LEAF), wanted, Options(**{"timing": QUICK} | options))


def refusal(site, change, *arguments, **options):
    before = site.configs()
    with pytest.raises(DeviceError) as caught:
        push(site, change, *arguments, **options)
    assert eventually(lambda: site.configs() == before)
    assert site.switches[LEAF].startup == before[LEAF]
    return str(caught.value)


def by_hand(site, change):
    switch = site.switches[LEAF]
    switch.applied = switch.startup = merged(switch.applied, change)


@pytest.mark.parametrize(
    "quirks",
    [
        {"revision_ids": "changeset/cumulus/2026-01-01_{}"},
        {"silence_after_apply": 0.5},
        {"apply_seconds": 0.5},
    ],
    ids=str,
)
def test_switches_that_differ_take_a_change(site, quirks):
    switch = site.switches[LEAF]
    switch.quirks = replace(switch.quirks, **quirks)
    assert push(site, CONTACT).commands == ["nv set system contact noc"]
    assert switch.startup["system"]["contact"] == "noc"


@pytest.mark.parametrize("quirks", [{}, {"takes_rejections": False}, {"has_timer": False}], ids=str)
def test_an_unhealthy_change_is_undone_by_any_means(site, quirks):
    switch = site.switches[LEAF]
    switch.quirks = replace(switch.quirks, **quirks)
    assert "back on its old config" in refusal(site, WRONG_AS, timing=replace(QUICK, rollback=2))
    assert switch.admits("cumulus", site.own_password(LEAF))


def test_a_change_is_still_unconfirmed_while_its_health_is_judged(site, monkeypatch):
    switch, seen = site.switches[LEAF], []

    def look(trial, *_):
        seen.append((switch.revisions[trial.revision].state, "contact" in switch.startup["system"]))

    monkeypatch.setattr(CommitConfirm, "_outage", look)
    push(site, CONTACT)
    assert seen == [("confirm", False)]


def test_a_switch_that_applies_without_the_timer_stops_the_rollout(site):
    switch = site.switches[LEAF]
    switch.quirks.has_timer = False
    with pytest.raises(DeviceError, match="applied it without a rollback timer"):
        push(site, CONTACT)
    assert switch.startup["system"]["contact"] == "noc"


def test_a_new_as_under_an_l3_vni_is_refused_and_the_way_out_works(site):
    switch = site.switches[LEAF]
    vrfs = [name for name, vrf in switch.applied["vrf"].items() if "evpn" in vrf]
    new_as = {"router": {"bgp": {"autonomous-system": 65001}}}
    change = new_as | {"vrf": dict.fromkeys(vrfs, new_as)}
    for check in (True, False):
        assert "`nv unset vrf NAME evpn`" in refusal(site, change, check=check)
    by_hand(site, {"vrf": {vrf: {"evpn": None} for vrf in vrfs}})
    push(site, change)
    assert switch.startup["vrf"][vrfs[0]]["evpn"]["vni"]
    assert switch.startup["router"]["bgp"]["autonomous-system"] == 65001


@pytest.mark.parametrize("release", ["5.16.0", "5.17.0"])
def test_a_new_ssh_key_works_after_one_run(site, release):
    switch = site.switches[LEAF]
    switch.images.partitions["1"] = release
    ssh = {"authorized-key": {"noc": {"key": "AAAA", "type": "ssh-ed25519"}}}
    push(site, {"system": {"aaa": {"user": {"cumulus": {"ssh": ssh}}}}})
    assert switch.ssh_keys == {("cumulus", "AAAA")}


def test_a_first_leak_of_a_gateways_subnet_asks_for_a_restart_of_frr_before_5_17(site):
    switch = site.switches[LEAF]
    family = {"address-family": {"ipv4-unicast": {"route-import": None}}}
    no_leak = {"vrf": {"EXIT": {"router": {"bgp": family}}}}
    push(site, no_leak)
    with pytest.raises(DeviceError, match=r"from INBAND into EXIT .* systemctl restart frr"):
        push(site, {})
    assert not push(site, {}).commands
    switch.images.partitions["1"] = "5.17.0"
    push(site, no_leak)
    assert push(site, {}).commands


@pytest.mark.parametrize(
    ("release", "days", "expires"),
    [
        ("5.16.0", None, True),
        ("5.16.0", 365, False),
        ("5.16.0", -1, False),
        ("5.18.0", None, False),
    ],
)
def test_passwords_expire_unless_the_config_says_never(site, release, days, expires):
    switch = site.switches[LEAF]
    by_hand(site, {"system": {"security": {"password-hardening": {"expiration": days}}}})
    switch.images.partitions["1"], switch.password_age_days = release, 181
    if expires:
        assert "one that has expired" in refusal(site, CONTACT)
    else:
        assert push(site, CONTACT, check=True).commands


def test_the_generated_config_keeps_its_account_for_years(site):
    site.switches[LEAF].password_age_days = 3650
    assert push(site, CONTACT).commands == ["nv set system contact noc"]


def test_a_rollback_that_fails_too_ends_the_revision(site, monkeypatch):
    def fail(switch, config):
        raise ConfigError("FRR does not answer.")

    monkeypatch.setattr(site.switches[LEAF].forwarding, "load", fail)
    assert "The rollback failed too: FRR does not answer" in refusal(site, CONTACT)


def test_a_load_that_fails_halfway_is_not_left_waiting_at_its_prompt(site):
    site.switches[LEAF].quirks.load_failure = "Unable to restart frr."
    assert "apply_fail: Unable to restart frr" in refusal(site, CONTACT)
    assert push(site, CONTACT).commands


def test_without_auto_save_the_config_is_saved(site):
    switch, manual = (
        site.switches[LEAF],
        {"system": {"config": {"auto-save": {"state": "disabled"}}}},
    )
    push(site, manual)
    assert list(switch.revisions.values())[-1].state == "applied"
    assert switch.startup == switch.applied

    switch.startup = first_boot(PASSWORD)
    assert push(site, manual, check=True).commands == ["nv config save"]
    assert switch.startup != switch.applied
    assert push(site, manual).commands == ["nv config save"]
    assert switch.startup == switch.applied


def test_what_the_switch_adds_of_its_own_is_no_difference(site):
    assert push(site, {"interface": {"lo": {"type": None}}}).commands == []


def test_accounts_and_the_ways_in_survive(site):
    own = {
        "aaa": {"user": {"ops": {"hashed-password": "$6$x$y", "role": "nvue-admin"}}},
        "api": {"certificate": "ours"},
        "ssh-server": {"port": {"2222": {}}},
    }
    by_hand(site, {"system": own})
    assert push(site, CONTACT).commands == ["nv set system contact noc"]
    config = site.switches[LEAF].applied
    assert merged(config, {"system": own}) == config
    assert site.switches[LEAF].admits("cumulus", site.own_password(LEAF))


@pytest.mark.parametrize(
    "lock_out",
    [
        {"system": {"api": {"state": "disabled"}}},
        {"interface": {"eth0": None}},
        {"interface": {"eth0": {"link": {"state": {"down": {}}}}}},
    ],
)
def test_a_config_that_locks_us_out_does_not_last(site, lock_out):
    timing = replace(QUICK, apply=1, rollback=2)
    assert "connection was lost" in refusal(site, lock_out, timing=timing)


def test_secrets_reach_no_diff_and_no_backup(site, tmp_path):
    snmp = {"snmp-server": {"readonly-community": {"hunter2": {"access": {"any": {}}}}}}
    by_hand(site, {"system": snmp})
    assert push(site, {}, keep=[("system", "snmp-server")]).commands == []
    outcome = push(
        site, {"system": {"snmp-server": {"readonly-community": {"hunter3": {}}}}}, backups=tmp_path
    )
    assert outcome.commands == [
        "nv unset system snmp-server readonly-community ********",
        "nv set system snmp-server readonly-community ********",
    ]
    assert "hunter" not in outcome.backup.read_text()
    assert "password:" not in outcome.backup.read_text()
    assert outcome.backup.stat().st_mode & 0o077 == 0


def test_no_change_is_made_without_its_backup(site, tmp_path):
    (tmp_path / "file").touch()
    assert "cannot write" in refusal(site, CONTACT, backups=tmp_path / "file")


def test_sessions_that_go_on_purpose_or_were_down_are_no_failure(site):
    moved, dropped, dead, *_ = at(
        site.configs()[LEAF], "vrf", "default", "router", "bgp", "neighbor"
    )
    site.lab.set_failed(f"{LEAF}:{dead}", True)
    neighbours = {dropped: None, moved: {"remote-as": 1}}
    change = {"vrf": {"default": {"router": {"bgp": {"neighbor": neighbours}}}}}
    assert f"took BGP down on {moved}." in refusal(site, change)
    change |= {"interface": {moved: {"description": "another switch"}}}
    assert push(site, change, allow=[f"{LEAF}:{moved}"]).commands


def test_a_partner_with_no_config_or_no_sessions_is_down(site):
    partners, other = [site.endpoint(OTHER)], site.switches[OTHER]
    cabled = [port for device, port in site.lab.wiring.far_end if device == OTHER]
    for port in cabled:
        site.lab.set_failed(f"{OTHER}:{port}", True)
    assert "none of its BGP sessions is up" in refusal(site, CONTACT, partners=partners)
    other.applied = first_boot(site.own_password(OTHER))
    assert "it has no config" in refusal(site, CONTACT, partners=partners)


def test_two_partners_without_sessions_can_be_mended(site):
    for device, port in list(site.lab.wiring.far_end):
        if device in (LEAF, OTHER):
            site.lab.set_failed(f"{device}:{port}", True)
    assert push(site, CONTACT, partners=[site.endpoint(OTHER)]).commands


def test_a_timer_that_ends_during_the_health_check_is_not_overridden(site, monkeypatch):
    def slow(trial, *_):
        assert eventually(lambda: trial.client.revision(trial.revision).has_failed)
        return ""

    monkeypatch.setattr(CommitConfirm, "_outage", slow)
    assert "confirm_fail" in refusal(site, CONTACT, timing=replace(QUICK, rollback=1))


def test_a_colleagues_unconfirmed_change_is_left_alone(site):
    switch = site.switches[LEAF]
    number = switch.new_revision()
    theirs = switch.revisions[number]
    theirs.prompts = {"ays": "ays_yes"}
    switch.apply(theirs, 60)
    timing = Timing(apply=0.1, settle=0, health=0, rollback=1)
    assert f"revision {number} is still" in refusal(site, CONTACT, timing=timing)
    assert theirs.state == "confirm"


def test_a_timer_shorter_than_the_health_check_is_refused(site):
    assert "would end before" in refusal(site, CONTACT, timing=Timing(rollback=60))


def test_the_factory_password(site):
    by_hand(site, first_boot("cumulus"))
    site.forget_logins()
    endpoint = replace(site.endpoint(LEAF), password="cumulus")
    assert "Change the factory password" in refusal(site, CONTACT, endpoint)


def test_a_switch_that_never_answers(site):
    with socket.create_server(("127.0.0.1", 0)) as mute:
        endpoint = replace(site.endpoint(LEAF), port=mute.getsockname()[1], timeout=0.3)
        assert "timed out after 0.3 s" in refusal(site, CONTACT, endpoint)


def trusting(site, mode, **keys):
    trust = Trust(mode, **{"pins": site.folder / "other-pins"} | keys)
    return replace(site.endpoint(LEAF), trust=trust)


def test_a_self_signed_certificate_is_not_believed_by_default(site):
    assert "is not trusted" in refusal(site, CONTACT, trusting(site, Mode.VERIFY))
    own = site.folder / f"lab/pins/{LEAF}.pem"
    assert push(site, CONTACT, trusting(site, Mode.VERIFY, ca_file=own)).commands
    assert push(site, {}, trusting(site, Mode.INSECURE)).commands
    missing = trusting(site, Mode.VERIFY, ca_file=site.folder / "site.yaml")
    assert "cannot read a certificate" in refusal(site, CONTACT, missing)


def test_a_pin_is_taken_once_and_then_holds(site, tmp_path):
    pins = tmp_path / "pins"
    assert "there is no pin" in refusal(site, CONTACT, trusting(site, Mode.PINNED, pins=pins))
    first_contact = trusting(site, Mode.PIN_NEW, pins=pins)
    assert push(site, CONTACT, first_contact).commands
    impostor = replace(first_contact, port=site.endpoint(OTHER).port)
    assert "does not match the pin" in refusal(site, {}, impostor)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (None, "cannot read it"),
        (b"", "does not hold one `set`"),
        (b"- set: {}", "does not hold one `set`"),
        (b"set: {a: 1}", "does not hold one `set`"),
        (b"- set:\n   a: [", "config.yaml:3: it is not YAML"),
        (b"\xff\xfe\x00", "it is not YAML"),
    ],
)
def test_a_file_that_is_no_config_is_refused(tmp_path, text, cause):
    if text is not None:
        (tmp_path / "config.yaml").write_bytes(text)
    with pytest.raises(InputError, match=cause):
        read_config(tmp_path / "config.yaml")
