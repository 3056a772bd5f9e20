#!/usr/bin/python3
# mypy: ignore-errors
"""A server's NVIDIA cards: their firmware settings, and the PCI tree and ports that follow."""

import fcntl
import json
import os
import re
import shutil
import struct
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

STATE = Path("/var/lib/cards.json")
PCI, LINKS = Path("/sys/bus/pci"), Path("/sys/class/net")
MANAGEMENT = "0000:0b:00.0"
IB, ETH = 1, 2
TUNSETIFF, TUNSETLINK, IFF_TUN, ARPHRD_INFINIBAND = 0x400454CA, 0x400454CD, 1, 32

# The device id, the product data, and the ports and link type that it ships with.
MODELS = {
    "ConnectX-7": ("1021", "MCX75310AAS-NEAT", 1, IB),
    "ConnectX-7-dual": ("1021", "MCX713106AS-VEAT", 2, ETH),
    "NVLink-bridge": ("1021", "SMDL=SW_MNG", 4, IB),
    "ConnectX-8": ("1023", "900-9X81E-00EX-ST0", 1, IB),
    "B3140H": ("a2dc", "900-9D3D4-00EN-HA0", 1, ETH),
    "B3220": ("a2dc", "900-9D3B6-00CV-AA0", 2, ETH),
    "B3240": ("a2dc", "900-9D3B6-00CN-AB0", 2, IB),
}


@contextmanager
def cards():
    """By slot. What the caller changes is kept."""
    with STATE.open("r+") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        state = json.load(file)
        yield state
        file.seek(0)
        file.write(json.dumps(state))
        file.truncate()


def shipped(model):
    device_id, product_data, ports, link_type = MODELS[model]
    settings = {"NUM_OF_PF": ports, "LINK_TYPE_P1": link_type, "LINK_TYPE_P2": link_type}
    settings["NUM_OF_PLANES_P1"] = 4 * (device_id == "1023")
    card = {"id": device_id, "vpd": product_data, "rdma": {}, "default": settings}
    flags = {"is_restricted": False, "needs": "reboot", "lacks": []}
    return card | flags | {"current": settings, "next": settings}


def addresses():
    """The PCI address of each interface that has one."""
    aliases = {link.name: (link / "ifalias").read_text().strip() for link in LINKS.iterdir()}
    return {name: address for name, address in aliases.items() if address}


def ip(*words):
    subprocess.run(["ip", *words], check=True)


def plug(name, address, link_type):
    if link_type == ETH:
        ip(
            "link",
            "add",
            "name",
            name,
            "type",
            "veth",
            "peer",
            "name",
            f"to{name}",
            "netns",
            "leaf",
        )
        ip("-netns", "leaf", "link", "set", "dev", f"to{name}", "up")
    else:
        ip("tuntap", "add", name, "mode", "tun")
        tun = os.open("/dev/net/tun", os.O_RDWR)
        fcntl.ioctl(tun, TUNSETIFF, struct.pack("16sH22x", name.encode(), IFF_TUN))
        fcntl.ioctl(tun, TUNSETLINK, ARPHRD_INFINIBAND)
        os.close(tun)
    ip("link", "set", "dev", name, "alias", address)


def rules(pattern):
    files = sorted(Path("/etc/udev/rules.d").glob("*aifactory*"))
    return re.findall(pattern, "".join(file.read_text() for file in files))


def boot(reset):
    """The ports come anew, and the kernel numbers their RDMA devices in no fixed order."""
    for name, address in addresses().items():
        if address != MANAGEMENT:
            ip("link", "del", "dev", name)
    names = dict(rules(r'KERNELS=="(\S+)", NAME="(\w+)"'))
    with cards() as state:
        number = 0
        for slot, card in sorted(state.items(), reverse=reset != "install"):
            if card["needs"] in ("reboot", reset):
                card["current"] = card["next"]
            card["rdma"] = {}
            for function in range(card["current"]["NUM_OF_PF"]):
                address, link_type = f"{slot}.{function}", f"LINK_TYPE_P{min(function + 1, 2)}"
                card["rdma"][address] = f"mlx5_{number}"
                number += 1
                plug(names.get(address, f"eth{number}"), address, card["current"][link_type])
    show()
    for command in rules(r'"infiniband", ACTION=="add", KERNELS=="\S+", RUN\+="(.*)"'):
        subprocess.run(command.replace("$$", "$"), shell=True)


def show():
    """Writes the PCI tree."""
    with cards() as state:
        for folder in PCI.iterdir():
            shutil.rmtree(folder)
        (PCI / "drivers/mlx5_core").mkdir(parents=True)
        for name, address in addresses().items():
            device, card = PCI / "devices" / address, state.get(address[:-2])
            (device / "net" / name).mkdir(parents=True)
            (device / "vendor").write_text("0x15b3\n" if card else "0x8086\n")
            if card:
                (device / "device").write_text(f"0x{card['id']}\n")
                (device / "vpd").write_bytes(b"\x82\x00\x90PN" + card["vpd"].encode() + b"\x78")
                (device / "infiniband" / card["rdma"][address]).mkdir(parents=True)
                (PCI / "drivers/mlx5_core" / address).symlink_to(device)


if __name__ == "__main__":
    if sys.argv[1] == "install":
        pairs = (word.split("=") for word in sys.argv[2:])
        STATE.write_text(json.dumps({slot: shipped(model) for slot, model in pairs}))
        boot("install")
    elif sys.argv[1] == "alter":
        with cards() as held:
            held[sys.argv[2]] |= json.loads(sys.argv[3])
        show()
    else:
        show()
