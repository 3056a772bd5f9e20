"""A node pool for each compute group: its objects, and what a real API server does with pods."""

import json

import pytest
import yaml

from aifactory_iac.outputs import kubernetes
from tests.support.clusters import api_server, documents
from tests.support.groups import MixedSite, group
from tests.support.labs import built, eventually
from tests.support.sites import plan

GROUP, NETWORKS = "aifactory/group", "k8s.v1.cni.cncf.io/networks"
ON = {"scheduler": "kubernetes"}
OTHERS = [
    {"name": "infer", "architecture": "hgx-b300", "nodes": 2, "east_west": {"planes": 4}},
    {"name": "hopper", "architecture": "superpod-h100", "nodes": 2},
    {"name": "older", "architecture": "gb200-nvl72", "nodes": 2},
    {"name": "plain", "architecture": "rtx-pro-2-4-1-na", "nodes": 2},
    {"name": "prep", "architecture": "cpu", "nodes": 2},
    {"name": "batch", "architecture": "hgx-b200", "nodes": 2, "scheduler": "slurm"},
]
SITE = {"architecture": "gb300-nvl72", "nodes": 2, "group": "train", "compute": OTHERS, **ON}
BRIDGED = {"east_west": {"addressing": "vlan-per-rail"}}
on_the_api_server = pytest.mark.xdist_group("node pools")


def files_of(planned):
    return {path.removeprefix("kubernetes/"): text for path, text in kubernetes.files(planned)}


def objects_of(planned):
    texts = (text for path, text in files_of(planned).items() if "/" not in path)
    return [own for text in texts for own in yaml.load_all(text, yaml.CSafeLoader)]


def selected(selector, objects):
    if terms := selector.get("nodeSelectorTerms"):
        selector = {own["key"]: own["values"][0] for own in terms[0]["matchExpressions"]}
    nodes = (own["metadata"] for own in objects if own["kind"] == "Node")
    return {node["name"] for node in nodes if selector.items() <= node["labels"].items()}


@pytest.mark.parametrize(
    "keys",
    [
        SITE,
        {"architecture": "superpod-b200", "nodes": 2, "compute": OTHERS[:2], **ON},
        {"nodes": 2, "compute": [group("pod1", "hgx-b200", 1, **BRIDGED)], **BRIDGED, **ON},
    ],
    ids=["every kind", "two on InfiniBand", "bridged"],
)
def test_each_object_has_a_name_of_its_own_and_selects_the_nodes_of_its_group(keys):
    planned = plan(**keys)
    objects = objects_of(planned)
    assert len({(own["kind"], own["metadata"]["name"]) for own in objects}) == len(objects)
    choosy = [own for own in objects if "nodeSelector" in own.get("spec", ())]
    assert len(choosy) > 16
    for own in choosy:
        words = own["metadata"]["name"].removeprefix("aifactory-").split("-")
        compute = planned.compute_group.get(words[0], planned.compute_groups[0])
        nodes = {node.name for node in planned.nodes_in[compute.name]}
        assert selected(own["spec"]["nodeSelector"], objects) == nodes
    # That would act on every node.
    [policy] = (own for own in objects if own["kind"] == "NicClusterPolicy")
    assert "rdmaSharedDevicePlugin" not in policy["spec"]


def test_a_cluster_of_cpu_workers_has_no_operator_and_no_policy():
    files = files_of(plan("cpu", nodes=2, **ON))
    assert [own["name"] for own in yaml.safe_load(files["helm/releases.yaml"])] == [
        "cilium",
        "metallb",
    ]
    assert [path for path in files if "/" not in path or "admission" in path] == ["nodes.yaml"]


def test_a_group_keeps_its_objects_as_others_come_go_and_are_renamed(tmp_path):
    first, infer = group("train", "gb300-nvl72", 1), group("infer", "hgx-b300", 1)
    site = MixedSite(tmp_path, first, **ON)
    alone = files_of(site.lock())
    grown = files_of(site.regroup(first, infer).accept())
    changed = {path for path, text in alone.items() if grown[path] != text}
    assert changed == {
        "nodes.yaml",
        *(f"admission/{own}.yaml" for own in ("nccl", "rails", "imex")),
    }
    assert grown["nodes.yaml"].startswith(alone["nodes.yaml"])
    renamed = infer | {"name": "serve"}
    assert files_of(site.regroup(first, renamed).accept()) == grown
    left = files_of(site.regroup(renamed).accept())
    changed = {path for path, text in left.items() if grown[path] != text}
    policies = {"admission/nccl-infer.yaml", "admission/rails-infer.yaml"}
    assert changed == {"nodes.yaml", "helm/releases.yaml", *policies}


def pod(gpus=4, labels=(), owners=(), **spec):
    limits = {"resources": {"limits": {"nvidia.com/gpu": gpus}}} if gpus else {}
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": "p", "labels": dict(labels), "ownerReferences": list(owners)},
        "spec": {"containers": [{"name": "job", "image": "i", **limits}], **spec},
    }


def affinity(*groups):
    term = {"matchExpressions": [{"key": GROUP, "operator": "In", "values": groups}]}
    required = {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [term]}}
    return {"affinity": {"nodeAffinity": required}}


def admitted(api, document):
    result = api.send(document, "create", "--dry-run=server", "-ojson")
    assert result.code == 0, result.text
    return json.loads(result.text)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pools")
    built(folder, SITE)
    return folder


