"""The bandwidth that a site asks for: its own figures, else its workload's and architecture's."""

from typing import NamedTuple

from aifactory_iac.catalog import Architecture
from aifactory_iac.site.model import Site


class Bandwidth(NamedTuple):
    uplink_gbps_per_gpu: float
    storage_gbps_per_gpu: float
    storage_gbytes_per_node: float


# docs/architectures.md says which figures are NVIDIA's.
WORKLOADS = {
    "training": Bandwidth(25, 25, 40),
    "inference": Bandwidth(50, 12.5, 10),
    "rag": Bandwidth(50, 25, 20),
    "hpc": Bandwidth(25, 20, 25),
}
_NO_WORKLOAD = Bandwidth(0, 0, WORKLOADS["training"].storage_gbytes_per_node)


def bandwidth_of(site: Site, architecture: Architecture) -> Bandwidth:
    """A workload never lowers what the architecture reserves."""
    workload = WORKLOADS[site.workload] if site.workload else _NO_WORKLOAD
    design = architecture.north_south
    return Bandwidth(
        site.uplink.gbps_per_gpu or max(design.uplink_gbps_per_gpu, workload.uplink_gbps_per_gpu),
        site.storage.gbps_per_gpu
        or max(design.storage_gbps_per_gpu, workload.storage_gbps_per_gpu),
        site.storage.gbytes_per_node
        or max(architecture.storage.gbytes_per_node or 0, workload.storage_gbytes_per_node),
    )
