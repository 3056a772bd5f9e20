"""What a pod with GPUs gets unasked: NCCL's settings, a name, IMEX and, for a label, the rails."""

from collections.abc import Iterator

from aifactory_iac.common.trees import Tree
from aifactory_iac.intent.kubernetes import manifest
from aifactory_iac.intent.kubernetes.admission import (
    GPU,
    Cel,
    add,
    append_to_containers,
    append_to_pod,
    has_item,
    limit_of,
    literal,
    pod_policy,
    set_metadata,
)
from aifactory_iac.intent.kubernetes.rails import rail_networks, rail_resources
from aifactory_iac.intent.nodes import job_environment
from aifactory_iac.plan import Plan
from aifactory_iac.site import ComputeGroup

RAILS = "aifactory/rails"
JOBS = "gpu-jobs"
"""The subdomain of an Indexed Job's pods, and their Service."""
_JOBS_LABEL = "aifactory/subdomain"
NETWORKS = "k8s.v1.cni.cncf.io/networks"
_VOLUME, _FOLDER = "aifactory-settings", "/etc/aifactory"
_INTERFACE = "NCCL_SOCKET_IFNAME"
_CHANNEL = "imex-channel"

_HAS_GPUS = f'{limit_of("c", GPU)} != "0"'
_IS_GPU_POD = f"object.spec.containers.exists(c, {_HAS_GPUS})"
_HAS_CLAIMS = "has(object.spec.resourceClaims)"


def policies(plan: Plan, compute: ComputeGroup) -> Iterator[tuple[str, list[Tree]]]:
    yield "nccl", _settings(plan, compute)
    yield "job-names", _job_names()
    if plan.rails[plan.compute_groups[0].name]:
        yield "rails", _rails(plan, compute)
    if compute.has_nvlink_racks:
        yield "imex", _imex(compute)


def namespace_objects(compute: ComputeGroup) -> Iterator[tuple[str, Tree]]:
    """What each namespace with multi-node jobs needs once."""
    # Ranks must find each other before any of them is ready.
    spec = {"clusterIP": "None", "publishNotReadyAddresses": True, "selector": {_JOBS_LABEL: JOBS}}
    yield "job-names", manifest("v1", "Service", JOBS) | {"spec": spec}
    if compute.has_nvlink_racks:
        yield "imex", _compute_domain()


def _settings(plan: Plan, compute: ComputeGroup) -> list[Tree]:
    """As files where a library reads one, so that a user's variable wins wherever it was set.

    The files are the pod's own annotations, since a ConfigMap serves only its namespace.
    """
    settings = job_environment(plan, compute, in_pod=True)
    on_host = settings | {_INTERFACE: job_environment(plan, compute)[_INTERFACE]}
    usual, shared = (literal(_lines(own, "NCCL_")) for own in (settings, on_host))
    nccl = f"object.spec.?hostNetwork.orValue(false) ? {shared} : {usual}"
    ucx = _lines(settings, "UCX_")
    if compute.has_nvlink_racks:
        # Without an IMEX channel NCCL fails, even on one tray, unless it is told to do without.
        nccl = f'({nccl}) + ({_HAS_CLAIMS} ? "" : "NCCL_MNNVL_ENABLE=0\\n")'
    files = {"nccl.conf": Cel(nccl)} | ({"ucx.conf": ucx} if ucx else {})
    items = [
        {"path": name, "fieldRef": {"fieldPath": f"metadata.annotations['aifactory/{name}']"}}
        for name in files
    ]
    volume = {"name": _VOLUME, "downwardAPI": {"items": items}}
    mounts = [{"name": _VOLUME, "mountPath": "/etc/nccl.conf", "subPath": "nccl.conf"}]
    variables = {k: v for k, v in settings.items() if not k.startswith(("NCCL_", "UCX_"))}
    if ucx:
        mounts.append({"name": _VOLUME, "mountPath": f"{_FOLDER}/ucx.conf", "subPath": "ucx.conf"})
        variables["UCX_CONFIG_DIR"] = _FOLDER
    patches = [
        *(set_metadata("annotations", f"aifactory/{name}", text) for name, text in files.items()),
        append_to_pod("volumes", volume, unless=f'x.name == "{_VOLUME}"'),
        *(append_to_containers("volumeMounts", m, unless=_covers(m["mountPath"])) for m in mounts),
        *(
            append_to_containers(
                "env", {"name": name, "value": value}, unless=f'x.name == "{name}"'
            )
            for name, value in variables.items()
        ),
    ]
    return pod_policy("aifactory-nccl", {"has-gpus": f"{_IS_GPU_POD} || {_HAS_CLAIMS}"}, patches)


