"""Prometheus's config and targets, and the config of the OpenTelemetry collector beside it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from aifactory_iac.common.addresses import dotted_quad
from aifactory_iac.common.networks import Role
from aifactory_iac.common.trees import Tree, at, merged
from aifactory_iac.intent.nvue.overrides import overrides_for
from aifactory_iac.intent.nvue.telemetry import OTLP_PORT
from aifactory_iac.plan import Device, Plan, Purpose
from aifactory_iac.plan.plan import cached_per_plan

SWITCHES, BMCS, LEAK_DETECTORS = "switches", "bmcs", "leak-detectors"
NODES, GPUS = "nodes", "gpus"
"""Both jobs ask the targets of the first."""

Labels = tuple[tuple[str, str], ...]
# A plain tuple, since a large site has 100,000 of them.
Target = tuple[tuple[str, ...], Device, str, Labels]
"""The jobs that ask it, its device, its address, and its labels beside the device's own."""
ALERTS_FILE = "alerts.yml"

# Each at its own default port, on the server that runs Prometheus.
_BLACKBOX, _REDFISH, _COLLECTOR = "127.0.0.1:9115", "127.0.0.1:9610", "127.0.0.1:8889"
_NODE_EXPORTER, _DCGM_EXPORTER = 9100, 9400
_SSH_PORT = "22"
_MOVED_SSH = "__ssh_port"
"""A label that Prometheus drops once it has relabelled the target."""
_NODE_COLLECTORS = ["infiniband", "netclass", "netdev"]
_LEAK_SECONDS = 180
"""The exporter walks every chassis, one request at a time, and a late scrape gives nothing."""


class Lane(NamedTuple):
    """What a link is a part of. A plane or rail that does not apply is 0."""

    network: str
    plane: int
    rail: int


Ports = Mapping[str, Mapping[Lane, list[str]]]
"""By switch, its cabled ports, but for those to management ports."""


def cabled_ports(plan: Plan) -> Ports:
    ports: dict[str, dict[tuple[str, int, int], list[str]]] = {
        switch.name: defaultdict(list) for switch in plan.switches
    }
    uplink, management = Purpose.UPLINK, Purpose.MANAGEMENT
    from_a_switch = {Purpose.FABRIC, Purpose.TRACKING, uplink}
    for cable in plan.cables:
        if (purpose := cable.purpose) is management:
            continue
        lane = cable.network, cable.plane, cable.rail
        if purpose in from_a_switch:
            ports[cable.a_device][lane].append(cable.a_port)
        if purpose is not uplink:
            ports[cable.b_device][lane].append(cable.b_port)
    return {name: {Lane(*lane): own[lane] for lane in own} for name, own in ports.items()}


def group_label(plan: Plan, group: str) -> dict[str, str]:
    """A site of one group has none, and nor has what all groups share."""
    return {"group": group} if group and len(plan.compute_groups) > 1 else {}


def targets(plan: Plan, ports: Ports) -> Iterator[Target]:
    labels = {name: tuple(group_label(plan, name).items()) for name in plan.compute_group}
    for device in plan.devices:
        group = labels.get(device.compute, ())
        if device.network:
            yield _switch(plan, device, ports, group)
        elif device.role is not Role.EDGE:
            kinds, is_wet = (
                device.management,
                device.chassis.heat_to_liquid > 0 or device.role is Role.CDU,
            )
            for address in plan.addresses_of[device.name]:
                port, ip = address.interface, address.ip
                if port in kinds and kinds[port] != "host":
                    jobs = (BMCS, LEAK_DETECTORS) if is_wet and kinds[port] == "bmc" else (BMCS,)
                    yield jobs, device, dotted_quad(ip), (("port", port), *group)
                elif port in kinds and device.role is Role.NODE and not device.tenant:
                    yield (NODES,), device, dotted_quad(ip), group


def _switch(plan: Plan, switch: Device, ports: Ports, group: Labels) -> Target:
    rails = sorted({lane.rail for lane in ports[switch.name] if lane.rail})
    labels = {"network": switch.network, "plane": switch.plane, "rail": ",".join(map(str, rails))}
    labels[_MOVED_SSH] = moved_ssh_ports(plan).get(switch.name, "")
    address = dotted_quad(plan.oob_address(switch.name, switch.own_port).ip)
    return (SWITCHES,), switch, address, (*((k, str(v)) for k, v in labels.items() if v), *group)


@cached_per_plan
def moved_ssh_ports(plan: Plan) -> dict[str, str]:
    """Of the switches on which the site's own NVUE takes SSH off its usual port."""
    ports = ((switch.name, _moved_ssh_port(plan, switch)) for switch in plan.ethernet_switches)
    return {name: port for name, port in ports if port}


