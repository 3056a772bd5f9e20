"""Proofs about a plan, from its cables and its final configs."""
