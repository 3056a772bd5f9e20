"""Buffer and counter histograms, What Just Happened, and the export to OpenTelemetry."""

from aifactory_iac.intent.nvue.qos import ROCE_PRIORITY
from aifactory_iac.intent.nvue.switch import ENABLED, MANAGEMENT_VRF, Switch
from aifactory_iac.intent.tree import Shared, Tree, members
from aifactory_iac.ipv4 import dotted_quad
from aifactory_iac.plan import Device, Network

OTLP_PORT = 4317

_SAMPLE_NS = 1024
_EXPORT_SECONDS = 30

PORT = Shared(
    {
        "histogram": {
            "counter": {"counter-type": members("rx-packet", "tx-packet")},
            "egress-buffer": {"traffic-class": members(ROCE_PRIORITY)},
            "ingress-buffer": {"priority-group": members(1)},
        }
    }
)

# The bins are those of NVIDIA's Enterprise RA configs.
SYSTEM = Shared(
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
    """OOB is left out: the SN2201 has the first Spectrum chip, which cannot."""
    return not switch.is_infiniband and switch.network != Network.OOB


def export(switch: Switch) -> Tree:
    """What the site's collectors add to a switch's config."""
    wanted = switch.plan.site.monitoring
    if not wanted.collectors or not can_export(switch.device):
        return {}
    trust = {"certificate": wanted.certificate} if wanted.certificate else {"insecure": "enabled"}
    destinations = {dotted_quad(address): {"port": OTLP_PORT} for address in wanted.collectors}
    otlp = {"grpc": {"destination": destinations, **trust}, **ENABLED}
    settings = {
        "export": {"otlp": otlp, "vrf": MANAGEMENT_VRF},
        "interface-stats": {"export": ENABLED, "sample-interval": _EXPORT_SECONDS},
    }
    return {"system": {"telemetry": settings}}
