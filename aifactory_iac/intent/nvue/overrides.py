"""The site's own NVUE: which switches it is for, and what it may not hold."""

from collections.abc import Iterator

from aifactory_iac.common.errors import KeyPath
from aifactory_iac.common.secrets import is_reference
from aifactory_iac.common.trees import Tree, at
from aifactory_iac.plan import Device
from aifactory_iac.plan.releases import entries_for
from aifactory_iac.site import Site

Override = tuple[KeyPath, Tree]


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
    return ((key, _known(tree)) for key, tree in written_overrides(site))


def _known(tree: Tree) -> Tree:
    return {
        key: _known(value) if isinstance(value, dict) else value
        for key, value in tree.items()
        if not is_reference(value)
    }


def written_overrides(site: Site) -> Iterator[Override]:
    for section, trees in (("roles", site.nvue.roles), ("switches", site.nvue.switches)):
        yield from ((("nvue", section, name), tree) for name, tree in trees.items())
