"""What it takes to get from one plan to another."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any

from aifactory_iac.common.progress import Progress, unobserved
from aifactory_iac.plan import Plan
from aifactory_iac.plan.memo import SWITCH_SETTINGS
from aifactory_iac.review.bill import more_in
from aifactory_iac.review.rows import Row, move_row, stage_row
from aifactory_iac.review.work_order import changes, disruption
from aifactory_iac.review.work_order.changes import Renames
from aifactory_iac.review.work_order.disruption import Causes, Disruption, Outgrown, outgrown
from aifactory_iac.review.work_order.effects import UPGRADED
from aifactory_iac.review.work_order.groups import group_changes
from aifactory_iac.review.work_order.server_inputs import with_same_netplan
from aifactory_iac.review.work_order.settings import (
    FileChange,
    Files,
    Intents,
    SettingChange,
    edited_keys,
    file_changes,
    setting_changes,
)
from aifactory_iac.review.work_order.switches import SwitchChange, switch_jobs
from aifactory_iac.review.work_order.tenant_effects import (
    Aftermath,
    of_rails,
    of_tenants,
    of_uplinks,
    rail_step,
)
from aifactory_iac.review.work_order.tenants import (
    NodeHandover,
    changing_hands,
    handovers,
    tenant_changes,
    uplink_changes,
)

_NO_HARDWARE = {*SWITCH_SETTINGS, "access", "monitoring", "pools", "services"}
"""The sections of a site file that the bill does not read."""

Jobs = Sequence[Callable[[], Any]]
Start = Callable[[Jobs], AbstractContextManager[Callable[[], list[Any]]]]
"""Lets another process start on some jobs, and gives a function for the results of all."""


@dataclass(frozen=True)
class WorkOrder:
    groups: changes.Changes
    tenants: changes.Changes
    handovers: list[NodeHandover]
    ends_sharing: bool
    """Whether the last tenant goes."""
    uplinks: changes.Changes
    """The tenants', as the customer's routers see them."""
    rails: Row | None
    """The one stage of their way into VRFs that lies between the two."""
    devices: changes.Changes
    cables: changes.Changes
    addresses: changes.Changes
    rerouted: list[Row]
    buy: list[Row]
    left_over: list[Row]
    switches: list[SwitchChange]
    settings: list[SettingChange]
    files: list[FileChange]
    edited: list[str]
    """The keys of the site file that differ, or whose files do."""
    disruptive: list[Disruption]
    growth: Outgrown | None
    moves: list[Row]
    """The rows of the new side's lock that it does not keep."""
    stages: list[Row]


@contextmanager
def in_this_process(jobs: Jobs) -> Iterator[Callable[[], list[Any]]]:
    yield lambda: [job() for job in jobs]


def work_order(
    old: Plan,
    new: Plan,
    services: Sequence[Files],
    *,
    start: Start = in_this_process,
    progress: Progress = unobserved,
) -> WorkOrder:
    """`services` give the output that is no table, inventory or device's config."""
    progress("comparing", 0)
    renames = Renames(old, new)
    jobs: Jobs = [
        partial(_parts_and_cables, old, new, renames),
        partial(_growth, old, new, renames),
        *(partial(file_changes, old, new, files_of) for files_of in services),
        *switch_jobs(old, new, renames),
    ]
    same_netplan = with_same_netplan(old, new) - {*renames.renamed}
    devices, addresses = changes.devices(old, new, renames), changes.addresses(old, new, renames)
    with start(jobs) as results:
        progress("comparing the hosts", 0.1)
        before, after = Intents(old, renames.new_name), Intents(new)
        settings = setting_changes(before, after, same_netplan)
        progress("comparing cables, switches and services", 0.7)
        (buy, left_over, cables, rerouted), growth, *judged = results()
    files = sorted(chain(*judged[: len(services)]), key=lambda file: file.status == "removed")
    switches = list(chain(*judged[len(services) :]))
    progress("finding what is disruptive", 0.9)
    owners = changing_hands(old, new, renames)
    tenants, uplinks = tenant_changes(old, new, renames), uplink_changes(old, new, renames)
    aftermath = Aftermath(new, owners)
    addresses = aftermath.marked(addresses)

    def of_configs() -> Causes:
        for switch, effects in switches:
            yield from ((effect, [switch.name]) for effect in effects)
            yield UPGRADED, [switch.name] if switch.release else []
        yield from ((s.effect, after.devices_of(s.hosts)) for s in settings if s.effect)
        yield from ((f.effect, after.devices_of(f.hosts(before, after))) for f in files if f.effect)

    causes = chain(
        of_rails(old, new, renames),
        of_tenants(new, owners, tenants),
        of_uplinks(new, uplinks),
        disruption.on_the_floor(devices, cables, addresses, renames),
        disruption.of_identities(before, after),
        disruption.of_duties(before, after),
        disruption.of_worker_groups(old, new, renames),
        of_configs(),
        disruption.of_isolation(before, after, owners),
    )
    return WorkOrder(
        groups=group_changes(old, new),
        tenants=tenants,
        handovers=list(handovers(old, new, renames, owners)),
        ends_sharing=bool(old.tenants and not new.tenants),
        uplinks=uplinks,
        rails=rail_step(old, new),
        devices=devices,
        cables=cables,
        addresses=addresses,
        rerouted=rerouted,
        buy=buy,
        left_over=left_over,
        switches=[switch for switch, _ in switches],
        settings=settings,
        files=files,
        edited=edited_keys(old, new),
        disruptive=list(disruption.disruptions(old, renames, aftermath.without(causes))),
        growth=growth,
        moves=list(map(move_row, new.lock.moves)),
        stages=[stage_row(number, own) for number, own in enumerate(new.lock.stages, start=1)],
    )


def _growth(old: Plan, new: Plan, renames: Renames) -> Outgrown | None:
    return None if new.lock.folder else outgrown(old, new, renames)


def _have_same_hardware(old: Plan, new: Plan) -> bool:
    sections = {key.partition(".")[0] for key in edited_keys(old, new)}
    return sections <= _NO_HARDWARE and _hardware(old) == _hardware(new)


def _hardware(plan: Plan) -> tuple[object, ...]:
    later = map(tuple, plan.full_size)
    return plan.cabling.parts_list, plan.devices, plan.racks, plan.cables, *later


def _parts_and_cables(
    old: Plan, new: Plan, renames: Renames
) -> tuple[list[Row], list[Row], changes.Changes, list[Row]]:
    """One job, since all of these need the parts of every link."""
    if _have_same_hardware(old, new):
        return [], [], changes.Changes([], [], []), []
    return (
        [line._asdict() for line in more_in(new, than=old)],
        [line._asdict() for line in more_in(old, than=new)],
        changes.cables(old, new, renames),
        changes.rerouted(old, new, renames),
    )
