"""A BMC that says yes and means no, and what is staged in one for the next boot."""

from ipaddress import IPv4Interface

import pytest

from aifactory_iac.common.errors import DeviceError
from aifactory_iac.drivers.redfish import Account, IncompleteError, Settings, Timing
from aifactory_iac.lab.server import Response
from tests.support.bmcs import serving

pytestmark = pytest.mark.xdist_group("captured trees")

SYSTEM = "/redfish/v1/Systems/System_0"
AT_ONCE = Timing(task=0, shutdown=0, boot=0)
EGM, NOTHING = Settings(bios={"EGM": "true"}), Settings(bios={}, boot_order=[])
CYCLE = ["GracefulShutdown", "On"]
BY_PROPERTY = {
    "ProtocolEnabled": Settings(ipmi=False),
    "NTPServers": Settings(ntp=["10.1.0.1"]),
    "HostName": Settings("n01-bmc"),
    "RoleId": Settings(accounts=[Account("ipmiuser", role="ReadOnly")]),
    "Password": Settings(accounts=[Account("ipmiuser", "Their-password-1")]),
    "EGM": EGM,
    "BootOrder": Settings(boot_order=["Boot000E"]),
}


@pytest.fixture
def tray(trees, tmp_path):
    with serving(trees, tmp_path) as serve:
        served = serve("nvidia_gb200").commissioned()
        served.bios = served.store.edit(served.bmc.bios)["Attributes"]
        yield served
        assert served.accounts.sessions == {}


@pytest.mark.parametrize("name", BY_PROPERTY)
def test_a_change_that_is_answered_with_204_and_not_made_is_an_error(tray, name):
    tray.quirks.ignored = [name]
    with pytest.raises(IncompleteError, match=r"did not make it|refuses a login with it"):
        tray.converge(BY_PROPERTY[name], timing=AT_ONCE)
    tray.quirks.ignored = []
    assert tray.converge(BY_PROPERTY[name]).changes
    assert tray.converge(BY_PROPERTY[name]).changes == []


@pytest.mark.parametrize("name", BY_PROPERTY)
def test_a_refusal_inside_a_200_is_reported_in_the_bmcs_words(tray, name):
    tray.quirks.refused_inside_200 = [name]
    with pytest.raises(IncompleteError, match=f"200 with a refusal: .* {name} is not in") as raised:
        tray.converge(BY_PROPERTY[name])
    assert "Their-password-1" not in str(raised.value)


@pytest.mark.parametrize(
    ("name", "is_refusal"),
    [
        ("PropertyValueFormatError", True),
        ("PropertyNotWritable", True),
        ("PropertyValueModified", False),
        ("Success", False),
    ],
)
def test_only_some_messages_inside_a_200_are_refusals(tray, name, is_refusal):
    notice = {"ProtocolEnabled@Message.ExtendedInfo": [{"MessageId": f"Base.1.8.{name}"}]}

    def annotate(request, answer):
        response = answer()
        return Response(200, {"IPMI": notice}) if request.method == "PATCH" else response

    tray.meddle = annotate
    if is_refusal:
        with pytest.raises(IncompleteError, match=name):
            tray.converge(Settings(ipmi=False))
    else:
        assert tray.converge(Settings(ipmi=False)).changes == ["IPMI over LAN: on -> off"]


def test_a_mask_or_gateway_that_is_not_taken_is_an_error(tray, monkeypatch):
    monkeypatch.setattr("aifactory_iac.drivers.redfish.network._TIMEOUTS_TO_MOVE", 0)

    def keep_the_gateway(request, answer):
        if request.method == "PATCH":
            request.body["IPv4StaticAddresses"][0]["Gateway"] = "10.9.9.9"
        return answer()

    tray.meddle = keep_the_gateway
    with pytest.raises(IncompleteError, match="did not take the address"):
        tray.converge(Settings(address=IPv4Interface("10.48.0.11/21"), gateway="10.48.0.1"))


