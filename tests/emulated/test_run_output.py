"""What `ansible-playbook` prints when nothing is set, and that it leaves others' output alone."""

import json
import re
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import ansible_runner
import pexpect
import pytest
import yaml

from tests.support.labs import ENVIRONMENT, Play, bench, tool
from tests.support.sites import ROOT

SWITCHES = ("ansible-playbook", "-i", "lab/inventory", "aifactory.iac.switches")
PAIR = ("t-ns-p01-leaf01", "t-ns-p01-leaf02")
LOCAL = ("-c", "local", "-e", f"ansible_python_interpreter={sys.executable}")
TASKS = [
    {"name": "Hidden", "debug": {"msg": "s3cret"}, "no_log": True},
    {"name": "Item", "debug": {"msg": "s3cret"}, "no_log": True, "loop": ["s3cret"]},
    {
        "name": "Key",
        "copy": {"content": "s3cret", "dest": "./key"},
        "no_log": True,
        "run_once": True,
    },
    {"name": "File", "copy": {"content": "new\x1b[2J\n", "dest": "./{{ inventory_hostname }}"}},
    {"block": [{"fail": {"msg": "mended"}}], "rescue": [{"debug": {"msg": "It goes on."}}]},
    {"fail": {"msg": "harmless"}, "ignore_errors": True},
    {"name": "Leak", "fail": {"msg": "s3cret"}, "no_log": True, "when": "inventory_hostname=='h1'"},
    {"name": "Call", "shell": "echo s3cret; printf 'no\\033[2J' >&2; exit 3"},
]


@pytest.fixture
def site(tmp_path):
    with bench(tmp_path, architecture="rtx-pro-2-8-5-200", units=2) as site:
        yield site


def play(folder, *command, **environment):
    unset = {"ANSIBLE_STDOUT_CALLBACK": None, "XDG_STATE_HOME": str(folder / "state")}
    run = tool(*command, cwd=folder, **unset | environment)
    # Ansible only warns of an error in a callback.
    assert "Callback dispatch" not in run.text
    return run


def on_a_terminal(folder, *command, **environment):
    inherited = {key: own for key, own in ENVIRONMENT.items() if key != "ANSIBLE_STDOUT_CALLBACK"}
    environment = inherited | {"XDG_STATE_HOME": str(folder / "state")} | environment
    text, code = pexpect.run(
        shlex.join(command),
        None,
        withexitstatus=True,
        cwd=folder,
        env=environment,
        encoding="utf-8",
    )
    assert "Callback dispatch" not in text
    return Play(code, text.replace("\r\n", "\n"))


def recap(text):
    return re.search(r"(?s)\nPLAY RECAP \*+\n.*?\n\n", text)[0]


def ok_hosts(run):
    return set(re.findall(r"(?m)^(\S+) +: ok=[1-9]", run.text))


def details(text):
    return Path(re.search(r"(?m)^Details: (.*)", text)[1]).read_text()


def next_command(text):
    return shlex.split(text.splitlines()[-1])


def test_a_check_of_new_switches_fits_a_screen_and_leads_to_the_apply(site):
    check = on_a_terminal(site.folder, *SWITCHES, "--check", "--diff")
    assert check.code == 0
    assert "PLAY RECAP" not in check.text
    assert len(check.text.splitlines()) < 24
    assert re.search(r"(?m)^  t-ns-p01-leaf\[01-02\] \(2\): [\d,]+ lines each: ", check.text)
    assert all(f"nv set system hostname {name}\n" in details(check.text) for name in site.switches)
    assert "s3cret" not in details(check.text)

    applied = play(site.folder, *next_command(check.text))
    count = len(site.switches)
    assert f"Ran on {count} devices: {count} changed." in applied.text
    assert applied.hosts("changed") == set(site.switches)
    assert "Disruptive" not in applied.text
    assert "aifactory.iac.cables" in next_command(applied.text)


def test_a_pipe_gets_every_line_of_the_diff(site):
    check = play(site.folder, *SWITCHES, "--check", "--diff")
    assert all(f"\nnv set system hostname {name}\n" in check.text for name in site.switches)
    assert check.text.count("\nnv set ") == details(check.text).count("\n    nv set ")
    assert check.hosts("changed") == set(site.switches)
    assert next_command(check.text) == list(SWITCHES)


