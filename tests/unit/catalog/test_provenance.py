"""The kind of each figure's source, in users' files and in `list`."""

import json

import pytest

from aifactory_iac.catalog import Catalog, Provenance, ServerModel
from aifactory_iac.common.errors import InputError
from aifactory_iac.readers.documents import Document


@pytest.fixture
def own_server(tmp_path):
    def load(lines):
        (tmp_path / "box.yaml").write_text(f"kind: server\nextends: hgx-b300\n{lines}")
        return Catalog(Document(file=tmp_path / "site.yaml")).load(
            ServerModel, "box", Document(), ()
        )

    return load


def test_plain_text_is_a_source_of_no_stated_kind(own_server):
    box = own_server("power_kw: 9\nsources: {'power_kw, height_u': our choice}")
    for key in ("power_kw", "height_u"):
        source = box.source_of(key)
        assert (source.provenance, str(source)) == (Provenance.UNSTATED, "our choice")
    assert box.caveats == {Provenance.OUR_CHOICE: ("weight_kg", "management")}


def test_a_changed_figure_loses_the_source_that_it_had(own_server):
    box = own_server("east_west: {gbps: 200}")
    assert box.source_of("east_west.gbps") is None
    assert box.source_of("east_west.count").provenance is Provenance.PUBLISHED


def test_the_closest_key_counts(own_server):
    box = own_server(
        "sources:\n  north_south: {Second_Hand: a quote}\n  north_south.gbps: {derived: halved}"
    )
    assert list(box.caveats) == [Provenance.SECOND_HAND, Provenance.OUR_CHOICE]
    assert box.caveats[Provenance.SECOND_HAND] == ("north_south.adapter", "north_south.ports")
    assert str(box.source_of("north_south.gbps")) == "derived: halved"


@pytest.mark.parametrize("sources", ["sources:", "sources: {gpus: null}"])
def test_sources_can_be_removed(own_server, sources):
    assert own_server(sources).source_of("gpus") is None


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("{publishd: a sheet}", "Did you mean 'published'"),
        ("{published: a sheet, page 4}", "quote a text that has a comma"),
        ("[a, b]", "one kind and one text"),
        ("{published: [a]}", "the source has no text"),
    ],
)
def test_a_bad_source_is_refused_at_its_line(own_server, source, message):
    with pytest.raises(InputError, match=r"box\.yaml:4: sources\.gpus: ") as refused:
        own_server(f"sources:\n  gpus: {source}")
    assert message in str(refused.value)


def test_list_says_which_designs_are_second_hand(cli):
    rows = json.loads(cli("list", "--json").out)
    second_hand = [row["id"] for row in rows if row["design"] == "second-hand"]
    assert second_hand == ["superpod-gb300", "superpod-rubin-nvl8", "superpod-vera-rubin"]
    lines = {line.split()[0]: line for line in cli("list").out.splitlines()}
    for row in rows:
        kinds = {source["provenance"] for source in row["sources"]}
        assert ("second-hand" in lines[row["id"]]) == ("second-hand" in kinds)
        assert ("our choice" in lines[row["id"]]) == ("our-choice" in kinds)


def test_list_gives_the_sources_of_one_architecture(cli):
    text = cli("list", "superpod-vera-rubin").out
    assert "our choice: an estimate; no source confirms power or weight\n    rack_budget\n" in text
    assert "\nswitch sn6600: " in text
    refused = cli("list", "superpod-vera")
    assert refused.code == 2
    assert "superpod-vera-rubin" in refused.err
