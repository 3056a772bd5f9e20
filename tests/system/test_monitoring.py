"""Prometheus's targets and rules, against the real promtool and the real Prometheus."""

import json
import re
import shutil
import socket
import subprocess
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import product
from urllib.parse import parse_qs, urlsplit
from urllib.request import ProxyHandler, build_opener

import pytest
import yaml

from aifactory_iac.checks.nvue_schema import check_against_schema
from aifactory_iac.intent.inventory import hosts
from aifactory_iac.outputs import monitoring
from tests.support.labs import eventually, tool
from tests.support.outside import require
from tests.support.sites import PUBLISHED_UNITS, compute, config, plan

pytestmark = pytest.mark.xdist_group("monitoring")

COLLECTORS = {"monitoring": {"collectors": ["10.48.0.5"]}}
LEAF, TRAY, RACK = "t-ew2-p01-leaf03", "t-u001-n04", "gpu-u001-1"
PORT_STATE, LEAK = "nvswitch_interface_oper_state", "redfish_chassis_leak_detector_health"
PORTS = [f"ew{rail}p{plane}" for rail in (1, 2, 3, 4) for plane in (1, 2)]
PORT_VALUES = {
    "up": "1x10",
    "speed_bytes": "50000000000x10",
    "carrier_changes_total": "1 2 3x8",
    "receive_errs_total": "0+1x10",
}
GPU_FAULTS = ("ROW_REMAP_FAILURE", "UNCORRECTABLE_REMAPPED_ROWS", "PCIE_REPLAY_COUNTER")


def written(planned, folder):
    require(shutil.which("promtool"), "prometheus is not installed")
    for path, text in monitoring.files(planned):
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    return folder / "monitoring"


def targets(folder, job):
    files = sorted(folder.glob(f"targets/{job}/*.json"))
    return [target for file in files for target in json.loads(file.read_text())]


@pytest.fixture(scope="module")
def rack():
    moved = {f"{LEAF}:swp1s0": "swp20s1"}
    return plan("gb300-nvl72", units=1, absent=["t-u001-n03"], ports=moved, **COLLECTORS)


@pytest.fixture(scope="module")
def folder(rack, tmp_path_factory):
    return written(rack, tmp_path_factory.mktemp("rack"))


def test_a_switch_is_probed_on_the_port_that_its_ssh_has(tmp_path):
    moved = {"roles": {"oob": {"system": {"ssh-server": {"port": {2222: {}}}}}}}
    folder = written(plan("hgx-b300", units=1, nvue=moved), tmp_path)
    command = ["check", "service-discovery", "--timeout=1s", folder / "prometheus.yml", "switches"]
    # It may log a line before or after the targets.
    printed = re.sub(r"(?m)^level=.*", "", tool("promtool", *command).text)
    found = [target["labels"] for target in json.loads(printed)]
    assert {
        (own["network"], own["__param_target"].removeprefix(own["instance"])) for own in found
    } == {("oob", ":2222"), ("north-south", ":22"), ("east-west", ":22")}


@pytest.mark.parametrize("architecture", PUBLISHED_UNITS)
def test_promtool_accepts_it_and_every_switch_and_bmc_is_a_target(architecture, tmp_path):
    planned = plan(architecture, units=1)
    folder = written(planned, tmp_path)
    checked = tool("promtool", "check", "config", "--lint-fatal", folder / "prometheus.yml")
    assert checked.code == 0, checked.text
    assert "WARNING" not in checked.text
    for job, groups in (
        ("switches", {"switches", "infiniband_switches"}),
        ("nodes", {"nodes"}),
        ("bmcs", {"bmcs", "dpus", "power_shelves", "cdus", "storage_servers"}),
    ):
        wanted = [h.variables["ansible_host"] for h in hosts(planned) if groups & set(h.groups)]
        assert sorted(t["targets"][0] for t in targets(folder, job)) == sorted(wanted)
    is_wet = compute(planned).architecture.integrated_rack is not None
    assert bool(targets(folder, "leak-detectors")) == is_wet


