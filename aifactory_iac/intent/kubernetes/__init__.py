"""The Kubernetes cluster as plain data: its hosts, objects and Helm releases."""

from aifactory_iac.common.trees import Tree


def manifest(api: str, kind: str, name: str, namespace: str = "", **spec: object) -> Tree:
    metadata = {"name": name, **({"namespace": namespace} if namespace else {})}
    return {"apiVersion": api, "kind": kind, "metadata": metadata} | (
        {"spec": spec} if spec else {}
    )
