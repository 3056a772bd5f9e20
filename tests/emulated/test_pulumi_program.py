"""The components, the project and the policy, under the real CLI and with no device."""

import json
import re
from functools import cache
from itertools import pairwise

import pytest
import yaml

from aifactory_iac import check_plan, load_site, plan_site
from aifactory_iac.intent.waves import turns
from aifactory_iac.pulumi.project import Environment, project_files
from tests.support.labs import BIN, bench
from tests.support.sites import ROOT, plan
from tests.support.stacks import stack_in

pytestmark = pytest.mark.xdist_group("pulumi program")

SMALL = {"architecture": "rtx-pro-2-8-5-200", "units": 1}
IMPORT = {"route-import": {"from-vrf": {"list": {"INBAND": {}}, "state": "enabled"}}}
LEAK = {"vrf": {"OOB": {"router": {"bgp": {"address-family": {"ipv4-unicast": IMPORT}}}}}}


def write_site(folder, **keys):
    (folder / "site.yaml").write_text(yaml.safe_dump({"format": 1, "name": "t", **keys}))


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    write_site(folder := tmp_path_factory.mktemp("site"), **SMALL)
    with stack_in(folder) as stack:
        # No lab runs there, so nothing can be dialled.
        stack.set(lab="nowhere")
        yield stack


class Preview:
    def __init__(self, stack, *arguments):
        text = stack.run("preview", "--json", *arguments).text
        steps = json.loads(text[text.index("{") :])["steps"]
        self.states = {s["urn"].rpartition("::")[2]: s["newState"] for s in steps}
        self.earlier = cache(self._earlier)

    def named(self, kind):
        return {n for n, state in self.states.items() if state["type"].endswith(f":index:{kind}")}

    def _earlier(self, name):
        state = self.states[name]
        urns = [*state.get("dependencies", ()), *filter(None, [state.get("parent")])]
        direct = {urn.rpartition("::")[2] for urn in urns}
        return direct.union(*map(self.earlier, direct))


def test_the_order_is_oob_fabrics_in_waves_bmcs_dpus_nodes_and_the_scheduler(stack):
    write_site(stack.folder, architecture="gb300-nvl72", units=1)
    plan, preview = plan_site(load_site(stack.folder / "site.yaml")), Preview(stack)
    switches, earlier = preview.named("SwitchConfig"), preview.earlier
    waves = {name: turn.wave for name, turn in turns(plan).items()}
    assert switches == waves.keys()
    oob = {name for name in switches if plan.device[name].network == "oob"}
    for name in switches:
        assert "t-checks" in earlier(name)
        assert name in oob or oob <= earlier(name)
        together = {o for o in switches if o not in earlier(name) and name not in earlier(o)}
        assert together == {other for other in switches if waves[other] == waves[name]}
    trays = {name for name in preview.named("Bmc") if "nvlink" in name}
    assert len(trays) == 9
    assert all(switches <= earlier(name) for name in preview.named("Bmc"))
    assert trays <= earlier("t-u001-n07-bmc")
    assert "t-u001-n07-bmc" in earlier("t-u001-n07-dpu-bmc")
    assert "t-u001-n07-dpu-bmc" in earlier("t-u001-n07-dpu-arm")
    assert "t-u001-n07-dpu-arm" in earlier("t-u001-n07")
    assert preview.named("Node") <= earlier("t-slurm")
    assert all(preview.states[name]["protect"] for name in switches | preview.named("Node"))


@pytest.mark.thorough
def test_reboots_go_from_the_switch_trays_to_the_nodes_and_then_the_support_servers(stack):
    bmcs = {kind: {"boot_order": ["PXE"]} for kind in ("nodes", "support", "nvlink_switches")}
    write_site(stack.folder, architecture="gb300-nvl72", units=1, bmcs=bmcs)
    try:
        earlier = Preview(stack, "--config", "aifactory:allowReboot=true").earlier
    finally:
        stack.run("config", "rm", "aifactory:allowReboot")
    order = ("u001-nvlink-switch01", "u001-nvlink-switch02", "u001-n04", "u001-n05", "admin01")
    for first, then in pairwise(order):
        assert f"t-{first}-bmc" in earlier(f"t-{then}-bmc")
    assert "t-u001-n01-bmc" not in earlier("t-u001-n04-bmc")
    assert {"t-u001-n18-dpu-bmc", "t-u001-n04-dpu-arm"} <= earlier("t-u001-n05-dpu-arm")
    assert "t-u001-n01-dpu-arm" not in earlier("t-u001-n04-dpu-arm")


@pytest.mark.thorough
def test_the_parts_of_a_site_add_up_to_it(stack):
    write_site(stack.folder, **SMALL)

    def devices(*arguments):
        preview = Preview(stack, *arguments)
        kinds = ("SwitchConfig", "Bmc", "Dpu", "Node", "Cluster")
        return [name for kind in kinds for name in preview.named(kind)]

    whole = devices()
    try:
        parts = [devices("--config", f"part={part}") for part in (0, 1, "cluster")]
        assert "no part '2'" in stack.attempt("preview", "--config", "part=2").text
    finally:
        stack.run("config", "rm", "part")
    assert all(parts)
    assert sorted(name for part in parts for name in part) == sorted(whole)


