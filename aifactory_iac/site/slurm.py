"""The `slurm` section."""

from typing import Annotated

from pydantic import Field

from aifactory_iac.catalog.entry import Word, matching
from aifactory_iac.document import Model, Text
from aifactory_iac.site.fields import Units

Folder = Annotated[
    Text,
    matching(
        r"(/[A-Za-z0-9_][A-Za-z0-9_.-]{0,63}){2,16}",
        "Write a folder below a top one, in letters, digits and _.-, like /mnt/home/slurm.",
    ),
]


class NodeHardware(Model):
    sockets: Annotated[int, Field(ge=1, le=16)]
    cores_per_socket: Annotated[int, Field(ge=1, le=512)]
    threads_per_core: Annotated[int, Field(ge=1, le=4)]
    memory_mib: Annotated[int, Field(ge=1, le=2**30)]
    """Slurm drains a node that has less."""


class Slurm(Model):
    units: Units = ()
    """With `scheduler: kubernetes`: the units whose nodes run Slurm instead."""
    controllers: Word | None = None
    """The support group whose first two servers are the controller and its backup."""
    login: Word | None = None
    """The support group that users log in to. Default: `login`, or else one spare server."""
    state_folder: Folder = "/var/spool/slurmctld"
    """Where the queue is kept. The backup runs only if both controllers share this folder."""
    hardware: NodeHardware | None = None
    """Of each GPU node, as `slurmd -C` prints it. Default: the role asks a node."""
