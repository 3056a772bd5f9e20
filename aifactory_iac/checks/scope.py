"""How rows, findings and figures name what belongs to one compute group."""

from typing import NamedTuple, Self

from aifactory_iac.plan import Device, Network, Plan


class Scope(NamedTuple):
    """A network or a kind of traffic."""

    name: str
    group: str = ""
    """Empty for what the groups share, and in a site of one group."""
    group_id: str = ""
    """Empty for the first group too, so that no finding is renamed as groups come and go."""

    @classmethod
    def of(cls, plan: Plan, name: str, group: str = "") -> Self:
        own = plan.compute_group.get(group)
        group_id = own.suffix if own else ""
        return cls(name, group if len(plan.compute_groups) > 1 else "", group_id)

    @classmethod
    def of_switch(cls, plan: Plan, switch: Device) -> Self:
        group = switch.compute if switch.network is Network.EAST_WEST else ""
        return cls.of(plan, switch.network, group)

    @property
    def in_finding(self) -> tuple[str, str]:
        return self.name, self.group_id

    def __str__(self) -> str:
        return self.naming(self.name)

    def naming(self, part: str) -> str:
        return f"{part} of {self.group}" if self.group else str(part)

    def figures(self, key: str) -> dict[str, object]:
        return {key: self.name, "group": self.group} if self.group else {key: self.name}


def rails_on(plan: Plan, switch: Device) -> str:
    """The compute group whose east-west fabric the switch is a part of, if any."""
    if switch.network is Network.NORTH_SOUTH:
        return plan.layout.consolidated
    return switch.compute if switch.network is Network.EAST_WEST else ""
