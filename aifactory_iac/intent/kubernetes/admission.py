"""Policies that the API server itself runs on each new pod, and their CEL."""

import json
from collections.abc import Iterable

from aifactory_iac.common.trees import Tree
from aifactory_iac.intent.kubernetes import manifest

GPU = "nvidia.com/gpu"
_OPT_OUT = "aifactory/defaults"
_API = "admissionregistration.k8s.io/v1beta1"
_NEW_PODS = {
    "apiGroups": [""],
    "apiVersions": ["v1"],
    "operations": ["CREATE"],
    "resources": ["pods"],
}


class Cel(str):
    """An expression, where `literal` would take a plain string for text."""

    __slots__ = ()


def literal(value: object) -> str:
    """CEL wants all values of a map to have one type, so each is made dynamic."""
    if isinstance(value, Cel):
        return value
    if isinstance(value, dict):
        return "{" + ", ".join(f'"{key}": dyn({literal(own)})' for key, own in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(literal, value))}]"
    return json.dumps(value)


def limit_of(container: str, resource: str) -> str:
    return f'string({container}.?resources.?limits[?"{resource}"].orValue("0"))'


def has_item(holder: str, field: str, test: str) -> str:
    """`test` knows the item as `x`."""
    return f"{holder}.?{field}.orValue([]).exists(x, {test})"


def add(path: str, value: object) -> str:
    return f'JSONPatch{{op: "add", path: {literal(path)}, value: {literal(value)}}}'


def set_metadata(field: str, key: str, value: object) -> str:
    """A label or an annotation."""
    return set_entry("metadata", field, key, value)


def set_entry(part: str, field: str, key: str, value: object) -> str:
    """In a map of the pod's `metadata` or `spec`, which may not be there yet."""
    one = add(f"/{part}/{field}/{key.replace('/', '~1')}", value)
    first = add(f"/{part}/{field}", {key: value})
    return f"has(object.{part}.{field})\n? [{one}]\n: [{first}]"


def append_to_pod(field: str, item: Tree, *, unless: str) -> str:
    patch = _append("object.spec", '"/spec/', field, item)
    return f"{has_item('object.spec', field, unless)} ? [] : [\n{patch}]"


def append_to_containers(field: str, item: Tree, *, unless: str) -> str:
    """To each container that has no item `x` for which `unless` holds."""
    patch = _append("c", '"/spec/containers/" + string(i) + "/', field, item)
    return f"object.spec.containers.transformList(i, c,\n!{has_item('c', field, unless)},\n{patch})"


def _append(holder: str, path: str, field: str, item: Tree) -> str:
    """A JSON patch cannot append to a list that is not there."""
    to_the_end, as_a_list = add(Cel(f'{path}{field}/-"'), item), add(Cel(f'{path}{field}"'), [item])
    return f"has({holder}.{field})\n? {to_the_end}\n: {as_a_list}"


def pod_policy(
    name: str, when: dict[str, str], patches: Iterable[str], parameter: Tree | None = None
) -> list[Tree]:
    """With a `parameter`, it acts only in the namespaces that hold that object."""
    opted_out = {"key": _OPT_OUT, "operator": "NotIn", "values": ["off"]}
    policy = manifest(
        _API,
        "MutatingAdmissionPolicy",
        name,
        matchConstraints={
            "resourceRules": [_NEW_PODS],
            "objectSelector": {"matchExpressions": [opted_out]},
            "namespaceSelector": {"matchExpressions": [opted_out]},
        },
        matchConditions=[{"name": key, "expression": test} for key, test in when.items()],
        # A default must never keep a pod from being made.
        failurePolicy="Ignore",
        # So it sees what the other policies and the webhooks have added.
        reinvocationPolicy="IfNeeded",
        mutations=[{"patchType": "JSONPatch", "jsonPatch": {"expression": p}} for p in patches],
    )
    binding = manifest(_API, "MutatingAdmissionPolicyBinding", name, policyName=name)
    if parameter:
        policy["spec"]["paramKind"] = {key: parameter[key] for key in ("apiVersion", "kind")}
        reference = {"name": parameter["metadata"]["name"], "parameterNotFoundAction": "Allow"}
        binding["spec"]["paramRef"] = reference
    return [policy, binding]
