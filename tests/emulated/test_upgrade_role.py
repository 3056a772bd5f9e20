"""The upgrade playbook, through `ansible-playbook`, on emulated switches and on real FRR."""

import json
import os
import re
import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import yaml

from aifactory_iac.drivers.nvue.multihoming import is_drained
from aifactory_iac.intent.waves import turns
from tests.support.labs import ENVIRONMENT, bench, eventually, require_root
from tests.unit.catalog.test_own_catalog import TINY

UPGRADE = {"playbook": "aifactory.iac.upgrade"}
ONE, OTHER = "t-ns-p01-leaf01", "t-ns-p01-leaf02"
OLD, NEW = "5.16.0", "5.16.1"


def releases(role):
    return {"roles": {role: NEW}, "images": "http://images.invalid"}


@pytest.fixture
def site(tmp_path):
    with bench(tmp_path, architecture="rtx-pro-2-8-5-200", nodes=2) as site:
        site.commission()
        site.edit(releases=releases("north-south"))
        yield site


def pair(site):
    switches = (site.switches[name] for name in (ONE, OTHER))
    return [(switch.images.release, is_drained(switch.applied)) for switch in switches]


def test_a_killed_upgrade_and_a_failed_image_leave_the_pair_half_up_and_a_rerun_finishes(site):
    switch, rebooting, killed = site.switches[ONE], threading.Event(), threading.Event()
    reboot = switch.reboot
    switch.reboot = lambda: (rebooting.set(), killed.wait(), reboot())
    with subprocess.Popen(
        site.command(**UPGRADE),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env=ENVIRONMENT,
    ) as playbook:
        try:
            assert rebooting.wait(300)
        finally:
            kill_with_workers(playbook.pid)
    killed.set()
    assert eventually(lambda: switch.is_on and pair(site) == [(NEW, True), (OLD, False)])

    site.lab.set_failed(f"{OTHER}:image", True)
    failed = site.play(**UPGRADE)
    assert "not a valid image" in failed.error(OTHER)
    assert pair(site) == [(NEW, False), (OLD, False)]

    site.lab.set_failed(f"{OTHER}:image", False)
    assert site.converge(**UPGRADE).batches == [{OTHER}]
    assert pair(site) == [(NEW, False), (NEW, False)]
    assert site.sessions_down() == []


def test_the_switch_role_refuses_another_release(site):
    refused = site.play("--limit", ONE)
    assert f"runs Cumulus Linux {OLD}, and its config is for {NEW}" in refused.error(ONE)


def kill_with_workers(process):
    """Ansible's workers have sessions of their own."""
    os.kill(process, signal.SIGSTOP)
    workers = Path(f"/proc/{process}/task/{process}/children").read_text()
    for each in (*map(int, workers.split()), process):
        os.kill(each, signal.SIGKILL)


@pytest.mark.thorough
def test_a_switch_under_maintenance_names_its_nodes_stays_drained_and_holds_up_its_partner(site):
    site.edit(maintenance=[ONE])
    refused = site.play()
    assert refused.hosts("failed") == {ONE, OTHER}
    assert "Cordon t-u001-n01,t-u001-n02" in refused.text
    assert f"its partner {ONE} is drained" in site.play(**UPGRADE).error(OTHER)
    assert pair(site) == [(NEW, True), (OLD, False)]


@pytest.mark.thorough
def test_the_old_key_takes_any_patch_level_and_the_check_can_be_turned_off(site):
    site.edit(releases={}, maintenance=[OTHER])
    site.switches[OTHER].images.partitions["1"] = "5.16.4"
    site.converge()
    assert site.converge(**UPGRADE).hosts("changed") == set()
    site.edit(cumulus=5.15, maintenance=[ONE])
    assert site.play().hosts("failed") == set(site.switches)
    assert site.converge(switch_check_release=False).batches == [{OTHER}, {ONE}]
    assert pair(site) == [(OLD, True), ("5.16.4", False)]


