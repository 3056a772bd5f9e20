"""The Redfish driver against five kinds of BMC, and the faults met in the field."""

import logging
import socket
from dataclasses import replace
from ipaddress import IPv4Interface
from typing import NamedTuple

import pytest

from aifactory_iac.common.errors import DeviceError
from aifactory_iac.drivers.redfish import Account, IncompleteError, Power, Settings
from aifactory_iac.drivers.tls import Mode, Trust
from aifactory_iac.lab.redfish.accounts import FACTORY_PASSWORD
from aifactory_iac.lab.server import Response, self_signed
from tests.support.bmcs import IDENTITY, PASSWORD

pytestmark = pytest.mark.xdist_group("captured trees")

V1 = "/redfish/v1"
NEXT_PASSWORD = "The-next-password1"
NTP = ["10.1.0.1", "10.1.0.2"]


class Machine(NamedTuple):
    system: str
    port: str
    firmware: dict
    bios: dict = {}  # noqa: RUF012
    boot: tuple = ()
    """What is asked for, and the option that is then first."""


MACHINES = {
    "nvidia_gb200": Machine(
        "System_0",
        "BMC_0/EthernetInterfaces/eth0",
        {"FW_BMC_0": "GB200Nvl-24.12-8"},
        {"EGM": True, "ActiveCores": 72},
        ("MAC:D0F405439504", "Boot000E"),
    ),
    "nvidia_gbswitch": Machine(
        "System_0", "BMC_0/EthernetInterfaces/eth0", {"MGX_FW_BMC_0": "88.0002.1950"}
    ),
    "nvidia_viking": Machine(
        "DGX",
        "BMC/EthernetInterfaces/eth0",
        {"CPLDMB_0": "0.2.1.8"},
        {"AcpiSpcrBaudRate": "9600"},
        ("dgx os", "Boot0000"),
    ),
    "nvidia_dpu": Machine(
        "Bluefield",
        "Bluefield_BMC/EthernetInterfaces/eth0",
        {"DPU_NIC": "32.43.1008"},
        {"EnableSMMU": False},
        ("NET-NIC_P1-IPV4", "Boot0002"),
    ),
    "supermicro": Machine(
        "1",
        "1/EthernetInterfaces/1",
        {"BMC": "11.01.01"},
        {"ARISupport_0049": "Disabled"},
        ("EFI Shell", "Boot0018"),
    ),
}
every_tree = pytest.mark.parametrize("tree", MACHINES)


def everything(tree):
    machine = MACHINES[tree]
    return Settings(
        host_name="fra1-u001-n01-bmc",
        address=IPv4Interface("10.48.0.11/21"),
        gateway="10.48.0.1",
        ntp=NTP,
        ipmi=False,
        accounts=[Account("monitor", "Monitor-password1")],
        bios={
            name: str(value).lower() if isinstance(value, bool) else str(value)
            for name, value in machine.bios.items()
        },
        boot_order=machine.boot[:1],
        firmware=machine.firmware,
    )


@pytest.fixture
def tray(serve):
    return serve("nvidia_gb200").commissioned()


@every_tree
def test_from_the_factory_to_the_sites_settings(serve, tree):
    served, machine, wanted = serve(tree), MACHINES[tree], everything(tree)
    store, system = served.store, f"{V1}/Systems/{machine.system}"
    first = served.converge(wanted)

    assert served.accounts.passwords == {
        served.endpoint.username: PASSWORD,
        "monitor": "Monitor-password1",
    }
    port = store[f"{V1}/Managers/{machine.port}"]
    assert (port["HostName"], port["DHCPv4"]["DHCPEnabled"]) == ("fra1-u001-n01-bmc", False)
    assert port["IPv4StaticAddresses"] == [
        {"Address": "10.48.0.11", "SubnetMask": "255.255.248.0", "Gateway": "10.48.0.1"}
    ]
    protocols = store[f"{V1}/Managers/{machine.port.partition('/')[0]}/NetworkProtocol"]
    assert (protocols["NTP"]["NTPServers"], protocols["NTP"]["ProtocolEnabled"]) == (NTP, True)
    assert not protocols.get("IPMI", {}).get("ProtocolEnabled")
    assert (first.firmware, first.mismatches, first.notes) == (machine.firmware, [], [])
    assert not [uri for uri in store.changed if "HGX" in uri or "usb" in uri]

    served.requests.clear()
    again = served.converge(wanted)
    assert (again.changes, again.pending, served.writes()) == ([], first.pending, [])
    assert bool(again.pending) == bool(machine.bios)
    assert served.bmc.resets == []

    assert served.converge(wanted, reboot=True).pending == []
    if machine.bios:
        assert served.bmc.resets == ["GracefulShutdown", "On"]
        assert machine.bios.items() <= store[f"{system}/Bios"]["Attributes"].items()
        assert store[system]["Boot"]["BootOrder"][0] == machine.boot[1]
    assert served.converge(wanted, reboot=True).changes == []
    assert served.accounts.sessions == {}


