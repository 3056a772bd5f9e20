"""Buffers, schedulers, the PFC watchdog and telemetry."""

from collections.abc import Iterator

from aifactory_iac.catalog.ports import front_port
from aifactory_iac.checks.results import NvuePath, Violation
from aifactory_iac.checks.rules.config import Config, Interfaces, is_on, listed, number, ranges
from aifactory_iac.common.trees import Tree, at

_COUNTERS = ("telemetry", "histogram", "counter", "counter-type")
_MOST_COUNTERS = 2
_PAUSES = {"link-pause", "pfc"}
_OTLP = ("system", "telemetry", "export", "otlp")


def shares(config: Config) -> Iterator[Violation]:
    pools = ("qos", "traffic-pool")
    if (total := _total(config, pools, "memory-percent")) > 100:
        message = f"the traffic pools take {total}% of the buffer. Lower them to 100% in all."
        yield config.violation("pool-shares", "traffic-pool", message, pools)
    for profile in at(config.tree, "qos", "egress-scheduler"):
        classes = ("qos", "egress-scheduler", profile, "traffic-class")
        if (total := _total(config, classes, "bw-percent")) > 100:
            message = f"the scheduler {profile} shares out {total}%. Lower it to 100% in all."
            yield config.violation("scheduler-shares", profile, message, classes)


def _total(config: Config, path: NvuePath, share: str) -> int:
    """A key such as `2,6` gives the share to each of its classes."""
    total = 0
    for name in at(config.tree, *path):
        if (part := at(config.tree, *path, name)).get("mode") != "strict":
            total += number(part.get(share), 0) * max(1, sum(map(len, ranges(name))))
    return total


def pfc_watchdog(config: Config) -> Iterator[Violation]:
    for group, watchdog in config.having("qos", "pfc-watchdog"):
        if not is_on(watchdog):
            continue
        if virtual := [name for name in group.names if not front_port(name)]:
            message = (
                f"{listed(virtual)} has the PFC watchdog, which works only on physical ports. "
                "Move it to them."
            )
            path = ("interface", virtual[0], "qos", "pfc-watchdog")
            yield config.violation("pfc-watchdog", virtual[0], message, path)
        elif lossy := _without_pfc(config, group):
            port = lossy[0]
            message = (
                f"{listed(lossy)} has the PFC watchdog, and no PFC. "
                "Turn lossless RoCE or PFC on, or the watchdog off."
            )
            owner = config.bond_of.get(port, port)
            paths = [("interface", name, "qos") for name in dict.fromkeys((port, owner))]
            paths_to_pfc = [("qos", "roce"), ("qos", "pfc")]
            yield config.violation("pfc-watchdog", port, message, *paths, *paths_to_pfc)


def _without_pfc(config: Config, group: Interfaces) -> list[str]:
    """A bond's members take its profiles."""
    qos = at(config.tree, "qos")
    by_themselves = _pauses(qos, at(group.settings, "qos"))
    by_bond = {
        port: _pauses(qos, own)
        for bond, own in config.having("qos")
        if own.keys() & _PAUSES
        for port in config.bonds.get(bond.name, ())
    }
    return [port for port in group.names if not by_bond.get(port, by_themselves)]


def _pauses(qos: Tree, own: Tree) -> bool:
    if "profile" in at(own, "link-pause"):
        return True
    name = str(at(own, "pfc").get("profile", "default-global"))
    profile, roce = at(qos, "pfc", name), at(qos, "roce")
    if profile.get("rx") == profile.get("tx") == "disable":
        return False
    lossless = "roce" in qos and roce.get("state") != "disabled"
    lossless &= str(roce.get("mode", "lossless")).startswith("lossless")
    return bool(at(profile, "switch-priority")) or (lossless and name == "default-global")


def telemetry(config: Config) -> Iterator[Violation]:
    for group, counters in config.having(*_COUNTERS):
        if len(counters) > _MOST_COUNTERS:
            message = (
                f"{listed(group.names)} has {len(counters)} counter histograms, and a port takes "
                f"{_MOST_COUNTERS}. Remove the others with `null`."
            )
            path = ("interface", group.name, *_COUNTERS)
            yield config.violation("counter-histograms", group.name, message, path)
    if config.model.chip == "spectrum-1" and is_on(at(config.tree, *_OTLP)):
        message = f"OTLP export is on, and the {config.model.model} has none. Turn it off."
        yield config.violation("otlp-chip", "otlp", message, _OTLP)
