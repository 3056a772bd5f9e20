#!/usr/bin/python3
# mypy: ignore-errors
"""systemctl, journalctl, ipmitool and modprobe, as far as the role needs them, and the reboot."""

import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import uuid
from contextlib import suppress
from pathlib import Path

from cards import boot

NAME = "aifactory-spectrum-x"
UNIT = Path(f"/etc/systemd/system/{NAME}.service")
ENABLED = UNIT.parent / "multi-user.target.wants" / UNIT.name
RUNTIME, PID, JOURNAL = Path("/run", NAME), Path(f"/run/{NAME}.pid"), Path(f"/var/log/{NAME}")


def setting(key):
    return re.search(rf"(?m)^{key}=(.*)", UNIT.read_text())[1]


def is_active():
    return PID.exists() and Path("/proc", PID.read_text()).exists()


def stop():
    with suppress(OSError):
        os.killpg(int(PID.read_text()), signal.SIGKILL)
    PID.unlink(missing_ok=True)
    shutil.rmtree(RUNTIME, ignore_errors=True)


def start():
    """As for `Type=notify`, it returns once the service says that it is ready."""
    stop()
    if not Path(setting("ConditionPathExists")).exists():
        return
    Path("/run", setting("RuntimeDirectory")).mkdir()
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager, JOURNAL.open("a") as log:
        manager.bind(str(RUNTIME / "notify"))
        manager.settimeout(0.2)
        streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
        environment = {"NOTIFY_SOCKET": manager.getsockname()}
        command = setting("ExecStart")
        service = subprocess.Popen(command, env=environment, start_new_session=True, **streams)
        PID.write_text(str(service.pid))
        while service.poll() is None:
            with suppress(TimeoutError):
                if manager.recv(99) == b"READY=1":
                    return
    sys.exit(f"Job for {UNIT.name} failed because the control process exited with error code.")


def reset(kind):
    with Path("/var/log/resets").open("a") as log:
        print(kind, file=log)
    stop()
    Path("/run/dms.json").unlink(missing_ok=True)
    shutil.rmtree("/run/aifactory-roce", ignore_errors=True)
    boot(kind)
    if ENABLED.exists():
        start()
    Path("/run/boot_id").write_text(f"{uuid.uuid4()}\n")


def systemctl(verb, *words):
    if verb == "reboot":
        reset("reboot")
    elif verb == "daemon-reload":
        pass
    elif NAME not in words or verb in ("enable", "disable", "is-enabled"):
        os.execv("/bin/systemctl", ["systemctl", "--root=/", verb, *words])
    elif verb == "show":
        print(f"LoadState={'loaded' if UNIT.exists() else 'not-found'}")
        print(f"ActiveState={'active' if is_active() else 'inactive'}")
    else:
        {"start": start, "restart": start, "stop": stop}[verb]()


def journalctl(*words):
    print(JOURNAL.read_text().splitlines()[-1])


def ipmitool(*words):
    if words != ("chassis", "power", "cycle"):
        sys.exit(f"Invalid command: {' '.join(words)}")
    reset("power cycle")


def modprobe(module):
    for folder in ("/run/modules", "/sys/module"):
        with suppress(OSError):
            Path(folder, module).mkdir(parents=True)


if __name__ == "__main__":
    globals()[Path(sys.argv[0]).name](*sys.argv[1:])
