"""Names, breakouts, lanes and bonds."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import filterfalse

from aifactory_iac.catalog.ports import front_port
from aifactory_iac.checks.results import NvuePath, Violation
from aifactory_iac.checks.rules.config import Config, Link, has_lanes, link_paths, listed, number
from aifactory_iac.checks.rules.routing import neighbours
from aifactory_iac.common.trees import at

# Linux's limit for a device's name, and a VRF is a device.
_LONGEST_NAME = 15
_ONE_INTERFACE = re.compile(r"(?!.*\d-\d)[A-Za-z][A-Za-z0-9_.-]*")
_MODES = ("1x", "2x", "4x", "8x", "disabled", "loopback")
_PAM4_LANE_GBPS = 50
_FASTEST_NRZ_GBPS = 100
_MUST_NEGOTIATE = ("spectrum-4", "spectrum-5", "spectrum-6")


def names(config: Config) -> Iterator[Violation]:
    """NVUE expands a range such as `swp1-4`, which would hide its ports from the other rules."""
    vrfs = at(config.tree, "vrf")
    lists: dict[NvuePath, Iterable[str]] = {("interface",): config.interfaces}
    lists |= {("interface", bond, "bond", "member"): ports for bond, ports in config.bonds.items()}
    for vrf in vrfs:
        ports = [name for name in neighbours(config, vrf) if "," in name or "-" in name]
        lists["vrf", vrf, "router", "bgp", "neighbor"] = ports
    for path, own in lists.items():
        for name in filterfalse(_is_one_interface, own):
            message = f"{name} is not one interface. Write each on its own."
            yield config.violation("one-interface", name, message, (*path, name))
    for section, own in (("interface", config.interfaces), ("vrf", vrfs)):
        for name in own:
            if len(name) > _LONGEST_NAME and (section == "vrf" or _is_one_interface(name)):
                message = f"{name} has more than {_LONGEST_NAME} characters. Shorten the name."
                yield config.violation("name-length", name, message, (section, name))


@cache
def _is_one_interface(name: str) -> bool:
    return bool(_ONE_INTERFACE.fullmatch(name))


def ports_exist(config: Config) -> Iterator[Violation]:
    named = {**config.bond_of, **config.interfaces}
    for name in [name for name in named if name not in config.links]:
        if not name.startswith("swp") or not _is_one_interface(name):
            continue
        port = name.partition(".")[0]
        if name in config.breakouts and _is_cage(config, name):
            continue
        if not _exists(config, port):
            cage = port.rpartition("s")[0] or port
            message = (
                f"{name} is not a port of the {config.model.model}, as it is split. "
                "Correct the name, or the cage's `link breakout`."
            )
            paths = [("interface", name), ("interface", cage, "link", "breakout")]
            if name in config.bond_of:
                paths.append(("interface", config.bond_of[name], "bond", "member", name))
            yield config.violation("port-exists", name, message, *paths)


def _is_cage(config: Config, name: str) -> bool:
    place = front_port(name)
    return bool(place and place.lane is None and place.cage in config.runs)


def _exists(config: Config, port: str) -> bool:
    """Also for a port that only a bond or a subinterface names."""
    if (place := front_port(port)) is None or place.cage not in config.runs:
        return False
    mode = next(iter(config.breakouts.get(f"swp{place.cage}", ())), "1x")
    if place.lane is None:
        return mode == "1x"
    return mode != "1x" and place.lane < number(mode.removesuffix("x"), 0)


def breakouts(config: Config) -> Iterator[Violation]:
    right = None
    for name, modes in config.breakouts.items():
        place = front_port(name)
        if place is None or (run := config.runs.get(place.cage)) is None:
            continue
        # Neighbouring cages are mostly alike.
        if (kind := (modes, id(run), place.lane)) == right:
            continue
        path = ("interface", name, "link", "breakout")
        mode = next(iter(modes))
        split = number(mode.removesuffix("x"), 1)
        lanes = split * number(at(modes, mode).get("lanes-per-port"), 1)
        if len(modes) > 1:
            message = f"{name} is split as {' and as '.join(modes)}. Remove one with `null`."
            yield config.violation("breakout-fits", name, message, path)
        elif mode not in _MODES:
            message = f"{name} has the breakout {mode}. Choose from: {', '.join(_MODES)}."
            yield config.violation("breakout-fits", name, message, path)
        elif place.lane is not None:
            message = f"{name} is part of a cage, and cannot be split. Split swp{place.cage}."
            yield config.violation("breakout-fits", name, message, path)
        elif lanes > run.lanes and (has_lanes(run) or split > max(run.splits.values())):
            message = (
                f"{name} needs {lanes} lanes as it is split, and has {run.lanes}. "
                "Use fewer ports, or fewer lanes for each."
            )
            yield config.violation("breakout-fits", name, message, path)
        elif split == run.double_split:
            after = f"swp{place.cage + 1}"
            if place.cage % 2 == 0:
                message = f"{name} is split as {mode}, which only an odd cage can be. Use one."
                yield config.violation("next-cage-disabled", name, message, path)
            elif _is_in_use(config, after):
                message = (
                    f"{name} is split as {mode}, which disables {after}, and {after} is in use. "
                    "Split a cage whose neighbour is free."
                )
                yield config.violation(
                    "next-cage-disabled", name, message, path, ("interface", after)
                )
        else:
            right = kind


def _is_in_use(config: Config, cage: str) -> bool:
    """NVUE itself disables a cage that the config leaves out."""
    if cage in config.breakouts:
        return list(config.breakouts[cage]) != ["disabled"]
    return cage in config.links


def lanes(config: Config) -> Iterator[Violation]:
    alike: dict[Link, list[str]] = defaultdict(list)
    for port, link in config.links.items():
        alike[link].append(port)
    for link, ports in alike.items():
        if link.lane_gbps:
            yield from _lanes_of(config, link, ports)


def _lanes_of(config: Config, link: Link, ports: list[str]) -> Iterator[Violation]:
    port = ports[0]
    paths = [*link_paths({}, port, "lanes"), *link_paths({}, port, "speed")]
    if link.lanes > link.width:
        message = f"{listed(ports)} asks for {link.lanes} lanes, and has {link.width}. Use fewer."
        yield config.violation("lanes-carry-speed", port, message, *paths)
    elif link.gbps > (most := link.lanes * link.lane_gbps):
        message = (
            f"{listed(ports)} is set to {link.speed}, and its lanes carry {most}G "
            f"({link.lanes} x {link.lane_gbps}G). Give it more lanes."
        )
        yield config.violation("lanes-carry-speed", port, message, *paths)
    is_pam4 = link.gbps > _FASTEST_NRZ_GBPS or link.gbps >= link.lanes * _PAM4_LANE_GBPS
    if is_pam4 and not link.negotiates and config.model.chip in _MUST_NEGOTIATE:
        message = (
            f"{listed(ports)} has PAM4 lanes, which need auto-negotiation. "
            "Remove `auto-negotiate: disabled`."
        )
        yield config.violation(
            "pam4-negotiates", port, message, *link_paths({}, port, "auto-negotiate")
        )


def bonds(config: Config) -> Iterator[Violation]:
    for bond, members in config.bonds.items():
        for port in members:
            if (other := config.bond_of[port]) != bond:
                message = f"{port} is a member of 2 bonds, {other} and {bond}. Take it out of one."
                paths = [("interface", name, "bond", "member", port) for name in (bond, other)]
                yield config.violation("one-bond", port, message, *paths)
        speeds = {config.links[port].gbps: port for port in members if port in config.links}
        speeds.pop(0, None)
        if len(speeds) > 1:
            found = " and ".join(f"{port} at {gbps}G" for gbps, port in speeds.items())
            message = f"{bond} has {found}. Give its members one speed."
            causes = [("interface", port, "link", "speed") for port in members]
            causes.append(("interface", bond, "bond", "member"))
            yield config.violation("bond-speed", bond, message, *causes)