@every_tree
def test_check_mode_foretells_the_changes_and_makes_none(serve, tree):
    served = serve(tree)
    assert served.converge(everything(tree), check=True).changes == [
        f"account {served.endpoint.username}: new password"
    ]
    foretold = served.commissioned().converge(everything(tree), check=True)
    assert served.writes() == []
    assert foretold == served.converge(everything(tree))


@every_tree
def test_power(serve, tree):
    served = serve(tree).commissioned()
    for power, state in ((Power.STOPPED, "Off"), (Power.STARTED, "On")):
        assert served.converge(Settings(power=power)).changes
        assert served.store[f"{V1}/Systems/{MACHINES[tree].system}"]["PowerState"] == state
        assert not served.converge(Settings(power=power)).changes


def test_a_host_that_does_not_shut_down_loses_its_power(tray):
    tray.quirks.ignores_shutdown = True
    tray.converge(Settings(power=Power.STOPPED))
    assert tray.bmc.resets == ["GracefulShutdown", "ForceOff"]


@pytest.mark.parametrize("tree", ["nvidia_gb200", "nvidia_viking"])
def test_the_host_and_its_manager_need_not_come_first(serve, tree):
    served = serve(tree)
    for collection in ("Systems", "Managers"):
        served.store.edit(f"{V1}/{collection}")["Members"].reverse()
    served.converge(everything(tree))
    assert served.store[f"{V1}/Managers/{MACHINES[tree].port}"]["HostName"] == "fra1-u001-n01-bmc"
    assert not [r for r in served.writes() if any("HGX" in word for word in r.path)]


@pytest.mark.parametrize(
    "quirks",
    [
        {"etags": "required"},
        {"etags": "weak"},
        {"etags": "wildcard"},
        {"grants_limited_session": False},
        {"grants_limited_session": False, "etags": "required"},
        {"new_password_ends_sessions": True},
        {"patches_start_tasks": True, "task_polls": 1},
        {"page_size": 2},
        {"most_sessions": 2},
        {"busy_for": 3, "retry_after": 0},
    ],
    ids=lambda quirks: "-".join(f"{key}={value}" for key, value in quirks.items()),
)
def test_a_quirk_changes_nothing_of_the_result(serve, quirks):
    served = serve(tree := "supermicro")
    vars(served.quirks).update(quirks)
    assert len(served.converge(everything(tree)).changes) >= 8
    again = served.converge(everything(tree))
    assert (again.changes, again.mismatches, served.accounts.sessions) == ([], [], {})


def test_retry_after_is_kept_to_and_has_an_end(tray, monkeypatch):
    pauses = []
    monkeypatch.setattr("time.sleep", lambda seconds: seconds and pauses.append(seconds))
    tray.quirks.busy_for, tray.quirks.retry_after = 2, 7
    tray.converge()
    assert pauses == [7, 7]
    tray.quirks.busy_for, tray.quirks.retry_after = 1, 3600
    with pytest.raises(DeviceError, match=r"HTTP 503.*busy"):
        tray.converge()
    assert pauses == [7, 7]


