"""The site's own NVUE: which switches it is for, and what it may not hold."""

import re
from collections.abc import Iterator

from aifactory_iac.errors import KeyPath, quoted, suggest
from aifactory_iac.intent.tree import Tree, at
from aifactory_iac.nvue_secrets import PREFIX, is_reference, is_secret
from aifactory_iac.plan import Device, Plan
from aifactory_iac.plan.upkeep import entries_for, roles_of
from aifactory_iac.site import Site
from aifactory_iac.site.access import WRITE_A_REFERENCE

Override = tuple[KeyPath, Tree]

# The few settings whose members have an order.
_LISTS = ("order", "ciphers", "macs", "-algorithms")


def overrides_for(site: Site, switch: Device) -> Iterator[Override]:
    """From the most general to the switch's own, so that the closest one wins."""
    entries = entries_for(switch, "nvue", site.nvue.roles, site.nvue.switches)
    return ((key, _with_one_state(tree)) for key, tree in entries)


def _with_one_state(tree: Tree) -> Tree:
    """NVUE writes a link's state as a set of one, so `down` takes the place of `up`."""
    for name in at(tree, "interface"):
        if (state := at(tree, "interface", name, "link", "state")) in ({"up": {}}, {"down": {}}):
            own = tree["interface"][name]
            link = own["link"] | {"state": {"up": None, "down": None} | state}
            tree = tree | {"interface": tree["interface"] | {name: own | {"link": link}}}
    return tree


def all_overrides(site: Site) -> Iterator[Override]:
    """Without the values that are references: until they are resolved, they have no type."""
    return ((key, _known(tree)) for key, tree in _as_written(site))


def _known(tree: Tree) -> Tree:
    return {
        key: _known(value) if isinstance(value, dict) else value
        for key, value in tree.items()
        if not is_reference(value)
    }


def _as_written(site: Site) -> Iterator[Override]:
    for section, trees in (("roles", site.nvue.roles), ("switches", site.nvue.switches)):
        yield from ((("nvue", section, name), tree) for name, tree in trees.items())


def check_overrides(plan: Plan) -> None:
    """Refuse an override that names nothing, or that would put a secret in a generated file."""
    site = plan.site
    if not any(all_overrides(site)):
        return
    used = {key for switch in plan.ethernet_switches for key, _ in overrides_for(site, switch)}
    for key, tree in _as_written(site):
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


def leaves(tree: Tree, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], object]]:
    for key, value in tree.items():
        if isinstance(value, dict) and value:
            yield from leaves(value, (*path, key))
        else:
            yield (*path, key), value