def test_targets_are_labelled_by_rack_rail_and_plane(rack, folder):
    [leaf] = (t["labels"] for t in targets(folder, "switches") if t["labels"]["device"] == LEAF)
    assert (leaf["rack"], leaf["plane"], leaf["rail"]) == (rack.device[LEAF].rack, "2", "3")
    wet = [target["labels"] for target in targets(folder, "leak-detectors")]
    assert {labels["rack"] for labels in wet} == {RACK}
    assert (
        sorted(labels["role"] for labels in wet) == ["cdu"] + ["node"] * 17 + ["nvlink-switch"] * 9
    )


def test_the_switches_that_can_send_to_the_collector(rack):
    export = config(rack, LEAF)["system"]["telemetry"]["export"]
    assert export["vrf"] == "mgmt"
    assert export["otlp"]["grpc"] == {
        "destination": {"10.48.0.5": {"port": 4317}},
        "insecure": "enabled",
    }
    assert "telemetry" not in config(rack, rack.managed_through[TRAY])["system"]
    assert "export" not in config(plan("gb300-nvl72", nodes=1), LEAF)["system"]["telemetry"]


@pytest.mark.parametrize(("switch", "classes"), [(LEAF, "36"), ("t-ns-p01-leaf01", "346")])
def test_histograms_bit_errors_and_the_lossless_classes_are_each_sent(rack, switch, classes):
    own = config(rack, switch)["system"]["telemetry"]
    stats = own["interface-stats"]
    assert own["histogram"]["export"] == stats["class"]["phy"] == {"state": "enabled"}
    assert own["histogram"]["egress-buffer"]["sample-interval"] == 1024
    assert [*stats["switch-priority"]] == [*stats["egress-buffer"]["traffic-class"]] == [*classes]
    assert [*stats["ingress-buffer"]["priority-group"]] == ["1"]


@pytest.mark.thorough
@pytest.mark.parametrize("release", ["5.15", "5.16", "5.17", "5.18"])
@pytest.mark.parametrize("trust", [{}, {"certificate": "site-ca"}])
def test_nvidias_schema_takes_the_export(release, trust):
    wanted = COLLECTORS["monitoring"] | trust
    planned = plan("gb300-nvl72", nodes=1, cumulus=release, monitoring=wanted)
    own = {"system": {"telemetry": config(planned, LEAF)["system"]["telemetry"]}}
    assert ("site-ca" in str(own)) == bool(trust) != ("insecure" in str(own))
    check_against_schema(plan(nodes=1, cumulus=release, nvue={"roles": {"all": own}}).site)


def series(metric, values, **labels):
    inner = ",".join(f'{name}="{value}"' for name, value in labels.items())
    return {"series": f"{metric}{{{inner}}}", "values": values}


def assert_firing(folder, inputs, by, expected):
    """After ten minutes, exactly these alerts fire, with these values of the labels in `by`."""
    samples = [
        {"labels": series("", "", **dict(zip(by, own, strict=True)))["series"], "value": 1}
        for own in expected
    ]
    for sample in samples:
        for name in by:
            sample["labels"] = sample["labels"].replace(f',{name}=""', "")
    query = f'count by ({", ".join(by)}) (ALERTS{{alertstate="firing"}})'
    case = {"expr": query, "eval_time": "10m", "exp_samples": samples}
    tests = [{"interval": "1m", "input_series": inputs, "promql_expr_test": [case]}]
    (folder / "test.yml").write_text(yaml.safe_dump({"rule_files": ["alerts.yml"], "tests": tests}))
    result = tool("promtool", "test", "rules", folder / "test.yml")
    assert result.code == 0, result.text


def test_a_leak_fires_and_outlasts_the_bmc(folder):
    tray = {"job": "leak-detectors", "device": TRAY, "rack": RACK}
    inputs = [
        series(LEAK, "1 1 3 stale", **tray, leak_detector_id="leakage1"),
        series(LEAK, "1x10", **tray, leak_detector_id="leakage2"),
    ]
    by = ("alertname", "severity", "rack", "device", "leak_detector_id")
    assert_firing(folder, inputs, by, [("CoolantLeak", "critical", RACK, TRAY, "leakage1")])


