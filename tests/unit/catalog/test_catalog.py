"""The built-in catalog says where its figures come from."""

import pytest

from aifactory_iac.catalog import (
    AdapterModel,
    AdapterProfile,
    Appliance,
    Architecture,
    Catalog,
    Provenance,
    ServerModel,
    SwitchModel,
    builtin_ids,
    varied,
)
from aifactory_iac.catalog.loading import builtin_folder
from aifactory_iac.catalog.provenance import by_key, figure_keys
from aifactory_iac.readers.documents import Document, read_document, read_own_document

ENTRIES = [
    (kind, name)
    for kind in (Architecture, ServerModel, SwitchModel, Appliance, AdapterModel, AdapterProfile)
    for name in builtin_ids(kind)
]


@pytest.mark.parametrize(("kind", "name"), ENTRIES)
def test_each_figure_has_a_source(kind, name):
    entry = Catalog().load(kind, name, Document(), ())
    figures = list(figure_keys(entry.document.data))
    assert [key for key in figures if entry.source_of(key) is None] == []
    assert Provenance.UNSTATED not in {source.provenance for source in entry.sources.values()}
    assert {key.partition(".")[0] for key in by_key(entry.sources)} <= set(kind.model_fields)


@pytest.mark.parametrize(
    ("name", "changes", "chip", "speeds"),
    [
        ("sn5610", {}, "spectrum-4", (200, 400)),
        ("sn2201", {}, "spectrum-1", ()),
        ("sn5600", {"adaptive_routing": False}, "spectrum-4", ()),
        ("sn5600", {"chip": None, "adaptive_routing_speeds": None}, None, (200, 400)),
    ],
)
def test_a_switch_knows_its_chip_and_the_speeds_of_adaptive_routing(name, changes, chip, speeds):
    model = varied(Catalog().load(SwitchModel, name, Document(), ()), changes)
    assert (model.chip, model.adaptive_routing_gbps) == (chip, speeds)


def test_both_parsers_read_every_built_in_file_alike():
    files = sorted(builtin_folder().glob("*/*.yaml"))
    assert files
    assert list(map(read_own_document, files)) == list(map(read_document, files))
