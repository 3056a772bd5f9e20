"""Whether a site is valid: its plan's invariants, the rules for its configs, and the proofs."""

from aifactory_iac.checks.validation import (
    Verdict,
    check_plan,
    prove_without,
    require_valid,
    validate,
)

__all__ = ["Verdict", "check_plan", "prove_without", "require_valid", "validate"]
