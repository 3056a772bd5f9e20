"""One NVUE config for each switch."""

from collections.abc import Iterator

from aifactory_iac.emit.folder import File
from aifactory_iac.emit.yaml_text import HEADING, dump
from aifactory_iac.intent.nvue import document
from aifactory_iac.plan import Plan


def files(plan: Plan) -> Iterator[File]:
    for switch in plan.ethernet_switches:
        yield File(f"switches/{switch.name}.yaml", HEADING + dump(document(plan, switch.name)))
