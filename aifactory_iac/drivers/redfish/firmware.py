"""The firmware inventory, compared with the versions that are asked for."""

from collections.abc import Mapping
from fnmatch import fnmatchcase

from aifactory_iac.drivers.redfish.client import Client
from aifactory_iac.drivers.redfish.resources import Resource, link
from aifactory_iac.drivers.redfish.work import Work


def components(client: Client, pattern: str = "*") -> dict[str, Resource]:
    """By id, which ends each link: a DGX has 66, and a BMC is slow to show one."""
    service = client.follow(client.root, "UpdateService")
    return {
        name: client.follow(member)
        for member in client.member_links(service, "FirmwareInventory")
        if fnmatchcase(name := link(member).rpartition("/")[2], pattern)
    }


def version(component: Resource) -> str:
    return str(component.get("Version") or "").strip()


def compare_firmware(work: Work, wanted: Mapping[str, str], *, read_all: bool = False) -> None:
    outcome = work.outcome
    if read_all:
        outcome.firmware = {name: version(c) for name, c in components(work.client).items()}
    for pattern, asked in wanted.items():
        if not read_all:
            outcome.firmware |= {n: version(c) for n, c in components(work.client, pattern).items()}
        found = {name: v for name, v in outcome.firmware.items() if fnmatchcase(name, pattern)}
        outcome.mismatches += [
            f"{name} is {present or 'unknown'}, not {asked}"
            for name, present in found.items()
            if present != asked and not fnmatchcase(present, asked)
        ]
        if not found:
            outcome.mismatches.append(f"{pattern} is not in the inventory")
