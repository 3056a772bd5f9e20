"""The networks of a site, and the roles of its devices."""

from enum import StrEnum


class Network(StrEnum):
    EAST_WEST = "east-west"
    NORTH_SOUTH = "north-south"
    STORAGE = "storage"
    OOB = "oob"

    @property
    def key(self) -> str:
        """As site files and Ansible groups spell it."""
        return self.replace("-", "_")
