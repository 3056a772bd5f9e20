"""What a preview or an update says at its end, and while it runs."""

import json
from contextlib import suppress
from pathlib import Path

import pytest

from aifactory_iac.common.errors import DeviceError
from aifactory_iac.drivers.consent import ConsentError
from aifactory_iac.drivers.rollout.limit import HeldBackError
from aifactory_iac.pulumi.inputs import ResourceInputs
from aifactory_iac.pulumi.provider.config import Config
from aifactory_iac.pulumi.provider.handover import Handover
from aifactory_iac.pulumi.provider.report import Ending
from aifactory_iac.pulumi.provider.run import Run
from tests.support.sites import plan

LEAF, NODE = "t-ew1-p01-leaf01", "t-u001-n01"
PREVIEW, UPDATE = Ending(stack="prod", is_preview=True), Ending(stack="prod")


@pytest.fixture(autouse=True)
def state_home(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))


@pytest.fixture
def run():
    return Run(Config.of({"switchAllow": ["earlier"]}))


def said(run, ending):
    """The summary on one line, and the details."""
    text = run.report.summary(ending)
    return " ".join(text.split()), Path(text.partition("Details: ")[2].splitlines()[0]).read_text()


def previewed(run, resource_of, **keys):
    old, new = (resource_of(ResourceInputs(plan(units=1, **own))) for own in ({}, keys))
    new.preview(run, old.values())
    return said(run, PREVIEW)


def test_a_switch_shows_its_commands_and_what_is_disruptive(run):
    mtu = {"switches": {LEAF: {"interface": {"swp1s0": {"link": {"mtu": 9000}}}}}}
    text, details = previewed(run, lambda site: site.switch(site.hosts[LEAF]), nvue=mtu)
    assert f"{LEAF}: nv set interface swp1s0 link mtu 9000 Disruptive: {LEAF}: Forwarding" in text
    assert "when the site can take what is disruptive: pulumi up --stack prod" in text
    assert "\n  nv set interface swp1s0 link mtu 9000\n" in details


def test_a_bios_setting_shows_its_value_and_waits_for_a_power_cycle(run):
    bios = {"nodes": {"bios": {"BootTimeout": "9"}}}
    text, details = previewed(run, lambda site: next(site.bmcs(site.hosts[NODE])), bmcs=bios)
    assert 'bios: unset -> {"BootTimeout":"9"}' in details
    assert "pending until a power cycle" in text


def test_a_device_whose_last_update_failed_still_shows_what_changes(run):
    bios = {"nodes": {"bios": {"BootTimeout": "9"}}}
    sites = ResourceInputs(plan(units=1)), ResourceInputs(plan(units=1, bmcs=bios))
    old, new = (next(site.bmcs(site.hosts[NODE])) for site in sites)
    new.preview(run, old.values() | {"failure": "no answer"})
    lines = said(run, PREVIEW)[1].partition(f"\n{NODE}-bmc:\n")[2].splitlines()
    assert lines[:2] == [
        "  another try, since its last update failed",
        '  bios: unset -> {"BootTimeout":"9"}',
    ]
    assert "no answer" not in "".join(lines)


@pytest.mark.parametrize(
    ("asked", "ending", "step"),
    [
        (["t-checks", LEAF], PREVIEW, "pulumi up --stack prod"),
        ([LEAF], PREVIEW, f"pulumi up --stack prod --target '**::{LEAF}'"),
        ([LEAF, *"abcd"], PREVIEW, "pulumi up --stack prod --target THE-SAME-TARGETS"),
        ([LEAF], UPDATE, "pulumi preview --stack prod"),
    ],
)
def test_the_next_step_applies_nothing_that_a_target_left_out(run, asked, ending, step):
    for name in asked:
        run.report.asked_about(name, is_checks=name == "t-checks")
    run.report.changed(LEAF, ["nv set system contact noc"])
    assert said(run, ending)[0].endswith(step)


def test_a_variable_is_named_without_its_value(run):
    site = ResourceInputs(plan(units=1))
    old, new = (site.node(site.hosts[NODE], {"node_token": word}) for word in ("hush1", "hush2"))
    new.preview(run, old.values())
    text, details = said(run, PREVIEW)
    assert f"{NODE}: variables node_token differs" in text
    assert "hush" not in text + details


def test_a_node_that_changes_tenant_is_disruptive_and_a_renamed_tenant_is_not(run):
    owners = {"n1": "blue (id 2)", "n2": "crimson (id 1)"}
    stage = Handover(site="t", stage="leave", owners=owners, surroundings="")
    stage.preview(run, stage.values() | {"owners": dict.fromkeys(owners, "red (id 1)")})
    disruptive = said(run, PREVIEW)[0].partition("Disruptive: ")[2]
    assert disruptive.startswith("n1: It moves from red (id 1) to blue (id 2)")
    assert "n2" not in disruptive


def test_a_refusal_leads_to_its_word_and_keeps_those_that_are_set(run):
    run.report.failed("a", ConsentError("a", "it would lose a link", "If that is meant,", "a:loss"))
    words = json.dumps(["earlier", "a:loss"])
    command = f"pulumi config set --stack prod aifactory:switchAllow '{words}' && pulumi up"
    assert command in said(run, UPDATE)[0]


def test_after_a_failure_the_last_device_to_finish_sums_up_once(run):
    report = run.report
    with report.working_on("slow"):
        with suppress(DeviceError), report.working_on("broken"):
            raise DeviceError("broken", "it said no", "Fix it.")
        assert report.progress().startswith("1 device done; working on slow (")
        assert not report.after_failure("prod")
        with suppress(DeviceError), report.working_on("held"):
            raise HeldBackError("held", "it was not changed, because broken failed", "Run again.")
        report.changed("slow", ["nv set system hostname slow"])
    assert report.after_failure("prod").startswith("Ran on 3 devices: 1 changed, 1 failed, 1 wait")
    assert not report.after_failure("prod")
    assert not report.progress()
