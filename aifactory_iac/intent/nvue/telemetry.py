"""Buffer and counter histograms, and What Just Happened."""

from aifactory_iac.intent.nvue.qos import ROCE_PRIORITY
from aifactory_iac.intent.nvue.switch import ENABLED
from aifactory_iac.intent.tree import Shared, members

_SAMPLE_NS = 1024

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
