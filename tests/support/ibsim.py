"""A simulated InfiniBand fabric, with the real OpenSM and diagnostics attached to it."""

import os
import re
import shutil
import subprocess
import time
import uuid
from contextlib import contextmanager
from pathlib import Path

from tests.support.outside import require

_GAVE_UP = "No routing engine able"


def _wait_for(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


class Netlist:
    """A `fabric.net` to miswire. A port is a switch's name and a number."""

    def __init__(self, text):
        records = re.findall(r'(?m)^(\w+=.*\n\w+ \d+ "(.*?)" # "(.*)")((?:\n\[.*)*)', text)
        self._headers = {id_: header for header, id_, _, _ in records}
        self._ids = {name: id_ for _, id_, name, _ in records}
        self._far = {
            (id_, int(port)): (peer, int(far))
            for _, id_, _, links in records
            for port, peer, far in re.findall(r'\[(\d+)\] "(.*)"\[(\d+)\]', links)
        }
        self._narrow = set()

    @property
    def text(self):
        records = dict(self._headers)
        for end, (peer, port) in sorted(self._far.items()):
            width = " w=1" if end in self._narrow else ""
            records[end[0]] += f'\n[{end[1]}] "{peer}"[{port}]{width}'
        return "".join(f"{record}\n\n" for record in records.values())

    def pull(self, port):
        far = self._far.pop(self._end(port))
        del self._far[far]
        return far

    def swap(self, one, other):
        for port, far in ((other, self.pull(one)), (one, self.pull(other))):
            self._far |= {self._end(port): far, far: self._end(port)}

    def remove(self, switch):
        for id_, number in list(self._far):
            if id_ == self._ids[switch]:
                self.pull((switch, number))
        del self._headers[self._ids[switch]]

    def narrow(self, port):
        self._narrow |= {self._end(port), self._far[self._end(port)]}

    def links(self):
        """Each link once, as its two ports. The end nearer the top of the file comes first."""
        names = {id_: name for name, id_ in self._ids.items()}
        order = {id_: place for place, id_ in enumerate(self._headers)}
        return [
            ((names[a], one), (names[b], other))
            for (a, one), (b, other) in self._far.items()
            if order[a] < order[b]
        ]

    def _end(self, port):
        return self._ids[port[0]], port[1]


class Simulator:
    def __init__(self, files, work, socket):
        self._files, self.work = files, work
        [library] = Path("/usr/lib").glob("**/umad2sim/libumad2sim.so")
        self._environment = os.environ | {
            "LD_PRELOAD": str(library),
            "IBSIM_SOCKNAME": socket,
            "OSM_TMP_DIR": str(work),
            "OSM_CACHE_DIR": str(work),
        }

    def run(self, *command):
        result = subprocess.run(
            command, env=self._environment, cwd=self.work, capture_output=True, timeout=300
        )
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout.decode()

    def routes_are_sound(self):
        """Whether `ibdmchk` finds all pairs of adapters routed, with no credit loop."""
        dumps = ("-s", "opensm-subnet.lst", "-f", "opensm.fdbs", "-m", "opensm.mcfdbs")
        # Its exit code says nothing: it crashes after its verdict.
        command = ["stdbuf", "-oL", "ibdmchk", *dumps]
        report = subprocess.run(command, cwd=self.work, capture_output=True, text=True).stdout
        adapters = len(re.findall(r"(?m)^\{ CA", (self.work / dumps[1]).read_text()))
        verdicts = (f"Scanned:{adapters * (adapters - 1)} CA to CA paths", "no credit loops found")
        return all(verdict in report for verdict in verdicts) and "-E-" not in report

    def sweep(self, *, dump=False):
        """One sweep with the generated config, read from its folder and not /etc. Gives the log."""
        config, log = self.work / "opensm.conf", self.work / "opensm.log"
        generated = (self._files / "opensm.conf").read_text()
        dumping = f"dump_files_dir {self.work}\nlog_flags 0x43\n" if dump else ""
        config.write_text(generated.replace("/etc/opensm", str(self._files)) + dumping)
        # OpenSM's exit code says nothing of the sweep, and it keeps trying if routing fails.
        command = ["opensm", "--once", "--config", config, "--log_file", log, "-d", "2"]
        log.write_text("")
        with subprocess.Popen(command, env=self._environment, cwd=self.work) as process:
            try:
                _wait_for(lambda: process.poll() is not None or _GAVE_UP in log.read_text())
            finally:
                process.kill()
        return log.read_text()


@contextmanager
def simulated(files, work):
    require(shutil.which("ibsim") and shutil.which("opensm"), "ibsim and OpenSM are not installed")
    work.mkdir()
    socket, output = f"aifactory{uuid.uuid4().hex[:8]}", work / "ibsim.log"
    command = ["stdbuf", "-oL", "ibsim", "-s", "-n", "-N", "8192", "-S", "512", "-P", "50000"]
    with output.open("w") as log:
        process = subprocess.Popen(
            [*command, files / "fabric.net"],
            env=os.environ | {"IBSIM_SOCKNAME": socket},
            stdout=log,
            stderr=log,
        )
    try:
        _wait_for(lambda: "simulator ready" in output.read_text() or process.poll() is not None)
        assert process.poll() is None, output.read_text()
        yield Simulator(files, work, socket)
    finally:
        process.kill()
        process.wait()
