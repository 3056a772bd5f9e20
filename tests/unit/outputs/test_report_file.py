"""`report.html` as a file. What it shows is in test_report_page.py."""

import difflib
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aifactory_iac.outputs.report.data import packed
from tests.support.browser import report_of
from tests.support.sites import compute, plan


def unpacked(tokens):
    values = []
    for token in tokens:
        if isinstance(token, tuple):
            back, length = token
            for _ in range(length):
                values.append(values[-back])
        else:
            values.append(token)
    return values


@given(
    st.lists(st.tuples(st.lists(st.integers(0, 3), max_size=6), st.integers(1, 100)), max_size=8)
)
def test_packing_loses_nothing(runs):
    values = [value for pattern, times in runs for value in pattern * times]
    assert unpacked(packed(values)) == values


def test_a_repetition_packs_to_one_copy():
    assert list(packed(["a", "b", "c"] * 10_000)) == ["a", "b", "c", (3, 29_997)]


def test_build_writes_it_at_the_top(cli, site_file, tmp_path):
    assert cli("build", site_file()).code == 0
    text = (tmp_path / "generated/report.html").read_text(encoding="utf-8")
    assert "<h1>fra1</h1>" in text
    assert str(tmp_path) not in text
    assert cli("build", "site.yaml", "--check").code == 0


def test_it_refers_to_nothing_outside():
    text = report_of(plan(units=1))
    assert set(re.findall(r"\w+://[^\s\"]+", text)) == {"http://www.w3.org/2000/svg"}
    assert not re.search(r"\bsrc=|@import|url\(", text)
    assert all(link.startswith(("#", "data:")) for link in re.findall(r'href="([^"]*)', text))


def test_one_more_node_reads_as_lines_in_a_diff():
    old, new = (report_of(plan(nodes=nodes, grow_to=2)).splitlines() for nodes in (6, 7))
    added = [line[1:] for line in difflib.unified_diff(old, new, n=0) if line.startswith("+")]
    assert any(re.match(r'\["t-u002-n03","ew8p2","t-[\w-]+leaf\d+","swp', line) for line in added)
    assert any(re.match(r'\["t-u002-n03","bmc","host","10\.48\.', line) for line in added)
    assert len(added) < 150
    assert max(map(len, added)) < 400


@pytest.mark.parametrize(
    ("architecture", "units"),
    [("gb300-nvl72", 35), pytest.param("superpod-b200", 40, marks=pytest.mark.thorough)],
)
def test_at_this_rate_100_800_gpus_stay_under_10_mb(architecture, units):
    planned = plan(architecture, units=units, name="a-site-with-a-rather-long-name")
    gpus = compute(planned).gpus
    text = report_of(planned)
    tables = sum(map(len, re.findall(r'(?s)<script type="application/json".*?</script>', text)))
    assert len(text) + tables * 100_800 / gpus < 10_000_000


def test_a_key_in_a_warning_is_set_as_code():
    page = report_of(plan("rtx-pro-2-8-5-200", units=2, grow_to=1))
    assert "has outgrown <code>grow_to: 1</code>, so" in page