def test_a_lost_link_fires_and_an_empty_port_does_not(rack, folder):
    states = {
        "swp1s0": "2x10",  # Its link has moved.
        "swp20s1": "1 1 2x8",
        "swp1s1": "1x10",
        "swp2s0": "2x10",  # Its tray is absent.
        "swp3s0": "1 1 2 1x7",
        "swp21s0": "2x10",
        "swp64s0": "1 8x9",
    }
    place = rack.device[LEAF].rack
    inputs = [series(PORT_STATE, own, device=LEAF, interface=port) for port, own in states.items()]
    inputs.append(series("up", "1x10", job="switches", device=LEAF, rack=place))
    by = ("alertname", "severity", "device", "interface", "rack", "plane", "rail")
    expected = [
        ("LinkDown", "critical", LEAF, "swp20s1", place, "2", "3"),
        ("LinkDown", "warning", LEAF, "swp64s0", place, "2", ""),
    ]
    assert_firing(folder, inputs, by, expected)


def test_silence_and_faults_fire(folder):
    switch = {"job": "switches", "rack": "r"}
    bmc = {"job": "bmcs", "rack": RACK}
    inputs = [
        series("probe_success", "0x10", **switch, device="dead", network="east-west"),
        series("probe_success", "1x10", **switch, device="mute", network="east-west"),
        series("probe_success", "1x10", **switch, device="small", network="oob"),
        series("redfish_up", "0x10", **bmc, device="lost"),
        series("redfish_system_health_state", "3x10", **bmc, device="ill"),
        series("redfish_system_health_state", "1x10", **bmc, device="well"),
        series("redfish_manager_health_state", "2x10", **bmc, device="ill"),
        series("up", "0x10", job="leak-detectors", rack=RACK, device=TRAY),
    ]
    expected = [
        ("SwitchUnreachable", "dead", "r"),
        ("SwitchSilent", "mute", "r"),
        ("BmcUnreachable", "lost", RACK),
        ("SystemUnhealthy", "ill", RACK),
        ("BmcUnhealthy", "ill", RACK),
        ("LeakDetectorsSilent", "", RACK),
        ("ExporterDown", "", ""),
    ]
    assert_firing(folder, inputs, ("alertname", "device", "rack"), expected)


def test_a_tray_whose_scrape_is_late_is_not_hidden_by_its_rack(folder):
    rack = {"job": "leak-detectors", "rack": RACK}
    inputs = [
        series("up", "0x10", **rack, device=TRAY),
        series("up", "1x10", **rack, device="switch"),
        series(LEAK, "1x10", **rack, device="switch"),
    ]
    assert_firing(folder, inputs, ("alertname", "device"), [("LeakScrapeFailing", TRAY)])


def node(name, ports=PORTS, gpus=4, changed=()):
    """A healthy node's series. The first of each metric in `changed` has other values."""
    first = {"job": "gpus", "device": name, "gpu": 0}
    usual = [("up", "1x10", {"job": job, "device": name}) for job in ("nodes", "gpus")]
    usual += [("DCGM_FI_DEV_GPU_TEMP", "60x10", first | {"gpu": gpu}) for gpu in range(gpus)]
    usual += [(f"DCGM_FI_DEV_{metric}", "0x10", first) for metric in GPU_FAULTS]
    usual += [
        (f"node_network_{metric}", values, {"device": name, "exported_device": port})
        for port in ports
        for metric, values in PORT_VALUES.items()
    ]
    changed = dict(changed)
    return [series(metric, changed.pop(metric, values), **own) for metric, values, own in usual]


