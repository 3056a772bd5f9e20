"""The module that tells a rerun which daemons still have to be restarted."""

import json
import os
import shutil
import subprocess
import sys
import time

from tests.support.labs import tool


def test_only_a_running_program_that_is_older_than_its_file_is_stale(tmp_path):
    ages = {"before": 60, "after": 0, "future": -3600, "stopped": 0}
    programs = {f"{name}) {os.getpid()}"[:15]: name for name in ages}
    running = []
    try:
        for program, name in programs.items():
            (tmp_path / name).touch()
            if name != "stopped":
                copy = shutil.copy(shutil.which("sleep"), tmp_path / program)
                running.append(subprocess.Popen([copy, "600"]))
        time.sleep(0.1)
        for name, age in ages.items():
            os.utime(tmp_path / name, (time.time() - age,) * 2)
        files = {program: [str(tmp_path / name), "/nowhere"] for program, name in programs.items()}
        result = tool(
            *("ansible", "localhost", "-m", "aifactory.iac.stale_programs"),
            *("-a", json.dumps({"programs": files})),
            ANSIBLE_PYTHON_INTERPRETER=sys.executable,
        )
    finally:
        for process in running:
            process.kill()
            process.wait()
    stale = json.loads(result.text[result.text.index("{") :])["stale"]
    assert [programs[program] for program in stale] == ["after"]
