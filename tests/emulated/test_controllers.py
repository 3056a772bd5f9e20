"""The `bmcs` and `dpus` sections, and the roles `bmc`, `dpu` and `nvlink` against the lab."""

import json
import re
import socket

import pytest

from aifactory_iac.drivers.rollout.batches import PendingReboot, reboot_batches
from aifactory_iac.intent.controllers import dpu_settings
from aifactory_iac.intent.inventory import hosts
from aifactory_iac.lab.redfish.accounts import FACTORY_PASSWORD
from tests.support.labs import PASSWORD, bench
from tests.support.sites import ROOT, compute, plan

ZERO_TRUST = {"mode": "dpu", "zero_trust": True, "host_rshim": False}
TWO_ADMINS = [{"name": "admin", "count": 2, "admin": True}]


@pytest.mark.parametrize(
    ("architecture", "own", "settings"),
    [
        ("gb300-nvl72", {}, ZERO_TRUST),
        ("superpod-gb200", {}, ZERO_TRUST),
        ("superpod-b200", {}, {"mode": "nic"}),
        ("hgx-b300", {}, {}),
        ("gb300-nvl72", {"mode": "nic"}, {"mode": "nic"}),
        (
            "gb300-nvl72",
            {"host_rshim": True},
            {"mode": "dpu", "zero_trust": False, "host_rshim": True},
        ),
        ("superpod-b200", {"zero_trust": True}, ZERO_TRUST),
        (
            "hgx-b300",
            {"bfb": {"url": "http://images.invalid/bf-3.0.bfb"}},
            {"mode": "dpu", "bfb_url": "http://images.invalid/bf-3.0.bfb", "bfb_version": "bf-3.0"},
        ),
    ],
)
def test_the_site_overrides_the_architectures_dpu_settings(architecture, own, settings):
    assert dpu_settings(compute(plan(architecture, nodes=1, dpus=own))) == settings


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("dpus: {mode: nic, zero_trust: true}", "zero trust needs DPU mode"),
        ("dpus: {host_rshim: true, zero_trust: true}", "takes rshim from the host"),
        ("dpus: {mode: nic, bfb: {url: 'http://h/a.bfb'}}", "run no image"),
        ("dpus: {bfb: {url: 'ftp://h/a.bfb'}}", "Write http://HOST/FILE.bfb"),
        ("dpus: {bfb: {url: 'http://me:pw@h/a.bfb'}}", "with no password"),
        ("bmcs: {nodes: {bios: {UefiPassword: x}}}", "a password would be written"),
        ("bmcs: {nodes: {bios: {A: '{{ 1 }}'}}}", "without braces"),
        ("bmcs: {node: {}}", "Did you mean 'nodes'?"),
    ],
)
def test_bad_settings(cli, site_file, text, message):
    result = cli("plan", site_file(text))
    assert (result.code, result.err.startswith("site.yaml:5: ")) == (2, True)
    assert message in result.err


def test_the_example_in_the_docs_builds(cli, site_file):
    example = re.search(r"(?s)```yaml\n(.*?)```", (ROOT / "docs/bmcs.md").read_text())[1]
    assert cli("build", site_file(example, "gb200-nvl72", "units: 1")).code == 0


@pytest.mark.parametrize("addressing", ["static", "dhcp"])
def test_each_controller_has_its_planned_address(addressing):
    found = hosts(plan("gb300-nvl72", units=1, bmcs={"addressing": addressing}))
    controllers = [host for host in found if host.groups[0] in ("bmcs", "dpus")]
    assert len(controllers) == 18 + 18 + 9 + 12
    for host in controllers:
        address = host.variables.get("aifactory_address", "").partition("/")[0]
        assert address == (host.variables["ansible_host"] if addressing == "static" else "")


def commission(site):
    for bmc in site.lab.controllers.bmcs.values():
        bmc.accounts.passwords["root"] = site.lab.controllers.bmc_password
        bmc.accounts.must_change.clear()
    return site.lab.controllers.bmcs


def running(site):
    """The same, with the nodes on."""
    bmcs = commission(site)
    for bmc in bmcs.values():
        if bmc.cards:
            bmc.store.edit(bmc.system)["PowerState"] = "On"
    return bmcs


def play(site, name, *arguments, **variables):
    return site.play(*arguments, playbook=f"aifactory.iac.{name}", **variables)


def test_the_labs_inventory_is_all_on_loopback(tmp_path):
    with bench(tmp_path, architecture="gb300-nvl72", units=1) as site:
        groups = json.loads((tmp_path / "lab/inventory/hosts.json").read_text())["all"]["children"]
    addresses = {
        name: variables["ansible_host"]
        for group in groups.values()
        for name, variables in group["hosts"].items()
        if variables
    }
    assert addresses == dict.fromkeys(site.lab.listeners, "127.0.0.1")
    assert {name for group in groups.values() for name in group["hosts"]} == addresses.keys()
    assert [len(groups[g]["hosts"]) for g in ("bmcs", "dpus", "nvlink_switches")] == [39, 18, 9]


