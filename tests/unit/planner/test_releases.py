"""`maintenance` and `releases`, from the site file to the generated files."""

import csv

import pytest
from nvueschema.models.v5_16 import NvueConfig

from aifactory_iac import InputError, load_site, plan_site, switch_config
from aifactory_iac.checks.nvue_schema import check_against_schema
from aifactory_iac.drivers.rollout.batches import Pending, wave_batches
from aifactory_iac.intent.inventory import hosts, site_variables
from aifactory_iac.outputs import provisioning
from tests.support.sites import config, plan

LEAF, SPINE = "t-ew1-p01-leaf01", "t-ew1-p01-spine01"
IMAGES = "http://images.invalid/cl"


def nvl72(**keys):
    return plan("gb300-nvl72", units=1, **keys)


def test_a_drain_is_one_setting_of_one_switch():
    before, after = nvl72(), nvl72(maintenance=SPINE.upper())
    names = [switch.name for switch in before.ethernet_switches]
    assert [name for name in names if config(before, name) != config(after, name)] == [SPINE]
    drained = config(after, SPINE)
    drain = drained.pop("maintenance")
    assert drained == config(before, SPINE)
    taken = NvueConfig.model_validate({"maintenance": drain}, extra="forbid")
    assert taken.maintenance.unit["all-protocols"].mode == "enabled"
    assert after.warnings == (*before.warnings, f"{SPINE} is drained")
    assert not any("cordon" in host.groups for host in hosts(after))


@pytest.mark.parametrize(
    ("architecture", "units", "leaf"),
    [("hgx-b300", 32, LEAF), ("rtx-pro-2-8-5-200", 1, "t-ns-p01-leaf01")],
)
def test_a_drained_leaf_lists_the_nodes_with_a_rail_on_it(architecture, units, leaf):
    planned = plan(architecture, units=units, maintenance=[leaf])
    nodes = sorted({cable.a_device for cable in planned.cables_of[leaf] if cable.rail})
    assert nodes
    assert planned.warnings[-1].endswith(f"with a rail on it: {', '.join(nodes)}")
    inventory = {host.name: host for host in hosts(planned)}
    assert inventory[leaf].variables["aifactory_cordon"] == nodes
    assert [name for name, host in inventory.items() if "cordon" in host.groups] == nodes


def test_the_closest_release_wins_everywhere():
    roles = {"East_West_Spine": 5.18, "spine": 5.15, "east-west": "5.16.2"}
    planned = nvl72(releases={"roles": roles, "switches": {LEAF: 5.17}, "images": f"{IMAGES}/"})
    named = {SPINE: "5.18.0", LEAF: "5.17.0", "t-ew2-p01-leaf01": "5.16.2"}
    inventory = {host.name: host.variables for host in hosts(planned)}
    [table] = (file.text for file in provisioning.files(planned) if file.path.endswith("ztp.csv"))
    rows = {row["switch"]: row for row in csv.DictReader(table.splitlines())}
    for name, release in (named | {"t-oob-p01-leaf01": "5.16.0"}).items():
        image = f"{IMAGES}/cumulus-linux-{release}-mlx-amd64.bin"
        assert switch_config(planned, name)[0]["header"]["version"] == f"Cumulus Linux {release}"
        assert inventory[name].get("aifactory_release") == named.get(name)
        assert site_variables(planned)["aifactory_images"][release] == image
        assert (rows[name]["release"], rows[name]["image"]) == (release, image)


def test_an_override_is_checked_for_the_release_of_those_who_get_it():
    newer = {"vrf": {"default": {"router": {"bgp": {"plane-id": 1}}}}}
    releases = {"roles": {"spine": 5.18}}
    planned = nvl72(releases=releases, nvue={"roles": {"spine": newer}})
    check_against_schema(planned.site, planned.ethernet_switches)
    planned = nvl72(releases=releases, nvue={"roles": {"all": newer}})
    with pytest.raises(InputError, match=r"Cumulus Linux 5\.16\.0 has no such setting"):
        check_against_schema(planned.site, planned.ethernet_switches)


@pytest.mark.parametrize(
    ("lines", "line", "message"),
    [
        (f"maintenance:\n  - {LEAF}\n  - t-ew1-p01-spin01", 7, f"Did you mean '{SPINE}'?"),
        ("maintenance: t-u001-n01", 5, "no Ethernet switch of this site has this name"),
        ("releases:\n  roles:\n    spines: 5.17", 7, "Did you mean 'spine'?"),
        ("releases:\n  switches:\n    nobody: 5.17", 7, "has this name"),
        ("releases:\n  roles:\n    spine: 4.4", 7, "not a supported Cumulus Linux release"),
        ("releases:\n  images: http://me:hunter2@host/x", 6, "with no password"),
        ("releases:\n  images: http://host/a,b;c", 6, "not the URL of a folder"),
        ("releases:\n  images: http://host/cumulus.bin", 6, "Name the folder"),
    ],
)
def test_bad_input_is_refused_at_its_line(tmp_path, lines, line, message):
    file = tmp_path / "site.yaml"
    file.write_text(f"format: 1\nname: t\narchitecture: gb300-nvl72\nunits: 1\n{lines}\n")
    with pytest.raises(InputError) as caught:
        plan_site(load_site(file))
    assert caught.value.line == line
    assert message in str(caught.value)
    assert "hunter2" not in str(caught.value)


def test_drained_switches_go_before_the_canary():
    pending = [Pending("a", 1, False), Pending("b", 1, False), Pending("c", 2, False, True)]
    assert list(wave_batches([*pending, Pending("new", 3, True)], 8)) == [
        ["new"],
        ["c"],
        ["a"],
        ["b"],
    ]
