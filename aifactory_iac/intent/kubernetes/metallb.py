"""MetalLB's objects. Only the control plane is in the load balancers' subnet."""

from netaddr import IPRange

from aifactory_iac.common.trees import Tree
from aifactory_iac.intent.kubernetes import manifest
from aifactory_iac.intent.kubernetes.releases import METALLB

_ON_CONTROL_PLANE = "aifactory/pods-on-control-plane"


def load_balancer_objects(addresses: range) -> list[Tree]:
    api, name, namespace = "metallb.io/v1beta1", "in-band", METALLB.namespace
    span = str(IPRange(addresses[0], addresses[-1]))
    return [
        manifest(api, "IPAddressPool", name, namespace, addresses=[span]),
        manifest(
            api, "L2Advertisement", name, namespace, ipAddressPools=[name], interfaces=["bond0"]
        ),
    ]


def local_traffic_policy() -> list[Tree]:
    """MetalLB gives such a service an address, and says nothing when no speaker answers for it."""
    api, name = "admissionregistration.k8s.io/v1", "aifactory-local-traffic"
    services = {
        "apiGroups": [""],
        "apiVersions": ["v1"],
        "operations": ["CREATE", "UPDATE"],
        "resources": ["services"],
    }
    check = {
        "expression": (
            f"!({_is_local('object')})\n"
            f'|| object.metadata.?annotations[?"{_ON_CONTROL_PLANE}"].orValue("") == "true"\n'
            f"|| (oldObject != null && {_is_local('oldObject')})"
        ),
        "message": (
            "With externalTrafficPolicy: Local, nothing answers for this service unless its pods"
            " run on the control plane, where MetalLB's speakers are. Use Cluster, or put them"
            f' there and annotate the service {_ON_CONTROL_PLANE}: "true".'
        ),
    }
    return [
        manifest(
            api,
            "ValidatingAdmissionPolicy",
            name,
            matchConstraints={"resourceRules": [services]},
            validations=[check],
        ),
        manifest(
            api,
            "ValidatingAdmissionPolicyBinding",
            name,
            policyName=name,
            validationActions=["Deny"],
        ),
    ]


def _is_local(service: str) -> str:
    return (
        f'{service}.spec.type == "LoadBalancer" && !has({service}.spec.loadBalancerClass)'
        f' && {service}.spec.externalTrafficPolicy == "Local"'
    )
