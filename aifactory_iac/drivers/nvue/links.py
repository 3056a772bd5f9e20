"""A switch's ports as it sees them: their state, their counters and their LLDP neighbours."""

import json
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from aifactory_iac.common.trees import Tree, at, merged
from aifactory_iac.drivers.endpoint import Endpoint
from aifactory_iac.drivers.files import forget, write_whole
from aifactory_iac.drivers.nvue.client import RefusedError, connect

# A request each, to keep the answers small. Releases keep the counters in different places.
_FIELDS = (
    ("type", "link/admin-status", "link/oper-status", "link/state", "link/speed"),
    ("counters", "link/counters", "link/stats"),
    ("lldp/neighbor",),
)
_HEALTH = ("effective-ber", "effective-errors")


def read_links(switch: Endpoint, *, fec: bool) -> Tree:
    """As `nv show interface` gives them. With `fec`, one more request for each port that is up."""
    with connect(switch) as client:
        listing: Tree = {}
        for fields in _FIELDS:
            listing = merged(listing, client.interfaces(*fields))
        ports = {name: port for name, port in listing.items() if name.startswith(("swp", "eth"))}
        for name in ports if fec else ():
            link = at(ports, name, "link")
            if name.startswith("swp") and link.get("oper-status") == "up":
                # Spectrum-1 has no such counters.
                with suppress(RefusedError):
                    health = client.state(f"interface/{quote(name, safe='')}/link/phy/health")
                    link["phy"] = {"health": {key: health[key] for key in _HEALTH if key in health}}
    return ports


def save_links(switch: Endpoint, file: Path, *, fec: bool) -> Tree:
    """The old file goes first, so that a switch that fails is not judged by it."""
    forget(switch.name, file)
    ports = read_links(switch, fec=fec)
    write_whole(switch.name, file, json.dumps(ports, separators=(",", ":")))
    return ports
