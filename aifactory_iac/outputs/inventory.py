"""The Ansible inventory: a file for each pod, so that one pod can be loaded alone.

A pod's file keeps to the part of YAML that is JSON, which Ansible reads three times as fast.
It also holds the variables of its compute groups. There they rank below every file in
`group_vars/`, so that the user's own win, whichever group they are set for.
"""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import msgspec
import yaml

from aifactory_iac.common.trees import Tree
from aifactory_iac.intent.hosts import Host, compute_group_name
from aifactory_iac.intent.inventory import CORE_GROUPS, group_variables, hosts, site_variables
from aifactory_iac.outputs.files import File
from aifactory_iac.outputs.yaml_text import HEADING, dump
from aifactory_iac.plan import Plan
from aifactory_iac.readers.documents import LIBYAML

Groups = dict[str, dict[str, Tree]]
"""Each group's hosts. A host's variables stand once, in its first group."""

_FOLDER = "ansible/inventory"
# The name sorts first in `group_vars/all/`, so that the user's own files there win.
_VARIABLES = f"{_FOLDER}/group_vars/all/00-aifactory.yml"
# Ansible would rank the user's variables for `nodes` above those for `compute_*`, by their names.
_ABOVE_OTHER_GROUPS = {"ansible_group_priority": 2}


class Inventory(NamedTuple):
    variables: Tree
    pods: dict[int, Groups]
    group_variables: dict[str, Tree]


def files(plan: Plan, part: slice = slice(None)) -> Iterator[File]:
    """In two parts, since the first has the fingerprint, and so changes with every setting."""
    for own in [_variable_files, _pod_files][part]:
        yield from own(plan)


def _variable_files(plan: Plan) -> Iterator[File]:
    yield File(_VARIABLES, dump(site_variables(plan), HEADING))


def _pod_files(plan: Plan) -> Iterator[File]:
    _, pods, of_groups = inventory_of(plan)
    for pod, groups in pods.items():
        yield File(f"{_FOLDER}/pod{pod:02}.yml", inventory_text(groups, of_groups))


def inventory_of(plan: Plan) -> Inventory:
    pods: dict[int, list[Host]] = defaultdict(list)
    for host in hosts(plan):
        pods[host.pod].append(host)
    groups = {pod: grouped(pods[pod]) for pod in sorted(pods)}
    return Inventory(site_variables(plan), groups, variables_of_groups(plan))


def variables_of_groups(plan: Plan) -> dict[str, Tree]:
    """As an inventory has them: without those that `all` has."""
    site_wide = site_variables(plan)
    variables = {
        group: {name: value for name, value in own.items() if name not in site_wide}
        for group, own in group_variables(plan).items()
    }
    for compute in plan.compute_groups:
        variables[compute_group_name(compute.name)] |= _ABOVE_OTHER_GROUPS
    return {group: own for group, own in variables.items() if own}


def read_variables(out: Path) -> Tree:
    """The site's, as `build` wrote them to `out`. Empty if they are missing or damaged."""
    try:
        return dict(yaml.load((out / _VARIABLES).read_bytes(), LIBYAML))
    except (OSError, ValueError, TypeError, yaml.YAMLError):
        return {}


def ignored_variable_files(out: Path) -> list[Path]:
    folder = (out / _VARIABLES).parent
    files = (folder.with_suffix(suffix) for suffix in (".yml", ".yaml", ".json"))
    return [file for file in files if file.is_file()]


def read_inventory(out: Path, fingerprint: str, wanted: Collection[int] = ()) -> Inventory | None:
    """What `build` wrote to `out`, unless that is missing, damaged, or for another site file."""
    try:
        variables = read_variables(out)
        if variables["aifactory_fingerprint"] != fingerprint:
            return None
        found = {int(file.stem[3:]): file for file in out.glob(f"{_FOLDER}/pod[0-9]*[0-9].yml")}
        pods: dict[int, Groups] = {}
        of_groups: dict[str, Tree] = {}
        for pod in sorted(found.keys() & (wanted or found)):
            children = json.loads(found[pod].read_bytes())["all"]["children"]
            pods[pod] = {name: group["hosts"] for name, group in children.items()}
            of_groups |= {name: own["vars"] for name, own in children.items() if "vars" in own}
    except (OSError, ValueError, LookupError, TypeError):
        return None
    return Inventory(variables, pods, of_groups) if found else None


def grouped(members: Iterable[Host]) -> Groups:
    groups: Groups = defaultdict(dict)
    for name, _, own, variables in members:
        for group in own:
            groups[group][name] = {}
        groups[own[0]][name] = variables
    order = [*CORE_GROUPS, *sorted(groups.keys() - set(CORE_GROUPS))]
    return {name: groups[name] for name in order}


def inventory_text(groups: Groups, variables: Mapping[str, Tree]) -> str:
    """One host to a line, so that a review shows which hosts a change touches."""
    sections = []
    for group, members in groups.items():
        lines = [f'\n    "{name}": {_line(v) if v else "{}"}' for name, v in members.items()]
        own = _variables_text(variables[group]) if group in variables else ""
        sections.append(f'  "{group}": {{{own}"hosts": {{{",".join(lines)}\n  }}}}')
    return '{"all": {"children": {\n' + ",\n".join(sections) + "\n}}}\n"


def _line(variables: Tree) -> str:
    """As `json.dumps` writes it. For ASCII, msgspec does the same in a third of the time."""
    line = msgspec.json.format(msgspec.json.encode(variables), indent=0).decode()
    return line if line.isascii() else json.dumps(variables)


def _variables_text(variables: Tree) -> str:
    lines = (f'\n    "{name}": {json.dumps(value)}' for name, value in variables.items())
    return f'"vars": {{{",".join(lines)}\n  }}, '
