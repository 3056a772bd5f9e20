"""The hosts of a site file."""

import gc
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleParserError
from ansible.plugins.inventory import BaseInventoryPlugin
from ansible.template import trust_as_template

import aifactory_iac
from aifactory_iac.checks.validation import require_valid
from aifactory_iac.intent.inventory import BESIDE_INVENTORY
from aifactory_iac.outputs.folder.freshness import fingerprint_of
from aifactory_iac.outputs.inventory import Inventory, inventory_of, read_inventory

DOCUMENTATION = """
name: site
short_description: The hosts of an aifactory site file
version_added: 0.2.0
author: The aifactory project
description:
  - Gives the hosts, groups and variables of the static inventory that C(aifactory build) writes,
    many times faster than Ansible reads those files.
  - The source is a YAML file with the options below. If this plugin is enabled ahead of C(yaml),
    the site file itself can be the source too.
  - If the output folder was built from another version of the site file, the site is planned
    anew, with a warning, and a task that uses a generated file fails until the next build.
options:
  plugin:
    description: Marks the file as this plugin's.
    choices: [aifactory.iac.site]
  site:
    description: The site file, from the folder of the source.
    type: str
    default: site.yaml
  generated:
    description: The output folder, if it is not C(generated) beside the site file.
    type: str
  pods:
    description: Only these pods. Shared equipment is pod 0.
    type: list
    elements: int
    default: []
"""

EXAMPLES = """
plugin: aifactory.iac.site
site: site.yaml
pods: [1]
"""

_OPTIONS = {"plugin", "site", "generated", "pods"}
_NOT_BUILT = "{{ undef(hint='The output is older than the site file. Run `aifactory build`.') }}"
_PATHS = ("aifactory_config", "aifactory_generated")


class InventoryModule(BaseInventoryPlugin):
    NAME = "aifactory.iac.site"

    def verify_file(self, path: str) -> bool:
        if not (path.endswith((".yml", ".yaml")) and Path(path).is_file()):
            return False
        text = Path(path).read_bytes()
        return self.NAME.encode() in text or b"\narchitecture:" in b"\n" + text

    def parse(self, inventory: Any, loader: Any, path: str, cache: bool = True) -> None:
        super().parse(inventory, loader, path, cache)
        site, generated, pods = self._settings(Path(path).absolute())
        # The hosts are a million objects with no garbage among them.
        gc.disable()
        try:
            found, is_built = _read_or_plan(site, generated, pods)
            if not is_built:
                self.display.warning(f"{generated} does not match {site}. Run `aifactory build`.")
            if missing := sorted(set(pods) - found.pods.keys()):
                raise AnsibleParserError(f"{path}: pods: the site has no pod {missing[0]}.")
            self._add(found, pods, str(generated) if is_built else None)
        except aifactory_iac.AifactoryError as error:
            raise AnsibleParserError(str(error)) from None
        finally:
            gc.freeze()
            gc.enable()

    def _settings(self, source: Path) -> tuple[Path, Path, list[int]]:
        if self.NAME.encode() not in source.read_bytes():
            return source, source.parent / "generated", []
        if unknown := sorted(map(str, self._read_config_data(str(source)).keys() - _OPTIONS)):
            raise AnsibleParserError(f"{source}: {unknown[0]}: use site, generated or pods.")
        site = source.parent / (self.get_option("site") or "site.yaml")
        generated, pods = self.get_option("generated"), self.get_option("pods") or []
        if not all(str(pod).strip().isdecimal() for pod in pods):
            raise AnsibleParserError(f"{source}: pods: write numbers, such as [0, 1].")
        out = source.parent / generated if generated else site.parent / "generated"
        return site, out, list(map(int, pods))

    def _add(self, found: Inventory, pods: list[int], generated: str | None) -> None:
        inventory: Any = self.inventory
        not_built = trust_as_template(_NOT_BUILT)

        def located(variables: dict[str, Any]) -> dict[str, Any]:
            for key in variables.keys() & _PATHS:
                path = variables[key].replace(BESIDE_INVENTORY, generated or "")
                variables[key] = path if generated else not_built
            return variables

        for key, value in located(found.variables).items():
            inventory.set_variable("all", key, value)
        hosts, groups = inventory.hosts, inventory.groups
        for pod in pods or found.pods:
            for group_name, members in found.pods[pod].items():
                group = groups[inventory.add_group(group_name)]
                for key, value in found.group_variables.get(group_name, {}).items():
                    group.set_variable(key, value)
                for name, variables in members.items():
                    if name not in hosts:
                        inventory.add_host(name)
                    group.add_host(hosts[name])
                    hosts[name].vars.update(located(variables))


def _read_or_plan(file: Path, generated: Path, pods: list[int]) -> tuple[Inventory, bool]:
    site = aifactory_iac.load_site(file)
    if built := read_inventory(generated, fingerprint_of(site), pods):
        return built, True
    plan = aifactory_iac.plan_site(site)
    require_valid(plan)
    return inventory_of(plan), False
