#!/usr/bin/python3
"""Tells whether this GPU server is fit for jobs. Installed by aifactory.iac.gpu.

It prints the faults on one line. It exits 0 if there are none, and 1 if the server should be
drained. With 2, leave the server as it is: it is booting, or it is only to be reported on.
"""

import argparse
import json
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

HEALTHY, FAULTY, UNDECIDED = 0, 1, 2
SETTINGS = Path("/etc/aifactory/health.json")
REPORT_ONLY = Path("/var/lib/aifactory/health-report-only")
# Two looks and a pause must fit in the 60 seconds that Slurm allows.
LOOK_SECONDS, PAUSE_SECONDS = 22, 5
GPU_FIELDS = (
    "index",
    "fabric.state",
    "fabric.status",
    "gpu_recovery_action",
    "remapped_rows.failure",
    "remapped_rows.pending",
    "mig.mode.current",
)

Fault = tuple[str, str]
"""The name by which it can be ignored, and what is wrong."""


class SmiError(Exception):
    pass


def nvidia_smi(deadline: float, *arguments: str) -> str:
    try:
        command = ["nvidia-smi", *arguments]
        smi = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        text, _ = smi.communicate(timeout=deadline - time.monotonic())
    except OSError as error:
        raise SmiError(f"does not run ({error.strerror})") from None
    except subprocess.TimeoutExpired:
        # It may be stuck in the driver, so nothing waits for it to end.
        smi.kill()
        raise SmiError(f"gave no answer in {LOOK_SECONDS} s") from None
    if smi.returncode:
        raise SmiError("says " + " ".join(text.split())[:120])
    return text


def query_gpus(deadline: float) -> list[dict[str, str]]:
    """Without the fields that this driver is too old for, and the values that a GPU lacks."""
    fields = list(GPU_FIELDS)
    while True:
        try:
            text = nvidia_smi(deadline, f"--query-gpu={','.join(fields)}", "--format=csv,noheader")
            break
        except SmiError as error:
            unknown = re.search(r'Field "(.*?)" is not a valid', str(error))
            if not unknown or unknown[1] not in fields[1:]:
                raise
            fields.remove(unknown[1])
    rows = (line.split(", ") for line in text.splitlines() if line[:1].isdigit())
    return [
        {f: v for f, v in zip(fields, row, strict=False) if not re.search("N/A|Not Supported", v)}
        for row in rows
    ]


def gpu_faults(settings: dict[str, Any]) -> Iterator[Fault]:
    deadline = time.monotonic() + LOOK_SECONDS
    try:
        gpus = query_gpus(deadline)
        if len(gpus) < settings["gpus"]:
            yield "gpus", f"{len(gpus)} of {settings['gpus']} found"
        for gpu in gpus:
            yield from ((f"gpu{gpu['index']}", fault) for fault in own_faults(gpu))
        # MIG takes a GPU off NVLink.
        whole = [gpu for gpu in gpus if gpu.get("mig.mode.current") != "Enabled"]
        if settings["nvlink_fabric"] and whole:
            yield from fabric_faults(whole)
            yield from nvlink_faults(whole, nvidia_smi(deadline, "nvlink", "--status"))
    except SmiError as error:
        yield "nvidia-smi", str(error)


def own_faults(gpu: dict[str, str]) -> Iterator[str]:
    if gpu.get("remapped_rows.failure") in ("Yes", "1"):
        yield "its memory has failed beyond repair"
    elif (action := gpu.get("gpu_recovery_action", "None")) != "None":
        yield f"the driver asks for: {action}"
    elif gpu.get("remapped_rows.pending") in ("Yes", "1"):
        yield "needs a reset to repair its memory"


def fabric_faults(gpus: list[dict[str, str]]) -> Iterator[Fault]:
    """Before Hopper a GPU has no such state."""
    outside: dict[str, list[str]] = {}
    for gpu in gpus:
        state = gpu.get("fabric.state", "Completed")
        cause = gpu.get("fabric.status", "Success") if state == "Completed" else state
        if cause != "Success":
            outside.setdefault(cause, []).append(gpu["index"])
    for cause, indexes in outside.items():
        yield "fabric", f"GPU {','.join(indexes)} not in the NVLink fabric ({cause})"


