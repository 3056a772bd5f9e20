"""The proofs' main figures, each beside its limit and its cause."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from aifactory_iac.checks.results import Proof
from aifactory_iac.common.wording import figure, percent
from aifactory_iac.review.summary import of_group

_Figures = Sequence[Any]


class Limit(NamedTuple):
    of: str
    value: str
    limit: str
    cause: str
    device: str = ""
    """The switch, or the cable's `device:port`, that ends the cause."""


def limits_of(proofs: Sequence[Proof]) -> Iterator[tuple[str, str, list[Limit]]]:
    """Each proof's name, with a heading and its rows."""
    figures = {proof.name: proof.figures for proof in proofs}
    for name, heading, rows in (
        ("bandwidth", "Bandwidth for each GPU", _bandwidth),
        ("bisection", "Bisection, of the nodes' line rate", _bisection),
        ("oversubscription", "Oversubscription of the worst switch", _oversubscription),
        ("failures", "Bandwidth for each GPU after the worst single failure", _failures),
    ):
        if own := list(rows(figures.get(name, ()))):
            yield name, heading, own


def _scope(row: Any) -> str:
    return of_group(row.get("traffic") or row["network"], row.get("group"))


def _bottleneck(row: Any) -> str:
    return f"the {' and the '.join(row['bottleneck'])} are full" if row["bottleneck"] else "no path"


def _bandwidth(rows: _Figures) -> Iterator[Limit]:
    for row in rows:
        whose = "the site file" if "asked_for" in row else "the architecture"
        limit = f"at least {figure(row.get('asked_for', row['minimum']))}, from {whose}"
        yield Limit(_scope(row), f"{figure(row['gbps_per_gpu'])} Gb/s", limit, _bottleneck(row))


def _bisection(rows: _Figures) -> Iterator[Limit]:
    for row in rows:
        share, cause = percent(row["gbps"], row["line_rate_gbps"]), _bottleneck(row)
        if (worst := row["any_split"]) is not None and worst < row["gbps"] / row["line_rate_gbps"]:
            share, cause = f"{figure(100 * worst)}%", "a split other than the two halves"
        limit = "100%" if row["needs_line_rate"] else "none: it is sized for each GPU's bandwidth"
        yield Limit(_scope(row), share, limit, cause)


def _oversubscription(rows: _Figures) -> Iterator[Limit]:
    for scope, tiers in groupby(rows, _scope):
        row = max(tiers, key=lambda tier: tier["ratio"] or (tier["below_gbps"] and float("inf")))
        ratio = "no uplink" if row["ratio"] is None else f"{round(row['ratio'], 2):g}:1"
        limit = f"at most {row['limit']}:1" if row["limit"] else "none: it needs only an uplink"
        cause = f"{row['below_gbps']:,}G down and {row['onward_gbps']:,}G up on"
        yield Limit(scope, ratio, limit, cause, row["worst"])


def _failures(rows: _Figures) -> Iterator[Limit]:
    for scope, losses in groupby((row for row in rows if row["gbps_per_gpu"] is not None), _scope):
        row = min(losses, key=lambda loss: loss["gbps_per_gpu"])
        limit = "none: dual-homed devices must stay connected"
        rate = f"{figure(row['gbps_per_gpu'])} Gb/s"
        yield Limit(scope, rate, limit, f"the loss of the {row['kind']}", row["lost"])