@pytest.mark.thorough
def test_one_dead_bmc_among_100_fails_alone(tmp_path):
    with bench(tmp_path, architecture="rtx-pro-2-2-1-na", nodes=98, support=TWO_ADMINS) as site:
        bmcs, dead = site.lab.controllers.bmcs, "t-u002-n01-bmc"
        bmcs[dead].quirks.delay = 600
        own = tmp_path / f"lab/inventory/host_vars/{dead}.yml"
        own.parent.mkdir()
        own.write_text("bmc_request_seconds: 2\n")
        result = play(site, "bmcs")
    assert (result.hosts("failed"), len(result.hosts("changed"))) == ({dead}, 99)
    assert "timed out after 2 s" in result.error(dead)
    assert all(bmcs[name].status()["state"] == "configured" for name in result.hosts("changed"))


def test_check_converge_reboot_and_rotate_without_showing_a_password(tmp_path):
    wanted = {
        "bios": {"SriovEnable": "true", "Own": "x"},
        "boot_order": ["Ubuntu"],
        "firmware": {"BIOS": "2.*"},
    }
    keys = {
        "architecture": "hgx-b300",
        "nodes": 1,
        "support": TWO_ADMINS,
        "bmcs": {"nodes": wanted},
    }
    with bench(tmp_path, **keys) as site:
        name, first = "t-u001-n01-bmc", site.lab.controllers.bmc_password
        bmc = site.lab.controllers.bmcs[name]
        bmc.act("#ComputerSystem.Reset", {"ResetType": "On"})
        texts = []

        def run(*arguments, **variables):
            # As from a vault: variables on the command line are shown by Ansible itself.
            (tmp_path / "secrets.yml").write_text(json.dumps(variables))
            more = ("-vvv", "--diff", "--limit", name, "-e", "@secrets.yml")
            texts.append((result := play(site, "bmcs", *arguments, *more)).text)
            return result

        assert run("--check").hosts("changed") == {name}
        assert bmc.accounts.passwords == {"root": FACTORY_PASSWORD}

        result = run(bmc_accounts=[{"name": "noc", "password": "Noc-secret-1"}])
        assert "pending until a power cycle: BIOS SriovEnable" in result.text
        assert "firmware BIOS is 1.0.0, not 2.*" in result.text
        assert (result.code, bmc.resets) == (0, ["On"])

        rotation = {"bmc_password": "Next-secret-2", "bmc_old_password": first}
        result = run(**rotation, bmc_allow_reboot=True, bmc_require_firmware=True)
        assert f'"msg": "{name}: BIOS is 1.0.0, not 2.*"' in result.text
        assert bmc.accounts.passwords == {"root": "Next-secret-2", "noc": "Noc-secret-1"}
        assert bmc.store[bmc.bios]["Attributes"]["SriovEnable"] is True

        result = run(**rotation, bmc_accounts=[{"name": "noc", "pasword": "Bad-secret-3"}])
        assert "Account 1 must have a name" in result.text
    for secret in (first, FACTORY_PASSWORD, "-secret-", PASSWORD):
        assert not [text for text in texts if secret in text], secret


def test_a_deleted_line_is_unstaged_and_a_setting_that_is_not_made_fails(tmp_path):
    wanted = {"nodes": {"bios": {"SriovEnable": "true"}, "boot_order": ["PXE"]}}
    with bench(tmp_path, architecture="rtx-pro-2-2-1-na", nodes=1, bmcs=wanted) as site:
        bmc = commission(site)[name := "t-u001-n01-bmc"]
        bmc.quirks.ignored = ["IPMI"]
        result = play(site, "bmcs", "--limit", name, bmc_task_seconds=0)
        assert "did not make it (IPMI over LAN: on -> off)" in result.error(name)
        assert "pending until a power cycle: BIOS SriovEnable" in result.text
        site.edit(bmcs={})
        assert play(site, "bmcs", "--limit", name, bmc_ipmi=True).code == 0
        bmc.act("#ComputerSystem.Reset", {"ResetType": "On"})
        assert bmc.store[bmc.bios]["Attributes"]["SriovEnable"] is False
        assert bmc.store[bmc.system]["Boot"]["BootOrder"][0] == "Boot0001"


def test_an_image_that_never_shows_its_version_is_installed_once(tmp_path):
    dpus = {"bfb": {"url": "http://images.invalid/bf-3.0.bfb", "version": "3.0"}}
    with bench(tmp_path, architecture="hgx-b300", nodes=2, dpus=dpus) as site:
        cards = [card for bmc in running(site).values() for card in bmc.cards]
        for card in cards:
            card.quirks.task_polls = 0
        for _ in range(2):
            result = play(site, "dpus", dpu_allow_reboot=True, dpu_batch_size=1, dpu_task_seconds=0)
            assert (result.code, sum(len(card.tasks) for card in cards)) == (2, 1)
        assert f"delete {tmp_path}/lab/records/failed-images/" in result.text


