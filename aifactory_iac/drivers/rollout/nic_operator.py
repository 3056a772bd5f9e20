"""Which workers NVIDIA's NIC Configuration Operator may drain and reboot, and how many at once.

A worker's label is a digest of its template. So another profile, or a card in another slot, is
another label, and reaches a worker in service only once the operator of the site names it.
"""

import hashlib
import json
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

PROFILE = "aifactory/spectrum-x"
_OF_A_NEW_CLUSTER, _IN_SERVICE = "10%", 1

Manifest = dict[str, Any]
Limit = int | str
"""A number of nodes, or a percentage."""


class Worker(NamedTuple):
    name: str
    is_new: bool
    """It has joined the role's own cluster, and has never had the role's labels."""
    profile: str
    """Its label, if it has one."""
    adapters: Sequence[str]
    """The PCI addresses of its rails, if all are known."""


class Rollout(NamedTuple):
    profiles: dict[str, str]
    """By worker, the label that it keeps or gets."""
    templates: list[Manifest]
    waiting: list[str]
    """In service, and not named."""
    unknown: list[str]
    """Without a label, and without the addresses to make a template from."""
    at_once: Limit


def plan_rollout(
    template: Manifest, workers: Sequence[Worker], named: Collection[str], at_once: Limit | None
) -> Rollout:
    """`at_once` is the limit in force. The first label also brings the operator to the cluster."""
    is_new_cluster = all(worker.is_new for worker in workers)
    has_operator = any(worker.profile or worker.name in named for worker in workers)
    layouts = {tuple(worker.adapters) for worker in workers if worker.adapters}
    wanted = {adapters: _for_layout(template, adapters) for adapters in layouts}
    profiles = {worker.name: worker.profile for worker in workers if worker.profile}
    waiting, unknown = [], []
    at_once = at_once or (_OF_A_NEW_CLUSTER if is_new_cluster else _IN_SERVICE)
    for name, is_new, profile, adapters in workers:
        if not adapters:
            unknown += [] if profile else [name]
        elif (label := _label(wanted[tuple(adapters)])) == profile:
            continue
        elif is_new and (is_new_cluster or has_operator):
            profiles[name] = label
        elif name in named:
            profiles[name], at_once = label, _IN_SERVICE
        else:
            waiting.append(name)
    in_use = set(profiles.values())
    templates = sorted((own for own in wanted.values() if _label(own) in in_use), key=_label)
    return Rollout(profiles, templates, waiting, unknown, at_once)


def _for_layout(template: Manifest, adapters: Sequence[str]) -> Manifest:
    spec = template["spec"]
    spec = spec | {"nicSelector": spec["nicSelector"] | {"pciAddresses": sorted(adapters)}}
    label = hashlib.sha256(json.dumps(spec, sort_keys=True).encode()).hexdigest()[:10]
    metadata = template["metadata"] | {"name": f"{template['metadata']['name']}-{label}"}
    return template | {"metadata": metadata, "spec": spec | {"nodeSelector": {PROFILE: label}}}


def _label(template: Manifest) -> str:
    return str(template["spec"]["nodeSelector"][PROFILE])
