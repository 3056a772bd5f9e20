"""The networks of a site, and the roles of its devices."""

from enum import StrEnum
from typing import Self


class Network(StrEnum):
    EAST_WEST = "east-west"
    NORTH_SOUTH = "north-south"
    STORAGE = "storage"
    OOB = "oob"

    @property
    def key(self) -> str:
        """As site files and Ansible groups spell it."""
        return self.replace("-", "_")


class Role(StrEnum):
    NODE = "node"
    SUPPORT = "support"
    STORAGE = "storage"
    UFM = "ufm"
    LEAF = "leaf"
    SPINE = "spine"
    CORE = "core"
    EDGE = "edge"
    """A router or a firewall of the customer."""
    NVLINK_SWITCH = "nvlink-switch"
    POWER_SHELF = "power-shelf"
    CDU = "cdu"

    @classmethod
    def _missing_(cls, value: object) -> Self:
        """An architecture may name other parts of its racks."""
        role = str.__new__(cls, value)
        role._name_ = role._value_ = str(value)
        return role

    @property
    def is_server(self) -> bool:
        return self in _SERVERS


_SERVERS = frozenset((Role.NODE, Role.SUPPORT, Role.STORAGE, Role.UFM))
TIERS = (Role.LEAF, Role.SPINE, Role.CORE)
