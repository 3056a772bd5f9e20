"""A site of four compute groups in the lab, under each engine."""

import pytest

from aifactory_iac.intent.controllers import controllers
from tests.support.labs import PASSWORD, bench
from tests.support.mixed_site import GROUPS, INFER, SUPPORT_BIOS, TRAIN, bios_of, first_node, mixed
from tests.support.stacks import stack_in

pytestmark = pytest.mark.thorough

SITE = mixed(support=[{"name": "admin", "count": 2, "admin": True}])


def assert_each_has_its_own_settings(site):
    plan, bmcs = site.plan, site.lab.controllers.bmcs
    wanted = {group["name"]: bios_of(group) for group in GROUPS}
    ours = {name for bios in wanted.values() for name in bios}
    for name, kind, device, _ in controllers(plan):
        assert bmcs[name].status()["state"] == "configured", name
        if kind == "bmc" and device.role in ("node", "support"):
            attributes = bmcs[name].store[bmcs[name].bios]["Attributes"]
            own = {key: value for key, value in attributes.items() if key in ours}
            assert own == wanted.get(device.compute, SUPPORT_BIOS), name
    for group, mode in ((TRAIN, "DpuMode"), (INFER, "NicMode")):
        card = bmcs[f"{first_node(plan, group)}-dpu-bmc"]
        assert card.store[card.card]["Mode"] == mode
    assert not site.sessions_down()


def test_ansible_converges_and_then_changes_nothing(tmp_path):
    allowed = {"bmc_allow_reboot": True, "dpu_allow_reboot": True}
    with bench(tmp_path, **SITE) as site:
        assert site.converge().hosts("changed") == site.switches.keys()
        first = site.converge(playbook="aifactory.iac.site", **allowed)
        assert first.hosts("changed") >= site.lab.controllers.bmcs.keys()
        assert_each_has_its_own_settings(site)
        assert site.converge().hosts("changed") == set()
        assert site.converge(playbook="aifactory.iac.site", **allowed).hosts("changed") == set()


def test_pulumi_converges_and_then_neither_engine_changes_anything(tmp_path):
    with bench(tmp_path, **SITE) as site, stack_in(tmp_path) as stack:
        password = site.lab.controllers.bmc_password
        stack.set(lab="lab", allowReboot=True)
        stack.set(secret=True, switchPassword=PASSWORD, nvlinkPassword=PASSWORD)
        stack.set(secret=True, bmcPassword=password, dpuPassword=password)
        created = stack.steps("up")["create"]
        assert created >= {*site.switches, *site.lab.controllers.bmcs}
        assert_each_has_its_own_settings(site)
        assert stack.steps("up") == {}
        assert site.converge(playbook="aifactory.iac.site").hosts("changed") == set()
