"""The namespaces and their cables. A switch's own setup comes from its applied config alone."""

import json
import threading
import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from operator import attrgetter
from typing import NamedTuple

from aifactory_iac.common.errors import InputError, quoted, suggest
from aifactory_iac.common.trees import Tree, at
from aifactory_iac.intent.netplan import Servers
from aifactory_iac.lab.dataplane import acls, frr, lldp, neighbours, reload
from aifactory_iac.lab.dataplane.dpus import Dpu, dpus_of
from aifactory_iac.lab.dataplane.frr import frr_config
from aifactory_iac.lab.dataplane.links import Link, Links, links
from aifactory_iac.lab.dataplane.sandbox import Result, Step, batch, sandbox
from aifactory_iac.lab.dataplane.settings import Settings
from aifactory_iac.lab.dataplane.switch_daemons import CLIENTS, SwitchDaemons
from aifactory_iac.lab.forwarding import ConfigError
from aifactory_iac.lab.wiring import Port, Wiring
from aifactory_iac.plan import Cable, Device, Network, Plan, Purpose, VrfName

_HELD = attrgetter("device", "interface", "kind", "ip")
MOST_ROUTERS = 100

_COMMAND_SECONDS = 600


class Setup(NamedTuple):
    links: Links
    frr: str
    control_plane: dict[str, str]


_OFF = Setup({}, "", {})


def translate(switch: str, config: Tree, ports: Collection[str]) -> Setup:
    """Raises `ConfigError` for a setting that is neither translated nor known to be left out."""
    settings = Settings(config)
    setup = Setup(
        links(switch, settings, ports), frr_config(settings), acls.control_plane(settings)
    )
    acls.read_unbound(settings)
    settings.require_all_read()
    return setup


