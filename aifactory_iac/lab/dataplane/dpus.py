"""A BlueField in DPU mode: a namespace with Open vSwitch, between a node and its cables.

It starts as NVIDIA ships it. Where the site manages it, the program that `build` writes then runs.
"""

import json
import shutil
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field

from aifactory_iac.common.addresses import dotted_quad
from aifactory_iac.common.errors import InputError
from aifactory_iac.common.trees import Tree
from aifactory_iac.intent.controllers import arm_settings
from aifactory_iac.lab.dataplane.sandbox import PATH, Step
from aifactory_iac.outputs.dpus import arm, program
from aifactory_iac.plan import Plan
from aifactory_iac.site.compute import ArmSide

_PROGRAM = "/run/aifactory-arm"
# ovsdb-server insists on /tmp, which is read-only in user-mode Linux.
_WITH_OWN_TMP = ("unshare", "--mount", "sh", "-c", 'mount -t tmpfs tmp /tmp && exec "$@"', "sh")
_PACKAGES = {"ovs-vswitchd": "openvswitch-switch", "ethtool": "ethtool"}


@dataclass
class Dpu:
    plan: Plan
    node: str
    side: ArmSide
    cabled: dict[str, tuple[str, str]] = field(default_factory=dict)
    """The switch and port of each of its ports that is in the data plane."""

    @property
    def name(self) -> str:
        return f"{self.node}-{self.side.interface}"

    @property
    def is_managed(self) -> bool:
        return self.side in self.plan.arm_sides_of(self.plan.device[self.node])

    def uplink(self, port: str) -> str:
        return f"p{self.side.ports[port] - 1}"

    def representor(self, port: str) -> str:
        """The card's end of the host's port. Empty for one that its firmware hides."""
        is_hidden = self.is_managed and port in self.side.hidden_ports
        return "" if is_hidden else f"pf{self.side.ports[port] - 1}hpf"

    def lldp_config(self) -> str:
        return arm.lldp_config(self._settings()) if self.is_managed else ""

    def management(self) -> Iterator[Step]:
        """`oob_net0`, on the cable of the card's BMC."""
        if self.is_managed:
            address = self.plan.oob_address(self.node, self.side.interface)
            yield "enter", f"{self.node}-{self.side.bmc}"
            yield _ip(f"link add oob_net0 link {self.side.bmc} netns {self.name} type macvlan")
            yield "enter", self.name
            yield _ip(
                "link set dev oob_net0 up",
                f"address add {address.cidr} dev oob_net0",
                f"route add default via {dotted_quad(address.subnet.gateway)}",
            )

    def boot(self) -> Iterator[Step]:
        if missing := [
            name for tool, name in _PACKAGES.items() if not shutil.which(tool, path=PATH)
        ]:
            cause = "the Arm side of a DPU needs programs that are not installed"
            raise InputError(cause, f"Install these packages: {' '.join(missing)}.")
        # A veth leaves checksums to hardware, and the userspace datapath is none.
        for port, far in self.cabled.items():
            for namespace, end in (far, (self.node, port))[: 2 if self.representor(port) else 1]:
                yield "enter", namespace
                yield "run", ["ethtool", "--offload", end, "tx", "off"]
        yield "enter", self.name
        yield from self._open_vswitch()
        yield from self._as_shipped()
        if self.is_managed:
            settings = self._settings()
            # With `--network`, one of its ports may be missing, and the program would refuse.
            if not self.side.bonds:
                uplinks, bridges = set(map(self.uplink, self.cabled)), settings["links"]["bridges"]
                settings["links"]["bridges"] = {b: p for b, p in bridges.items() if p[0] in uplinks}
            yield "write", _PROGRAM, program()
            command = self.command(sys.executable, "-I", "-S", _PROGRAM, "links")
            yield "run", command, json.dumps(settings)

    def command(self, *words: str) -> list[str]:
        """So that Open vSwitch's tools find this card's daemons."""
        return ["env", f"OVS_RUNDIR={self._folder}", *words]

    @property
    def _folder(self) -> str:
        return f"/run/openvswitch/{self.name}"

    def _settings(self) -> Tree:
        return arm_settings(self.side) | {"node": self.node}

    def _open_vswitch(self) -> Iterator[Step]:
        database, socket = f"{self._folder}/conf.db", f"{self._folder}/db.sock"
        yield "run", ["mkdir", "-p", self._folder]
        yield "run", ["ovsdb-tool", "create", database]
        server = self.command("ovsdb-server", database, f"--remote=punix:{socket}")
        yield "start", self.name, [*_WITH_OWN_TMP, *server], socket
        switch = self.command("ovs-vswitchd", "--pidfile", "--disable-system")
        yield "start", self.name, switch, f"{self._folder}/ovs-vswitchd.pid"

    def _as_shipped(self) -> Iterator[Step]:
        """What `mlnx_bf_configure` makes: a bridge for each port, and nothing more."""
        words, up = ["init"], ["lo"]
        for port in self.cabled:
            bridge = f"ovsbr{self.side.ports[port]}"
            words.append(f"add-br {bridge} -- set Bridge {bridge} datapath_type=netdev")
            for member in filter(None, (self.uplink(port), self.representor(port))):
                words.append(f"add-port {bridge} {member}")
                up.append(member)
        yield _ip(*(f"link set dev {name} up" for name in up))
        yield "run", self.command("ovs-vsctl", *" -- ".join(words).split())


def dpus_of(plan: Plan) -> dict[tuple[str, str], Dpu]:
    """By node and port, the card's BMC among them."""
    cards = [
        Dpu(plan, d.name, side) for d in plan.nodes for side in plan.compute_of(d).cards_in_dpu_mode
    ]
    return {(card.node, port): card for card in cards for port in (*card.side.ports, card.side.bmc)}


def _ip(*lines: str) -> Step:
    return "run", ["ip", "-batch", "-"], "".join(f"{line}\n" for line in lines)
