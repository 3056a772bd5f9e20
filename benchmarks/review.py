"""Measure `diff` beside `build` at 100,800 GPUs, and exit 1 if it takes more time or memory.

pip install . && python benchmarks/review.py
"""

import gc
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from measuring import GIB, THIS, Release, Report, Site, Usage, measure, options

from aifactory_iac import load_site, plan_site

ARCHITECTURE = "gb300-nvl72"
ONE_SWITCH = "nvue: {switches: {b-ew1-p01-leaf01: {system: {message: {pre-login: Hello}}}}}\n"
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


def compare(
    report: Report,
    what: str,
    diff: Usage,
    build: Usage,
    baseline: tuple[Usage, Usage] | None = None,
) -> None:
    """Each release's `diff` is held against its own build."""
    time, memory = (None, None) if baseline is None else _in_builds(*baseline)
    now = _in_builds(diff, build)
    report.add(f"`diff`, {what}: time", now[0], " builds", 1, baseline=time)
    report.add(f"`diff`, {what}: memory", now[1], " builds", 1, baseline=memory)


def _in_builds(diff: Usage, build: Usage) -> tuple[float, float]:
    return diff.seconds / build.seconds, diff.memory / build.memory


def note(report: Report, what: str, build: Usage, baseline: Usage | None = None) -> None:
    report.add(f"{what}: time", build.seconds, " s", baseline=baseline and baseline.seconds)
    before = baseline and baseline.memory / GIB
    report.add(f"{what}: memory", build.memory / GIB, " GiB", baseline=before)


def drafts(report: Report, folder: Path, racks: int, baseline: Release | None, every: bool) -> None:
    def site(name: str, units: int = racks, more: str = "") -> Path:
        return Site(folder / name, ARCHITECTURE, units, more).file

    usual, edited = site("usual"), site("git")
    git = ["git", "-C", str(edited.parent), "-c", "user.name=b", "-c", "user.email=b@example.com"]
    for command in ("init", "add .", "commit -m Start"):
        subprocess.run([*git, *command.split()], check=True, capture_output=True)
    changes = {
        "two more racks": (site("grown", racks - 2, f"grow_to: {racks}\n"), usual),
        "two more racks without `grow_to`": (site("outgrown", racks - 2), usual),
        "one switch's setting, from Git": ("HEAD", site("git", more=ONE_SWITCH)),
        "another NTP server": (usual, site("ntp", more="services: {ntp: [10.0.0.1]}\n")),
        "another pool": (usual, site("pool", more="pools: {east_west: 10.192.0.0/10}\n")),
    } | ({"no change": (usual, usual)} if every else {})
    build = Site(folder / "build", ARCHITECTURE, racks).build()
    its_build = baseline and Site(folder / "baseline", ARCHITECTURE, racks, "", baseline).build()
    note(report, "`build`", build, its_build)
    for number, (what, sides) in enumerate(changes.items()):
        before = None
        if baseline and its_build and (every or number == 0):
            before = measure(baseline.program(), "diff", *sides), its_build
        compare(report, what, measure(THIS.program(), "diff", *sides), build, before)


def locked(report: Report, folder: Path, racks: int) -> None:
    site = Site(folder / "locked", ARCHITECTURE, racks - 2, f"grow_to: {racks}\n")
    measure(THIS.program(), "lock", site.file)
    site.file.write_text(site.file.read_text().replace(f"units: {racks - 2}", f"units: {racks}"))
    note(report, "`build` with a lock", build := site.build())
    compare(
        report, "two more racks, from that lock", measure(THIS.program(), "diff", site.file), build
    )


def verification(report: Report, folder: Path, racks: int) -> None:
    site = Site(folder, ARCHITECTURE, racks)
    report.add("`check`", site.check().seconds, " s", 60)
    write_lldp(site, folder / "lldp")
    verify = measure(THIS.program(), "verify", site.file, "--lldp", folder / "lldp")
    report.add("`verify --lldp`", verify.seconds, " s", 60)
    site.build()
    report.add("`report.html`", (site.out / "report.html").stat().st_size / 1e6, " MB", 10)


def main() -> int:
    parser = options(__doc__)
    parser.add_argument("--racks", type=int, default=1400)
    parser.add_argument(
        "--all", action="store_true", help="also with no change, and the baseline for every change"
    )
    parser.add_argument(
        "--verify", action="store_true", help="measure `check`, `verify` and the report instead"
    )
    chosen = parser.parse_args()
    gc.disable()
    report = Report()
    with tempfile.TemporaryDirectory() as name:
        if chosen.verify:
            verification(report, Path(name), chosen.racks)
        else:
            drafts(report, Path(name), chosen.racks, chosen.baseline, chosen.all)
            locked(report, Path(name), chosen.racks)
    return report.missed


if __name__ == "__main__":
    sys.exit(main())
