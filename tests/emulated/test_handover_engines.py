"""A node changes tenant under the real `ansible-playbook` and the real Pulumi CLI."""

import json
import os
import re
import signal
import subprocess

import pytest

from tests.support.handovers import (
    BLUE,
    MOVER,
    PAIR,
    RAIL,
    RED,
    SPARE,
    TO_BLUE,
    in_service,
    runs_the_plan,
    tenants,
)
from tests.support.labs import ENVIRONMENT, PASSWORD, eventually, tool
from tests.support.stacks import stack_in

pytestmark = pytest.mark.thorough
HOOK = 'echo "$AIFACTORY_NODE $AIFACTORY_LEAVES $AIFACTORY_JOINS" >> wiped'
SCONTROL = f"""#!/bin/sh
echo "$*" >> "$(dirname "$0")/calls"
printf 'NodeName={MOVER}\\n   State=%s\\n' "$(cat "$(dirname "$0")/state")"
[ ! -e "$(dirname "$0")/hangs" ] || exec sleep 20
"""


@pytest.fixture
def site(tmp_path):
    with in_service(tmp_path) as site:
        yield site


def command(site, *arguments, **variables):
    return site.command(*arguments, playbook="aifactory.iac.handover", **variables)


def hand_over(site, *arguments, **variables):
    path = f"{site.folder}/bin{os.pathsep}{ENVIRONMENT['PATH']}"
    return tool(*command(site, *arguments, **variables), cwd=site.folder, PATH=path)


def wipes(site):
    return (site.folder / "wiped").read_text().splitlines()


def test_the_playbook_shows_parks_wipes_and_joins(site):
    site.edit(tenants=tenants([RED], [BLUE, SPARE]))
    before, check = site.configs(), hand_over(site, "--check")
    assert check.code == 0, check.text
    assert f"{MOVER}: drain, leave red, wipe, join operator" in check.text
    assert site.configs() == before

    tasks = [
        {"ansible.builtin.assert": {"that": "handover_node.joins == 'blue'"}},
        {"ansible.builtin.command": "touch tasks-ran", "delegate_to": "localhost"},
    ]
    tasks[1]["args"] = {"chdir": str(site.folder)}
    (site.folder / "wipe.yml").write_text(json.dumps(tasks))
    half = hand_over(site, handover_wipe_tasks="wipe.yml")
    assert half.code, half.text
    assert f"{MOVER}: the tasks did not wipe it" in half.text, half.text
    assert (site.folder / "tasks-ran").exists()
    assert site.watch.of(MOVER) == ["TENANT1", "-"]
    assert site.watch.of(SPARE) == ["operator", "-", "TENANT2"]

    rest = hand_over(site, handover_wipe_command=HOOK)
    assert rest.code == 0, rest.text
    assert wipes(site) == [f"{MOVER} red operator"]
    assert site.watch.of(MOVER) == ["TENANT1", "-", "operator"]
    assert runs_the_plan(site)


def test_the_playbook_sets_up_a_tenant_that_has_no_node_yet(site):
    site.edit(tenants=[*tenants(), {"name": "green", "id": 3}], services={"dns": ["192.0.2.53"]})
    done = hand_over(site)
    assert done.code == 0, done.text
    assert runs_the_plan(site)


def test_the_controller_of_a_removed_tenant_is_not_sent_the_sites_password(site):
    site.edit(tenants=tenants(None))
    local = {"ansible_connection": "local", "ansible_become_password": "s3cret"}
    servers = {"nodes": {"hosts": {RED: local}}, "admin": {"hosts": {"t-admin01": local}}}
    (site.folder / "lab/inventory/servers.yml").write_text(json.dumps(servers))
    before, refused = site.configs(), hand_over(site)
    assert f"{RED} is a tenant's, and would be sent the site's password" in refused.text
    assert site.configs() == before


