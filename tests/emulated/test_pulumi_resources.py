"""The provider's resources, called as the engine calls them but without it."""

import json
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest

from aifactory_iac.common.errors import DeviceError, InputError
from aifactory_iac.drivers.rollout.limit import ConcurrencyLimit
from aifactory_iac.pulumi.inputs import ResourceInputs
from aifactory_iac.pulumi.provider import playbooks
from aifactory_iac.pulumi.provider.config import KEYS, Config
from aifactory_iac.pulumi.provider.controllers import PowerCycle
from aifactory_iac.pulumi.provider.playbooks import Job, play
from aifactory_iac.pulumi.provider.run import Run
from aifactory_iac.pulumi.variables import UserVariables
from tests.support.labs import bench, eventually
from tests.support.sites import ROOT, plan

SECRET = "hush {{ 1 + 1 }} 'é\" \\ 🙂"


def run_in(site, **settings):
    return Run(Config.of({"lab": site.folder / "lab", **settings}))


def up(resource, run, before=None):
    return resource.attempt(run, before)[0]


def every_resource(planned):
    intents = ResourceInputs(planned)
    for host in intents.groups["switches"]:
        yield host.name, intents.switch(host)
    for host in intents.groups["nodes"] + intents.groups["support"]:
        yield host.name, intents.node(host, {})
        yield from ((own.device, own) for own in (*intents.bmcs(host), *intents.dpus(host)))
    yield from ((cluster.playbook, cluster) for cluster in intents.clusters(UserVariables({}, {})))


def updated(before, after):
    old, config = dict(every_resource(before)), Config()
    kept = ((name, new) for name, new in every_resource(after) if name in old)
    return {name for name, new in kept if new.changes(old[name].values(), config)}


@pytest.mark.parametrize(
    ("architecture", "units", "scheduler"),
    [("hgx-b300", 8, "slurm"), ("gb300-nvl72", 1, "kubernetes")],
)
def test_growth_updates_only_the_switches_that_gain_a_cable(architecture, units, scheduler):
    sizes = (units, units + 1)
    before, after = (
        plan(architecture, units=n, grow_to=2 * units, scheduler=scheduler) for n in sizes
    )
    ends = {end for c in set(after.cables) - set(before.cables) for end in (c.a_device, c.b_device)}
    plugged = ends & {switch.name for switch in before.switches}
    assert len(plugged) < len(before.switches)
    assert updated(before, after) == {*plugged, "admin_services", "clocks", scheduler}


def test_a_setting_updates_only_those_who_read_it():
    changed = updated(plan(units=1), plan(units=1, bmcs={"support": {"boot_order": ["PXE"]}}))
    assert changed
    assert all(name.endswith("-bmc") and "-u001-" not in name for name in changed)


@pytest.mark.parametrize(
    ("name", "readers"),
    [
        ("tacacs", set()),
        ("slurm_munge_key", {"slurm"}),
        ("ansible_password", {"slurm", "t-admin01"}),
    ],
)
def test_a_secret_is_a_change_only_where_it_is_read(name, readers):
    config = Config.of({"secrets": json.dumps({name: "x"})})
    changed = {n for n, own in every_resource(plan(units=1)) if own.changes(own.values(), config)}
    assert changed & {"slurm", "t-admin01", "t-admin01-bmc", "t-ns-p01-leaf01"} == readers


@contextmanager
def site_of(folder, architecture, **keys):
    with bench(folder, architecture=architecture, **keys) as site:
        site.intents, site.bmcs = ResourceInputs(site.plan), site.lab.controllers.bmcs
        site.tray = site.intents.hosts["t-u001-n01"]
        yield site


@pytest.fixture
def site(tmp_path):
    with site_of(tmp_path, "superpod-b200", nodes=1, dpus={"mode": "nic"}) as site:
        yield site


@pytest.fixture
def rack(tmp_path):
    with site_of(tmp_path, "gb300-nvl72", units=1) as site:
        yield site


