"""Proofs about a plan, from its cables and its generated configs."""

from aifactory_iac.plan import Plan
from aifactory_iac.proofs.records import Proof, Table

__all__ = ["Proof", "Table", "prove"]


def prove(plan: Plan) -> tuple[Proof, ...]:
    return ()
