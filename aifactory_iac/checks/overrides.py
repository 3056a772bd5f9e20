"""All that can be wrong with the site's own NVUE as it is written."""

import re

from aifactory_iac.checks.nvue_schema import check_against_schema
from aifactory_iac.common.errors import KeyPath, quoted, suggest
from aifactory_iac.common.secrets import PREFIX, is_reference, is_secret
from aifactory_iac.common.trees import has, leaves, merged
from aifactory_iac.intent.nvue import generated
from aifactory_iac.intent.nvue.overrides import all_overrides, overrides_for, written_overrides
from aifactory_iac.plan import Plan
from aifactory_iac.plan.releases import roles_of
from aifactory_iac.site import Site
from aifactory_iac.site.sections.access import WRITE_A_REFERENCE

# The few settings whose members have an order.
_LISTS = ("order", "ciphers", "macs", "-algorithms")


def check_overrides(plan: Plan) -> None:
    """Raises `InputError`."""
    _check_names_and_secrets(plan)
    _check_removals(plan)
    check_against_schema(plan.site, plan.ethernet_switches)


def _check_names_and_secrets(plan: Plan) -> None:
    """Refuse an override that names nothing, or that would put a secret in a generated file."""
    site = plan.site
    if not any(all_overrides(site)):
        return
    used = {key for switch in plan.ethernet_switches for key, _ in overrides_for(site, switch)}
    for key, tree in written_overrides(site):
        if key not in used:
            by_role = key[1] == "roles"
            names = (
                n for s in plan.ethernet_switches for n in (roles_of(s) if by_role else [s.name])
            )
            cause = (
                f"no Ethernet switch of this site {'has this role' if by_role else 'has this name'}"
            )
            raise site.error(key, cause, suggest(key[-1], dict.fromkeys(names)))
        for path, value in leaves(tree):
            if value is not None:
                _check_setting(site, key, path, value)


def _check_setting(site: Site, key: KeyPath, path: tuple[str, ...], value: object) -> None:
    for length, word in enumerate((*path, value)):
        if is_secret(path[:length]) and not is_reference(word):
            raise site.error((*key, *path[:length]), "this is a secret", WRITE_A_REFERENCE)
        if re.fullmatch(rf"{PREFIX}\S+", str(word)) and not is_reference(word):
            cause = "this starts like a reference to a secret, and is none"
            raise site.error((*key, *path[:length]), cause, WRITE_A_REFERENCE)
    if isinstance(value, list) and not (path[0] == "system" and path[-1].endswith(_LISTS)):
        remedy = "NVUE has no list here: write each member as `name: {}`."
        raise site.error((*key, *path), f"{quoted(value)} is of the wrong type", remedy)


def _check_removals(plan: Plan) -> None:
    site = plan.site
    idle = [
        (key, path)
        for key, override in all_overrides(site)
        for path, value in leaves(override)
        if value is None
    ]
    for switch in plan.ethernet_switches if idle else ():
        overrides = dict(overrides_for(site, switch))
        if any(key in overrides for key, _ in idle):
            tree = generated(plan, switch.name)
            for own, override in overrides.items():
                idle = [(k, p) for k, p in idle if k != own or not has(tree, p)]
                tree = merged(tree, override)
    if idle:
        key, path = idle[0]
        remedy = "Check its spelling against a generated config, or give it a value."
        raise site.error((*key, *path), "this would remove a setting that is not there", remedy)
