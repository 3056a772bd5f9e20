"""Who gets the adapters' Spectrum-X profile in this run."""

from collections.abc import Callable, Mapping
from typing import Any

from aifactory_iac.drivers.rollout.nic_operator import (
    PROFILE,
    Limit,
    Manifest,
    Worker,
    plan_rollout,
)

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
  template:
    description: The generated C(NicConfigurationTemplate).
    type: dict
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
    new, profiles, adapters = set(state["new"]), state["profiles"], state["adapters"]
    workers = [
        Worker(name, name in new, profiles.get(name, ""), adapters.get(name, ()))
        for name in (node["metadata"]["name"] for node in nodes)
    ]
    in_force: Limit = int(text) if (text := state["at_once"]).isdigit() else text
    rollout = plan_rollout(dict(state["template"]), workers, set(state["named"]), in_force)
    return rollout._asdict() | {"nodes": [_labelled(node, rollout.profiles) for node in nodes]}


def _labelled(node: Manifest, profiles: Mapping[str, str]) -> Manifest:
    metadata = node["metadata"]
    own = {PROFILE: profiles[metadata["name"]]} if metadata["name"] in profiles else {}
    return {**node, "metadata": {**metadata, "labels": {**metadata["labels"], **own}}}


class FilterModule:
    def filters(self) -> dict[str, Callable[..., dict[str, Any]]]:
        return {"spectrum_x_rollout": spectrum_x_rollout}
