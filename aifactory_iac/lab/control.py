"""Start, ask and stop the lab's process."""

import json
import os
import signal
import ssl
import subprocess
import sys
import time
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

import httpx

from aifactory_iac.common.errors import InputError
from aifactory_iac.common.trees import Tree
from aifactory_iac.lab.folder import LabFolder
from aifactory_iac.lab.server import LOOPBACK
from aifactory_iac.plan import Plan

_MOST_SWITCHES = 1000
_SECONDS_TO_STOP = 20
_LOG_SHOWN = 300


def check_size(plan: Plan) -> None:
    if (switches := len(plan.ethernet_switches)) > _MOST_SWITCHES:
        cause = f"the site has {switches:,} Ethernet switches, and a lab holds {_MOST_SWITCHES:,}"
        raise plan.site.error(plan.site.size_key, cause, "Try a copy of it with fewer units.")


def start(folder: LabFolder, networks: Collection[str], mockups: Mapping[str, Path]) -> None:
    """A lab that runs already keeps its state, and gains what the site has gained."""
    if folder.process():
        if set(networks) != set(ask(folder, "status")["dataplane"]):
            cause = "a lab with another data plane is running"
            raise InputError(cause, "Run `aifactory lab down` first.", file=folder.path)
        if mockups and mockups != folder.mockups:
            cause = "a lab with other mockups is running"
            raise InputError(cause, "Run `aifactory lab down` first.", file=folder.path)
        ask(folder, "follow")
        return
    folder.create()
    folder.choose(mockups)
    log = folder.path / "log"
    try:
        with log.open("w") as errors:
            daemon = subprocess.Popen(
                [
                    sys.executable,
                    "-m",
                    "aifactory_iac.lab.daemon",
                    folder.site.absolute(),
                    *networks,
                ],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=errors,
                cwd="/",
                start_new_session=True,
            )
        assert daemon.stdout
        with daemon.stdout:
            report = daemon.stdout.readline()
        if not report:
            last_words = log.read_text().strip().rpartition("\n")[2][-_LOG_SHOWN:]
            raise InputError(f"the lab did not start: {last_words}", "Fix that, and run it again.")
        _checked(json.loads(report))
    except BaseException:
        stop(folder)
        raise


def stop(folder: LabFolder) -> bool:
    """Whether there was anything to remove."""
    existed = folder.exists()
    for signal_number in (signal.SIGTERM, signal.SIGKILL):
        if process := folder.process():
            with suppress(ProcessLookupError):
                os.kill(process, signal_number)
            deadline = time.monotonic() + _SECONDS_TO_STOP
            while folder.process() and time.monotonic() < deadline:
                time.sleep(0.05)
    folder.remove()
    return existed


def ask(folder: LabFolder, *order: str) -> Tree:
    if not folder.process():
        cause = "no lab is running for this site"
        raise InputError(cause, "Start it with `aifactory lab up`.", file=folder.site)
    try:
        port, certificate = folder.door
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.load_verify_locations(cadata=certificate)
        with httpx.Client(verify=context, timeout=None, trust_env=False) as http:
            url, auth = f"https://{LOOPBACK}:{port}/", ("lab", folder.password)
            return _checked(http.post(url, json=order, auth=auth).raise_for_status().json())
    except (FileNotFoundError, httpx.HTTPError):
        remedy = f"It may still be starting. If not, see {folder.path / 'log'}."
        raise InputError("the lab does not answer", remedy, file=folder.site) from None


def _checked(answer: Tree) -> Tree:
    if error := answer.get("error"):
        file, key = error["file"] and Path(error["file"]), tuple(error["key"])
        raise InputError(error["cause"], error["remedy"], file=file, line=error["line"], key=key)
    return answer