class Dataplane:
    def __init__(self, wiring: Wiring, networks: Collection[Network]) -> None:
        self.networks, self._wiring = networks, wiring
        self._setups: dict[str, Setup] = {}
        self._configs: dict[str, Tree] = {}
        self._daemons = SwitchDaemons()
        self._veths: list[str] = []
        self._ports: dict[str, list[str]] = defaultdict(list)
        self._owners: dict[str, Device] = {}
        self._has_lldp, self._starting_lldp = False, threading.Lock()
        self._dpus: dict[str, Dpu] = {}
        """By namespace, those that have a cable in the data plane."""
        self._lay(wiring.plan.cables)

    def _lay(self, cables: Iterable[Cable]) -> None:
        plan = self._wiring.plan
        for switch in (own for own in plan.ethernet_switches if own.network in self.networks):
            self._setups.setdefault(switch.name, _OFF)
        self._check_choice()
        self._veths, self._cards = [], dpus_of(plan)
        for cable in cables:
            ends = (cable.a_device, cable.a_port), (cable.b_device, cable.b_port)
            switches = {name for name, _ in ends if plan.device[name].is_switch}
            is_management = cable.purpose is Purpose.MANAGEMENT
            if switches <= self._setups.keys() or (is_management and cable.b_device in self):
                self._veths.append("link add {} type veth peer {}".format(*map(self._plug, ends)))

    def __contains__(self, switch: str) -> bool:
        return switch in self._setups

    @contextmanager
    def running(self) -> Iterator[None]:
        with sandbox(for_evpn=self._has_evpn(self._wiring.plan)) as self._box:
            mounts = (["mount", "-t", "tmpfs", "tmp", folder] for folder in frr.PRIVATE_FOLDERS)
            self._build([*(("run", mount) for mount in mounts), *self._building(self._owners)])
            yield

    def _has_evpn(self, plan: Plan) -> bool:
        return any(plan.routers[name].evpn for name in self._setups if name in plan.routers)

    def _build(self, steps: list[Step]) -> None:
        if (result := self._box.do(steps)).code:
            cause = f"the data plane could not be built: {result.output.strip()[-300:]}"
            raise InputError(cause, "Check that this kernel has veth, VXLAN and macvlan.")

    def can_follow(self, plan: Plan) -> bool:
        """It can gain devices, move cables between switches, and move nodes between tenants."""
        before = self._wiring.plan
        pulled, laid = set(before.cables) - set(plan.cables), set(plan.cables) - set(before.cables)
        ends = {
            end
            for cable in laid
            for end in (cable.a_device, cable.b_device)
            if cable.b_device in self or cable.a_device in self
        }
        running = {device.name for device in self._owners.values() if not device.is_switch}
        is_shared = before.tenants or plan.tenants
        fixed = {_HELD(a) for a in before.addresses if a.subnet.vrf == VrfName.OOB or not is_shared}
        return (
            all(cable.purpose is Purpose.FABRIC for cable in pulled)
            and fixed <= set(map(_HELD, plan.addresses))
            and running.isdisjoint(ends)
            and self._has_evpn(plan) <= self._has_evpn(before)
        )

    def recable(self, before: Plan) -> None:
        """To the plan that the wiring now has. Every switch goes on running the config it has."""
        had, has, known = set(before.cables), set(self._wiring.plan.cables), set(self._owners)
        steps: list[Step] = []
        for cable in (c for c in had - has if c.a_port in self._ports[c.a_device]):
            steps += ("enter", cable.a_device), *batch("ip", [f"link del dev {cable.a_port}"])
            for switch, port in (cable.a_end, cable.b_end):
                self._ports[switch].remove(port)
                self._setups[switch].links.pop(port, None)
        self._lay([cable for cable in self._wiring.plan.cables if cable not in had])
        new = {name: device for name, device in self._owners.items() if name not in known}
        self._build(steps)
        self._build(list(self._building(new)))
        for switch, config in list(self._configs.items()):
            self.load(switch, config)

    def readdress(self, before: Plan) -> None:
        """The servers and the customer's routers take what the wiring's plan now gives them."""
        plans = [(plan, Servers(plan)) for plan in (before, self._wiring.plan)]
        steps: list[Step] = []
        for name in self._owners:
            if name in before.device and name not in self:
                old, new = (neighbours.setup(*own, name, self._ports[name]) for own in plans)
                steps += ("enter", name), *neighbours.changing(name, old, new)
        self._build(steps)

    def verify(self, switch: str, config: Tree) -> None:
        translate(switch, config, self._ports[switch])

    def load(self, switch: str, config: Tree) -> None:
        old, new = self._setups[switch], translate(switch, config, self._ports[switch])
        self._daemons.load(switch, config)
        self._configs[switch] = config
        if new == old:
            return
        if old.frr and not new.frr:
            self._stop(switch)
            old = _OFF
        self._setups[switch] = new
        result = self._box.do([("enter", switch), *self._linking(switch, old, new)])
        if result.code:
            # Nobody knows how far it came, so the next config starts from nothing.
            self._setups[switch] = new._replace(links=old.links | new.links)
            self._stop(switch)
            self._setups[switch] = _OFF
        else:
            routing = (
                frr.reload(switch, old.frr, new.frr) if old.frr else frr.start(switch, new.frr)
            )
            result = self._box.do([("enter", switch), *routing])
        if result.code:
            raise ConfigError(" ".join(result.output.split())[-400:])

    def sessions(self, switch: str, vrf: str) -> dict[str, bool]:
        question = f"show bgp vrf {vrf} summary json"
        result = self._box.do([("ask", frr.vty(switch, "bgpd"), question)])
        summary = json.loads(result.output) if result.output.startswith("{") else {}
        return {
            name: peer["state"] == "Established"
            for family in summary
            for name, peer in at(summary, family, "peers").items()
        }

    def evpn_routes(self, switch: str) -> dict[str, int]:
        question = "show bgp l2vpn evpn summary json"
        result = self._box.do([("ask", frr.vty(switch, "bgpd"), question)])
        summary = json.loads(result.output) if result.output.startswith("{") else {}
        return {name: peer.get("pfxRcd", 0) for name, peer in at(summary, "peers").items()}

    def bonds(self, switch: str) -> dict[str, bool]:
        result = self.execute(switch, ["ip", "-json", "link", "show", "type", "bond"])
        found = json.loads(result.output) if result.output.startswith("[") else []
        return {bond["ifname"]: bond["operstate"] == "UP" for bond in found if bond}

    def replug(self, port: Port) -> None:
        for switch, name in (port, self._wiring.far_end[port]):
            if self._setups.get(switch, _OFF).links.get(name, Link()).is_up:
                state = "up" if self._wiring.carries(port) else "down"
                self._box.do([("enter", switch), *batch("ip", [f"link set dev {name} {state}"])])

    def swap(self, one: Port, other: Port) -> None:
        """A veth's end forgets its setup when it moves, so the two switches start anew."""
        real = [name in self and port in self._ports[name] for name, port in (one, other)]
        if any(real) != all(real):
            cause = "only one of the two cables is in the data plane"
            raise InputError(cause, "Name two ports of one network.")
        if not any(real) and any(port in self._ports.get(name, ()) for name, port in (one, other)):
            cause = "that cable is in the data plane, and its switch is not"
            raise InputError(cause, "Name the cable's other end.")
        self._wiring.swap(one, other)
        if not any(real):
            return
        switches = {one[0], other[0]}
        for switch in switches:
            self._stop(switch)
        aside = one[0], "aside"
        for (source, old), (target, new) in ((one, aside), (other, one), (aside, other)):
            move = f"link set dev {old} netns {target} name {new}"
            self._box.do([("enter", source), *batch("ip", [move])])
        for switch in switches:
            setup = self._setups[switch]
            steps = [("enter", switch), *self._linking(switch, _OFF, setup)]
            steps += frr.start(switch, setup.frr)
            # lldpd stays deaf on a port that comes back with the index that it had.
            if self._has_lldp:
                steps += lldp.start(switch, self._ports[switch], is_switch=True)
            self._box.do(steps)

    def neighbours(self, switch: str) -> dict[str, Tree]:
        """What lldpd hears on each of the switch's real cables."""
        if switch not in self:
            return {}
        result = self.execute(switch, ["lldpctl", "-f", "json0"])
        if result.code:
            raise InputError(f"lldpctl failed: {result.output.strip()[-300:]}", "Try again.")
        heard = lldp.as_nvue(result.output)
        return {port: heard.get(port, {}) for port in self._ports[switch]}

    def execute(self, device: str, command: Sequence[str]) -> Result:
        if device not in self._owners:
            cause = f"the data plane has no {quoted(device)}"
            raise InputError(cause, suggest(device, self._owners))
        if device in self and command[0] in CLIENTS:
            return self._box.do([("enter", device), *self._daemons.steps(device, command)])
        if command[0] == "vtysh":
            command = ["vtysh", "--pathspace", device, *command[1:]]
        elif command[0] in lldp.CLIENTS:
            self._start_lldp()
            command = lldp.client(device, *command)
        elif device in self._dpus:
            command = self._dpus[device].command(*command)
        return self._box.do([("enter", device), ("run", command, "", _COMMAND_SECONDS)])

    def _start_lldp(self) -> None:
        """Not before somebody asks, since it is two more processes for each device."""
        with self._starting_lldp:
            if self._has_lldp:
                return
            steps: list[Step] = []
            for name, device in self._owners.items():
                ports = self._ports[name]
                if dpu := self._dpus.get(name):
                    steps += lldp.start_on_dpu(name, dpu.lldp_config())
                elif neighbours.speaks_lldp(device, ports[0]):
                    steps += lldp.start(
                        name, [*map(neighbours.linux_name, ports)], is_switch=device.is_switch
                    )
            if (result := self._box.do(steps)).code:
                raise InputError(result.output.strip(), "Run `aifactory lab down`, then `up`.")
            self._has_lldp = True
            time.sleep(2 * lldp.SECONDS_BETWEEN_FRAMES)

    def _stop(self, switch: str) -> None:
        setup = self._setups[switch]
        clearing = reload.clearing(setup.links, self._ports[switch])
        opening = acls.loading(setup.control_plane, {})
        self._box.do([("enter", switch), ("stop", switch), *clearing, *opening])

    def _linking(self, switch: str, old: Setup, new: Setup) -> Iterator[Step]:
        pulled = [port for port in self._ports[switch] if not self._wiring.carries((switch, port))]
        zebra = frr.vty(switch, "zebra") if old.frr else ""
        yield from reload.changing(old.links, new.links, pulled, zebra)
        yield from acls.loading(old.control_plane, new.control_plane)

    def _check_choice(self) -> None:
        site = self._wiring.plan.site
        if not self._setups:
            cause = f"the site has no Ethernet switches of its own in {', '.join(self.networks)}"
            raise site.error((), cause, "Name another network, or none.")
        if len(self._setups) > MOST_ROUTERS:
            cause = f"that is {len(self._setups):,} routers, and a data plane holds {MOST_ROUTERS}"
            remedy = "Try a copy of the site with fewer units, or one `--network`."
            raise site.error(site.size_key, cause, remedy)

    def _plug(self, end: Port) -> str:
        device, port = self._wiring.plan.device[end[0]], end[1]
        if (dpu := self._cards.get(end)) and port != dpu.side.bmc:
            return self._plug_dpu(dpu, port)
        return self._own_end(device, port)

    def _plug_dpu(self, dpu: Dpu, port: str) -> str:
        """The cable ends on the card, and the host's port behind it."""
        node = self._wiring.plan.device[dpu.node]
        self._dpus[dpu.name], self._owners[dpu.name] = dpu, node
        dpu.cabled[port] = self._wiring.far_end[dpu.node, port]
        self._ports[dpu.name].append(dpu.uplink(port))
        if representor := dpu.representor(port):
            inner = f"name {representor} netns {dpu.name}"
            self._veths.append(f"link add {inner} type veth peer {self._own_end(node, port)}")
        return f"name {dpu.uplink(port)} netns {dpu.name}"

    def _own_end(self, device: Device, port: str) -> str:
        namespace = neighbours.namespace_of(device, port)
        self._owners[namespace] = device
        self._ports[namespace].append(port)
        return f"name {neighbours.linux_name(port)} netns {namespace}"

    def _building(self, owners: Mapping[str, Device]) -> Iterator[Step]:
        plan = self._wiring.plan
        yield from batch("ip", (f"netns add {namespace}" for namespace in owners))
        for namespace, device in owners.items():
            is_router = namespace in self or neighbours.is_edge(device, self._ports[namespace])
            yield "enter", namespace
            yield from frr.kernel_settings(is_router=is_router)
        # Older kernels refuse a name that the caller's own namespace has, wherever it is to go.
        yield "run", ["unshare", "--net", "ip", "-batch", "-"], "\n".join([*self._veths, ""])
        servers = Servers(plan)
        for namespace, device in owners.items():
            ports = self._ports[namespace]
            yield "enter", namespace
            if namespace not in self and namespace not in self._dpus:
                own = neighbours.setup(plan, servers, device.name, ports)
                yield from batch("ip", own.ip)
                yield from frr.start(namespace, own.frr)
        for dpu in (dpu for name, dpu in self._dpus.items() if name in owners):
            yield from dpu.boot()
            if f"{dpu.node}-{dpu.side.bmc}" in self._owners:
                yield from dpu.management()
