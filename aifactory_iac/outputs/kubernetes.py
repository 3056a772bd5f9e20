"""`kubernetes/`: manifests at the top, and in subfolders what `kubectl apply -f` must not read."""

from collections.abc import Iterable, Iterator

import yaml

from aifactory_iac.common.trees import Tree
from aifactory_iac.intent.kubernetes import pod_defaults, spectrum_x
from aifactory_iac.intent.kubernetes.metallb import load_balancer_objects, local_traffic_policy
from aifactory_iac.intent.kubernetes.nodes import nodes
from aifactory_iac.intent.kubernetes.pools import rail_pools
from aifactory_iac.intent.kubernetes.rails import rail_objects
from aifactory_iac.intent.kubernetes.releases import kubeadm_config, releases
from aifactory_iac.intent.nodes import is_spectrum_x
from aifactory_iac.outputs.files import File
from aifactory_iac.outputs.yaml_text import HEADING, dump, dump_readable
from aifactory_iac.plan import Plan

_ALLOCATION = '  - {{nodeName: "{nodeName}", prefix: {prefix}, gateway: {gateway}}}\n'


def files(plan: Plan) -> Iterator[File]:
    if not (cluster := plan.kubernetes):
        return
    if labelled := list(map(dump, nodes(plan))):
        yield _file("nodes", labelled)
    for name, objects in rail_objects(plan):
        yield _file(name, map(_text, objects))
    yield _file("kubeadm/cluster", map(_text, kubeadm_config(plan.slug, cluster)))
    if cluster.load_balancers:
        addresses = load_balancer_objects(cluster.load_balancers)
        yield _file("metallb/pool", map(_text, addresses))
        yield _file("metallb/local-traffic", map(dump_readable, local_traffic_policy()))
    for name, objects in pod_defaults.policies(plan):
        yield _file(f"admission/{name}", map(dump_readable, objects))
    for name, document in pod_defaults.namespace_objects(plan):
        yield _file(f"namespaced/{name}", [_text(document)])
    if adaptive := [pool for pool in rail_pools(plan) if is_spectrum_x(plan, pool.compute)]:
        yield _file("spectrum-x/nic-cluster-policy", [_text(spectrum_x.cluster_policy(plan))])
        yield _file("spectrum-x/maintenance", [_text(spectrum_x.maintenance_limit())])
        for pool in adaptive:
            yield _file(pool.named("spectrum-x/template"), [_text(spectrum_x.template(plan, pool))])
        yield _file("helm/network-operator-spectrum-x", [dump(spectrum_x.helm_values())])
    wanted = dict(releases(plan, cluster))
    yield _file("helm/releases", [dump([release._asdict() for release in wanted])])
    for release, values in wanted.items():
        yield _file(f"helm/{release.name}", [dump(values)])


def _file(name: str, documents: Iterable[str]) -> File:
    return File(f"kubernetes/{name}.yaml", HEADING + "---\n".join(documents))


def _text(document: Tree) -> str:
    if document["kind"] != "CIDRPool":
        return yaml.safe_dump(document, sort_keys=False, width=1 << 16)
    # One line a node, which PyYAML would take a minute over on a large site.
    spec = dict(document["spec"])
    lines = map(_ALLOCATION.format_map, spec.pop("staticAllocations"))
    head = yaml.safe_dump(document | {"spec": spec}, sort_keys=False)
    return f"{head}  staticAllocations:\n{''.join(lines)}"
