"""Setting up and checking an NVL72 rack, against the lab's trays."""

from dataclasses import replace

import pytest

from aifactory_iac.common.errors import DeviceError
from aifactory_iac.common.passwords import new_site_secret, tray_password
from aifactory_iac.common.trees import at
from aifactory_iac.drivers.nvlink import require_ready
from aifactory_iac.lab.nmx import ActionError
from tests.support.nvlink_racks import BY_HAND, FIFTH, FIRST, LAST, SECRET, lab_rack
from tests.support.sites import compute, plan

PLAN = plan("gb300-nvl72", nodes=1)
GB300, GB200 = "gb300_nvl72r1_c2g4_topology", "gb200_nvl72r1_c2g4_topology"
RESTART = ["r1:restart-nmx-c"]


@pytest.fixture
def new():
    with lab_rack(PLAN) as rack:
        yield rack


@pytest.fixture
def live(new):
    assert new.converge().controller == FIRST
    return new


@pytest.fixture
def by_hand():
    with lab_rack(PLAN, BY_HAND) as rack:
        yield rack


def own_password(name, secret=SECRET):
    return tray_password(secret, PLAN.device[name].id)


def set_cluster(tray, state):
    tray.configure({"cluster": {"state": state}})
    tray.cluster.lag = 0


@pytest.mark.parametrize(
    ("architecture", "topology"),
    [("gb300-nvl72", GB300), ("gb200-nvl72", GB200), ("superpod-gb200", GB200)],
)
def test_the_catalog_names_the_topology(architecture, topology):
    rack = compute(plan(architecture, nodes=1)).architecture.integrated_rack
    assert rack.nvlink_topology == topology


def test_a_new_rack_comes_up_and_outlives_a_power_cut(new):
    with pytest.raises(DeviceError, match="none of its switch trays has the cluster enabled"):
        require_ready(new.rack())
    dry = new.converge(check=True)
    assert (dry.fault, new.writes()) == (None, 0)

    report = new.converge()
    assert (report.fault, report.controller, report.warnings) == (None, FIRST, [])
    assert set(dry.changes) < set(report.changes)
    assert f"{LAST}: nv set system ntp server 10.62.255.11" in report.changes
    assert [name for name, tray in new.trays.items() if tray.cluster.is_enabled] == [FIRST]
    for name, tray in new.trays.items():
        tray.boot()
        system = tray.applied["system"]
        assert {key: system[key]["server"] for key in new.settings.servers} == new.settings.servers
        assert (system["hostname"], tray.offered) == (name, {own_password(name)})
    assert new.trays[FIRST].cluster.topology == GB300
    assert len({own_password(name) for name in new.trays}) == 9

    writes = new.writes()
    assert (new.converge().changes, new.writes(), require_ready(new.rack())) == ([], writes, FIRST)


def test_ok_is_not_ready_until_the_control_plane_is_configured(new):
    set_cluster(new.trays[FIRST], "enabled")
    assert new.trays[FIRST].cluster.controller()["status"] == "ok"
    with pytest.raises(DeviceError, match=r"not configured \(CONTROL_PLANE_STATE_UNCONFIGURED\)"):
        require_ready(new.rack())


def test_nmx_c_is_given_time_to_start(live):
    live.trays[FIRST].cluster.lag = 7
    with pytest.raises(DeviceError, match="is not ok"):
        require_ready(live.rack())
    assert require_ready(live.rack(), seconds=60) == FIRST


def test_a_tray_is_given_time_to_finish_ztp(new, monkeypatch):
    tray = new.trays[LAST]
    provisioned, tray.applied = tray.applied, {}
    assert "gets its password by ZTP" in str(new.converge(seconds=0).fault)
    assert new.starts() == {}
    monkeypatch.setattr("time.sleep", lambda s: s >= 1 and setattr(tray, "applied", provisioned))
    assert new.converge().controller == FIRST
    assert tray.offered == {own_password(LAST)}


