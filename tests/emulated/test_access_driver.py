"""Access and secrets on the lab's switches: through the driver, Ansible and Pulumi."""

import json
from dataclasses import replace

import pytest

from aifactory_iac.common.errors import DeviceError
from aifactory_iac.common.passwords import hash_of
from aifactory_iac.common.trees import at, merged
from aifactory_iac.drivers.nvue import Options, converge, read_config
from aifactory_iac.drivers.nvue.commit_confirm import Timing
from aifactory_iac.lab.forwarding import ConfigError
from aifactory_iac.lab.nvue import settings
from aifactory_iac.pulumi.inputs import ResourceInputs
from aifactory_iac.pulumi.provider.config import Config
from aifactory_iac.pulumi.provider.run import Run
from tests.support.access import (
    ACCESS,
    NVUE,
    RADIUS,
    ROTATED,
    SECRETS,
    TACACS,
    leaks,
    leaks_in,
    public_key,
)
from tests.support.labs import PASSWORD, bench, eventually, tool
from tests.support.sites import config, plan
from tests.support.stacks import stack_in

SMALL = {"architecture": "rtx-pro-2-8-5-200", "nodes": 2}
LEAF = "t-ns-p01-leaf01"
QUICK = Timing(apply=60, settle=0, health=0.2, rollback=120)
OUTSIDE = "192.0.2.200"


@pytest.fixture
def site(tmp_path):
    with bench(tmp_path, **SMALL, access=ACCESS, nvue=NVUE) as site:
        site.switch = site.switches[LEAF]
        yield site


def push(site, access=ACCESS, nvue=NVUE, endpoint=None, **options):
    wanted = config(plan(**SMALL, access=access, nvue=nvue), LEAF)
    defaults = {"timing": QUICK, "secrets": SECRETS, "backups": site.folder / "backups"}
    return converge(endpoint or site.endpoint(LEAF), wanted, Options(**defaults | options))


def refusal(site, *arguments, **options):
    before = site.switch.applied
    with pytest.raises(DeviceError) as caught:
        push(site, *arguments, **options)
    assert eventually(lambda: site.switch.applied == before)
    assert site.switch.startup == before
    return str(caught.value)


def system(site, *path):
    return at(site.switch.applied, "system", *path)


def by_hand(site, aaa):
    switch = site.switch
    switch.applied = switch.startup = merged(switch.applied, {"system": {"aaa": aaa}})


def told(outcome):
    return "\n".join([*outcome.commands, str(outcome.removed), str(outcome.added)])


def test_secrets_are_applied_once_and_again_when_they_change(site):
    first = push(site)
    assert "nv set system aaa authentication order tacacs local" in first.commands
    assert system(site, "aaa", "tacacs", "server", "192.0.2.10")["secret"] == SECRETS["aaa_key"]
    assert system(site, "cli") == {"inactive-timeout": 86311}
    assert SECRETS["clock"] in system(site, "ntp", "server")
    assert push(site).commands == []

    rotated = push(site, secrets=ROTATED)
    assert rotated.commands == [
        "nv unset system ntp server ********",
        "nv unset system snmp-server username monitor auth-sha ********",
        "nv set system aaa tacacs server 192.0.2.10 secret ********",
        "nv set system aaa tacacs server tacacs.example.net secret ********",
        "nv set system aaa user rescue hashed-password ********",
        "nv set system contact ********",
        "nv set system ntp server ********",
        "nv set system snmp-server username monitor auth-sha ********",
    ]
    assert system(site, "snmp-server", "username", "monitor", "auth-sha") == {
        ROTATED["snmp_auth"]: {"encrypt-aes": {ROTATED["snmp_privacy"]: {}}}
    }
    assert push(site, secrets=ROTATED).commands == []

    gone = push(site, {}, {}, secrets={})
    assert not leaks(str(site.switch.applied))
    assert not leaks("\n".join(map(told, (first, rotated, gone))))
    assert not leaks_in(site.folder / "backups", site.folder / "generated")


def test_a_backup_brings_the_secrets_back(site):
    push(site)
    before, backup = site.switch.applied, push(site, {}, {}).backup
    converge(site.endpoint(LEAF), read_config(backup), Options(timing=QUICK, secrets=SECRETS))
    assert site.switch.applied == before


