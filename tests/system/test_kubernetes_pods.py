"""What a real API server makes of users' pods and services under the generated policies."""

import json
from copy import deepcopy

import pytest
import yaml

from tests.support.clusters import api_server
from tests.support.labs import built, eventually
from tests.support.sites import ROOT

pytestmark = pytest.mark.xdist_group("admission")

SITE = {"architecture": "gb300-nvl72", "nodes": 19, "scheduler": "kubernetes"}
RAILS = [(plane, rail) for plane in (1, 2) for rail in (1, 2, 3, 4)]
NETWORKS = "k8s.v1.cni.cncf.io/networks"


def pod(gpus=4, metadata=(), spec=(), **container):
    limits = {"resources": {"limits": {"nvidia.com/gpu": gpus}}} if gpus else {}
    containers = [
        {"name": "side", "image": "i"},
        {"name": "job", "image": "i", **limits, **container},
    ]
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": "p", **dict(metadata)},
        "spec": {"containers": containers, **dict(spec)},
    }


def admitted(api, document):
    result = api.send(document, "create", "--dry-run=server", "-ojson")
    assert result.code == 0, result.text
    return json.loads(result.text)


def read(made, path):
    """The file that the kubelet would give the last container, or None."""
    mounts = made["spec"]["containers"][-1].get("volumeMounts", ())
    for mount in (mount for mount in mounts if mount["mountPath"] == path):
        [volume] = (own for own in made["spec"]["volumes"] if own["name"] == mount["name"])
        for item in volume.get("downwardAPI", {}).get("items", ()):
            if item["path"] == mount["subPath"]:
                text = made["metadata"]["annotations"][item["fieldRef"]["fieldPath"].split("'")[1]]
                return dict(line.split("=", 1) for line in text.splitlines())
    return None


def variables(made):
    return [(own["name"], own["value"]) for own in made["spec"]["containers"][-1].get("env", ())]


