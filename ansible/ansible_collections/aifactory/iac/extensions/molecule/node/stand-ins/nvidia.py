#!/usr/bin/python3
# mypy: ignore-errors
"""NVIDIA's tools, by the name that this is called by. Each call is noted in /var/log/nvidia-tools.

mlxconfig and mlxprivhost follow mstflint's source, and mlnx_qos and cma_roce_tos that of
mlnx-tools. DOCA's programs are closed: they take what NVIDIA's NIC Configuration Operator sends.
"""

import argparse
import json
import os
import re
import socket
import sys
import time
from pathlib import Path

from cards import ETH, PCI, addresses, cards, show

BOOL = ("BOOL", 1, {"False": 0, "True": 1})


def enum(bits, *words):
    return "ENUM", bits, {word: number for number, word in enumerate(words) if word}


PARAMETERS = {
    "HIDE_PORT2_PF": BOOL,
    "INTERNAL_CPU_MODEL": enum(4, "SEPARATED_HOST", "EMBEDDED_CPU"),
    "INTERNAL_CPU_OFFLOAD_ENGINE": enum(1, "ENABLED", "DISABLED"),
    "LAG_RESOURCE_ALLOCATION": enum(2, "DEVICE_DEFAULT", "PRE_ALLOCATION", "PRE_ALLOCATION_QA"),
    "LINK_TYPE_P": enum(2, "", "IB", "ETH"),
    "MODULE_SPLIT_M": ("BINARY", 8, {}),
    "MULTIPATH_DSCP": enum(3, "DEVICE_DEFAULT", "DISABLE", "DSCP_0", "DSCP_1", "DSCP_2"),
    "NUM_OF_PF": ("UNSIGNED", 8, {}),
    "NUM_OF_PLANES_P": ("UNSIGNED", 8, {}),
    "NUM_OF_VFS": ("UNSIGNED", 16, {}),
    "ROCE_ADAPTIVE_ROUTING_EN": BOOL,
    "ROCE_CC_STEERING_EXT": enum(2, "DEVICE_DEFAULT", "DISABLED", "ENABLED"),
    "ROCE_RTT_RESP_DSCP_MODE_P": enum(2, "DEVICE_DEFAULT", "FIXED_VALUE", "RX_PACKET"),
    "ROCE_RTT_RESP_DSCP_P": ("UNSIGNED", 6, {}),
    "SRIOV_EN": BOOL,
    "TX_SCHEDULER_LOCALITY_MODE": enum(
        3, "DEVICE_DEFAULT", "STATIC_MODE", "ACCUMULATIVE", "DISABLED"
    ),
    "USER_PROGRAMMABLE_CC": BOOL,
}
LANES = 16
DMS_LEAVES = {
    "bool": r"config/enabled"
    r"|nvidia/roce/config/(adaptive-(retransmission|routing-force)|tx-window|slow-restart(-idle)?)"
    r"|nvidia/cc/config/priority\[id=[0-7]\]/[rn]p_enabled"
    r"|nvidia/cc/slot\[id=(0|15)\]/config/(enabled|counter_enable)",
    "int": r"ethernet/nvidia/config/inter-packet-gap"
    r"|nvidia/cc/slot\[id=0\]/param\[id=\d+\]/config/value",
}
DMS_VALUES, ALGORITHMS = Path("/run/dms.json"), Path("/run/doca_spcx_cc")


def options(*flags, switches=(), words=False):
    parser = argparse.ArgumentParser()
    for flag in flags:
        parser.add_argument(*flag.split())
    for flag in switches:
        parser.add_argument(*flag.split(), action="store_true")
    if words:
        parser.add_argument("verb")
        parser.add_argument("words", nargs="*")
    return parser.parse_args()


def card_at(state, address):
    if address not in state.get(address[:-2], {}).get("rdma", ()):
        sys.exit(f"-E- Failed to open device: {address}. No such device")
    return state[address[:-2]]


def card_of(state, rdma):
    return next((card for card in state.values() if rdma in card["rdma"].values()), None)


def parameter(card, name):
    stem, port, index = re.fullmatch(r"(.*?)(\d*)(?:\[(\d+)\])?", name).groups()
    if stem not in PARAMETERS or stem.endswith(("_P", "_M")) != bool(port):
        sys.exit(f"-E- Unknown Parameter {name}")
    if (
        name in card["lacks"]
        or (stem.endswith("_P") and int(port) > card["current"]["NUM_OF_PF"])
        or (stem.startswith("INTERNAL_CPU") and card["id"] != "a2dc")
        or (stem == "MODULE_SPLIT_M") != (index is not None)
        or int(index or 0) >= LANES
    ):
        sys.exit(f"-E- The Device doesn't support {name} parameter")
    return PARAMETERS[stem]


def parsed(text, kind, bits, words):
    named = {word.upper(): number for word, number in words.items()}
    try:
        value = int(str(named.get(text.upper(), text)), 16 if kind == "BINARY" else 0)
    except ValueError:
        sys.exit("-E- Cannot parse the value")
    if words and value not in words.values():
        sys.exit(f"-E- Unknown value {text}")
    if value >> bits:
        sys.exit(f"-E- The value {text} is not valid,  as its size is {bits} bits")
    return value


def shown(value, kind, bits, words):
    word = f"{value:#x}" if kind == "BINARY" else {n: w for w, n in words.items()}.get(value)
    return f"{word}({value})" if word else str(value)