def test_what_needs_a_power_cycle_waits_for_its_turn(site):
    run = run_in(site)
    [bmc], cards = site.intents.bmcs(site.tray), list(site.intents.dpus(site.tray))
    up(bmc, run)
    seen = up(cards[0], run)
    assert (seen["mode"], seen["pending"]) == ("dpu", {"mode": "nic"})
    assert not cards[0].changes(seen, run.stack)
    assert cards[0].may_need_power_cycle(seen)
    cards = [card.model_copy(update={"power_cycle": PowerCycle(batch=1)}) for card in cards]
    assert "powerCycle" in cards[0].changes(seen, run.stack)
    resets = site.bmcs[bmc.device].resets
    resets.clear()
    assert len(cards) == 2
    assert [up(card, run, seen)["mode"] for card in cards] == ["nic", "nic"]
    assert resets.count("On") == 1


@pytest.mark.parametrize("keeps_records", [True, False])
def test_a_bios_setting_that_leaves_the_stack_is_unstaged(site, tmp_path, keeps_records):
    [plain], run = site.intents.bmcs(site.tray), run_in(site)
    up(plain, run)
    seen = up(plain.model_copy(update={"bios": {"SriovEnable": "true"}}), run)
    assert plain.changes(seen, run.stack)
    up(plain, run if keeps_records else run_in(site, records=tmp_path / "empty"), seen)
    bmc = site.bmcs[plain.device]
    bmc.act("#ComputerSystem.Reset", {"ResetType": "ForceRestart"})
    assert bmc.store[bmc.bios]["Attributes"]["SriovEnable"] is False


def test_a_compute_tray_does_not_start_in_a_rack_that_is_not_ready(rack):
    site = rack
    [bmc] = site.intents.bmcs(site.tray)
    site.bmcs[bmc.device].act("#ComputerSystem.Reset", {"ResetType": "ForceOff"})
    site.lab.set_failed("t-u001-nvlink-switch01:nmx-controller", True)
    left_out = up(bmc, run_in(site, nvlinkSeconds=0))
    assert "it may not start" in left_out["failure"]
    assert not site.bmcs[bmc.device].is_on
    site.lab.set_failed("t-u001-nvlink-switch01:nmx-controller", False)
    assert "failure" not in up(bmc, run_in(site), left_out)
    assert site.bmcs[bmc.device].is_on


def test_a_new_password_is_a_change(site):
    old, [bmc] = site.lab.controllers.bmc_password, site.intents.bmcs(site.tray)
    seen = up(bmc, run_in(site, bmcPassword=old))
    rotating = run_in(site, bmcPassword="Another-0ne-1", bmcOldPassword=old)
    assert set(bmc.changes(seen, rotating.stack)) == {"credentials"}
    assert not bmc.changes(up(bmc, rotating, seen), rotating.stack)
    assert not bmc.observe(run_in(site, bmcPassword="Another-0ne-1")).drift


def test_a_new_password_in_the_environment_is_a_rotation(site, monkeypatch):
    old, [bmc] = site.lab.controllers.bmc_password, site.intents.bmcs(site.tray)
    up(bmc, run_in(site))
    # Not the lab's stack, which has passwords of its own, but one that dials the lab's port.
    run = Run(Config.of({"tls": "insecure", "records": site.folder / "records"}))
    run.address = lambda _, place: ("127.0.0.1", site.lab.listeners[place.device].port)
    monkeypatch.setenv("AIFACTORY_BMC_PASSWORD", old)
    seen = up(bmc, run)
    assert not bmc.changes(seen, run.stack)
    monkeypatch.setenv("AIFACTORY_BMC_PASSWORD", "Another-0ne-1")
    monkeypatch.setenv("AIFACTORY_BMC_OLD_PASSWORD", old)
    assert set(bmc.changes(seen, run.stack)) == {"credentials"}
    assert not bmc.changes(up(bmc, run, seen), run.stack)
    assert not bmc.observe(run_in(site, bmcPassword="Another-0ne-1")).drift


