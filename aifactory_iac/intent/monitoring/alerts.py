"""Prometheus's alert rules. The metrics' names are those of Cumulus Linux and the exporters."""

from collections import defaultdict
from collections.abc import Iterator

from aifactory_iac.intent.monitoring import node_alerts
from aifactory_iac.intent.monitoring.ports import Lane, Ports
from aifactory_iac.intent.monitoring.rules import DEVICE, alert
from aifactory_iac.intent.monitoring.targets import BMCS, LEAK_DETECTORS, SWITCHES
from aifactory_iac.intent.nvue.telemetry import can_export
from aifactory_iac.intent.tree import Tree
from aifactory_iac.plan import Plan

_PORT_STATE = "nvswitch_interface_oper_state"
_PORT_UP = 1
_HEALTH_OK = 1
_LEAK_DETECTOR = "redfish_chassis_leak_detector_health"


def alerts(plan: Plan, ports: Ports, jobs: set[str]) -> Tree:
    groups = {
        "leaks": list(_leaks()) if LEAK_DETECTORS in jobs else [],
        "switches": list(_switches(plan)),
        "links": list(_links(plan, ports)),
        "bmcs": list(_bmcs()),
        "gpus": list(node_alerts.gpus(plan)),
        "adapters": list(node_alerts.adapters(plan)),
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
    alike: dict[Lane, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for switch in filter(can_export, plan.switches):
        for lane, own in ports[switch.name].items():
            alike[lane]["|".join(own)].append(switch.name)
    summary = f"{{{{ $labels.interface }}}} of {DEVICE} is down"
    for lane, patterns in sorted(alike.items()):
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
        yield alert("LinkDown", down, "1m", severity, summary, **labels)


def _bmcs() -> Iterator[Tree]:
    lost = f'up{{job="{BMCS}"}} == 0 or redfish_up{{job="{BMCS}"}} == 0'
    summary = f"The controller at {{{{ $labels.port }}}} of {DEVICE} does not answer"
    yield alert("BmcUnreachable", lost, "5m", "warning", summary)
    for name, part in (("SystemUnhealthy", "system"), ("BmcUnhealthy", "manager")):
        summary = f"{DEVICE} reports a fault in its {part}"
        yield alert(name, f"redfish_{part}_health_state > {_HEALTH_OK}", "5m", "warning", summary)
