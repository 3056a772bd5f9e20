"""The playbook compares all switches in one task, and leaves the role only those that differ."""

import json
import re

import pytest

from aifactory_iac.common.trees import merged
from aifactory_iac.lab.nvue.settings import hashed
from tests.support.labs import PASSWORD, bench, tool

FIRST, SECOND, THIRD = "t-ew1-p01-leaf01", "t-ew2-p01-leaf01", "t-ns-p01-leaf01"


@pytest.fixture
def site(tmp_path):
    with bench(tmp_path, architecture="hgx-b300", nodes=2) as site:
        site.commission()
        yield site


def logins(site):
    """By switch, the account of each request from now on."""
    seen = {name: [] for name in site.switches}
    for name, switch in site.switches.items():

        def log_in(user, password, own=seen[name], check=switch.log_in):
            own.append(user)
            return check(user, password)

        switch.log_in = log_in
    return seen


def in_the_role(play):
    names = re.findall(r"(?m)^included: aifactory.iac.switch for (.*)", play.text)
    return set(", ".join(names).split(", ")) - {""}


def drift(switch):
    switch.applied = merged(switch.applied, {"interface": {"swp1s0": {"link": {"mtu": None}}}})


def set_for_host(site, name, text):
    folder = site.folder / "lab/inventory/host_vars"
    folder.mkdir(exist_ok=True)
    (folder / f"{name}.yml").write_text(text)
    return folder / f"{name}.yml"


def test_every_switch_is_read_on_every_run_and_only_the_odd_ones_take_the_role(site):
    seen, before = logins(site), site.configs()
    assert in_the_role(site.converge()) == set()
    assert all(seen.values())

    *_, unsaved, invalid = sorted(site.switches)
    drift(site.switches[SECOND])
    site.switches[unsaved].startup = merged(before[unsaved], {"system": {"contact": "x"}})
    site.lab.set_failed(FIRST, True)
    set_for_host(site, invalid, "switch_check_release: perhaps")
    set_for_host(site, THIRD, "switch_password: hunter2")
    play = site.play(switch_check_partners=False)
    assert in_the_role(play) == {FIRST, SECOND, THIRD, unsaved, invalid}
    assert play.hosts("failed") == {FIRST, THIRD, invalid}
    assert play.hosts("changed") == {SECOND, unsaved}
    assert play.error(FIRST).startswith(f"{FIRST}: no answer")
    assert "switch_check_release" in play.error(invalid)
    assert site.configs() == before
    # A second reading would bring its account nearer to being locked.
    assert len(site.switches[THIRD].lockout.failures["cumulus"]) == 1


def test_no_switch_is_asked_if_the_output_is_out_of_date(site):
    seen, file = logins(site), site.folder / "site.yaml"
    file.write_text(file.read_text() + "services: {ntp: [192.0.2.1]}\n")
    play = site.play()
    assert play.code
    assert "is older than the site file" in play.text
    assert not any(seen.values())


def test_each_switch_gets_its_own_login_or_that_of_the_command_line(site):
    passwords = {FIRST: ("ops", "typed"), SECOND: ("ops", "vaulted"), THIRD: ("noc", "typed")}
    for name, (user, password) in passwords.items():
        account = {"system": {"aaa": {"user": {user: {"hashed-password": hashed(password)}}}}}
        switch = site.switches[name]
        switch.applied = switch.startup = merged(switch.applied, account)
    variables = site.folder / "lab/inventory/group_vars/all/00-lab.yml"
    variables.write_text(re.sub("switch_password.*\n", "", variables.read_text()))
    (typed := site.folder / "typed").write_text("typed")
    (key := site.folder / "key").write_text(PASSWORD)
    set_for_host(site, THIRD, "ansible_user: noc")
    secret = set_for_host(site, SECOND, "ansible_password: vaulted")
    assert tool("ansible-vault", "encrypt", "--vault-password-file", key, secret).code == 0

    seen = logins(site)
    login = ("-u", "ops", "--connection-password-file", typed, "--vault-password-file", key)
    play = site.converge("-vvv", *login, "--limit", ",".join(passwords))
    assert in_the_role(play) == set()
    assert {name: set(users) for name, users in seen.items() if users} == {
        name: {user} for name, (user, _) in passwords.items()
    }
    assert "vaulted" not in play.text

    # The first host's own password must not be taken for the one that was typed.
    play = site.converge(*login, "--limit", f"{SECOND},{THIRD}")
    assert in_the_role(play) == {THIRD}
    assert not site.switches[THIRD].lockout.failures


def test_a_condition_on_the_imported_playbook_keeps_a_switch_from_being_asked(site):
    condition = f"inventory_hostname != '{SECOND}'"
    imported = {"import_playbook": "aifactory.iac.switches", "when": condition}
    after = {"hosts": "switches", "gather_facts": False, "tasks": [{"debug": {"msg": "next play"}}]}
    (playbook := site.folder / "own.yml").write_text(json.dumps([imported, after]))
    seen = logins(site)
    play = site.converge("--limit", f"{FIRST},{SECOND}", playbook=playbook)
    assert {name for name, users in seen.items() if users} == {FIRST}
    assert play.text.count('"msg": "next play"') == 2
    assert site.converge("--limit", FIRST, playbook=playbook).text.count('"msg": "next play"') == 1
