"""What a changed setting does to a running site. What no rule knows counts as disruptive."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple


class Effect(NamedTuple):
    kind: str
    action: str
    """With a place for the devices."""
    noun: str
    cost: str = ""
    """To whom it matters, and how."""
    stops_jobs: bool = True


_JOBS_END = "Drain them first: their jobs end."

RECONFIGURED = Effect("reconfigured", "Changing forwarding settings in use on {}", "switch")
PORTS_RESET = Effect(
    "restarted",
    "Restarting switchd on {}",
    "switch",
    "All their ports go down, so each that is not drained waits for your word.",
)
UPGRADED = Effect("upgraded", "Rebooting {} into another release", "switch")
ACCESS = Effect(
    "access",
    "Changing who may log in to or through {}",
    "switch",
    "People and tools that log in today may be locked out.",
    stops_jobs=False,
)
UNKNOWN = Effect("changed", "Changing other settings in use on {}", "device")
READDRESSED = Effect("readdressed", "Changing or removing addresses or routes of {}", "device")
_INTERFACES = Effect("interfaces", "Changing interfaces in use on {}", "server")
_BIOS = Effect("rebooted", "Rebooting {} for BIOS or boot settings", "device", _JOBS_END)
_ADAPTERS = Effect("rebooted", "Rebooting {} for their adapters' settings", "node", _JOBS_END)
_DPU_MODE = Effect(
    "rebooted",
    "Power-cycling {} to change what the host may do with its DPUs",
    "node",
    _JOBS_END,
)
_ARM_SIDES = Effect("rebooted", "Power-cycling {} to set up their DPUs' links", "node", _JOBS_END)
_REIMAGED = Effect(
    "reimaged",
    "Installing an image on the DPUs of {}",
    "node",
    f"That wipes each card, and power-cycles its node. {_JOBS_END}",
)
_FLASHED = Effect("flashed", "Installing firmware on {}", "device", _JOBS_END)
SLURM = Effect(
    "scheduler",
    "Changing Slurm's name, primary, state folder, partition or node size under {}",
    "node",
    "The queue may be lost, or nodes drained.",
)
_TOPOLOGY = Effect(
    "scheduler",
    "Restarting Slurm with another topology plugin under {}",
    "node",
    "Running jobs go on, and new ones are placed by other rules.",
    stops_jobs=False,
)
_IMEX = Effect(
    "scheduler", "Restarting IMEX on {}", "node", "Drain each rack: its trays wait for that."
)
_NMX_C = Effect(
    "restarted",
    "Restarting NMX-C with another topology under {}",
    "node",
    "Their NVLink jobs break, so each rack waits for your word.",
)
KUBERNETES = Effect(
    "scheduler",
    "Changing Kubernetes's addresses, networks or operators under {}",
    "node",
    "Pods lose their network, or restart.",
)
_PARTITION = Effect(
    "repartitioned",
    "Moving {} to another InfiniBand partition",
    "device",
    "Their RDMA and IPoIB connections break.",
)
_REROUTED = Effect(
    "rerouted", "Routing InfiniBand anew under {}", "device", "Traffic stalls during the sweep."
)
_TAKEN_OVER = Effect(
    "changed",
    "Taking over from another tool on {}",
    "device",
    "The roles will overwrite what it set.",
)


def _always(was: Any, now: Any) -> bool:
    return True


def _is_set(was: Any, now: Any) -> bool:
    """A device keeps a value that the site no longer names."""
    return now is not None


def _takes_away(was: Any, now: Any) -> bool:
    if isinstance(was, list) and isinstance(now, list):
        return any(item not in now for item in was)
    return was is not None


def _alters(was: Any, now: Any) -> bool:
    return was is not None and now is not None


def _rewrites_slurm(gone: list[str], come: list[str]) -> bool:
    judged_apart = ("NodeName=", "PartitionName=", "SlurmctldHost=", "TopologyPlugin=")
    return any(not line.startswith(judged_apart) for line in gone)


def _rewrites_manifest(gone: list[str], come: list[str]) -> bool:
    """The ranges that a pool leaves out shrink as nodes join, and a node takes its line along."""
    return any(not re.search("(start|end)IP:|{nodeName:", line) for line in gone)


class Rule(NamedTuple):
    pattern: str
    """Matches the start of a setting's name, or of a file's path."""
    effect: Effect | None = None
    """None if it is harmless."""
    groups: tuple[str, ...] = ("all",)
    """Whom it is for, where it is one for the whole site."""
    when: Callable[[Any, Any], bool] = _always


_OF_A_TENANT = r"tenant\.|tenants/(?P<tenant>[^/]+)/"
_RULES = (
    Rule(r"bmcs\.\w+\.(bios|boot_order)", _BIOS, when=_is_set),
    Rule(r"bmcs\.\w+\.firmware\.|dpus\.(firmware\.|bfb_url$)", groups=("dpus",)),
    Rule(r"firmware_images\.", _FLASHED, when=_is_set),
    Rule(r"dpus\.bfb_version$", _REIMAGED, ("dpus",), _is_set),
    Rule(r"dpu_links\.", _ARM_SIDES, ("dpus",), _is_set),
    Rule(r"dpu_images$|nvlink_topologies$", groups=("admin",)),
    Rule(
        r"dpus/((?P<group>[\w-]+)/)?[\w-]+\.json", _ARM_SIDES, ("dpus",), lambda _, come: bool(come)
    ),
    Rule(r"dpus/|dpu_folder$", groups=("dpus",)),
    Rule(r"dpus\.", _DPU_MODE, ("dpus",), _is_set),
    Rule(r"node_(firmware|pci)\.|spectrum_x\.firmware$", _ADAPTERS, ("nodes",), _is_set),
    Rule(r"spectrum_x\b|rdma_names\.|node_arm_ports\.", _INTERFACES, ("nodes",)),
    # A job that runs keeps its settings, and a port that has its name is not sought again.
    Rule(r"job_environment\.|node_cards$", groups=("nodes",)),
    # A server in service never gets these.
    Rule(r"node_first_firmware\.", groups=("nodes",)),
    Rule(r"netplan\..*\.nameservers\."),
    Rule(r"netplan\..*\.(addresses|routes|routing-policy)$", READDRESSED, when=_takes_away),
    Rule(r"netplan\.vlans\.", _INTERFACES, when=_takes_away),
    Rule(r"netplan\.", _INTERFACES),
    Rule(r"slurm\.(primary|state_folder)", SLURM, ("slurm_workers",), _alters),
    Rule(r"slurm\.nvlink_racks$", _TOPOLOGY, ("slurm_workers",), _alters),
    # A partition's name and its nodes' size are judged group by group.
    Rule(r"slurm\.(partitions\.|block_size$|has_tenants$)", groups=("slurm_workers",)),
    Rule(r"nvlink\.topology$", _NMX_C, ("nodes",), lambda was, now: bool(was and now)),
    Rule(r"nvlink\.servers\.", groups=("nvlink_switches",)),
    # The role `gpu` restarts nothing, and a change of these is judged where it acts.
    Rule(r"gpus\.|node_scheduler$", groups=("nodes",)),
    Rule(r"kubernetes_api$", KUBERNETES, ("kubernetes_workers",), _alters),
    Rule(r"infiniband\.[\w-]+\.pkey$", _PARTITION, when=_alters),
    Rule(r"infiniband\.[\w-]+\.partition$|infiniband_ports$", groups=("infiniband_hosts",)),
    Rule(r"subnet_manager\.(fabric|priority|port|guid|has_spines|roots_known|members_known)$"),
    # A tenant and its handovers are judged as such, and a partition key host by host.
    Rule(r"tenant\.(name|id|group|controllers)$|nvlink_domain\.|subnet_manager\.has_tenants$"),
    Rule(r"storage_(children$|partitions\.)", groups=("infiniband_hosts",)),
    Rule(r"tenants/[^/]+/[^/]+$|plan/"),
    Rule(r"managed_elsewhere$", _TAKEN_OVER, when=_takes_away),
    Rule(r"roce\.|storage_dscp$", _INTERFACES, ("nodes", "support")),
    # What the inventory records, and what only says how a playbook goes about its work.
    Rule(
        r"(port_)?(serial|mac|guid)s?\b|(wave|partners|witnesses|host_bmc|first_leaf_address|cordon)$"
    ),
    Rule(r"(dns|ntp|server_ntp|domain|slug|switch_secrets)$|(images|behind)\."),
    # The switches' own change says so when OOB's way out moves.
    Rule(r"admin\.", groups=("admin",)),
    # Each of these follows from a change that is judged where it acts.
    Rule(r"groups\.|pools\.|(architecture|compute|scheduler|cumulus|release|address|gateway)$"),
    # For a file, the values are its lines that go and those that come.
    Rule(r"slurm/slurm\.conf", SLURM, ("slurm_workers",), _rewrites_slurm),
    Rule(r"slurm/imex/(?P<rack>[^/]+)/", _IMEX, ("slurm_workers",)),
    Rule(r"slurm/(gres\.conf|topology\.(conf|yaml)|hosts)|kubernetes/nodes\.yaml"),
    # Only pods that are made from now on feel these.
    Rule(r"kubernetes/(admission/|namespaced/|metallb/local-traffic)"),
    Rule(
        r"kubernetes/spectrum-x/template(-(?P<group>[\w-]+))?\.", _ADAPTERS, ("kubernetes_workers",)
    ),
    *(
        Rule(f"kubernetes/{name}", KUBERNETES, ("kubernetes_workers",), _rewrites_manifest)
        for name in (
            r"(rails-(?P<group>[\w-]+)-)?plane\d+-rail\d",
            r"nic-node-policy-(?P<group>[\w-]+)\.",
            "",
        )
    ),
    Rule(
        r"infiniband/(?P<fabric>[^/]+)/(opensm|root-guids)\.conf",
        _REROUTED,
        ("infiniband_hosts",),
        lambda gone, _: bool(gone),
    ),
    Rule(r"infiniband/[^/]+/(fabric\.|partitions\.conf)"),
    Rule(r"(acceptance|handover|monitoring|plugins|provisioning)/"),
)


@lru_cache(maxsize=4096)
def rule_for(name: str) -> Rule:
    """What a tenant's own cluster has is judged like the operator's."""
    if rule := next((rule for rule in _RULES if re.match(rule.pattern, name)), None):
        return rule
    if own := re.match(_OF_A_TENANT, name):
        rule = rule_for(name[own.end() :])
        return rule._replace(pattern=f"(?:{_OF_A_TENANT})(?:{rule.pattern})", groups=("all",))
    return Rule("", UNKNOWN)
