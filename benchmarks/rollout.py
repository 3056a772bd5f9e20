"""Measure the Ansible figures in docs/performance.md, and exit 1 if one misses its target.

pip install '.[ansible]' && python benchmarks/rollout.py
"""

import subprocess
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

from measuring import RUNS, THIS, Report, Site, measure

ANSIBLE = THIS.program().with_name("ansible")
PLAYBOOK = THIS.program().with_name("ansible-playbook")


def no_change(folder: Path, report: Report) -> None:
    site = Site(folder, "hgx-b300", 44)
    subprocess.run([THIS.program(), "lab", "up", site.file], check=True, capture_output=True)
    try:
        switches = sorted(file.stem for file in folder.glob("generated/switches/*.yaml"))
        command = (PLAYBOOK, "-i", folder / "lab/inventory", "aifactory.iac.switches", "-f", 20)
        measure(*command)
        best = min(measure(*command, "--limit", ",".join(switches[:100])) for _ in range(RUNS))
        assert len(switches) >= 100
        report.add("a run that changes nothing, 100 switches", best.seconds, " s")
    finally:
        subprocess.run([THIS.program(), "lab", "down", site.file], check=True, capture_output=True)


def inventories(folder: Path, report: Report) -> None:
    site = Site(folder, "gb300-nvl72", 1400)
    site.build()
    options = f"plugin: aifactory.iac.site\nsite: {site.file}\ngenerated: {site.out}\n"
    (folder / "all.yml").write_text(options)
    (folder / "pod.yml").write_text(options + "pods: [1]\n")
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
    print(f"ansible-core {version('ansible-core')}, best of {RUNS}\n")
    report = Report()
    with tempfile.TemporaryDirectory() as folder:
        no_change(Path(folder), report)
        inventories(Path(folder), report)
    return report.missed


if __name__ == "__main__":
    sys.exit(main())
