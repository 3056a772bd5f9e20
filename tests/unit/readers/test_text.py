"""From bytes to text."""

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from aifactory_iac.readers.text import decoded


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
@given(text=st.text(st.characters(codec="utf-8", exclude_characters="\0\ufeff")))
@example(text="format: 1\nname: \u00c8caZaab\narchitecture: hgx-b300\nunits: 2\n")
@example(text="\x1b[0m# coding: latin_1\nname: \u00d8st\n")
def test_unicode_is_never_taken_for_a_code_page(encoding, text):
    assert decoded(text.encode(encoding)) == text


def test_excels_code_page():
    text = "Ger\u00e4t;Preis\r\nK\u00f6ln \u2013 1;5 \u20ac\r\n"
    assert decoded(text.encode("cp1252")) == text


@given(st.binary())
def test_ascii_outlives_a_remark_in_any_other_code_page(remark):
    assert decoded(b"Title " + remark + b"\nDevice,MAC\n").endswith("\nDevice,MAC\n")
