"""Each switch's own password: how it is derived, set, found again and replaced."""

import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace

import pytest

from aifactory_iac.common.errors import DeviceError
from aifactory_iac.common.passwords import first_password, new_site_secret, own_password
from aifactory_iac.common.sha512_crypt import sha512_crypt
from aifactory_iac.common.trees import merged
from aifactory_iac.drivers.nvue import Options, converge, read_config
from aifactory_iac.drivers.nvue.client import Client
from aifactory_iac.drivers.nvue.commit_confirm import CommitConfirm, Timing
from aifactory_iac.drivers.nvue.links import read_links
from aifactory_iac.drivers.tls import Mode
from aifactory_iac.lab.nvue import settings
from aifactory_iac.pulumi.inputs import ResourceInputs
from aifactory_iac.pulumi.provider.config import Config
from aifactory_iac.pulumi.provider.run import Run
from tests.support.labs import PASSWORD, bench, eventually
from tests.support.outside import require
from tests.support.sites import config, plan

SMALL = {"architecture": "rtx-pro-2-8-5-200", "nodes": 2}
LEAF, PARTNER = "t-ns-p01-leaf01", "t-ns-p01-leaf02"
QUICK = Timing(apply=60, settle=0, health=0.2, rollback=120)
SECRET, NEXT = new_site_secret(), new_site_secret()
EITHER = pytest.mark.parametrize("site", [SECRET, PASSWORD], ids=["made", "chosen"], indirect=True)
CHOSEN = pytest.mark.parametrize("site", [PASSWORD], ids=["chosen"], indirect=True)
SETS_IT = "nv set system aaa user cumulus hashed-password ********"


@pytest.fixture
def site(tmp_path, request):
    with bench(tmp_path, password=getattr(request, "param", SECRET), **SMALL) as site:
        site.secret, site.switch, site.tried = site.lab.password, site.switches[LEAF], []
        log_in = site.switch.log_in

        def noting(user, password):
            site.tried.append((password, passed := log_in(user, password)))
            return passed

        site.switch.log_in = noting
        yield site
        assert not any(switch.lockout.locked for switch in site.switches.values())


def push(site, wanted=None, login=(), **options):
    endpoint = replace(site.endpoint(LEAF), **dict(login))
    wanted = wanted or config(site.plan, LEAF)
    return converge(endpoint, wanted, Options(**{"timing": QUICK} | options))


def own(secret, name=LEAF):
    return own_password(secret, name.replace("-", "/", 1))


def has(site, password):
    return site.switch.admits("cumulus", password)


def failures(site):
    count, site.tried[:] = sum(not passed for _, passed in site.tried), []
    return count


def put_in_service_with_the_shared_password(site):
    unfiltered = {"control-plane": {"acl": {"access-logins": None, "access-logins-v6": None}}}
    older = {"acl": None, "system": unfiltered | {"config": {"snippet": None}}}
    for name in site.switches:
        converge(site.endpoint(name), merged(config(site.plan, name), older), Options())
    site.forget_logins()
    assert has(site, PASSWORD)


@contextmanager
def killed_before_the_confirmation():
    def die(*_):
        raise KeyboardInterrupt

    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(Client, "confirm", die)
        yield


@pytest.mark.parametrize("password", ["a", "Sw1-é", "x" * 64, "long " * 40])
def test_the_hash_is_that_of_openssl(password):
    require(shutil.which("openssl"), "openssl is not installed")
    command = ["openssl", "passwd", "-6", "-salt", "0123456789abcdef", "-stdin"]
    theirs = subprocess.check_output(command, input=password, text=True).strip()
    assert sha512_crypt(password, "0123456789abcdef") == theirs


def test_the_derivation_never_changes():
    assert (
        own_password("aifactory-site-0", "fra1/ns-p01-leaf01") == "Sw1-3cdnxh-6cdawt-ypqd6o-wjjwbm"
    )
    assert first_password("aifactory-site-0") == "Sw1-zyf42f-3kc6t2-z6zhei-5yfyvg"


@EITHER
def test_the_first_rollout_gives_each_switch_a_password_that_opens_no_other(site):
    site.commission()
    passwords = {name: own(site.secret, name) for name in site.switches}
    for name, switch in site.switches.items():
        tried = (*passwords.values(), site.secret, first_password(site.secret))
        assert [word for word in tried if switch.admits("cumulus", word)] == [passwords[name]]
        assert switch.startup == switch.applied
    kept = "".join(file.read_text() for file in site.folder.glob("lab/pins/logins/*"))
    assert kept
    assert not any(word in kept for word in (*passwords.values(), site.secret))


