"""Measure the Ansible figures in docs/performance.md, and exit 1 if one misses its target.

pip install '.[ansible]' && python benchmarks/rollout.py [--baseline VENV]
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from importlib.metadata import version
from pathlib import Path

from measuring import RUNS, THIS, Release, Report, Site, Usage, measure, options

ANSIBLE = THIS.program("ansible")
SWITCHES = 100


@contextmanager
def configured_lab(folder: Path, release: Release) -> Iterator[Callable[[], Usage]]:
    """Gives a run of the playbook that has nothing to change."""
    site = Site(folder, "hgx-b300", 44, release=release)
    measure(site.aifactory, "lab", "up", site.file)
    try:
        switches = sorted(file.stem for file in folder.glob("generated/switches/*.yaml"))
        assert len(switches) >= SWITCHES
        run = partial(
            measure,
            *(release.program("ansible-playbook"), "-i", folder / "lab/inventory"),
            *("aifactory.iac.switches", "-f", 20, "--limit", ",".join(switches[:SWITCHES])),
            env=os.environ | {"XDG_STATE_HOME": str(folder)},
        )
        run()
        yield run
        # Each change leaves a backup, so only the first run has made any.
        assert len(list(folder.glob("lab/backups/*/*.yaml"))) == SWITCHES
    finally:
        measure(site.aifactory, "lab", "down", site.file)


def no_change(folder: Path, report: Report, baseline: Release | None) -> None:
    with ExitStack() as labs:
        runs = [
            labs.enter_context(configured_lab(folder / f"lab{number}", release))
            for number, release in enumerate(filter(None, (THIS, baseline)))
        ]
        turns = [[run() for run in runs] for _ in range(RUNS)]
    ours, *theirs = (min(own).seconds for own in zip(*turns, strict=True))
    what = f"a run that changes nothing, {SWITCHES} switches"
    report.add(what, ours, " s", baseline=next(iter(theirs), None))
    if theirs:
        report.add("that run, as a share of the baseline's", ours / theirs[0], "", most=0.2)


def inventories(folder: Path, report: Report) -> None:
    site = Site(folder, "gb300-nvl72", 1400)
    site.build()
    source_text = f"plugin: aifactory.iac.site\nsite: {site.file}\ngenerated: {site.out}\n"
    (folder / "all.yml").write_text(source_text)
    (folder / "pod.yml").write_text(source_text + "pods: [1]\n")
    for what, source, most in (
        ("the plugin, 100,800 GPUs", folder / "all.yml", 30),
        ("the plugin, one pod", folder / "pod.yml", 5),
        ("one pod's static file", site.out / "ansible/inventory/pod01.yml", 0),
    ):
        command = (ANSIBLE, "-i", source, "switches", "--list-hosts")
        assert b"-ew1-p01-leaf01" in subprocess.check_output(command, stdin=subprocess.DEVNULL)
        report.add(
            f"loading {what}", min(measure(*command) for _ in range(RUNS)).seconds, " s", most
        )


def main() -> int:
    baseline = options(__doc__).parse_args().baseline
    print(f"ansible-core {version('ansible-core')}, best of {RUNS}\n")
    report = Report()
    with tempfile.TemporaryDirectory() as folder:
        no_change(Path(folder), report, baseline)
        inventories(Path(folder), report)
    return report.missed


if __name__ == "__main__":
    sys.exit(main())
