"""Who gets the adapters' Spectrum-X profile in this run."""

from collections.abc import Callable, Mapping
from typing import Any

from aifactory_iac.drivers.rollout.nic_operator import (
    PROFILE,
    Limit,
    Manifest,
    Rollout,
    Worker,
    plan_rollout,
)

_WORKER = "aifactory/worker"

DOCUMENTATION = """
name: spectrum_x_rollout
short_description: The labels and templates that give Kubernetes workers the Spectrum-X profile
version_added: 0.3.0
author: The aifactory project
description:
  - The role C(kubernetes) uses it. A worker in service gets a new label only if it is named.
options:
  _input:
    description: The planned C(Node) objects of the workers that the cluster has.
    type: list
    elements: dict
    required: true
  templates:
    description: The generated C(NicConfigurationTemplate) of each compute group that has one.
    type: list
    elements: dict
  profiles:
    description: By node, the profile's label that it has now.
    type: dict
  new:
    description: The nodes that have never been in service.
    type: list
    elements: str
  adapters:
    description: By node, the PCI addresses of its rails.
    type: dict
  named:
    description: The nodes in service that may be drained and rebooted.
    type: list
    elements: str
  at_once:
    description: The limit in force, or an empty string.
    type: str
"""

EXAMPLES = """
rollout: "{{ nodes | aifactory.iac.spectrum_x_rollout(**state) }}"
"""

RETURN = """
_value:
  description: C(nodes), C(profiles), C(templates), C(waiting), C(unknown) and C(at_once).
  type: dict
"""


def spectrum_x_rollout(nodes: list[Manifest], **state: Any) -> dict[str, Any]:
    parts = [_of_one_group(dict(template), nodes, state) for template in state["templates"]]
    limits = [part.at_once for part in parts]
    rollout = Rollout(
        {name: label for part in parts for name, label in part.profiles.items()},
        [template for part in parts for template in part.templates],
        [name for part in parts for name in part.waiting],
        [name for part in parts for name in part.unknown],
        1 if 1 in limits else limits[0],
    )
    labels = state["profiles"] | rollout.profiles
    kept = {node["metadata"]["name"] for node in nodes} & labels.keys()
    profiles = {name: labels[name] for name in sorted(kept)}
    labelled = [_labelled(node, profiles) for node in nodes]
    return rollout._asdict() | {"profiles": profiles, "nodes": labelled}


def _of_one_group(template: Manifest, nodes: list[Manifest], state: Mapping[str, Any]) -> Rollout:
    """Other groups' workers get no label from it, but tell whether the cluster is in service."""
    mark = template["spec"]["nodeSelector"][PROFILE]
    marks = {node["metadata"]["name"]: node["metadata"]["labels"][_WORKER] for node in nodes}
    adapters = {name: state["adapters"].get(name, ()) for name in marks if marks[name] == mark}
    new, profiles = set(state["new"]), state["profiles"]
    workers = [
        Worker(name, name in new, profiles.get(name, ""), adapters.get(name, ())) for name in marks
    ]
    in_force: Limit = int(text) if (text := state["at_once"]).isdigit() else text
    rollout = plan_rollout(template, workers, set(state["named"]), in_force)
    return rollout._replace(
        profiles={name: label for name, label in rollout.profiles.items() if name in adapters},
        unknown=[name for name in rollout.unknown if name in adapters],
    )


def _labelled(node: Manifest, profiles: Mapping[str, str]) -> Manifest:
    metadata = node["metadata"]
    own = {PROFILE: profiles[metadata["name"]]} if metadata["name"] in profiles else {}
    return {**node, "metadata": {**metadata, "labels": {**metadata["labels"], **own}}}


class FilterModule:
    def filters(self) -> dict[str, Callable[..., dict[str, Any]]]:
        return {"spectrum_x_rollout": spectrum_x_rollout}