def test_slow_answers_are_waited_for_up_to_the_timeout(tray):
    tray.quirks.delay = 0.1
    assert tray.converge(Settings(ipmi=False)).changes == ["IPMI over LAN: on -> off"]
    tray.endpoint, tray.quirks.delay = replace(tray.endpoint, timeout=0.5), 3
    tray.requests.clear()
    with pytest.raises(DeviceError, match=r"timed out after 0\.5 s"):
        tray.converge()
    assert len(tray.requests) <= 1


def test_a_task_that_fails_is_not_taken_for_done(tray):
    tray.quirks.patches_start_tasks = tray.quirks.tasks_fail = True
    with pytest.raises(IncompleteError, match=r"failed \(Exception\): The transfer") as raised:
        tray.converge(Settings(ipmi=False))
    assert (raised.value.outcome.changes, tray.accounts.sessions) == ([], {})


def test_a_task_monitor_is_followed(tray):
    polls = []

    def meddle(request, answer):
        if request.method == "PATCH":
            answer()
            return Response(202, None, {"Location": "https://bmc.invalid/monitor/7"})
        if request.path == ("monitor", "7"):
            polls.append(request)
            return Response(202 if len(polls) < 3 else 204)
        return answer()

    tray.meddle = meddle
    tray.converge(Settings(ipmi=False))
    assert len(polls) == 3


@every_tree
def test_a_rotation_costs_one_failed_login(serve, tree):
    served, refusals = serve(tree).commissioned(), []

    def count(request, answer):
        before = sum(served.accounts.failures.values())
        try:
            return answer()
        finally:
            refusals.append(sum(served.accounts.failures.values()) > before)

    served.meddle = count
    rotation = {"password": NEXT_PASSWORD, "old_password": PASSWORD}
    assert served.converge(**rotation).changes
    assert not served.converge(**rotation).changes
    assert served.accounts.passwords == {served.endpoint.username: NEXT_PASSWORD}
    assert sum(refusals) == 1


def test_two_wrong_passwords_stay_below_supermicros_lockout(serve):
    served = serve("supermicro").commissioned()
    with pytest.raises(DeviceError, match="refused the password of 'root'"):
        served.converge(password="wrong-password-1", old_password="wrong-password-2")
    assert (served.accounts.failures["root"], served.accounts.locked_until) == (2, {})
    assert served.converge().changes == []


@pytest.mark.parametrize("has_sessions", [True, False])
@pytest.mark.parametrize("status", [400, 403])
def test_a_wrong_password_need_not_be_answered_with_401(tray, status, has_sessions):
    tray.quirks.wrong_password_status = status
    if not has_sessions:
        del tray.store.edit(V1)["Links"]
    tray.converge(password=NEXT_PASSWORD, old_password=PASSWORD)
    assert tray.accounts.passwords["root"] == NEXT_PASSWORD
    with pytest.raises(DeviceError, match="refused the password of 'root'"):
        tray.converge(old_password="")


def test_a_bmc_may_answer_500_once_while_its_host_goes_down(tray):
    tray.quirks.errors_while_stopping = 2
    assert tray.converge(Settings(bios={"EGM": "true"}), reboot=True).pending == []
    assert tray.bmc.resets == ["GracefulShutdown", "On"]


def test_a_password_that_the_bmc_cuts_short_is_taken_back(tray):
    tray.accounts.passwords["root"], tray.quirks.keeps_characters = "Short-pass1", 16
    with pytest.raises(DeviceError, match="the old one was put back"):
        tray.converge(password=NEXT_PASSWORD, old_password="Short-pass1")
    assert tray.accounts.passwords["root"] == "Short-pass1"


def test_a_password_outside_the_bmcs_limits_is_never_sent(tray):
    with pytest.raises(DeviceError, match="passwords of 8 to 20 characters"):
        tray.converge(password="x" * 21, old_password=PASSWORD)
    assert tray.writes() == []


def test_a_rotation_whose_answer_is_lost_is_finished_by_the_next_run(tray):
    tray.meddle = lambda request, answer: [answer(), None][request.method == "PATCH"]
    with pytest.raises(DeviceError, match="no answer"):
        tray.converge(password=NEXT_PASSWORD, old_password=PASSWORD)
    assert tray.converge(password=NEXT_PASSWORD, old_password=PASSWORD).changes == []


