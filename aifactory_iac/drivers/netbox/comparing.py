"""What it takes to make NetBox hold the records. This only reads."""

from collections.abc import Iterable, Iterator

from aifactory_iac.common.progress import Progress, unobserved
from aifactory_iac.drivers.netbox.changes import Changes
from aifactory_iac.drivers.netbox.client import Client
from aifactory_iac.drivers.netbox.conflicts import clear_the_way
from aifactory_iac.drivers.netbox.deletions import sort_out
from aifactory_iac.drivers.netbox.kinds import TAGS, Kind, Record
from aifactory_iac.drivers.netbox.matching import RENAMING, Matching

_PLACE = {"rack", "device_type"}
"""A device leaves its position while these change, and has to be given it again."""


def compare(
    client: Client, tag: str, records: Iterable[Record], progress: Progress = unobserved
) -> Changes:
    """Raises `NetboxError` if something of someone else's is in the way."""
    client.require_release()
    changes = Changes(tag, client.has_any(TAGS, {"slug": tag}))
    matching = Matching(client, changes, records)
    matching.run(progress)
    changes.update += _updates(matching)
    sort_out(matching)
    clear_the_way(matching)
    changes.vacate += _vacating(matching)
    return changes


def _updates(matching: Matching) -> Iterator[Record]:
    plain, borrowed = matching.changes.plain, set(matching.changes.borrowed)
    for ref, found in matching.found.items():
        if ref in borrowed:
            continue
        fields = matching.wanted[ref.kind][ref].fields
        own = {key: value for key, value in fields.items() if plain(value) != plain(found[key])}
        if ref.kind is Kind.DEVICE and own.keys() & _PLACE:
            own["position"] = fields["position"]
            if "rack" in own and found["location"]:
                # NetBox refuses the old rack's, and then fills in the new one's.
                own["location"] = None
        if own:
            yield Record(ref, own)


def _vacating(matching: Matching) -> Iterator[Record]:
    names = {record.fields["name"].lower() for record in matching.wanted[Kind.DEVICE].values()}
    for ref, fields, _ in matching.changes.update:
        if ref.kind is Kind.DEVICE:
            own: dict[str, object] = {"position": None} if "position" in fields else {}
            if "name" in fields and str(matching.found[ref]["name"]).lower() in names:
                own["name"] = fields["name"] + RENAMING
            if own:
                yield Record(ref, own)
