"""Real routing: a network namespace with FRR for each switch, and a veth for each cable."""

from aifactory_iac.lab.dataplane.fabric import Dataplane

__all__ = ["Dataplane"]