def test_a_dead_tray_keeps_nmx_c_from_starting_and_the_others_get_their_settings(new):
    new.trays[FIRST].is_dead = True
    report = new.converge(seconds=0)
    assert f"r1: its switch tray {FIRST} is not ready: no answer" in str(report.fault)
    assert (new.starts(), report.controller) == ({}, "")
    assert {line.split(":")[0] for line in report.changes} == new.trays.keys() - {FIRST}


@pytest.mark.parametrize("failing", ["@fetch", "@install", "@stop", "@start"])
def test_a_first_start_that_was_cut_off_is_finished(new, monkeypatch, failing):
    cluster = new.trays[FIRST].cluster
    act = cluster.act

    def flaky(path, action, *more):
        if action == failing:
            raise ActionError("out of memory")
        return act(path, action, *more)

    with monkeypatch.context() as patch:
        patch.setattr(cluster, "act", flaky)
        assert "failed: out of memory" in str(new.converge().fault)
    assert (new.converge().controller, cluster.topology) == (FIRST, GB300)
    assert new.converge(allow=RESTART).changes == []


def test_a_tray_without_its_fm_config_says_how_to_get_one(new):
    new.trays[FIRST].disk.clear()
    assert "/nvos/provision | sudo bash" in str(new.converge().fault)


def test_a_catalog_without_a_topology_starts_nothing(new):
    assert "nvlink_topology" in str(new.converge(topology="").fault)
    assert new.starts() == {}


def test_drift_is_mended_and_saved_without_a_restart(live):
    starts, tray = live.starts(), live.trays[FIRST]
    tray.configure({"system": {"hostname": "x", "ntp": {"server": {"192.0.2.9": {}}}}})
    live.trays[LAST].startup = {}
    assert live.converge().changes == [
        f"{FIRST}: nv unset system ntp server 192.0.2.9",
        f"{FIRST}: nv set system hostname {FIRST}",
        f"{LAST}: nv config save",
    ]
    assert (live.converge().changes, live.starts()) == ([], starts)


@pytest.mark.parametrize(
    "trouble",
    [
        lambda tray: setattr(tray.cluster, "is_stopped", True),
        lambda tray: setattr(tray.cluster, "topology", ""),
        lambda tray: set_cluster(tray, "disabled"),
    ],
    ids=["stopped", "unconfigured", "disabled"],
)
def test_nmx_c_of_a_rack_in_service_is_restarted_only_by_consent(live, trouble):
    trouble(live.trays[FIRST])
    writes = live.writes()
    for allow in ([], ["adopt", "r2:restart-nmx-c"]):
        assert "add `r1:restart-nmx-c`" in str(live.converge(seconds=0, allow=allow).fault)
    assert live.writes() == writes
    assert live.converge(allow=RESTART).controller == FIRST
    starts = live.starts()
    assert (live.converge(allow=RESTART).changes, live.starts()) == ([], starts)


def test_another_topology_waits_for_consent(live):
    tray, starts = live.trays[FIRST], live.starts()
    tray.disk[f"/host/aifactory/{GB200}.cfg"] = f"MNNVL_TOPOLOGY={GB200}\n"
    report = live.converge(topology=GB200)
    assert (report.controller, report.changes, live.starts()) == (FIRST, [], starts)
    assert f"NMX-C keeps {GB300}" in report.warnings[0]
    assert live.converge(topology=GB200, allow=RESTART).warnings == []
    assert tray.cluster.topology == GB200


def test_nmx_c_stays_where_the_operator_put_it_also_when_trays_are_replaced(live):
    set_cluster(live.trays[FIRST], "disabled")
    live.trays[FIFTH].cluster.installed = f"MNNVL_TOPOLOGY={GB300}"
    set_cluster(live.trays[FIFTH], "enabled")
    starts = live.starts()
    assert (live.converge().controller, live.starts()) == (FIFTH, starts)

    live.lab.replace(FIRST)
    assert (live.converge(only={FIRST}).controller, live.starts()) == (FIFTH, {FIFTH: 1})
    live.lab.replace(FIFTH)
    assert live.converge(only={FIFTH}).controller == FIFTH
    assert list(live.starts()) == [FIFTH]


