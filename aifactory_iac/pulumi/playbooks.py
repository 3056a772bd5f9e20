"""The playbooks that run on many servers at once. Each is one resource of the kind `Cluster`."""

from typing import Literal, NamedTuple

from aifactory_iac.outputs import dpus, infiniband, kubernetes, provisioning, slurm
from aifactory_iac.outputs.files import Output

Stage = Literal["first", "last"]


class Playbook(NamedTuple):
    name: str
    groups: tuple[str, ...]
    """Its inventory. It is left out if they are all empty."""
    area: str = ""
    """Its word in `managed_elsewhere`."""
    outputs: tuple[Output, ...] = ()
    """Of the generated files that its roles read."""
    stage: Stage = "last"
    """`first` is before the switches, and `last` after the servers."""
    needs: str = ""
    """A variable of the site, without which it is left out."""


# In the order in which they run.
PLAYBOOKS = (
    Playbook("dpu_image", ("admin",), "bmcs", (dpus.files,), "first", "aifactory_dpu_image"),
    Playbook("admin_services", ("admin",), "dhcp", (provisioning.name_files,)),
    Playbook("clocks", ("nodes", "support", "ufm", "admin"), "nodes"),
    Playbook(
        "subnet_managers", ("infiniband_hosts", "subnet_managers"), "nodes", (infiniband.files,)
    ),
    Playbook(
        "slurm", ("slurm_controllers", "slurm_logins", "slurm_workers"), "scheduler", (slurm.files,)
    ),
    Playbook(
        "kubernetes",
        ("kubernetes_control_plane", "kubernetes_workers"),
        "scheduler",
        (kubernetes.files,),
    ),
)
