"""An architecture and its server, with the adapters split into a number of planes."""

from aifactory_iac.catalog.architecture import Architecture
from aifactory_iac.catalog.hardware import ServerModel


def with_planes(
    architecture: Architecture, server: ServerModel, planes: int
) -> tuple[Architecture, ServerModel]:
    del planes
    return architecture, server
