"""What other makers' BMCs do differently, laid over our trees and the captured ones.

`REDFISH_TREES` may name a folder of more trees, such as libredfish's of Dell, HPE and Lenovo.
"""

import os
from contextlib import closing
from ipaddress import IPv4Interface
from pathlib import Path

import pytest

from aifactory_iac.common.errors import DeviceError
from aifactory_iac.drivers.redfish import Account, Settings, Timing
from aifactory_iac.lab.redfish.mockups import read_mockup
from aifactory_iac.lab.server import Response, Server
from tests.support.bmcs import Served

pytestmark = pytest.mark.xdist_group("captured trees")

V1 = "/redfish/v1"
SYSTEM, MANAGER = f"{V1}/Systems/System_0", f"{V1}/Managers/BMC_0"
NTP = ["10.1.0.1", "10.1.0.2", "10.1.0.3"]
ADDRESS = {"address": IPv4Interface("10.48.0.11/21"), "gateway": "10.48.0.1"}
CYCLE = ["GracefulShutdown", "On"]
MORE = sorted(Path(folder).glob("*/")) if (folder := os.getenv("REDFISH_TREES")) else []


@pytest.fixture
def tray(serve):
    return serve("nvidia_gb200").commissioned()


@pytest.fixture
def dell(tray):
    tray.quirks.has_one_job = True
    jobs = f"{MANAGER}/Oem/Dell/DellJobService"
    target = {"target": f"{jobs}/Actions/DellJobService.DeleteJobQueue"}
    tray.store.edit(jobs)["Actions"] = {"#DellJobService.DeleteJobQueue": target}
    tray.store.edit(MANAGER)["Links"]["Oem"] = {"Dell": {"DellJobService": {"@odata.id": jobs}}}
    del tray.store.edit(SYSTEM)["@Redfish.Settings"]
    tray.store.edit(f"{SYSTEM}/Bios")["@Redfish.Settings"]["SupportedApplyTimes"] = ["OnReset"]
    return tray


def order(served):
    return served.store[served.bmc.system]["Boot"]["BootOrder"]


@pytest.mark.parametrize("tree", ["supermicro", *MORE], ids=os.path.basename)
def test_a_tree_converges_with_no_knowledge_of_it(trees, tmp_path, tree):
    with closing(Server()) as server:
        served = Served(server, read_mockup(tree) if tree in MORE else trees(tree), "bmc", tmp_path)
        served.quirks.has_one_job = served.store[V1].get("Vendor") == "Dell"
        bios = served.store.edit(served.bmc.bios)["Attributes"]
        name, last = next(name for name in bios if bios[name] == "Enabled"), order(served)[-1]
        wanted = Settings(
            "n01-bmc",
            **ADDRESS,
            ntp=NTP,
            ipmi=False,
            accounts=[Account("noc", "Noc-password-1")],
            bios={name: "Disabled"},
            boot_order=[last],
        )
        served.converge(wanted)
        # Some take a boot order at once.
        before = "Enabled", list(order(served))
        assert served.converge(Settings(bios={}, boot_order=[])).pending == []
        served.boot()
        assert (bios[name], order(served)) == before
        first, again = served.converge(wanted), served.converge(wanted)
        assert (again.changes, again.pending) == ([], first.pending)
        assert served.converge(wanted, reboot=True).pending == []
        assert (bios[name], order(served)[0]) == ("Disabled", last)
        assert served.converge(wanted, reboot=True).changes == []
        assert served.converge(Settings(accounts=[Account("noc", absent=True)])).changes
        assert (served.accounts.uri("noc"), served.accounts.sessions) == ("", {})


def test_a_dgx_gets_two_ntp_servers_and_is_not_asked_again(serve):
    dgx = serve("nvidia_viking").commissioned()
    dgx.quirks.most_ntp_servers, dgx.quirks.patches_start_tasks = 2, True
    assert dgx.converge(Settings(ntp=NTP)).changes[0].endswith("-> 10.1.0.1, 10.1.0.2")
    assert dgx.store[f"{V1}/Managers/BMC/NetworkProtocol"]["NTP"]["NTPServers"] == NTP[:2]
    dgx.requests.clear()
    assert dgx.converge(Settings(ntp=NTP)).changes == dgx.writes() == []


def test_another_makers_bmc_gets_a_third_ntp_server(tray):
    tray.converge(Settings(ntp=NTP[:2]))
    assert tray.converge(Settings(ntp=NTP)).changes
    assert tray.store[f"{MANAGER}/NetworkProtocol"]["NTP"]["NTPServers"] == NTP


def test_a_boot_order_that_is_a_job_for_the_next_boot_is_pending(dell):
    wanted = Settings(boot_order=["Boot000E"])
    first, again = dell.converge(wanted), dell.converge(wanted)
    assert first.changes == first.pending == again.pending == ["boot order: first Boot000E"]
    assert again.changes == dell.converge(wanted, reboot=True).pending == []
    assert (order(dell)[0], dell.bmc.resets) == ("Boot000E", CYCLE)


def test_with_one_job_for_each_boot_bios_and_order_take_two(dell):
    wanted = Settings(bios={"EGM": "true"}, boot_order=["Boot000E"])
    assert len(dell.converge(wanted).pending) == 2
    assert dell.writes()[0].body["@Redfish.SettingsApplyTime"] == {"ApplyTime": "OnReset"}
    assert dell.converge(wanted, reboot=True).pending == []
    assert dell.store[f"{SYSTEM}/Bios"]["Attributes"]["EGM"] is True
    assert (order(dell)[0], dell.bmc.resets) == ("Boot000E", CYCLE * 2)