@EITHER
def test_a_routine_run_fails_no_login_even_from_a_new_checkout(site):
    push(site)
    failures(site)
    assert push(site).commands == []
    site.forget_logins()
    assert push(site).commands == []
    assert {password for password, _ in site.tried} == {own(site.secret)}


def test_a_check_shows_the_password_masked_and_sets_none(site):
    assert SETS_IT in push(site, check=True).commands
    assert has(site, first_password(SECRET))


def test_logins_wait_as_long_as_the_switch_asks(site):
    site.switch.quirks.reattempt_seconds = 0.3
    push(site, login={"reattempt_seconds": 0.3})
    assert has(site, own(SECRET))
    assert failures(site) == 2


@CHOSEN
def test_many_logins_at_once_fail_only_one(site):
    endpoint = replace(site.endpoint(LEAF), identities=("t/ns-p01-leaf01",))
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda _: read_links(endpoint, fec=False), range(8)))
    assert failures(site) == 1


@pytest.mark.parametrize("mode", [Mode.PINNED, Mode.INSECURE])
@EITHER
def test_a_switch_that_refuses_its_own_password_is_offered_no_other(site, mode):
    login = {"trust": replace(site.endpoint(LEAF).trust, mode=mode)}
    push(site, login=login)
    site.switch.applied, site.tried[:] = settings.first_boot("the captor's"), []
    with pytest.raises(DeviceError, match="If you reset the switch or its password yourself"):
        push(site, login=login)
    assert site.tried == [(own(site.secret), False)]


def test_a_generated_secret_is_never_sent(site):
    site.switch.applied = settings.first_boot("the captor's")
    for user in ("cumulus", "ada"):
        with pytest.raises(DeviceError):
            push(site, login={"username": user})
    assert [password for password, _ in site.tried] == [own(SECRET), first_password(SECRET)]


def test_a_wrong_secret_never_locks_the_account(site, monkeypatch):
    for _ in range(5):
        with pytest.raises(DeviceError) as caught:
            push(site, login={"password": "wrong"})
    assert "once more would lock the account" in str(caught.value)
    assert failures(site) == 4
    site.switch.lockout.failures.clear()
    monkeypatch.setattr(time, "time", lambda now=time.time: now() + 900)
    assert push(site).commands


@pytest.mark.parametrize("is_remembered", [True, False])
@EITHER
def test_a_run_that_is_killed_under_the_timer_is_resumed(site, is_remembered):
    with killed_before_the_confirmation():
        push(site, timing=replace(QUICK, rollback=2))
    if not is_remembered:
        site.forget_logins()
    assert SETS_IT in push(site).commands
    assert has(site, own(site.secret))


