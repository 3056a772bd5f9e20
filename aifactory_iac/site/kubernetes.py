"""The `kubernetes` section."""

from aifactory_iac.document import Model
from aifactory_iac.site.fields import Units


class Kubernetes(Model):
    units: Units = ()
    """With `scheduler: slurm`: the units whose nodes run Kubernetes instead."""
