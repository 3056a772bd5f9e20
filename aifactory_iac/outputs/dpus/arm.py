"""Keeps a BlueField's Arm side as aifactory plans it. It needs only Python 3.10.

    aifactory-arm check  <SETTINGS    say what `set` would do
    aifactory-arm set    <SETTINGS    make what needs no power cycle, and say what does
    aifactory-arm stage  <SETTINGS    prepare the next boot: a power cycle must follow
    aifactory-arm settle <SETTINGS    as `set`, after that power cycle
    aifactory-arm install <SETTINGS   write the files alone, in a system that is not running
    aifactory-arm links  <SETTINGS    make the bond and the bridges alone, at once
    aifactory-arm boot                what aifactory-arm.service runs

Firmware settings and a new layout of the links take the host's network away, so only `stage` and
`install` accept them. Drift from the layout that the card has booted with is repaired at once.
"""

import fcntl
import json
import os
import re
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

Settings = dict[str, Any]

ACCEPTED = Path("/etc/aifactory/arm.json")
BOOTED = Path("/run/aifactory-arm.json")
IN_VAIN = Path("/etc/aifactory/cycled-in-vain")

_UNIT = Path("/etc/systemd/system/aifactory-arm.service")
_UNIT_TEXT = """\
[Unit]
Description=The host's links through this DPU
Wants=openvswitch-switch.service
After=openvswitch-switch.service openibd.service
StartLimitIntervalSec=0

[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=/usr/local/sbin/aifactory-arm boot
# The ports come late.
Restart=on-failure
RestartSec=5

[Install]
WantedBy=multi-user.target
"""
_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
_SECONDS_TO_SETTLE = 180
# What NVIDIA's bridges hold. A scalable function among them lets the host talk to this system.
_STOCK_PORT = re.compile(r"p\d|pf\dhpf|bond0|en\w+sf\d+")
# A name, then the default, the current value and the next boot's, as in `ETH(2)` or `8`.
_FIRMWARE_ROW = re.compile(r"(?m)^[* ]*(?:RO +)?(\w+) +\S+ +\S*?(\d+)\)? +\S*?(\d+)\)? *$")


class ArmError(Exception):
    """Its argument is for the operator."""


class Step(NamedTuple):
    line: str
    make: Callable[[], object]


def run(*command: object) -> str:
    words = [str(word) for word in command]
    try:
        result = subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    except FileNotFoundError:
        raise ArmError(f"{words[0]} is missing. Install NVIDIA's image with `dpus.bfb`.") from None
    if result.returncode:
        said = " ".join((result.stderr or result.stdout).split())[-300:]
        raise ArmError(f"`{' '.join(words)}` failed: {said}")
    return result.stdout


def commands(line: str, *texts: str) -> Step:
    return Step(line, lambda: [run(*text.split()) for text in texts])


def read(file: Path) -> str:
    return file.read_text() if file.exists() else ""


def write(file: Path, text: str) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    whole = file.with_name(f".{file.name}.new")
    whole.write_text(text)
    whole.replace(file)


def holding(file: Path, text: str) -> Iterator[Step]:
    if read(file) != text:
        yield Step(f"write {file}", partial(write, file, text))


def files(wanted: Settings) -> Iterator[Step]:
    yield from holding(ACCEPTED, json.dumps(wanted, indent=2, sort_keys=True) + "\n")
    yield from holding(_UNIT, _UNIT_TEXT)
    if not (link := _UNIT.parent / "multi-user.target.wants" / _UNIT.name).is_symlink():
        yield commands(f"enable {_UNIT.name}", f"mkdir -p {link.parent}", f"ln -sf {_UNIT} {link}")
    # Or NVIDIA's script would make its own bridges at the same time.
    yield from _variable(Path("/etc/mellanox/mlnx-ovs.conf"), "CREATE_OVS_BRIDGES", "no")
    if wanted["links"]["bonds"]:
        yield from _variable(Path("/etc/mellanox/mlnx-bf.conf"), "LAG_HASH_MODE", "yes")


def _variable(file: Path, name: str, value: str) -> Iterator[Step]:
    lines, own = read(file).splitlines(), f'{name}="{value}"'
    if [line for line in lines if line.startswith(f"{name}=")] != [own]:
        others = (line for line in lines if not line.startswith(f"{name}="))
        yield from holding(file, "\n".join([*others, own, ""]))


def host_name(wanted: Settings) -> Iterator[Step]:
    if "node" in wanted:
        name = f"{wanted['node']}-{wanted['name']}"
        yield from holding(Path("/etc/hostname"), f"{name}\n")
        # Or sudo waits for DNS.
        if name not in (hosts := read(Path("/etc/hosts"))).split():
            yield from holding(Path("/etc/hosts"), f"{hosts.rstrip()}\n127.0.1.1 {name}\n")
        if (present := socket.gethostname()) != name:
            yield Step(f"host name: {present} -> {name}", partial(socket.sethostname, name))


