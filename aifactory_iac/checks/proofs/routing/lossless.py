"""RoCE, and storage where it is carried, reach a priority that pauses and never drops."""

from collections.abc import Iterator

from aifactory_iac.checks.proofs.routing.reading import Reading, Stop
from aifactory_iac.checks.rules.config import number
from aifactory_iac.checks.rules.violation import NvuePath
from aifactory_iac.intent.nvue.qos import ROCE_PRIORITY, STORAGE_DSCP, STORAGE_PRIORITY
from aifactory_iac.intent.tree import Tree, at
from aifactory_iac.plan import Network, Purpose

_ROCE_DSCP = 26
_GLOBAL = "default-global"
_ROCE = ("qos", "roce")


def roce(reading: Reading) -> Iterator[Stop]:
    if reading.switch.network == Network.OOB:
        return
    mode = reading.value(*_ROCE, "mode", default="lossless")
    if not reading.is_on(*_ROCE) or not str(mode).startswith("lossless"):
        message = "lossless RoCE is off, so RDMA loses packets whenever a port is busy."
        path: NvuePath = (*_ROCE, "mode" if reading.is_on(*_ROCE) else "state")
        yield reading.stop("lossy", "", message, path)
        return
    classes = {_ROCE_DSCP: ROCE_PRIORITY}
    if reading.switch.network != Network.EAST_WEST:
        classes[STORAGE_DSCP] = STORAGE_PRIORITY
    ports = reading.ports_for(Purpose.RAIL, Purpose.SERVER, Purpose.FABRIC)
    names = (reading.bond_of.get(p, p) for p in ports if reading.cables[p].network != Network.OOB)
    judged: dict[tuple[str, ...], list[tuple[str, str, NvuePath]]] = {}
    for name in names:
        own = at(reading.interfaces, name, "qos")
        profiles = tuple(str(at(own, key).get("profile", _GLOBAL)) for key in ("pfc", "mapping"))
        if profiles not in judged:
            judged[profiles] = list(_losses(at(reading.config, "qos"), classes, *profiles))
        for what, problem, path in judged[profiles]:
            chosen = [("interface", name, "qos", path[1])] if path[2] != _GLOBAL else []
            yield reading.stop(what, name, f"{name} {problem}.", *chosen, path)
        if "profile" in at(own, "link-pause"):
            message = f"{name} has link pause, which takes the place of PFC."
            yield reading.stop("no-pfc", name, message, ("interface", name, "qos", "link-pause"))
    path = ("nve", "vxlan", "encapsulation", "dscp", "action")
    if reading.router.vrfs and reading.value(*path) == "set":
        message = "VXLAN overwrites the DSCP, so RoCE is not lossless between switches."
        yield reading.stop("dscp", "vxlan", message, path)


def _losses(
    qos: Tree, classes: dict[int, int], pfc_name: str, mapping_name: str
) -> Iterator[tuple[str, str, NvuePath]]:
    """What is not written in the global profiles is as the RoCE profile has it."""
    pfc, path = at(qos, "pfc", pfc_name), ("qos", "pfc", pfc_name)
    paused = ",".join(at(pfc, "switch-priority")).split(",")
    if "switch-priority" not in pfc and pfc_name == _GLOBAL:
        paused = [str(ROCE_PRIORITY)]
    for priority in map(str, classes.values()):
        if priority not in paused:
            problem = f"has no PFC on priority {priority}, so it drops RDMA packets when busy"
            yield "no-pfc", problem, (*path, "switch-priority", priority)
    for way in ("rx", "tx"):
        if pfc.get(way) == "disable":
            yield "no-pfc", f"has PFC `{way}` off, so RDMA packets are dropped", (*path, way)

    mapping, path = at(qos, "mapping", mapping_name), ("qos", "mapping", mapping_name)
    if mapping.get("trust", "both" if mapping_name == _GLOBAL else "l2") not in ("l3", "both"):
        yield "dscp", "does not trust DSCP, by which servers mark RDMA", (*path, "trust")
        return
    for dscp, wanted in classes.items():
        # Each run of eight DSCP values has the priority of its number, unless it is written.
        found = number(at(mapping, "dscp", str(dscp)).get("switch-priority"), dscp // 8)
        if found != wanted:
            problem = f"puts DSCP {dscp} on priority {found}, and its lossless one is {wanted}"
            yield "dscp", problem, (*path, "dscp", str(dscp))
