"""The built-in catalog says where its figures come from."""

import pytest

from aifactory_iac.catalog import (
    Appliance,
    Architecture,
    Catalog,
    ServerModel,
    SwitchModel,
    builtin_ids,
    varied,
)
from aifactory_iac.readers.documents import Document

NOT_FIGURES = {"description", "sources", "model", "server", "switch"}
ENTRIES = [
    (kind, name)
    for kind in (Architecture, ServerModel, SwitchModel, Appliance)
    for name in builtin_ids(kind)
]


@pytest.mark.parametrize(("kind", "name"), ENTRIES)
def test_each_figure_has_a_source(kind, name):
    entry = Catalog().load(kind, name, Document(), ())
    sourced = {key for keys in entry.sources for key in keys.split(", ")}
    assert entry.model_fields_set - NOT_FIGURES <= sourced <= set(kind.model_fields)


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
