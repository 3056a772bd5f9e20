"""The settings whose values `nvueschema` refuses, though the Cumulus Linux manual has them."""

import re
from collections.abc import Callable
from ipaddress import ip_interface
from typing import NamedTuple


class Correction(NamedTuple):
    takes: Callable[[object], object]
    remedy: str


def _one_of(*numbers: int) -> Correction:
    choices = ", ".join(map(str, numbers))
    return Correction(lambda value: value in numbers, f"Choose from: {choices}, without quotes.")


def _like(pattern: str, remedy: str) -> Correction:
    return Correction(lambda value: re.fullmatch(pattern, str(value)), remedy)


def _is_prefix(value: object) -> bool:
    try:
        return isinstance(value, str) and bool(ip_interface(value))
    except ValueError:
        return False


_CORRECTIONS = {
    # The package types each choice among integers as `None`.
    r"interface .+ link lanes": _one_of(1, 2, 4, 8),
    r"interface .+ igmp version": _one_of(1, 2, 3),
    r"interface .+ virtual-router \S+ version": _one_of(2, 3),
    r"system aaa tacacs server \S+ prefer-ip-version": _one_of(4, 6),
    # It takes this for a decimal number.
    r"interface .+ segment identifier": _like(
        r"00(:[0-9A-Fa-f]{2}){9}", "Write ten bytes, like 00:44:38:39:ff:00:aa:00:00:01."
    ),
    # It wants an interface's name to start with `swp`, `bond` or the like.
    r".+ (base-interface|interface|static-binding \S+ port|service-port|action span"
    r"|capabilities source-address|update-source|match peer)": _like(
        r"[A-Za-z][\w.-]{0,14}", "Name an interface, or give an address."
    ),
    # It refuses a prefix that is written with a host's address.
    r"(acl|router pbr) .+ match .*(source|dest|destination)-ip": Correction(
        _is_prefix, "Write an address or a prefix."
    ),
}


def correction_for(path: list[str]) -> Correction | None:
    """What the setting takes, besides what the package lets through."""
    words = " ".join(path)
    return next((own for keys, own in _CORRECTIONS.items() if re.fullmatch(keys, words)), None)
