"""Views of a plan that many callers ask for, worked out only once."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar
from weakref import WeakKeyDictionary

from aifactory_iac.plan.plan import Plan

T = TypeVar("T")


def once_a_plan(view: Callable[[Plan], T]) -> Callable[[Plan], T]:
    """The answer goes with the plan, so it must not refer to the plan itself."""
    answers: WeakKeyDictionary[Plan, T] = WeakKeyDictionary()

    @wraps(view)
    def remembered(plan: Plan) -> T:
        if plan not in answers:
            answers[plan] = view(plan)
        return answers[plan]

    return remembered
