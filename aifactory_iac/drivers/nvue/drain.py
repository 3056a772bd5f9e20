"""A drain: BGP's graceful shutdown, and the links of the multihomed bonds shut down."""

from aifactory_iac.common.trees import Tree
from aifactory_iac.drivers.nvue import bonds
from aifactory_iac.drivers.nvue.trees import branch


def drain_of(config: Tree) -> Tree:
    """The patch that drains a switch with this config."""
    ports: Tree = {
        port: {"link": {"state": {"up": None, "down": {}}}}
        for bond in bonds.segments(config)
        for port in bonds.members(config, bond)
    }
    protocols = {"maintenance": {"unit": {"all-protocols": {"mode": "enabled"}}}}
    return {"interface": ports, **protocols} if ports else protocols


def is_drained(config: Tree) -> bool:
    units = branch(config, "maintenance", "unit")
    return any(branch(units, unit).get("mode") == "enabled" for unit in units)


def only_undrains(removed: Tree, added: Tree) -> bool:
    """Such a change interrupts nothing, and is the cure if the partner is down or drained too."""

    def ports_are_only(half: Tree, state: str) -> bool:
        return all(
            p == {"link": {"state": {state: {}}}} for p in branch(half, "interface").values()
        )

    return (
        is_drained(removed)
        and not is_drained(added)
        and {*removed, *added} <= {"maintenance", "interface"}
        and ports_are_only(removed, "down")
        and ports_are_only(added, "up")
    )