@pytest.fixture(scope="module")
def api(shared, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pods")
    built(folder, SITE)
    with api_server(folder / "api", shared) as server:
        for name in ("namespaced", "metallb", "admission"):
            server.kubectl("apply", "-f", folder / "generated/kubernetes" / name)
        server.kubectl("create", "namespace", "team")
        server.kubectl("create", "serviceaccount", "default", "-nteam")
        asking = pod(metadata={"labels": {"aifactory/rails": "all"}})

        def is_in_force():
            text = json.dumps(admitted(server, asking))
            return all(word in text for word in ("nccl.conf", "imex-channel", NETWORKS))

        assert eventually(is_in_force, 60), admitted(server, asking)
        yield server


def test_a_plain_pod_gets_the_lossless_class_adaptive_routing_and_an_imex_channel(api):
    made = admitted(api, pod())
    assert read(made, "/etc/nccl.conf") == {
        "NCCL_SOCKET_IFNAME": "=eth0",
        "NCCL_IB_TC": "106",
        "NCCL_IB_ADAPTIVE_ROUTING": "1",
    }
    own = dict(variables(made))
    assert read(made, f"{own['UCX_CONFIG_DIR']}/ucx.conf") == {"UCX_IB_TRAFFIC_CLASS": "106"}
    assert own["NVSHMEM_IB_TRAFFIC_CLASS"] == "106"
    [domain] = api.get("computedomains")["items"]
    [claim] = made["spec"]["resourceClaims"]
    channel = domain["spec"]["channel"]["resourceClaimTemplate"]["name"]
    assert (claim["resourceClaimTemplateName"], domain["spec"]["numNodes"]) == (channel, 0)
    claims = [own["resources"].get("claims") for own in made["spec"]["containers"]]
    assert claims == [None, [{"name": claim["name"]}]]
    assert NETWORKS not in made["metadata"]["annotations"]


@pytest.mark.parametrize(
    "document",
    [
        pod(gpus=2),
        pod(metadata={"namespace": "team"}),
        pod(env=[{"name": "NCCL_MNNVL_ENABLE", "value": "0"}]),
    ],
    ids=["half a tray", "no ComputeDomain", "declines"],
)
def test_a_pod_without_a_channel_tells_nccl_to_do_without(api, document):
    made = admitted(api, document)
    assert "resourceClaims" not in made["spec"]
    settings = read(made, "/etc/nccl.conf")
    assert (settings["NCCL_MNNVL_ENABLE"], settings["NCCL_IB_TC"]) == ("0", "106")


def test_a_pod_on_the_hosts_network_meets_its_peers_over_the_bond(api):
    made = admitted(api, pod(spec={"hostNetwork": True}))
    assert read(made, "/etc/nccl.conf")["NCCL_SOCKET_IFNAME"] == "=bond0"


def test_the_job_in_the_docs_needs_nothing_more(api):
    text = (ROOT / "docs/kubernetes-jobs.md").read_text().split("```")[1].removeprefix("yaml")
    template = admitted(api, yaml.safe_load(text))["spec"]["template"]
    index = {"annotations": {"batch.kubernetes.io/job-completion-index": "0"}}
    made = admitted(api, pod(metadata=template["metadata"] | index) | {"spec": template["spec"]})
    assert f"--master-addr=train-0.{made['spec']['subdomain']} " in text
    assert made["metadata"]["annotations"][NETWORKS].count("@") == len(RAILS)
    assert "NCCL_MNNVL_ENABLE" not in read(made, "/etc/nccl.conf")


def test_what_a_user_sets_stays(api):
    own = [{"name": "NVSHMEM_IB_TRAFFIC_CLASS", "value": "2"}, {"name": "NCCL_IB_TC", "value": "2"}]
    claims = [{"name": "mine", "resourceClaimTemplateName": "mine"}]
    spec = {"volumes": [{"name": "mine", "configMap": {"name": "mine"}}], "resourceClaims": claims}
    mounts = [{"name": "mine", "mountPath": "/etc/nccl.conf", "subPath": "nccl.conf"}]
    metadata = {"annotations": {"mine": "x"}}
    made = admitted(api, pod(metadata=metadata, spec=spec, env=own, volumeMounts=mounts))
    assert variables(made)[:-1] == [("NVSHMEM_IB_TRAFFIC_CLASS", "2"), ("NCCL_IB_TC", "2")]
    assert read(made, "/etc/nccl.conf") is None
    assert (made["spec"]["resourceClaims"], made["metadata"]["annotations"]["mine"]) == (
        claims,
        "x",
    )


def test_a_copy_of_an_admitted_pod_gets_nothing_twice(api):
    made = admitted(api, pod(metadata={"labels": {"aifactory/rails": "all"}}))
    assert admitted(api, made)["spec"] == made["spec"]


@pytest.mark.parametrize(
    "document", [pod(gpus=0), pod(metadata={"labels": {"aifactory/defaults": "off"}})]
)
def test_other_pods_are_left_alone(api, document):
    made = admitted(api, document)
    assert "annotations" not in made["metadata"]
    assert not variables(made)


def test_the_defaults_pass_the_restricted_level_of_pod_security(api):
    api.kubectl("label", "namespace", "team", "pod-security.kubernetes.io/enforce=restricted")
    safe = {
        "runAsNonRoot": True,
        "allowPrivilegeEscalation": False,
        "capabilities": {"drop": ["ALL"]},
        "seccompProfile": {"type": "RuntimeDefault"},
    }
    document = pod(metadata={"namespace": "team"}, securityContext=safe)
    del document["spec"]["containers"][0]
    made = admitted(api, document)
    api.kubectl("label", "namespace", "team", "pod-security.kubernetes.io/enforce-")
    assert read(made, "/etc/nccl.conf")["NCCL_IB_TC"] == "106"


def test_one_label_brings_every_rail(api):
    made = admitted(api, pod(metadata={"labels": {"aifactory/rails": "all"}}))
    networks = [f"default/plane{plane}-rail{rail}@ew{rail}p{plane}" for plane, rail in RAILS]
    assert made["metadata"]["annotations"][NETWORKS].split(", ") == networks
    wanted = {f"nvidia.com/plane{plane}_rail{rail}": "1" for plane, rail in RAILS}
    resources = made["spec"]["containers"][-1]["resources"]
    assert resources["limits"] == resources["requests"] == wanted | {"nvidia.com/gpu": "4"}


def test_the_pods_of_an_indexed_job_get_names_that_a_service_publishes(api):
    indexed = {"annotations": {"batch.kubernetes.io/job-completion-index": "0"}}
    made = admitted(api, pod(metadata=indexed))
    service = api.get("service", made["spec"]["subdomain"])["spec"]
    assert (service["clusterIP"], service["publishNotReadyAddresses"]) == ("None", True)
    assert service["selector"].items() <= made["metadata"]["labels"].items()
    own = admitted(api, pod(metadata=indexed, spec={"subdomain": "mine"}))
    assert own["spec"]["subdomain"] == "mine"
    assert "subdomain" not in admitted(api, pod())["spec"]


def test_a_load_balancer_that_nobody_would_announce_is_refused(api):
    spec = {"type": "LoadBalancer", "ports": [{"port": 80}]}
    usual = {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "web"}, "spec": spec}
    local = deepcopy(usual)
    local["spec"]["externalTrafficPolicy"] = "Local"
    assert admitted(api, usual)["spec"]["externalTrafficPolicy"] == "Cluster"
    assert admitted(api, usual | {"spec": {"ports": spec["ports"]}})["spec"]["type"] == "ClusterIP"
    assert "nothing answers for this service" in api.send(local, "create").text
    local["metadata"]["annotations"] = {"aifactory/pods-on-control-plane": "true"}
    assert api.send(local, "create").code == 0
    # Now it is like one from before the policy, which must stay open to changes.
    api.kubectl("annotate", "service", "web", "aifactory/pods-on-control-plane-")


def test_on_bridged_rails_the_label_names_the_sites_pod(api, tmp_path):
    bridged = {"architecture": "hgx-b200", "nodes": 2, "east_west": {"addressing": "vlan-per-rail"}}
    built(tmp_path, SITE | bridged)
    api.kubectl("apply", "-f", tmp_path / "generated/kubernetes/admission/rails.yaml")
    asking = pod(gpus=8, metadata={"labels": {"aifactory/rails": "pod1"}})
    networks = eventually(
        lambda: admitted(api, asking)["metadata"]["annotations"].get(NETWORKS), 30
    )
    assert networks.split(", ")[7] == "default/plane1-rail8-pod1@ew8p1"
