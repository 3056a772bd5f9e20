"""A switch's histograms and drop counters, and their export to the site's collectors."""

from aifactory_iac.catalog import SwitchModel
from aifactory_iac.common.addresses import dotted_quad
from aifactory_iac.common.trees import Shared, Tree, members
from aifactory_iac.intent.nvue.qos import CNP_PRIORITY, ROCE_PRIORITY, STORAGE_PRIORITY
from aifactory_iac.intent.nvue.switch import ENABLED, MANAGEMENT_VRF, Switch
from aifactory_iac.plan import Device, Network

OTLP_PORT = 4317

_SAMPLE_NS = 1024
_EXPORT_SECONDS = 30
# The RoCE profile buffers what is lossless in this group.
_LOSSLESS_GROUP = 1

PORT_TELEMETRY = Shared(
    {
        "histogram": {
            "counter": {"counter-type": members("rx-packet", "tx-packet")},
            "egress-buffer": {"traffic-class": members(ROCE_PRIORITY)},
            "ingress-buffer": {"priority-group": members(_LOSSLESS_GROUP)},
        }
    }
)

# The bins are those of NVIDIA's Enterprise RA configs.
HISTOGRAMS = Shared(
    {
        "histogram": {
            name: {
                "bin-min-boundary": lowest,
                "histogram-size": size,
                "sample-interval": _SAMPLE_NS,
            }
            for name, lowest, size in (
                ("counter", 3552, 55_008),
                ("egress-buffer", 960, 9_830_400),
                ("ingress-buffer", 960, 2_457_600),
            )
        },
        "snapshot-file": {"count": 120, "name": "/var/run/cumulus/histogram_stats"},
        "snapshot-interval": 10,
        **ENABLED,
    }
)

DROPS = Shared({"channel": {"forwarding": {"trigger": members("l2", "l3", "tunnel")}}, **ENABLED})


def can_export(switch: Device) -> bool:
    """The first Spectrum chip cannot, and OOB is left out since its leaves have that one."""
    model = switch.chassis
    is_able = isinstance(model, SwitchModel) and model.chip != "spectrum-1"
    return is_able and not switch.is_infiniband and switch.network is not Network.OOB


def telemetry_export(switch: Switch) -> Tree:
    """What the site's collectors add to a switch's config."""
    wanted = switch.plan.site.monitoring
    if not wanted.collectors or not can_export(switch.device):
        return {}
    trust = {"certificate": wanted.certificate} if wanted.certificate else {"insecure": "enabled"}
    destinations = {dotted_quad(address): {"port": OTLP_PORT} for address in wanted.collectors}
    otlp = {"grpc": {"destination": destinations, **trust}, **ENABLED}
    settings = {
        "export": {"otlp": otlp, "vrf": MANAGEMENT_VRF},
        # Prometheus expects counts that only grow.
        "histogram": {"export": ENABLED, "temporality": "cumulative"},
        "interface-stats": _interface_stats(switch),
    }
    return {"system": {"telemetry": settings}}


def _interface_stats(switch: Switch) -> Tree:
    """Bit errors, and counters by priority, are each sent only if they are asked for."""
    storage = () if switch.device.network is Network.EAST_WEST else (STORAGE_PRIORITY,)
    priorities = members(ROCE_PRIORITY, *storage, CNP_PRIORITY)
    return {
        "class": {"phy": ENABLED},
        "egress-buffer": {"traffic-class": priorities},
        "export": ENABLED,
        "ingress-buffer": {"priority-group": members(_LOSSLESS_GROUP)},
        "sample-interval": _EXPORT_SECONDS,
        "switch-priority": priorities,
    }
