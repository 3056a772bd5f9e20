"""RoCE, and storage where it is carried, reach a priority that pauses and never drops."""

from collections.abc import Iterator
from typing import NamedTuple

from aifactory_iac.checks.proofs.isolation.domains import numbers_in
from aifactory_iac.checks.proofs.routing.config import FinalConfig, Outage
from aifactory_iac.checks.results import NvuePath
from aifactory_iac.checks.rules.config import number
from aifactory_iac.common.trees import Tree, at
from aifactory_iac.intent.nvue.qos import ROCE_DSCP, ROCE_PRIORITY, STORAGE_DSCP, STORAGE_PRIORITY
from aifactory_iac.plan import Network, Purpose

_GLOBAL = "default-global"
_ROCE = ("qos", "roce")
# Each run of this many DSCP values has the priority of its number, unless it is written.
_DSCP_RUN = 8

Classes = dict[int, int]
"""By DSCP, the lossless priority that it must reach."""


class Loss(NamedTuple):
    what: str
    problem: str
    path: NvuePath
    """Under the profile."""


def roce(reading: FinalConfig) -> Iterator[Outage]:
    if reading.switch.network is Network.OOB:
        return
    mode = reading.value(*_ROCE, "mode", default="lossless")
    if not reading.is_on(*_ROCE) or not str(mode).startswith("lossless"):
        message = "lossless RoCE is off, so RDMA loses packets whenever a port is busy."
        path: NvuePath = (*_ROCE, "mode" if reading.is_on(*_ROCE) else "state")
        yield reading.outage("lossy", "", message, path)
        return
    classes = {ROCE_DSCP: ROCE_PRIORITY}
    if reading.switch.network is not Network.EAST_WEST:
        classes[STORAGE_DSCP] = STORAGE_PRIORITY
    yield from _ports(reading, classes)
    lossy = ("qos", "traffic-pool", "default-lossy", "switch-priority")
    for priority in classes.values():
        if key := _key_of(priority, at(reading.config, *lossy)):
            message = f"priority {priority} has its buffers in the lossy pool."
            yield reading.outage("lossy-pool", str(priority), message, (*lossy, key))
    path = ("nve", "vxlan", "encapsulation", "dscp", "action")
    if reading.router.vrfs and reading.value(*path) == "set":
        message = "VXLAN overwrites the DSCP, so RoCE is not lossless between switches."
        yield reading.outage("dscp", "vxlan", message, path)
    for name in (reading.bond_of.get(port, port) for port in reading.ports_for(Purpose.UPLINK)):
        profile = _profile(at(reading.interfaces, name, "qos"), "mapping")
        mapping = at(reading.config, "qos", "mapping", profile)
        if name in reading.interfaces and mapping.get("trust") != "port":
            message = (
                f"{name} trusts the customer's marks, so outside traffic can pause the fabric."
            )
            yield reading.outage(
                "trusted-uplink", name, message, ("interface", name, "qos"), ("qos", "mapping")
            )


def _ports(reading: FinalConfig, classes: Classes) -> Iterator[Outage]:
    ports = reading.ports_for(Purpose.RAIL, Purpose.SERVER, Purpose.FABRIC)
    names = (
        reading.bond_of.get(p, p) for p in ports if reading.cables[p].network is not Network.OOB
    )
    judged: dict[tuple[str, str], list[Loss]] = {}
    for name in names:
        qos = at(reading.interfaces, name, "qos")
        for section, judge in _JUDGES.items():
            key = section, (profile := _profile(qos, section))
            if key not in judged:
                judged[key] = list(
                    judge(at(reading.config, "qos", *key), classes, profile == _GLOBAL)
                )
            for what, problem, path in judged[key]:
                chosen = [] if profile == _GLOBAL else [("interface", name, "qos", section)]
                yield reading.outage(
                    what, name, f"{name} {problem}.", *chosen, ("qos", *key, *path)
                )
        if _profile(qos, "link-pause") != _GLOBAL:
            message = f"{name} has link pause, which takes the place of PFC."
            yield reading.outage("no-pfc", name, message, ("interface", name, "qos", "link-pause"))


def _profile(qos: Tree, section: str) -> str:
    """The one that an interface's `qos` chooses."""
    return str(at(qos, section).get("profile", _GLOBAL)) if section in qos else _GLOBAL


def _key_of(wanted: int, tree: Tree) -> str:
    """A key may be a list or a range, such as `24,26`."""
    return next((key for key in tree if wanted in numbers_in(key)), "")


def _pfc(profile: Tree, classes: Classes, is_global: bool) -> Iterator[Loss]:
    """What is not written in a global profile is as the RoCE profile has it."""
    usual: Tree = {str(ROCE_PRIORITY): {}} if is_global else {}
    for priority in classes.values():
        if not _key_of(priority, profile.get("switch-priority", usual)):
            problem = f"has no PFC on priority {priority}, so it drops RDMA packets when busy"
            yield Loss("no-pfc", problem, ("switch-priority", str(priority)))
    for way in ("rx", "tx"):
        if profile.get(way) == "disable":
            yield Loss("no-pfc", f"has PFC `{way}` off, so RDMA packets are dropped", (way,))


def _mapping(profile: Tree, classes: Classes, is_global: bool) -> Iterator[Loss]:
    if profile.get("trust", "both" if is_global else "l2") not in ("l3", "both"):
        yield Loss("dscp", "does not trust DSCP, by which servers mark RDMA", ("trust",))
        return
    for dscp, wanted in classes.items():
        for key in (key for key in at(profile, "dscp") if dscp in numbers_in(key)):
            found = number(at(profile, "dscp", key).get("switch-priority"), dscp // _DSCP_RUN)
            if found != wanted:
                problem = f"puts DSCP {dscp} on priority {found}, and its lossless one is {wanted}"
                yield Loss("dscp", problem, ("dscp", key))


def _remark(profile: Tree, classes: Classes, _: bool) -> Iterator[Loss]:
    for priority in classes.values() if profile.get("rewrite") in ("l3", "both") else ():
        key = _key_of(priority, at(profile, "switch-priority"))
        dscp = number(at(profile, "switch-priority", key).get("dscp"), priority * _DSCP_RUN)
        if dscp // _DSCP_RUN != priority:
            problem = f"marks priority {priority} with DSCP {dscp}, which is lossy at the next hop"
            yield Loss("remark", problem, ("switch-priority", key))


def _congestion(profile: Tree, classes: Classes, _: bool) -> Iterator[Loss]:
    for own in classes.values():
        key = _key_of(own, at(profile, "traffic-class"))
        settings = at(profile, "traffic-class", key)
        if settings.get("red") == "enable" or settings.get("ecn") == "disable":
            problem = f"does not mark class {own} with ECN alone, which RoCE slows down by"
            yield Loss("no-ecn", problem, ("traffic-class", key))


def _shaper(profile: Tree, classes: Classes, _: bool) -> Iterator[Loss]:
    keys = (_key_of(own, at(profile, "traffic-class")) for own in classes.values())
    for *above, last in (("port-max-rate",), *(("traffic-class", k, "max-rate") for k in keys)):
        if last in at(profile, *above):
            yield Loss("shaped", "has a shaper, so RoCE may not have its speed", (*above, last))


_JUDGES = {
    "pfc": _pfc,
    "mapping": _mapping,
    "remark": _remark,
    "congestion-control": _congestion,
    "egress-shaper": _shaper,
}
