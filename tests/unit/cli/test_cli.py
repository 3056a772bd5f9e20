"""The commands, as a user runs them."""

import json
import re

import jsonschema
import pytest
import yaml

from tests.support.sites import EXAMPLES, PUBLISHED_UNITS, ROOT, contents


@pytest.mark.parametrize("architecture", PUBLISHED_UNITS)
def test_init_writes_a_site_that_builds_with_or_without_its_comments(cli, tmp_path, architecture):
    assert cli("init", "--architecture", architecture.upper(), "--name", "no").code == 0
    assert cli("build", "site.yaml").code == 0
    file = tmp_path / "site.yaml"
    file.write_text(re.sub(r"(?m)^#(?=\w|  )", "", file.read_text()))
    assert cli("build", "site.yaml").code == 0
    assert "no-datasets01" in (tmp_path / "generated/plan/devices.csv").read_text()


def test_init_overwrites_nothing(cli, site_file):
    before = site_file().read_text()
    assert cli("init").code == 2
    assert site_file().read_text() == before


def test_init_refuses_an_unknown_architecture(cli, tmp_path):
    result = cli("init", "--architecture", "hgx-b30")
    assert result.code == 2
    assert "Did you mean 'hgx-b300'" in result.err
    assert contents(tmp_path) == {}


def test_list(cli):
    listed = {row["id"]: row["published_units"] for row in json.loads(cli("list", "--json").out)}
    assert listed.items() >= PUBLISHED_UNITS.items()
    assert [line.split()[0] for line in cli("list").out.splitlines()[2:]] == list(listed)


def test_the_schema_takes_the_examples_and_refuses_a_misspelt_key(cli):
    validator = jsonschema.Draft202012Validator(json.loads(cli("schema").out))
    validator.check_schema(validator.schema)
    assert validator.schema["properties"]["grow_to"]["description"].startswith("In units")
    for example in EXAMPLES:
        site = yaml.safe_load(example.read_text())
        validator.validate(site)
        assert not validator.is_valid(site | {"unit": 1})
    validator.validate(site | {"services": {"syslog": ["192.0.2.1"], "ntp": "ntp.example.net"}})


def test_plan_prints_each_pools_use_and_what_grow_to_adds(cli, site_file, tmp_path):
    result = cli("plan", site_file("grow_to: 8\npools: {site: 10.40.0.0/16}\n", "gb300-nvl72"))
    assert (result.code, result.err) == (0, "")
    assert "144 GPUs in 36 nodes (2 units, 1 pod)" in result.out
    assert re.search(r"oob +10\.40\.128\.0/17 +\d+ +22\.\d+% +/19", result.out)
    assert "for 8 units adds 8 east-west spines, 4 north-south spines today" in result.out
    assert list(contents(tmp_path)) == ["site.yaml"]


def test_with_json_stdout_is_one_document_and_warnings_go_to_stderr(cli, site_file):
    result = cli("plan", site_file(size="units: 33"), "--json")
    summary = json.loads(result.out)
    assert (summary["gpus"], summary["networks"][0]["leaves"]) == (1056, 40)
    assert result.err.startswith("warning: hgx-b300 is published up to 32 units")


def test_the_tables_have_the_contracts_columns(cli, site_file, tmp_path):
    cli("build", site_file())
    for table, columns in {
        "devices": "name,role,model,network,plane,unit,rack,rack_unit",
        "cables": "label,network,plane,rail,a_device,a_port,b_device,b_port,gbps",
        "addresses": "device,interface,network,kind,vrf,vlan,address",
        "subnets": "network,purpose,vrf,vlan,vni,prefix,gateway",
    }.items():
        assert (tmp_path / f"generated/plan/{table}.csv").read_text().startswith(columns)


def test_every_line_of_the_diagram_joins_two_boxes(cli, site_file, tmp_path):
    cli("build", site_file(size="units: 33"))
    readme = (tmp_path / "generated/plan/README.md").read_text()
    boxes = set(re.findall(r'(?m)^  (\w+)\["', readme))
    lines = re.findall(r'(?m)^  (\w+) -[-.]-\|"(.+)"\| (\w+)$', readme)
    assert {end for upper, _, lower in lines for end in (upper, lower)} == boxes
    assert ("east_west_2_spine", "1,280 x 400G", "east_west_2_leaf") in lines


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda file: file.parent.name)
def test_the_examples_build_without_a_warning(cli, example):
    result = cli("build", example, "--out", "out")
    assert result.code == 0
    assert "warning" not in result.err


def test_the_golden_output_is_current(cli):
    """After a change that is meant, rebuild this example and review the difference."""
    result = cli("build", ROOT / "inventories/rtx-pro-small/site.yaml", "--check")
    assert result.code == 0, result.err
