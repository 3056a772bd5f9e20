"""The names that the admin servers answer for, and that they file logs under."""

from collections.abc import Iterator

from aifactory_iac.emit.folder import File
from aifactory_iac.emit.yaml_text import HEADING
from aifactory_iac.intent.admin import names, senders
from aifactory_iac.ipv4 import dotted_quad
from aifactory_iac.plan import Plan


def files(plan: Plan) -> Iterator[File]:
    yield File("provisioning/hosts", HEADING + "".join(_hosts(plan)))
    yield File("provisioning/log-senders.json", _lookup_table(plan))


def _hosts(plan: Plan) -> Iterator[str]:
    """The first name of a line is the answer to a reverse lookup."""
    domain = plan.services.domain
    for ip, name in names(plan):
        yield f"{dotted_quad(ip)} {f'{name}.{domain} ' if domain else ''}{name}\n"


def _lookup_table(plan: Plan) -> str:
    """As rsyslog takes it. A sender's own words never choose its file."""
    rows = (f'{{"index": "{dotted_quad(ip)}", "value": "{name}"}}' for ip, name in senders(plan))
    table = ",\n".join(rows)
    return f'{{"version": 1, "type": "string", "nomatch": "_unknown", "table": [\n{table}\n]}}\n'
