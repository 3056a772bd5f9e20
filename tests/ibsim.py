"""A simulated InfiniBand fabric, with the real OpenSM and diagnostics attached to it."""

import os
import shutil
import subprocess
import time
import uuid
from contextlib import contextmanager
from pathlib import Path

from tests.outside import require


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
            command, env=self._environment, cwd=self.work, capture_output=True, timeout=25
        )
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout.decode()

    def sweep(self):
        """One sweep with the generated config, read from its folder and not /etc. Gives the log."""
        config, log = self.work / "opensm.conf", self.work / "opensm.log"
        generated = (self._files / "opensm.conf").read_text()
        config.write_text(generated.replace("/etc/opensm", str(self._files)))
        self.run("opensm", "--once", "--config", config, "--log_file", log, "-e")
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
        deadline = time.monotonic() + 120
        while "simulator ready" not in output.read_text():
            assert process.poll() is None, output.read_text()
            assert time.monotonic() < deadline
            time.sleep(0.05)
        yield Simulator(files, work, socket)
    finally:
        process.kill()
        process.wait()
