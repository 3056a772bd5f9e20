"""Both engines take a locked site through the stages of a growth, and through a rename."""

from contextlib import ExitStack

import pytest
import yaml

from tests.support.labs import bench, tool
from tests.support.stacks import stack_in
from tests.unit.catalog.test_own_catalog import TINY

SITE = {"architecture": "tiny", "units": 4, "east_west": {"planes": 1}, "scheduler": "none"}
SITE["managed_elsewhere"] = ["dhcp", "bmcs", "nodes"]


def accept(site, *options, **keys):
    file = site.folder / "site.yaml"
    file.write_text(yaml.safe_dump(yaml.safe_load(file.read_text()) | keys))
    result = tool("aifactory", "lock", file, "--allow-moves", *options)
    assert result.code == 0, result.text
    site.edit(**keys)


@pytest.mark.thorough
@pytest.mark.parametrize("engine", ["ansible", "pulumi"])
def test_each_stage_applies_and_a_rename_replaces_nothing(tmp_path, engine):
    for name in TINY.keys() - {"site"}:
        (tmp_path / f"{name}.yaml").write_text(yaml.safe_dump(TINY[name]))
    with bench(tmp_path, **SITE) as site, ExitStack() as cleanup:
        if engine == "pulumi":
            stack = cleanup.enter_context(stack_in(tmp_path))
            stack.set(lab="lab")

        def apply():
            steps = stack.steps("up") if engine == "pulumi" else {}
            if engine == "ansible":
                site.converge()
            assert steps.keys() <= {"create", "update"}
            assert site.sessions_down() == []
            return steps

        accept(site)
        apply()
        for stages, are_left in (("1", True), ("1", True), ("2", False)):
            accept(site, "--stage", stages, units=6)
            assert site.plan.lock.settings.between_stages == are_left
            apply()
        switches = set(site.switches.values())
        accept(site, naming={"switch": "{fabric}-{kind}{number}"})
        assert "create" not in apply()
        assert set(site.switches.values()) == switches
        assert site.switches["ew1-leaf1"].applied["system"]["hostname"] == "ew1-leaf1"