def test_a_change_that_is_rejected_brings_the_first_password_back(site, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(CommitConfirm, "_outage", lambda *_: "it is unwell")
        with pytest.raises(DeviceError, match="back on its old config"):
            push(site)
    assert has(site, first_password(SECRET))
    push(site)
    assert has(site, own(SECRET))


@CHOSEN
def test_a_switch_that_got_its_whole_config_from_ztp_gets_its_password(site):
    site.switch.applied = settings.patched(
        site.switch.applied, config(site.plan, LEAF), site.switch.schema
    )
    assert SETS_IT in push(site).commands
    assert has(site, own(PASSWORD))


@CHOSEN
def test_a_switch_in_service_keeps_its_password_until_the_rotation(site):
    put_in_service_with_the_shared_password(site)
    assert any("access-logins" in line for line in push(site).commands)
    failures(site)
    assert push(site).commands == []
    assert has(site, PASSWORD)
    assert failures(site) == 0

    rotation = {"password": NEXT, "old_password": PASSWORD}
    partners = [replace(site.endpoint(PARTNER), **rotation)]
    with site.without(PARTNER):
        assert push(site, login=rotation, partners=partners).commands == [SETS_IT]
    assert has(site, own(NEXT))
    assert push(site, login=rotation).commands == []
    assert push(site, login={"password": NEXT}).commands == []


def test_a_rotation_that_is_killed_is_resumed(site):
    push(site)
    rotation = {"password": NEXT, "old_password": SECRET}
    with killed_before_the_confirmation():
        push(site, login=rotation, timing=replace(QUICK, rollback=2))
    assert push(site, login=rotation).commands == [SETS_IT]
    assert has(site, own(NEXT))


@pytest.mark.parametrize("is_remembered", [True, False])
def test_the_password_follows_a_rename_of_the_site(site, is_remembered):
    push(site)
    if not is_remembered:
        site.forget_logins()
    renamed = config(plan(**SMALL, name="u"), "u-ns-p01-leaf01")
    with pytest.raises(DeviceError, match="If the site was renamed, add `u:was-"):
        push(site, renamed)
    assert SETS_IT in push(site, renamed, allow=["u:was-t"]).commands
    assert has(site, own(SECRET, "u-ns-p01-leaf01"))
    assert push(site, renamed).commands == []


def test_a_backup_and_another_account_leave_the_password_alone(site):
    users = {"ada": {"role": "system-admin", "password_hash": "secret:ada"}}
    wanted = config(plan(**SMALL, access={"users": users}), LEAF)
    options = {"secrets": {"ada": settings.hashed("hers")}, "backups": site.folder / "backups"}
    push(site, wanted, **options)
    failures(site)
    changed = merged(wanted, {"system": {"contact": "ada"}})
    backup = push(site, changed, {"username": "ada", "password": "hers"}, **options).backup
    push(site, read_config(backup), **options)
    assert has(site, own(SECRET))
    assert failures(site) == 0


def test_a_password_that_the_site_file_sets_wins(site):
    access = {"users": {"cumulus": {"password_hash": "secret:ours"}}}
    secrets = {"ours": settings.hashed(first_password(SECRET))}
    push(site, config(plan(**SMALL, access=access), LEAF), secrets=secrets)
    assert has(site, first_password(SECRET))


def test_a_run_from_outside_works_and_one_from_inside_is_told_why_not(site):
    site.switch.client = site.address("t-u001-n01", "bmc")
    with pytest.raises(DeviceError, match=r"locks us out(.|\n)*`access.allow.api`"):
        push(site, login={"timeout": 2})
    site.switch.client = "203.0.113.9"
    assert eventually(lambda: has(site, first_password(SECRET)))
    assert push(site).commands


def test_ansible_rotates_and_then_collects_from_a_new_checkout(site):
    site.commission()
    site.forget_logins()
    site.edit(access={"banner": "So that the partner is asked."})
    play = site.converge("--limit", LEAF, "-vvv", switch_password=NEXT, switch_old_password=SECRET)
    assert has(site, own(NEXT))
    assert not any(word in play.text for word in (SECRET, NEXT, own(SECRET), own(NEXT)))
    site.forget_logins()
    site.converge("--limit", LEAF, playbook="aifactory.iac.cables", switch_password=NEXT)


def test_in_pulumi_an_old_secret_is_a_rotation(site):
    site.commission()
    intents, lab = ResourceInputs(site.plan), {"lab": site.folder / "lab"}
    resource, run = intents.switch(intents.hosts[LEAF]), Run(Config.of(lab))
    state = resource.outputs(resource.apply(run, None), resource.credentials(run.stack))
    site.forget_logins()
    run = Run(Config.of(lab | {"switchPassword": NEXT, "switchOldPassword": SECRET}))
    assert set(resource.changes(state, run.stack)) == {"credentials"}
    site.switch.applied = merged(site.switch.applied, {"system": {"location": None}})
    resource.apply(run, state)
    assert has(site, own(NEXT))


def test_the_command_prints_what_the_switch_has(site, cli, monkeypatch):
    file = site.folder / "site.yaml"
    monkeypatch.delenv("AIFACTORY_SWITCH_PASSWORD", raising=False)
    assert "Set AIFACTORY_SWITCH_PASSWORD" in cli("password", file, LEAF).err
    monkeypatch.setenv("AIFACTORY_SWITCH_PASSWORD", SECRET)
    assert has(site, cli("password", "--first").out.strip())
    push(site)
    assert has(site, cli("password", file, "ns-p01-leaf01").out.strip())
    assert len({cli("password", "--new-secret").out for _ in range(2)}) == 2
    assert "is not an Ethernet switch" in cli("password", file, "t-admin01").err
    assert cli("password", file).code == 2
