"""Whether a site is valid: its plan's invariants, the rules for its configs, and the proofs."""
