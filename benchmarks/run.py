"""Measure every figure in docs/performance.md, and exit 1 if one misses its target.

pip install . pyavd && python benchmarks/run.py [--quick]
"""

import subprocess
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

from measuring import GIB, RUNS, Report, Site, Usage, measure, options

PYAVD = Path(__file__).with_name("pyavd_fabric.py")
LATER_GROUPS = """compute:
  - {name: infer, architecture: hgx-b300, units: 1063}
  - {name: hopper, architecture: superpod-h100, units: 64}
  - {name: prep, architecture: cpu, nodes: 1000}
"""


def small_sites(folder: Path, report: Report) -> None:
    small, hgx = Site(folder, "hgx-b300", 2), Site(folder, "hgx-b300", 32)
    report.add("`plan`, 64 GPUs", min(small.plan() for _ in range(RUNS)).seconds, " s", 1)
    report.add("`build`, 1,024 GPUs", min(hgx.build() for _ in range(RUNS)).seconds, " s", 3)

    huge, large, bomb = (Site(folder, "gb300-nvl72", units) for units in (10**6, 1, 2))
    large.file.write_text("#" * 2_000_000)
    levels = (f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))
    bomb.file.write_text("a0: &a0 x\n" + "".join(levels))
    for what, site in (("72 million GPUs", huge), ("a 2 MB file", large), ("an alias bomb", bomb)):
        best = min(site.plan(exit_code=2) for _ in range(RUNS))
        report.add(f"refusing {what}", best.seconds, " s", 2)


def beside_pyavd(site: Site, report: Report) -> list[Usage]:
    ours, theirs = [], []
    for _ in range(RUNS):
        result = subprocess.run([sys.executable, PYAVD], capture_output=True, check=True)
        ports, cpu_seconds = map(float, result.stdout.split())
        theirs.append(ports / cpu_seconds)
        ours.append(site.build())
    rate = site.count()[1] / min(usage.cpu_seconds for usage in ours)
    report.add(f"pyavd {version('pyavd')}, ports a CPU second", max(theirs), "")
    report.add("aifactory at 140 racks, ports a CPU second", rate, "")
    report.add("aifactory's rate over pyavd's", rate / max(theirs), " times", least=50)
    return ours


def locked(site: Site, report: Report, draft_seconds: float) -> None:
    """With a cable and an address pinned, so that the lock departs from the formula."""
    report.add("`lock`, 100,800 GPUs", measure(site.aifactory, "lock", site.file).seconds, " s")
    for table, old, new in (("cables", "swp1s0", "swp19s0"), ("addresses", ".11/", ".7/")):
        file = site.file.with_suffix(".lock") / f"{table}.csv"
        file.write_text(file.read_text().replace(old, new, 1))
    runs = [site.build() for _ in range(RUNS)]
    slowdown = min(runs).seconds / draft_seconds
    report.add("`build` with that lock, over without", slowdown, " times", 1.5)
    report.add("its peak memory", max(usage.memory for usage in runs) / GIB, " GiB", 2)


def mixed(site: Site, report: Report) -> None:
    runs = [site.build() for _ in range(RUNS)]
    report.add("`build`, 100,792 GPUs in four groups", min(runs).seconds, " s", 60)
    report.add("its peak memory", max(usage.memory for usage in runs) / GIB, " GiB", 2)


def tenants(folder: Path, report: Report) -> None:
    """200 tenants of six nodes on 10,016 GPUs, all of which reach storage."""
    nodes = [f"b-u{number // 4 + 1:03}-n{number % 4 + 1:02}" for number in range(1200)]
    lines = (
        f"  - {{name: t{n + 1}, id: {n + 1}, reaches: storage, nodes: {nodes[6 * n :][:6]}}}\n"
        for n in range(200)
    )
    (folder / "shared").mkdir()
    shared = Site(folder / "shared", "hgx-b300", 313, "tenants:\n" + "".join(lines))
    sites = Site(folder, "hgx-b300", 313), shared
    for command in (Site.build, Site.check):
        none, many = (min(command(site) for _ in range(RUNS)) for site in sites)
        what = f"`{command.__name__}` with 200 tenants on 10,016 GPUs, over none"
        report.add(what, many.seconds / none.seconds, " times", 2)
        report.add("the same in CPU time", many.cpu_seconds / none.cpu_seconds, " times", 2)


def large_sites(folder: Path, report: Report) -> None:
    medium, large = Site(folder, "gb300-nvl72", 140), Site(folder, "gb300-nvl72", 1400)
    medium_runs = beside_pyavd(medium, report)
    report.add("`plan`, 100,800 GPUs", min(large.plan() for _ in range(RUNS)).seconds, " s", 15)
    large_runs = [large.build() for _ in range(RUNS)]
    report.add("`build`, 100,800 GPUs", min(large_runs).seconds, " s", 60)
    report.add("its peak memory", max(usage.memory for usage in large_runs) / GIB, " GiB", 2)
    report.add("the same `build` again", large.build(fresh=False).seconds, " s")
    locked(large, report, min(large_runs).seconds)
    mixed(Site(folder, "gb300-nvl72", 700, LATER_GROUPS), report)
    scale = medium.count()[0] / large.count()[0]
    # The large build has two processes, so its CPU time is shown beside its elapsed time.
    for what, field, most in (
        ("time", "seconds", 1.3),
        ("CPU time", "cpu_seconds", 0),
        ("memory", "memory", 1.3),
    ):
        before, after = (min(getattr(u, field) for u in runs) for runs in (medium_runs, large_runs))
        report.add(f"{what} a link, 1,400 racks over 140", after / before * scale, " times", most)


def main() -> int:
    parser = options(__doc__)
    parser.add_argument("--quick", action="store_true", help="the small sites only; needs no pyavd")
    quick = parser.parse_args().quick
    report = Report()
    with tempfile.TemporaryDirectory() as folder:
        small_sites(Path(folder), report)
        if not quick:
            tenants(Path(folder), report)
            large_sites(Path(folder), report)
    return report.missed


if __name__ == "__main__":
    sys.exit(main())