def mlxconfig():
    own = options("-d --dev", switches=("-y --yes", "-e --enable_verbosity"), words=True)
    with cards() as state:
        card = card_at(state, own.dev)
        if card["is_restricted"]:
            sys.exit("-E- Failed to query device current configuration")
        if own.verb == "set" and own.yes:
            pairs = (word.split("=") for word in own.words)
            card["next"] |= {name: parsed(text, *parameter(card, name)) for name, text in pairs}
            print("Applying... Done!\n-I- Please reboot machine to load new configurations.")
            return
        if own.verb not in ("q", "query"):
            sys.exit("-E- Aborted by user.")
        kinds = {name: parameter(card, name) for name in own.words}
        print(f"\nDevice #1:\n----------\n\nDevice:             {own.dev}\n\nConfigurations:")
        for name, kind in kinds.items():
            columns = ("default", "current", "next") if own.enable_verbosity else ("next",)
            values = [shown(card[column].get(name, 0), *kind) for column in columns]
            print(f"{'*' * (len(set(values)) > 1):8}{name:48}", *(f"{v:19}" for v in values))


def mlxprivhost():
    own = options("-d --device", words=True)
    with cards() as state:
        if (card := card_at(state, own.device))["id"] != "a2dc":
            sys.exit(
                f"Device '{own.device}' is not supported, only BlueField devices are supported!"
            )
        level = "RESTRICTED" if card["is_restricted"] else "PRIVILEGED"
    print(f"Host configurations\n-------------------\n{'level':30}: {level}")


def mlnx_qos():
    own = options("-i --interface", "-f --pfc", "--trust")
    if own.pfc and not re.fullmatch(r"([01],){7}[01]", own.pfc):
        sys.exit("pfc list must have 8 items")
    if own.trust not in (None, "dscp", "pcp"):
        sys.exit("Invalid trust state command. Refer to the help.")
    address = addresses().get(own.interface, "0000:00:00.0")
    with cards() as state:
        card = card_at(state, address)
        if card["is_restricted"] or card["current"][f"LINK_TYPE_P{int(address[-1]) + 1}"] != ETH:
            sys.exit("Priority trust state is not supported on your system")


def cma_roce_tos():
    own = options("-d", "-t")
    if not Path("/run/modules/rdma_cm").exists():
        sys.exit("Module rdma_cm is not loaded or does not support configfs")
    with cards() as state:
        if not card_of(state, own.d):
            sys.exit(f"Failed to create configuration for {own.d}")


def rdma():
    _, _, _, old, _, new = sys.argv
    with cards() as state:
        if not (card := card_of(state, old)) or card_of(state, new):
            sys.exit("error: File exists" if card else "Wrong device name")
        card["rdma"] = {at: new if name == old else name for at, name in card["rdma"].items()}
    show()


def doca_spcx_cc():
    device = options("--device").device
    with cards() as state:
        if not (card := card_of(state, device)) or not card["current"].get("USER_PROGRAMMABLE_CC"):
            sys.exit(f"{device} does not support programmable congestion control")
    ALGORITHMS.mkdir(exist_ok=True)
    (ALGORITHMS / device).write_text(str(os.getpid()))
    time.sleep(3600)


def dmsd():
    flags = ("-bind_address", "-target_pci", "-auth", "-tls_enabled", "--image_folder")
    own = options(*flags, switches=("-noauth",))
    host, port = own.bind_address.split(":")
    with socket.create_server((host, int(port))) as listener:
        while True:
            with listener.accept()[0] as client:
                client.send(own.target_pci.encode())


def dms_type(target, path):
    port, leaf = re.fullmatch(r"/interfaces/interface\[name=(\w+)\]/(.*)", path).groups()
    kind = next((kind for kind, leaves in DMS_LEAVES.items() if re.fullmatch(leaves, leaf)), None)
    if not kind or not (links := list(PCI.glob(f"devices/{target[:-1]}?/net/{port}"))):
        sys.exit(f"rpc error: code = NotFound desc = {path}")
    if "slot[id=0]" in leaf:
        algorithm = ALGORITHMS / next(links[0].parents[1].glob("infiniband/*")).name
        if not (algorithm.exists() and Path("/proc", algorithm.read_text()).exists()):
            sys.exit(f"rpc error: code = Internal desc = {port} has no algorithm in slot 0")
    return kind


def dmsc():
    parser = argparse.ArgumentParser()
    for flag in ("-a", "--target", "--timeout"):
        parser.add_argument(flag, required=True)
    parser.add_argument("--insecure", action="store_true", required=True)
    parser.add_argument("verb", choices=("get", "set"))
    for flag in ("--path", "--update"):
        parser.add_argument(flag, action="append", default=[])
    own = parser.parse_args()
    with socket.create_connection(own.a.split(":")) as server:
        if own.target not in server.recv(4096).decode().split(","):
            sys.exit(f"rpc error: code = InvalidArgument desc = no target {own.target}")
    values = json.loads(DMS_VALUES.read_text()) if DMS_VALUES.exists() else {}
    for path, kind, value in (update.split(":::") for update in own.update):
        if not kind == dms_type(own.target, path) == type(json.loads(value)).__name__:
            sys.exit(f"rpc error: code = InvalidArgument desc = {path} is no {kind}")
        values[path] = str(int(value == "true")) if path.endswith("p_enabled") else value
    DMS_VALUES.write_text(json.dumps(values))
    updates = [
        {"Path": path[1:], "values": {re.sub(r"\[.*?\]", "", path[1:]): values.get(path, "0")}}
        for path in own.path
        if dms_type(own.target, path)
    ]
    print(json.dumps([{"source": own.a, "updates": updates}]))


if __name__ == "__main__":
    tool = Path(sys.argv[0]).name
    with Path("/var/log/nvidia-tools").open("a") as log:
        print(tool, *sys.argv[1:], file=log)
    globals()[tool]()
