"""Measure the Pulumi figures for 1,024 GPUs, and exit 1 if one misses its target.

pip install '.[pulumi]' && python benchmarks/preview.py
"""

import os
import subprocess
import sys
import tempfile
from contextlib import chdir

from measuring import THIS, Report, measure

MIB = 1 << 20


def previews(report: Report) -> None:
    report.add("`preview` of a new stack", measure("pulumi", "preview").seconds, " s", 60)
    up = measure("pulumi", "up", "--yes", "--skip-preview")
    report.add("the first `up`, against the lab", up.seconds, " s")
    report.add("`preview` of the built site", measure("pulumi", "preview").seconds, " s", 60)
    state = subprocess.check_output(["pulumi", "stack", "export"])
    report.add("its exported state", len(state) / MIB, " MiB")


def main() -> int:
    print(f"Pulumi {subprocess.check_output(['pulumi', 'version'], text=True)}")
    report = Report()
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        os.environ["PULUMI_BACKEND_URL"] = f"file://{folder}"
        os.environ["PULUMI_CONFIG_PASSPHRASE"] = "benchmark"
        os.environ["PULUMI_SKIP_UPDATE_CHECK"] = "true"
        # The file backend would serialize the whole state after each step, even in a preview.
        os.environ["PULUMI_SKIP_CHECKPOINTS"] = "true"
        measure(THIS.program(), "init", "--pulumi", "--architecture", "hgx-b300", "--units", 32)
        measure("pulumi", "stack", "init", "benchmark")
        measure("pulumi", "config", "set", "aifactory:lab", "lab")
        measure(THIS.program(), "lab", "up", "site.yaml")
        try:
            previews(report)
        finally:
            measure(THIS.program(), "lab", "down", "site.yaml")
    return report.missed


if __name__ == "__main__":
    sys.exit(main())
