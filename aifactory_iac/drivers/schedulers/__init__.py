"""Taking nodes out of Slurm or Kubernetes, and giving them back."""

from aifactory_iac.drivers.schedulers.draining import drain, held, resume
from aifactory_iac.drivers.schedulers.kubernetes import Kubernetes
from aifactory_iac.drivers.schedulers.scheduler import Ended, Scheduler
from aifactory_iac.drivers.schedulers.slurm import Slurm

__all__ = ["Ended", "Kubernetes", "Scheduler", "Slurm", "drain", "held", "resume"]
