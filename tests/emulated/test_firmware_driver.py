"""Firmware updates, against single BMCs and the lab's racks."""

import json
import re
from dataclasses import replace
from email import message_from_bytes
from functools import partial

import pytest

from aifactory_iac.common.errors import DeviceError
from aifactory_iac.drivers.endpoint import Endpoint
from aifactory_iac.drivers.nvlink import Rack
from aifactory_iac.drivers.redfish import Options, Timing
from aifactory_iac.drivers.redfish.images import Image
from aifactory_iac.drivers.redfish.transport import Transport
from aifactory_iac.drivers.redfish.updating import Machine, dry_run, update_rack
from aifactory_iac.drivers.rollout.batches import Member, turns
from aifactory_iac.drivers.tls import Mode, Trust
from aifactory_iac.intent.inventory import site_variables
from aifactory_iac.lab.devices import Lab
from aifactory_iac.lab.redfish.store import RedfishError
from tests.support.bmcs import commission, serving
from tests.support.sites import ROOT, plan

OPTIONS = Options(timing=Timing(task=60, shutdown=60, boot=60))
URL = "http://images.invalid/new.fwpkg"
CONTENT = bytes(range(256)) * 5000
GB200 = {"FW_BMC_0": "25.1", "HGX_FW_GPU_?": "98.*"}
IMMEDIATE = {"@Redfish.OperationApplyTime": "Immediate"}
STEPS = "push", "stop", "restart", "start"

thorough = partial(pytest.param, marks=pytest.mark.thorough)


class Killed(BaseException):
    pass


@pytest.fixture
def serve(trees, tmp_path):
    """A running machine, and a `machine` that asks for `versions` on it."""
    (tmp_path / "new.fwpkg").write_bytes(CONTENT)

    def one(tree, versions, source=tmp_path / "new.fwpkg", **keys):
        served = factory_new(tree).commissioned()
        served.store.edit(served.bmc.system)["PowerState"] = "On"
        served.quirks.task_polls, served.quirks.silent_after_restart = 1, 2
        served.bmc.firmware.contents = {"new.fwpkg": versions}
        image = Image(source, versions, **keys)
        served.machine = Machine(served.endpoint, versions, [image], tmp_path / "marks" / tree)
        return served

    with serving(trees, tmp_path / "pins") as factory_new:
        yield one


def update(served, **timing):
    options = Options(timing=replace(OPTIONS.timing, **timing), records=served.records)
    return update_rack([served.machine], options)


def failure(served, **timing):
    [error] = update(served, **timing).failures
    return str(error)


def is_done(served):
    return served.bmc.is_on and dry_run(served.machine, OPTIONS).changes == []


@pytest.mark.parametrize(
    ("tree", "versions", "pulls", "restart"),
    [
        ("nvidia_gb200", GB200, False, "AuxPowerCycle"),
        thorough("nvidia_gbswitch", {"MGX_FW_BMC_0": "89"}, False, "BMC GracefulRestart"),
        (
            "nvidia_viking",
            {"HGX_FW_BMC_0": "23", "HGX_FW_GPU_SXM_1": "97"},
            True,
            "BMC ForceRestart",
        ),
        thorough("nvidia_viking", {"HGX_FW_BMC_0": "23"}, False, "BMC ForceRestart"),
        ("supermicro", {"BMC": "12", "BIOS": "2"}, True, "BMC GracefulRestart"),
    ],
)
def test_each_vendors_machine_is_updated_once(serve, tree, versions, pulls, restart):
    served = serve(tree, versions, **{"source": URL} if pulls else {})
    assert dry_run(served.machine, OPTIONS).changes[0].startswith("install new.fwpkg: ")
    assert served.writes() == []
    assert update(served).failures == []
    assert served.bmc.resets == ["GracefulShutdown", restart, "On"]
    assert is_done(served)
    assert (update(served).changes, len(served.bmc.resets)) == ([], 3)


def test_a_push_holds_the_file_and_its_parameters_even_after_a_busy_answer(serve):
    targets = ["/redfish/v1/Chassis/HGX_Chassis_0"]
    served = serve("nvidia_gb200", GB200, targets=targets, force=True)
    pushes = []

    def busy_at_first(request, answer):
        if request.path[-1] == "update-multipart":
            pushes.append(request)
            served.quirks.busy_for, served.quirks.retry_after = len(pushes) == 1, 0
        return answer()

    served.meddle = busy_at_first
    assert update(served).failures == []
    header = f"Content-Type: {pushes[1].headers['content-type']}\r\n\r\n".encode()
    parameters, file = message_from_bytes(header + pushes[1].body).get_payload()
    assert json.loads(parameters.get_payload()) == IMMEDIATE | {
        "ForceUpdate": True,
        "Targets": targets,
    }
    assert file.get_payload(decode=True) == CONTENT