def _lines(settings: dict[str, str], prefix: str) -> str:
    return "".join(f"{key}={value}\n" for key, value in settings.items() if key.startswith(prefix))


def _covers(path: str) -> str:
    """Whether a user's own mount is at that path, or above it."""
    return f'"{path}/".startsWith(x.mountPath + (x.mountPath.endsWith("/") ? "" : "/"))'


def _job_names() -> list[Tree]:
    index = '"batch.kubernetes.io/job-completion-index"'
    when = {
        "has-gpus": _IS_GPU_POD,
        "is-indexed": f"object.metadata.?annotations[?{index}].hasValue()",
        "has-no-subdomain": "!has(object.spec.subdomain)",
    }
    patches = set_metadata("labels", _JOBS_LABEL, JOBS), f"[{add('/spec/subdomain', JOBS)}]"
    return pod_policy("aifactory-job-names", when, patches)


def _rails(plan: Plan, compute: ComputeGroup) -> list[Tree]:
    """Only when asked, since a rail serves one pod of a node at a time."""
    label = f'object.metadata.?labels[?"{RAILS}"].orValue("")'
    networks = literal(rail_networks(plan, compute, "@POD@"))
    when = {
        "has-gpus": _IS_GPU_POD,
        "asks": f'{label}.matches("^pod[0-9]+$")'
        if compute.rails_are_bridged
        else f'{label} == "all"',
        "names-no-network": f'!object.metadata.?annotations[?"{NETWORKS}"].hasValue()',
    }
    first = f"object.spec.containers.map(c, {_HAS_GPUS}).indexOf(true)"
    limits = (
        f'"/spec/containers/" + string({first}) + "/resources/limits/" + jsonpatch.escapeKey(r)'
    )
    patches = (
        set_metadata("annotations", NETWORKS, Cel(networks.replace("@POD@", f'" + {label} + "'))),
        f"{literal(rail_resources(plan, compute))}.map(r,\n{add(Cel(limits), '1')})",
    )
    return pod_policy("aifactory-rails", when, patches)


def _compute_domain() -> Tree:
    """With no number of nodes it follows its pods: over any racks, however full they are."""
    channel = {"resourceClaimTemplate": {"name": _CHANNEL}}
    return manifest(
        "resource.nvidia.com/v1beta1", "ComputeDomain", JOBS, numNodes=0, channel=channel
    )


def _imex(compute: ComputeGroup) -> list[Tree]:
    """A node has one channel to give, so it goes to a pod that takes all of the node's GPUs."""
    declines = has_item("c", "env", 'x.name == "NCCL_MNNVL_ENABLE" && x.?value.orValue("") == "0"')
    has_all = f'{limit_of("c", GPU)} == "{compute.server.gpus}"'
    when = {
        "takes-a-node": f"object.spec.containers.exists(c, {has_all} && !{declines})",
        "claims-nothing": f"!{_HAS_CLAIMS}",
    }
    template = Cel("params.spec.channel.resourceClaimTemplate.name")
    claim = {"name": _CHANNEL, "resourceClaimTemplateName": template}
    use = add(Cel('"/spec/containers/" + string(i) + "/resources/claims"'), [{"name": _CHANNEL}])
    patches = (
        f"[{add('/spec/resourceClaims', [claim])}]",
        f"object.spec.containers.transformList(i, c, {has_all},\n{use})",
    )
    return pod_policy("aifactory-imex", when, patches, _compute_domain())
