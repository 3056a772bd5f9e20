"""Look-ups and paths, against the plan's tables."""

import json

import pytest

from aifactory_iac import load_site, plan_site
from aifactory_iac.review.lookup import look_between, look_up
from tests.support.sites import plan, rows


@pytest.fixture(scope="module", params=["rtx-pro-2-8-5-200", "superpod-b200"])
def planned(request):
    return plan(request.param, units=1)


def test_a_label_and_its_far_port_give_the_same_cable(planned):
    for row in rows(planned, "cables")[::7]:
        near = look_up(planned, row["label"])
        far = look_up(planned, f"{row['b_device']}:{row['b_port']}")
        assert near["cable"] == far["cable"]
        assert near["links"][0]["peer_port"] == row["b_port"]
        assert far["links"][0]["peer"] == row["a_device"]


def test_an_address_gives_its_holder(planned):
    for row in rows(planned, "addresses")[::5]:
        found = look_up(planned, row["address"].partition("/")[0])["addresses"]
        assert (row["device"], row["address"]) in {(a["device"], a["address"]) for a in found}


def test_a_device_has_all_its_links_and_a_rack_all_its_devices(planned):
    cables = rows(planned, "cables")
    for device in planned.devices:
        labels = {c["label"] for c in cables if device.name in (c["a_device"], c["b_device"])}
        assert {link["label"] for link in look_up(planned, device.name)["links"]} == labels
    racked = [d["name"] for rack in planned.racks for d in look_up(planned, rack.name)["devices"]]
    assert sorted(racked) == sorted(device.name for device in planned.devices if device.rack)


def test_a_router_is_found_by_its_id_and_has_what_its_own_config_needs():
    named = {"name": "pe1", "addresses": ["192.0.2.0/31", "192.0.2.2/31"]}
    peers = [named | {"announce": ["10.64.0.0/12"]}, {"name": "pe2"}]
    site = plan("hgx-b300", units=1, uplink={"links": 4, "peers": peers})
    first, second = look_up(site, "edge01"), look_up(site, "EDGE02")
    assert (first["device"]["name"], second["device"]["name"]) == ("pe1", "pe2")
    assert [(link["peer_asn"], link["peer_address"]) for link in first["links"]] == [
        (4200000001, "192.0.2.1/31"),
        (4200000002, "192.0.2.3/31"),
        (None, None),
    ]
    assert {link["peer_address"] for link in second["links"]} == {"unnumbered", None}
    assert first["receives"] == ["10.64.0.0/12"]
    assert second["receives"] == ["10.64.0.0/22", "10.78.255.0/24"]
    assert look_up(site, "edge01:mgmt")["device"]["name"] == "pe1"


def test_a_device_has_what_the_sheets_say_of_it(tmp_path):
    (tmp_path / "sheet.csv").write_text("Device,Serial,BMC MAC\nt-u001-n01,S1,3c-ec-ef-00-00-01\n")
    (file := tmp_path / "site.yaml").write_text(
        "{format: 1, name: t, architecture: hgx-b300, units: 1, sheets: sheet.csv}"
    )
    node = look_up(plan_site(load_site(file)), "u001-n01")
    assert node["device"]["serial"] == "S1"
    macs = {link["port"]: link["mac"] for link in node["links"] if link["mac"]}
    assert macs == {"bmc": "3c:ec:ef:00:00:01"}


@pytest.mark.parametrize(
    ("architecture", "units"), [("hgx-b300", 1), ("hgx-b300", 12), ("superpod-b200", 2)]
)
def test_paths_equal_those_walked_one_by_one(architecture, units):
    site = plan(architecture, units=units)
    source, *_, target = (device.name for device in site.devices if device.role == "node")
    answer = look_between(site, source, target)["paths"]
    ports = {c.a_port for c in site.cables_of[source] if c.network != "oob"}
    assert {port for row in answer for port in row["from"]} == ports
    for row in answer:
        walks = [[c.b_device] for c in site.cables_of[source] if c.a_port in row["from"]]
        ends = [c.b_device for c in site.cables_of[target] if c.a_port in row["from"]]
        while not (found := [walk for walk in walks for end in ends if walk[-1] == end]):
            walks = [
                [*walk, c.a_device if c.b_device == walk[-1] else c.b_device]
                for walk in walks
                for c in site.cables_of[walk[-1]]
                if c.purpose == "fabric" and c.network != "oob"
            ]
        assert row["paths"] == len(found)
        assert row["through"] == [sorted(set(hop)) for hop in zip(*found, strict=True)]


@pytest.mark.parametrize(
    ("things", "kind", "text"),
    [
        (["U001-N01"], "device", "fra1-u001-n01:ew8p2"),
        (["fra1-u001-n01:ew1p1"], "port", "10.128.0.1/31"),
        (["u001-n01:bond0"], "port", "fra1-u001-n01:ns2"),
        (["fra1-u001-n01-bmc"], "port", "fra1-oob-p01-leaf01"),
        (["10.128.0.1/31"], "address", "ew1p1"),
        (["10.64.0.1"], "address", "gateway"),
        (["10.64.1.200"], "address", "No addresses."),
        (["10.64.0.0/22"], "prefix", "fra1-u002-n04"),
        (["10.0.0.0/8"], "prefix", "which --json lists"),
        (["gpu-u001-1"], "rack", "power kw"),
        (["u001-n01", "u002-n01"], "paths", "fra1-ew2-p01-leaf01"),
    ],
)
def test_the_command(cli, site_file, things, kind, text):
    assert text in cli("show", site_file(), *things).out
    assert json.loads(cli("show", site_file(), *things, "--json").out)["kind"] == kind


@pytest.mark.parametrize(
    ("things", "message"),
    [
        (["fra1-u01-n02"], "Did you mean 'fra1-u001-n02'?"),
        (["u001-n01:bnd0"], "Did you mean 'bond0'?"),
        (["10.64.0.300"], "is not an IPv4 address"),
        (["192.0.2.1"], "Its pools are"),
        ([""], "there is no device or rack ''"),
        (["u001-n01", "u001-n01"], "two different nodes"),
        (["u001-n01", "ns-p01-leaf01"], "is not a server"),
    ],
)
def test_a_miss_says_what_to_try(cli, site_file, things, message):
    result = cli("show", site_file(), *things)
    assert (result.code, result.out) == (2, "")
    assert message in result.err
