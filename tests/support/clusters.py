"""Kubernetes's own programs, and what the tests ask of them."""

import json
import os
import shutil
from contextlib import contextmanager
from pathlib import Path

import yaml

from tests.support.labs import ENVIRONMENT, tool
from tests.support.outside import require
from tests.support.sites import COLLECTION

SCENARIO = COLLECTION / "extensions/molecule/kubernetes"
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "aifactory/kubernetes"
PATH = f"{CACHE}/bin:{ENVIRONMENT['PATH']}"
PROGRAMS = "etcd helm kube-apiserver kube-controller-manager kube-scheduler kubeadm kubectl"
OPERATOR_FILES = os.getenv("OPERATOR_FILES")
_KINDS_WITHOUT_A_CRD = (
    ("metallb.io", "v1beta1", "IPAddressPool"),
    ("metallb.io", "v1beta1", "L2Advertisement"),
    ("maintenance.nvidia.com", "v1alpha1", "MaintenanceOperatorConfig"),
    ("mellanox.com", "v1alpha1", "NicNodePolicy"),
)


def require_programs():
    """By name, where each is."""
    found = {name: shutil.which(name, path=PATH) for name in PROGRAMS.split()}
    require(all(found.values()), "Kubernetes is not installed: run .ci/kubernetes")
    return found


def documents(folder, pattern="*.yaml"):
    files = sorted((folder / "generated/kubernetes").glob(pattern))
    return [item for file in files for item in yaml.load_all(file.read_text(), yaml.CSafeLoader)]


def stand_in_charts(folder):
    [releases] = documents(folder, "helm/releases.yaml")
    return {r["name"]: {"chart": str(SCENARIO / "chart"), "version": "1.0.0"} for r in releases}


def play(folder, *arguments, environment=(), **variables):
    variables = {"kubernetes_charts": stand_in_charts(folder), "kubernetes_timeout": 10} | variables
    (folder / "variables.json").write_text(json.dumps(variables))
    return tool(
        *("ansible-playbook", "aifactory.iac.kubernetes", "-i", "generated/ansible/inventory"),
        *("-e", "@variables.json", *arguments),
        cwd=folder,
        **dict(environment),
    )


class ApiServer:
    def __init__(self, folder):
        self.folder, self.config = folder, folder / "kubeconfig"
        self.environment = {"PATH": PATH, "KUBECACHEDIR": str(folder / "cache")}

    def run(self, program, *arguments):
        return tool(program, "--kubeconfig", self.config, *arguments, **self.environment)

    def kubectl(self, *arguments):
        result = self.run("kubectl", *arguments)
        assert result.code == 0, result.text
        return result.text

    def send(self, document, *arguments):
        (self.folder / "sent.json").write_text(json.dumps(document))
        return self.run("kubectl", *arguments, "-f", self.folder / "sent.json")

    def get(self, *arguments):
        return json.loads(self.kubectl("get", *arguments, "-ojson"))

    def play(self, folder, *arguments, **variables):
        variables["kubernetes_kubeconfig"] = str(self.config)
        return play(folder, *arguments, environment=self.environment, **variables)


def operator_crds(data):
    """NVIDIA's. Those of the installed releases win, if `OPERATOR_FILES` has them in `crds/`."""
    files = [*data.glob("kubernetes/*.yaml"), *data.glob("dra/*.yaml")]
    files += [*data.glob("spectrum-x/*nicconfigurationtemplates.yaml")]
    files += Path(OPERATOR_FILES).glob("crds/*.yaml") if OPERATOR_FILES else ()
    read = (_without_platform_type(yaml.load(f.read_text(), yaml.CSafeLoader)) for f in files)
    crds = (*(_of_any_shape(*kind) for kind in _KINDS_WITHOUT_A_CRD), *read)
    return {crd["metadata"]["name"]: crd for crd in crds}.values()


def _without_platform_type(part):
    """The operator's main branch requires a field that the release which we install lacks."""
    if isinstance(part, list):
        return [_without_platform_type(p) for p in part if not _asks_for_platform_type(p)]
    if isinstance(part, dict):
        return {key: _without_platform_type(value) for key, value in part.items()}
    return part


def _asks_for_platform_type(rule):
    return isinstance(rule, dict) and "has(self.platformType)" in rule.get("rule", "")


def _of_any_shape(group, version, kind):
    plural = f"{kind.lower()}s".replace("policys", "policies")
    anything = {"x-kubernetes-preserve-unknown-fields": True}
    schema = {"openAPIV3Schema": {"type": "object", **anything}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{group}"},
        "spec": {
            "group": group,
            "scope": "Cluster" if kind == "NicNodePolicy" else "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [{"name": version, "served": True, "storage": True, "schema": schema}],
        },
    }


@contextmanager
def api_server(folder, shared, *flags):
    """With the CRDs of the operators."""
    require_programs()
    try:
        started = tool(SCENARIO / "api-server", "up", folder, *flags)
        assert started.code == 0, started.text
        server = ApiServer(folder)
        (folder / "crds.json").write_text("".join(map(json.dumps, operator_crds(shared / "data"))))
        server.kubectl("create", f"--filename={folder / 'crds.json'}")
        server.kubectl("wait", "--for=condition=Established", "crd", "--all")
        for namespace in ("nvidia-network-operator", "metallb-system"):
            server.kubectl("create", "namespace", namespace, "--save-config")
        server.kubectl("create", "serviceaccount", "default")
        yield server
    finally:
        tool(SCENARIO / "api-server", "down", folder)
