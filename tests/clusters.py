"""Kubernetes's own programs, and what the tests ask of them."""

import json
import os
import shutil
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
