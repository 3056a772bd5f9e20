"""Configure a routed leaf-spine fabric with pyavd. Prints its ports and the CPU seconds taken.

Starting Python and importing pyavd are left out of its time, though they count in aifactory's.
"""

import re
import time

from pyavd import get_avd_facts, get_device_config, get_device_structured_config, validate_inputs

LEAVES, SPINES, LINKS = 48, 16, 2


def fabric() -> dict[str, dict[str, object]]:
    spines = [f"spine{n}" for n in range(1, SPINES + 1)]
    leaves = [
        {
            "name": f"leaf{n}",
            "id": n,
            "bgp_as": str(65100 + n),
            "uplink_switch_interfaces": [
                f"Ethernet{(n - 1) * LINKS + link + 1}" for _ in spines for link in range(LINKS)
            ],
        }
        for n in range(1, LEAVES + 1)
    ]
    common = {
        "fabric_name": "FABRIC",
        "underlay_routing_protocol": "ebgp",
        "overlay_routing_protocol": "none",
        "spine": {
            "defaults": {"bgp_as": "65000", "loopback_ipv4_pool": "10.0.0.0/24"},
            "nodes": [{"name": name, "id": n} for n, name in enumerate(spines, start=1)],
        },
        "l3leaf": {
            "defaults": {
                "vtep": False,
                "loopback_ipv4_pool": "10.0.1.0/24",
                "uplink_ipv4_pool": "10.1.0.0/16",
                "uplink_switches": [name for name in spines for _ in range(LINKS)],
                "uplink_interfaces": [f"Ethernet{n + 1}" for n in range(SPINES * LINKS)],
                "max_parallel_uplinks": LINKS,
                "max_uplink_switches": SPINES,
            },
            "nodes": leaves,
        },
    }
    types = dict.fromkeys(spines, "spine") | {leaf["name"]: "l3leaf" for leaf in leaves}
    return {name: {**common, "type": kind} for name, kind in types.items()}


def main() -> None:
    start = time.process_time()
    inputs = {name: validate_inputs(own).validated_data for name, own in fabric().items()}
    facts = get_avd_facts(inputs)
    configs = [
        get_device_config(get_device_structured_config(name, own, facts))
        for name, own in inputs.items()
    ]
    seconds = time.process_time() - start
    print(sum(len(re.findall(r"(?m)^interface Ethernet", text)) for text in configs), seconds)


if __name__ == "__main__":
    main()
