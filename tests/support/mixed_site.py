"""A small site of four compute groups, each with settings of its own."""

from tests.support.groups import keys_of

TRAIN = {
    "name": "train",
    "architecture": "gb300-nvl72",
    "nodes": 2,
    "bmcs": {
        "nodes": {
            "bios": {"Workload": "Training", "TrainOnly": "Enabled"},
            "firmware": {"FW_BMC_0": "2.0"},
            "images": [{"source": "http://192.0.2.1/train.fwpkg"}],
        }
    },
}
INFER = {
    "name": "infer",
    "architecture": "hgx-b300",
    "nodes": 2,
    "bmcs": {"nodes": {"bios": {"Workload": "Inference"}}},
    "dpus": {"mode": "nic"},
}
HOPPER = {
    "name": "old-hopper",
    "architecture": "superpod-h100",
    "nodes": 2,
    "bmcs": {"nodes": {"bios": {"Workload": "Hpc"}}},
}
PREP = {"name": "prep", "architecture": "cpu", "nodes": 2}
GROUPS = (TRAIN, INFER, HOPPER, PREP)
SUPPORT_BIOS = {"Workload": "Services"}


def mixed(*groups, **keys):
    """The site file's keys."""
    site = keys_of(*groups or GROUPS)
    bmcs = site.get("bmcs", {}) | {"support": {"bios": SUPPORT_BIOS}}
    return site | {"bmcs": bmcs} | keys


def bios_of(group):
    return group.get("bmcs", {}).get("nodes", {}).get("bios", {})


def first_node(plan, group):
    return plan.nodes_in[group["name"]][0].name
