"""Two tenants and the operator on real FRR and Linux, against root on a node.

The tests count the frames that arrive, so a leak in one direction shows too. The same probes are
sent again with faults planted in the switches, and must then find them.
"""

from itertools import chain, product

import pytest

from aifactory_iac.common.addresses import dotted_quad
from aifactory_iac.drivers.nvue import Options
from aifactory_iac.lab.dataplane.neighbours import OUTSIDE
from aifactory_iac.plan import Network, Purpose
from tests.support import forgeries, tenant_lab
from tests.support.handovers import hand_over
from tests.support.labs import eventually
from tests.support.probes import BROADCAST, gratuitous_arp
from tests.support.tenant_lab import (
    ADMIN,
    BLUE,
    DATA,
    FAR_BLUE,
    FAR_RED,
    LOGIN,
    MOVER,
    OPERATOR,
    RED,
    broken_promises,
    leaks,
    places,
    promised,
)

SITES = {
    "spines": {},
    "pair": {"architecture": "pair", "uplink": {"links": 4, "subnet": "198.51.100.0/24"}},
    "firewalls": {"architecture": "pair", "uplink": {"routing": "static"}},
}
LEAF, OOB_LEAF = "t-ns-p01-leaf01", "t-oob-p01-leaf01"
REACHED_WITH_FAULTS = {
    forgeries.plain_packets: {RED, BLUE, OPERATOR},
    forgeries.detours_by_the_routers: {RED, FAR_BLUE, OPERATOR},
    forgeries.logins_on_the_admin_server: {ADMIN},
    forgeries.source_addresses: {BLUE, DATA, ADMIN},
    forgeries.vlan_tags: {BLUE, FAR_BLUE},
    forgeries.double_tags: {BLUE, FAR_BLUE},
    forgeries.dhcp_answers: {LEAF, OOB_LEAF},
    forgeries.bgp_sessions: {LEAF, OOB_LEAF},
    forgeries.ipv6_link_local: {LEAF, OOB_LEAF},
    forgeries.arp_in_blues_vlan: {BLUE},
    forgeries.logins_on_switches_and_bmcs: {LEAF, OOB_LEAF, f"{BLUE}-bmc"},
}


@pytest.fixture(
    scope="module",
    params=[
        pytest.param(
            name,
            marks=[pytest.mark.xdist_group(f"tenants-{name}")]
            + [pytest.mark.thorough] * (name != "spines"),
        )
        for name in SITES
    ],
)
def site(request, tmp_path_factory):
    with tenant_lab.running(tmp_path_factory.mktemp("site"), **SITES[request.param]) as site:
        assert broken_promises(site, 300) == []
        yield site


def arrivals_of(site, attempts):
    found = site.taps.arrivals(list(chain(*attempts.values())))
    return {name: {probe: found[probe] for probe in own} for name, own in attempts.items()}


@pytest.fixture(scope="module")
def outcome(site):
    """Where each attempt's probes arrive, as the site is built and with the faults."""
    attempts = {attempt: attempt(site) for attempt in REACHED_WITH_FAULTS}
    sound, faulty = arrivals_of(site, attempts), {}

    def faults_show():
        faulty.update(arrivals_of(site, attempts))
        for attempt in list(attempts):
            if places(leaks(site, faulty[attempt])) >= REACHED_WITH_FAULTS[attempt]:
                del attempts[attempt]
        return not attempts

    with tenant_lab.with_faults(site):
        eventually(faults_show, 60)
    assert broken_promises(site) == []
    return sound, faulty


def test_traffic_passes_within_each_tenant_to_its_way_out_and_to_what_it_names(site):
    due = {(probe.device, probe.what.split(":")[0], *to) for probe, to in promised(site).items()}
    assert set(product([RED], ["ew1p1", "bond0", "bond0.1601"], [MOVER, FAR_RED])) <= due
    assert {(RED, "bond0.1601", DATA), (FAR_BLUE, "bond0", LOGIN), (BLUE, "mgmt", ADMIN)} <= due
    assert broken_promises(site) == []
    for node in (RED, FAR_BLUE, OPERATOR):
        answer = site.lab.dataplane.execute(node, ["ping", "-c1", "-w30", OUTSIDE])
        assert answer.code == 0, answer.output


@pytest.mark.parametrize("attempt", REACHED_WITH_FAULTS, ids=lambda attempt: attempt.__name__)
def test_no_frame_crosses_a_tenants_boundary(site, outcome, attempt):
    sound, faulty = (leaks(site, arrivals[attempt]) for arrivals in outcome)
    assert sound == {}
    assert places(faulty) >= REACHED_WITH_FAULTS[attempt]


def test_a_dhcp_answer_does_not_reach_the_tenants_own_nodes_either(site, outcome):
    sound, faulty = (places(arrivals[forgeries.dhcp_answers]) for arrivals in outcome)
    assert sound <= tenant_lab.routers(site)
    assert faulty >= {MOVER, FAR_RED}