def test_dell_takes_a_setting_back_with_its_job(dell):
    bios, before = dell.store.edit(dell.bmc.bios)["Attributes"], list(order(dell))
    dell.converge(Settings(bios={"EGM": "true", "ActiveCores": "8"}))
    assert dell.converge(Settings(bios={"ActiveCores": "8"})).changes == ["BIOS EGM: unstage True"]
    dell.boot()
    assert (bios["EGM"], bios["ActiveCores"]) == (False, 8)
    dell.converge(Settings(boot_order=["Boot000E"]))
    assert dell.converge(Settings(boot_order=[])).changes == ["boot order: unstage"]
    dell.boot()
    assert order(dell) == before


def test_someone_elses_job_is_not_deleted(dell):
    dell.bmc.patch(f"{SYSTEM}/Bios/Settings", {"Attributes": {"ActiveCores": 8}})
    with pytest.raises(DeviceError, match="already committed"):
        dell.converge(Settings(bios={"EGM": "true"}))
    dell.boot()
    assert dell.store[dell.bmc.bios]["Attributes"]["ActiveCores"] == 8


@pytest.fixture
def ilo(trees, tmp_path):
    """Its link to the BIOS is in another letter case than its folder."""
    with closing(Server()) as server:
        served = Served(server, trees("ilo"), "b", tmp_path)
        served.port = served.store.edit(f"{V1}/Managers/1/EthernetInterfaces/1")
        yield served.commissioned()


def test_links_are_served_however_they_are_spelt(ilo):
    assert ilo.converge(Settings(bios={"Sriov": "Enabled"})).changes
    assert ilo.store[f"{V1}/Systems/1/bios"]["Attributes"] == {"Sriov": "Enabled"}
    assert ilo.converge(Settings(bios={"Sriov": "Enabled"})).changes == []


def test_ilo_is_restarted_for_its_name_and_address_and_its_host_is_not(ilo):
    wanted = Settings("n01-bmc", IPv4Interface("10.48.0.12/21"), "10.48.0.1")
    foretold = ilo.converge(wanted, check=True).changes
    assert foretold[-1] == "BMC: restart, for its name and address"
    assert ilo.converge(wanted, timing=Timing(boot=30)).changes == foretold
    assert ilo.port["IPv4Addresses"][0]["Address"] == "10.48.0.12"
    assert (ilo.converge(wanted).changes, ilo.bmc.resets) == ([], ["BMC GracefulRestart"])


def test_ilos_restart_is_made_up_for_but_not_made_for_others(ilo):
    ilo.meddle = lambda r, answer: Response(409) if "Manager.Reset" in r.path else answer()
    with pytest.raises(DeviceError, match="HTTP 409"):
        ilo.converge(Settings("n01-bmc"))
    ilo.meddle = lambda r, answer: answer()
    assert len(ilo.converge(Settings("n01-bmc"), timing=Timing(boot=30)).changes) == 1
    ilo.port["Oem"]["Hpe"]["ConfigurationSettings"] = "SomePendingReset"
    assert "made elsewhere" in ilo.converge(Settings("n01-bmc")).notes[0]
    assert ilo.bmc.resets == ["BMC GracefulRestart"]


def test_an_option_that_is_not_in_the_order_is_put_in(tray):
    rest = tray.store.edit(SYSTEM)["Boot"]["BootOrder"] = [
        r for r in order(tray) if r != "Boot000E"
    ]
    wanted = Settings(boot_order=["Boot000E"])
    assert tray.converge(wanted).changes
    assert not tray.converge(wanted).changes
    tray.converge(wanted, reboot=True)
    assert order(tray) == ["Boot000E", *rest]


def test_accounts_with_no_property_enabled(tray):
    for uri in tray.store.members(tray.accounts.collection):
        del tray.store.edit(uri)["Enabled"]
    tray.converge(Settings(accounts=[Account("noc", "Noc-password-1")]))
    assert tray.accounts.passwords["noc"] == "Noc-password-1"


def test_a_lease_that_cannot_be_ended_is_not_called_static(tray):
    port = tray.store.edit(f"{MANAGER}/EthernetInterfaces/eth0")
    del port["DHCPv4"]
    port["IPv4Addresses"] = [{"Address": "10.48.0.11", "AddressOrigin": "DHCP"}]
    outcome = tray.converge(Settings(**ADDRESS))
    assert (outcome.changes, tray.writes()) == ([], [])
    assert "keeps its lease" in outcome.notes[0]


@pytest.mark.parametrize("read_firmware", [False, True])
def test_firmware_is_found_by_name_where_ids_say_nothing(tray, read_firmware):
    inventory = f"{V1}/UpdateService/FirmwareInventory"
    tray.store.add(inventory, "Installed-159-1.8.2", {"Name": "BIOS", "Version": "1.8.2"})
    tray.store.add(inventory, "Previous-159-1.7.0", {"Name": "BIOS", "Version": "1.7.0"})
    outcome = tray.converge(Settings(firmware={"BIOS": "1.9.*"}), read_firmware=read_firmware)
    assert outcome.mismatches == ["Installed-159-1.8.2 is 1.8.2, not 1.9.*"]
