"""The bill of materials, the racks' loads, and the tables that hold them."""

import csv
import io
import re
from collections import Counter

import pytest

from aifactory_iac.catalog import Catalog, Parts, Provenance
from aifactory_iac.catalog.provenance import figure_keys
from aifactory_iac.outputs import tables
from aifactory_iac.readers.documents import Document
from aifactory_iac.review.bill import bill_of
from tests.support.sites import ROOT, plan
from tests.unit.cli.test_docs import keys_of

OWN_PARTS = """\
kind: parts-list
extends: linkx
transceivers:
  MMA1Z00-NS400: null
  ACME-SR4:
    description: '=HYPERLINK("x"), from Acme'
    cage: QSFP112
    medium: multimode
    reach_m: 30
    connector: MPO-12 APC
    ethernet: {400: 1, 200: 1}
cords:
  MFP7E10-Nxxx: {lengths_m: [25, 12]}
"""


def table(planned, name):
    text = next(file.text for file in tables.bill_files(planned) if file.path == f"plan/{name}.csv")
    return list(csv.DictReader(io.StringIO(text)))


@pytest.mark.parametrize(
    ("racks", "at_nodes", "between_switches"), [(2, 144, 288), (4, 288, 576), (8, 576, 1152)]
)
def test_nvl72_takes_the_published_transceivers(racks, at_nodes, between_switches):
    found = {
        (row["use"], row["part"]): int(row["quantity"])
        for row in table(plan("gb300-nvl72", units=racks), "bom-by-network")
        if (row["network"], row["category"]) == ("east-west", "transceiver")
    }
    assert found == {
        ("at servers", "MMA4Z00-NS-FLT"): at_nodes,
        ("facing servers", "MMA4Z00-NS"): at_nodes,
        ("between switches", "MMA4Z00-NS"): between_switches,
    }


def test_the_bill_has_every_device_rack_and_part_once():
    planned = plan("gb300-nvl72", units=2)
    rows = table(planned, "bom")
    assert list(rows[0])[:4] == ["category", "part", "description", "quantity"]
    assert {row["category"] for row in rows} == {
        *("server", "switch", "equipment", "rack", "transceiver", "fibre", "splitter", "copper"),
        *("licence", "support"),
    }
    rows = [row for row in rows if row["category"] not in ("licence", "support")]
    expected = Counter(device.model for device in planned.devices)
    expected |= {"compute-rack-48U": 2, "network-rack-48U": 2}
    for row in table(planned, "bom-by-network"):
        expected[row["part"]] += int(row["quantity"])
    assert sorted((row["part"], int(row["quantity"])) for row in rows) == sorted(expected.items())


@pytest.mark.parametrize(
    ("architecture", "part", "each"),
    [
        ("superpod-b200", "MMA4Z00-NS-FLT", 4),
        ("superpod-b300-spectrum", "MMA4Z00-NS-FLT", 8),
        ("superpod-b300-quantum", "MMS4A20-XM800", 8),
        ("superpod-gb200", "MMA4Z00-NS400", 4),
        ("rtx-pro-2-8-5-200", "MMA1Z00-NS400", 4),
    ],
)
def test_a_node_takes_the_transceivers_of_its_cages(architecture, part, each):
    planned = plan(architecture, nodes=3)
    ufm = 4 if architecture in ("superpod-b300-quantum", "superpod-gb200") else 0
    row = {"network": "east-west", "use": "at servers", "category": "transceiver", "part": part}
    assert row | {"quantity": str(3 * each + ufm)} in table(planned, "bom-by-network")


@pytest.mark.parametrize(
    ("spares", "optics", "switches"),
    [(0, 0, 0), (7, 14, 0), ("7 %", 14, 0), (0.1, 1, 0), ({"switch": 50}, 0, 1)],
)
def test_spares_are_rounded_up_by_part(spares, optics, switches):
    lines = {line.part: line for line in bill_of(plan(nodes=25, bill={"spares": spares}))}
    assert lines["MMA4Z00-NS-FLT"][3:5] == (200 + optics, optics)
    assert lines["SN2201"][3:5] == (4 + 2 * switches, 2 * switches)
    assert lines["HGX-B300"][3:5] == (25, 0)


