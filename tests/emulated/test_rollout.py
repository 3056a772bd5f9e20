"""The switch role, through `ansible-playbook`, against emulated switches."""

import json
import os
import re
import signal
import subprocess

import pytest

from aifactory_iac import switch_config
from aifactory_iac.common.trees import at, merged
from aifactory_iac.drivers.nvue import read_config
from aifactory_iac.drivers.nvue.manual_changes import without_record
from aifactory_iac.intent.waves import turns
from tests.support.labs import ENVIRONMENT, PASSWORD, bench, eventually

CANARY, PARTNER = "t-ew1-p01-leaf01", "t-ew2-p01-leaf01"
PAIR = ("t-ns-p01-leaf01", "t-ns-p01-leaf02")
CONTACT = {"roles": {"all": {"system": {"contact": "noc {{ 6 * 7 }} 'x'"}}}}
WRONG_AS = {"vrf": {"default": {"router": {"bgp": {"peer-group": {"fabric": {"remote-as": 1}}}}}}}


@pytest.fixture
def new_site(tmp_path):
    with bench(tmp_path, architecture="hgx-b300", nodes=2) as site:
        yield site


@pytest.fixture
def site(new_site):
    """In service, with a small change waiting for every switch."""
    new_site.commission()
    new_site.edit(nvue=CONTACT)
    return new_site


def runs_its_config(site, name):
    switch = site.switches[name]
    accounts = {"system": {"aaa": switch.applied["system"]["aaa"]}}
    wanted = merged(switch_config(site.plan, name)[1]["set"], accounts)
    return switch.startup == switch.applied and without_record(switch.applied) == wanted


def tried(switch):
    """The states of its revisions, but for the claims, which are never applied."""
    return [r.state for r in switch.revisions.values() if r.state != "pending"]


def changed_since(site, before):
    return {name for name, config in site.configs().items() if config != before[name]}


def test_new_switches_come_up_together_and_a_second_run_changes_nothing(new_site):
    first = new_site.converge("-vvvv", "--diff")
    assert first.batches == [set(new_site.switches)]
    assert all(runs_its_config(new_site, name) for name in new_site.switches)
    assert new_site.sessions_down() == []
    assert "s3cret" not in first.text

    revisions = {name: list(switch.revisions) for name, switch in new_site.switches.items()}
    assert new_site.converge().hosts("changed") == set()
    assert revisions == {name: list(switch.revisions) for name, switch in new_site.switches.items()}


def test_check_mode_prints_the_difference_and_changes_nothing(site):
    by_hand = {"interface": {"swp1s0": {"link": {"mtu": 1500}}, "swp63": {"type": "swp"}}}
    kept = site.switches[PAIR[0]].applied
    site.switches[PAIR[0]].applied = merged(kept, by_hand)
    before = site.configs()
    word = re.search(r"add `(\S+)`", site.play("--check", "--limit", PAIR[0]).error(PAIR[0]))[1]
    play = site.converge("--check", "--diff", "--limit", PAIR[0], switch_allow=[word])
    assert [line for line in play.text.splitlines() if line.startswith("nv ")] == [
        "nv unset interface swp63",
        "nv set interface swp1s0 link mtu 9216",
        """nv set system contact 'noc {{ 6 * 7 }} '"'"'x'"'"''""",
    ]
    assert play.hosts("changed") == {PAIR[0]}
    assert site.configs() == before
    assert not (site.folder / "lab/backups").exists()
    assert all(r.state != "pending" for r in site.switches[PAIR[0]].revisions.values())
    site.switches[PAIR[0]].applied = kept


def test_a_change_goes_in_the_plans_waves_and_leaves_backups(site):
    before, rollout = site.configs(), turns(site.plan)
    waves = sorted({turn.wave for turn in rollout.values()})
    expected = [{name for name, turn in rollout.items() if turn.wave == wave} for wave in waves]
    assert site.converge().batches == expected
    assert all(runs_its_config(site, name) for name in site.switches)

    [backup] = (site.folder / "lab/backups" / CANARY).iterdir()
    without_hash = {"system": {"aaa": {"user": {"cumulus": {"hashed-password": None}}}}}
    assert read_config(backup) == merged(before[CANARY], without_hash)
    site.converge("--limit", CANARY, switch_config=str(backup))
    assert site.configs()[CANARY] == before[CANARY]


@pytest.mark.parametrize("limit", [PAIR[::-1], (PARTNER, CANARY)])
def test_the_waves_hold_under_limit(site, limit):
    assert site.converge("--limit", ",".join(limit)).batches == [{name} for name in sorted(limit)]


