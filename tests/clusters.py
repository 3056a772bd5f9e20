"""Kubernetes's own programs, and what the tests ask of them."""

import json
import os
import shutil
from contextlib import contextmanager
from pathlib import Path

import yaml

from tests.labs import ENVIRONMENT, tool
from tests.outside import require
from tests.sites import COLLECTION

SCENARIO = COLLECTION / "extensions/molecule/kubernetes"
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "aifactory/kubernetes"
PATH = f"{CACHE}/bin:{ENVIRONMENT['PATH']}"
PROGRAMS = "etcd helm kube-apiserver kube-controller-manager kube-scheduler kubeadm kubectl"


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


@contextmanager
def api_server(folder, shared, *flags):
    """With the CRDs of the operators."""
    require_programs()
    try:
        started = tool(SCENARIO / "api-server", "up", folder, *flags)
        assert started.code == 0, started.text
        server, data = ApiServer(folder), shared / "data"
        # The last are of the very releases that the site installs, and win.
        folders = (data / name for name in ("kubernetes", "dra", "operators/crds"))
        crds = {path.name: path for own in folders for path in own.glob("*.yaml")}
        server.kubectl("create", *(f"--filename={path}" for path in crds.values()))
        server.kubectl("wait", "--for=condition=Established", "crd", "--all")
        for namespace in ("nvidia-network-operator", "metallb-system"):
            server.kubectl("create", "namespace", namespace, "--save-config")
        server.kubectl("create", "serviceaccount", "default")
        yield server
    finally:
        tool(SCENARIO / "api-server", "down", folder)