@pytest.mark.parametrize(
    ("change", "service", "message"),
    [
        ({"source": URL}, {}, "cannot fetch new.fwpkg. Name a file"),
        ({}, {"MultipartHttpPushUri": None}, "accepts no upload of new.fwpkg. Name a URL"),
        ({"source": ROOT / "none.fwpkg"}, {}, "cannot read the image"),
        ({}, {"MaxImageSizeBytes": 1000}, "larger than the 1,000 bytes"),
        ({}, {"ServiceEnabled": False}, "its update service is off"),
        ({"versions": {"FW_BNC_0": "1"}}, {}, "FW_BNC_0 is not in its firmware inventory"),
    ],
)
def test_the_dry_run_refuses_what_could_not_be_installed(serve, change, service, message):
    served = serve("nvidia_gb200", **{"versions": GB200} | change)
    served.store.edit(served.bmc.firmware.service).update(service)
    with pytest.raises(DeviceError, match=message):
        dry_run(served.machine, OPTIONS)
    assert served.writes() == []


def test_a_version_that_no_image_holds_is_only_reported(serve):
    machine = replace(serve("nvidia_gb200", GB200).machine, versions={"UEFI": "2"}, images=[])
    outcome = dry_run(machine, OPTIONS)
    assert (outcome.changes, len(outcome.mismatches)) == ([], 1)


def test_a_failed_image_restarts_nothing_and_a_rerun_installs_it(serve):
    served = serve("nvidia_gb200", GB200)
    served.quirks.tasks_fail = True
    assert re.search("new.fwpkg was not installed: .*The transfer failed", failure(served))
    assert served.bmc.resets == []
    served.quirks.tasks_fail = False
    assert (update(served).failures, is_done(served)) == ([], True)


def test_an_image_of_another_version_fails_the_check_and_is_installed_once(serve, tmp_path):
    served = serve("nvidia_gb200", GB200)
    served.quirks.silent_after_restart = 0
    served.bmc.firmware.contents = {"new.fwpkg": GB200 | {"FW_BMC_0": "24.9"}}
    assert "after the update, FW_BMC_0 is 24.9, not 25.1" in failure(served, boot=0)
    served.requests.clear()
    assert "new.fwpkg was installed before, and still FW_BMC_0 is 24.9" in failure(served)
    assert served.writes() == []

    (tmp_path / "new.fwpkg").write_bytes(b"the right image")
    served.bmc.firmware.contents = {"new.fwpkg": GB200}
    assert (update(served).failures, is_done(served)) == ([], True)
    assert list(served.records.iterdir()) == []


@pytest.mark.parametrize(
    ("tree", "vendor", "targets", "parameters"),
    [
        ("nvidia_viking", "AMI", [], {}),
        ("nvidia_gbswitch", "Dell", [], IMMEDIATE | {"Targets": [], "Oem": {}}),
        (
            "supermicro",
            None,
            ["/redfish/v1/Managers/1"],
            IMMEDIATE
            | {
                "Targets": ["/redfish/v1/Managers/1"],
                "Oem": {
                    "Supermicro": {
                        "BMC": {"PreserveCfg": True, "PreserveSdr": True, "PreserveSsl": True}
                    }
                },
            },
        ),
    ],
)
def test_a_push_has_the_parameters_of_the_bmcs_maker(serve, tree, vendor, targets, parameters):
    served = serve(tree, {"*BMC*": "99"}, targets=targets)
    served.store.edit("/redfish/v1")["Vendor"] = vendor
    assert update(served).failures == []
    push = served.writes()[0]
    header = f"Content-Type: {push.headers['content-type']}\r\n\r\n".encode()
    sent = message_from_bytes(header + push.body).get_payload(0)
    assert json.loads(sent.get_payload()) == parameters


def test_a_task_that_the_bmc_forgets_is_judged_by_the_versions(serve):
    served = serve("supermicro", {"BMC": "12"}, source=URL)

    def restarting(request, answer):
        response = answer()
        if served.bmc.firmware.staged and request.path[-1] == "lab0":
            raise RedfishError(404, "ResourceMissingAtURI", "There is no such task.")
        return response

    served.meddle = restarting
    report = update(served)
    assert (report.failures, is_done(served)) == ([], True)
    assert "is gone" in report.notes[0]


def test_a_host_that_someone_has_stopped_is_left_off(serve):
    served = serve("nvidia_gb200", GB200)
    served.store.edit(served.bmc.system)["PowerState"] = "Off"
    assert update(served).notes == ["nvidia_gb200: its host is off, so it is left as it is"]
    assert (served.writes(), served.machine.mark.exists()) == ([], False)


