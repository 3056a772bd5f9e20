"""A DPU has power only once its node does, and then takes a while to answer."""

import json

import pytest

from aifactory_iac.lab.redfish import api
from aifactory_iac.pulumi.inputs import ResourceInputs
from aifactory_iac.pulumi.provider.config import Config
from aifactory_iac.pulumi.provider.run import Run
from tests.support.labs import bench

NODE = "t-u001-n01"
SILENCES = 8


@pytest.fixture
def site(tmp_path, monkeypatch):
    """Its card drops the first requests."""
    real, silences = api.answer, iter(range(SILENCES))

    def answer(bmc, request):
        is_card = bmc is site.lab.controllers.bmcs[f"{NODE}-dpu-bmc"]
        return None if is_card and next(silences, None) is not None else real(bmc, request)

    monkeypatch.setattr(api, "answer", answer)
    with bench(tmp_path, architecture="hgx-b300", nodes=1) as site:
        yield site
    assert next(silences, None) is None


def test_pulumi_waits_for_it(site):
    intents, run = ResourceInputs(site.plan), Run(Config.of({"lab": site.folder / "lab"}))
    node = intents.hosts[NODE]
    for resource in (*intents.bmcs(node), *intents.dpus(node)):
        assert "failure" not in resource.attempt(run, None)[0]


@pytest.mark.thorough
def test_ansible_waits_for_it(site):
    imports = [{"import_playbook": f"aifactory.iac.{name}"} for name in ("power", "dpus")]
    (site.folder / "all.yml").write_text(json.dumps(imports))
    result = site.play("--limit", f"{NODE}-*", playbook="all.yml")
    assert result.code == 0, result.text[-2000:]