def test_each_rack_has_its_power_weight_and_heat():
    planned = plan("gb300-nvl72", units=2)
    racks = {row.pop("rack"): row for row in table(planned, "racks")}
    liquid = 0.9 * (18 * 7 + 9 * 1.5)
    assert {key: float(value) for key, value in racks["gpu-u001-1"].items()} == pytest.approx(
        {"pod": 1, "x_m": 0, "y_m": 0, "devices": 38, "used_u": 41, "power_kw": 141.7}
        | {"weight_kg": 1259.8, "heat_to_air_kw": 141.7 - liquid, "heat_to_liquid_kw": liquid}
    )
    assert racks["net-p01-a01"]["heat_to_air_kw"] == racks["net-p01-a01"]["power_kw"]
    [total] = table(planned, "totals")
    assert total.pop("racks") == "4"
    for key, value in total.items():
        assert float(value) == pytest.approx(sum(float(rack[key]) for rack in racks.values()))
    assert float(total["power_kw"]) == pytest.approx(
        sum(device.chassis.power_kw for device in planned.devices)
    )


def test_a_site_may_bring_its_own_parts_and_their_text_stays_text(cli, site_file, tmp_path):
    (tmp_path / "acme.yaml").write_text(OWN_PARTS)
    assert cli("build", site_file("bill: {parts: acme}\n", size="units: 1")).code == 0
    with (tmp_path / "generated/plan/bom.csv").open(newline="") as file:
        parts = {row["part"]: row["description"] for row in csv.DictReader(file)}
    assert parts["ACME-SR4"] == """'=HYPERLINK("x"), from Acme"""
    assert "MMA1Z00-NS400" not in parts
    assert [part for part in parts if part.startswith("MFP7E10")] == ["MFP7E10-N012"]


def test_a_port_that_no_part_fits_is_named_as_such():
    planned = plan(units=1, uplink={"gbps": 25, "links": 4})
    unlisted = [line for line in bill_of(planned) if "not in the parts catalog" in line.description]
    assert [(line.part, line.quantity) for line in unlisted] == [
        ("OSFP-8x25G", 2),
        ("SFP28-1x25G", 4),
    ]


def test_the_built_in_parts_have_sources():
    parts = Catalog().load(Parts, "linkx", Document(), ())
    sources = {key: parts.source_of(key) for key in figure_keys(parts.document.data)}
    assert [k for k, s in sources.items() if not s or s.provenance is Provenance.UNSTATED] == []


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("bill:\n  spares: 200\n", "site.yaml:6: bill.spares: '200' is not a percentage"),
        ("bill:\n  spares: some\n", "site.yaml:6: bill.spares: 'some' is not a percentage"),
        ("bill:\n  spares: {fiber: 2}\n", "Did you mean 'fibre'?"),
        ("bill:\n  direct_attach: [gpu]\n", "site.yaml:6: bill.direct_attach[0]: 'gpu' is not"),
        ("bill:\n  parts: acme\n", "site.yaml:6: bill.parts: there is no parts-list 'acme'"),
        ("bill:\n  airflow: front\n", "site.yaml:6: bill.airflow: 'front' is not"),
        ("bill:\n  support_years: 0\n", "site.yaml:6: bill.support_years: '0' is not"),
        ("bill:\n  without: [AI-Enterprize]\n", "Did you mean 'AI-Enterprise'?"),
        ("floor:\n  slack_m: -1\n", "site.yaml:6: floor.slack_m: '-1' is not allowed here"),
        ("floor:\n  trays: {oob: ''}\n", "site.yaml:6: floor.trays.oob: '' cannot be used"),
        ("floor:\n  pods:\n    7: {x_m: 0, y_m: 9}\n", "site.yaml:7: floor.pods.7: no rack stands"),
        ("floor:\n  racks:\n    gpu-u01-1: {x_m: 0, y_m: 9}\n", "Did you mean 'gpu-u001-1'?"),
        (
            "floor:\n  racks:\n    gpu-u001-1: {x_m: 0.7, y_m: 0}\n",
            "site.yaml:7: floor.racks.gpu-u001-1: gpu-u001-1 would stand on net-p01-",
        ),
    ],
)
def test_bad_input_gets_one_error(cli, site_file, tmp_path, lines, message):
    result = cli("build", site_file(lines, size="units: 1"))
    assert (result.code, len(result.err.splitlines())) == (2, 2)
    assert message in result.err
    assert not (tmp_path / "generated").exists()


def test_the_manual_names_every_key_of_a_parts_list_and_its_example_builds(cli, site_file):
    page = (ROOT / "docs/bill.md").read_text()
    in_code = set(re.findall(r"\w+", " ".join(re.findall(r"`([^`\n]+)`", page))))
    assert set(keys_of(Parts)) - in_code == {"sources", "provenance", "text"}
    assert cli("build", site_file(re.findall(r"(?s)```yaml\n(.*?)```", page)[-1])).code == 0
