"""What the writer writes, YAML 1.1 and 1.2 readers read back."""

import pytest
import yaml
from hypothesis import example, given
from hypothesis import strategies as st
from ruamel.yaml import YAML

from aifactory_iac import load_site, plan_site, switch_config
from aifactory_iac.common.trees import Filled, Form, Shared, spelt_out
from aifactory_iac.outputs.configs import switch_files
from aifactory_iac.outputs.yaml_text import HEADING, dump
from tests.support.sites import EXAMPLES

TRAPS = [
    "on",
    "No",
    "y",
    "null",
    "~",
    "11:11",
    "1_000",
    "2026-01-01",
    "1e3",
    "0x1",
    "010",
    "1.5",
    "",
]
TRAPS += ["44:38:39:00:00:01", "a: b", "a #b", "- a", "a ", "it's", "<<", "=", ".inf", "10.0.0.1"]
TEXT = st.sampled_from(TRAPS) | st.text() | st.text("0123456789.:/-_ aexG")
TREES = st.recursive(
    st.dictionaries(TEXT, TEXT | st.integers() | st.lists(TEXT), min_size=1),
    lambda inner: st.dictionaries(TEXT, inner | inner.map(Shared) | st.just({}), min_size=1),
    max_leaves=8,
)


@given(TREES)
@example({trap: trap for trap in TRAPS} | {"k" * 2000: {"a": 1}})
def test_both_readers_get_the_same_data(tree):
    for document in (tree, [{"set": tree}, tree]):
        text = dump(document)
        assert yaml.safe_load(text) == document
        assert YAML(typ="safe", pure=True).load(text) == document


@given(st.lists(st.tuples(TEXT, TEXT), min_size=3, max_size=4), TEXT)
@example([("leaf01 swp1", "10.0.0.1/31")] * 2 + [("false", "10.0.0.1")], '"\\x001"')
def test_a_form_is_written_as_its_tree_is(fillings, other):
    def make(texts):
        return {"port": ({"to": texts[0], texts[1]: {}}, Shared({"kind": [texts[0], other]}))}

    form = Form(make, 2)
    for texts in fillings:
        tree = {"ports": Filled({"first": other}, form, texts, {"last": {}})}
        assert dump(tree) == dump(spelt_out(tree))


@pytest.mark.parametrize("file", EXAMPLES, ids=lambda file: file.parent.name)
def test_every_config_is_written_as_the_api_gives_it(file):
    planned = plan_site(load_site(file))
    written = dict(switch_files(planned))
    for name in planned.routers:
        assert written[f"switches/{name}.yaml"] == dump(switch_config(planned, name), HEADING)
