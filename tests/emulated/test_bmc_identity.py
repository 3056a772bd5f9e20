"""A BMC takes only the settings that are for it."""

import shutil
from dataclasses import replace

import pytest

from aifactory_iac.common.errors import DeviceError
from aifactory_iac.drivers.redfish import Power, Settings
from aifactory_iac.drivers.redfish.network import word_for_rename
from tests.support.bmcs import PASSWORD

NAME, ID = "fra1-u001-n01-bmc", "u001-n01-bmc"


@pytest.fixture
def tray(serve):
    served = serve("nvidia_gb200")
    set_up(served, NAME)
    served.requests.clear()
    return served


def set_up(served, name, site="fra1", device_id=ID, settings=None, **options):
    served.endpoint = replace(served.endpoint, name=name, identities=(f"{site}/{device_id}",))
    return served.converge(settings or Settings(host_name=name), **options).changes


@pytest.mark.parametrize(
    "tree", ["nvidia_gb200", "nvidia_gbswitch", "nvidia_dpu", "nvidia_viking", "supermicro"]
)
def test_a_factory_name_is_no_obstacle(serve, tree):
    assert any(line.endswith(f"-> {NAME}") for line in set_up(serve(tree).commissioned(), NAME))


@pytest.mark.parametrize("shares_records", [True, False])
@pytest.mark.parametrize(
    "attempt",
    [
        {},
        {"settings": Settings(power=Power.STOPPED)},
        {"password": "An0ther-password", "old_password": PASSWORD},
    ],
)
def test_another_sites_bmc_is_left_as_it_is(tray, shares_records, attempt):
    if not shares_records:
        shutil.rmtree(tray.records)
    with pytest.raises(DeviceError, match="`ams1:was-fra1` to `bmc_allow`"):
        set_up(tray, "ams1-u001-n01-bmc", "ams1", **attempt)
    assert tray.writes() == []


def test_a_renamed_site_needs_its_word_once(tray):
    assert set_up(tray, "ams1-u001-n01-bmc", "ams1", allow=["ams1:was-fra1"])
    assert set_up(tray, "ams1-u001-n01-bmc", "ams1") == []


def test_another_machine_of_the_site_is_refused(tray):
    with pytest.raises(DeviceError, match="`fra1-u001-n02:was-fra1-u001-n01`"):
        set_up(tray, "fra1-u001-n02-bmc", device_id="u001-n02-bmc", allow=["fra1:was-ams1"])


def test_a_new_naming_is_routine_and_keeps_what_was_staged(tray):
    set_up(tray, NAME, settings=Settings(bios={"EGM": True}))
    changes = set_up(tray, "gpu1-bmc", settings=Settings(host_name="gpu1-bmc", bios={}))
    assert len(changes) == 2
    assert "EGM" in changes[1]


def test_a_bmc_with_no_record_is_adopted_by_its_name(tray):
    shutil.rmtree(tray.records)
    assert set_up(tray, NAME) == []
    assert set_up(tray, "gpu1-bmc")


def test_a_host_that_was_stopped_is_not_taken_for_a_new_one(tray):
    once = Settings(power=Power.STARTED_ONCE)
    tray.bmc.act("#ComputerSystem.Reset", {"ResetType": "ForceOff"})
    assert set_up(tray, NAME, settings=once) == ["power: off -> on"]
    tray.bmc.act("#ComputerSystem.Reset", {"ResetType": "ForceOff"})
    assert set_up(tray, NAME, settings=once) == []
    assert set_up(tray, NAME, settings=Settings(power=Power.STARTED)) == ["power: off -> on"]


def test_a_word_keeps_a_part_of_each_name():
    assert word_for_rename("n1-bmc", "a-n1-bmc") == "a-n1:was-n1"
