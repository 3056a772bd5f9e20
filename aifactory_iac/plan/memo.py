"""Slow results that may be carried over from an earlier plan of the same design.

Two plans have the same design if their sites differ only in the `SWITCH_SETTINGS`.
"""

from collections.abc import Callable
from typing import Protocol, TypeVar
from weakref import WeakKeyDictionary

from aifactory_iac.plan.plan import Plan

T = TypeVar("T")

SWITCH_SETTINGS = ("nvue", "releases", "maintenance")
"""The sections of a site file that change no record of the plan, only its warnings."""


class Memo(Protocol):
    def value(self, name: str, work: Callable[[], T], settings: object) -> T: ...


memos: WeakKeyDictionary[Plan, Memo] = WeakKeyDictionary()


def per_design(plan: Plan, name: str, work: Callable[[], T], settings: object = None) -> T:
    """`settings` is all that the result owes to the `SWITCH_SETTINGS`. It may cite no line."""
    return memos[plan].value(name, work, settings) if plan in memos else work()
