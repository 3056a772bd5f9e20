"""One NVUE config for each switch."""

from collections.abc import Iterable, Iterator

from aifactory_iac.emit.folder import File
from aifactory_iac.emit.yaml_text import HEADING, dump
from aifactory_iac.intent.nvue import document
from aifactory_iac.plan import Device, Plan


def files(plan: Plan, switches: Iterable[Device]) -> Iterator[File]:
    for switch in switches:
        yield File(f"switches/{switch.name}.yaml", HEADING + dump(document(plan, switch.name)))