def test_the_recap_has_every_switch_although_nothing_changes(site):
    site.commission()
    ours = play(site.folder, *SWITCHES)
    assert ok_hosts(ours) == set(site.switches)
    assert ours.hosts("changed") == ours.hosts("skipped") == set()
    assert ours.text.endswith("Nothing is left to do.\n")
    assert recap(ours.text) == recap(play(site.folder, *SWITCHES, "-v").text)

    run = ansible_runner.run(
        private_data_dir=str(site.folder),
        inventory=str(site.folder / "lab/inventory"),
        playbook=SWITCHES[-1],
        envvars={"PATH": ENVIRONMENT["PATH"]},
        quiet=True,
    )
    assert (run.stats["ok"].keys(), run.stats["changed"]) == (site.switches.keys(), {})

    # Ansible loads no callback from beside a later playbook, so each switch takes the role.
    (site.folder / "own.yml").write_text("- {hosts: localhost, gather_facts: false}\n")
    second = play(site.folder, *SWITCHES[:3], "own.yml", SWITCHES[-1])
    assert (ok_hosts(second), second.hosts("changed")) == (set(site.switches), set())


def test_the_manuals_steps_for_awx_find_the_configs_wherever_the_project_is(site, tmp_path_factory):
    site.commission()
    project = tmp_path_factory.mktemp("project")
    for name in ("generated", "site.yaml"):
        (site.folder / name).rename(project / name)
    (project / "own.yml").write_text("- import_playbook: aifactory.iac.switches\n")
    steps = (ROOT / "docs/ansible.md").read_text().partition("## Large sites on AWX")[2]
    variables = yaml.safe_load("\n".join(re.findall(r"`(aifactory_\w+: .*?)`", steps)))
    assert tool(*site.command(playbook="own.yml", **variables), cwd=project).code == 0

    (project / "site.yaml").write_text(
        yaml.safe_dump({"format": 1, "name": "t", **site.keys, "units": 3})
    )
    stale = tool(*site.command(playbook="own.yml", **variables), cwd=project)
    assert "older than the site file" in stale.text


def test_a_refused_change_is_allowed_by_the_command_that_is_printed(site):
    site.commission()
    site.edit(pools={"east_west": "10.192.0.0/10"})
    refused = on_a_terminal(site.folder, *SWITCHES, "--check", "--diff", "--limit", ",".join(PAIR))
    assert refused.code == 2
    assert "Dry run on 2 devices: 2 refused." in refused.text
    assert re.search(r"Refused:\n  t-ns-p01-leaf\[01-02\] \(2\):\s+such as", refused.text)
    assert refused.text.count(", as for t-ns") == 1

    allowed = play(site.folder, *next_command(refused.text))
    assert allowed.code == 0
    assert "Dry run on 2 devices: 2 to change." in allowed.text


def test_a_dead_switch_stops_its_partner_and_those_after_it_wait(site):
    site.commission()
    site.edit(nvue={"roles": {"all": {"system": {"contact": "noc"}}}})
    with site.without(PAIR[1]):
        run = play(site.folder, *SWITCHES)
    assert run.code == 2
    assert f"Unreachable:\n  {PAIR[1]}: no answer from" in run.text
    assert f"Refused:\n  {PAIR[0]}: its partner" in run.text
    assert run.hosts("failed") == set(PAIR)
    assert run.error(PAIR[1]).startswith(f"{PAIR[1]}: no answer from")
    assert re.search(r"Waiting:\n  t-oob\S+.*: The run stopped before its turn", run.text)
    assert next_command(run.text) == list(SWITCHES)


def test_the_playbooks_of_one_command_share_a_summary_and_ansibles_log_has_the_detail(site):
    command = (*SWITCHES[:3], "aifactory.iac.bmcs", "aifactory.iac.dpus", "-l", "t-u001-n01*")
    run = play(site.folder, *command, "--check", ANSIBLE_LOG_PATH="ansible.log")
    assert re.findall(r"(?m)^Dry run on (\d+)", run.text) == ["2"]
    assert next_command(run.text) == list(command)
    assert "changed: t-u001-n01-bmc\n    account root" in (site.folder / "ansible.log").read_text()


