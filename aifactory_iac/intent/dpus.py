"""What the Arm side of each DPU is to be set to, as the program on it takes that."""

from aifactory_iac.intent.nvue.interfaces import MTU
from aifactory_iac.intent.nvue.qos import ROCE_PRIORITY, STORAGE_PRIORITY
from aifactory_iac.intent.tree import Tree
from aifactory_iac.plan.dpus import ArmSide

_INFINIBAND, _ETHERNET = 1, 2
_BOND = "bond0"
# As on a server, whose bond the switches cannot tell from this one.
_LACP = {"mode": "802.3ad", "lacp_rate": "fast", "miimon": 100, "xmit_hash_policy": "layer3+4"}


def arm_settings(side: ArmSide) -> Tree:
    ethernet = {n - 1: port for port, n in side.ports.items() if port not in side.infiniband}
    uplinks = {f"p{index}": port for index, port in sorted(ethernet.items())}
    if side.bonds:
        bonds = {_BOND: {"members": list(uplinks), "options": _LACP}}
        bridges = {"ovsbr1": [_BOND, "pf0hpf"]}
    else:
        bonds = {}
        bridges = {f"ovsbr{n + 1}": [f"p{n}", f"pf{n}hpf"] for n in sorted(ethernet)}
    return {
        "name": side.interface,
        "firmware": _firmware(side),
        "links": {"bonds": bonds, "bridges": bridges, "forward_bpdu": not side.bonds, "mtu": MTU},
        "uplinks": uplinks,
        "lossless_priorities": [ROCE_PRIORITY, STORAGE_PRIORITY],
    }


def _firmware(side: ArmSide) -> dict[str, int]:
    settings = {
        f"LINK_TYPE_P{number}": _INFINIBAND if port in side.infiniband else _ETHERNET
        for port, number in sorted(side.ports.items(), key=lambda item: item[1])
    }
    if side.bonds:
        return settings | {"LAG_RESOURCE_ALLOCATION": 1, "HIDE_PORT2_PF": 1, "NUM_OF_PF": 1}
    return settings | ({"HIDE_PORT2_PF": 0, "NUM_OF_PF": 2} if len(side.ports) > 1 else {})
