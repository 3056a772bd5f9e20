"""The invariants and the promises on growth, across architectures, sizes and options."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aifactory_iac import check_plan
from aifactory_iac.review.summary import summarize
from tests.support import strategies
from tests.support.sites import plan, rows, switch_counts


def identities(planned):
    """What no growth may change."""
    kept = {(s.name, "asn", planned.routers[s.name].asn) for s in planned.ethernet_switches}
    for address in planned.addresses:
        device = planned.device[address.device]
        if device.role == "node" or (
            device.is_switch and address.interface in ("lo", *device.ports)
        ):
            kept.add((device.name, address.interface, address.cidr))
    return kept


def all_rows(planned):
    tables = ("devices", "cables", "addresses")
    return {(table, *row.values()) for table in tables for row in rows(planned, table)}


@given(strategies.options(), st.data())
def test_every_site_holds_the_invariants(keys, data):
    nodes = data.draw(strategies.nodes(keys, data.draw(strategies.units(keys))))
    grow_to = data.draw(st.none() | strategies.units(keys))
    assert check_plan(plan(nodes=nodes, grow_to=grow_to, **keys)) == []


@given(strategies.options(), st.data())
def test_growth_keeps_names_addresses_and_as_numbers(keys, data):
    two_sizes = st.lists(strategies.units(keys), min_size=2, max_size=2).map(sorted)
    (small, large), targets = data.draw(two_sizes), data.draw(two_sizes)
    before, after = data.draw(st.sampled_from([(None, None), (None, targets[1]), targets]))
    nodes = data.draw(strategies.nodes(keys, small))
    earlier = identities(plan(nodes=nodes, grow_to=before, **keys))
    assert earlier <= identities(plan(nodes=nodes, grow_to=after, **keys))
    assert earlier <= identities(plan(units=large, grow_to=after, **keys))


@given(strategies.options(), st.data())
def test_up_to_grow_to_rows_are_only_added(keys, data):
    grow_to = data.draw(strategies.units(keys))
    sizes = sorted(data.draw(strategies.nodes(keys, grow_to)) for _ in range(2))
    small, large = (plan(nodes=nodes, grow_to=grow_to, **keys) for nodes in sizes)
    assert all_rows(small) <= all_rows(large)


@pytest.mark.parametrize(
    ("architecture", "sizes"),
    [
        ("rtx-pro-2-8-5-200", [*range(1, 12), 32, 33, 70]),
        ("hgx-b300", [*range(1, 35), 128, 129, 256, 257, 420]),
        ("gb300-nvl72", [*range(1, 11), 32, 33, 64, 65, 104, 108, 116]),
        ("superpod-b200", [*range(1, 18), 33]),
        ("superpod-b300-spectrum", [1, 4, 5, 8, 9, 16, 17]),
        ("superpod-b300-quantum", [1, 2, 4, 5, 9, 10, 18, 19]),
        ("superpod-gb200", [1, 2, 3, 5, 9]),
    ],
)
def test_identities_hold_across_every_change_of_layout(architecture, sizes):
    before = set()
    for units in sizes:
        after = identities(plan(architecture, units=units))
        assert before <= after, units
        before = after


def test_rows_are_only_added_up_to_three_tiers():
    small, large = (plan("gb300-nvl72", units=units, grow_to=120) for units in (3, 40))
    assert all_rows(small) < all_rows(large)
    assert check_plan(small) == []


def test_grow_to_brings_the_spines_today_and_the_leaves_with_their_units():
    planned = plan(units=8, grow_to=32)
    assert switch_counts(planned, "east-west") == (8, 16, 0)
    assert switch_counts(planned, "north-south") == (2, 4, 0)
    added = {(c.network, c.role): c.switches for c in summarize(planned).added_by_grow_to}
    assert added == {("east-west", "spine"): 12, ("north-south", "spine"): 4}


def test_a_site_that_reached_grow_to_equals_one_built_at_that_size():
    assert all_rows(plan(units=32, grow_to=32)) == all_rows(plan(units=32))


def test_a_site_may_outgrow_grow_to():
    planned = plan(units=6, grow_to=4)
    assert all_rows(planned) == all_rows(plan(units=6))
    assert planned.warnings == (
        "the site has outgrown `grow_to: 4`, so cables may have moved:"
        " raise `grow_to`, or remove it",
    )


@pytest.mark.parametrize("architecture", ["rtx-pro-2-8-5-200", "hgx-b300"])
def test_a_pair_grows_without_moving_a_data_cable(architecture):
    small, large = ({c for c in plan(architecture, units=n).cables if c.gbps > 1} for n in (1, 4))
    assert small < large
