"""A device that gets another name keeps its pin, and in the lab its state."""

import json
import re
import shutil
from dataclasses import replace

import pytest

from aifactory_iac.common.errors import DeviceError
from aifactory_iac.drivers.nvue.client import connect
from aifactory_iac.drivers.tls import Mode, Trust
from tests.support.labs import bench, tool

SITE = {"architecture": "hgx-b200", "nodes": 1}
NAMING = {"switch": "{site}-{kind}{index}-{fabric}-{pod}", "node": "gpu{number}"}
ONE, OTHER = "t-ns-p01-leaf01", "t-ns-p01-leaf02"


@pytest.fixture
def site(tmp_path):
    with bench(tmp_path, **SITE) as site:
        yield site


def visit(site, switch, name, device_id, mode=Mode.PIN_NEW):
    """Whether the lab's `switch` is believed to be the device of that name and id."""
    trust = Trust(mode, pins=site.folder / "pins", id_of={name: device_id}.get, site="t")
    try:
        with connect(replace(site.endpoint(switch), name=name, trust=trust)) as client:
            return bool(client.config())
    except DeviceError as error:
        if "does not match the pin" not in error.cause:
            raise
        return False


def test_a_pin_holds_under_a_new_name_until_it_is_deleted(site):
    assert visit(site, ONE, "old", "1")
    assert not visit(site, OTHER, "new", "1")
    assert visit(site, ONE, "new", "1", Mode.PINNED)
    (site.folder / "pins/new.pem").unlink()
    assert visit(site, OTHER, "new", "1")


def test_two_devices_can_exchange_their_names(site):
    assert visit(site, ONE, "a", "1")
    assert visit(site, OTHER, "b", "2")
    assert visit(site, ONE, "b", "1")
    assert not visit(site, ONE, "a", "2")
    assert visit(site, OTHER, "a", "2")


def test_a_pin_that_somebody_files_under_the_new_name_wins(site):
    assert visit(site, ONE, "old", "1")
    shutil.copy(site.folder / f"lab/pins/{OTHER}.pem", site.folder / "pins/new.pem")
    assert visit(site, OTHER, "new", "1")


def test_a_pin_that_was_never_used_is_found_under_the_default_name(site):
    shutil.copytree(site.folder / "lab/pins", site.folder / "pins")
    assert not visit(site, OTHER, "new", "ns-p01-leaf01")
    assert visit(site, ONE, "new", "ns-p01-leaf01", Mode.PINNED)


def test_ansible_renames_a_site_with_its_old_pins(site):
    site.commission()
    pins = {f"{role}_pins": str(site.folder / "pins") for role in ("switch", "bmc")}
    shutil.copytree(site.folder / "lab/pins", site.folder / "pins")
    switch, bmc = site.switches[ONE], site.lab.controllers.bmcs["t-u001-n01-bmc"]
    site.lab.set_failed(f"{ONE}:eth0", True)
    site.edit(naming=NAMING)
    assert (site.switches["t-leaf1-ns-1"], site.lab.controllers.bmcs["gpu1-bmc"]) == (switch, bmc)
    assert site.lab.wiring.unplugged == {("t-leaf1-ns-1", "eth0")}
    assert ONE not in site.switches
    assert not site.sessions_down()

    site.converge("--limit", "t-leaf1-ns-1", **pins)
    site.converge("--limit", "gpu1-bmc", playbook="aifactory.iac.bmcs", **pins)
    assert switch.applied["system"]["hostname"] == "t-leaf1-ns-1"


def test_a_running_lab_follows_a_build_but_is_not_recabled(tmp_path):
    def run(*words, **keys):
        (tmp_path / "site.yaml").write_text(json.dumps({"format": 1, "name": "t"} | SITE | keys))
        result = tool("aifactory", *words, "site.yaml", cwd=tmp_path)
        assert result.code == 0, result.text
        return result.text

    def hosts(group):
        inventory = json.loads((tmp_path / "lab/inventory/hosts.json").read_text())
        return set(inventory["all"]["children"][group]["hosts"])

    keys = {"nodes": 2, "naming": NAMING, "bmcs": {"nodes": {"bios": {"NewSetting": "On"}}}}
    run("lab", "up")
    try:
        assert "until `aifactory lab up`" in run("build", **keys)
        assert hosts("node_bmcs") == {"gpu1-bmc"}
        command = ("ansible-playbook", "-i", "lab/inventory", "aifactory.iac.bmcs", "-l", "gpu*")
        play = tool(*command, cwd=tmp_path)
        assert play.code == 0, play.text
        assert re.search("pending until a power cycle: .*NewSetting", play.text)
        run("lab", "up", **keys)
        assert hosts("node_bmcs") == {"gpu1-bmc", "gpu2-bmc"}
    finally:
        run("lab", "down")
