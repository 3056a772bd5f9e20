"""Prometheus's alert rules. The metrics' names are those of Cumulus Linux and the exporters."""

from collections import defaultdict
from collections.abc import Iterator

from aifactory_iac.common.trees import Tree
from aifactory_iac.intent.monitoring.prometheus import (
    BMCS,
    GPUS,
    LEAK_DETECTORS,
    NODES,
    SWITCHES,
    Lane,
    Ports,
    group_label,
)
from aifactory_iac.intent.nodes import rdma_name
from aifactory_iac.intent.nvue.telemetry import can_export
from aifactory_iac.plan import Plan
from aifactory_iac.site import ComputeGroup

DEVICE = "{{ $labels.device }} in {{ $labels.rack }}"
_PORT_STATE = "nvswitch_interface_oper_state"
_PORT_UP = 1
_HEALTH_OK = 1
_LEAK_DETECTOR = "redfish_chassis_leak_detector_health"
_APPLICATION_XIDS = "13|31|43|45|68|109"
"""A job's own faults. NVIDIA's device plugin passes over the same."""
_HOT_CELSIUS = 85
_ERRORS_AN_HOUR = 100
_CHANGES_AN_HOUR = 5
"""Of a link's state. A boot makes up to three."""
_BYTES_A_GIGABIT = 125_000_000
_GPU = f"GPU {{{{ $labels.gpu }}}} of {DEVICE}"
_PORT = f"{{{{ $labels.exported_device }}}} of {DEVICE}"


def alert(name: str, expr: str, wait: str, severity: str, summary: str, **labels: str) -> Tree:
    return {
        "alert": name,
        "expr": expr,
        "for": wait,
        "labels": {"severity": severity, **labels},
        "annotations": {"summary": summary},
    }


def alerts(plan: Plan, ports: Ports, jobs: set[str]) -> Tree:
    groups = {
        "leaks": list(_leaks()) if LEAK_DETECTORS in jobs else [],
        "switches": list(_switches(plan)),
        "links": list(_links(plan, ports)),
        "bmcs": list(_bmcs()),
        "gpus": list(_gpus(plan)),
        "adapters": list(_adapters(plan)),
    }
    return {"groups": [{"name": name, "rules": rules} for name, rules in groups.items() if rules]}


def _leaks() -> Iterator[Tree]:
    # A leak cuts the tray's power, and the alert must outlast the BMC that reported it.
    wet = f"max_over_time({_LEAK_DETECTOR}[15m]) > {_HEALTH_OK}"
    summary = f"{DEVICE} reports a leak at {{{{ $labels.leak_detector_id }}}}"
    yield alert("CoolantLeak", wet, "0s", "critical", summary)
    blind = f'count by (rack) (up{{job="{LEAK_DETECTORS}"}}) unless on (rack) {_LEAK_DETECTOR}'
    summary = "No leak detector in {{ $labels.rack }} can be read"
    yield alert("LeakDetectorsSilent", blind, "5m", "critical", summary)
    # A rack's switch trays answer sooner than its compute trays, and must not speak for them.
    late = f'up{{job="{LEAK_DETECTORS}"}} == 0 and on (rack) {_LEAK_DETECTOR}'
    summary = f"The leak detectors of {DEVICE} cannot be read in time"
    yield alert("LeakScrapeFailing", late, "5m", "warning", summary)


def _switches(plan: Plan) -> Iterator[Tree]:
    probe = f'probe_success{{job="{SWITCHES}"}}'
    summary = f"{DEVICE} does not answer on its management port"
    yield alert("SwitchUnreachable", f"{probe} == 0", "2m", "critical", summary)
    summary = "The exporter of the job {{ $labels.job }} gives no answer"
    yield alert("ExporterDown", "max by (job) (up) == 0", "5m", "critical", summary)
    if plan.site.monitoring.collectors:
        networks = "|".join(sorted({s.network for s in plan.switches if can_export(s)}))
        sending = f'probe_success{{job="{SWITCHES}",network=~"{networks}"}} == 1'
        summary = f"{DEVICE} sends no telemetry, so its links are not watched"
        silent = f"{sending} unless on (device) {_PORT_STATE}"
        yield alert("SwitchSilent", silent, "5m", "warning", summary)


