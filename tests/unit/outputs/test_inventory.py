"""The inventory, as stock Ansible reads it."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from aifactory_iac import build
from aifactory_iac.outputs.inventory import inventory_text
from tests.support.sites import plan, rows


def ansible(program, inventory, *arguments):
    command = [Path(sys.executable).with_name(program), "-i", inventory, *arguments]
    result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr + result.stdout
    assert "[WARNING]" not in result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    planned, out = plan("gb300-nvl72", name="no", units=2), tmp_path_factory.mktemp("site") / "out"
    build(planned, out)
    folder = out / "ansible/inventory"
    return planned, folder, json.loads(ansible("ansible-inventory", folder, "--list"))


def test_a_host_is_written_as_json_dumps_would():
    hosts = {"a": {"model": "Acme Ø8", "more": [1, {}, True]}, "b": {"to": {"x": "a: b, c"}}}
    text = inventory_text({"nodes": hosts}, {})
    assert all(f'"{name}": {json.dumps(own)}' in text for name, own in hosts.items())


def test_the_groups(built):
    _, _, listed = built
    sizes = {"switches": 20, "nodes": 36, "support": 12, "admin": 2, "dpus": 36, "spines": 4}
    sizes |= {"bmcs": 36 + 12 + 18, "nvlink_switches": 18, "power_shelves": 16, "plane_2": 6}
    assert {group: len(listed[group]["hosts"]) for group in sizes} == sizes


def test_every_host_is_at_its_oob_address(built):
    planned, _, listed = built
    oob = {
        (row["device"], row["interface"]): row["address"].partition("/")[0]
        for row in rows(planned, "addresses")
        if row["network"] == "oob"
    }
    hosts = listed["_meta"]["hostvars"]
    for group, port in (("switches", "eth0"), ("nodes", "mgmt"), ("support", "mgmt")):
        assert all(
            hosts[name]["ansible_host"] == oob[name, port] for name in listed[group]["hosts"]
        )
    assert hosts["no-u002-n18-dpu-bmc"]["ansible_host"] == oob["no-u002-n18", "dpu-bmc"]
    assert hosts["no-u001-n01"]["aifactory_site"] == "no"


def test_a_switch_finds_its_config(built):
    _, folder, _ = built
    hostname = "(lookup('file', aifactory_config) | from_yaml)[1].set.system.hostname"
    check = ["-m", "assert", "-a", json.dumps({"that": f"{hostname} == inventory_hostname"})]
    assert ansible("ansible", folder, "spines", "-c", "local", *check).count("SUCCESS") == 4


def test_one_pod_loads_alone(built):
    _, folder, _ = built
    listed = json.loads(ansible("ansible-inventory", folder / "pod01.yml", "--list"))
    assert len(listed["nodes"]["hosts"]) == 36
    assert "support" not in listed