def test_a_secret_may_come_from_the_environment_and_must_come(site, monkeypatch):
    fewer = SECRETS | {"aaa_key": ""}
    assert "no value was given for secret:aaa_key" in refusal(site, secrets=fewer)
    assert not site.switch.revisions
    monkeypatch.setenv("AIFACTORY_SECRET_AAA_KEY", "1234\n")
    push(site, secrets=fewer)
    assert system(site, "aaa", "tacacs", "server", "192.0.2.10")["secret"] == "1234"


@pytest.mark.parametrize("step", ["patched", "verify"])
@pytest.mark.parametrize("quote", [str, repr, json.dumps])
def test_a_switch_that_repeats_a_secret_is_not_quoted(site, monkeypatch, step, quote):
    def refuse(*_):
        raise ConfigError(f"{'x' * 390} {quote(SECRETS['aaa_key'])} is too weak")

    monkeypatch.setattr(settings, step, refuse)
    message = refusal(site)
    assert "********" in message
    assert not leaks(message)


def test_what_is_taken_out_goes_and_what_was_never_named_stays(site):
    own = {"user": {"ops": {"hashed-password": "$6$x$y"}}, "ldap": {"base-dn": "dc=ours"}}
    by_hand(site, own)
    password = {"hashed-password": hash_of(site.own_password(LEAF))}
    before = merged(system(site, "aaa"), {"user": {"cumulus": password}})
    push(site)
    by_hand(site, {"user": {"cumulus": {"ssh": {"authorized-key": {"stray": {"key": "AAAA"}}}}}})

    fewer = {
        "tacacs": TACACS | {"servers": "tacacs.example.net"},
        "users": {"cumulus": {"ssh_keys": public_key(2)}},
    }
    [stray] = push(site, fewer, check=True).refusals
    assert stray.cause.count("`") == 2
    assert "authorized-key stray" in stray.cause
    push(site, fewer, allow=[stray.word])
    assert list(system(site, "aaa", "tacacs", "server")) == ["tacacs.example.net"]
    assert set(system(site, "aaa", "user")) == {"cumulus", "ops"}
    [key] = system(site, "aaa", "user", "cumulus", "ssh", "authorized-key").values()
    assert key["key"] in public_key(2)

    push(site, {"radius": RADIUS})
    assert set(system(site, "aaa")) == {"authentication", "ldap", "radius", "user"}
    kept = push(site, {}, keep=[("system", "aaa", "radius")], check=True).commands
    assert [line for line in kept if line.startswith("nv unset system aaa")] == [
        "nv unset system aaa authentication"
    ]
    push(site, {})
    assert system(site, "aaa") == before


def test_a_password_that_was_set_on_the_switch_outlives_a_change_of_keys(site):
    by_hand(site, {"user": {"ops": {"hashed-password": settings.hashed("theirs")}}})
    for seed in (1, 2):
        push(site, {"users": {"ops": {"ssh_keys": public_key(seed)}}})
    assert site.switch.admits("ops", "theirs")


@pytest.mark.parametrize("quirks", [{}, {"has_timer": False}], ids=str)
def test_a_filter_that_shuts_out_new_connections_is_undone(site, quirks):
    site.switch.client = OUTSIDE
    push(site)
    site.switch.quirks = replace(site.switch.quirks, **quirks)
    message = refusal(site, ACCESS | {"allow": {"api": []}})
    assert "the new config locks us out" in message
    assert "back on its old config" in message


def test_a_switch_that_kept_a_bad_change_of_secrets_says_that_they_are_lost(site):
    site.switch.client = OUTSIDE
    push(site)
    site.switch.quirks = replace(site.switch.quirks, has_timer=False)
    with pytest.raises(DeviceError, match="its old secrets could not be put back"):
        push(site, ACCESS | {"allow": {"api": []}}, secrets=ROTATED)
    site.switch.quirks.has_timer = True
    assert push(site).commands


