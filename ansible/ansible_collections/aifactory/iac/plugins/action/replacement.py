"""Finds the hosts that make up the one device that is named."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path

from ansible.errors import AnsibleActionFail
from ansible_collections.aifactory.iac.plugins.modules.replacement import DOCUMENTATION
from ansible_collections.aifactory.iac.plugins.plugin_utils.controller_action import (
    ControllerAction,
    Variables,
    argument_spec,
)

from aifactory_iac.common.errors import InputError, quoted, suggest

_KINDS = ("switches", "nodes", "nvlink_switches")
_TRAYS_BMCS = ("node_bmcs", "nvlink_switch_bmcs")


class ActionModule(ControllerAction):
    spec = argument_spec(DOCUMENTATION)

    def act(self, arguments: Variables, variables: Variables) -> Variables:
        name, groups = _one_name(arguments["name"]), variables["groups"]
        if variables.get("ansible_limit"):
            raise AnsibleActionFail("replace_device chooses the hosts. Leave --limit out.")
        parts = [
            host
            for host in (*groups["bmcs"], *groups["dpus"], *groups.get("dpu_arms", ()))
            if host.startswith(f"{name}-")
            and variables["hostvars"][host]["aifactory_device"] == name
        ]
        # A lab's inventory has a server's controllers, but not the server.
        is_tray = any(set(parts).intersection(groups.get(group, ())) for group in _TRAYS_BMCS)
        if not (is_tray or any(name in groups[kind] for kind in _KINDS)):
            raise AnsibleActionFail(_refusal(name, variables, is_known=bool(parts)))
        hearers = set() if name in groups["switches"] else set(_ends(name, arguments["cables"]))
        return {
            "changed": False,
            "device": name,
            "hosts": [name] * (name in groups["all"]) + parts,
            "neighbours": sorted(hearers.intersection(groups["switches"])),
        }


def _one_name(given: object) -> str:
    words = given if isinstance(given, list) else re.findall(r"[^\s,:]+", str(given or ""))
    if not words:
        raise AnsibleActionFail("Name the switch or tray, with -e replace_device=NAME.")
    if len(words) > 1 or "*" in str(words[0]):
        raise AnsibleActionFail("replace_device takes one name. Run the playbook once for each.")
    return str(words[0])


def _refusal(name: str, variables: Variables, *, is_known: bool) -> str:
    groups = variables["groups"]
    if name in (*groups["bmcs"], *groups["dpus"], *groups.get("dpu_arms", ())):
        return f"{name} is a part. Name {variables['hostvars'][name]['aifactory_device']}."
    if is_known or name in groups["all"]:
        return f"{name} is not an Ethernet switch, a node or an NVLink switch tray."
    names = [host for kind in _KINDS for host in groups[kind]]
    return f"The inventory has no device {quoted(name)}. {suggest(name, names)}"


def _ends(device: str, cables: str) -> Iterator[str]:
    try:
        with Path(cables).open(encoding="utf-8-sig", newline="") as rows:
            for row in csv.DictReader(rows):
                if device in (ends := (row["a_device"], row["b_device"])):
                    yield from ends
    except OSError as error:
        cause = f"cannot be read: {error.strerror}"
        raise InputError(cause, "Run `aifactory build`.", file=Path(cables)) from None
