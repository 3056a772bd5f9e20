"""A host of the Ansible inventory, and what one feature adds to the inventory."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

from aifactory_iac.common.trees import Tree


class Host(NamedTuple):
    name: str
    pod: int
    groups: tuple[str, ...]
    variables: Tree


class InventoryVars(NamedTuple):
    site_variables: Mapping[str, object] = MappingProxyType({})
    groups: Mapping[str, list[str]] = MappingProxyType({})
    """By group, the names of its hosts."""
    host_variables: Mapping[str, Tree] = MappingProxyType({})
    """By host. A large site has 130,000, so what they share belongs in the site's or a group's."""
    group_variables: Mapping[str, Tree] = MappingProxyType({})
    """By inventory group. None of these may be among the site's, which Ansible would prefer."""


def compute_group_name(compute: str) -> str:
    """The inventory group of all that belongs to a compute group."""
    return f"compute_{compute.replace('-', '_')}"


def for_compute(compute: str, variables: Tree) -> InventoryVars:
    return InventoryVars(group_variables={compute_group_name(compute): variables})