@pytest.mark.parametrize(
    "lock_out",
    [
        {"authentication": {"order": ["tacacs"]}},
        {"user": {"cumulus": {"state": "disabled"}}},
        {"user": {"cumulus": {"hashed-password": "secret:rescue_hash"}}},
    ],
    ids=["no fallback", "no account", "another password"],
)
def test_a_change_that_refuses_our_login_is_undone(site, lock_out):
    nvue = {"roles": {"all": {"system": {"aaa": lock_out}}}}
    message = refusal(site, ACCESS, nvue, timing=replace(QUICK, rollback=3))
    assert "the new config locks us out: it refused the password of 'cumulus'" in message
    assert eventually(
        lambda: any(r.state == "confirm_fail" for r in site.switch.revisions.values())
    )
    assert site.switch.admits("cumulus", PASSWORD)


def test_another_account_can_change_our_password(site):
    secrets = SECRETS | {"rescue_hash": settings.hashed("theirs"), "ours": settings.hashed("new")}
    push(site, secrets=secrets)
    users = ACCESS["users"] | {"cumulus": {"password_hash": "secret:ours"}}
    rescuer = replace(site.endpoint(LEAF), username="rescue", password="theirs")
    push(site, ACCESS | {"users": users}, endpoint=rescuer, secrets=secrets)
    push(site, endpoint=rescuer, secrets=secrets)
    assert site.switch.admits("cumulus", "new")


def test_ansible_applies_secrets_and_logs_none(site, tmp_path_factory):
    vault = tmp_path_factory.mktemp("vault") / "secrets.yml"
    lines = (f"  {name}: !unsafe {json.dumps(value)}" for name, value in ROTATED.items())
    vault.write_text("\n".join(["switch_secrets:", *lines]))
    push(site)
    options = {"switch_check_partners": False, "switch_backups": str(site.folder / "backups")}
    command = site.command("--limit", LEAF, "--diff", "-vvvv", "-e", f"@{vault}", **options)
    play = tool(*command, cwd=site.folder, ANSIBLE_LOG_PATH=str(site.folder / "ansible.log"))
    assert (play.code, play.hosts("changed")) == (0, {LEAF}), play.text
    assert "nv set system contact ********" in (site.folder / "ansible.log").read_text()
    assert push(site, secrets=ROTATED).commands == []
    assert not leaks(play.text)
    assert not leaks_in(site.folder)


def run_with(site, secrets, **more):
    return Run(Config.of({"lab": site.folder / "lab", "secrets": secrets, **more}))


def test_in_pulumi_a_new_value_is_a_change_and_one_on_the_switch_is_drift(site):
    intents, run = (
        ResourceInputs(site.plan),
        run_with(site, SECRETS, backups=site.folder / "backups"),
    )
    resource = intents.switch(intents.hosts[LEAF])
    state = resource.outputs(resource.apply(run, None), resource.credentials(run.stack))
    assert not resource.changes(state, run_with(site, SECRETS | {"other": "x"}).stack)
    assert set(resource.changes(state, run_with(site, ROTATED).stack)) == {"credentials"}
    assert resource.outputs(resource.observe(run), state["credentials"]) == state

    push(site, secrets=ROTATED)
    drifted = resource.outputs(resource.observe(run), state["credentials"])
    assert "nv set system contact ********" in drifted["drift"]
    assert not leaks(json.dumps([state, drifted]))

    wiping = run_with(site, {}, wipeSwitches=True, backups=site.folder / "backups")
    resource.release(wiping, state | {"carriesOob": False})
    assert "rescue" in system(site, "aaa", "user")
    assert not leaks_in(site.folder / "backups")


@pytest.mark.thorough
def test_no_secret_is_in_a_stacks_output_or_exported_state(site):
    with stack_in(site.folder) as stack:
        stack.set(lab="lab")
        texts = []
        for secrets in (SECRETS, ROTATED):
            stack.set(secret=True, secrets=secrets)
            texts += [stack.steps("up").text, stack.details]
            assert system(site)["contact"] == secrets["contact"]
        push(site)
        texts += [stack.steps("refresh").text, stack.run("stack", "export").text]
        assert stack.steps("up") == {"update": {LEAF}}
    assert "secret:aaa_key" in texts[-1]
    assert not leaks("\n".join(texts))
    assert not leaks_in(site.folder)
