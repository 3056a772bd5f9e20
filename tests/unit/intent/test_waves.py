"""Whatever the site, no wave takes away what has no stand-in."""

from collections import Counter, defaultdict

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aifactory_iac.drivers.rollout.batches import Pending, wave_batches
from aifactory_iac.intent.waves import turns
from tests.support.sites import PUBLISHED_UNITS, plan, rows
from tests.unit.catalog.test_own_catalog import plan_with

SITES = [
    *((architecture, {"units": 1}) for architecture in PUBLISHED_UNITS),
    *((name, {"units": min(units, 32)}) for name, units in PUBLISHED_UNITS.items()),
    ("gb300-nvl72", {"units": 70}),
    ("hgx-b300", {"units": 3, "layout": "consolidated"}),
    ("hgx-b300", {"units": 16, "east_west": {"planes": 1}}),
    ("hgx-b300", {"units": 2, "grow_to": 64, "uplink": {"routing": "static"}}),
    ("hgx-b300", {"units": 8, "storage": {"fabric": "roce"}, "oob": {"spines": "dedicated"}}),
]


def assert_safe(planned):
    """Reads the cable table, as an operator would."""
    rollout = turns(planned)
    wave = {name: turn.wave for name, turn in rollout.items()}
    assert wave.keys() == {switch.name for switch in planned.ethernet_switches}
    sizes = Counter(wave.values())
    assert sorted(sizes) == list(range(1, len(sizes) + 1))
    assert sizes[1] == 1

    hangs_on, planes = defaultdict(set), defaultdict(lambda: defaultdict(set))
    for row in rows(planned, "cables"):
        low, high = row["a_device"], row["b_device"]
        if low in wave and high in wave:
            # A session's two ends, or a switch and the leaf that it is managed through.
            assert wave[low] != wave[high], row
        if planned.device[high].role == "edge":
            low, high = high, low
        if high not in wave:
            continue
        if planned.device[low].admin and row["a_port"] == "mgmt":
            assert sizes[wave[high]] == 1
        elif row["gbps"] != "1":
            hangs_on[low, row["network"], row["plane"]].add(high)
        if row["rail"] and planned.device[high].plane:
            planes[low][row["plane"]].add(wave[high])

    for (low, *_), above in hangs_on.items():
        if (
            low in wave
            or not planes[low]
            or len(planes[low]) == 1
            or not planned.device[min(above)].plane
        ):
            assert max(Counter(wave[name] for name in above).values()) <= -(-len(above) // 4), low
    for node, by_plane in planes.items():
        assert by_plane["1"].isdisjoint(by_plane["2"]), node

    cores = [s for s in planned.ethernet_switches if s.role == "core"]
    for fabric, count in Counter((s.network, s.plane) for s in cores).items():
        together = Counter(wave[s.name] for s in cores if (s.network, s.plane) == fabric)
        assert max(together.values()) <= -(-count // 2)

    for name, turn in rollout.items():
        own = planned.device[name]
        for partner in turn.partners:
            assert name in rollout[partner].partners
            assert wave[partner] != turn.wave
        # Pods are rolled out side by side, each from its own inventory.
        assert {planned.device[partner].pod for partner in turn.partners} <= {own.pod}
        assert own.pod == 0 or planned.device[planned.managed_through[name]].pod in (0, own.pod)
        assert turn.partners or (own.network, own.role) == ("oob", "leaf"), name


@pytest.mark.parametrize(("architecture", "keys"), SITES, ids=str)
def test_waves_keep_every_redundancy(architecture, keys):
    assert_safe(plan(architecture, **keys))


def test_waves_of_three_tiny_tiers(tmp_path):
    assert_safe(plan_with(tmp_path, {}))


def test_a_leafs_partner_has_its_rails_in_the_other_plane():
    assert turns(plan(units=32))["t-ew1-p01-leaf07"].partners == ("t-ew2-p01-leaf07",)


def test_oob_goes_last():
    rollout = turns(plan(units=8))
    oob = {turn.wave for name, turn in rollout.items() if "-oob-" in name}
    assert min(oob) > max(turn.wave for name, turn in rollout.items() if "-oob-" not in name)


@given(st.lists(st.tuples(st.integers(1, 5), st.booleans()), max_size=30), st.integers(1, 6))
def test_batches_take_any_choice_of_switches_in_the_order_of_their_waves(switches, most):
    pending = {str(n): Pending(str(n), *switch) for n, switch in enumerate(switches)}
    ordered = list(wave_batches(pending.values(), most))
    assert sorted(name for batch in ordered for name in batch) == sorted(pending)
    if new := [name for name, switch in pending.items() if switch.is_new]:
        assert ordered.pop(0) == new
    waves = [{pending[name].wave for name in batch} for batch in ordered]
    assert all(len(wave) == 1 for wave in waves)
    assert waves == sorted(waves, key=min)
    assert all(len(batch) <= (most if place else 1) for place, batch in enumerate(ordered))
