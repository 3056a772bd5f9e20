"""A stack that the first release made, and what then happens to it under the real CLI.

The files in `first_release` are what that release left of the site there. The tests run in order.
"""

import gzip
import json
import shutil
import time
from dataclasses import replace

import pytest
import yaml

from aifactory_iac.common.errors import DeviceError
from aifactory_iac.drivers.nvue import Options, converge, read_config
from aifactory_iac.drivers.nvue.client import connect
from aifactory_iac.drivers.nvue.commit_confirm import Timing
from aifactory_iac.drivers.tls import Mode, Trust
from aifactory_iac.pulumi.provider.stanzas import from_stanzas
from tests.support.labs import bench
from tests.support.sites import ROOT
from tests.support.stacks import stack_in

pytestmark = pytest.mark.xdist_group("pulumi changes")

OLD = ROOT / "tests/support/first_release"
OOB, RENAMED = "t-oob-p01-leaf01", "t-oob1-leaf1"
NEW = {"t-admin-services", "t-clocks"}
NAMING = {"switch": "{site}-{fabric}{pod}-{kind}{index}", "node": "gpu{number}"}
BIOS = {"bios": {"BootTimeout": "9"}}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    keys = yaml.safe_load((OLD / "site.yaml").read_text())
    state = json.loads(gzip.decompress((OLD / "stack.json.gz").read_bytes()))
    with bench(folder, **keys) as site, stack_in(folder) as site.stack:
        for resource in state["deployment"]["resources"]:
            if resource["type"].endswith(":SwitchConfig"):
                config = from_stanzas(resource["outputs"]["settings"])
                converge(site.endpoint(resource["id"]), config, Options(timing=Timing(settle=0)))
        shutil.copytree(folder / "lab/pins", folder / "pins")
        salt = yaml.safe_load((folder / "Pulumi.dev.yaml").read_text())["encryptionsalt"]
        state["deployment"]["secrets_providers"] = {"type": "passphrase", "state": {"salt": salt}}
        (folder / "state.json").write_text(json.dumps(state))
        site.stack.run("stack", "import", "--file", "state.json")
        site.stack.set(lab="lab", pins="pins", switchAllow=["way-out:10.62.255.205"])
        site.bmcs = site.lab.controllers.bmcs
        yield site


def test_its_pin_still_refuses_another_certificate(site, tmp_path):
    shutil.copy(OLD / "pin.pem", tmp_path / f"{OOB}.pem")
    trust = Trust(Mode.PIN_NEW, pins=tmp_path, id_of=lambda _: "oob-p01-leaf01", site="t")
    for name in (OOB, RENAMED):
        endpoint = replace(site.endpoint(OOB), name=name, trust=trust)
        with (
            pytest.raises(DeviceError, match="does not match the pin"),
            connect(endpoint) as client,
        ):
            client.config()


def test_its_first_preview_replaces_and_deletes_nothing_even_with_new_names(site):
    first = site.stack.steps("preview")
    assert (first.keys(), first["create"]) == ({"create", "update"}, NEW)
    file = site.folder / "site.yaml"
    kept = file.read_text()
    file.write_text(kept + yaml.safe_dump({"naming": NAMING}))
    steps = site.stack.steps("preview")
    file.write_text(kept)
    assert (steps.keys(), steps["create"]) == ({"create", "update"}, NEW)
    assert {RENAMED, "gpu1-bmc"} <= steps["update"]


def test_it_knows_that_it_configured_the_lab(site):
    """A preview calls no device."""
    site.stack.run("config", "rm", "aifactory:lab")
    refusal = site.stack.attempt("preview")
    site.stack.set(lab="lab")
    assert refusal.code
    assert "this stack has configured the lab" in refusal.text


@pytest.mark.parametrize(
    ("keys", "options", "message"),
    [
        ({"managed_elsewhere": ["bmcs"]}, (), "would remove t-"),
        ({"pools": {"north_south": "10.96.0.0/12"}}, ("--target", f"**::{OOB}"), "would move t-"),
    ],
)
def test_a_guard_fires_before_the_first_change(site, keys, options, message):
    file, before = site.folder / "site.yaml", site.configs()
    kept = file.read_text()
    file.write_text(kept + yaml.safe_dump(keys))
    refusal = site.stack.attempt("up", *options)
    file.write_text(kept)
    assert refusal.code
    assert message in refusal.text
    assert 'File "' not in refusal.text
    assert site.configs() == before


