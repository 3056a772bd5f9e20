"""The power cycles of one update, as dependencies between its BMCs and DPUs."""

import asyncio
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain

import pulumi

from aifactory_iac.drivers.rollout.batches import PendingReboot, is_this_machine, reboot_batches
from aifactory_iac.intent.hosts import Host
from aifactory_iac.pulumi.provider.arms import DpuArm
from aifactory_iac.pulumi.provider.controllers import Dpu, PowerCycle, PowerCycled
from aifactory_iac.pulumi.stack import StackSite

_MOST_BATCHES_SHOWN = 20


class Reboots:
    """As in the playbooks: the BMCs' batches, then the DPUs', and then their Arm sides'."""

    def __init__(self, design: StackSite, machines: Iterable[Host]) -> None:
        self._design = design
        self._due: dict[str, PendingReboot] = {}
        self._spared: set[str] = set()
        self._reimaged: set[str] = set()
        self._batches: list[list[str]] = []
        is_allowed = design.config.allow_reboot and design.is_ours("bmcs")
        machines = list(machines) if is_allowed else []
        for controllers_of in (design.bmcs, design.dpus, partial(design.arms, variables={})):
            due = [own for host in machines for own in self._waiting(host, controllers_of(host))]
            self._due |= {own.controller: own for own in due}
            for batch in reboot_batches(due, design.config.reboot_batch_size):
                self._batches.append(list(chain.from_iterable(batch)))
        self._turns = {name: turn for turn, batch in enumerate(self._batches) for name in batch}
        # A batch may wait for one that the program declares later.
        self._declared: dict[str, asyncio.Future[pulumi.Resource]] = defaultdict(asyncio.Future)

    def warnings(self) -> Iterator[str]:
        for machine in sorted(self._spared):
            yield f"{machine} runs Pulumi, so it is not power-cycled. Cycle it from another host."
        if self._batches:
            shown = (
                ", ".join(dict.fromkeys(self._due[name].device for name in batch))
                for batch in self._batches[:_MOST_BATCHES_SHOWN]
            )
            more = len(self._batches) - _MOST_BATCHES_SHOWN
            rest = [f"{more:,} more batches"] if more > 0 else []
            order = "; then ".join([*shown, *rest])
            yield f"Where a setting needs it, these are power-cycled: {order}."

    def scheduled(self, controller: PowerCycled) -> PowerCycled:
        if (turn := self._turns.get(controller.device)) is None:
            return controller
        cycle = PowerCycle(batch=turn + 1, alone=not self._due[controller.device].is_node)
        return controller.model_copy(update={"power_cycle": cycle})

    def before(self, name: str) -> list[asyncio.Future[pulumi.Resource]]:
        turn = self._turns.get(name)
        return [self._declared[other] for other in self._batches[turn - 1]] if turn else []

    def declare(self, name: str, resource: pulumi.Resource) -> None:
        if name in self._turns:
            self._declared[name].set_result(resource)

    def _waiting(
        self, machine: Host, controllers: Iterable[PowerCycled]
    ) -> Iterator[PendingReboot]:
        # Until its role has run, a renamed server answers to its old name.
        names = machine.name, self._design.outputs_of(machine.name).get("device", "")
        for controller in controllers:
            outputs = self._design.outputs_of(controller.device)
            # An image wipes the Arm side, which its own outputs cannot know.
            may_be_wiped = isinstance(controller, DpuArm) and machine.name in self._reimaged
            if not (may_be_wiped or controller.may_need_power_cycle(outputs)):
                continue
            if isinstance(controller, Dpu) and controller.bfb_url:
                self._reimaged.add(machine.name)
            if any(map(is_this_machine, names)):
                self._spared.add(machine.name)
            else:
                is_node, is_tray = (g in machine.groups for g in ("nodes", "nvlink_switches"))
                yield PendingReboot(controller.device, machine.name, is_node, is_tray)
