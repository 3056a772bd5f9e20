"""The life of a site under the real Pulumi CLI, against the lab. The tests run in this order."""

import json

import pytest

from aifactory_iac import switch_config
from aifactory_iac.common.trees import at, merged
from aifactory_iac.drivers import redfish
from aifactory_iac.drivers.endpoint import Endpoint
from aifactory_iac.drivers.nvue import Options, converge
from aifactory_iac.drivers.nvue.commit_confirm import Timing
from aifactory_iac.drivers.nvue.health import is_new
from aifactory_iac.drivers.tls import Mode, Trust
from aifactory_iac.intent.controllers import controllers
from tests.support.labs import PASSWORD, bench, eventually
from tests.support.stacks import stack_in

pytestmark = pytest.mark.xdist_group("pulumi")

SITE = {
    "architecture": "rtx-pro-2-8-5-200",
    "layout": "dedicated",
    "units": 1,
    "grow_to": 2,
    "support": [{"name": "admin", "count": 2, "admin": True}],
    "bmcs": {"nodes": {"bios": {"SRIOVEnable": "Enabled"}}},
}
FIRST, SECOND, LATER = "t-ns-p01-leaf01", "t-ns-p01-leaf02", "t-ew1-p01-leaf01"
BMC = "t-u001-n01-bmc"
CLUSTERS = ("t-admin-services", "t-clocks", "t-slurm")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    with bench(folder, **SITE) as site, stack_in(folder) as site.stack:
        site.bmc_password = site.lab.controllers.bmc_password
        site.stack.set(lab="lab")
        site.stack.set(secret=True, switchPassword=PASSWORD, bmcPassword=site.bmc_password)
        yield site


def zone(name):
    return {"system": {"date-time": {"timezone": name}}}


def zones(site):
    configs = site.configs()
    return [at(configs[n], "system", "date-time")["timezone"] for n in (FIRST, SECOND, LATER)]


def resources(plan, units):
    devices = [d for d in plan.devices if d.role in ("node", "support") and d.unit in units]
    return {d.name for d in devices} | {c.name for c in controllers(plan) if c.device in devices}


def test_up_builds_the_site(site):
    steps = site.stack.steps("up")
    assert steps == {"create": {*site.switches, *resources(site.plan, (0, 1)), *CLUSTERS}}
    assert not site.sessions_down()
    assert {bmc.status()["state"] for bmc in site.lab.controllers.bmcs.values()} == {"configured"}


def test_ansible_then_changes_nothing(site):
    assert site.converge().hosts("changed") == set()
    servers = site.converge("--limit", "t-u001-n01*,t-admin01*", playbook="aifactory.iac.site")
    assert f"ok: [{BMC}]" in servers.text
    assert servers.hosts("changed") == set()


def test_the_state_holds_no_password(site):
    exported = site.stack.run("stack", "export").text
    assert "switchPassword" in exported
    for password in (PASSWORD, site.bmc_password):
        assert json.dumps(password)[1:-1] not in exported
    assert "ciphertext" in site.stack.outputs_of(BMC)["credentials"]


def test_a_preview_names_the_settings_and_calls_no_device(site):
    site.edit(nvue={"switches": dict.fromkeys((FIRST, SECOND, LATER), zone("Europe/Berlin"))})
    (site.folder / "lab").rename(site.folder / "out of reach")
    try:
        steps = site.stack.steps("preview")
    finally:
        (site.folder / "out of reach").rename(site.folder / "lab")
    assert steps == {"update": {FIRST, SECOND, LATER}}
    assert steps.text.count('~ timezone: "Etc/UTC" => "Europe/Berlin"') == 3
    assert "(3): nv set system date-time timezone Europe/Berlin" in steps.text
    assert "Next, apply it:\n  pulumi up --stack dev" in steps.text
    assert site.stack.details.count("\n  nv set system date-time timezone Europe/Berlin") == 3
    assert zones(site) == ["Etc/UTC"] * 3


def test_a_switch_that_fails_stops_the_later_waves(site):
    with site.without(SECOND):
        steps = site.stack.steps("up", fails=True)
    assert f"{FIRST}: its partner {SECOND} is down" in steps.text
    assert "The update stopped, and reached no later device." in steps.text
    assert 'File "' not in steps.text
    assert "Etc/UTC" in site.stack.outputs_of(FIRST)["settings"]["system date-time"]
    assert zones(site) == ["Etc/UTC"] * 3


def test_after_a_kill_the_next_up_converges(site):
    switch = site.switches[SECOND]
    switch.quirks.apply_seconds = 4

    def revisions(state):
        return [revision for revision in switch.revisions.values() if revision.state == state]

    with site.stack.start("up") as engine:
        eventually(lambda: revisions("reloading"))
        engine.kill()
    # Nobody is left to confirm it. This is the end of its timer.
    [orphan] = eventually(lambda: revisions("confirm"))
    orphan.answer(confirmed=False)
    switch.quirks.apply_seconds = 0.1
    assert eventually(lambda: zones(site) == ["Europe/Berlin", "Etc/UTC", "Etc/UTC"])
    site.stack.run("cancel", "--yes")
    steps = site.stack.steps("up")
    assert steps == {"update": {SECOND, LATER}}
    assert "(2): nv set system date-time timezone Europe/Berlin" in steps.text
    assert zones(site) == ["Europe/Berlin"] * 3


