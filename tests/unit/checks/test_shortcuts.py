"""Where a check saves work, it comes to what the long way does."""

import random
from collections import Counter

import pytest

from aifactory_iac import load_site, plan_site
from aifactory_iac.checks.proofs.colour_refinement import Cells
from aifactory_iac.checks.rules import Config, evpn
from aifactory_iac.checks.rules.far_ends import FarEnds
from aifactory_iac.intent.nvue import settings
from tests.support.sites import EXAMPLES, nvue, plan

ODD_PORTS = nvue(
    "interface bond1s0 link mtu=9000; interface swp2 link breakout=null;"
    "interface bond9 bond member swp64s1; interface bond9 link mtu=1500;"
    "interface bond1s1 evpn multihoming segment mac-address=auto;"
    "evpn multihoming segment mac-address=44:38:39:ff:00:aa"
)


def assert_far_ends_are_read_in_full(planned):
    far_ends = FarEnds(planned)
    for switch in planned.ethernet_switches:
        far_ends.link_settings(switch)
    for switch in {(s.network, s.role, s.pod): s for s in planned.ethernet_switches}.values():
        whole = Config(switch.name, switch.chassis, settings(planned, switch.name))
        part = Config(switch.name, switch.chassis, far_ends.link_settings(switch))
        assert whole.links
        for port in {*whole.interfaces, *whole.bond_of}:
            seen, bond = part.narrowed_to({port}), whole.bond_of.get(port)
            assert seen.links.get(port) == whole.links.get(port)
            assert seen.bond_of.get(port) == bond
            assert evpn.segments(seen).get(bond) == evpn.segments(whole).get(bond)


@pytest.mark.parametrize("file", EXAMPLES, ids=lambda file: file.parent.name)
def test_a_far_port_is_read_as_its_whole_config_has_it(file):
    assert_far_ends_are_read_in_full(plan_site(load_site(file)))


def test_a_far_port_is_read_with_the_sites_own_nvue_and_a_drain():
    keys = {"nvue": {"roles": {"north-south": ODD_PORTS}}, "maintenance": ["t-ns-p01-leaf02"]}
    assert_far_ends_are_read_in_full(plan(units=2, **keys))


@pytest.mark.parametrize("seed", range(20))
def test_the_bandwidth_between_finer_cells_is_that_of_their_links(seed):
    draw, size = random.Random(seed), 12
    links = [{} for _ in range(size)]
    for step in draw.sample(range(1, size), 2):
        gbps = draw.choice([100, 400])
        for one in range(size):
            other = (one + step) % size
            links[one][other] = links[other][one] = gbps
    cells = Cells(links, [vertex % 2 for vertex in range(size)])
    for vertex in draw.sample(range(size), 2):
        cells = cells.singling_out(vertex)
        counted = [Counter() for _ in cells.members]
        for one, own in enumerate(links):
            for other, gbps in own.items():
                counted[cells.cell_of[one]][cells.cell_of[other]] += gbps
        assert cells.members[cells.cell_of[vertex]] == {vertex}
        assert cells.gbps == list(map(dict, counted))
