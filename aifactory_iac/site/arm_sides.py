"""The Arm side of each BlueField that is in DPU mode. Every node has the same."""

from typing import NamedTuple

from aifactory_iac.catalog import Card, bond_cards
from aifactory_iac.site import Blueprint


class ArmSide(NamedTuple):
    bmc: str
    """The node's management port that is the card's BMC. The Arm side shares its cable."""
    ports: dict[str, int]
    """For each name in the plan, its number on the card, from 1."""
    infiniband: tuple[str, ...]
    """Those of its ports that are not Ethernet."""
    bonds: bool
    """Whether it speaks LACP itself, and shows the host only its first port."""

    @property
    def interface(self) -> str:
        return arm_interface(self.bmc)

    @property
    def hidden_ports(self) -> tuple[str, ...]:
        return tuple(port for port, number in self.ports.items() if self.bonds and number > 1)


def arm_interface(bmc: str) -> str:
    """What a node's address table calls the Arm side behind this management port."""
    return f"{bmc.removesuffix('-bmc')}-arm"


def arm_sides(blueprint: Blueprint) -> tuple[ArmSide, ...]:
    """Those that the site manages."""
    return cards_in_dpu_mode(blueprint) if blueprint.site.dpus.manage_arm else ()


def cards_in_dpu_mode(blueprint: Blueprint) -> tuple[ArmSide, ...]:
    """Those that the site puts in that mode, through their BMCs."""
    site = blueprint.site
    mode = site.dpus.over(blueprint.architecture.dpus).mode
    cards = bond_cards(blueprint.server)
    if mode != "dpu" or "bmcs" in site.managed_elsewhere:
        return ()
    return tuple(_arm_side(blueprint, card.bmc, card, cards) for card in cards if card.bmc)


def _arm_side(blueprint: Blueprint, bmc: str, card: Card, cards: list[Card]) -> ArmSide:
    storage = tuple(port for port in card.ports if port.startswith("st"))
    infiniband = storage if blueprint.storage_on_infiniband else ()
    # A bond that spans cards stays the host's: each card would be an LACP system of its own.
    first = next(iter(card.ports))
    bond = {port for other in cards for port in other.ports if port[:2] == first[:2]}
    return ArmSide(bmc, card.ports, infiniband, bond == card.ports.keys() and not infiniband)