def _moved_ssh_port(plan: Plan, switch: Device) -> str:
    server: Tree = {}
    for _, own in overrides_for(plan.site, switch):
        server = merged(server, at(own, "system", "ssh-server"))
    ports = [str(port) for port in at(server, "port") if str(port).isdecimal()]
    return "" if _SSH_PORT in ports else min(ports, default="")


def _probing_switches(plan: Plan) -> Tree:
    suffix = f":{_SSH_PORT}"
    job = _through(_BLACKBOX, "/probe", SWITCHES, ["tcp_connect"], seconds=30, suffix=suffix)
    if moved_ssh_ports(plan):
        moved = {"source_labels": ["instance", _MOVED_SSH], "separator": ":", "regex": "(.+:.+)"}
        job["relabel_configs"].append(moved | {"target_label": "__param_target"})
    return job


def prometheus(plan: Plan, jobs: set[str]) -> Tree:
    """`jobs` are those that have targets."""
    asking = (
        _probing_switches(plan),
        _through(_REDFISH, "/redfish", BMCS, ["system", "manager"], seconds=120),
        _through(_REDFISH, "/redfish", LEAK_DETECTORS, ["chassis"], seconds=_LEAK_SECONDS),
    )
    on_nodes = (
        _on_nodes(NODES, _NODE_EXPORTER) | {"params": {"collect[]": _NODE_COLLECTORS}},
        *_on_gpu_nodes(plan),
    )
    return {
        "global": {"evaluation_interval": "30s", "external_labels": {"site": plan.slug}},
        "rule_files": [ALERTS_FILE],
        "scrape_configs": [
            *(job for job in asking if job["job_name"] in jobs),
            *(on_nodes if NODES in jobs else ()),
            *([_telemetry()] if plan.site.monitoring.collectors else []),
        ],
    }


def _through(
    exporter: str, path: str, job: str, modules: list[str], *, seconds: int, suffix: str = ""
) -> Tree:
    """A job whose targets an exporter asks on Prometheus's behalf."""
    return {
        "job_name": job,
        "scrape_interval": f"{seconds}s",
        "scrape_timeout": f"{seconds - 5}s",
        "metrics_path": path,
        "params": {"module": modules},
        "file_sd_configs": [{"files": [f"targets/{job}/*.json"]}],
        "relabel_configs": [
            _copy("__address__", "instance"),
            _copy("__address__", "__param_target") | {"replacement": f"${{1}}{suffix}"},
            {"target_label": "__address__", "replacement": exporter},
        ],
    }


def _on_nodes(job: str, port: int) -> Tree:
    return {
        "job_name": job,
        "scrape_interval": "60s",
        "scrape_timeout": "30s",
        "file_sd_configs": [{"files": [f"targets/{NODES}/*.json"]}],
        "relabel_configs": [
            _copy("__address__", "__address__") | {"replacement": f"${{1}}:{port}"}
        ],
    }


def _on_gpu_nodes(plan: Plan) -> Iterator[Tree]:
    without = [compute.name for compute in plan.compute_groups if not compute.server.gpus]
    if len(without) == len(plan.compute_groups):
        return
    job = _on_nodes(GPUS, _DCGM_EXPORTER)
    if without:
        drop = {"source_labels": ["group"], "regex": "|".join(without), "action": "drop"}
        job["relabel_configs"].append(drop)
    yield job


def _telemetry() -> Tree:
    return {
        "job_name": "telemetry",
        "scrape_interval": "30s",
        "scrape_timeout": "25s",
        "static_configs": [{"targets": [_COLLECTOR]}],
        "metric_relabel_configs": [_copy("net_host_name", "device") | {"regex": "([^.]+).*"}],
    }


def _copy(source: str, target: str) -> Tree:
    return {"source_labels": [source], "target_label": target}


def collector(plan: Plan) -> Tree:
    grpc: Tree = {"endpoint": f"0.0.0.0:{OTLP_PORT}"}
    if plan.site.monitoring.certificate:
        grpc["tls"] = {"cert_file": "/etc/otelcol/tls.crt", "key_file": "/etc/otelcol/tls.key"}
    exporter = {
        "endpoint": _COLLECTOR,
        "add_metric_suffixes": False,
        "metric_expiration": "2m",
        # A switch gives its name as an attribute of the resource, and not of each sample.
        "resource_to_telemetry_conversion": {"enabled": True},
    }
    return {
        "receivers": {"otlp": {"protocols": {"grpc": grpc}}},
        "exporters": {"prometheus": exporter},
        "service": {"pipelines": {"metrics": {"receivers": ["otlp"], "exporters": ["prometheus"]}}},
    }
