"""The BlueField driver against a DPU's BMC, in a compute tray."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from aifactory_iac.common.errors import DeviceError
from aifactory_iac.drivers import bluefield
from aifactory_iac.drivers.bluefield import Card
from aifactory_iac.drivers.redfish import Options, Settings, Timing
from aifactory_iac.lab.server import Response
from tests.support.bmcs import TIMING, serving

pytestmark = pytest.mark.xdist_group("captured trees")

SYSTEM = "/redfish/v1/Systems/Bluefield"
IMAGE = "/redfish/v1/UpdateService/FirmwareInventory/DPU_OS"
BFB = {"bfb_url": "https://images.invalid:8443/bf/bf-bundle-3.bfb", "bfb_version": "bf-bundle-3"}
CYCLE = ["GracefulShutdown", "On"]


class Node:
    def __init__(self, serve):
        self.host, self.dpu = (
            serve("nvidia_gb200").commissioned(),
            serve("nvidia_dpu").commissioned(),
        )
        self.host.bmc.cards = [self.dpu.bmc]
        self.card = self.dpu.store.edit(f"{SYSTEM}/Oem/Nvidia")
        self.bios = self.dpu.store.edit(f"{SYSTEM}/Bios")["Attributes"]

    def converge(self, **card):
        options = Options(timing=Timing(task=0.2), records=self.dpu.records)
        return bluefield.converge(self.dpu.endpoint, Settings(), Card(**card), options)

    def cycle(self, check=False, timing=TIMING, **card):
        cards = [(self.dpu.endpoint, Card(**card))]
        options = Options(check, timing=timing, records=self.dpu.records)
        return bluefield.cycle_node(self.host.endpoint, cards, options)

    def updates(self):
        return [r.body for r in self.dpu.writes() if r.path[-1].endswith("SimpleUpdate")]


@pytest.fixture
def node(trees, tmp_path):
    with serving(trees, tmp_path) as serve:
        node = Node(serve)
        yield node
        assert node.host.accounts.sessions == node.dpu.accounts.sessions == {}


def test_a_card_as_delivered_is_as_nvl72_asks(node):
    wanted = {"mode": "dpu", "zero_trust": True, "host_rshim": False}
    outcome = node.converge(**wanted)
    assert outcome.changes == outcome.pending == node.cycle(**wanted).changes == []
    assert node.host.requests == []


def test_what_needs_a_power_cycle_is_pending_and_not_staged(node):
    outcome = node.converge(mode="nic", zero_trust=False, **BFB)
    assert [line.partition(":")[0] for line in outcome.pending] == [
        "image",
        "host privilege",
        "mode",
    ]
    assert len(node.cycle(check=True, mode="nic", zero_trust=False, **BFB).changes) == 4
    assert outcome.changes == node.dpu.writes() == node.host.writes() == []


def test_host_rshim_needs_none(node):
    assert node.converge(host_rshim=True).changes == ["host rshim: Disabled -> Enabled"]
    assert (node.card["HostRshim"], node.converge(host_rshim=True).changes) == ("Enabled", [])


def test_the_mode_changes_with_the_hosts_power(node):
    node.cycle(mode="nic")
    assert (node.card["Mode"], node.host.bmc.resets, node.dpu.bmc.resets) == ("NicMode", CYCLE, [])
    assert node.cycle(mode="nic").changes == []


@pytest.mark.parametrize("name", ["HostPrivilegeLevel", "Host Privilege Level"])
def test_zero_trust_ends_before_the_host_gets_rshim(node, name):
    node.bios[name] = node.bios.pop("HostPrivilegeLevel")
    assert node.converge(zero_trust=False, host_rshim=True).changes == []
    node.cycle(zero_trust=False, host_rshim=True)
    assert (node.bios[name], node.card["HostRshim"]) == ("Privileged", "Enabled")


def test_from_nic_mode_to_zero_trust_takes_two_cycles(node):
    node.card["Mode"], node.bios["HostPrivilegeLevel"] = "NicMode", "Unavailable"
    node.cycle(mode="dpu", zero_trust=True, **BFB)
    assert (node.card["Mode"], node.bios["HostPrivilegeLevel"]) == ("DpuMode", "Restricted")
    assert (node.dpu.store[IMAGE]["Version"], node.host.bmc.resets) == ("bf-bundle-3", CYCLE * 2)


def test_an_image_is_installed_as_nvidias_manual_says(node):
    node.card["HostRshim"] = "Enabled"
    node.dpu.store.edit("/redfish/v1/Managers/Bluefield_BMC/Oem/Nvidia")["BmcRShim"] = {
        "BmcRShimEnabled": False
    }
    node.dpu.quirks.task_polls = 5
    node.cycle(**BFB)
    assert node.updates() == [
        {
            "TransferProtocol": "HTTPS",
            "ImageURI": "images.invalid:8443/bf/bf-bundle-3.bfb",
            "Targets": [IMAGE[1:]],
        }
    ]
    assert (node.dpu.store[IMAGE]["Version"], node.card["HostRshim"]) == ("bf-bundle-3", "Enabled")
    assert node.converge(**BFB).pending == []


def test_a_task_is_followed_through_a_restart_of_the_bmc(node):
    def restart(request, answer):
        if request.path[-1] == "lab0" and not dropped:
            dropped.append(request)
            return node.dpu.accounts.sessions.clear()
        return answer()

    dropped, node.dpu.meddle = [], restart
    node.cycle(**BFB)
    assert (len(dropped), len(node.updates()), node.host.bmc.resets) == (1, 1, CYCLE)


def test_a_failed_install_cycles_nothing(node):
    node.dpu.quirks.tasks_fail = True
    with pytest.raises(DeviceError, match=r"failed \(Exception\): The transfer failed"):
        node.cycle(**BFB)
    assert node.host.bmc.resets == []
    node.dpu.quirks.tasks_fail = False
    node.cycle(**BFB)
    assert node.dpu.store[IMAGE]["Version"] == "bf-bundle-3"


def test_an_install_that_outlasts_a_run_is_not_started_twice(node):
    node.dpu.quirks.task_polls = 4
    with pytest.raises(DeviceError, match="has not ended after 0 s"):
        node.cycle(timing=Timing(task=0), **BFB)
    node.cycle(**BFB)
    assert (len(node.updates()), node.host.bmc.resets) == (1, CYCLE)


def test_a_card_that_reports_the_files_name_is_not_given_the_image_again(node):
    node.dpu.quirks.task_polls, wanted = 0, BFB | {"bfb_version": "3.0"}
    with pytest.raises(DeviceError, match="DPU_OS is 'bf-bundle-3'"):
        node.cycle(timing=Timing(task=0), **wanted)
    shutil.rmtree(node.dpu.records)
    with pytest.raises(DeviceError, match="it runs this image, and reports it as 'bf-bundle-3'"):
        node.cycle(**wanted)
    assert len(node.updates()) == 1


def test_a_version_that_is_never_reported_costs_one_install_in_the_whole_site(node):
    node.dpu.quirks.task_polls, node.dpu.quirks.image_version = 0, "DOCA_3"
    with pytest.raises(DeviceError, match="after the install, DPU_OS is 'DOCA_3'"):
        node.cycle(timing=Timing(task=0), **BFB)
    for name in ("nvidia_dpu", "another"):
        node.dpu.endpoint = replace(node.dpu.endpoint, name=name)
        with pytest.raises(DeviceError, match="installed on nvidia_dpu, DPU_OS was") as raised:
            node.cycle(**BFB)
    assert node.cycle(**BFB | {"bfb_version": "DOCA_3"}).changes == []
    assert (len(node.updates()), node.host.bmc.resets) == (1, [])

    Path(raised.value.remedy.partition("delete ")[2].removesuffix(".")).unlink()
    node.dpu.quirks.image_version = ""
    node.cycle(**BFB)
    assert (node.dpu.store[IMAGE]["Version"], len(node.updates())) == ("bf-bundle-3", 2)


def test_a_run_that_ends_before_it_sees_the_version_is_not_followed_by_another_install(node):
    node.dpu.quirks.task_polls, node.dpu.quirks.image_version = 1, "DOCA_3"
    for message in ("has not ended", "after the install", "installed on nvidia_dpu"):
        with pytest.raises(DeviceError, match=message):
            node.cycle(timing=Timing(task=0), **BFB)
    assert len(node.updates()) == 1


def test_host_rshim_is_read_back(node):
    node.dpu.meddle = lambda r, answer: Response(204) if "HostRshim.Set" in r.path else answer()
    with pytest.raises(DeviceError, match=r"did not make it \(host rshim: Disabled -> Enabled\)"):
        node.converge(host_rshim=True)


def test_what_a_failed_power_cycle_left_staged_goes_with_its_line(node):
    node.host.meddle = lambda r, answer: Response(409) if "Actions" in r.path else answer()
    with pytest.raises(DeviceError, match="HTTP 409"):
        node.cycle(mode="nic", zero_trust=False)
    assert node.converge(mode="nic", zero_trust=False).changes == []
    assert node.converge().changes == [
        "BIOS HostPrivilegeLevel: unstage Privileged",
        "mode: unstage NicMode",
    ]
    node.dpu.bmc.power_up()
    assert (node.card["Mode"], node.bios["HostPrivilegeLevel"]) == ("DpuMode", "Restricted")
    assert (node.converge().changes, list(node.dpu.records.iterdir())) == ([], [])


def test_nothing_is_started_if_the_hosts_bmc_is_dead(node):
    node.host.bmc.is_dead = True
    with pytest.raises(DeviceError, match="nvidia_gb200: no answer"):
        node.cycle(mode="nic")
    assert node.dpu.writes() == []


def test_a_card_that_keeps_its_power_is_not_cycled_for_ever(node):
    node.host.bmc.cards = []
    node.card["Mode"] = "NicMode"
    for message in ("still pending after a power cycle: mode", "the last power cycle did not"):
        with pytest.raises(DeviceError, match=message):
            node.cycle(mode="dpu", zero_trust=True)
    assert node.host.bmc.resets == CYCLE


def test_a_servers_bmc_is_no_dpu(node):
    with pytest.raises(DeviceError, match="shows no BlueField mode"):
        bluefield.converge(node.host.endpoint, Settings(), Card("nic"), Options())


def test_a_node_that_is_off_stays_off(node):
    node.host.store.edit(node.host.bmc.system)["PowerState"] = "Off"
    outcome = node.cycle(mode="nic")
    assert "has its host off" in outcome.notes[0]
    assert outcome.changes == node.host.writes() == node.dpu.writes() == []


def test_a_node_that_a_broken_power_cycle_left_off_is_started(node):
    def refuse_to_start(request, answer):
        is_start = request.method == "POST" and request.body == {"ResetType": "On"}
        return Response(400, {}) if is_start else answer()

    node.host.meddle = refuse_to_start
    with pytest.raises(DeviceError):
        node.cycle(mode="nic")
    node.host.meddle = lambda request, answer: answer()
    node.cycle(mode="nic")
    assert node.host.store.edit(node.host.bmc.system)["PowerState"] == "On"
    assert node.card["Mode"] == "NicMode"


def test_a_card_whose_node_has_just_started_is_given_time_to_boot(node):
    def converge(**booting):
        silences = iter(range(8))
        node.dpu.meddle = lambda _, answer: answer() if next(silences, None) is None else None
        options = Options(timing=Timing(boot=60), records=node.dpu.records)
        return bluefield.converge(node.dpu.endpoint, Settings(), Card(), options, **booting)

    with pytest.raises(DeviceError):
        converge()
    assert converge(is_booting=True).changes == []
