"""All that a plan wants of its hosts besides the switches' configs, as trees to compare."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from aifactory_iac.common.trees import Tree
from aifactory_iac.intent.hosts import Host
from aifactory_iac.intent.inventory import hosts, site_variables
from aifactory_iac.intent.netplan import Servers
from aifactory_iac.plan import InfinibandFabric, Plan

_PREFIX = "aifactory_"
# The tables of devices and addresses show these, and the fingerprint changes with everything.
_SHOWN_ELSEWHERE = frozenset(
    {
        "ansible_host",
        *(_PREFIX + name for name in ("role", "model", "rack", "rack_unit", "asn", "loopback")),
        *(_PREFIX + name for name in ("id", "config", "device", "interfaces", "fingerprint")),
    }
)


class Intents:
    """The inventory is taken whole, so a variable that a role gains is compared unasked."""

    def __init__(self, plan: Plan, new_name: Callable[[str], str] = str) -> None:
        """Hosts and devices go by their names in the new plan."""
        self.shared = _settings(site_variables(plan))
        self.devices = {new_name(device.name): device for device in plan.devices}
        self.hosts: dict[str, Host] = {}
        self.groups: dict[str, list[str]] = defaultdict(list)
        for host in hosts(plan):
            device = host.variables.get("aifactory_device", host.name)
            name = new_name(device) + host.name.removeprefix(device)
            self.hosts[name] = host
            for group in ("all", *host.groups):
                self.groups[group].append(name)
        self.partitions = {
            str(fabric.network): {new_name(host): own for host, own in _partitions(fabric).items()}
            for fabric in plan.infiniband
        }
        self._servers = Servers(plan)
        self._has_netplan = {server.name for server in self._servers.devices}

    def of(self, name: str) -> Tree:
        host = self.hosts[name]
        tree = _settings(host.variables)
        tree["groups"] = {group: True for group in host.groups if not group.startswith("rack_")}
        if host.name in self._has_netplan:
            tree["netplan"] = self._servers.netplan(self.devices[name])["network"]
        tree["infiniband"] = {net: own[name] for net, own in self.partitions.items() if name in own}
        return tree

    def devices_of(self, names: Iterable[str]) -> list[str]:
        """A BMC or a DPU stands for the server that it is in."""
        owners = (self.hosts[name].variables.get("aifactory_device", name) for name in names)
        return list(dict.fromkeys(owners))


def _settings(variables: Tree) -> Tree:
    return {k.removeprefix(_PREFIX): v for k, v in variables.items() if k not in _SHOWN_ELSEWHERE}


def _partitions(fabric: InfinibandFabric) -> dict[str, Tree]:
    """By host, the one that its traffic uses."""
    name, pkey, _ = fabric.rest
    of_host = {host: {"partition": name, "pkey": f"0x{pkey:04x}"} for host, p in fabric.guids if p}
    for name, pkey, members in fabric.partitions:
        of_host |= {host: {"partition": name, "pkey": f"0x{pkey:04x}"} for host, _ in members}
    return of_host
