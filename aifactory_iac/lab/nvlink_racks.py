"""The state in which the lab's NVLink switch trays start."""

from base64 import b64encode

from aifactory_iac.common.passwords import is_generated, tray_password
from aifactory_iac.lab.nvos import Tray
from aifactory_iac.plan import Device, Plan


def prepare(tray: Tray, plan: Plan, device: Device, secret: str) -> None:
    """As ZTP leaves it. With a password in place of a secret, as if set up by hand and in use."""
    rack = plan.compute_of(device).architecture.integrated_rack
    topology = rack.nvlink_topology if rack else ""
    fm_config = f"MNNVL_TOPOLOGY={topology}\n"
    admin = {"password": b64encode(tray_password(secret, device.id).encode()).decode()}
    if is_generated(secret):
        if topology:
            tray.disk[f"/host/aifactory/{topology}.cfg"] = fm_config
        system = {
            "hostname": device.name,
            "security": {"password-hardening": {"expiration": -1}},
            "aaa": {"user": {"admin": admin, "monitor": {"state": "disabled"}}},
        }
        marker = f"aifactory:{plan.slug}/{device.id}"
        tray.configure({"system": system, "interface": {"eth0": {"description": marker}}})
        return
    tray.configure({"system": {"aaa": {"user": {"admin": admin}}}})
    trays = (d for d in plan.devices if (d.rack, d.role) == (device.rack, device.role))
    if device.id == min(other.id for other in trays):
        tray.cluster.installed = fm_config
        tray.configure({"cluster": {"state": "enabled"}})
        tray.cluster.lag = 0
