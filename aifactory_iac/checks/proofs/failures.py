"""For each single switch or cable lost: who is cut off, and how much bandwidth remains."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from fractions import Fraction
from typing import NamedTuple

from aifactory_iac.checks.proofs.graph import EndpointClass, Graph, Loss, Part, head_count
from aifactory_iac.checks.proofs.links import Links
from aifactory_iac.checks.proofs.traffic import Side, every_traffic
from aifactory_iac.checks.results import Fault, Figures, Proof, Table, finding_name
from aifactory_iac.common.errors import InputError, quoted, suggest
from aifactory_iac.common.wording import counted, figure, listed, percent, rounded
from aifactory_iac.plan import Device, Plan

_HEADINGS = (
    *("traffic", "failed part", ">count", "cuts off at most"),
    *(">Gb/s a GPU left", ">of all Gb/s"),
)
_NOTES = (
    "Each row is the worst of its kind. The bandwidth left is that of the GPUs that are not cut"
    " off, all sending at once. No figure is required of it: the proof fails only if someone is"
    " cut off.",
    "A management port has one cable, and so has a GPU adapter where there is one plane."
    " Those are cut off with their cable or their leaf by design.",
)


class _Failure(NamedTuple):
    graph: Graph
    loss: Loss
    cut_off: list[EndpointClass]
    total_gbps: int
    gbps_per_gpu: Fraction

    @classmethod
    def of(cls, graph: Graph, loss: Loss) -> "_Failure":
        cut_off, total, rate = graph.without(loss.part)
        already = set(map(id, graph.intact.cut_off))
        return cls(graph, loss, [c for c in cut_off if id(c) not in already], total, rate)

    @property
    def name(self) -> str:
        part = self.loss.part
        return part.name if isinstance(part, Device) else part.label

    @property
    def victims(self) -> str:
        counts = head_count(self.cut_off).items()
        return ", ".join(counted(count, noun) for noun, count in counts) or "nobody"

    def names(self) -> list[str]:
        return [name for like_ends in self.cut_off for name in like_ends.names()]

    @property
    def is_fault(self) -> bool:
        """Whether it cuts off more than what hangs on it by one cable, by design."""
        traffic, part = self.graph.traffic, self.loss.part
        if not traffic.single_homed:
            return bool(self.cut_off)
        on_it = [
            like_ends
            for like_ends in self.cut_off
            if (
                part.name in like_ends.switches
                if isinstance(part, Device)
                else part in like_ends.ends.cables[like_ends.members[0]]
            )
        ]
        # A site that asks for one admin server manages nothing without that server's one port.
        if any(c.ends.side is Side.RECEIVER and len(c.ends.cables) == 1 for c in on_it):
            return False
        return len(on_it) < len(self.cut_off)

    def fault(self) -> Fault:
        others = self.loss.alike - 1
        like = f" (or one of {others:,} like it)" if others else ""
        return Fault(
            finding_name("failures", *self.graph.traffic.scope.in_finding, self.name),
            f"losing {self.name}{like} cuts {self.graph.traffic.scope} off for {self.victims}:"
            f" {listed(self.names())}",
        )

    def figures(self) -> Figures:
        has_rate = bool(self.graph.traffic.gpus)
        return self.graph.traffic.scope.figures("traffic") | {
            "kind": self.loss.kind,
            "lost": self.name,
            "alike": self.loss.alike,
            "cut_off": self.names(),
            "gbps_per_gpu": rounded(self.gbps_per_gpu) if has_rate else None,
            "total_gbps": self.total_gbps if has_rate else None,
        }


def single_failures(graphs: Iterable[Graph]) -> Proof:
    failures, faults = list[_Failure](), []
    for graph in graphs:
        failures += _merged(_Failure.of(graph, loss) for loss in graph.losses())
        if names := [name for like_ends in graph.intact.cut_off for name in like_ends.names()]:
            traffic = graph.traffic.scope
            message = f"with nothing lost, {traffic} is cut off for {listed(names)}"
            name = finding_name("failures", *traffic.in_finding, len(names), "cut-off")
            faults.append(Fault(name, message, is_outage=True))
    faults += (failure.fault() for failure in failures if failure.is_fault)
    kinds: dict[Hashable, list[_Failure]] = defaultdict(list)
    for failure in failures:
        kinds[failure.graph, failure.loss.kind].append(failure)
    summary = (
        "Something is cut off that should have a second way."
        if faults
        else "Everything with two cables survives the loss of any one switch or cable."
    )
    table = Table(_HEADINGS, tuple(map(_worst_row, kinds.values())))
    figures = tuple(failure.figures() for failure in failures)
    return Proof("Single failures", summary, (*faults,), table, _NOTES, figures)


def _merged(failures: Iterable[_Failure]) -> Iterator[_Failure]:
    """One for all that have the same effect."""
    same: dict[Hashable, list[_Failure]] = defaultdict(list)
    for f in failures:
        same[f.loss.kind, f.victims, f.total_gbps, f.gbps_per_gpu, f.is_fault].append(f)
    for like in same.values():
        yield like[0]._replace(loss=like[0].loss._replace(alike=sum(f.loss.alike for f in like)))


def _worst_row(failures: list[_Failure]) -> tuple[str, ...]:
    worst = max(failures, key=lambda failure: head_count(failure.cut_off).total())
    graph, parts = worst.graph, sum(failure.loss.alike for failure in failures)
    rate = figure(min(f.gbps_per_gpu for f in failures)) if graph.traffic.gpus else ""
    share = percent(min(f.total_gbps for f in failures), graph.intact.total_gbps)
    return str(graph.traffic.scope), worst.loss.kind, figure(parts), worst.victims, rate, share


def losing(links: Links, name: str) -> Proof:
    """The same for one switch or cable, naming all that it cuts off."""
    part = _find(links.plan, name)
    names = {part.name} if isinstance(part, Device) else {part.a_device, part.b_device}
    nearby = (t for t in every_traffic(links) if any(s.name in names for s in t.switches))
    graphs = [Graph(links, traffic, part) for traffic in nearby]
    loss = Loss("switch" if isinstance(part, Device) else "cable", part, 1)
    failures = [_Failure.of(graph, loss) for graph in graphs if graph.vertices_of(part)]
    rows = tuple((row[0], *row[3:]) for row in (_worst_row([failure]) for failure in failures))
    cut_off = [failure for failure in failures if failure.cut_off]
    return Proof(
        f"Without {name}",
        f"It cuts off {' and '.join(failure.victims for failure in cut_off) or 'nobody'}.",
        tuple(failure.fault() for failure in failures if failure.is_fault),
        Table(("traffic", "cuts off", *_HEADINGS[4:]), rows),
        tuple(f"Without {f.graph.traffic.scope}: {', '.join(f.names())}" for f in cut_off),
        tuple(failure.figures() for failure in failures),
        name="failures",
    )


def _find(plan: Plan, name: str) -> Part:
    """A switch, or the cable on a `device:port`, in any letter case."""
    devices = {device.name.lower(): device for device in plan.devices}
    device_name, _, port = name.lower().partition(":")
    if (device := devices.get(device_name)) is None:
        raise InputError(
            f"the site has no device {quoted(device_name)}", suggest(name, plan.device)
        )
    if device.is_switch and not port:
        return device
    cables = {
        (cable.a_port if cable.a_device == device.name else cable.b_port).lower(): cable
        for cable in plan.cables_of[device.name]
    }
    if port not in cables:
        remedy = suggest(name, (f"{device.name}:{own}" for own in cables))
        raise InputError(f"{quoted(name)} is neither a switch nor a cabled port", remedy)
    return cables[port]
