"""The Ansible inventory: a file for each pod, so that one pod can be loaded alone."""

from collections import defaultdict
from collections.abc import Iterator

from aifactory_iac.emit.folder import File
from aifactory_iac.emit.yaml_text import HEADING, dump
from aifactory_iac.intent.hosts import CORE_GROUPS, Host, hosts, site_variables
from aifactory_iac.intent.tree import Tree
from aifactory_iac.plan import Plan

_FOLDER = "ansible/inventory"


def files(plan: Plan) -> Iterator[File]:
    # The name sorts first in `group_vars/all/`, so that the user's own files there win.
    yield File(f"{_FOLDER}/group_vars/all/00-aifactory.yml", HEADING + dump(site_variables(plan)))
    pods: dict[int, list[Host]] = defaultdict(list)
    for host in hosts(plan):
        pods[host.pod].append(host)
    for pod in sorted(pods):
        yield File(f"{_FOLDER}/pod{pod:02}.yml", HEADING + dump(_inventory(pods[pod])))


def _inventory(members: list[Host]) -> Tree:
    """A host's variables stand once, in its first group."""
    groups: dict[str, Tree] = defaultdict(dict)
    for host in members:
        first, *others = host.groups
        groups[first][host.name] = host.variables
        for group in others:
            groups[group][host.name] = {}
    order = [*CORE_GROUPS, *sorted(groups.keys() - set(CORE_GROUPS))]
    return {"all": {"children": {name: {"hosts": groups[name]} for name in order}}}
