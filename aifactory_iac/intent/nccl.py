"""What NCCL, UCX and NVSHMEM must be told, so that a job sends on the rails and loses nothing."""

from aifactory_iac.catalog.ports import rail_port
from aifactory_iac.intent.nvue.qos import ROCE_DSCP
from aifactory_iac.intent.spectrum_x import is_spectrum_x
from aifactory_iac.plan import Plan
from aifactory_iac.site import ComputeGroup

_ECN_CAPABLE = 2
ROCE_TRAFFIC_CLASS = ROCE_DSCP * 4 + _ECN_CAPABLE


def rdma_name(port: str) -> str:
    """The kernel's `mlx5_N` follows the order of probing. NVSHMEM wants `mlx5` in a name."""
    return f"mlx5_{port}"


def job_environment(plan: Plan, compute: ComputeGroup, *, in_pod: bool = False) -> dict[str, str]:
    """A pod has only the adapters that it asked for, under names that nobody can foresee."""
    settings = {"NCCL_SOCKET_IFNAME": "=eth0" if in_pod else "=bond0"}
    if compute.rails and not in_pod:
        settings |= _adapters(compute.rails, compute.planes)
    if not compute.rails_on_infiniband:
        names = ("NCCL_IB_TC", "UCX_IB_TRAFFIC_CLASS", "NVSHMEM_IB_TRAFFIC_CLASS")
        settings |= dict.fromkeys(names, str(ROCE_TRAFFIC_CLASS))
    if is_spectrum_x(plan, compute):
        # On InfiniBand this is NCCL's default.
        settings["NCCL_IB_ADAPTIVE_ROUTING"] = "1"
    return settings


def _adapters(rails: int, planes: int) -> dict[str, str]:
    """No path leads from one plane to another. NCCL can be told so, and UCX keeps to the first."""
    devices = {
        (rail, plane): rdma_name(rail_port(rail + 1, plane + 1))
        for rail in range(rails)
        for plane in range(planes)
    }
    # A release of NCCL that knows no planes reads as far as the port, which is always 1.
    listed = (
        f"{name}:1:{rail}:{plane}" if planes > 1 else name
        for (rail, plane), name in devices.items()
    )
    return {
        "NCCL_IB_HCA": "=" + ",".join(listed),
        "UCX_NET_DEVICES": ",".join(f"{devices[rail, 0]}:1" for rail in range(rails)),
    }
