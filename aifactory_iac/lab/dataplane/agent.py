"""Runs inside the lab's sandbox, where it alone can reach the namespaces.

A line of input names a file in its working folder. It does the steps in that file, writes the
result beside it, and prints the name. Starting a process is slow in user-mode Linux, so what needs
none is done here. It imports only the standard library, and is never imported.
"""

import ctypes
import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time
import tty
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Any

_CLONE_NEWNET = 0x40000000
_SECONDS_TO_START = 300
_END_OF_ANSWER = b"\0\0\0"

_daemons: dict[str, list[subprocess.Popen[bytes]]] = defaultdict(list)


class StepError(Exception):
    """Its arguments are an exit code and the output."""


def enter(namespace: str) -> None:
    """For this thread, and the processes that it starts."""
    with Path("/run/netns", namespace).open() as file:
        if ctypes.CDLL(None, use_errno=True).setns(file.fileno(), _CLONE_NEWNET):
            raise OSError(ctypes.get_errno(), f"cannot enter {namespace}")


def write(path: str, text: str) -> None:
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def run(command: list[str], text: str = "", seconds: float | None = None) -> str:
    try:
        result = subprocess.run(
            command,
            input=text.encode(),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=seconds,
            cwd="/",
        )
    except subprocess.TimeoutExpired as error:
        raise StepError(124, (error.output or b"").decode(errors="replace")) from None
    if result.returncode:
        raise StepError(result.returncode, result.stdout.decode(errors="replace"))
    return result.stdout.decode(errors="replace")


def attempt(command: list[str], text: str = "") -> None:
    with suppress(StepError):
        run(command, text)


def start(owner: str, command: list[str], ready: str) -> None:
    """Start a daemon unless it runs, and wait until it has made the file `ready`."""
    if any(own.args == command and own.poll() is None for own in _daemons[owner]):
        return
    Path(ready).unlink(missing_ok=True)
    with Path(f"/run/{owner}.log").open("a") as log:
        daemon = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, process_group=0
        )
    _daemons[owner].append(daemon)
    deadline = time.monotonic() + _SECONDS_TO_START
    while not Path(ready).exists():
        if daemon.poll() is not None or time.monotonic() > deadline:
            raise StepError(1, f"{command[0]} did not start: {Path(log.name).read_text()[-300:]}")
        time.sleep(0.05)


def stop(owner: str) -> None:
    for daemon in _daemons.pop(owner, ()):
        # lldpd is two processes.
        with suppress(ProcessLookupError):
            os.killpg(daemon.pid, signal.SIGKILL)
        daemon.wait()


def ask(path: str, command: str) -> str:
    """One command to an FRR daemon, as vtysh would send it."""
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(path)
        connection.sendall(command.encode() + b"\0")
        answer = b""
        while answer[-4:-1] != _END_OF_ANSWER and (more := connection.recv(1 << 16)):
            answer += more
    return answer[:-4].decode()


def await_link(zebra: str, name: str, vrf: str) -> None:
    """Wait until zebra knows this very link, and in that VRF."""
    wanted = f"vrf: {vrf}\n", f"index {socket.if_nametoindex(name)} "
    deadline = time.monotonic() + _SECONDS_TO_START
    while not all(map(ask(zebra, f"show interface {name}").__contains__, wanted)):
        if time.monotonic() > deadline:
            raise StepError(1, f"zebra does not have {name} in VRF {vrf}")
        time.sleep(0.05)


def _do(job: str) -> None:
    steps = enter, write, run, attempt, start, stop, ask, await_link
    actions: dict[str, Any] = {step.__name__: step for step in steps}
    code, output = 0, ""
    try:
        for action, *arguments in json.loads(Path(job).read_text()):
            output = actions[action](*arguments) or ""
    except StepError as error:
        code, output = error.args
    except (OSError, ValueError) as error:
        code, output = 127, f"{error}\n"
    Path(f"{job}.result").write_text(json.dumps([code, output]))
    os.write(1, f"{job}\n".encode())


def main() -> None:
    if os.isatty(0):
        tty.setraw(0)
    print("ready", flush=True)
    for line in sys.stdin:
        threading.Thread(target=_do, args=(line.strip(),), daemon=True).start()


if __name__ == "__main__":
    main()
