"""The Ansible inventory: a file for each pod, so that one pod can be loaded alone.

A pod's file keeps to the part of YAML that is JSON, which Ansible reads three times as fast.
"""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import yaml

from aifactory_iac.common.trees import Tree
from aifactory_iac.intent.hosts import Host
from aifactory_iac.intent.inventory import CORE_GROUPS, hosts, site_variables
from aifactory_iac.outputs.files import File
from aifactory_iac.outputs.yaml_text import HEADING, dump
from aifactory_iac.plan import Plan

Groups = dict[str, dict[str, Tree]]
"""Each group's hosts. A host's variables stand once, in its first group."""

_FOLDER = "ansible/inventory"
# The name sorts first in `group_vars/all/`, so that the user's own files there win.
_VARIABLES = f"{_FOLDER}/group_vars/all/00-aifactory.yml"


class Inventory(NamedTuple):
    variables: Tree
    pods: dict[int, Groups]


def files(plan: Plan) -> Iterator[File]:
    variables, pods = inventory_of(plan)
    yield File(_VARIABLES, HEADING + dump(variables))
    for pod, groups in pods.items():
        yield File(f"{_FOLDER}/pod{pod:02}.yml", inventory_text(groups))


def inventory_of(plan: Plan) -> Inventory:
    pods: dict[int, list[Host]] = defaultdict(list)
    for host in hosts(plan):
        pods[host.pod].append(host)
    return Inventory(site_variables(plan), {pod: grouped(pods[pod]) for pod in sorted(pods)})


def read_variables(out: Path) -> Tree:
    """The site's, as `build` wrote them to `out`. Empty if they are missing or damaged."""
    try:
        return dict(yaml.safe_load((out / _VARIABLES).read_bytes()))
    except (OSError, ValueError, TypeError, yaml.YAMLError):
        return {}


def read_inventory(out: Path, fingerprint: str, wanted: Collection[int] = ()) -> Inventory | None:
    """What `build` wrote to `out`, unless that is missing, damaged, or for another site file."""
    try:
        variables = read_variables(out)
        if variables["aifactory_fingerprint"] != fingerprint:
            return None
        found = {int(file.stem[3:]): file for file in out.glob(f"{_FOLDER}/pod[0-9]*[0-9].yml")}
        pods: dict[int, Groups] = {}
        for pod in sorted(found.keys() & (wanted or found)):
            children = json.loads(found[pod].read_bytes())["all"]["children"]
            pods[pod] = {name: group["hosts"] for name, group in children.items()}
    except (OSError, ValueError, LookupError, TypeError):
        return None
    return Inventory(variables, pods) if found else None


def grouped(members: Iterable[Host]) -> Groups:
    groups: Groups = defaultdict(dict)
    for host in members:
        first, *others = host.groups
        groups[first][host.name] = host.variables
        for group in others:
            groups[group][host.name] = {}
    order = [*CORE_GROUPS, *sorted(groups.keys() - set(CORE_GROUPS))]
    return {name: groups[name] for name in order}


def inventory_text(groups: Groups) -> str:
    """One host to a line, so that a review shows which hosts a change touches."""
    sections = []
    for group, members in groups.items():
        lines = (f'\n    "{name}": {json.dumps(v) if v else "{}"}' for name, v in members.items())
        sections.append(f'  "{group}": {{"hosts": {{{",".join(lines)}\n  }}}}')
    return '{"all": {"children": {\n' + ",\n".join(sections) + "\n}}}\n"
