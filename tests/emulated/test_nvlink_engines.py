"""NVL72 racks under Ansible and under Pulumi."""

import json
from contextlib import contextmanager

import pytest

from aifactory_iac.common.passwords import tray_password
from aifactory_iac.lab.devices import Lab
from aifactory_iac.lab.folder import write_inventory
from aifactory_iac.pulumi.inputs import ResourceInputs
from aifactory_iac.pulumi.provider.config import Config
from aifactory_iac.pulumi.provider.run import Run
from tests.support.labs import PASSWORD, Bench, built
from tests.support.nvlink_racks import BY_HAND, FIRST, LAST, SECRET

SITE = {"architecture": "gb300-nvl72", "nodes": 19}
DEAD = "t-u002-nvlink-switch07"


@contextmanager
def racks(folder, secret=SECRET, **keys):
    with Lab(built(folder, SITE | keys), PASSWORD, tray_secret=secret) as lab:
        write_inventory(lab, folder / "lab")
        (folder / "lab/password").write_text(PASSWORD)
        yield Bench(folder, SITE | keys, lab)


def running(site):
    return [name for name, tray in site.lab.controllers.trays.items() if tray.cluster.is_enabled]


def run_in(site, **settings):
    return Run(Config.of({"lab": site.folder / "lab", "nvlinkSeconds": 5, **settings}))


@pytest.mark.thorough
def test_ansible_brings_up_one_rack_though_the_other_has_a_dead_tray(tmp_path):
    with racks(tmp_path) as site:
        site.lab.set_failed(DEAD, True)
        limit = ("--limit", f"{FIRST},{LAST},{DEAD}")
        play = site.play("-vvv", "--diff", *limit, playbook="aifactory.iac.nvlink")
        assert (play.hosts("failed"), running(site)) == ({DEAD}, [FIRST]), play.text[-3000:]
        assert f"its switch tray {DEAD} is not ready: no answer" in play.text
        assert f"{LAST}: nv set system dns server" in play.text
        assert {n for n, tray in site.lab.controllers.trays.items() if tray.writes} == {FIRST, LAST}
        for secret in (SECRET, tray_password(SECRET, site.plan.device[FIRST].id)):
            assert secret not in play.text


@pytest.mark.thorough
def test_ansible_adopts_a_rack_in_service_only_when_told_to(tmp_path):
    with racks(tmp_path, BY_HAND, nodes=1) as site:
        trays = site.lab.controllers.trays
        rotating = {"nvlink_password": SECRET, "nvlink_old_password": BY_HAND}

        def play(*arguments, **more):
            return site.converge(*arguments, playbook="aifactory.iac.nvlink", **rotating, **more)

        assert "are only checked" in play().text
        assert play("--check", nvlink_allow=["adopt"]).hosts("changed") == {FIRST}
        assert not any(tray.writes for tray in trays.values())
        assert play(nvlink_allow=["adopt"]).hosts("changed") == {FIRST}
        assert not any(tray.admits("admin", BY_HAND) for tray in trays.values())
        assert (play().hosts("changed"), trays[FIRST].cluster.starts) == (set(), 1)


def test_pulumi_leaves_out_a_dead_rack_and_holds_its_compute_trays_back(tmp_path):
    with racks(tmp_path, name="Tromsø 1") as site:
        intents, run = ResourceInputs(site.plan), run_in(site)
        whole, broken = intents.nvlink_domains.values()
        site.lab.set_failed(broken.trays[6].device, True)
        assert any("restart NMX-C" in line for line in whole.observe(run).drift)
        seen, left_out = whole.attempt(run, None)[0], broken.attempt(run, None)[0]
        assert (running(site), whole.changes(seen, run.stack)) == ([whole.device], {})
        assert "is not ready: no answer" in left_out["failure"]
        assert whole.observe(run).drift == ()

        outcomes = []
        for node in (intents.groups["nodes"][0], intents.groups["nodes"][-1]):
            [bmc] = intents.bmcs(node)
            site.lab.controllers.bmcs[bmc.device].act(
                "#ComputerSystem.Reset", {"ResetType": "ForceOff"}
            )
            outcomes.append(bmc.attempt(run, None)[0].get("failure", ""))
        assert (outcomes[0], "it may not start" in outcomes[1]) == ("", True)

        site.lab.set_failed(broken.trays[6].device, False)
        assert "failure" not in broken.attempt(run_in(site), left_out)[0]
        assert running(site) == [whole.device, broken.device]
        consenting = run_in(site, nvlinkAllow=[f"{broken.rack}:restart-nmx-c"]).stack
        assert whole.credentials(consenting) == whole.credentials(run.stack)
        assert broken.credentials(consenting) != broken.credentials(run.stack)


def test_a_trays_password_is_printed(cli, site_file, monkeypatch):
    monkeypatch.setenv("AIFACTORY_NVLINK_PASSWORD", SECRET)
    result = cli("password", site_file("", "gb300-nvl72"), "fra1-u001-nvlink-switch09")
    assert result.out == tray_password(SECRET, "u001-nvlink-switch09") + "\n"


def test_a_work_order_names_a_new_topology_as_disruptive_and_new_servers_as_harmless(cli, tmp_path):
    old = tmp_path / "old.yaml"
    old.write_text("format: 1\nname: t\narchitecture: gb300-nvl72\nnodes: 1\n")
    (tmp_path / "ntp.yaml").write_text(old.read_text() + "services: {ntp: [192.0.2.1]}\n")
    (tmp_path / "other.yaml").write_text(old.read_text().replace("gb300-nvl72", "own"))
    (tmp_path / "own.yaml").write_text(
        "kind: architecture\nextends: gb300-nvl72\nintegrated_rack: {nvlink_topology: other}\n"
    )
    servers, topology = (
        json.loads(cli("diff", old, tmp_path / name, "--json").out)
        for name in ("ntp.yaml", "other.yaml")
    )
    assert ("nvlink.servers.ntp" in str(servers), servers["disruptive"]) == (True, [])
    assert "Restarting NMX-C" in str(topology["disruptive"])