@pytest.fixture(scope="module")
def api(shared, folder):
    with api_server(folder / "api", shared) as server:
        for name in ("namespaced", "admission"):
            server.kubectl("apply", "-f", folder / "generated/kubernetes" / name)

        def is_in_force():
            made = admitted(server, pod(labels={"aifactory/rails": "all"}))
            return all(word in json.dumps(made) for word in (GROUP, "imex-channel", NETWORKS))

        assert eventually(is_in_force, 60)
        yield server


@on_the_api_server
def test_the_api_server_accepts_every_file(api, folder):
    apply = "apply", "--validate=strict", "--dry-run=server", "-oname"
    accepted = api.kubectl(*apply, "-f", folder / "generated/kubernetes")
    assert len(accepted.splitlines()) == len(documents(folder))
    assert accepted.count("node/") == 12
    templates = api.kubectl(*apply, "-f", folder / "generated/kubernetes/spectrum-x")
    assert "/spectrum-x\n" in templates
    assert "/spectrum-x-infer\n" in templates
    tests = (f"--filename={path}" for path in folder.glob("generated/acceptance/**/*.yaml"))
    made = api.kubectl(*apply, *tests).split()
    assert len(set(made)) == len(made)
    assert sum(name.startswith("job.batch/nccl") for name in made) == 5


@on_the_api_server
@pytest.mark.parametrize(
    ("document", "selector"),
    [
        (pod(), {GROUP: "train"}),
        (pod(nodeSelector={"mine": "x"}), {"mine": "x", GROUP: "train"}),
        (pod(nodeSelector={GROUP: "hopper"}), {GROUP: "hopper"}),
        (pod(**affinity("hopper", "infer")), None),
        (pod(nodeName="t-u002-n01"), None),
        (
            pod(owners=[{"apiVersion": "apps/v1", "kind": "DaemonSet", "name": "d", "uid": "1"}]),
            None,
        ),
        (pod(gpus=0), None),
    ],
    ids=["plain", "selects", "names one", "spans on purpose", "bound", "daemon", "no GPU"],
)
def test_a_gpu_pod_that_names_no_group_stays_in_the_first(api, document, selector):
    assert admitted(api, document)["spec"].get("nodeSelector") == selector


@on_the_api_server
@pytest.mark.parametrize(
    ("choice", "gpus", "resource", "rails", "channel"),
    [
        ({}, 4, "nvidia.com/plane", 8, "imex-channel"),
        ({"nodeSelector": {GROUP: "infer"}}, 4, "nvidia.com/infer_plane", 32, None),
        (affinity("hopper"), 8, "rdma/hopper_plane", 8, None),
        ({"nodeSelector": {GROUP: "older"}}, 4, "nvidia.com/older_plane", 8, "imex-channel-older"),
        ({"nodeSelector": {GROUP: "plain"}}, 4, "", 0, None),
    ],
    ids=["first", "four planes", "InfiniBand", "other racks", "no east-west"],
)
def test_a_pod_gets_what_its_own_group_has(api, folder, choice, gpus, resource, rails, channel):
    made = admitted(api, pod(gpus, {"aifactory/rails": "all"}, **choice))
    limits = made["spec"]["containers"][0]["resources"]["limits"].keys() - {"nvidia.com/gpu"}
    assert [name.startswith(resource) for name in limits] == [True] * rails
    annotations = made["metadata"]["annotations"]
    networks = [own.split("@")[0] for own in annotations.get(NETWORKS, "").split(", ") if own]
    planned = {f"default/{own['metadata']['name']}" for own in documents(folder, "*rail*.yaml")}
    assert len(planned.intersection(networks)) == rails
    claims = [own["resourceClaimTemplateName"] for own in made["spec"].get("resourceClaims", ())]
    assert claims == ([channel] if channel else [])
    settings = annotations["aifactory/nccl.conf"]
    assert ("NCCL_IB_TC" in settings) != resource.startswith("rdma")
    assert "MNNVL" not in settings


@pytest.mark.thorough
def test_the_role_gives_each_group_its_profile_and_clears_up_after_a_retired_one(shared, tmp_path):
    infer, hopper = group("infer", "rtx-pro-2-2-3-400", 1), OTHERS[1]
    keys = {"architecture": "rtx-pro-2-4-3-200", "units": 1, **ON}
    built(tmp_path, keys | {"compute": [infer, hopper]})
    workers = "t-u001-n01", "t-u002-n01", "t-u003-n01"
    pci = {f"ew{rail}p1": f"0000:{rail}8:00.0" for rail in range(1, 9)}
    with api_server(tmp_path / "api", shared) as api:
        for name in workers:
            api.send({"apiVersion": "v1", "kind": "Node", "metadata": {"name": name}}, "create")

        def run(*hosts, **variables):
            result = api.play(tmp_path, f"--limit={','.join(hosts)}", node_pci=pci, **variables)
            assert result.code == 0, result.text[-4000:]
            return result

        def policies():
            kinds = "nicnodepolicies,mutatingadmissionpolicybindings"
            return {own["metadata"]["name"] for own in api.get(kinds)["items"]}

        run(*workers, kubernetes_spectrum_x_nodes="kubernetes_workers")
        nodes = api.get("nodes")["items"]
        templates = api.get("nicconfigurationtemplates", "-A")["items"]
        chosen = [selected(own["spec"]["nodeSelector"], nodes) for own in templates]
        assert sorted(map(sorted, chosen)) == [[name] for name in workers[:2]]
        before = policies()
        assert not run(*workers).hosts("changed")

        built(tmp_path, keys | {"compute": [infer]})
        run(*workers[:2])
        assert before - policies() == {f"aifactory-{own}hopper" for own in ("", "nccl-", "rails-")}
