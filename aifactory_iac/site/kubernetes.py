"""The `kubernetes` section."""

from aifactory_iac.catalog.entry import Word
from aifactory_iac.document import Model
from aifactory_iac.site.fields import Address, Addresses, Pool, Units


class Kubernetes(Model):
    units: Units = ()
    """With `scheduler: slurm`: the units whose nodes run Kubernetes instead."""
    control_plane: Word | None = None
    """A group of support servers. Default: the last three servers that are not `admin`."""
    pod_subnet: Pool | None = None
    """Each node takes a /25 of it. Default: 10.192.0.0/10, if that is free."""
    service_subnet: Pool | None = None
    """Default: 10.96.0.0/16, if that is free."""
    api_address: Address | None = None
    """What the control plane shares. Default: .203 of the support servers' in-band subnet."""
    load_balancers: Addresses | None = None
    """For services of type LoadBalancer. Default: .204 to .219 of that subnet."""