def test_a_switch_whose_partner_is_down_is_refused(site):
    site.lab.set_failed(PAIR[1], True)
    before = site.configs()
    play = site.play("--limit", PAIR[0])
    assert play.error(PAIR[0]).startswith(f"{PAIR[0]}: its partner {PAIR[1]} is down: no answer")
    assert site.configs() == before
    site.converge("--limit", PAIR[0], switch_check_partners=False)
    assert runs_its_config(site, PAIR[0])


def test_a_failed_health_check_rolls_back_and_starts_no_further_wave(site):
    site.drill(nvue=CONTACT | {"switches": {PAIR[0]: WRONG_AS}})
    before, play = site.configs(), site.play()
    assert play.code == 2
    assert play.error(PAIR[0]).startswith(f"{PAIR[0]}: the new config took BGP down on swp")
    assert changed_since(site, before) == {name for name in site.switches if "-ew" in name}
    assert site.switches[PAIR[0]].startup == before[PAIR[0]]
    assert site.sessions_down() == []


def test_a_wrong_password(site):
    before, play = site.configs(), site.play("-vvv", switch_password="hunter2")
    assert play.hosts("failed") == set(site.switches)
    assert f"{CANARY}: it refused the password of 'cumulus'" in play.text
    assert "hunter2" not in play.text.partition("PLAY [")[2]
    assert site.configs() == before


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"system": {"hostnam": "x"}}, "it refused the config: Error at system.hostnam"),
        ({"router": {"bgp": {"router-id": None}}}, "it did not keep the config (invalid: Config"),
    ],
    ids=["schema", "apply"],
)
def test_a_refused_config(site, change, cause):
    file = site.folder / "refused.yaml"
    file.write_text(json.dumps([{"set": merged(site.configs()[CANARY], change)}]))
    before, play = site.configs(), site.play("--limit", CANARY, switch_config=str(file))
    assert play.error(CANARY).startswith(f"{CANARY}: {cause}")
    assert site.configs() == before
    site.converge("--limit", CANARY)
    assert runs_its_config(site, CANARY)


@pytest.mark.parametrize(
    ("quirk", "cause"),
    [
        ("apply_seconds", "the apply timed out after 1 s"),
        ("silence_after_apply", "the connection was lost after the apply"),
    ],
)
def test_a_switch_that_falls_silent_returns_to_its_old_config(site, quirk, cause):
    before, switch = site.configs(), site.switches[CANARY]
    setattr(switch.quirks, quirk, 5)
    play = site.play(switch_apply_seconds=1, switch_rollback_seconds=3)
    assert play.error(CANARY).startswith(f"{CANARY}: {cause}")
    assert eventually(lambda: tried(switch)[-1] == "confirm_fail")
    assert site.configs() == before

    setattr(switch.quirks, quirk, 0)
    assert eventually(lambda: switch.answers)
    site.converge("--limit", CANARY)
    assert runs_its_config(site, CANARY)


def test_a_run_after_a_killed_one_waits_for_the_timer_and_converges(site):
    switch, before = site.switches[CANARY], site.configs()
    slow = {"switch_settle_seconds": 9, "switch_rollback_seconds": 12}
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    command = site.command("--limit", CANARY, **slow)
    with subprocess.Popen(command, env=ENVIRONMENT, **quiet) as playbook:
        assert eventually(lambda: tried(switch)[-1] == "confirm")
        # Ansible's workers are in sessions of their own.
        with open(f"/proc/{playbook.pid}/task/{playbook.pid}/children") as listed:  # noqa: PTH123
            for process in [playbook.pid, *map(int, listed.read().split())]:
                os.kill(process, signal.SIGKILL)
    assert at(switch.applied, "system").get("contact")
    assert switch.startup == before[CANARY]

    assert site.converge("--limit", CANARY).hosts("changed") == {CANARY}
    assert tried(switch)[-2:] == ["confirm_fail", "applied_and_saved"]
    assert runs_its_config(site, CANARY)


def test_the_free_strategy_is_refused(site):
    playbook = site.folder / "free.yml"
    play = {"hosts": "switches", "gather_facts": False, "strategy": "free"}
    playbook.write_text(json.dumps([play | {"roles": ["aifactory.iac.switch"]}]))
    before = site.configs()
    assert "cannot keep to waves" in site.play(playbook=playbook).text
    assert site.configs() == before


def test_the_password_comes_from_the_environment(site):
    variables = site.folder / "lab/inventory/group_vars/all/00-lab.yml"
    lines = variables.read_text().splitlines(keepends=True)
    variables.write_text("".join(line for line in lines if "switch_password" not in line))
    assert "no password was given" in site.play("--limit", CANARY).error(CANARY)
    environment = ENVIRONMENT | {"AIFACTORY_SWITCH_PASSWORD": PASSWORD}
    command = site.command("--limit", CANARY)
    subprocess.run(
        command, env=environment, stdin=subprocess.DEVNULL, capture_output=True, check=True
    )
    assert runs_its_config(site, CANARY)
