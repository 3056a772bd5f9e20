"""Measure planning and building for docs/performance.md, and exit 1 if a target is missed.

pip install . pyavd && python benchmarks/run.py [--baseline VENV] [PART ...]
"""

import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Sequence
from importlib.metadata import version
from pathlib import Path

from measuring import GIB, RUNS, THIS, Release, Report, Site, Usage, measure, options

PYAVD = Path(__file__).with_name("pyavd_fabric.py")
LATER_GROUPS = """compute:
  - {name: infer, architecture: hgx-b300, units: 1063}
  - {name: hopper, architecture: superpod-h100, units: 64}
  - {name: prep, architecture: cpu, nodes: 1000}
"""
ONE_SETTING = "nvue: {{switches: {{b-ew1-p07-leaf03: {{system: {{contact: noc{}}}}}}}}}\n"


class Bench:
    """Each list that it gives has this release's figure, and then the baseline's."""

    def __init__(self, folder: Path, baseline: Release | None) -> None:
        self.folder, self.report = folder, Report()
        self._releases = [THIS, baseline] if baseline else [THIS]

    def sites(self, architecture: str, units: int) -> list[Site]:
        return [
            Site(self.folder / str(number), architecture, units, release=release)
            for number, release in enumerate(self._releases)
        ]

    def add(self, what: str, values: Iterable[float], unit: str, **target: float) -> None:
        value, *baseline = values
        self.report.add(what, value, unit, baseline=next(iter(baseline), None), **target)


def in_turn(sites: Sequence[Site], command: Callable[[Site], Usage]) -> list[Usage]:
    """For each site, the best times and the highest memory of several runs."""
    rounds = [[command(site) for site in sites] for _ in range(RUNS)]
    return [best(runs) for runs in zip(*rounds, strict=True)]


def best(runs: Sequence[Usage]) -> Usage:
    seconds, cpu_seconds, memory = zip(*runs, strict=True)
    return Usage(min(seconds), min(cpu_seconds), max(memory))


def seconds(usages: Iterable[Usage]) -> list[float]:
    return [usage.seconds for usage in usages]


def small(bench: Bench) -> None:
    planned = in_turn(bench.sites("hgx-b300", 2), Site.plan)
    bench.add("`plan`, 64 GPUs", seconds(planned), " s", most=1)
    built = in_turn(bench.sites("hgx-b300", 32), Site.build)
    bench.add("`build`, 1,024 GPUs", seconds(built), " s", most=3)

    levels = (f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))
    for what, text in (
        ("72 million GPUs", None),
        ("a 2 MB file", "#" * 2_000_000),
        ("an alias bomb", "a0: &a0 x\n" + "".join(levels)),
    ):
        sites = bench.sites("gb300-nvl72", 10**6)
        for site in sites if text else ():
            site.file.write_text(text)
        refused = in_turn(sites, lambda site: site.plan(exit_code=2))
        bench.add(f"refusing {what}", seconds(refused), " s", most=2)


def pyavd(bench: Bench) -> None:
    sites, rounds, theirs = bench.sites("gb300-nvl72", 140), [], 0.0
    for _ in range(RUNS):
        ports, cpu_seconds = map(float, subprocess.check_output([sys.executable, PYAVD]).split())
        theirs = max(theirs, ports / cpu_seconds)
        rounds.append([site.build() for site in sites])
    builds = map(best, zip(*rounds, strict=True))
    rates = [site.count()[1] / own.cpu_seconds for site, own in zip(sites, builds, strict=True)]
    bench.add(f"pyavd {version('pyavd')}, ports a CPU second", [theirs], "")
    bench.add("aifactory at 140 racks, ports a CPU second", rates, "")
    bench.add("its rate over pyavd's", (rate / theirs for rate in rates), " times", least=100)


