"""Lossless RoCE, a lossless class of its own for storage, and neither for the customer."""

from aifactory_iac.common.trees import Shared, Tree, members, merged
from aifactory_iac.intent.nvue.switch import ENABLED, Switch
from aifactory_iac.plan import Network

# Cumulus Linux's RoCE profile fixes these two.
ROCE_PRIORITY = 3
CNP_PRIORITY = 6
ROCE_DSCP = 26
STORAGE_DSCP = 34
STORAGE_PRIORITY = 4

_LOSSLESS = Shared(
    {
        "roce": {"mode": "lossless", **ENABLED},
        "traffic-pool": {
            "default-lossy": {"memory-percent": 10},
            "roce-lossless": {"memory-percent": 90},
        },
    }
)


def _with_storage_class() -> Tree:
    storage, lossless = str(STORAGE_PRIORITY), (ROCE_PRIORITY, STORAGE_PRIORITY)
    ecn = {
        "ecn": "enable",
        "max-threshold": 1_500_000,
        "min-threshold": 150_000,
        "probability": 100,
    }
    shares = {0: 30, ROCE_PRIORITY: 40, STORAGE_PRIORITY: 30}
    scheduler: Tree = {str(c): {"bw-percent": share, "mode": "dwrr"} for c, share in shares.items()}
    profiles = {
        # This list takes the place of the RoCE profile's, so it names that one's classes too.
        "congestion-control": {"traffic-class": {str(c): ecn for c in shares}},
        "egress-queue-mapping": {"switch-priority": {storage: {"traffic-class": STORAGE_PRIORITY}}},
        "egress-scheduler": {"traffic-class": {**scheduler, str(CNP_PRIORITY): {"mode": "strict"}}},
        "mapping": {
            "dscp": {str(STORAGE_DSCP): {"switch-priority": STORAGE_PRIORITY}},
            "trust": "both",
        },
        "pfc": {"switch-priority": members(*lossless)},
    }
    pools = {
        "default-lossy": {"switch-priority": members(*(p for p in range(8) if p not in lossless))},
        "roce-lossless": {"switch-priority": members(*lossless)},
    }
    own = {section: {"default-global": profile} for section, profile in profiles.items()}
    return merged(_LOSSLESS, {"traffic-pool": pools, **own})


_WITH_STORAGE = Shared(_with_storage_class())

# What the customer sends is best effort whatever its DSCP, which is rewritten so that the next
# switch agrees. The customer's pause frames are ignored, and it is sent none.
_UNTRUSTED = {
    "mapping": {"port-default-sp": 0, "trust": "port"},
    "pfc": {
        "rx": "disable",
        "switch-priority": members(ROCE_PRIORITY, STORAGE_PRIORITY),
        "tx": "disable",
    },
    "remark": {"rewrite": "l3"},
}
_WITH_UPLINKS = Shared(
    merged(_WITH_STORAGE, {section: {"untrusted": own} for section, own in _UNTRUSTED.items()})
)
UNTRUSTED_PORT = Shared({section: {"profile": "untrusted"} for section in _UNTRUSTED})


def qos(switch: Switch) -> Tree:
    if not switch.is_lossless:
        return {}
    if switch.device.network is Network.EAST_WEST:
        return _LOSSLESS
    return _WITH_UPLINKS if switch.router.exit else _WITH_STORAGE
