"""The work of a build, cut into jobs that any process may take."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

from aifactory_iac.outputs import (
    acceptance,
    bill,
    dpus,
    infiniband,
    inventory,
    kubernetes,
    monitoring,
    provisioning,
    readme,
    report,
    servers,
    slurm,
    switches,
    tables,
)
from aifactory_iac.outputs.files import File
from aifactory_iac.plan import Plan

Emitter = Callable[[Plan], Iterable[File]]
Job = Callable[[], Iterable[File]]

# The slowest come first. Those of one row share their work, so one process takes them all.
# The first row also shares the checks' work, so it goes to the process that validates.
_EMITTERS: tuple[tuple[Emitter, ...], ...] = (
    (report.files, bill.files, readme.files),
    (inventory.files, provisioning.files, monitoring.files),
    (servers.netplan_files, servers.handover_files),
    (tables.files,),
    (provisioning.name_files,),
    (infiniband.files, dpus.files),
    (slurm.files, kubernetes.files, acceptance.files),
)
# A work order compares the data behind these, or they are only views of the plan for people.
_NOT_SERVICES = (
    *(inventory.files, servers.netplan_files, tables.files),
    *(report.files, bill.files, readme.files),
)
# The switch configs come last and in small jobs, so that all processes end together.
_SWITCH_JOBS = 64


def jobs_of(plan: Plan) -> list[Job]:
    configs = plan.ethernet_switches
    size = len(configs) // _SWITCH_JOBS + 1
    slices = (configs[start : start + size] for start in range(0, len(configs), size))
    return [
        *(partial(_emit, plan, row) for row in _EMITTERS),
        *(partial(switches.files, plan, own) for own in slices),
    ]


def service_files(plan: Plan) -> Iterator[File]:
    """What a work order compares line by line. A new emitter is among them unasked."""
    return _emit(plan, (each for row in _EMITTERS for each in row if each not in _NOT_SERVICES))


def _emit(plan: Plan, emitters: Iterable[Emitter]) -> Iterator[File]:
    for emitter in emitters:
        yield from emitter(plan)
