"""The adapters' profile: what NVIDIA's operator makes of the template, and who gets it when."""

import json

import pytest
import yaml

from aifactory_iac.drivers.rollout.nic_operator import PROFILE, Worker, plan_rollout
from aifactory_iac.outputs import kubernetes
from tests.support.clusters import api_server
from tests.support.labs import built
from tests.support.sites import PUBLISHED_UNITS, compute, plan

FILE = "kubernetes/spectrum-x/template.yaml"
SLOTS, OTHER_SLOTS = ["0000:18:00.0", "0000:40:00.0"], ["0000:19:00.0", "0000:40:00.0"]


def template_of(architecture, **keys):
    planned = plan(architecture, units=1, scheduler="kubernetes", **keys)
    return planned, yaml.safe_load(dict(kubernetes.files(planned)).get(FILE, ""))


@pytest.fixture(scope="module")
def template():
    return template_of("rtx-pro-2-2-3-400")[1]


@pytest.mark.parametrize("architecture", PUBLISHED_UNITS)
def test_the_operators_own_profile_has_what_the_template_asks_for(shared, architecture):
    """The CRD does not check this, and the operator then sets nothing and reports success."""
    planned, template = template_of(architecture)
    if not planned.rails["main"] or compute(planned).rails_on_infiniband:
        assert template is None
    if template is None:
        return
    selector, asked = template["spec"]["nicSelector"], template["spec"]["template"]
    own = asked["spectrumXOptimized"]
    profile = yaml.safe_load((shared / f"data/spectrum-x/{own['version']}.yaml").read_text())
    steps = profile["mlxConfig"][own["multiplaneMode"]][selector["nicType"]]
    split = steps["breakout"][own["numberOfPlanes"]] if "breakout" in steps else {"NUM_OF_PF": 1}
    assert int(split["NUM_OF_PF"]) == compute(planned).server.east_west.ports
    assert int(steps["postBreakout"]["NUM_OF_VFS"]) == asked["numVfs"]
    others = {own for port, own in compute(planned).server.pci.items() if port[:2] != "ew"}
    assert selector["pciAddresses"]
    assert not others & set(selector["pciAddresses"])


def workers(*states):
    return [Worker(f"n{n}", *state) for n, state in enumerate(states, 1)]


def test_a_new_cluster_gets_one_template_for_each_layout(template):
    new = workers((True, "", SLOTS), (True, "", OTHER_SLOTS), (True, "", SLOTS), (True, "", ()))
    rollout = plan_rollout(template, new, (), None)
    assert (rollout.waiting, rollout.unknown, rollout.at_once) == ([], ["n4"], "10%")
    for worker in new[:3]:
        # The operator drops an adapter that two templates select.
        label = {PROFILE: rollout.profiles[worker.name]}
        [own] = (own for own in rollout.templates if own["spec"]["nodeSelector"] == label)
        assert own["spec"]["nicSelector"]["pciAddresses"] == worker.adapters


def test_a_cluster_in_service_gets_nothing_until_a_worker_is_named(template):
    mixed = workers((False, "", SLOTS), (False, "", SLOTS), (True, "", SLOTS))
    unasked = plan_rollout(template, mixed, (), None)
    assert (unasked.profiles, unasked.templates, len(unasked.waiting)) == ({}, [], 3)
    asked = plan_rollout(template, mixed, {"n1"}, "10%")
    assert (set(asked.profiles), asked.waiting, asked.at_once) == ({"n1", "n3"}, ["n2"], 1)


def test_another_profile_waits_too_and_a_label_is_never_taken_away(template):
    label = plan_rollout(template, workers((True, "", SLOTS)), (), None).profiles["n1"]
    running = workers((False, label, SLOTS), (False, label, ()))
    same = plan_rollout(template, running, {"n1"}, "10%")
    assert (same.waiting, same.unknown, same.at_once) == ([], [], "10%")
    newer = json.loads(json.dumps(template).replace("RA2.2", "RA2.3"))
    waits = plan_rollout(newer, running, (), "10%")
    assert (waits.profiles, waits.templates, waits.waiting) == (same.profiles, [], ["n1"])


@pytest.mark.thorough
def test_the_role_brings_the_operator_to_a_cluster_in_service_only_when_told(shared, tmp_path):
    built(tmp_path, {"architecture": "rtx-pro-2-2-3-400", "nodes": 2, "scheduler": "kubernetes"})
    first, second = "t-u001-n01", "t-u001-n02"
    pci = {"ew1p1": SLOTS[0], "ew2p1": SLOTS[1]}
    beta = "admissionregistration.k8s.io/v1beta1"
    without = "--feature-gates=MutatingAdmissionPolicy=false", f"--runtime-config={beta}=false"
    with api_server(tmp_path / "api", shared, *without) as api:
        for name in (first, second):
            api.send({"apiVersion": "v1", "kind": "Node", "metadata": {"name": name}}, "create")

        def run(**variables):
            usual = {"node_pci": pci, "kubernetes_pod_defaults": False}
            result = api.play(tmp_path, f"--limit={first},{second}", **usual | variables)
            assert result.code == 0, result.text[-4000:]
            return result

        def state():
            release = "network-operator", "-nnvidia-network-operator"
            values = json.loads(api.run("helm", "get", "values", *release, "-ojson").text)
            policy = api.get("nicclusterpolicy", "nic-cluster-policy")["spec"]
            limits = api.get("maintenanceoperatorconfigs", "-A")["items"]
            return (
                "maintenanceOperator" in values,
                "nicConfigurationOperator" in policy,
                [limit["spec"]["maxParallelOperations"] for limit in limits],
                api.kubectl("get", "nodes", "-l", PROFILE, "-oname").split(),
            )

        refused = api.play(tmp_path, f"--limit={first},{second}", node_pci=pci)
        assert "no MutatingAdmissionPolicy" in refused.text
        assert f"Pending: the Spectrum-X profile of {first}, {second}." in refused.text
        assert (refused.code, state()) == (2, (False, False, [], []))

        run(kubernetes_spectrum_x_nodes=[second])
        assert state() == (True, True, [1], [f"node/{second}"])
        [made] = api.get("nicconfigurationtemplates", "-A")["items"]
        assert made["spec"]["nicSelector"] == {"nicType": "a2dc", "pciAddresses": SLOTS}
        labels = api.get("node", second)["metadata"]["labels"]
        assert made["spec"]["nodeSelector"].items() <= labels.items()
        assert not run().hosts("changed")

        run(kubernetes_spectrum_x_nodes="unit_001", kubernetes_reboots_at_once="5%")
        assert state() == (True, True, ["5%"], [f"node/{first}", f"node/{second}"])
        typo = api.play(tmp_path, f"--limit={first}", kubernetes_spectrum_x_nodes=["unit_1"])
        assert (typo.code, "They have 'unit_1'" in typo.text) == (2, True)