@pytest.mark.parametrize("writes", [thorough(1), thorough(2), 3, thorough(4)], ids=STEPS)
def test_a_run_that_is_killed_after_any_step_is_finished_by_the_next(serve, monkeypatch, writes):
    served, send = serve("nvidia_gb200", GB200), Transport.send

    def mortal(*arguments, **keys):
        if len(served.writes()) == writes:
            raise Killed
        return send(*arguments, **keys)

    monkeypatch.setattr(Transport, "send", mortal)
    with pytest.raises(Killed):
        update(served)
    monkeypatch.setattr(Transport, "send", send)
    served.quirks.silent_for = 0
    assert dry_run(served.machine, OPTIONS).changes[-1] == "finish the last update"
    assert (update(served).failures, is_done(served)) == ([], True)


@pytest.mark.parametrize("fails", [thorough(False), True])
def test_compute_trays_are_off_while_their_switch_trays_restart(tmp_path, fails):
    kind = {"firmware": {"BMC": "2"}, "images": [{"source": URL}]}
    with Lab(plan("gb300-nvl72", nodes=1, bmcs={"nvlink_switches": kind}), "password") as lab:
        commission(lab)

        def endpoint(name, user="root", password=lab.controllers.bmc_password):
            port = lab.listeners[name].port
            return Endpoint(name, "127.0.0.1", port, user, password, Trust(Mode.INSECURE))

        names = "t-u001-nvlink-switch01-bmc", "t-u001-n01-bmc"
        tray, node = (lab.controllers.bmcs[name] for name in names)
        tray.resets = node.resets = order = []
        tray.quirks.tasks_fail = fails
        machines = [
            Machine(endpoint(names[1]), {}, [], tmp_path / "node"),
            Machine(endpoint(names[0]), {}, [Image(URL, {"BMC": "2"})], tmp_path / "tray", True),
        ]
        rack = Rack("r", [endpoint(name, "admin", "password") for name in lab.controllers.trays])
        options = replace(OPTIONS, rack=rack)
        if fails:
            assert (len(update_rack(machines, options).failures), node.is_on) == (1, False)
            tray.quirks.tasks_fail = False
        assert update_rack(machines, options).failures == []
        assert order == ["GracefulShutdown", "GracefulShutdown", "BMC GracefulRestart", "On", "On"]


def member(name, rack, role="node", is_due=True, is_unfinished=False, is_chosen=True):
    return Member(name, name, rack, role, is_due, is_unfinished, is_chosen)


def test_turns_are_the_unfinished_rack_then_the_others_then_each_support_server():
    members = [
        *(member(name, "a", "support") for name in ("s1", "s2")),
        *(member("b1", "b"), member("b2", "b"), member("b3", "b", is_due=False)),
        *(member("c1", "c", is_due=False), member("c-tray", "c", "nvlink-switch")),
        member("d1", "d", is_due=False, is_unfinished=True),
        member("e1", "e", is_due=False),
    ]
    found = [[member.bmc for member in turn] for turn in turns(members)]
    assert found == [["d1"], ["b1", "b2"], ["c-tray", "c1"], ["s1"], ["s2"]]
    with pytest.raises(DeviceError, match="c2 is not in this run"):
        turns([*members, member("c2", "c", is_due=False, is_chosen=False)])


def test_images_reach_the_inventory_apart_from_the_settings():
    versions = {"A": "1", "B*": "2"}
    images = [{"source": "a.fwpkg", "components": "B*", "force": True}, {"source": URL}]
    planned = plan("hgx-b300", nodes=1, bmcs={"nodes": {"firmware": versions, "images": images}})
    assert site_variables(planned)["aifactory_bmcs"]["node_bmcs"] == {"firmware": versions}
    first, second = site_variables(planned)["aifactory_firmware_images"]["node_bmcs"]
    assert first == {"source": "a.fwpkg", "targets": [], "force": True, "versions": {"B*": "2"}}
    assert second["versions"] == versions


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("images: [{source: a.bin}]", "Name the versions that it holds"),
        ("firmware: {BMC: a}, images: [{source: a.bin, components: BMD}]", "Did you mean"),
        ("firmware: {BMC: a}, images: [{source: ../a.bin}]", "with no folder"),
        ("firmware: {BMC: a}, images: [{source: 'http://me:pw@h/a'}]", "no password"),
        ("firmware: {BMC: a}, images: [{source: a.bin, targets: HGX}]", "starts with /redfish"),
    ],
)
def test_bad_images(cli, site_file, text, message):
    result = cli("plan", site_file(f"bmcs: {{nodes: {{{text}}}}}"))
    assert (result.code, result.err.startswith("site.yaml:5: ")) == (2, True)
    assert message in result.err
