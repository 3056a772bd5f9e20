"""What stands where the plan has to go. NetBox would refuse it in the middle of the writing."""

from collections import defaultdict
from collections.abc import Iterator
from ipaddress import ip_address, ip_interface
from typing import NamedTuple

from aifactory_iac.drivers.netbox.client import NetboxError
from aifactory_iac.drivers.netbox.kinds import Fields, Kind, Record, Ref, host_of
from aifactory_iac.drivers.netbox.matching import Matching

_MOST_NAMED = 20
_TAKE_NO_CABLE = ("virtual", "lag", "bridge")
_SHARED_ROLES = ("anycast", "vip", "vrrp", "hsrp", "glbp", "carp")


class _Span(NamedTuple):
    """Of rack units. `end` is the first that is free again."""

    start: float
    end: float

    def overlaps(self, other: "_Span") -> bool:
        return self.start < other.end and other.start < self.end


def clear_the_way(matching: Matching) -> None:
    """Settles what it can in the changes, and raises all the rest at once."""
    changes = matching.changes
    sites = [changes.plain(ref) for ref in matching.wanted[Kind.SITE]]
    fields = ("id", "display", "name", "rack", "position", "device_type")
    theirs = list(
        matching.client.read_among(Kind.DEVICE, fields, "site_id", sites, changes.untagged)
    )
    lines = [
        *_names(matching, theirs),
        *_rack_units(matching, theirs),
        *_ports(matching),
        *_addresses(matching),
    ]
    if lines := list(dict.fromkeys(lines)):
        more = [f"and {len(lines) - _MOST_NAMED:,} more"] if len(lines) > _MOST_NAMED else []
        raise NetboxError(
            "the plan needs what is taken",
            "Nothing was changed. Move or delete each in NetBox, or change the site file."
            f" To hand over a device or an address, give it the tag {changes.tag}.",
            details=[*lines[:_MOST_NAMED], *more],
        )


def _written(matching: Matching, kind: Kind, key: str) -> list[Record]:
    """The whole records of the objects that get a new value for this field."""
    own = (*matching.changes.create, *matching.changes.update)
    refs = (ref for ref, fields, _ in own if ref.kind is kind and key in fields)
    return [matching.wanted[kind][ref] for ref in refs if ref in matching.wanted[kind]]


def _names(matching: Matching, theirs: list[Fields]) -> Iterator[str]:
    changes = matching.changes
    sites = {changes.plain(ref) for ref in matching.wanted[Kind.SITE]}
    taken = {str(found["name"]).lower(): f"without the tag {changes.tag}" for found in theirs}
    for one in changes.kept_of(Kind.DEVICE):
        if changes.plain(one.fields["site"]) in sites:
            taken[str(one.fields["name"]).lower()] = f"as another that is kept: {one.reason}"
    for ref, fields, _ in _written(matching, Kind.DEVICE, "name"):
        if how := taken.get(fields["name"].lower()):
            yield f"{ref.name} is among its devices, {how}"


def _rack_units(matching: Matching, theirs: list[Fields]) -> Iterator[str]:
    """A kept device is the sync's own, so it gives up its position and stays in its rack."""
    changes, kept = matching.changes, matching.changes.kept_of(Kind.DEVICE)
    mounted = [found for found in (*theirs, *(one.fields for one in kept)) if found["position"]]
    types = {found["device_type"]["id"] for found in mounted}
    heights = {
        found["id"]: found["u_height"]
        for found in matching.client.read_among(Kind.DEVICE_TYPE, ("id", "u_height"), "id", types)
    }
    borrowed = set(changes.borrowed)
    planned: dict[int, list[tuple[str, _Span]]] = defaultdict(list)
    for ref, fields, _ in _written(matching, Kind.DEVICE, "position"):
        height = matching.wanted[Kind.DEVICE_TYPE][fields["device_type"]].fields["u_height"]
        span, rack = _Span(fields["position"], fields["position"] + height), fields["rack"]
        planned[changes.plain(rack)].append((ref.name, span))
        if rack in borrowed:
            first, count = (matching.found[rack][key] for key in ("starting_unit", "u_height"))
            if span.start < first or span.end > first + count:
                yield f"rack {rack.name} has {count} U from U{first}, so {ref.name} does not fit"
    for ref, fields, _ in _written(matching, Kind.RACK, "u_height"):
        if found := matching.found.get(ref):
            above = _Span(found["starting_unit"] + fields["u_height"], float("inf"))
            planned[found["id"]].append((f"a rack of {fields['u_height']} U", above))
    ours = {one.id for one in kept}
    for found in mounted:
        span = _Span(found["position"], found["position"] + heights[found["device_type"]["id"]])
        names = [name for name, own in planned[found["rack"]["id"]] if own.overlaps(span)]
        if names and found["id"] in ours:
            ref = Ref(Kind.DEVICE, f"the kept {found['display']}")
            changes.ids[ref] = found["id"]
            changes.update.append(Record(ref, {"position": None}))
        elif names:
            place = f"U{span.start:g} of rack {found['rack']['name']}"
            yield f"{found['display']} is at {place}, in the way of {names[0]}"


