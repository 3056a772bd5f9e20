"""What a lock settles before anything is sized: a fabric that is built never gets smaller."""

import re
from collections import Counter
from dataclasses import replace

from netaddr import IPSet

from aifactory_iac.common.addresses import Prefix
from aifactory_iac.plan import Network
from aifactory_iac.planner.addressing.scheme import LOOPBACK_LENGTH
from aifactory_iac.planner.names import FABRIC_WORDS
from aifactory_iac.planner.shape import DoesNotFitError, Shape
from aifactory_iac.planner.sizing import size_site
from aifactory_iac.site.lock import Lock
from aifactory_iac.site.spec import Built, SiteSpec

_SWITCH_ID = re.compile(r"([a-z]+)[0-9]?-p([0-9]{2,4})-([a-z]+)([0-9]{2,3})")
_FIRST_LEAF = "ew1-p01-leaf01"
_NETWORKS = {word: network for network, word in FABRIC_WORDS.items()}


def as_built(spec: SiteSpec, lock: Lock) -> SiteSpec:
    if not lock.folder:
        return spec
    compute, settings = spec.compute, lock.settings
    spec = replace(spec, reserved=_still_reserved(spec, lock))
    if settings.architecture not in ("", compute.architecture.id.lower()):
        return spec
    if settings.laid_out_for > compute.design_units:
        compute = replace(compute, grow_to=settings.laid_out_for)
    locked, pool = settings.east_west_pool, spec.site.pools.choice(Network.EAST_WEST.key).prefix
    is_widened = locked and pool.length < locked.length and pool.overlaps(locked)
    rail_pool = locked if is_widened else None
    return replace(spec, compute=compute, rail_pool=rail_pool, built=_built(lock))


def is_as_drafted(shape: Shape, drafted: SiteSpec) -> bool:
    spec = shape.spec
    if spec.rail_pool or (spec.compute, spec.reserved) != (drafted.compute, drafted.reserved):
        return False
    try:
        draft = shape if spec.built == drafted.built else size_site(drafted, shape.units)
    except DoesNotFitError:
        return False
    return (draft.fabrics, draft.layout) == (shape.fabrics, shape.layout)


def _built(lock: Lock) -> Built:
    most: Counter[tuple[Network, str, int]] = Counter()
    network_of = {}
    for row in lock.devices:
        if (parts := _SWITCH_ID.fullmatch(row.id)) and parts[1] in _NETWORKS:
            key = _NETWORKS[parts[1]], parts[3], int(parts[2])
            most[key], network_of[row.name] = max(most[key], int(parts[4])), key[0]
    of_oob = {name for name, network in network_of.items() if network is Network.OOB}
    above = {network_of.get(row.b_device) for row in lock.cables if row.a_device in of_oob}
    first_leaf = next((row.name for row in lock.devices if row.id == _FIRST_LEAF), None)
    on_it = (row for row in lock.cables if row.b_device == first_leaf)
    rails = {row.a_port.lower() for row in on_it if row.a_device not in network_of}
    has_oob_spines = any(key[:2] == (Network.OOB, "spine") for key in most)
    oob = {(kind, pod): n for (network, kind, pod), n in most.items() if network is Network.OOB}
    return Built(
        border_pairs=Counter({n: -(-most[n, "border", 0] // 2) for n in Network}),
        oob_leaves=Counter({pod: n for (kind, pod), n in oob.items() if kind == "leaf"}),
        aux_leaves=Counter({pod: n for (kind, pod), n in oob.items() if kind in ("aux", "border")}),
        has_east_west=any(network is Network.EAST_WEST for network, _, _ in most),
        rails_of_first_leaf=len(rails),
        oob_spines="dedicated" if has_oob_spines else "shared" * (Network.NORTH_SOUTH in above),
    )


def _still_reserved(spec: SiteSpec, lock: Lock) -> tuple[Prefix, ...]:
    """Inside a locked subnet, a reservation only withholds its addresses."""
    if not spec.reserved:
        return ()
    prefixes = {row.prefix for row in lock.subnets if row.prefix}
    lengths = (row.address for row in lock.addresses)
    prefixes |= {Prefix.around(ip, length) for ip, length in lengths if 0 < length < 31}
    loopbacks = (row.address[0] for row in lock.addresses if row.interface == "lo")
    prefixes |= {Prefix.around(ip, LOOPBACK_LENGTH) for ip in loopbacks}
    outside = IPSet(own.cidr for own in spec.reserved) - IPSet(own.cidr for own in prefixes)
    return tuple(map(Prefix.of, outside.iter_cidrs()))
