"""The `slurm` section."""

from aifactory_iac.document import Model
from aifactory_iac.site.fields import Units


class Slurm(Model):
    units: Units = ()
    """With `scheduler: kubernetes`: the units whose nodes run Slurm instead."""
