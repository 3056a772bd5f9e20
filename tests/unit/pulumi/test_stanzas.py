"""A switch's config in a stack's state."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aifactory_iac import switch_config
from aifactory_iac.common.trees import merged
from aifactory_iac.pulumi.inputs import ResourceInputs
from aifactory_iac.pulumi.provider.config import Config
from aifactory_iac.pulumi.provider.stanzas import from_stanzas, stanzas
from tests.support.sites import plan

LEAF = "t-ew1-p01-leaf01"

leaves = st.text(max_size=5) | st.integers() | st.just({})
words = st.text(min_size=1, max_size=5)
trees = st.recursive(leaves, lambda t: st.dictionaries(words, t), max_leaves=6)
keys = st.sampled_from(["description", "link", "mtu", "qos"])
patches = st.recursive(leaves | st.none(), lambda t: st.dictionaries(keys, t), max_leaves=4)


@pytest.fixture(scope="module")
def planned():
    return plan("hgx-b300", units=8)


@pytest.fixture
def config(planned):
    return switch_config(planned, LEAF)[1]["set"]


@given(st.dictionaries(words, trees))
def test_stanzas_lose_nothing(config):
    assert from_stanzas(stanzas(config)) == config


@given(st.lists(st.dictionaries(keys, patches), max_size=6))
def test_ports_that_depart_from_their_profile_lose_nothing(departures):
    port = {"link": {"mtu": 9216, "state": {"up": {}}}, "qos": {"pfc": "a long setting" * 9}}
    ports = {f"swp{n}": merged(port, own) for n, own in enumerate([{}] * 4 + departures)}
    assert from_stanzas(stanzas({"interface": ports})) == {"interface": ports}


def test_a_switch_is_few_values_and_far_shorter_than_its_config(config):
    settings = stanzas(config)
    assert from_stanzas(settings) == config
    assert len(config["interface"]) > 100
    assert len(settings) < 50
    assert len(json.dumps(settings)) < len(json.dumps(config)) / 2


def test_one_ports_setting_changes_one_line_which_names_it(config):
    before = stanzas(config)
    after = stanzas(merged(config, {"interface": {"swp1s0": {"link": {"mtu": 1500}}}}))
    [key] = (key for key in {**before, **after} if before.get(key) != after.get(key))
    [line] = set(after[key].splitlines()) - set(before[key].splitlines())
    assert line.startswith("swp1s0 ")
    assert line.endswith('"link":{"mtu":1500}}')


def test_a_state_with_a_stanza_for_each_port_is_no_change(planned, config):
    inputs = ResourceInputs(planned)
    switch = inputs.switch(inputs.hosts[LEAF])
    ports = {f"interface {name}": json.dumps(own) for name, own in config.pop("interface").items()}
    assert not switch.changes(switch.values() | {"settings": stanzas(config) | ports}, Config())


def test_a_port_whose_profile_is_missing_is_refused(config):
    settings = {key: text for key, text in stanzas(config).items() if key[-9:] != "profile 1"}
    with pytest.raises(ValueError, match="the profile 1"):
        from_stanzas(settings)
