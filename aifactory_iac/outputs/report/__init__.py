"""`report.html`: the plan in a browser, as one file that needs no network.

The template writes what is text. The scripts draw the rest from the plan's tables, so that the
cost of a drawing falls on the one that is looked at.
"""

from base64 import b64encode
from collections.abc import Iterator
from hashlib import sha256
from importlib import resources

from aifactory_iac.checks.validation import validate
from aifactory_iac.outputs.files import File
from aifactory_iac.outputs.report.data import data_of
from aifactory_iac.plan import Plan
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

_STYLES = "theme page drawings panel print"
# They share one scope, and `start` comes last.
_SCRIPTS = """
    unpack words plan elements fabric-layout fabric-drawing pods-drawing networks elevation racks
    address-map device-view panel search start
"""


def files(plan: Plan) -> Iterator[File]:
    # Imported here so that `aifactory plan` does not wait for it.
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader(__name__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["n"] = "{:,}".format
    environment.globals["of_group"] = of_group
    summary = summarize(plan)
    script = _joined("scripts", _SCRIPTS, "js")
    text = environment.get_template("report.html.j2").render(
        summary=summary,
        switches=len(plan.switches),
        architectures=architectures(summary),
        descriptions=[compute.architecture.description for compute in plan.compute_groups],
        group_headings=GROUP_HEADINGS,
        groups=group_rows(summary),
        fabrics=list(fabrics(summary)),
        caveats=list(caveat_sentences(summary.caveats)),
        size=size_sentence(summary),
        facts=fact_sentences(summary),
        tiers=tier_rows(summary),
        infiniband={
            (fabric.network, fabric.group if summary.groups[1:] else "")
            for fabric in plan.infiniband
        },
        proofs=validate(plan).proofs,
        bill=bill_of(plan),
        shares=quantities_by_group(plan),
        uses=[(use.network, use.use, use.part.part, count) for use, count in uses_of(plan)],
        load=total_load(plan),
        data=data_of(plan),
        style=_joined("styles", _STYLES, "css"),
        script=script,
        script_digest=b64encode(sha256(script.encode()).digest()).decode(),
    )
    yield File("report.html", text)


def _joined(folder: str, names: str, suffix: str) -> str:
    sources = (resources.files(__name__) / folder / f"{name}.{suffix}" for name in names.split())
    return "".join(f"\n{source.read_text(encoding='utf-8')}" for source in sources)
