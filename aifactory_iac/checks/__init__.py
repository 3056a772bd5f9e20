"""Whether a plan is sound: its invariants, the rules for its configs, and the proofs."""

from aifactory_iac.checks.invariants import check_plan

__all__ = ["check_plan"]
