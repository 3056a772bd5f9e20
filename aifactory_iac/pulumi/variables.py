"""What a program says to the roles, as `group_vars/` does under Ansible."""

from collections.abc import Mapping
from typing import NamedTuple, Self

import pulumi

from aifactory_iac.common.errors import quoted, suggest
from aifactory_iac.intent.hosts import Host, compute_group_name
from aifactory_iac.plan import Plan

Variables = Mapping[str, object]
ComputeVariables = Mapping[str, Variables]
"""By the name of a compute group."""


class UserVariables(NamedTuple):
    """A compute group's win over the site's, and both over what is planned."""

    site: Variables
    by_group: Mapping[str, Variables]
    """By inventory group."""

    @classmethod
    def given(cls, plan: Plan, site: Variables | None, compute: ComputeVariables | None) -> Self:
        compute = compute or {}
        for name in sorted(compute.keys() - plan.compute_group.keys()):
            remedy = suggest(name, plan.compute_group)
            raise pulumi.RunError(f"No compute group is {quoted(name)}. {remedy}")
        return cls(site or {}, {compute_group_name(name): own for name, own in compute.items()})

    def of_host(self, host: Host) -> Variables:
        own = next((self.by_group[group] for group in host.groups if group in self.by_group), {})
        return {**self.site, **own}

    def of_group(self, group: str, planned: Variables) -> Variables:
        """For an inventory, where any variable of a group hides that of the site."""
        kept = {name: value for name, value in planned.items() if name not in self.site}
        return {**kept, **self.by_group.get(group, {})}
