"""East-west on real FRR, configured through `ansible-playbook`."""

import json
import re
from collections import Counter, defaultdict

import pytest
import yaml

from aifactory_iac.common.addresses import dotted_quad
from tests.support.labs import bench, eventually, require_root
from tests.unit.catalog.test_own_catalog import TINY


@pytest.fixture(
    scope="module",
    params=[
        pytest.param("two", marks=pytest.mark.xdist_group("two")),
        pytest.param("three", marks=[pytest.mark.xdist_group("three"), pytest.mark.thorough]),
    ],
)
def site(request, tmp_path_factory):
    require_root("vtysh", "fping")
    folder, keys = tmp_path_factory.mktemp("site"), {"architecture": "gb300-nvl72", "units": 1}
    if request.param == "three":
        keys = TINY["site"]
        for name in TINY.keys() - {"site"}:
            (folder / f"{name}.yaml").write_text(yaml.safe_dump(TINY[name]))
    with bench(folder, ["east-west"], **keys) as site:
        assert len(site.converge().batches) == 1
        site.rails = defaultdict(list)
        for cable in site.plan.cables:
            if cable.rail:
                address = site.address(cable.a_device, cable.a_port)
                site.rails[cable.plane].append((cable.a_device, address))
        yield site


def unreached_pairs(site):
    """Every port of a plane pings every port that another node has in it."""
    return [
        (source, target)
        for ports in site.rails.values()
        for node, source in ports
        for target in site.unreached(node, source, [a for n, a in ports if n != node], 60)
    ]


def named(site, role):
    switches = site.plan.ethernet_switches
    return [s.name for s in switches if (s.network, s.plane, s.role) == ("east-west", 1, role)]


def show(site, switch, what):
    return json.loads(
        site.lab.dataplane.execute(switch, ["vtysh", "-c", f"show {what} json"]).output
    )


def test_every_session_comes_up(site):
    assert eventually(lambda: not site.sessions_down()), site.sessions_down()

    def bfd_states():
        return [peer["status"] for peer in show(site, named(site, "leaf")[0], "bfd peers")]

    # BFD starts after BGP, and on a loaded machine some of its sessions lag by minutes.
    assert eventually(lambda: "up" in bfd_states()), bfd_states()


def test_every_node_reaches_every_other_on_every_rail(site):
    assert len(site.rails) == 2
    assert unreached_pairs(site) == []


def test_the_planes_do_not_reach_each_other(site):
    for ours, theirs in ((1, 2), (2, 1)):
        for node, source in site.rails[ours][:: len(site.rails[ours]) // 3]:
            assert not site.reached(node, source, [a for n, a in site.rails[theirs] if n != node])


def test_the_top_tier_knows_summaries_and_no_node(site):
    top = (named(site, "core") or named(site, "spine"))[0]
    summaries = {str(s) for leaf in named(site, "leaf") for s in site.plan.routers[leaf].summaries}
    loopbacks = {f"{dotted_quad(router.loopback)}/32" for router in site.plan.routers.values()}

    def known():
        return show(site, top, "ip route").keys() - loopbacks

    assert summaries
    assert eventually(lambda: known() == summaries), known()


@pytest.mark.parametrize("lost", ["spine", "link", pytest.param("top", marks=pytest.mark.thorough)])
def test_traffic_flows_around_a_loss(site, lost):
    leaf, spine = named(site, "leaf")[0], named(site, "spine")[0]
    links = [c for c in site.plan.cables_of[leaf] if c.b_device == spine]
    things = {
        "spine": [spine],
        # All that joins the two: a summary on the spine would now swallow the leaf's traffic.
        "link": [f"{leaf}:{link.a_port}" for link in links],
        "top": [(named(site, "core") or named(site, "spine"))[-1]],
    }[lost]
    assert eventually(lambda: not site.sessions_down())
    with site.without(*things):
        assert eventually(site.sessions_down)
        assert unreached_pairs(site) == []
    assert eventually(lambda: not site.sessions_down()), site.sessions_down()


def test_a_spine_that_loses_half_of_its_links_to_a_leaf_draws_less_for_it(site):
    if named(site, "core"):
        pytest.skip("three tiers have one link from a leaf to each spine")
    (near, far, *_), (hurt, whole) = named(site, "leaf"), named(site, "spine")
    prefix = str(site.plan.routers[far].summaries[0])
    spine_on = {c.a_port: c.b_device for c in site.plan.cables_of[near] if c.a_device == near}
    links = [f"{far}:{c.a_port}" for c in site.plan.cables_of[far] if c.b_device == hurt]

    def announced():
        """In links: FRR counts 125,000 bytes a second for each."""
        paths = site.lab.dataplane.execute(near, ["vtysh", "-c", f"show bgp ipv4 {prefix}"])
        return {int(rate) // 125_000 for rate in re.findall(r"LB:\d+:(\d+)", paths.output)}

    def share():
        """Of the weights in the kernel's route, that of the spine."""
        routes = site.lab.dataplane.execute(near, ["ip", "-json", "route", "show", prefix])
        weights = Counter()
        for hop in json.loads(routes.output)[0]["nexthops"]:
            weights[spine_on[hop["dev"]]] += hop["weight"]
        assert weights.keys() <= {hurt, whole}
        return weights[hurt] / weights.total()

    assert eventually(lambda: not site.sessions_down())
    assert eventually(lambda: announced() == {len(links)} and share() == 0.5), announced()
    with site.without(*links[::2]):
        assert eventually(lambda: announced() == {len(links) // 2, len(links)}), announced()
        # A third is due. FRR 8 rounds each next hop down to whole percent: 1.85 to 1, 3.7 to 3.
        assert eventually(lambda: 1 / 4 <= share() <= 0.34), share()
    assert eventually(lambda: share() == 0.5), share()


def test_a_change_that_takes_real_sessions_down_is_undone(site):
    leaf = named(site, "leaf")[0]
    assert eventually(lambda: not site.sessions_down())
    before = site.configs()
    wrong = {"vrf": {"default": {"router": {"bgp": {"peer-group": {"fabric": {"remote-as": 1}}}}}}}
    site.drill(nvue={"switches": {leaf: wrong}})
    play = site.play("--limit", leaf, switch_health_seconds=3)
    assert "took BGP down on swp" in play.error(leaf)
    assert site.configs() == before
    assert eventually(lambda: not site.sessions_down()), site.sessions_down()


@pytest.mark.thorough
def test_a_setting_that_the_lab_does_not_know_is_an_error(site):
    leaf = named(site, "leaf")[0]
    unknown = {"router": {"bgp": {"policy-update-timer": 9}}}
    site.edit(nvue={"switches": {leaf: unknown}})
    error = site.play("--limit", leaf).error(leaf)
    assert "cannot translate `router bgp policy-update-timer`" in error


@pytest.mark.thorough
def test_a_change_of_links_passes_the_health_check(site):
    spine = named(site, "spine")[0]
    port = next(c.b_port for c in site.plan.cables_of[spine] if c.b_device == spine)
    assert eventually(lambda: not site.sessions_down())
    own = {spine: {"interface": {port: {"link": {"mtu": 9000}}}}}
    site.drill(nvue={"switches": own})
    assert site.converge("--limit", spine).hosts("changed") == {spine}
    assert "mtu 9000" in site.lab.dataplane.execute(spine, ["ip", "link", "show", port]).output