def test_its_backup_can_be_restored_after_an_update(site):
    site.stack.set(allowRemoval=True, wipeSwitches=True)
    assert site.stack.steps("up").keys() == {"create", "update"}
    options = Options(timing=Timing(settle=0))
    converge(site.endpoint(OOB), read_config(OLD / "backup.yaml"), options)
    assert "192.0.2.1" not in site.switches[OOB].applied["system"]["ntp"]["server"]
    site.commission()


def test_a_rename_is_an_update_and_wipes_nothing(site):
    switch = site.switches[OOB]
    site.edit(naming=NAMING)
    assert site.stack.steps("up").keys() == {"update"}
    assert switch.applied["system"]["hostname"] == RENAMED
    assert not site.sessions_down()


def test_a_dead_bmc_stops_no_other_and_a_stopped_node_stays_off(site):
    node = site.bmcs["gpu1-bmc"]
    node.act("#ComputerSystem.Reset", {"ResetType": "ForceOff"})
    site.edit(services={"ntp": ["192.0.2.2"]})
    with site.without("t-admin01-bmc"):
        steps = site.stack.steps("up", fails=True)
    assert "The update left out" in steps.text
    assert "Unreachable:\n  t-admin01-bmc: " in steps.text
    assert 'File "' not in steps.text
    for name in ("t-admin02-bmc", "t-u001-n01-bmc"):
        assert site.stack.outputs_of(name)["ntp"] == ["192.0.2.2"]
    assert not node.is_on
    node.act("#ComputerSystem.Reset", {"ResetType": "On"})
    assert "t-admin01-bmc" in site.stack.steps("up")["update"]


def test_reboots_show_in_the_preview_and_go_one_batch_after_another(site, monkeypatch):
    order, events = ["gpu1-bmc", "t-admin01-bmc", "t-admin02-bmc"], []
    for name in order:

        def act(action, body, name=name, act=site.bmcs[name].act):
            events.append(name)
            time.sleep(0.2)
            return act(action, body)

        monkeypatch.setattr(site.bmcs[name], "act", act)
    site.edit(bmcs={"nodes": BIOS, "support": BIOS})
    site.stack.set(allowReboot=True)
    preview = site.stack.steps("preview")
    assert "power-cycled: gpu1; then t-admin01; then t-admin02." in preview.text
    assert preview.text.count("+ powerCycle") == 3
    assert site.stack.steps("up") == {"update": set(order)}
    assert events == [name for name in order for _ in ("off", "on")]
    assert site.stack.steps("up") == {}


@pytest.fixture
def renamed(site):
    """As the tests above leave it, also where they were left out."""
    site.stack.steps("up")
    site.edit(naming=NAMING)
    site.stack.steps("up")


@pytest.mark.thorough
def test_devices_can_take_each_others_names(site, renamed):
    site.edit(naming=NAMING | {"node": "t-admin0{number}", "support": "gpu{index}"})
    # The engine may stop at a name that two resources have in turn. That must lose neither.
    targeted = site.stack.attempt("up", "--target", f"**::{RENAMED}")
    assert not targeted.code or "registered twice" in targeted.text
    assert site.stack.steps("up").keys() == {"update"}
    assert site.stack.steps("up") == {}
    names = {resource["urn"].rpartition("::")[2] for resource in site.stack.state["resources"]}
    assert {"t-admin01-bmc", "gpu1-bmc", "gpu2-bmc"} <= names


@pytest.mark.thorough
def test_a_new_name_for_the_site_is_an_update(site, renamed):
    site.edit(name="u")
    site.stack.set(switchAllow=["u:was-t"], bmcAllow=["u:was-t"])
    assert site.stack.steps("up").keys() == {"update"}


@pytest.mark.thorough
def test_a_stack_of_the_real_site_is_refused_the_lab_every_time(site):
    state = json.loads(site.stack.run("stack", "export").text)
    for resource in state["deployment"]["resources"]:
        if resource["type"] == "pulumi:providers:aifactory":
            del resource["inputs"]["lab"], resource["outputs"]["lab"]
    (site.folder / "state.json").write_text(json.dumps(state))
    site.stack.run("stack", "import", "--file", "state.json")
    for _ in range(2):
        assert "has configured the real site" in site.stack.attempt("up").text
