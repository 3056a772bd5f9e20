"""What the benchmarks share: the releases, the sites, the stopwatch and the table."""

import argparse
import csv
import os
import platform
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

RUNS = 3
GIB = 1 << 30


class Release(NamedTuple):
    """A virtual environment with aifactory installed."""

    environment: Path

    def program(self, name: str = "aifactory") -> Path:
        return self.environment.absolute() / "bin" / name


THIS = Release(Path(sys.prefix))


def options(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "--baseline",
        metavar="VENV",
        type=lambda path: Release(Path(path).absolute()),
        help="a virtual environment with another release, to measure in turn with this one",
    )
    return parser


class Usage(NamedTuple):
    seconds: float
    cpu_seconds: float
    memory: int


def measure(*command: object, exit_code: int = 0, env: Mapping[str, str] | None = None) -> Usage:
    """The time of a command, and the peak memory of all its processes together."""
    start, samples, done = time.perf_counter(), [0], threading.Event()
    process = subprocess.Popen(
        list(map(str, command)),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env=env,
    )

    def sample() -> None:
        while not done.wait(1):
            samples.append(shared_memory(process.pid))

    threading.Thread(target=sample).start()
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    done.set()
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != exit_code:
        sys.exit(f"{command} exited with {process.returncode}")
    return Usage(seconds, usage.ru_utime + usage.ru_stime, max(*samples, usage.ru_maxrss * 1024))


def shared_memory(pid: int) -> int:
    """The proportional set size of a process and its children, which counts shared pages once."""
    with suppress(OSError, IndexError):
        own = int(Path(f"/proc/{pid}/smaps_rollup").read_text().split("Pss:")[1].split()[0])
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        return own * 1024 + sum(shared_memory(int(child)) for child in children)
    return 0


class Site:
    def __init__(
        self, folder: Path, architecture: str, units: int, more: str = "", release: Release = THIS
    ) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.aifactory = release.program()
        self.file = folder / f"{architecture}-{units}.yaml"
        self.out = self.file.with_suffix("")
        text = f"format: 1\nname: b\narchitecture: {architecture}\nunits: {units}\n"
        self.file.write_text(text + more)

    def plan(self, exit_code: int = 0) -> Usage:
        return measure(self.aifactory, "plan", self.file, exit_code=exit_code)

    def build(self, *, fresh: bool = True) -> Usage:
        cache = self.file.with_suffix(".cache")
        for folder in (self.out, cache) if fresh else ():
            shutil.rmtree(folder, ignore_errors=True)
        env = os.environ | {"XDG_CACHE_HOME": str(cache)}
        return measure(self.aifactory, "build", self.file, "--out", self.out, env=env)

    def check(self) -> Usage:
        return measure(self.aifactory, "check", self.file)

    def count(self) -> tuple[int, int]:
        """Its links, and the cabled front-panel ports of the switches that have a config."""
        switches = {file.stem for file in self.out.glob("switches/*.yaml")}
        links = ports = 0
        with (self.out / "plan/cables.csv").open() as table:
            for row in csv.DictReader(table):
                links += 1
                for end in "ab":
                    ports += row[f"{end}_device"] in switches and row[f"{end}_port"] != "eth0"
        return links, ports


class Report:
    """A Markdown table, printed row by row."""

    def __init__(self) -> None:
        self.missed = False
        print(f"Python {platform.python_version()}, {os.cpu_count()} cores\n")
        print("| figure | measured | baseline | target |\n|---|--:|--:|--:|")

    def add(
        self,
        what: str,
        value: float,
        unit: str,
        most: float = 0,
        least: float = 0,
        baseline: float | None = None,
    ) -> None:
        missed = value < least or bool(most and value > most)
        target = f"at most {most:g}" if most else f"at least {least:g}" if least else ""
        before = "" if baseline is None else _figure(baseline) + unit
        now = _figure(value) + unit + " (missed)" * missed
        print(f"| {what} | {now} | {before} | {target} |", flush=True)
        self.missed |= missed


def _figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
