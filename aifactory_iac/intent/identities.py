"""Serial numbers, MACs and GUIDs as the inventory's variables."""

from collections import defaultdict
from collections.abc import Iterator

from aifactory_iac.catalog import Appliance
from aifactory_iac.intent.additions import Additions
from aifactory_iac.intent.tree import Tree
from aifactory_iac.plan import Device, Plan


def additions(plan: Plan) -> Additions:
    serials, macs, guids = plan.identities
    spelt = {end: f"0x{guid:016x}" for end, guid in guids.items()}
    variables: dict[str, Tree] = defaultdict(dict)
    for word, values in (("serial", serials), ("mac", macs), ("guid", spelt)):
        for (name, port), value in sorted(values.items()):
            if host := _host_behind(plan.device[name], port):
                variables[host][f"aifactory_{word}"] = value
            else:
                variables[name].setdefault(f"aifactory_port_{word}s", {})[port] = value
    return Additions(host_variables=dict(variables))


def values_in(variables: Tree) -> Iterator[str]:
    """The serial numbers, MACs and GUIDs among one host's variables."""
    for word in ("serial", "mac", "guid"):
        if own := variables.get(f"aifactory_{word}"):
            yield own
        yield from variables.get(f"aifactory_port_{word}s", {}).values()


def _host_behind(device: Device, port: str) -> str | None:
    if port in ("", device.own_port):
        return device.name
    ports = device.chassis.management if isinstance(device.chassis, Appliance) else {}
    return f"{device.name}-{port}" if ports.get(port, "host") != "host" else None
