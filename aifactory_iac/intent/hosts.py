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
    """By host. A large site has 130,000, so what they share belongs in `site_variables`."""