def _ports(matching: Matching) -> Iterator[str]:
    """A port takes one cable. Others' cables that join the planned two ports stand for ours."""
    changes = matching.changes
    leaving = {one.id for one in changes.delete if one.ref.kind is Kind.CABLE}
    reasons = {one.id: f" ({one.reason})" for one in changes.kept_of(Kind.CABLE)}
    borrowed = set(changes.borrowed)

    def cable_on(port: Ref) -> str:
        cable = matching.found.get(port, {}).get("cable")
        if not cable or cable["id"] in leaving:
            return ""
        label = f" '{cable['label']}'" if cable["label"] else ""
        return f"cable #{cable['id']}{label}{reasons.get(cable['id'], '')}"

    new = {
        ref: [fields[f"{end}_terminations"][0]["object_id"] for end in "ab"]
        for ref, fields, _ in changes.create
        if ref.kind is Kind.CABLE
    }
    taken = {ref: ends for ref, ends in new.items() if all(map(cable_on, ends))}
    peers = _peers(matching, [changes.ids[a] for a, _ in taken.values()])
    joined = {ref for ref, (a, b) in taken.items() if (changes.ids[a], changes.ids[b]) in peers}
    changes.create = [record for record in changes.create if record.ref not in joined]
    changes.borrowed += (ref for ref in taken if ref in joined)
    for a, b in (ends for ref, ends in new.items() if ref not in joined):
        for port, peer in ((a, b), (b, a)):
            found, due = matching.found.get(port, {}), f"and is planned to go to {peer.name}"
            if cable := cable_on(port):
                yield f"{port.name} has {cable}, {due}"
            elif found.get("mark_connected"):
                yield f"{port.name} is marked as connected, {due}"
            elif port in borrowed and changes.plain(found["type"]) in _TAKE_NO_CABLE:
                yield f"{port.name} is of a type that takes no cable, {due}"
    for port, fields, _ in _written(matching, Kind.INTERFACE, "type"):
        if fields["type"] in _TAKE_NO_CABLE and (cable := cable_on(port)):
            yield f"{port.name} has {cable}, and is planned as {fields['type']}"


def _peers(matching: Matching, ports: list[int]) -> set[tuple[int, int]]:
    """As NetBox traces them, through patch panels too."""
    fields = ("id", "connected_endpoints", "connected_endpoints_type")
    return {
        (found["id"], peer["id"])
        for found in matching.client.read_among(Kind.INTERFACE, fields, "id", ports)
        if found["connected_endpoints_type"] == Kind.INTERFACE.model
        for peer in found["connected_endpoints"]
    }


def _addresses(matching: Matching) -> Iterator[str]:
    client, changes, plain = matching.client, matching.changes, matching.changes.plain
    new = [record for record in changes.create if record.ref.kind is Kind.ADDRESS]
    vrfs = {plain(record.fields["vrf"]) for record in new}
    names = ("id", "vrf", "address", "role", "assigned_object_type", "assigned_object_id")
    theirs = client.read_among(Kind.ADDRESS, names, "vrf_id", vrfs, changes.untagged)
    taken = defaultdict(list)
    for found, how in (
        *((found, f"without the tag {changes.tag}") for found in theirs),
        *((one.fields, f"and is kept: {one.reason}") for one in changes.kept_of(Kind.ADDRESS)),
    ):
        taken[plain(found["vrf"]), host_of(found)].append((found, how))
    bounds = ("start_address", "end_address")
    ranges = defaultdict(list)
    for found in client.read_among(
        "ipam/ip-ranges", ("id", "vrf", "mark_populated", *bounds), "vrf_id", vrfs
    ):
        if found.get("mark_populated") and ip_interface(found[bounds[0]]).version == 4:
            ranges[plain(found["vrf"])].append([ip_interface(found[key]).ip for key in bounds])
    for ref, fields, _ in new:
        vrf, host = plain(fields["vrf"]), host_of(fields)
        for found, how in taken.get((vrf, host), ()):
            is_shared = fields["role"] in _SHARED_ROLES and plain(found["role"]) in _SHARED_ROLES
            if not is_shared or found["assigned_object_id"] == plain(fields["assigned_object_id"]):
                yield f"{ref.name} is among its ip addresses, {how}"
        for first, last in ranges.get(vrf, ()):
            if int(first) <= int(ip_address(host)) <= int(last):
                yield f"{ref.name} is in the populated range from {first} to {last}"
