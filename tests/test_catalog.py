"""The built-in catalog says where its figures come from."""

import pytest

from aifactory_iac.catalog import (
    Appliance,
    Architecture,
    Catalog,
    ServerModel,
    SwitchModel,
    builtin_ids,
)
from aifactory_iac.document import Document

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