@pytest.mark.thorough
def test_a_whole_site_goes_wave_by_wave_once_every_switch_answers(tmp_path):
    with bench(tmp_path, architecture="hgx-b300", nodes=2) as site:
        site.commission()
        site.edit(cumulus=5.17, releases={"images": "http://images.invalid"})
        checked = site.converge("--check", "--diff", **UPGRADE)
        assert checked.text.count("nv action reboot system") == len(site.switches)
        site.lab.set_failed(OTHER, True)
        assert site.play(**UPGRADE).hosts("failed") >= {OTHER}
        assert {switch.images.release for switch in site.switches.values()} == {OLD}
        site.lab.set_failed(OTHER, False)
        rollout = turns(site.plan)
        batches = site.converge(**UPGRADE).batches
        waves = [sorted({rollout[name].wave for name in batch}) for batch in batches]
        assert waves == [[wave] for wave in sorted({turn.wave for turn in rollout.values()})]
        assert {switch.images.release for switch in site.switches.values()} == {"5.17.0"}
        assert site.converge().hosts("changed") == set()


@pytest.fixture
def routed(tmp_path):
    require_root("vtysh", "fping", "ping")
    for name in TINY.keys() - {"site"}:
        (tmp_path / f"{name}.yaml").write_text(yaml.safe_dump(TINY[name]))
    keys = TINY["site"] | {"units": 3, "east_west": {"planes": 1}}
    with bench(tmp_path, ["east-west"], **keys) as site:
        site.commission()
        assert eventually(lambda: not site.sessions_down())
        yield site


def test_a_ping_stream_loses_nothing_while_its_spine_is_drained_upgraded_and_undrained(routed):
    site, execute = routed, routed.lab.dataplane.execute
    first, *_, last = (cable for cable in site.plan.cables if cable.rail == 1)
    assert first.b_device != last.b_device
    source, target = (site.address(cable.a_device, cable.a_port) for cable in (first, last))

    def way(leaf, to):
        """The spines that the kernel of a leaf would send to."""
        routes = execute(leaf, ["ip", "-json", "route", "get", "fibmatch", to]).output
        ports = re.findall(r'"dev":"(\w+)"', routes)
        return {site.lab.wiring.far_end[leaf, port][0] for port in ports}

    def ways():
        return way(first.b_device, target), way(last.b_device, source)

    spines = {s.name for s in site.plan.switches if (s.network, s.role) == ("east-west", "spine")}
    assert len(spines) > 1
    assert eventually(lambda: ways() == (spines, spines))
    assert not site.unreached(first.a_device, source, [target])
    asked = ["ip", "-json", "route", "get", target, "from", source, "iif", first.b_port]
    [route] = json.loads(execute(first.b_device, [*asked, "ipproto", "icmp"]).output)
    spine = site.switches[site.lab.wiring.far_end[first.b_device, route["dev"]][0]]

    def bgpd():
        return execute(spine.name, ["cat", f"/run/frr/{spine.name}/bgpd.pid"]).output

    # On a loaded machine, the routes may need longer than the playbook's pause.
    reboot, bgpd_before, was_avoided, rest = spine.reboot, bgpd(), [], spines - {spine.name}
    spine.reboot = lambda: (
        was_avoided.append(eventually(lambda: ways() == (rest, rest))),
        reboot(),
    )
    site.edit(releases={"switches": {spine.name: NEW}, "images": "http://images.invalid"})

    def replies():
        log = execute(first.a_device, ["cat", "/run/ping.log"]).output
        return [int(number) for number in re.findall(r"bytes from .* icmp_seq=(\d+)", log)]

    ping = f"echo $$ > /run/ping.pid; exec ping -i 0.02 -I {source} {target} > /run/ping.log"
    with ThreadPoolExecutor(1) as pool:
        pool.submit(execute, first.a_device, ["sh", "-c", ping])
        try:
            assert eventually(replies)
            pauses = {"upgrade_drain_seconds": 1, "switch_settle_seconds": 0}
            site.converge("--limit", spine.name, **UPGRADE, **pauses)
            assert eventually(lambda: ways() == (spines, spines))
            so_far = len(replies())
            assert eventually(lambda: len(replies()) > so_far)
        finally:
            execute(first.a_device, ["sh", "-c", "kill -INT $(cat /run/ping.pid)"])
    assert (was_avoided, spine.images.release) == ([True], NEW)
    assert bgpd() != bgpd_before
    answered = sorted(replies())
    assert answered == list(range(1, len(answered) + 1))