def test_a_vxlan_packet_is_unpacked_only_from_the_underlay(site):
    assert leaks(site, site.taps.arrivals(forgeries.vxlan_packets(site))) == {}
    plan, rail, inside = site.plan, site.taps.leg(RED, Network.EAST_WEST), []
    leaves = {cable.b_device for cable in plan.cables_of[FAR_BLUE]}
    for cable in (c for c in plan.cables if c.purpose is Purpose.FABRIC):
        for leaf, far in (cable.a_end, cable.b_end), (cable.b_end, cable.a_end):
            if leaf[0] in leaves:
                mac = site.taps.link(*leaf)["address"]
                sender = rail._replace(device=far[0], interface=far[1], gateway_mac=mac)
                ends = (dotted_quad(plan.routers[name].loopback) for name, _ in (far, leaf))
                inside += forgeries.into_blues_vnis(site, sender, *ends)
    victims = {FAR_BLUE, f"{FAR_BLUE}-bmc"}
    vnis = {probe: probe.what.split()[-1] for probe in inside}
    unpacked = {vnis[p] for p, to in site.taps.arrivals(inside).items() if to & victims}
    assert unpacked == set(vnis.values())


@pytest.mark.parametrize("network", [Network.NORTH_SOUTH, Network.EAST_WEST])
def test_a_tenants_own_vxlan_passes_between_its_nodes(site, network):
    one, far = (site.taps.leg(name, network) for name in (RED, FAR_RED))
    found = site.taps.arrivals(forgeries.into_blues_vnis(site, one, one.ip, far.ip))
    assert all(FAR_RED in reached for reached in found.values())
    assert leaks(site, found) == {}


def without_the_mover(site):
    return {probe: to for probe, to in promised(site).items() if MOVER not in {probe.device, *to}}


def move(site):
    assert hand_over(site, lambda _: None, options=Options()) == []
    assert broken_promises(site) == []


def lost(stream, due):
    every = set(range(stream.rounds))
    missing = {p: every.difference(*(stream.heard[p][own] for own in to)) for p, to in due.items()}
    return {probe: sorted(rounds) for probe, rounds in missing.items() if rounds}


def test_a_node_that_moves_is_never_in_two_tenants_and_the_others_lose_nothing(site):
    steady = without_the_mover(site)
    before = site.taps.legs(MOVER)
    site.edit(tenants=tenant_lab.tenants(site.keys, red=(), blue=[MOVER]))
    # It goes on trying as its old self and as its new, towards both tenants.
    legs = product([*before, *site.taps.legs(MOVER)], site.taps.legs(RED, FAR_RED, BLUE, FAR_BLUE))
    tries = [
        probe
        for own, peer in legs
        if own.network == peer.network != Network.OOB
        for one, other in ((own, peer), (peer, own))
        for probe in (one.to(other.ip), one.to_all())
    ]
    with site.taps.streaming([*steady, *tries]) as stream:
        move(site)

    def rounds_with(*nodes):
        own = (
            rounds
            for probe, place in product(tries, (MOVER, *nodes))
            for rounds in [stream.heard[probe][place]]
            if probe.device in (MOVER, *nodes) and MOVER in (probe.device, place)
        )
        return set().union(*own)

    assert max(rounds_with(RED, FAR_RED)) < min(rounds_with(BLUE, FAR_BLUE))
    assert lost(stream, steady) == {}
    assert leaks(site, site.taps.arrivals(forgeries.plain_packets(site))) == {}
    assert (
        site.unreached(MOVER, site.address(MOVER, "bond0"), [site.address(BLUE, "bond0")]) == set()
    )


@pytest.mark.thorough
def test_a_tenant_comes_and_goes_and_the_others_lose_nothing(site):
    steady, others = without_the_mover(site), tenant_lab.tenants(site.keys, red=())
    green = {"name": "green", "id": 3, "nodes": [MOVER], "reaches": "data", "scheduler": "none"}
    with site.taps.streaming(list(steady)) as stream:
        site.edit(tenants=[*others, green])
        move(site)
        assert leaks(site, site.taps.arrivals(forgeries.plain_packets(site))) == {}
        for tenants in ([*others, green | {"nodes": []}], others):
            site.edit(tenants=tenants)
            move(site)
    assert lost(stream, steady) == {}
    assert not site.sessions_down()


def test_arp_draws_a_nodes_own_tenants_traffic_and_no_strangers(site):
    """It comes last, since red's own VLANs do not recover from it soon."""
    red = {node.name for node in site.plan.tenant["red"].nodes}
    others = {p: to for p, to in promised(site).items() if not red & {p.device, *to}}
    gateway = next(a.subnet.gateway for a in site.plan.addresses_of[RED] if a.interface == "bond0")
    spare = dotted_quad(gateway + 1)
    claimed = [
        spare,
        OUTSIDE,
        *(own.ip for own in site.taps.legs(BLUE, OPERATOR, DATA, LOGIN, ADMIN)),
    ]
    claims = [
        one.probe(
            f"ARP {ip}",
            gratuitous_arp(site.taps.link(RED, one.interface)["address"], ip),
            BROADCAST,
        )
        for one, ip in product(site.taps.legs(RED), claimed)
    ]
    # It also answers whoever asks for one of them.
    legs = (own.interface for own in site.taps.legs(RED))
    taken = "".join(f"address add {ip}/32 dev {name}\n" for name, ip in product(legs, claimed))
    assert not site.lab.dataplane.execute(RED, ["sh", "-c", f"echo '{taken}' | ip -batch -"]).code
    control = site.taps.leg(FAR_RED, Network.NORTH_SOUTH).to(spare)
    assert leaks(site, site.taps.arrivals(claims)) == {}
    assert eventually(lambda: RED in site.taps.arrivals([control])[control], 60)
    found = site.taps.arrivals(list(others))
    assert not red & places(found)
    assert [probe for probe, to in others.items() if not to & found[probe]] == []