@pytest.mark.parametrize(
    "account", [Account("noc", "Noc-password-1"), Account("ipmiuser", absent=True)]
)
def test_an_account_that_is_not_added_or_removed_is_an_error(tray, account):
    tray.meddle = lambda r, a: Response(204) if r.method != "GET" and "Accounts" in r.path else a()
    with pytest.raises(IncompleteError, match=f"did not make it .account {account.name}"):
        tray.converge(Settings(accounts=[account]), timing=AT_ONCE)


def test_a_staged_setting_goes_with_its_line(tray):
    order = list(tray.store[SYSTEM]["Boot"]["BootOrder"])
    tray.converge(Settings(bios={"EGM": "true", "ActiveCores": "8"}, boot_order=["Boot000E"]))
    assert tray.converge(Settings()).changes == []
    fewer = Settings(bios={"ActiveCores": "8"}, boot_order=[])
    lines = ["BIOS EGM: unstage True", "boot order: unstage"]
    assert tray.converge(fewer, check=True).changes == tray.converge(fewer).changes == lines
    assert tray.converge(fewer).changes == []
    tray.boot()
    assert (tray.bios["EGM"], tray.bios["ActiveCores"]) == (False, 8)
    assert tray.store[SYSTEM]["Boot"]["BootOrder"] == order
    assert (tray.converge(NOTHING).changes, list(tray.records.iterdir())) == ([], [])
    assert tray.bios["ActiveCores"] == 8


def test_a_run_whose_answer_is_lost_knows_what_it_staged(tray):
    tray.meddle = lambda request, answer: [answer(), None][request.method == "PATCH"]
    order = list(tray.store[SYSTEM]["Boot"]["BootOrder"])
    for wanted in (EGM, Settings(boot_order=["Boot000E"])):
        with pytest.raises(DeviceError, match="no answer"):
            tray.converge(wanted)
    tray.meddle = lambda request, answer: answer()
    tray.converge(NOTHING)
    tray.boot()
    assert (tray.bios["EGM"], tray.store[SYSTEM]["Boot"]["BootOrder"]) == (False, order)


def test_a_setting_that_was_staged_before_there_were_records_is_adopted(tray):
    tray.converge(EGM, records=None)
    assert tray.converge(EGM).changes == []
    assert tray.converge(NOTHING).changes == ["BIOS EGM: unstage True"]


def test_what_someone_else_has_staged_stays_and_is_named(tray):
    tray.bmc.patch(f"{SYSTEM}/Bios/Settings", {"Attributes": {"ActiveCores": 8}})
    for wanted in (NOTHING, EGM, NOTHING):
        assert "also sets BIOS ActiveCores" in tray.converge(wanted).notes[0]
    tray.boot()
    assert (tray.bios["EGM"], tray.bios["ActiveCores"]) == (False, 8)


def test_a_value_that_the_bios_rejects_costs_one_power_cycle(tray):
    tray.quirks.rejected_at_boot = ["EGM"]
    for _ in range(2):
        with pytest.raises(DeviceError, match="rejected EGM at boot: The value 'True'"):
            tray.converge(EGM, reboot=True, timing=AT_ONCE)
    assert tray.bmc.resets == CYCLE
    assert tray.converge(Settings(bios={"ActiveCores": "8"}), reboot=True).pending == []


def test_a_power_cycle_that_brings_nothing_in_is_not_repeated(tray, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(tray.bmc, "_boot", lambda: None)
        for message in ("still pending after a power cycle", "delete .*nvidia_gb200.*json"):
            with pytest.raises(DeviceError, match=message):
                tray.converge(EGM, reboot=True, timing=AT_ONCE)
    assert tray.bmc.resets == CYCLE
    next(tray.records.iterdir()).unlink()
    assert (tray.converge(EGM, reboot=True).pending, tray.bios["EGM"]) == ([], True)


def test_a_record_that_cannot_be_used_stops_the_staging(tray):
    tray.records.write_text("")
    with pytest.raises(DeviceError, match=r"cannot read .*nvidia_gb200\.\w+\.json"):
        tray.converge(EGM)
    assert tray.writes() == []
