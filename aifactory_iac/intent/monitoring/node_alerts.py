"""Alerts for GPUs and adapters, from the default metrics of dcgm-exporter and node_exporter.

Both have a label `device`, which Prometheus renames to `exported_device` beside the target's own.
"""

from collections.abc import Iterator

from aifactory_iac.intent.monitoring.rules import DEVICE, alert
from aifactory_iac.intent.monitoring.targets import GPUS, NODES
from aifactory_iac.intent.nccl import rdma_name
from aifactory_iac.intent.tree import Tree
from aifactory_iac.plan import Plan

_APPLICATION_XIDS = "13|31|43|45|68|109"
"""A job's own faults. NVIDIA's device plugin passes over the same."""
_HOT_CELSIUS = 85
_ERRORS_AN_HOUR = 100
_CHANGES_AN_HOUR = 5
"""Of a link's state. A boot makes up to three."""
_BYTES_A_GIGABIT = 125_000_000
_GPU = f"GPU {{{{ $labels.gpu }}}} of {DEVICE}"
_PORT = f"{{{{ $labels.exported_device }}}} of {DEVICE}"
_ANSWERS = f'up{{job="{NODES}"}} == 1'


def gpus(plan: Plan) -> Iterator[Tree]:
    # Where no node answers, ExporterDown says so once.
    for name, job, more, summary in (
        ("NodeUnreachable", NODES, "", f"{DEVICE} does not answer"),
        ("GpusSilent", GPUS, f" and on (device) {_ANSWERS}", f"{DEVICE} reports on no GPU"),
    ):
        up = f'up{{job="{job}"}}'
        yield alert(name, f"{up} == 0{more} and on () max({up}) == 1", "5m", "warning", summary)
    planned = plan.blueprint.server.gpus
    seen = "count by (device) (group by (device, gpu) (DCGM_FI_DEV_GPU_TEMP))"
    missing = f'up{{job="{GPUS}"}} == 1 unless on (device) {seen} >= {planned}'
    yield alert("GpuMissing", missing, "5m", "critical", f"{DEVICE} lacks one of {planned} GPUs")
    xid = f'DCGM_FI_DEV_XID_ERRORS{{err_code!~"{_APPLICATION_XIDS}"}} > 0'
    summary = f"{_GPU} reports Xid {{{{ $labels.err_code }}}}: {{{{ $labels.err_msg }}}}"
    yield alert("GpuXid", xid, "0s", "critical", summary)
    summary = f"{_GPU} cannot remap a bad row of its memory"
    yield alert("GpuMemoryFailed", "DCGM_FI_DEV_ROW_REMAP_FAILURE > 0", "0s", "critical", summary)
    remapped = "increase(DCGM_FI_DEV_UNCORRECTABLE_REMAPPED_ROWS[1h]) > 0"
    summary = f"{_GPU} had an uncorrectable memory error, and needs a reset"
    yield alert("GpuMemoryError", remapped, "0s", "warning", summary)
    summary = f"{_GPU} is at {{{{ $value }}}} degrees Celsius"
    yield alert("GpuHot", f"DCGM_FI_DEV_GPU_TEMP > {_HOT_CELSIUS}", "5m", "warning", summary)
    replays = f"increase(DCGM_FI_DEV_PCIE_REPLAY_COUNTER[1h]) > {_ERRORS_AN_HOUR}"
    yield alert("GpuPcieErrors", replays, "0s", "warning", f"{_GPU} resends packets on PCIe")


def adapters(plan: Plan) -> Iterator[Tree]:
    node = next(device for device in plan.devices if device.role == "node")
    if not (cables := [cable for cable in plan.cables_of[node.name] if cable.rail]):
        return
    names = f"({'|'.join(cable.a_port for cable in cables)})"
    ports, devices = (f'{{exported_device=~"{own}"}}' for own in (names, rdma_name(names)))
    yield alert("RailDown", f"node_network_up{ports} == 0", "2m", "critical", f"{_PORT} is down")
    missing = f"{_ANSWERS} unless on (device) count by (device) (node_network_up{ports})"
    summary = f"{DEVICE} lacks one of its {len(cables)} rail ports"
    yield alert("RailMissing", f"{missing} == {len(cables)}", "5m", "critical", summary)
    if plan.blueprint.rails_on_infiniband:
        speed = f"node_infiniband_rate_bytes_per_second{devices}"
        speed += f" and node_infiniband_state_id{devices} == 4"
        errors = f"node_infiniband_port_errors_received_total{devices}"
    else:
        speed = f"node_network_speed_bytes{ports} and node_network_up{ports} == 1"
        errors = f"node_network_receive_errs_total{ports}"
    slow = f"({speed}) < {cables[0].gbps * _BYTES_A_GIGABIT}"
    yield alert("RailSlow", slow, "5m", "warning", f"{_PORT} runs below {cables[0].gbps}G")
    flaps = f"increase(node_network_carrier_changes_total{ports}[1h]) > {_CHANGES_AN_HOUR}"
    yield alert("RailFlapping", flaps, "0s", "warning", f"{_PORT} keeps losing its link")
    errors = f"increase({errors}[1h]) > {_ERRORS_AN_HOUR}"
    yield alert("RailErrors", errors, "0s", "warning", f"{_PORT} receives damaged packets")