def _mlxconfig() -> str:
    """Under Secure Boot, the tool has no way in by the PCI address."""
    return f"mlxconfig --dev {min(Path('/dev/mst').glob('mt*_pciconf0'), default='0000:03:00.0')}"


def held_firmware(wanted: Settings) -> dict[str, tuple[int, int]]:
    """Each setting's value now, and at the next boot."""
    table = run(*_mlxconfig().split(), "--enable_verbosity", "query", *wanted["firmware"])
    rows = {name: (int(now), int(then)) for name, now, then in _FIRMWARE_ROW.findall(table)}
    if unknown := [name for name in wanted["firmware"] if name not in rows]:
        raise ArmError(f"the card has no setting {unknown[0]}. Update its firmware.")
    return rows


def firmware(wanted: Settings, held: dict[str, tuple[int, int]]) -> Iterator[Step]:
    due = (
        f"{name}={value}" for name, value in wanted["firmware"].items() if held[name][1] != value
    )
    if settings := " ".join(due):
        yield commands(f"next boot: {settings}", f"{_mlxconfig()} --yes set {settings}")


def _interfaces() -> dict[str, Settings]:
    return {link["ifname"]: link for link in json.loads(run("ip", "-json", "-details", "link"))}


def _missing_ports(layout: Settings) -> list[str]:
    members = (bond["members"] for bond in layout["bonds"].values())
    needed = chain(*layout["bridges"].values(), *members)
    return sorted(set(needed) - layout["bonds"].keys() - _interfaces().keys())


def links(wanted: Settings) -> Iterator[Step]:
    layout = wanted["links"]
    if missing := _missing_ports(layout):
        raise ArmError(
            f"it has no port {', '.join(missing)}. See `journalctl -t mlnx_bf_configure`."
        )
    # A port must leave its bridge before it can join a bond.
    held = {name: _vsctl("list-ports", name).split() for name in _vsctl("list-br").split()}
    for bridge, ports in held.items():
        for port in filter(_STOCK_PORT.fullmatch, ports):
            if port not in layout["bridges"].get(bridge, ()):
                yield Step(f"{bridge}: remove {port}", partial(_vsctl, "del-port", bridge, port))
    for name, bond in layout["bonds"].items():
        yield from _bond(name, bond["members"], bond["options"])
    for bridge, ports in layout["bridges"].items():
        yield from _bridge(bridge, ports, held.get(bridge), layout["forward_bpdu"])
    present, mtu = _interfaces(), layout["mtu"]
    members = (bond["members"] for bond in layout["bonds"].values())
    for port in chain(*layout["bridges"].values(), *members):
        link = present.get(port, {})
        if link.get("mtu") != mtu or "UP" not in link["flags"]:
            yield commands(f"{port}: up, MTU {mtu}", f"ip link set dev {port} mtu {mtu} up")
    # A bridge's own port would give the host a way to this system.
    for bridge in layout["bridges"]:
        if "UP" in present.get(bridge, {}).get("flags", ()):
            yield commands(f"{bridge}: own port down", f"ip link set dev {bridge} down")


def _vsctl(*words: str) -> str:
    return run("ovs-vsctl", "--timeout=60", *words).strip()


def _bond(name: str, members: list[str], options: Settings) -> Iterator[Step]:
    present = _interfaces()
    found = present.get(name, {}).get("linkinfo", {}).get("info_data", {})
    is_right = all(found.get(key, found.get(f"ad_{key}")) == options[key] for key in options)
    if not is_right:
        words = " ".join(f"{key} {value}" for key, value in options.items())
        old = [f"ip link delete dev {name}"] if name in present else []
        yield commands(f"{name}: {words}", *old, f"ip link add name {name} type bond {words}")
    for port in members:
        if not is_right or present[port].get("master") != name:
            link = f"ip link set dev {port}"
            yield commands(f"{name}: add {port}", f"{link} down", f"{link} master {name}")


def _bridge(name: str, ports: list[str], held: list[str] | None, forward: bool) -> Iterator[Step]:
    if held is None:
        yield Step(f"{name}: create", partial(_vsctl, "add-br", name))
    for port in ports:
        if port not in (held or ()):
            yield Step(f"{name}: add {port}", partial(_vsctl, "add-port", name, port))
    # LACP and LLDP go to addresses that a bridge otherwise keeps to itself.
    key, value = "other_config:forward-bpdu", str(forward).lower()
    if _vsctl("--if-exists", "get", "Bridge", name, key).strip('"') != value:
        make = partial(_vsctl, "set", "Bridge", name, f"{key}={value}")
        yield Step(f"{name}: forward-bpdu {value}", make)


def offload() -> Iterator[Step]:
    """Without it, the Arm cores switch each packet."""
    key = "other_config:hw-offload"
    if _vsctl("--if-exists", "get", "Open_vSwitch", ".", key).strip('"') != "true":
        turn_on = f"ovs-vsctl --no-wait set Open_vSwitch . {key}=true"
        yield commands("hardware offload: on", turn_on, "systemctl restart openvswitch-switch")


