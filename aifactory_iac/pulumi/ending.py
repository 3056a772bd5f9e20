"""The end of a program's run: one summary for all of its components."""

import asyncio
from typing import NamedTuple
from weakref import WeakKeyDictionary

import pulumi
from pulumi.runtime.sync_await import _sync_await

from aifactory_iac.common.wording import counted
from aifactory_iac.pulumi.provider.report import SUMMARIZE, Ending
from aifactory_iac.pulumi.provider.resource import Gate
from aifactory_iac.pulumi.state import read_state, stack_name


class _Parts(NamedTuple):
    ends: list[pulumi.Output[str]]
    failures: list[pulumi.Output[str | None]]


_by_command: WeakKeyDictionary[pulumi.Resource, _Parts] = WeakKeyDictionary()


def start_registering() -> None:
    """With no call under way when the program returns, the SDK scans all its pending outputs each
    time that one resolves. That took half of the CPU time of a first preview."""
    _sync_await(asyncio.sleep(0))


def sum_up_after(done: pulumi.Resource, failures: list[pulumi.Output[str | None]]) -> None:
    """`done` is the last resource of an outermost component, and `failures` its devices'."""
    root = pulumi.runtime.get_root_resource() or done
    if not (parts := _by_command.get(root)):
        parts = _by_command[root] = _Parts([], [])
        # As an output, so that the program waits for it.
        provider = done.get_provider(Gate.token())
        pulumi.Output.all(_sum_up(parts, provider))
    parts.ends.append(done.urn)
    parts.failures.extend(failures)


async def _sum_up(parts: _Parts, provider: pulumi.ProviderResource | None) -> None:
    # The program may declare more components meanwhile.
    for end in parts.ends:
        await end.future()
    is_preview, leaving = pulumi.runtime.is_dry_run(), read_state().leaving()
    ending = Ending(stack=stack_name(), is_preview=is_preview, leaving=tuple(leaving))
    options = pulumi.InvokeOptions(provider=provider)
    answer = await pulumi.runtime.invoke_async(SUMMARIZE, ending.values(), options)
    pulumi.info(answer["text"])
    # Only now, so that one dead BMC neither stops the rest nor passes unseen.
    if not is_preview and (count := sum([bool(await own.future()) for own in parts.failures])):
        left_out = counted(count, "device")
        raise pulumi.RunError(f"The update left out {left_out}. The next `pulumi up` tries again.")