def test_each_fault_of_a_gpu_or_a_rail_fires_its_own_alert(folder):
    faults = {
        "NodeUnreachable": {"up": "0x10"},
        "GpuHot": {"DCGM_FI_DEV_GPU_TEMP": "91x10"},
        "GpuMemoryFailed": {"DCGM_FI_DEV_ROW_REMAP_FAILURE": "0 0 1x8"},
        "GpuMemoryError": {"DCGM_FI_DEV_UNCORRECTABLE_REMAPPED_ROWS": "2 2 3x8"},
        "GpuPcieErrors": {"DCGM_FI_DEV_PCIE_REPLAY_COUNTER": "0+50x10"},
        "RailDown": {"node_network_up": "0x10", "node_network_speed_bytes": "-125000x10"},
        "RailSlow": {"node_network_speed_bytes": "25000000000x10"},
        "RailFlapping": {"node_network_carrier_changes_total": "0+2x10"},
        "RailErrors": {"node_network_receive_errs_total": "0+50x10"},
    }
    inputs = [own for name, changed in faults.items() for own in node(name, changed=changed)]
    inputs += node("GpuMissing", gpus=3) + node("RailMissing", ports=PORTS[1:])
    inputs += node("well", changed={"DCGM_FI_DEV_UNCORRECTABLE_REMAPPED_ROWS": "2x10"})
    inputs += [
        series("node_network_up", "0x10", device="well", exported_device="ew1p1v0"),
        series("DCGM_FI_DEV_XID_ERRORS", "31x10", device="well", err_code=31),
        series("DCGM_FI_DEV_XID_ERRORS", "79x10", device="GpuXid", err_code=79),
        series("up", "0x10", device="GpusSilent", job="gpus"),
        *(own for own in node("GpusSilent") if 'job="gpus"' not in own["series"]),
    ]
    names = [*faults, "GpuMissing", "RailMissing", "GpuXid", "GpusSilent"]
    assert_firing(folder, inputs, ("alertname", "device"), [(name, name) for name in names])


def test_a_narrow_or_noisy_infiniband_link_fires(tmp_path):
    folder = written(plan("superpod-b200", nodes=1), tmp_path)
    inputs = [
        series(f"node_infiniband_{metric}", values, device="n", exported_device=f"mlx5_{port}")
        for port, state, rate, errors in (
            ("ew1p1", 4, 400, "7x10"),
            ("ew2p1", 4, 200, "0x10"),
            ("ew3p1", 1, 10, "0x10"),
            ("ew4p1", 4, 400, "0+50x10"),
        )
        for metric, values in (
            ("state_id", f"{state}x10"),
            ("rate_bytes_per_second", f"{rate * 125_000_000}x10"),
            ("port_errors_received_total", errors),
        )
    ]
    expected = [("RailSlow", "mlx5_ew2p1"), ("RailErrors", "mlx5_ew4p1")]
    assert_firing(folder, inputs, ("alertname", "exported_device"), expected)


def test_an_exporter_that_no_node_has_is_one_alert(folder):
    inputs = [series("up", "0x10", job=job, device=n) for job in ("nodes", "gpus") for n in "ab"]
    expected = [("ExporterDown", "nodes"), ("ExporterDown", "gpus")]
    assert_firing(folder, inputs, ("alertname", "job"), expected)


