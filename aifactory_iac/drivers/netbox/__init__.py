"""NetBox's REST API: read what a tag owns, compare it with records, and write the difference."""

from aifactory_iac.drivers.netbox.changes import Changes
from aifactory_iac.drivers.netbox.client import Client, NetboxError
from aifactory_iac.drivers.netbox.kinds import Kind, Record, Ref
from aifactory_iac.drivers.netbox.syncing import apply, compare

__all__ = ["Changes", "Client", "Kind", "NetboxError", "Record", "Ref", "apply", "compare"]