def test_a_rotation_needs_no_second_session(tray):
    tray.quirks.most_sessions, tray.endpoint = 1, replace(tray.endpoint, timeout=0.6)
    tray.converge(password=NEXT_PASSWORD, old_password=PASSWORD)
    assert (tray.accounts.passwords["root"], tray.accounts.sessions) == (NEXT_PASSWORD, {})


def test_a_new_account_needs_no_second_session(tray):
    tray.quirks.most_sessions, tray.endpoint = 1, replace(tray.endpoint, timeout=0.6)
    outcome = tray.converge(Settings(accounts=[Account("noc", "First-password")]))
    assert tray.accounts.passwords["noc"] == "First-password"
    assert "no second session" in outcome.notes[0]


def test_the_factory_password_cannot_be_kept(serve):
    with pytest.raises(DeviceError, match="first password to be changed"):
        serve("nvidia_dpu").converge(password=FACTORY_PASSWORD)


def test_a_password_that_the_bmc_quotes_is_masked(serve, caplog):
    caplog.set_level(logging.INFO)
    with pytest.raises(DeviceError, match=r"The value '\*\*\*' for the property Password"):
        serve("nvidia_dpu").converge(password="2short")
    assert "2short" not in caplog.text


def test_accounts_are_changed_and_removed_but_never_our_own(tray):
    tray.converge(Settings(accounts=[Account("noc", "First-password")]))
    wanted = [Account("noc", "Second-password", "Operator"), Account("ipmiuser", absent=True)]
    assert tray.converge(Settings(accounts=wanted)).changes == [
        "account noc: role ReadOnly -> Operator",
        "account noc: new password",
        "account ipmiuser: remove",
    ]
    assert tray.converge(Settings(accounts=wanted)).changes == []
    for own in (Account("root", absent=True), Account("root", role="ReadOnly")):
        with pytest.raises(DeviceError, match="'root' is the account in use"):
            tray.converge(Settings(accounts=[own]))
    assert tray.store[tray.accounts.uri("root")]["RoleId"] == "Administrator"


def test_a_bmc_with_fixed_account_slots(tray):
    slot = tray.store.add(
        tray.accounts.collection, "9", {"UserName": "", "RoleId": "", "Enabled": False}
    )
    tray.converge(Settings(accounts=[Account("noc", "First-password")]))
    assert (tray.accounts.uri("noc"), tray.store[slot]["Enabled"]) == (slot, True)
    tray.store.add(tray.accounts.collection, "10", {"UserName": ""})
    assert tray.converge(Settings(accounts=[Account("noc", absent=True)])).changes
    assert (tray.store[slot]["UserName"], tray.store[slot]["Enabled"]) == ("", False)


def test_someone_elses_pending_change_is_undone(tray):
    tray.store.edit(f"{V1}/Systems/System_0/Bios/Settings")["Attributes"] = {"EGM": True}
    outcome = tray.converge(Settings(bios={"EGM": "false"}))
    assert (outcome.changes, outcome.pending) == (["BIOS EGM: True -> False"], [])


@pytest.mark.parametrize(
    ("tree", "wanted", "message"),
    [
        ("supermicro", {"bios": {"ARISupport": "x"}}, "Did you mean 'ARISupport_0049'"),
        ("nvidia_gb200", {"bios": {"EGM": "Enabled"}}, "does not suit the BIOS attribute 'EGM'"),
        ("nvidia_gb200", {"boot_order": ["floppy"]}, "no boot option has 'floppy'"),
        ("nvidia_gbswitch", {"bios": {"EGM": "true"}}, "shows no BIOS attributes"),
        ("nvidia_gbswitch", {"boot_order": ["PXE"]}, "shows no boot order"),
    ],
)
def test_a_refused_setting_is_explained_and_the_others_are_made(serve, tree, wanted, message):
    served = serve(tree).commissioned()
    with pytest.raises(IncompleteError, match=message) as raised:
        served.converge(Settings(ntp=NTP, **wanted))
    assert [line[:3] for line in raised.value.outcome.changes] == ["NTP"]
    assert served.accounts.sessions == {}