@contextmanager
def exporters(leaking):
    """One stand-in for all. It only answers, and asks no device."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            query = parse_qs(urlsplit(self.path).query)
            [target], modules = query.get("target", [""]), query.get("module")
            text = f'{PORT_STATE}{{net_host_name="{LEAF}.example.net",interface="swp1s1"}} 2\n'
            if "collect[]" in query:
                text = "".join(
                    f'node_network_up{{device="{p}"}} {int(p != "ew2p1")}\n' for p in PORTS
                )
            elif self.path == "/metrics?job=gpus":
                text = "".join(f'DCGM_FI_DEV_GPU_TEMP{{gpu="{gpu}"}} 60\n' for gpu in range(4))
            elif modules == ["chassis"]:
                text = f'{LEAK}{{leak_detector_id="leakage1"}} {3 if target == leaking else 1}\n'
            elif modules:
                text = f"probe_success {int(target.endswith(':22'))}\n"
            self.send_response(200)
            self.send_header("Content-Type", "text/plain; version=0.0.4")
            self.end_headers()
            self.wfile.write(text.encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.thorough
def test_prometheus_scrapes_labels_and_alerts(rack, tmp_path):
    folder = written(rack, tmp_path)
    [tray] = (t for t in targets(folder, "leak-detectors") if t["labels"]["device"] == TRAY)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"

    def summaries():
        with suppress(OSError):
            answer = build_opener(ProxyHandler({})).open(f"http://{address}/api/v1/alerts")
            return {a["annotations"]["summary"] for a in json.load(answer)["data"]["alerts"]}
        return set()

    with exporters(tray["targets"][0]) as stand_in:
        settings = yaml.safe_load((folder / "prometheus.yml").read_text())
        settings["global"]["evaluation_interval"] = "1s"
        for job in settings["scrape_configs"]:
            job |= {"scrape_interval": "3s", "scrape_timeout": "3s"}
            job["relabel_configs"] = [
                {"source_labels": ["job"], "target_label": "__param_job"},
                *job.get("relabel_configs", ()),
                {"target_label": "__address__", "replacement": stand_in},
            ]
        (folder / "prometheus.yml").write_text(yaml.safe_dump(settings))
        options = ["--config.file=prometheus.yml", "--storage.tsdb.path=data"]
        command = ["prometheus", *options, f"--web.listen-address={address}"]
        wanted = {
            f"{TRAY} in {RACK} reports a leak at leakage1",
            f"swp1s1 of {LEAF} in {rack.device[LEAF].rack} is down",
            f"ew2p1 of {TRAY} in {RACK} is down",
        }
        with subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL) as server:
            try:
                assert eventually(lambda: wanted <= summaries(), 60), summaries()
                others = summaries() - wanted
                assert not [text for text in others if not re.search("telemetry|^ew2p1", text)]
            finally:
                server.kill()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("{certificate: ca}", "site.yaml:5: monitoring.certificate: there is no collector"),
        ("{collectors: [otel]}", "'otel' is not an IPv4 address"),
        ("{collectors: 10.48.0.5, certificate: 'a b'}", "Give its id on the switches"),
    ],
)
def test_a_bad_setting_is_explained(cli, site_file, line, message):
    result = cli("plan", site_file(f"monitoring: {line}\n"))
    assert result.code == 2
    assert message in result.err


def test_each_group_is_held_to_its_own_gpus_and_rails(tmp_path):
    others = [
        {"name": "infer", "architecture": "hgx-b300", "nodes": 1, "east_west": {"planes": 4}},
        {"name": "prep", "architecture": "cpu", "nodes": 1},
    ]
    folder = written(plan("gb300-nvl72", nodes=1, compute=others, **COLLECTORS), tmp_path)
    assert [own["labels"]["group"] for own in targets(folder, "nodes")] == ["main", "infer", "prep"]
    ports = [f"ew{rail}p{plane}" for rail in range(1, 9) for plane in range(1, 5)]
    nodes = {
        "main": node("tray") + node("slow", changed={"node_network_speed_bytes": "25000000000x10"}),
        "infer": node("whole", ports, gpus=8) + node("like a tray"),
        "prep": [series("up", "1x10", job="nodes", device="worker")],
    }
    inputs = [
        own | {"series": own["series"].replace("}", f',group="{group}"}}')}
        for group, all_series in nodes.items()
        for own in all_series
    ]
    expected = [
        ("RailSlow", "slow", "main"),
        ("GpuMissing", "like a tray", "infer"),
        ("RailMissing", "like a tray", "infer"),
    ]
    assert_firing(folder, inputs, ("alertname", "device", "group"), expected)
    rules = yaml.safe_load((folder / "alerts.yml").read_text())["groups"]
    [links] = (own["rules"] for own in rules if own["name"] == "links")
    planes = {(own["labels"].get("group"), own["labels"].get("plane")) for own in links}
    assert planes == {(None, None), *product(["main"], "12"), *product(["infer"], "1234")}
    jobs = yaml.safe_load((folder / "prometheus.yml").read_text())["scrape_configs"]
    steps = [(job["job_name"], step) for job in jobs for step in job.get("relabel_configs", ())]
    assert [own for own in steps if "action" in own[1]] == [
        ("gpus", {"source_labels": ["group"], "regex": "prep", "action": "drop"})
    ]


def test_a_site_without_gpus_asks_for_none(tmp_path):
    folder = written(plan("cpu", nodes=2), tmp_path)
    assert tool("promtool", "check", "config", folder / "prometheus.yml").code == 0
    assert "job_name: gpus" not in (folder / "prometheus.yml").read_text()
    assert "Gpu" not in (folder / "alerts.yml").read_text()