def test_refresh_shows_changes_by_hand_and_up_repairs_them(site):
    before = site.configs()
    by_hand = zone("Asia/Tokyo") | {"router": {"bgp": {"policy-update-timer": 9}}}
    config = merged(switch_config(site.plan, FIRST)[1]["set"], by_hand)
    del config["system"]["ntp"]
    converge(site.endpoint(FIRST), config, Options(timing=Timing(settle=0)))
    port, trust = site.lab.listeners[BMC].port, Trust(Mode.PINNED, pins=site.folder / "lab/pins")
    bmc = Endpoint(BMC, "127.0.0.1", port, "root", site.bmc_password, trust)
    redfish.converge(bmc, redfish.Settings(ipmi=True, ntp=["10.9.9.9"]), redfish.Options())

    shown = site.stack.steps("refresh").text
    for change in ("Asia/Tokyo", "policy-update-timer", "system ntp", "10.9.9.9", "ipmi"):
        assert change in shown
    assert site.stack.steps("up") == {"update": {FIRST, BMC}}
    assert site.configs() == before
    check = redfish.Options(check=True)
    assert not redfish.converge(bmc, redfish.Settings(ipmi=False), check).changes


def test_a_new_unit_updates_only_its_switches_and_the_cluster(site):
    old = set(site.switches)
    site.edit(units=2)
    new = {d.name for d in site.plan.devices if d.unit == 2 or d.is_switch} - old
    plugged = {c.b_device for c in site.plan.cables if c.a_device in new} & old
    steps = site.stack.steps("up")
    assert steps["create"] == resources(site.plan, (2,)) | set(site.switches) - old
    assert steps["update"] == {*plugged, *CLUSTERS}
    assert steps.keys() == {"create", "update"}


def test_a_second_up_changes_nothing_even_under_another_name(site):
    program = site.folder / "__main__.py"
    program.write_text(program.read_text().replace('AiFactory("site"', 'AiFactory("renamed"'))
    assert site.stack.steps("up") == {}
    assert any(r["urn"].endswith("::renamed") for r in site.stack.state["resources"])


@pytest.mark.thorough
def test_components_can_leave_the_factory_and_come_back(site):
    # Where the tests before it were left out.
    site.edit(units=2)
    site.stack.steps("up")
    program = site.folder / "__main__.py"
    kept = program.read_text()
    program.write_text(
        "from aifactory_iac.pulumi import Cluster, Network, Unit\n"
        "for name in ('oob', 'north-south', 'east-west'): Network(name, 'site.yaml', name)\n"
        "for unit in range(3): Unit(f'u{unit}', 'site.yaml', unit)\n"
        "Cluster('c', 'site.yaml')\n"
    )
    assert site.stack.steps("up") == {}
    program.write_text(kept)
    assert site.stack.steps("up") == {}


def test_a_changed_address_is_refused(site):
    site.edit(pools={"north_south": "10.96.0.0/12"})
    refusal = site.stack.attempt("preview")
    site.edit(pools={})
    assert refusal.code
    assert "t-u001-n01 bond0 from 10." in refusal.text
    assert "aifactory:allowAddressChange" in refusal.text


def test_devices_are_protected_until_the_stack_allows_their_release(site):
    refusal = site.stack.attempt("destroy")
    assert refusal.code
    assert "protect" in refusal.text
    site.stack.set(allowRemoval=True)
    assert site.stack.steps("up") == {}

    second_unit = resources(site.plan, (2,))
    site.edit(units=1)
    steps = site.stack.steps("up")
    assert steps["delete"] >= second_unit
    assert f"({len(steps['delete'])}): released from the stack" in " ".join(steps.text.split())
    assert site.lab.controllers.bmcs["t-u002-n01-bmc"].status()["detail"] == "host on"
    before = site.configs()
    assert site.stack.steps("destroy").keys() == {"delete"}
    assert not site.stack.state.get("resources")
    assert site.configs() == before


def test_up_changes_nothing_on_a_site_that_ansible_built(site):
    site.edit(nvue={"switches": {LATER: zone("Europe/Paris")}})
    assert LATER in site.converge().hosts("changed")
    before = {name: switch.applied for name, switch in site.switches.items()}
    site.stack.set(wipeSwitches=True)
    site.stack.steps("up")
    assert all(switch.applied is before[name] for name, switch in site.switches.items())


def test_a_wipe_spares_the_switches_that_others_are_reached_through(site):
    site.stack.run("destroy")
    wiped = {name for name, config in site.configs().items() if is_new(config)}
    assert wiped == {s.name for s in site.plan.switches if s.network == "east-west"}
    assert all(site.switches[name].answers for name in wiped)
