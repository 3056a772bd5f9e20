"""Taking nodes out of Slurm or Kubernetes, and giving them back."""

from aifactory_iac.drivers.schedulers.draining import Ended, Scheduler, drain, held, resume
from aifactory_iac.drivers.schedulers.kubernetes import Kubernetes
from aifactory_iac.drivers.schedulers.slurm import Slurm

__all__ = ["Ended", "Kubernetes", "Scheduler", "Slurm", "drain", "held", "resume"]
