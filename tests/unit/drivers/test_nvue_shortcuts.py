"""The quick ways to read and to spell a config give what the slow ones do."""

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from aifactory_iac.drivers.nvue import config_yaml
from aifactory_iac.drivers.nvue.commands import leaves, spelt, spelt_leaves
from aifactory_iac.outputs.yaml_text import dump
from tests.support.labs import built

KEYS = ["a", "'10'", "10", "swp1s0", "10.0.0.0/8", "on", "'it''s'", "a b", "<<", "? a", "1.50"]
VALUES = [
    *("", " {}", " up", " 9216", " 010", " 0x1f", " 1.0", " 1_000", " no", " null", " ~", " "),
    *(" 2026-01-01", " 2026-13-01", " 11:11", " 'a: b'", " 'it''s'", ' "a\\n"', " 'open", " a'"),
    *(" [1, a]", " {1: {}}", " [1,", " &x 1", " *x", " |", " >", " a: b", " a # b", " # b", " é"),
]
LINES = st.tuples(
    st.sampled_from(["- ", "  ", "    ", "    ", "      ", "   ", ""]),
    st.sampled_from(KEYS[:2] * 6 + KEYS),
    st.sampled_from(VALUES[:2] * 8 + VALUES),
).map(lambda parts: "{}{}:{}".format(*parts))
WORDS = st.sampled_from(["a", "b c", "password", "snmp-community", "secret:key", "value", "1"])
TREES = st.recursive(
    st.one_of(WORDS, st.sampled_from([1, True, None, 1.5, {}, [], ["a", 1]])),
    lambda inner: st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=8,
).map(lambda tree: {"ntp": {"key": tree}})


def outcome(read, text):
    try:
        return repr(read(text.encode()))
    except (yaml.YAMLError, ValueError) as error:
        return str(error)


def assert_read_as_by_pyyaml(text):
    assert outcome(config_yaml.load, text) == outcome(config_yaml._whole, text)


@pytest.mark.parametrize("after", ["", "    b: 1\n", "      b: 1\n", "\n", "- c: 1\n"])
def test_each_kind_of_line_is_read_as_pyyaml_reads_it(after):
    for line in [*(f"a:{value}" for value in VALUES), *(f"{key}: 1" for key in KEYS)]:
        assert_read_as_by_pyyaml(f"# A heading\n- set:\n    {line}\n{after}")


@settings(max_examples=300)
@given(st.lists(LINES, max_size=4))
def test_any_lines_are_read_as_pyyaml_reads_them(lines):
    assert_read_as_by_pyyaml("\n".join(["- set:", *lines]))


def test_generated_configs_are_read_line_by_line(tmp_path):
    built(tmp_path, {"architecture": "hgx-b300", "nodes": 2})
    texts = [file.read_text() for file in tmp_path.glob("generated/switches/*.yaml")]
    assert texts
    for text in texts:
        assert config_yaml._line_by_line(text.splitlines()) == config_yaml._whole(text)


def test_two_readings_share_nothing():
    content = dump([{"set": {"a": {}, "b": [{"c": 1}]}}]).encode()
    first = config_yaml.load(content)[0]["set"]
    first["a"]["d"] = first["b"][0]["d"] = 1
    assert config_yaml.load(content) == [{"set": {"a": {}, "b": [{"c": 1}]}}]


@settings(max_examples=300)
@given(TREES, TREES)
def test_all_leaves_are_spelt_as_each_is_alone(config, other):
    for references in (config, other):
        expected = {spelt(path, references) for path in leaves(config)}
        assert spelt_leaves(config, references) == expected