def test_a_busy_or_silent_controller_holds_its_node_only_until_the_word(site):
    site.edit(tenants=TO_BLUE)
    local = {"ansible_connection": "local", "ansible_become": False}
    local["ansible_python_interpreter"] = "{{ ansible_playbook_python }}"
    (site.folder / "lab/inventory/red.yml").write_text(json.dumps({"red": {"hosts": {RED: local}}}))
    (folder := site.folder / "bin").mkdir()
    (folder / "scontrol").write_text(SCONTROL)
    (folder / "scontrol").chmod(0o755)
    (folder / "state").write_text("ALLOCATED")
    before = site.configs()
    busy = hand_over(site, handover_drain_seconds=1)
    assert re.search(r"a job still runs after 1 s.*add `no-drain:red`", busy.text), busy.text
    assert f"update NodeName={MOVER} State=DRAIN" in (folder / "calls").read_text()
    (folder / "hangs").touch()
    silent = hand_over(site, handover_drain_seconds=1, handover_grace_seconds=1)
    assert re.search(r"undrained: .*[Tt]ime.*add `no-drain:red`", silent.text), silent.text
    assert all(site.configs()[name] == before[name] for name in (RAIL, *PAIR))
    done = hand_over(site, handover_allow=["no-drain:red", "no-wipe:red:blue"])
    assert done.code == 0, done.text
    assert site.watch.of(MOVER) == ["TENANT1", "-", "TENANT2"]


def test_a_playbook_that_is_killed_while_the_node_leaves_can_be_run_again(site):
    site.edit(tenants=TO_BLUE)
    before = site.configs()
    with subprocess.Popen(
        list(map(str, command(site, switch_rollback_seconds=5))),
        cwd=site.folder,
        env=ENVIRONMENT,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        start_new_session=True,
    ) as run:
        assert eventually(lambda: site.configs()[RAIL] != before[RAIL])
        # Ansible's workers have sessions of their own.
        workers = tool("pgrep", "--parent", run.pid).text.split()
        for process in (run.pid, *map(int, workers)):
            os.kill(process, signal.SIGKILL)
    done = hand_over(site, handover_wipe_command=HOOK)
    assert done.code == 0, done.text
    assert site.watch.of(MOVER) == ["TENANT1", "-", "TENANT2"]
    assert runs_the_plan(site)


def test_pulumi_previews_parks_wipes_and_joins(site):
    with stack_in(site.folder) as stack:
        secret = site.lab.controllers.bmc_password
        stack.set(lab="lab")
        stack.set(secret=True, switchPassword=PASSWORD, bmcPassword=secret)
        site.edit(managed_elsewhere=["bmcs"])
        stack.run("up")
        site.edit(tenants=tenants([RED], [BLUE, SPARE]))
        preview = stack.steps("preview")
        assert f"{MOVER}: It moves from red (id 1) to the operator" in preview.text
        assert {"t-handover-leave", "t-handover-join"} <= preview["update"]
        assert re.search(rf'- {MOVER}"? *: "red \(id 1\)"', preview.text), preview.text
        assert site.watch.of(MOVER) == ["TENANT1"]

        stack.set(handoverWipeCommand=f"{HOOK}; [ $AIFACTORY_JOINS = blue ]")
        half = stack.steps("up", fails=True)
        assert f"{MOVER}: the wipe ended with status 1" in half.text, half.text
        assert "between two owners" in stack.outputs_of(MOVER)["failure"]
        assert site.watch.of(MOVER) == ["TENANT1", "-"]
        assert site.watch.of(SPARE) == ["operator", "-", "TENANT2"]

        (site.folder / "wipe.yml").write_text(
            json.dumps([{"ansible.builtin.assert": {"that": "handover_node.joins == 'operator'"}}])
        )
        stack.set(handoverWipeCommand=HOOK, handoverWipeTasks="wipe.yml")
        assert f"{MOVER}: its handover has ended" in stack.run("up").text
        assert site.watch.of(MOVER) == ["TENANT1", "-", "operator"]
        assert runs_the_plan(site)
        assert stack.steps("preview") == {}

        site.edit(tenants=tenants(None, [BLUE, SPARE]))
        with site.without(PAIR[1]):
            assert f"{PAIR[1]} cannot be read" in stack.steps("up", fails=True).text
        assert site.watch.of(RED) == ["TENANT1"]
        stack.run("up")
        assert site.watch.of(RED) == ["TENANT1", "-", "operator"]
