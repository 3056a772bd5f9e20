"""Measure `check`, `verify`, `diff` and the report at 100,800 GPUs, and exit 1 if one misses.

pip install . && python benchmarks/review.py
"""

import gc
import json
import sys
import tempfile
from pathlib import Path

from measuring import THIS, Report, Site, measure

from aifactory_iac import load_site, plan_site

MAC = "1a:ce:14:a1:7b:a4"
SYSTEM = "Cumulus Linux version 5.16.0 running on Nvidia SN5600"


def as_nvue(name: str, port: str, gbps: int) -> dict[str, object]:
    link = {"admin-status": "up", "oper-status": "up", "speed": f"{gbps}G", "mtu": 9216}
    health = {"effective-ber": "15E-255", "effective-errors": 0}
    neighbour = {
        "age": 600,
        "chassis": {"chassis-id": MAC, "system-name": name, "system-description": SYSTEM},
        "port": {"name": port, "type": "ifname", "description": port, "ttl": 120},
    }
    return {
        "link": {**link, "mac-address": MAC, "phy": {"health": health}},
        "counters": {"link": {"carrier-transitions": 2}},
        "lldp": {"neighbor": {name: neighbour}},
    }


def as_lldpctl(name: str, port: str) -> dict[str, object]:
    return {
        "via": "LLDP",
        "age": "0 day, 00:10:01",
        "chassis": {name: {"id": {"type": "mac", "value": MAC}, "descr": SYSTEM}},
        "port": {"id": {"type": "ifname", "value": port}, "descr": port, "ttl": "120"},
    }


def write_lldp(site: Site, folder: Path) -> None:
    """What every switch and node of a rightly cabled site would tell."""
    plan = plan_site(load_site(site.file))
    heard: dict[str, dict[str, tuple[str, str, int]]] = {d.name: {} for d in plan.devices}
    for c in plan.cables:
        heard[c.b_device][c.b_port] = c.a_device, c.a_port, c.gbps
        if "bmc" not in c.a_port:
            heard[c.a_device][c.a_port] = c.b_device, c.b_port, c.gbps
    folder.mkdir()
    for device in plan.devices:
        ends = heard[device.name].items()
        if device.network:
            document = {port: as_nvue(*far) for port, far in ends}
        elif device.role == "node":
            document = {"lldp": {"interface": [{p: as_lldpctl(*far[:2])} for p, far in ends]}}
        else:
            continue
        (folder / f"{device.name}.json").write_text(json.dumps(document))


def main() -> int:
    gc.disable()
    report = Report()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        site, smaller = Site(folder, "gb300-nvl72", 1400), Site(folder, "gb300-nvl72", 1398)
        smaller.file.write_text(smaller.file.read_text() + "grow_to: 1400\n")
        report.add("`check`", measure(THIS.program(), "check", site.file).seconds, " s", 60)
        write_lldp(site, folder / "lldp")
        verify = measure(THIS.program(), "verify", site.file, "--lldp", folder / "lldp")
        report.add("`verify --lldp`", verify.seconds, " s", 60)
        diff = measure(THIS.program(), "diff", smaller.file, site.file)
        report.add("`diff`, adding two racks", diff.seconds, " s")
        site.build()
        report.add("`report.html`", (site.out / "report.html").stat().st_size / 1e6, " MB", 10)
    return report.missed


if __name__ == "__main__":
    sys.exit(main())