def qos(wanted: Settings) -> Iterator[Step]:
    mask = [str(int(priority in wanted["lossless_priorities"])) for priority in range(8)]
    for port in wanted["uplinks"]:
        shown = run("mlnx_qos", "--interface", port)
        pfc = re.search(r"(?m)^\s*enabled\b(.*)", shown)
        if "trust state: dscp" not in shown or not pfc or pfc[1].split() != mask:
            settings = f"--trust dscp --pfc {','.join(mask)}"
            yield commands(f"{port}: {settings}", f"mlnx_qos --interface {port} {settings}")


def lldp_config(wanted: Settings) -> str:
    """One voice on each cable: the host's where it gets through, and else ours in its name."""
    if wanted["links"]["forward_bpdu"]:
        return "configure system interface pattern !*\n"
    lines = [f"system interface pattern {','.join(wanted['uplinks'])}"]
    lines += [f"system hostname {wanted['node']}"] if "node" in wanted else []
    lines += (f"ports {p} lldp portidsubtype local {name}" for p, name in wanted["uplinks"].items())
    return "".join(f"configure {line}\n" for line in lines)


def lldp(wanted: Settings) -> Iterator[Step]:
    for step in holding(Path("/etc/lldpd.d/aifactory.conf"), lldp_config(wanted)):
        yield step
        yield commands("restart lldpd", "systemctl restart lldpd")
    if subprocess.run(["systemctl", "--quiet", "is-active", "lldpd"]).returncode:
        yield commands("start lldpd", "systemctl enable --now lldpd")


def running(wanted: Settings) -> Iterator[Step]:
    return chain(offload(), links(wanted), qos(wanted), lldp(wanted))


def pending(wanted: Settings, held: dict[str, tuple[int, int]]) -> list[str]:
    lines = [
        f"{name}: {held[name][0]} -> {value}"
        for name, value in wanted["firmware"].items()
        if held[name][0] != value
    ]
    if json.loads(read(BOOTED) or "{}").get("links") != wanted["links"]:
        ports = " and ".join(wanted["uplinks"])
        lines.append(f"{ports}: {'bond' if wanted['links']['bonds'] else 'pass through'}")
    return lines


def take(steps: Iterable[Step], *, check: bool = False) -> list[str]:
    lines = []
    for line, make in steps:
        if not check:
            make()
        lines.append(line)
    return lines


def converge(wanted: Settings, *, check: bool = False) -> Settings:
    held = held_firmware(wanted)
    steps: Iterable[Step] = host_name(wanted)
    if not (waiting := pending(wanted, held)):
        steps = chain(steps, files(wanted), firmware(wanted, held), running(wanted))
        if not check:
            IN_VAIN.unlink(missing_ok=True)
    return {"changes": take(steps, check=check), "pending": waiting}


def stage(wanted: Settings) -> Settings:
    held = held_firmware(wanted)
    if (waiting := pending(wanted, held)) and read(IN_VAIN).splitlines() == waiting:
        cause = f"the last power cycle did not bring in {'; '.join(waiting)}"
        raise ArmError(f"{cause}. Pull the node's power, or delete {IN_VAIN} to try again.")
    # The files are last, so that a card that refuses a setting boots as it did.
    changes = take(chain(firmware(wanted, held), files(wanted)))
    os.sync()
    return {"changes": changes, "pending": waiting}


def settle(wanted: Settings) -> Settings:
    if (outcome := converge(wanted))["pending"]:
        write(IN_VAIN, "".join(f"{line}\n" for line in outcome["pending"]))
        raise ArmError(
            f"still pending after a power cycle: {'; '.join(outcome['pending'])}."
            " If the card keeps its power while the host is off, pull the node's power."
        )
    return outcome


def await_boot(wanted: Settings) -> None:
    """sshd answers before the ports are there."""
    deadline = time.monotonic() + _SECONDS_TO_SETTLE
    while (not BOOTED.exists() or _missing_ports(wanted["links"])) and time.monotonic() < deadline:
        time.sleep(2)


def boot(wanted: Settings) -> Settings:
    write(BOOTED, json.dumps(wanted))
    return {"changes": take(running(wanted))}


_VERBS: dict[str, Callable[[Settings], Settings]] = {
    "check": partial(converge, check=True),
    "set": converge,
    "stage": stage,
    "settle": settle,
    "install": lambda wanted: {"changes": take(files(wanted))},
    "links": lambda wanted: {"changes": take(links(wanted))},
    "boot": boot,
}


def main(verb: str = "", *rest: str) -> None:
    if rest or verb not in _VERBS:
        sys.exit(__doc__)
    os.environ["PATH"] = _PATH
    try:
        wanted = json.loads(ACCEPTED.read_text() if verb == "boot" else sys.stdin.read())
        if verb == "settle":
            await_boot(wanted)
        with Path("/run/aifactory-arm.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            print(json.dumps(_VERBS[verb](wanted)))
    except (ArmError, OSError, ValueError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main(*sys.argv[1:])