def test_a_machine_that_goes_alone_waits_for_all_others():
    turnstile, inside = ConcurrencyLimit(2, canary=False), []

    def enter():
        with turnstile.slot("support", alone=True):
            inside.append("support")

    with ThreadPoolExecutor(1) as pool, turnstile.slot("a"):
        with turnstile.slot("b"):
            pool.submit(enter)
        assert not eventually(lambda: inside, 0.3)
    assert inside == ["support"]


def test_a_partner_that_has_yet_to_get_its_first_config_blocks_nothing(site):
    run, switch = run_in(site), site.intents.switch(site.intents.hosts["t-ns-p01-leaf01"])
    seen = up(switch, run)
    changed = switch.model_copy(update={"settings": switch.settings | {"system hostname": '"x"'}})
    with pytest.raises(DeviceError, match="it has no config"):
        up(changed, run, seen)
    assert (
        up(changed, run_in(site), seen | {"partners": []})["settings"]["system hostname"] == '"x"'
    )


def test_the_first_change_goes_alone_and_none_follows_a_failure():
    turnstile, inside, may_leave = ConcurrencyLimit(2), [], threading.Semaphore(0)

    def change(name):
        with turnstile.slot(name):
            inside.append(name)
            may_leave.acquire()
            if len(inside) > 1:
                raise DeviceError(name, "it broke", "")

    with ThreadPoolExecutor(5) as pool:
        futures = [pool.submit(change, name) for name in "abcde"]
        assert eventually(lambda: all(f.running() for f in futures) and len(inside) == 1)
        may_leave.release()
        assert eventually(lambda: len(inside) == 3)
        may_leave.release(5)
    assert len(inside) == 3
    assert sum("was not changed" in str(future.exception()) for future in futures) == 2


def test_a_secret_reaches_the_role_and_no_file_or_error(tmp_path, monkeypatch):
    monkeypatch.setenv("PULUMI_CONFIG_PASSPHRASE", "hush too")
    written, run_playbook = [], playbooks.ansible_runner.run

    def spy(**arguments):
        result = run_playbook(**arguments)
        files = (file for file in Path(arguments["private_data_dir"]).rglob("*") if file.is_file())
        written.extend(file.read_bytes() for file in files)
        return result

    monkeypatch.setattr(playbooks.ansible_runner, "run", spy)
    tasks = [
        {"copy": {"content": "{{ token }}", "dest": str(tmp_path / "token")}},
        {"copy": {"content": "{{ pin | to_json }}", "dest": str(tmp_path / "pin")}},
        {"name": "Blurt", "fail": {"msg": "it is {{ token }}"}},
    ]
    inventory = {
        "vars": {"ansible_connection": "local", "ansible_python_interpreter": sys.executable},
        "hosts": {"here": {}},
    }
    job = Job(
        [{"hosts": "all", "gather_facts": False, "tasks": tasks}],
        inventory,
        {},
        {"token": SECRET, "pin": "0123456"},
        False,
    )
    with pytest.raises(DeviceError, match=r"here: Blurt: it is \*{8}\."):
        play(Run(Config()), "here", job)
    assert (tmp_path / "token").read_text() == SECRET
    assert (tmp_path / "pin").read_text() == '"0123456"'
    assert len(written) > 3
    assert not any(b"hush" in content for content in written)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"alowRemoval": "true"}, "Did you mean 'allowRemoval'?"),
        ({"tls": "hush"}, "aifactory:tls: input should be 'verify'"),
        ({"bmcAccounts": "[{hush"}, "aifactory:bmcAccounts: "),
        (
            {"bmcAccounts": '[{"password": "hush"}]'},
            "aifactory:bmcAccounts[0].name: field required",
        ),
    ],
)
def test_bad_stack_settings(values, message):
    with pytest.raises(InputError) as caught:
        Config.of(values)
    assert message in str(caught.value)
    assert "hush" not in str(caught.value)


def test_every_stack_setting_is_documented():
    page = (ROOT / "docs/pulumi.md").read_text()
    assert [key for key in KEYS if f"`{key}`" not in page] == []
