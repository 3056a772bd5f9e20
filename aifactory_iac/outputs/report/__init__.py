"""`report.html`: the plan in a browser, as one file that needs no network.

The template writes what is text. The scripts draw the rest from the plan's tables, so that the
cost of a drawing falls on the one that is looked at.
"""

from base64 import b64encode
from collections.abc import Iterator, Mapping
from hashlib import sha256
from importlib import resources

from aifactory_iac.checks.proofs.tenants import tenant_matrix
from aifactory_iac.checks.validation import Verdict, validate
from aifactory_iac.outputs.files import File
from aifactory_iac.outputs.report.data import data_of
from aifactory_iac.outputs.report.limits import limits_of
from aifactory_iac.outputs.report.tenants import grids, infiniband_partitions, nvlink_partitions
from aifactory_iac.outputs.report.work import Work, since_the_lock
from aifactory_iac.plan import Plan
from aifactory_iac.plan.memo import per_design
from aifactory_iac.review.bill import quantities_by_group, uses_of
from aifactory_iac.review.bill.lines import bill_of
from aifactory_iac.review.caveats import caveat_sentences
from aifactory_iac.review.loads import total_load
from aifactory_iac.review.summary import (
    GROUP_HEADINGS,
    architectures,
    fabrics,
    fact_sentences,
    group_rows,
    of_group,
    size_sentence,
    summarize,
    tier_rows,
)
from aifactory_iac.review.tenants import TENANT_HEADINGS

_STYLES = "theme page drawings panel print"
# They share one scope, and `start` comes last.
_SCRIPTS = """
    unpack words plan elements address-bar lenses fabric-layout fabric-labels fabric-drawing
    pods-drawing networks elevation racks address-map device-view tenant-view panel search start
"""


def files(plan: Plan) -> Iterator[File]:
    facts = per_design(plan, "report", lambda: _facts(plan, since_the_lock(plan)), plan.warnings)
    yield File("report.html", _rendered(plan, validate(plan), facts))


def page(plan: Plan, verdict: Verdict, work: Work | None) -> str:
    return _rendered(plan, verdict, _facts(plan, work))


def _rendered(plan: Plan, verdict: Verdict, facts: Mapping[str, object]) -> str:
    # Imported here so that `aifactory plan` does not wait for it.
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader(__name__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        # It is rendered once, so compiling takes the time.
        optimized=False,
    )
    environment.filters["n"] = "{:,}".format
    environment.globals["of_group"] = of_group
    script = _joined("scripts", _SCRIPTS, "js")
    return environment.get_template("report.html.j2").render(
        **facts,
        proofs=verdict.proofs,
        limits=list(limits_of(verdict.proofs)),
        **_of_tenants(plan),
        style=_joined("styles", _STYLES, "css"),
        script=script,
        script_digest=b64encode(sha256(script.encode()).digest()).decode(),
    )


def _facts(plan: Plan, work: Work | None) -> dict[str, object]:
    """What the page shows of the design, apart from what is proved of it."""
    summary = summarize(plan)
    return {
        "summary": summary,
        "switches": len(plan.switches),
        "architectures": architectures(summary),
        "descriptions": [compute.architecture.description for compute in plan.compute_groups],
        "group_headings": GROUP_HEADINGS,
        "groups": group_rows(summary),
        "fabrics": list(fabrics(summary)),
        "caveats": list(caveat_sentences(summary.caveats)),
        "size": size_sentence(summary),
        "facts": fact_sentences(summary),
        "tiers": tier_rows(summary),
        "infiniband": {
            (fabric.network, fabric.group if summary.groups[1:] else "")
            for fabric in plan.infiniband
        },
        "work": work,
        "bill": bill_of(plan),
        "shares": quantities_by_group(plan),
        "uses": [(use.network, use.use, use.part.part, count) for use, count in uses_of(plan)],
        "load": total_load(plan),
        "data": data_of(plan, work),
    }


def _of_tenants(plan: Plan) -> dict[str, object]:
    if not plan.tenants:
        return {}
    matrix = tenant_matrix(plan)
    return {
        "tenant_headings": TENANT_HEADINGS,
        "matrix": matrix,
        "grids": list(grids(plan, matrix)),
        "infiniband_partitions": list(infiniband_partitions(plan)),
        "nvlink_partitions": list(nvlink_partitions(plan)),
    }


def _joined(folder: str, names: str, suffix: str) -> str:
    sources = (resources.files(__name__) / folder / f"{name}.{suffix}" for name in names.split())
    return "".join(f"\n{source.read_text(encoding='utf-8')}" for source in sources)
