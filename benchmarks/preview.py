"""Measure Pulumi with its default settings at 1,024 GPUs, and exit 1 if a target is missed.

pip install '.[pulumi]' && python benchmarks/preview.py
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from measuring import THIS, Release, Report, measure, options

MIB = 1 << 20
MOST_SECONDS = 30


class Stack:
    """A project with a file backend, in a folder of its own."""

    def __init__(self, folder: Path, release: Release, units: int) -> None:
        folder.mkdir()
        self._folder, self._aifactory = folder, release.program()
        self._environment = {k: v for k, v in os.environ.items() if not k.startswith("PULUMI_")} | {
            "PULUMI_BACKEND_URL": f"file://{folder}",
            "PULUMI_CONFIG_PASSPHRASE": "benchmark",
            "PULUMI_HOME": str(folder / "home"),
            "PULUMI_SKIP_UPDATE_CHECK": "true",
            "XDG_STATE_HOME": str(folder / "state"),
        }
        self._run("init", "--pulumi", "--architecture", "hgx-b300", "--units", str(units))
        self._pulumi("stack", "init", "benchmark")
        self._pulumi("config", "set", "aifactory:lab", "lab")

    def preview(self) -> float:
        return self._pulumi("preview")

    def up(self, **environment: str) -> float:
        self._run("lab", "up", "site.yaml")
        try:
            return self._pulumi("up", "--yes", "--skip-preview", **environment)
        finally:
            self._run("lab", "down", "site.yaml")

    def state_size(self) -> float:
        command = ["pulumi", "--cwd", str(self._folder), "stack", "export"]
        return len(subprocess.check_output(command, env=self._environment)) / MIB

    def _pulumi(self, *words: str, **environment: str) -> float:
        return measure(
            "pulumi", "--cwd", self._folder, *words, env=self._environment | environment
        ).seconds

    def _run(self, *words: str) -> None:
        subprocess.run([self._aifactory, *words], cwd=self._folder, check=True, capture_output=True)


def compare(stacks: Sequence[Stack], *, times_up: bool) -> bool:
    """Whether a target was missed."""
    report = Report()

    def add(what: str, figure: Callable[[Stack], float], unit: str, most: float = 0) -> None:
        now, *before = map(figure, stacks)
        report.add(what, now, unit, most, baseline=next(iter(before), None))

    add("`preview` of a new stack", Stack.preview, " s", MOST_SECONDS)
    if times_up:
        add("the first `up`, against the lab", Stack.up, " s")
    else:
        # This only prepares the next figures, and leaves the same state as with checkpoints.
        with ThreadPoolExecutor() as pool:
            list(pool.map(lambda stack: stack.up(PULUMI_SKIP_CHECKPOINTS="true"), stacks))
    add("`preview` of the built site", Stack.preview, " s", MOST_SECONDS)
    add("its exported state", Stack.state_size, " MiB")
    return report.missed


def main() -> int:
    parser = options(__doc__)
    parser.add_argument("--up", action="store_true", help="also time the first `up`, which is slow")
    parser.add_argument("--units", type=int, default=32, help="of 32 GPUs each")
    arguments = parser.parse_args()
    print(f"Pulumi {subprocess.check_output(['pulumi', 'version'], text=True)}")
    with tempfile.TemporaryDirectory() as folder:
        releases = enumerate(filter(None, (THIS, arguments.baseline)))
        stacks = [Stack(Path(folder, str(n)), own, arguments.units) for n, own in releases]
        return compare(stacks, times_up=arguments.up)


if __name__ == "__main__":
    sys.exit(main())
