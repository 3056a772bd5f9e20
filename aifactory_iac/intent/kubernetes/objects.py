"""What every Kubernetes object starts with."""

from aifactory_iac.intent.tree import Tree


def manifest(api: str, kind: str, name: str, namespace: str = "", **spec: object) -> Tree:
    metadata = {"name": name, **({"namespace": namespace} if namespace else {})}
    return {"apiVersion": api, "kind": kind, "metadata": metadata} | (
        {"spec": spec} if spec else {}
    )
