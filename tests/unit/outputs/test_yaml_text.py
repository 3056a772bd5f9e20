"""What the writer writes, YAML 1.1 and 1.2 readers read back."""

import yaml
from hypothesis import example, given
from hypothesis import strategies as st
from ruamel.yaml import YAML

from aifactory_iac.common.trees import Shared
from aifactory_iac.outputs.yaml_text import dump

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
