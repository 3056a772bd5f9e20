"""`absent`: node positions that are empty, with their ports and addresses kept for them."""

from aifactory_iac.errors import suggest
from aifactory_iac.plan import Cable, Identities
from aifactory_iac.planner.growth import Today
from aifactory_iac.site import Site


def absent_nodes(site: Site, due: Today) -> dict[str, list[Cable]]:
    """Each with the cables that it would have."""
    if not site.absent:
        return {}
    nodes = {device.name.lower(): device.name for device in due.devices if device.role == "node"}
    absent: dict[str, list[Cable]] = {}
    for place, written in enumerate(site.absent):
        key = ("absent", place)
        if not (name := nodes.get(written.strip().lower())):
            cause = "no GPU node of this site has this name"
            raise site.error(key, cause, suggest(written, nodes.values()))
        if name in absent:
            raise site.error(key, f"{name} is listed twice", "Remove one of them.")
        absent[name] = []
    if len(absent) == len(nodes):
        raise site.error(("absent",), "this leaves the site no node", "Keep at least one.")
    for cable in due.cables:
        if cable.a_device in absent:
            absent[cable.a_device].append(cable)
    return absent


def of_those_present(identities: Identities, absent: dict[str, list[Cable]]) -> Identities:
    """A vendor's sheet may still list a node that has been sent back."""
    if not absent:
        return identities
    serials, macs, guids = identities
    return Identities(
        {end: serial for end, serial in serials.items() if end[0] not in absent},
        {end: mac for end, mac in macs.items() if end[0] not in absent},
        {end: guid for end, guid in guids.items() if end[0] not in absent},
    )
