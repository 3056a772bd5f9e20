"""Which ports are on which card, and what each card is set to."""

import pytest

from aifactory_iac.catalog import Catalog, ServerModel, bond_cards, builtin_ids, rail_cards, varied
from aifactory_iac.document import Document


def server(name, **changes):
    return varied(Catalog().load(ServerModel, name, Document(), ()), changes)


DGX = [({"ns1": 2, "st1": 1}, "dpu1-bmc"), ({"ns2": 2, "st2": 1}, "dpu2-bmc")]
TRAY = [({"ns1": 1, "st1": 2}, "dpu-bmc"), ({"ns2": 1, "st2": 2}, None)]
STORAGE = {"adapter": "ConnectX-7", "gbps": 200}


@pytest.mark.parametrize(
    ("name", "changes", "cards"),
    [
        ("gb300-tray", {}, [({"ns1": 1, "ns2": 2}, "dpu-bmc")]),
        ("dgx-b200", {}, DGX),
        ("dgx-b300", {}, DGX),
        ("dgx-gb200-tray", {}, TRAY),
        ("dgx-gb200-tray", {"pci": None}, TRAY),
        ("dgx-b300", {"storage": None}, [({"ns1": 2}, "dpu1-bmc"), ({"ns2": 2}, "dpu2-bmc")]),
        (
            "hgx-b200",
            {"storage": STORAGE, "management": {"dpu2-bmc": "dpu"}},
            [({"ns1": 1, "ns2": 2}, "dpu-bmc"), ({"st1": 1, "st2": 2}, None)],
        ),
        (
            "hgx-b200",
            {"pci": {"ns1": "0000:31:00.0", "ns2": "0000:b1:00.0"}},
            [({"ns1": 1}, "dpu-bmc"), ({"ns2": 1}, None)],
        ),
    ],
)
def test_ports_are_on_their_cards(name, changes, cards):
    assert [(card.ports, card.bmc) for card in bond_cards(server(name, **changes))] == cards


@pytest.mark.parametrize("name", builtin_ids(ServerModel))
def test_the_catalog_knows_the_adapters_of_its_servers(name):
    model = server(name)
    assert all(card.adapter for card in rail_cards(model) + bond_cards(model))
    bmcs = [port for port, kind in model.management.items() if kind == "dpu"]
    assert [card.bmc for card in bond_cards(model) if card.bmc] == bmcs