@pytest.mark.parametrize("how", [play, on_a_terminal])
def test_no_log_and_rescues_are_respected(tmp_path, how):
    (tmp_path / "own.yml").write_text(
        json.dumps([{"hosts": "all", "gather_facts": False, "tasks": TASKS}])
    )
    command = ("ansible-playbook", "-i", "h1,h2", *LOCAL, "own.yml", "--diff")
    chosen = {"ANSIBLE_STDOUT_CALLBACK": "aifactory.iac.summary"}
    run = how(tmp_path, *command, **chosen)
    both = run.text + details(run.text)
    assert "s3cret" not in both
    assert "\x1b" not in both
    assert "+new" in run.text
    assert "  h1: Leak: The task has no_log" in run.text
    assert "  h2: Call: no\\x1b[2J" in run.text
    assert "harmless" not in run.text
    assert ('ok: [h1] => {"msg": "It goes on."}' in run.text) == (how is play)
    assert "mended" in details(run.text)


@pytest.mark.thorough
def test_a_run_that_is_interrupted_ends_with_its_summary_too(tmp_path):
    tasks = [{"name": "Sleep", "wait_for": {"timeout": 60}}]
    own = [{"name": "Own", "hosts": "all", "gather_facts": False, "tasks": tasks}]
    (tmp_path / "own.yml").write_text(json.dumps(own))
    chosen = {"ANSIBLE_STDOUT_CALLBACK": "aifactory.iac.summary", "XDG_STATE_HOME": str(tmp_path)}
    with subprocess.Popen(
        ["ansible-playbook", "-i", "h1,", *LOCAL, "own.yml"],
        cwd=tmp_path,
        env=ENVIRONMENT | chosen,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as process:
        assert any("waiting for h1" in line for line in process.stdout)
        process.send_signal(signal.SIGINT)
        assert "The run was stopped before its end." in process.stdout.read()


@pytest.mark.parametrize(
    ("arguments", "callback", "sign"),
    [
        (["aifactory.iac.ufm", "-v"], None, "PLAY RECAP"),
        (["own.yml"], None, "PLAY RECAP"),
        (["aifactory.iac.ufm"], "mine", "my recap"),
    ],
)
def test_other_output_is_left_alone(tmp_path, arguments, callback, sign):
    (tmp_path / "own.yml").write_text("- import_playbook: aifactory.iac.ufm\n")
    (tmp_path / "plugins").mkdir()
    (tmp_path / "plugins/mine.py").write_text(
        "from ansible.plugins.callback.default import CallbackModule as Default\n"
        "DOCUMENTATION = 'extends_documentation_fragment: [default_callback]'\n"
        "class CallbackModule(Default):\n"
        "    def v2_playbook_on_stats(self, stats): print('my recap')\n"
    )
    chosen = {"ANSIBLE_STDOUT_CALLBACK": callback, "ANSIBLE_CALLBACK_PLUGINS": "plugins"}
    run = play(tmp_path, "ansible-playbook", "-i", "h1,", *arguments, **chosen)
    assert "PLAY [Give UFM" in run.text
    assert sign in run.text
    assert not (tmp_path / "state").exists()


def test_a_run_that_meets_no_host_does_not_pass_for_done(tmp_path):
    run = play(tmp_path, "ansible-playbook", "-i", "h1,", "aifactory.iac.ufm")
    assert run.text.endswith("Check `-i` and `--limit`.\n")


def test_ansible_runner_and_so_awx_get_their_events(tmp_path):
    run = ansible_runner.run(
        private_data_dir=str(tmp_path),
        playbook="aifactory.iac.ufm",
        envvars={"PATH": ENVIRONMENT["PATH"], "XDG_STATE_HOME": str(tmp_path / "state")},
        quiet=True,
    )
    [last] = [event for event in run.events if event["event"] == "playbook_on_stats"]
    assert "PLAY RECAP" in last["stdout"]
    assert not (tmp_path / "state").exists()