def large(bench: Bench) -> None:
    sites = bench.sites("gb300-nvl72", 1400)
    bench.add("`plan`, 100,800 GPUs", seconds(in_turn(sites, Site.plan)), " s", most=15)
    built = in_turn(sites, Site.build)
    bench.add("`build`, 100,800 GPUs", seconds(built), " s", most=60)
    bench.add("its peak memory", (usage.memory / GIB for usage in built), " GiB", most=2)

    text, edits = sites[0].file.read_text(), iter(range(100))

    def edit_and_build(site: Site) -> Usage:
        site.file.write_text(text + ONE_SETTING.format(next(edits)))
        return site.build(fresh=False)

    again = seconds(in_turn(sites, edit_and_build))
    bench.add("`build` after one switch's setting changes", again, " s")
    shares = (own / first.seconds for own, first in zip(again, built, strict=True))
    bench.add("that over the first `build`", shares, " times", most=0.5)
    measure(sites[0].aifactory, "build", sites[0].file, "--out", sites[0].out, "--check")

    medium = bench.sites("gb300-nvl72", 140)
    rows = list(zip(medium, in_turn(medium, Site.build), sites, built, strict=True))
    scales = [(few.count()[0] / many.count()[0], one, ten) for few, one, many, ten in rows]
    # The large build has two processes, so its CPU time is shown beside its elapsed time.
    for number, (what, most) in enumerate((("time", 1.3), ("CPU time", 0), ("memory", 1.3))):
        ratios = (ten[number] / one[number] * scale for scale, one, ten in scales)
        bench.add(f"{what} a link, 1,400 racks over 140", ratios, " times", most=most)


def lock(bench: Bench) -> None:
    """With a cable and an address pinned, so that the lock departs from the formula."""
    draft, locked = (Site(bench.folder / own, "gb300-nvl72", 1400) for own in ("draft", "locked"))
    bench.add("`lock`, 100,800 GPUs", [measure(locked.aifactory, "lock", locked.file)[0]], " s")
    folder = locked.file.with_suffix(".lock")
    bench.add("the lock's size", [sum(f.stat().st_size for f in folder.iterdir()) / 1e6], " MB")
    for table, old, new in (("cables", "swp1s0", "swp19s0"), ("addresses", ".11/", ".7/")):
        file = folder / f"{table}.csv"
        file.write_text(file.read_text().replace(old, new, 1))
    without, held = in_turn([draft, locked], Site.build)
    bench.add("`build` with that lock", [held.seconds], " s", most=60)
    bench.add("that over a `build` without", [held.seconds / without.seconds], " times", most=1.5)
    bench.add("its peak memory", [held.memory / GIB], " GiB", most=2)


def groups(bench: Bench) -> None:
    [built] = in_turn([Site(bench.folder, "gb300-nvl72", 700, LATER_GROUPS)], Site.build)
    bench.add("`build`, 100,792 GPUs in four groups", [built.seconds], " s", most=60)
    bench.add("its peak memory", [built.memory / GIB], " GiB", most=2)


def tenants(bench: Bench) -> None:
    """200 tenants of six nodes on 10,016 GPUs, all of which reach storage."""
    nodes = [f"b-u{number // 4 + 1:03}-n{number % 4 + 1:02}" for number in range(1200)]
    lines = (
        f"  - {{name: t{n + 1}, id: {n + 1}, reaches: storage, nodes: {nodes[6 * n :][:6]}}}\n"
        for n in range(200)
    )
    shared = Site(bench.folder / "shared", "hgx-b300", 313, "tenants:\n" + "".join(lines))
    for command in (Site.build, Site.check):
        none, many = in_turn([Site(bench.folder, "hgx-b300", 313), shared], command)
        what = f"`{command.__name__}` with 200 tenants on 10,016 GPUs"
        bench.add(what, [many.seconds], " s")
        bench.add("that over none", [many.seconds / none.seconds], " times", most=2)


def main() -> int:
    parts = {part.__name__: part for part in (small, pyavd, large, lock, groups, tenants)}
    parser = options(__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"some of: {', '.join(parts)}")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), arguments.baseline)
        for part in [parts[name] for name in arguments.parts or parts]:
            part(bench)
    return bench.report.missed


if __name__ == "__main__":
    sys.exit(main())