def _links(plan: Plan, ports: Ports) -> Iterator[Tree]:
    """A rule for each rail and plane, and for each network's other links.

    It names the cabled ports, since an empty one is down too. Most switches share a set of them.
    """
    alike: dict[tuple[Lane, str], dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for switch in filter(can_export, plan.switches):
        for lane, own in ports[switch.name].items():
            # Each group numbers its planes and rails from 1.
            group = (switch.compute or plan.layout.consolidated) if lane.plane else ""
            alike[lane, group]["|".join(own)].append(switch.name)
    summary = f"{{{{ $labels.interface }}}} of {DEVICE} is down"
    for (lane, group), patterns in sorted(alike.items()):
        watched = "\n  or ".join(
            f'{_PORT_STATE}{{device=~"{"|".join(switches)}",interface=~"{own}"}}'
            for own, switches in patterns.items()
        )
        down = (
            f"max by (device, interface) ((\n  {watched}\n) != {_PORT_UP})"
            f'\n* on (device) group_left (rack) group by (device, rack) (up{{job="{SWITCHES}"}})'
        )
        labels = {name: str(value) for name, value in lane._asdict().items() if value}
        # Every other link has a twin that carries its traffic.
        severity = "critical" if lane.rail else "warning"
        yield alert("LinkDown", down, "1m", severity, summary, **labels, **group_label(plan, group))


def _bmcs() -> Iterator[Tree]:
    lost = f'up{{job="{BMCS}"}} == 0 or redfish_up{{job="{BMCS}"}} == 0'
    summary = f"The controller at {{{{ $labels.port }}}} of {DEVICE} does not answer"
    yield alert("BmcUnreachable", lost, "5m", "warning", summary)
    for name, part in (("SystemUnhealthy", "system"), ("BmcUnhealthy", "manager")):
        summary = f"{DEVICE} reports a fault in its {part}"
        yield alert(name, f"redfish_{part}_health_state > {_HEALTH_OK}", "5m", "warning", summary)


def _in_group(plan: Plan, compute: ComputeGroup) -> str:
    """What narrows a selector to the group's nodes."""
    return "".join(f',{key}="{name}"' for key, name in group_label(plan, compute.name).items())


def _gpus(plan: Plan) -> Iterator[Tree]:
    yield _silent("NodeUnreachable", NODES, "", f"{DEVICE} does not answer")
    if not (with_gpus := [compute for compute in plan.compute_groups if compute.server.gpus]):
        return
    answers = f' and on (device) up{{job="{NODES}"}} == 1'
    yield _silent("GpusSilent", GPUS, answers, f"{DEVICE} reports on no GPU")
    seen = "count by (device) (group by (device, gpu) (DCGM_FI_DEV_GPU_TEMP))"
    for compute in with_gpus:
        planned, up = compute.server.gpus, f'up{{job="{GPUS}"{_in_group(plan, compute)}}}'
        missing = f"{up} == 1 unless on (device) {seen} >= {planned}"
        summary = f"{DEVICE} lacks one of {planned} GPUs"
        yield alert(
            "GpuMissing", missing, "5m", "critical", summary, **group_label(plan, compute.name)
        )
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


def _silent(name: str, job: str, more: str, summary: str) -> Tree:
    """Where no node answers, ExporterDown says so once."""
    up = f'up{{job="{job}"}}'
    return alert(name, f"{up} == 0{more} and on () max({up}) == 1", "5m", "warning", summary)


def _adapters(plan: Plan) -> Iterator[Tree]:
    for compute in plan.compute_groups:
        for rule in _rails(plan, compute):
            yield rule | {"labels": rule["labels"] | group_label(plan, compute.name)}


def _rails(plan: Plan, compute: ComputeGroup) -> Iterator[Tree]:
    if not (cables := plan.rails_of(compute)):
        return
    names = f"({'|'.join(cable.a_port for cable in cables)})"
    group = _in_group(plan, compute)
    ports, devices = (f'{{exported_device=~"{own}"{group}}}' for own in (names, rdma_name(names)))
    yield alert("RailDown", f"node_network_up{ports} == 0", "2m", "critical", f"{_PORT} is down")
    answers = f'up{{job="{NODES}"{group}}} == 1'
    missing = f"{answers} unless on (device) count by (device) (node_network_up{ports})"
    summary = f"{DEVICE} lacks one of its {len(cables)} rail ports"
    yield alert("RailMissing", f"{missing} == {len(cables)}", "5m", "critical", summary)
    if compute.rails_on_infiniband:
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