def test_firmware_is_compared_by_pattern(tray):
    wanted = {"FW_CPLD_[02]": "0x00 0x0b 0x03 0x04", "FW_BMC_0": "GB200Nvl-24.*", "PSU": "1"}
    outcome = tray.converge(Settings(firmware=wanted), read_firmware=True)
    inventory = tray.store.members(f"{V1}/UpdateService/FirmwareInventory")
    assert len(outcome.firmware) == len(inventory)
    assert outcome.mismatches == [
        "FW_CPLD_2 is 0x00 0x10 0x01 0x0f, not 0x00 0x0b 0x03 0x04",
        "PSU is not in the inventory",
    ]


def test_a_sparse_tree_is_done_as_far_as_it_goes(tray):
    del tray.store.edit(V1)["Links"], tray.store.edit(V1)["UpdateService"]
    manager = tray.store.edit(f"{V1}/Managers/BMC_0")
    manager["NetworkProtocol"], manager["EthernetInterfaces"] = {"@odata.id": f"{V1}/no"}, None
    outcome = tray.converge(Settings("name", ntp=NTP, ipmi=False, bios={"EGM": "true"}))
    assert outcome.changes == ["BIOS EGM: False -> True"]
    assert len(outcome.notes) == 2


@pytest.mark.parametrize("body", [[], "text", {"error": "text"}, {"error": {"message": 7}}, None])
def test_an_error_of_any_shape_is_one_clear_error(tray, body):
    tray.meddle = lambda r, answer: Response(500, body) if r.method == "PATCH" else answer()
    with pytest.raises(DeviceError, match="NetworkProtocol answered HTTP 500"):
        tray.converge(Settings(ipmi=False))


def test_the_bmc_is_followed_to_its_new_address(tray):
    port = tray.store.edit(f"{V1}/Managers/BMC_0/EthernetInterfaces/eth1")
    port["IPv4Addresses"] = [{"Address": "127.0.0.1"}]
    tray.server.serve(tray.answer, IDENTITY.context, ("127.0.0.2", tray.endpoint.port))
    tray.converge(Settings(address=IPv4Interface("127.0.0.2/8"), gateway="127.0.0.9"))
    assert port["IPv4Addresses"][0]["Address"] == "127.0.0.2"
    assert tray.requests[-1].headers["host"].startswith("127.0.0.2:")
    assert tray.accounts.sessions == {}


def test_a_redirect_to_another_origin_is_not_followed(serve, tray):
    other = serve("supermicro")
    elsewhere = {"Location": f"https://127.0.0.1:{other.endpoint.port}{V1}/Managers"}
    tray.meddle = lambda r, a: Response(307, None, elsewhere) if "Managers" in r.path else a()
    with pytest.raises(DeviceError):
        tray.converge()
    assert other.requests == []


def test_the_tls_modes(tray, tmp_path):
    def under(*trust, **more):
        tray.endpoint = replace(tray.endpoint, trust=Trust(*trust, **more))
        return tray.converge().changes

    pin = tmp_path / "nvidia_gb200.pem"
    with pytest.raises(DeviceError, match="its certificate is not trusted"):
        under(Mode.VERIFY)
    with pytest.raises(DeviceError, match="there is no pin"):
        under(Mode.PINNED, pins=tmp_path)
    assert tray.requests == []
    assert under(Mode.INSECURE) == under(Mode.PIN_NEW, pins=tmp_path) == []
    assert under(Mode.PINNED, pins=tmp_path) == under(Mode.VERIFY, pin) == []
    pin.write_text(self_signed("another").certificate)
    with pytest.raises(DeviceError, match="does not match the pin"):
        under(Mode.PIN_NEW, pins=tmp_path)


def test_a_closed_port_and_a_stranger(tray):
    tray.meddle = lambda request, answer: Response(200, {"hello": "world"})
    with pytest.raises(DeviceError, match="what answers is not Redfish"):
        tray.converge()
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        tray.endpoint = replace(tray.endpoint, port=bound.getsockname()[1])
        with pytest.raises(DeviceError, match=r"no answer .*Connection refused"):
            tray.converge()
