"""A switch's NTP and syslog clients in the data plane, from its NVUE settings.

Cumulus Linux runs NTPsec, which would set this machine's clock. chrony with `-x` never does.
"""

import shutil
from collections.abc import Iterator, Sequence

from aifactory_iac.common.errors import InputError
from aifactory_iac.common.trees import Tree
from aifactory_iac.lab.dataplane.sandbox import Step
from aifactory_iac.lab.dataplane.settings import Settings

CLIENTS = {"chronyc": "chronyd", "logger": "rsyslogd"}
"""The commands that start a daemon, and the daemon that each talks to."""

_PACKAGES = {"chronyd": "chrony", "rsyslogd": "rsyslog"}


class SwitchDaemons:
    """None starts before somebody asks, and each starts anew when its settings have changed."""

    def __init__(self) -> None:
        self._settings: dict[str, Tree] = {}
        self._running: dict[tuple[str, str], str] = {}

    def load(self, switch: str, config: Tree) -> None:
        self._settings[switch] = config

    def steps(self, switch: str, command: Sequence[str]) -> Iterator[Step]:
        """To do in the switch's namespace. The last one runs the command."""
        daemon, folder = CLIENTS[command[0]], f"/run/{switch}-{command[0]}"
        system = Settings(self._settings.get(switch, {}))("system")
        file, pid, socket = (f"{folder}/{name}" for name in ("config", "pid", "socket"))
        if daemon == "chronyd":
            text = _chrony(system("ntp").if_on(), pid, socket)
            start = [daemon, "-x", "-d", "-u", "root", "-f", file]
            client = ["chronyc", "-n", "-h", socket]
        else:
            text = _rsyslog(system, socket)
            start = [daemon, "-n", "-i", pid, "-f", file]
            client = ["logger", "--socket", socket, "--socket-errors=on"]
        if self._running.get((switch, daemon)) != text:
            _require(daemon)
            self._running[switch, daemon] = text
            owner = f"{switch}-{daemon}"
            yield "stop", owner
            yield "run", ["rm", "-rf", folder]
            yield "run", ["mkdir", "-m", "700", folder]
            yield "write", file, text
            yield "start", owner, start, socket
        yield "run", [*client, *command[1:]]


def _chrony(ntp: Settings, pid: str, socket: str) -> str:
    lines = [f"pidfile {pid}", f"bindcmdaddress {socket}", "cmdport 0"]
    if (vrf := ntp.get("vrf", "mgmt")) != "default":
        lines.append(f"bindacqdevice {vrf}")
    for name, server in ntp("server").items():
        lines.append(f"server {name}{' iburst' * server.is_on('iburst')}")
    return "\n".join([*lines, ""])


def _rsyslog(system: Settings, socket: str) -> str:
    lines = [
        f'global(localHostname="{system.get("hostname", "cumulus")}")',
        f'module(load="imuxsock" SysSock.Name="{socket}")',
    ]
    for name, server in system("syslog", "server").items():
        vrf = server.get("vrf", "default")
        device = "" if vrf == "default" else f' device="{vrf}"'
        way = f'port="{server.get("port", 514)}" protocol="{server.get("protocol", "udp")}"'
        lines.append(f'action(type="omfwd" target="{name}" {way}{device})')
    return "\n".join([*lines, ""])


def _require(daemon: str) -> None:
    if not shutil.which(daemon, path="/usr/sbin:/sbin"):
        raise InputError(f"{daemon} is not installed", f"Install the package {_PACKAGES[daemon]}.")
