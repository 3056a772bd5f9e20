"""What a pod with GPUs gets unasked: a group, NCCL's settings, a name, IMEX and the rails."""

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
    set_entry,
    set_metadata,
)
from aifactory_iac.intent.kubernetes.pools import GROUP, NodePool, gpu_pools
from aifactory_iac.intent.kubernetes.rails import rail_networks, rail_resources
from aifactory_iac.intent.nodes import job_environment
from aifactory_iac.plan import Plan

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
_USES_GPUS = f"{_IS_GPU_POD} || {_HAS_CLAIMS}"
_SELECTED = f'object.spec.?nodeSelector[?"{GROUP}"]'
_TERMS = (
    "object.spec.?affinity.?nodeAffinity.?requiredDuringSchedulingIgnoredDuringExecution"
    ".?nodeSelectorTerms.orValue([])"
)


def policies(plan: Plan) -> Iterator[tuple[str, list[Tree]]]:
    if not (pools := gpu_pools(plan)):
        return
    yield "job-names", _job_names()
    if len(pools) > 1:
        yield "group", _default_group(pools[0])
    for pool in pools:
        in_pool = _conditions(pool, pools)
        yield pool.named("nccl"), _settings(plan, pool, in_pool)
        if pool.compute.rails:
            yield pool.named("rails"), _rails(plan, pool, in_pool)
        if pool.compute.has_nvlink_racks:
            yield pool.named("imex"), _imex(pool, in_pool)


def namespace_objects(plan: Plan) -> Iterator[tuple[str, Tree]]:
    """What each namespace with multi-node jobs needs once."""
    # Ranks must find each other before any of them is ready.
    spec = {"clusterIP": "None", "publishNotReadyAddresses": True, "selector": {_JOBS_LABEL: JOBS}}
    yield "job-names", manifest("v1", "Service", JOBS) | {"spec": spec}
    for pool in gpu_pools(plan):
        if pool.compute.has_nvlink_racks:
            yield pool.named("imex"), _compute_domain(pool)


def _default_group(pool: NodePool) -> list[Tree]:
    """Each pod of a job is placed alone, so those that name no group must all get the same."""
    names_one = has_item("t", "matchExpressions", f'x.key == "{GROUP}"')
    is_daemon = has_item("object.metadata", "ownerReferences", 'x.kind == "DaemonSet"')
    when = {
        "has-gpus": _USES_GPUS,
        "names-no-group": f"!{_SELECTED}.hasValue() && !{_TERMS}.exists(t, {names_one})",
        "has-no-node": 'object.spec.?nodeName.orValue("") == ""',
        "is-no-daemon": f"!{is_daemon}",
    }
    return pod_policy("aifactory-group", when, [set_entry("spec", "nodeSelector", GROUP, pool.id)])


def _conditions(pool: NodePool, pools: list[NodePool]) -> dict[str, str]:
    """The first pool has each pod that no other has, whether `_default_group` has run or not."""
    if pool is not pools[0]:
        return {"in-group": _asks_for(pool)}
    return {f"not-in-{other.id}": f"!({_asks_for(other)})" for other in pools[1:]}


def _asks_for(pool: NodePool) -> str:
    """By its node selector, or by every term of its node affinity."""
    test = f'x.key == "{GROUP}" && x.operator == "In" && x.values == ["{pool.id}"]'
    in_every_term = f"{_TERMS}.all(t, {has_item('t', 'matchExpressions', test)})"
    return f'{_SELECTED}.orValue("") == "{pool.id}" || size({_TERMS}) > 0 && {in_every_term}'


def _settings(plan: Plan, pool: NodePool, in_pool: dict[str, str]) -> list[Tree]:
    """As files where a library reads one, so that a user's variable wins wherever it was set.

    The files are the pod's own annotations, since a ConfigMap serves only its namespace.
    """
    compute = pool.compute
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
    return pod_policy(pool.named("aifactory-nccl"), {"has-gpus": _USES_GPUS} | in_pool, patches)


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


def _rails(plan: Plan, pool: NodePool, in_pool: dict[str, str]) -> list[Tree]:
    """Only when asked, since a rail serves one pod of a node at a time."""
    compute = pool.compute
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
    return pod_policy(pool.named("aifactory-rails"), when | in_pool, patches)


def _compute_domain(pool: NodePool) -> Tree:
    """With no number of nodes it follows its pods: over any racks, however full they are."""
    channel = {"resourceClaimTemplate": {"name": pool.named(_CHANNEL)}}
    return manifest(
        "resource.nvidia.com/v1beta1",
        "ComputeDomain",
        pool.named(JOBS),
        numNodes=0,
        channel=channel,
    )


def _imex(pool: NodePool, in_pool: dict[str, str]) -> list[Tree]:
    """A node has one channel to give, so it goes to a pod that takes all of the node's GPUs."""
    declines = has_item("c", "env", 'x.name == "NCCL_MNNVL_ENABLE" && x.?value.orValue("") == "0"')
    has_all = f'{limit_of("c", GPU)} == "{pool.compute.server.gpus}"'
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
    return pod_policy(pool.named("aifactory-imex"), when | in_pool, patches, _compute_domain(pool))
