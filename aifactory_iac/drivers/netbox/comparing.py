"""What it takes to make NetBox hold the records. This only reads.

NetBox deletes in cascades, so a stale object may go only if that reaches nothing that others made.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from ipaddress import ip_interface, ip_network

from aifactory_iac.common.progress import Progress, unobserved
from aifactory_iac.drivers.netbox.changes import Changes, Stale
from aifactory_iac.drivers.netbox.client import Client
from aifactory_iac.drivers.netbox.conflicts import clear_the_way
from aifactory_iac.drivers.netbox.dependents import in_use
from aifactory_iac.drivers.netbox.kinds import RULES, TAGS, Kind, Record
from aifactory_iac.drivers.netbox.matching import RENAMING, Matching

_PLACE = {"rack", "device_type"}
"""A device leaves its position while these change, and has to be given it again."""
Reasons = Iterator[tuple[int, str]]

_IN_A_PREFIX = {Kind.ADDRESS: "address", Kind.PREFIX: "prefix", "ipam/ip-ranges": "start_address"}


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


def sort_out(matching: Matching) -> None:
    changes = matching.changes
    held: dict[Kind, dict[int, str]] = defaultdict(dict)
    for kind in (kind for kind in reversed(Kind) if not RULES[kind].shared):
        own = [one for one in matching.stale if one.ref.kind is kind]
        for id_, endpoint in in_use(matching.client, changes.tag, kind, [one.id for one in own]):
            held[kind][id_] = f"it has dependents in {endpoint}"
        held[kind].update(_on_others_ports(matching, own))
        if kind is Kind.PREFIX:
            held[kind].update(_around_others_addresses(matching, own))
        # A VLAN interface goes before its parent.
        for one in sorted(own, key=lambda one: not one.fields.get("parent")):
            if not (reason := held[kind].get(one.id)):
                changes.delete.append(one)
                continue
            changes.kept.append(one._replace(reason=reason))
            needs = [(of, changes.plain(one.fields[key])) for key, of in RULES[kind].needs.items()]
            needs += [(Kind.INTERFACE, id_) for model, id_ in _ports(one) if _is_interface(model)]
            for of, id_ in needs:
                held[of].setdefault(id_, f"{one.ref.name} is kept")


def _is_interface(model: str) -> bool:
    return model == Kind.INTERFACE.model


def _ports(one: Stale) -> list[tuple[str, int]]:
    """What a cable, an address or a MAC is on."""
    fields = one.fields
    if fields.get("assigned_object_id"):
        return [(fields["assigned_object_type"], fields["assigned_object_id"])]
    ends = (*fields.get("a_terminations", ()), *fields.get("b_terminations", ()))
    return [(end["object_type"], end["object_id"]) for end in ends]


def _on_others_ports(matching: Matching, stale: list[Stale]) -> Reasons:
    """Someone has moved it, such as a cable's end to a patch panel."""
    if not (ports := [(one.id, *port) for one in stale for port in _ports(one)]):
        return
    ours, devices = (
        {found["id"] for found in matching.owned[kind]} for kind in (Kind.INTERFACE, Kind.DEVICE)
    )
    untagged = {port for _, model, port in ports if _is_interface(model)} - ours
    for found in matching.client.read_among(Kind.INTERFACE, ("id", "device"), "id", untagged):
        if found["device"]["id"] in devices:
            ours.add(found["id"])
    for id_, model, port in ports:
        if not (_is_interface(model) and port in ours):
            yield id_, f"it was moved to a {model} of someone else's"


def _around_others_addresses(matching: Matching, stale: list[Stale]) -> Reasons:
    """NetBox would let such a prefix go, and leave what is in it with none."""
    changes = matching.changes
    leaving, staying = defaultdict(list), defaultdict(list)
    for one in stale:
        leaving[changes.plain(one.fields["vrf"])].append((one.id, ip_network(one.fields["prefix"])))
    for record in matching.wanted[Kind.PREFIX].values():
        staying[changes.plain(record.fields["vrf"])].append(ip_network(record.fields["prefix"]))
    for endpoint, key in _IN_A_PREFIX.items():
        for found in matching.client.read_among(
            endpoint, ("id", "vrf", key), "vrf_id", leaving, changes.untagged
        ):
            vrf, address = changes.plain(found["vrf"]), ip_interface(found[key]).ip
            if not any(address in prefix for prefix in staying[vrf]):
                holders = (id_ for id_, prefix in leaving[vrf] if address in prefix)
                yield from ((id_, f"{found[key]} is in it") for id_ in holders)
