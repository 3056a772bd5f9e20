"""Whatever figures a user's own catalog holds, the site is sound or clearly refused."""

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from aifactory_iac import InputError, check_plan, load_site, plan_site, switch_config
from tests.support.sites import switch_counts

TINY = {
    "site": {"format": 1, "name": "t", "architecture": "tiny", "units": 10},
    "tiny": {
        "kind": "architecture",
        "server": "box",
        "nodes_per_unit": 2,
        "units_per_pod": 4,
        "published_units": 16,
        "east_west": {"switch": "eight", "planes": [2, 1], "nodes_per_leaf": 4},
        "north_south": {"nodes_per_pair": 8, "uplinks": 4, "support_servers": 2},
        "rack_budget": {"height_u": 42, "power_kw": 20, "weight_kg": 500},
    },
    "box": {"kind": "server", "extends": "hgx-b300", "east_west": {"count": 2}},
    "eight": {
        "kind": "switch",
        "extends": "sn5600",
        "cages": [{"count": 8, "connector": "QSFP112", "lanes": 4, "splits": {400: 1}}],
    },
}


def plan_with(folder, changes):
    files = yaml.safe_load(yaml.safe_dump(TINY))
    for path, value in changes.items():
        *parents, key = path.split(".")
        section = files
        for parent in parents:
            section = section.setdefault(parent, {})
        section[key] = value
    for name, data in files.items():
        (folder / f"{name}.yaml").write_text(yaml.safe_dump(data))
    return plan_site(load_site(folder / "site.yaml"))


def test_tiny_switches_make_three_tiers_of_a_small_site(tmp_path):
    planned = plan_with(tmp_path, {})
    assert switch_counts(planned, "east-west") == (20, 24, 16)
    assert check_plan(planned) == []


def cages(count, splits, **more):
    return [{"count": count, "connector": "OSFP", "lanes": 8, "splits": splits, **more}]


ALL_SPEEDS = {400: 2, 200: 4, 100: 8}
FIGURES = {
    "site.units": [1, 2, 3, 7, 16, 40],
    "site.grow_to": [4, 12],
    "site.switch": ["eight"],
    "site.layout": ["consolidated"],
    "site.oob.spines": ["shared", "dedicated"],
    "site.east_west.addressing": ["vlan-per-rail"],
    "site.storage.fabric": ["roce", "infiniband"],
    "tiny.nodes_per_unit": [1, 3, 4, 8],
    "tiny.units_per_pod": [1, 8, 24],
    "tiny.published_units": [1, 200],
    "tiny.east_west.switch": [None, "qm9700"],
    "tiny.east_west.planes": [[1], [2]],
    "tiny.east_west.nodes_per_leaf": [2, 6, 8, 32],
    "tiny.east_west.rails_per_leaf": [2, 3],
    "tiny.east_west.pair_up_to_units": [1, 2, 5],
    "tiny.east_west.consolidated_up_to_units": [1, 3],
    "tiny.east_west.consolidated_by_default": [True],
    "tiny.east_west.three_tiers_from_units": [1, 3],
    "tiny.east_west.groups_by_rail": [True],
    "tiny.north_south.nodes_per_pair": [1, 2, 4],
    "tiny.north_south.uplinks": [2, 6, 100],
    "tiny.north_south.gbps": [100, 800],
    "tiny.oob.nodes_per_leaf": [1, 2, 4],
    "tiny.oob.switch": ["sn5600"],
    "tiny.integrated_rack": [
        {"nodes": [1, 11], "oob_leaves": [40]},
        {"nodes": [1], "oob_leaves": [40, 41]},
    ],
    "box.east_west.count": [1, 3, 4, 6],
    "box.east_west.gbps": [100, 200],
    "box.north_south.ports": [4],
    "box.north_south.gbps": [100, 400],
    "box.storage": [{"adapter": "CX", "gbps": 100}, {"adapter": "CX", "gbps": 400, "ports": 4}],
    "box.management": [
        {"bmc": None, "dpu-bmc": None},
        {"mgmt": None, "lan": "host"},
        {"ns1": "bmc"},
    ],
    "eight.cages": [
        cages(1, {400: 1}),
        cages(5, {400: 2}),
        cages(16, ALL_SPEEDS),
        cages(15, ALL_SPEEDS, double_split=8),
        cages(32, ALL_SPEEDS, double_split=4),
    ],
}
CHANGES = st.lists(
    st.sampled_from([(path, value) for path, values in FIGURES.items() for value in values]),
    max_size=7,
).map(dict)


@settings(max_examples=3 * settings().max_examples)
@given(CHANGES)
def test_any_figures_give_a_sound_plan_or_a_clear_error(tmp_path, changes):
    try:
        planned = plan_with(tmp_path, changes)
    except InputError as error:
        place = error.file and error.line
    else:
        assert check_plan(planned) == []
        place = switch_config(planned, planned.ethernet_switches[0].name)
    assert place


@pytest.mark.parametrize(
    ("name", "parent", "is_own"),
    [("basepod", "hgx-b300", True), ("cpu", "cpu", True), ("hgx-b300", "hgx-b200", False)],
)
def test_a_new_built_in_id_hides_no_file_of_the_user(
    site_file, cli, tmp_path, name, parent, is_own
):
    (tmp_path / f"{name}.yaml").write_text(f"kind: architecture\nextends: {parent}\n")
    result = cli("check", site_file("", name, "units: 1"))
    assert (result.code, "the site's own file" in result.out) == (0, is_own)


def test_a_site_file_may_have_the_name_of_its_architecture(site_file, cli):
    assert cli("plan", site_file("", "basepod", "units: 1").rename("basepod.yaml")).code == 0