def test_two_controllers_are_refused_and_left_alone(live):
    live.trays[LAST].cluster.installed = f"MNNVL_TOPOLOGY={GB300}"
    set_cluster(live.trays[LAST], "enabled")
    writes, fault = live.writes(), live.converge(allow=RESTART).fault
    assert f"more than one tray: {FIRST}, {LAST}" in str(fault)
    assert live.writes() == writes


def test_only_the_chosen_trays_are_changed(new):
    assert new.converge(only={LAST}).fault
    assert [name for name, tray in new.trays.items() if tray.writes] == [LAST]


def test_another_sites_trays_are_refused_until_the_rename_is_allowed(live):
    other, writes = live.rack(site="ams2"), live.writes()
    assert "belongs to the site t" in str(live.converge(other, allow=["adopt"]).fault)
    with pytest.raises(DeviceError, match="add `ams2:was-t`"):
        require_ready(other)
    assert "refused the password" in str(
        live.converge(live.rack(new_site_secret()), seconds=0).fault
    )
    assert live.writes() == writes

    starts = live.starts()
    assert live.converge(other, allow=["ams2:was-t"]).fault is None
    assert (require_ready(other), live.starts()) == (FIRST, starts)


def test_crossed_management_cables_are_refused(by_hand):
    rack = by_hand.rack(BY_HAND)
    assert by_hand.converge(rack, allow=["adopt"]).fault is None
    first, *others, last = rack.trays
    crossed = [replace(first, port=last.port), *others, replace(last, port=first.port)]
    report = by_hand.converge(replace(rack, trays=crossed), allow=["adopt"])
    assert "is u001-nvlink-switch09 of the site t" in str(report.fault)
    assert report.changes == []


def test_a_rack_that_was_set_up_by_hand_is_only_checked(by_hand):
    for rack in (by_hand.rack(BY_HAND), by_hand.rack(old=BY_HAND)):
        report = by_hand.converge(rack, allow=RESTART)
        assert (report.controller, by_hand.writes()) == (FIRST, 0)
        assert "add `r1:adopt`" in report.warnings[0]


def test_adoption_ends_shared_and_factory_passwords_and_restarts_nothing(by_hand):
    assert by_hand.trays[LAST].admits("monitor", "monitor")
    by_hand.trays[FIFTH].configure({"system": {"aaa": {"user": {"monitor": {"password": "eA=="}}}}})
    report = by_hand.converge(by_hand.rack(old=BY_HAND), allow=["r1:adopt"])
    assert (report.fault, by_hand.starts()) == (None, {FIRST: 1})
    assert f"{LAST}: nv set system aaa user admin password ********" in report.changes
    for name, tray in by_hand.trays.items():
        tray.boot()
        assert tray.admits("admin", own_password(name))
        assert not tray.admits("monitor", "monitor")
        assert at(tray.applied, "system", "security", "password-hardening") == {"expiration": -1}
    assert by_hand.trays[FIFTH].admits("monitor", "x")
    again = by_hand.converge()
    assert (again.changes, again.warnings) == ([], [])


def test_rotation_tells_no_tray_of_anothers_password(live):
    secret, starts = new_site_secret(), live.starts()
    live.trays[LAST].is_dead = True
    assert len(live.converge(live.rack(secret, SECRET), seconds=0).changes) == 8
    live.trays[LAST].is_dead = False
    assert len(live.converge(live.rack(secret, SECRET)).changes) == 1
    for name, tray in live.trays.items():
        assert tray.offered == {own_password(name), own_password(name, secret)}
    assert (require_ready(live.rack(secret)), live.starts()) == (FIRST, starts)


def test_a_password_that_nvos_refuses_is_not_shown(live):
    fault = str(live.converge(live.rack("hunter2", SECRET)).fault)
    assert "Password ******** is too weak" in fault
    assert require_ready(live.rack()) == FIRST


def test_a_known_fault_is_not_looked_for_again(new):
    with pytest.raises(DeviceError, match="known"):
        require_ready(replace(new.rack(), fault=DeviceError("r1", "known", "Fix it.")))
