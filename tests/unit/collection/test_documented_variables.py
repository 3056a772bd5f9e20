"""Ansible reads the files of variables that the manual shows, where it shows them."""

import json
import re

import pytest
import yaml

from aifactory_iac.common.errors import InputError
from aifactory_iac.outputs.folder.freshness import require_fresh
from aifactory_iac.outputs.inventory import read_variables
from tests.support.labs import built, tool
from tests.support.sites import ROOT


def test_each_example_of_group_vars_reaches_a_support_server(tmp_path):
    built(tmp_path, {"architecture": "hgx-b300", "units": 1})
    inventory = tmp_path / "generated/ansible/inventory"
    manual = "".join(page.read_text() for page in sorted(ROOT.glob("docs/*.md")))
    examples = re.findall(r"(?s)```yaml\n# \S*?(group_vars/(?:all|support)\S+)\n(.*?)```", manual)
    assert examples
    for path, text in examples:
        with (inventory / path).open("a") as file:
            file.write(text)
    own = json.loads(tool("ansible-inventory", "-i", inventory, "--host", "t-admin01").text)
    assert {name for _, text in examples for name in yaml.safe_load(text)} <= own.keys()


def test_variables_that_ansible_would_ignore_are_refused(tmp_path):
    built(tmp_path, {"architecture": "hgx-b300", "units": 1})
    inventory = tmp_path / "generated/ansible/inventory"
    (inventory / "group_vars/all.yml").write_text("mine: 1\n")
    assert "mine" not in tool("ansible-inventory", "-i", inventory, "--host", "t-admin01").text
    out = tmp_path / "generated"
    with pytest.raises(InputError, match=r"all\.yml: Ansible ignores"):
        require_fresh(out, read_variables(out)["aifactory_fingerprint"])
