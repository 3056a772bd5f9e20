"""The firmware inventory, compared with the versions that are asked for."""

from collections.abc import Mapping
from fnmatch import fnmatchcase

from aifactory_iac.drivers.redfish.client import Client
from aifactory_iac.drivers.redfish.resources import Resource, link
from aifactory_iac.drivers.redfish.session import BmcSession

# Dell lists the images that it keeps under the name of the one that is installed.
_NOT_RUNNING = ("Previous-", "Current-", "Available-")


def components(client: Client, pattern: str = "*") -> dict[str, Resource]:
    """By id, which ends each link: a DGX has 66, and a BMC is slow to show one.

    If no id matches, names are tried: HPE's ids are numbers, and Dell's hold the version.
    """
    service = client.follow(client.root, "UpdateService")
    members = client.member_links(service, "FirmwareInventory")
    links = {link(member).rpartition("/")[2]: member for member in members}
    if by_id := [name for name in links if fnmatchcase(name, pattern)]:
        return {name: client.follow(links[name]) for name in by_id}
    return {
        name: component
        for name, member in links.items()
        if not name.startswith(_NOT_RUNNING)
        and fnmatchcase(str((component := client.follow(member)).get("Name")), pattern)
    }


def version(component: Resource) -> str:
    return str(component.get("Version") or "").strip()


def _versions(client: Client, pattern: str) -> dict[str, str]:
    return {name: version(component) for name, component in components(client, pattern).items()}


def compare_firmware(
    session: BmcSession, wanted: Mapping[str, str], *, read_all: bool = False
) -> None:
    outcome = session.outcome
    everything = _versions(session.client, "*") if read_all else {}
    outcome.firmware |= everything
    for pattern, asked in wanted.items():
        found = {name: v for name, v in everything.items() if fnmatchcase(name, pattern)}
        found = found or _versions(session.client, pattern)
        outcome.firmware |= found
        outcome.mismatches += [
            f"{name} is {present or 'unknown'}, not {asked}"
            for name, present in found.items()
            if present != asked and not fnmatchcase(present, asked)
        ]
        if not found:
            outcome.mismatches.append(f"{pattern} is not in the inventory")
