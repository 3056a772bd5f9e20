"""Adaptive routing, the width of ECMP, and AS numbers."""

from collections.abc import Iterator

from aifactory_iac.checks.results import NvuePath, Violation
from aifactory_iac.checks.rules.config import Config, is_on, listed, number
from aifactory_iac.common.trees import Tree, at

ADAPTIVE = ("router", "adaptive-routing")
_DEFAULT_MULTIPATHS = 64


def adaptive_ports(config: Config) -> list[str]:
    if not is_on(at(config.tree, *ADAPTIVE)):
        return []
    return [name for group, own in config.having(*ADAPTIVE) if is_on(own) for name in group.names]


def adaptive_routing(config: Config) -> Iterator[Violation]:
    if not is_on(at(config.tree, *ADAPTIVE)):
        return
    model, speeds = config.model.model, config.model.adaptive_routing_gbps
    if not speeds:
        message = f"adaptive routing is on, and the {model} has none. Turn it off."
        yield config.violation("adaptive-routing-speed", "router", message, ADAPTIVE)
        return
    for group, own in config.having(*ADAPTIVE):
        if not is_on(own):
            continue
        routed = (
            "bridge" not in group.settings and group.settings.get("vrf", "default") == "default"
        )
        if wrong := [
            n for n in group.names if not routed or n not in config.links or n in config.bond_of
        ]:
            port = ("interface", wrong[0])
            message = (
                f"{listed(wrong)} has adaptive routing, which works only on routed physical "
                "ports of the default VRF. Turn it off there."
            )
            paths = [(*port, *ADAPTIVE), (*port, "vrf"), (*port, "bridge")]
            if bond := config.bond_of.get(wrong[0]):
                paths.append(("interface", bond, "bond", "member"))
            yield config.violation("adaptive-routing-port", wrong[0], message, *paths)
        elif wrong := [n for n in group.names if config.links[n].gbps not in (0, *speeds)]:
            port = ("interface", wrong[0])
            message = (
                f"{listed(wrong)} has adaptive routing at {config.links[wrong[0]].gbps}G, and the "
                f"{model} has it at {' and '.join(f'{gbps}G' for gbps in speeds)}. "
                "Turn it off there."
            )
            paths = [(*port, *ADAPTIVE), (*port, "link", "speed"), ADAPTIVE]
            yield config.violation("adaptive-routing-speed", wrong[0], message, *paths)


def neighbours(config: Config, vrf: str) -> Tree:
    return at(config.tree, "vrf", vrf, "router", "bgp", "neighbor")


def ecmp_width(config: Config, vrf: str, paths: int) -> Iterator[Violation]:
    """`paths` is the most next hops that a route of the VRF has."""
    setting = ("vrf", vrf, "router", "bgp", "address-family", "ipv4-unicast", "multipaths")
    if paths > (limit := number(at(config.tree, *setting).get("ebgp"), _DEFAULT_MULTIPATHS)):
        message = (
            f"VRF {vrf} has routes with {paths} equal paths, and BGP uses {limit} of them. "
            "Raise `multipaths ebgp`."
        )
        yield config.violation("ecmp-width", vrf, message, (*setting, "ebgp"))


def one_as_number(config: Config) -> Iterator[Violation]:
    everywhere: NvuePath = ("router", "bgp", "autonomous-system")
    asn = number(at(config.tree, *everywhere[:-1]).get(everywhere[-1]), 0)
    for vrf in at(config.tree, "vrf"):
        own = number(at(config.tree, "vrf", vrf, *everywhere[:-1]).get(everywhere[-1]), asn)
        if asn and own != asn:
            message = (
                f"VRF {vrf} is in AS {own}, and the switch in AS {asn}. "
                "Use the switch's, and `local-as` toward a peer that expects another."
            )
            path = ("vrf", vrf, *everywhere)
            yield config.violation("one-as-number", vrf, message, path, everywhere)