def nvlink_faults(gpus: list[dict[str, str]], status: str) -> Iterator[Fault]:
    links = dict(re.findall(r"(?ms)^GPU (\d+):(.*?)(?=^GPU |\Z)", status))
    for index in (gpu["index"] for gpu in gpus):
        if "inactive" in (own := links.get(index, "").lower()):
            down = re.findall(r"link (\d+): <inactive>", own)
            which = f"link {','.join(down)}" if down else "all links"
            yield "nvlink", f"GPU {index} has {which} down"


def read(path: Path) -> str:
    try:
        return path.read_text(errors="replace").strip()
    except OSError:
        return ""


def port_fault(port: str, gbps: int) -> str:
    interface = Path("/sys/class/net", port)
    if not interface.exists():
        return "is missing"
    # On XDR a port has a second device, `smi`, which shows its planes to the subnet manager.
    devices = interface.glob("device/infiniband/*")
    rdma = next((own / "ports/1" for own in devices if not own.name.startswith("smi")), None)
    if rdma is None:
        return "has no RDMA device"
    state = read(rdma / "state").rpartition(" ")[2]
    if state == "INIT":
        return "has no subnet manager"
    if state != "ACTIVE":
        return "is down"
    # The RDMA device only estimates an Ethernet port's speed.
    if read(rdma / "link_layer") == "InfiniBand":
        speed = float(read(rdma / "rate").partition(" ")[0] or 0)
    else:
        speed = int(read(interface / "speed") or 0) / 1000
    return f"runs at {speed:g} of {gbps} Gb/s" if 0 < speed < gbps else ""


def runs(program: str) -> bool:
    return any(read(name) == program[:15] for name in Path("/proc").glob("[0-9]*/comm"))


def faults(settings: dict[str, Any], options: argparse.Namespace) -> Iterator[Fault]:
    if settings["fabric_manager"] and not runs("nv-fabricmanager"):
        yield "fabric-manager", "is not running"
    if options.imex and not runs("nvidia-imex"):
        yield "imex", "is not running"
    if options.imex_channel and not Path("/dev/nvidia-caps-imex-channels/channel0").exists():
        yield "imex", "has no channel 0"
    yield from gpu_faults(settings)
    for port, gbps in settings["ports"].items():
        if fault := port_fault(port, gbps):
            yield port, fault


def look(settings: dict[str, Any], options: argparse.Namespace) -> str:
    found = faults(settings, options)
    return "; ".join(f"{name}: {text}" for name, text in found if name not in settings["ignore"])


def is_booting(settings: dict[str, Any]) -> bool:
    return float(read(Path("/proc/uptime")).split()[0]) < int(settings["boot_seconds"])


def check(options: argparse.Namespace) -> int:
    settings = json.loads(SETTINGS.read_text())
    if options.wait:
        while is_booting(settings) and not REPORT_ONLY.exists() and look(settings, options):
            time.sleep(PAUSE_SECONDS)
        return HEALTHY
    found = look(settings, options)
    if found and not options.once and not is_booting(settings):
        # A link that bounces once is no reason to drain.
        time.sleep(PAUSE_SECONDS)
        found = look(settings, options)
    if not found:
        if not options.once:
            with suppress(OSError):
                REPORT_ONLY.unlink()
        return HEALTHY
    print(found)
    return UNDECIDED if is_booting(settings) or REPORT_ONLY.exists() else FAULTY


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    for option, meaning in (
        ("--imex", "the host's IMEX must run"),
        ("--imex-channel", "IMEX channel 0 must exist"),
        ("--once", "take one look, and change nothing"),
        ("--wait", "only wait until the server is healthy or its time to boot is over"),
    ):
        parser.add_argument(option, action="store_true", help=meaning)
    options = parser.parse_args()
    try:
        return check(options)
    except (OSError, ValueError, KeyError) as error:
        # Python's own exit code would be FAULTY, and drain every node for a fault of this check.
        print(f"The check itself failed: {error!r}", file=sys.stderr)
        return UNDECIDED


if __name__ == "__main__":
    sys.exit(main())
