"""lldpd in a namespace, and its neighbours as NVUE shows them."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path

from aifactory_iac.common.errors import InputError
from aifactory_iac.common.trees import Tree
from aifactory_iac.lab.dataplane.sandbox import Step

CLIENTS = ("lldpcli", "lldpctl")
SECONDS_BETWEEN_FRAMES = 2

_DAEMON = Path("/usr/sbin/lldpd")
# Neighbours last two minutes, as by default, so that a moved cable leaves a stale one behind.
_TIMERS = f"""\
configure lldp tx-interval {SECONDS_BETWEEN_FRAMES}
configure lldp tx-hold {120 // SECONDS_BETWEEN_FRAMES}
"""
_SECONDS_IN = (86_400, 3600, 60, 1)


def start(name: str, ports: Collection[str], *, is_switch: bool) -> Iterator[Step]:
    """Cumulus Linux names its ports. A server gives their MACs, and the name as a description."""
    settings = [
        f"system hostname {name}",
        # By default it is a port's MAC, which a swap takes to another switch.
        f"system chassisid {name}",
        *(["lldp portidsubtype ifname"] if is_switch else []),
    ]
    config = "".join(f"configure {setting}\n" for setting in settings)
    return _start(name, config, "-I", ",".join(ports))


def start_on_dpu(name: str, config: str) -> Iterator[Step]:
    return _start(name, config)


def _start(name: str, config: str, *options: str) -> Iterator[Step]:
    if not _DAEMON.exists():
        raise InputError("LLDP in a data plane needs lldpd", "Install the package lldpd.")
    file = f"/run/lldp/{name}.conf"
    yield "write", file, config + _TIMERS
    yield "enter", name
    command = [str(_DAEMON), "-d", "-u", _socket(name), "-O", file, *options]
    yield "stop", f"{name}.lldpd"
    yield "start", f"{name}.lldpd", command, _socket(name)


def client(name: str, program: str, *arguments: str) -> list[str]:
    return [program, "-u", _socket(name), *arguments]


def as_nvue(json0: str) -> dict[str, Tree]:
    """By port, from the output of `lldpctl -f json0`, in which every value is a list."""
    ports: dict[str, Tree] = defaultdict(dict)
    for seen in json.loads(json0)["lldp"][0].get("interface", ()):
        [chassis], [port] = seen["chassis"], seen["port"]
        clock = map(int, re.findall(r"\d+", seen["age"]))
        ports[seen["name"]][_value(chassis, "name")] = {
            "age": sum(count * seconds for count, seconds in zip(clock, _SECONDS_IN, strict=True)),
            "chassis": {
                "chassis-id": _value(chassis, "id"),
                "system-name": _value(chassis, "name"),
                "system-description": _value(chassis, "descr"),
            },
            "port": {
                "name": _value(port, "id"),
                "type": port["id"][0]["type"],
                "description": _value(port, "descr"),
                "ttl": int(_value(port, "ttl")),
            },
        }
    return ports


def _value(parent: Tree, key: str) -> str:
    return str(parent.get(key, [{}])[0].get("value", ""))


def _socket(name: str) -> str:
    return f"/run/lldp/{name}.socket"