def test_each_component_stands_alone_and_takes_a_site_object(stack):
    program = stack.folder / "__main__.py"
    kept = program.read_text()
    program.write_text(
        "import pulumi\n"
        "from aifactory_iac import Site\n"
        "from aifactory_iac.pulumi import Cluster, Network, Unit\n"
        "site = Site(format=1, name='t', architecture='superpod-b200', nodes=2,"
        " managed_elsewhere=['bmcs'])\n"
        "oob = Network('a', site, 'oob')\n"
        "Unit('b', site, 1, opts=pulumi.ResourceOptions(depends_on=[oob.done]))\n"
        "Cluster('c', site)\n"
    )
    try:
        preview = Preview(stack)
    finally:
        program.write_text(kept)
    assert preview.named("Node") == {"t-u001-n01", "t-u001-n02"}
    assert not preview.named("Bmc")
    assert all("-oob-" in name for name in preview.named("SwitchConfig"))
    assert preview.named("SwitchConfig") <= preview.earlier("t-u001-n01")
    assert "t-subnet-managers" in preview.earlier("t-slurm")


@pytest.mark.parametrize("options", [(), ("--target", "**SwitchConfig**")], ids=str)
def test_a_site_that_fails_a_proof_is_refused_before_any_device(stack, options):
    write_site(stack.folder, **SMALL, nvue={"roles": {"north-south": LEAK}})
    refusal = stack.attempt("up", *options)
    assert refusal.code
    assert re.search(r"isolation: \S*site.yaml:\d+: ", refusal.text)
    assert "aifactory:index" not in refusal.text


def test_the_policy_refuses_a_site_that_accepts_a_finding(stack):
    keys = {**SMALL, "nvue": {"roles": {"north-south": LEAK}}}
    names = (finding.message.rpartition("[")[2][:-1] for finding in check_plan(plan(**keys)))
    write_site(stack.folder, **keys, accept=dict.fromkeys(names, "It is meant."))
    refusal = stack.attempt("up", "--policy-pack", "policy")
    assert refusal.code
    assert "plan-passes-its-checks" in refusal.text
    assert "Accepted: It is meant." in refusal.text
    assert "SwitchConfig" not in refusal.text


@pytest.mark.thorough
def test_a_target_does_not_get_past_the_policy(tmp_path):
    with bench(tmp_path, **SMALL), stack_in(tmp_path) as stack:
        stack.set(lab="lab")
        stack.run("up")
        keys = {**SMALL, "nvue": {"roles": {"north-south": LEAK}}}
        names = (finding.message.rpartition("[")[2][:-1] for finding in check_plan(plan(**keys)))
        write_site(stack.folder, **keys, accept=dict.fromkeys(names, "It is meant."))
        target = ("--target", "**::t-ns-p01-leaf01")
        refusal = stack.attempt("up", "--policy-pack", "policy", *target)
    assert refusal.code
    assert "Its site accepts a finding" in refusal.text


@pytest.mark.thorough
def test_the_policy_lets_a_sound_plan_pass(stack):
    write_site(stack.folder, **SMALL)
    assert "aifactory@" in stack.run("preview", "--policy-pack", "policy").text


@pytest.mark.thorough
def test_a_first_update_does_not_ask_for_a_state_that_was_never_written(tmp_path):
    write_site(tmp_path, **SMALL)
    with stack_in(tmp_path) as stack:
        stack.set(lab="nowhere")
        stack.environment["PULUMI_SKIP_CHECKPOINTS"] = "true"
        assert "no lab is running there" in stack.attempt("up").text


def test_a_bad_site_file_gets_its_usual_error(stack):
    write_site(stack.folder, architecture="hgx-b3000", units=1)
    refusal = stack.attempt("preview")
    assert "site.yaml:1: architecture" in refusal.text
    assert 'File "' not in refusal.text


def test_pulumi_accepts_the_schema(stack):
    text = stack.run("package", "get-schema", BIN / "pulumi-resource-aifactory").text
    schema = json.loads(text[text.index("{") :])
    assert schema["config"]["variables"]["switchPassword"]["secret"]
    assert (
        schema["resources"]["aifactory:index:Bmc"]["inputProperties"]["ipmi"]["type"] == "boolean"
    )


def test_the_project_in_the_repository_is_what_init_writes():
    beside = Environment(ROOT / ".venv/bin", ROOT / ".venv")
    files = project_files(ROOT / "pulumi/site.yaml", "lab1", beside)
    assert {file: file.read_text() for file in files} == files


def test_init_overwrites_nothing(cli, tmp_path):
    (tmp_path / "__main__.py").write_text("mine")
    refusal = cli("init", "--pulumi")
    assert (refusal.code, refusal.err.split(":")[0]) == (2, "__main__.py")
    assert [file.name for file in tmp_path.iterdir()] == ["__main__.py"]