def test_dpus_wait_for_leave_and_then_go_a_few_nodes_at_a_time(tmp_path):
    with bench(tmp_path, architecture="superpod-b200", nodes=3, support=TWO_ADMINS) as site:
        bmcs = running(site)
        nodes = [bmcs[f"t-u001-n0{number}-bmc"] for number in (1, 2, 3)]

        def modes():
            return [{card.status()["detail"] for card in node.cards} for node in nodes]

        result = play(site, "dpus")
        assert (result.code, result.text.count("pending until a power cycle: mode")) == (0, 6)
        assert [node.resets for node in nodes] == [[], [], []]

        nodes[1].is_dead = True
        result = play(site, "dpus", dpu_allow_reboot=True, dpu_batch_size=2)
        assert "t-u001-n02-bmc: no answer" in result.error("t-u001-n02-dpu1-bmc")
        assert modes() == [{"NicMode"}, {"DpuMode"}, {"DpuMode"}]

        nodes[1].is_dead = False
        result = play(site, "dpus", dpu_allow_reboot=True, dpu_batch_size=1)
        assert (result.code, modes()) == (0, [{"NicMode"}] * 3)
        assert result.text.count("Power-cycle the nodes of one batch]") == 2
        assert [node.resets for node in nodes] == [["GracefulShutdown", "On"]] * 3


def test_nodes_are_cycled_in_batches_and_then_other_machines_alone():
    due = [
        PendingReboot(f"{name}-bmc", name, name[0] == "n")
        for name in ("admin1", "admin2", "n2", "n3")
    ]
    due += [PendingReboot(f"n1-dpu{number}", "n1", True) for number in (1, 2)]
    assert reboot_batches(due, 2) == [
        [["n1-dpu1", "n1-dpu2"], ["n2-bmc"]],
        [["n3-bmc"]],
        [["admin1-bmc"]],
        [["admin2-bmc"]],
    ]


def test_support_servers_are_cycled_one_by_one_but_not_the_one_that_runs_ansible(tmp_path):
    support = [{"name": "admin", "count": 3, "admin": True}]
    keys = {"nodes": 1, "support": support, "bmcs": {"support": {"bios": {"BootTimeout": "9"}}}}
    with bench(tmp_path, architecture="hgx-b300", **keys) as site:
        bmcs = commission(site)
        own = tmp_path / "lab/inventory/host_vars/t-admin01-bmc.yml"
        own.parent.mkdir()
        own.write_text(json.dumps({"aifactory_device": socket.gethostname().partition(".")[0]}))
        result = play(site, "bmcs", "--limit", "support_bmcs", bmc_allow_reboot=True)
    assert (result.code, result.text.count("Power-cycle the hosts of one batch]")) == (0, 2)
    assert "runs this playbook" in result.text
    assert [len(bmcs[f"t-admin0{number}-bmc"].resets) for number in (1, 2, 3)] == [0, 2, 2]


def test_compute_trays_start_only_in_racks_that_are_ready(tmp_path):
    with bench(tmp_path, architecture="gb300-nvl72", units=3, support=TWO_ADMINS) as site:
        bmcs = commission(site)
        names = [f"t-u00{unit}-n01-bmc" for unit in (1, 2, 3)]
        bmcs["t-u001-nvlink-switch01-bmc"].act("#ComputerSystem.Reset", {"ResetType": "ForceOff"})
        site.lab.set_failed("t-u002-nvlink-switch01:nmx-controller", True)
        site.lab.set_failed("t-u003-nvlink-switch07", True)

        # The third rack's trays are outside the limit, and are asked all the same.
        trays = ["t-u001-nvlink-switch01*", "t-u002-nvlink-switch01", "t-u002-nvlink-switch02"]
        result = play(site, "power", "-vvv", "--limit", ",".join(names + trays))
        assert [bmcs[name].is_on for name in names] == [True, False, False]
        assert result.hosts("failed") == {*names[1:], *trays[1:]}
        assert re.search(f"{names[1]}: it may not start.*switch01 is not ok", result.text)
        assert re.search(f"{names[2]}: it may not start.*switch07 is not ready", result.text)
        assert PASSWORD.split()[0] not in result.text

        bmcs[names[1]].store.edit(bmcs[names[1]].system)["PowerState"] = "On"
        result = play(site, "dpus", "--limit", "t-u002-n01-dpu-bmc", dpu_allow_reboot=True)
        assert "it may not start" in result.error("t-u002-n01-dpu-bmc")
        assert bmcs[names[1]].resets == []


def test_nothing_is_touched_if_the_bmcs_are_managed_elsewhere(tmp_path):
    keys = {"architecture": "gb300-nvl72", "nodes": 1, "managed_elsewhere": ["bmcs"]}
    with bench(tmp_path, **keys) as site:
        for name in site.lab.listeners.keys() - site.switches.keys():
            site.lab.set_failed(name, True)
        imports = [{"import_playbook": f"aifactory.iac.{n}"} for n in ("bmcs", "power", "dpus")]
        (tmp_path / "all.yml").write_text(json.dumps(imports))
        result = site.play("--limit", "t-u001-n01-*,*switch01*", playbook="all.yml")
    assert (result.code, len(result.hosts("skipped")), result.hosts("changed")) == (0, 4, set())
