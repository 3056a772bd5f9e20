"""A lock as users write, edit, merge and save it."""

import csv
import json
import random
import re
from collections import defaultdict

import pytest

from aifactory_iac import InputError, build, check_plan
from tests.support.locks import LockedSite, printed
from tests.support.sites import config

NODE, OTHER, LEAF = "fra1-u001-n01", "fra1-u001-n02", "fra1-ew1-p01-leaf01"
RAIL, BOND = {"label": f"{NODE}:ew1p1"}, {"label": f"{NODE}:ns1"}
IN_BAND, ON_RAIL = ({"device": NODE, "interface": name} for name in ("bond0", "ew1p1"))
TABLES = ("devices", "racks", "cables", "addresses", "subnets", "vrfs", "settings")


@pytest.fixture
def site(tmp_path):
    site = LockedSite(tmp_path, units=1)
    site.lock()
    return site


def far_end(planned, device, port):
    return next(c.b_end for c in planned.cables_of[device] if c.a_port == port)


def address(planned, device, interface):
    return next(a.cidr for a in planned.addresses_of[device] if a.interface == interface)


def test_a_few_rows_by_hand_pin_and_the_planner_fills_in_the_rest(tmp_path):
    site = LockedSite(tmp_path, units=2)
    zeus = {"id": "u001-n02", "name": "zeus", "rack": "gpu-u001-1", "rack_unit": 1}
    site.write("devices", [zeus, {"name": LEAF, "rack": "A_01", "asn": 4200000001}])
    site.write("cables", [{"a_device": "zeus", "a_port": "ew1p1", "b_port": "swp1s0"}])
    site.write("addresses", [{"device": "zeus", "interface": "bond0", "address": "10.64.0.11"}])
    planned = site.plan()
    assert check_plan(planned) == []
    assert (planned.device["zeus"].rack, planned.device["zeus"].rack_unit) == ("gpu-u001-1", 1)
    assert (planned.device[LEAF].rack, planned.routers[LEAF].asn) == ("A_01", 4200000001)
    assert far_end(planned, "zeus", "ew1p1") == (LEAF, "swp1s0")
    assert address(planned, "zeus", "bond0") == "10.64.0.11/22"
    assert address(planned, NODE, "bond0") == "10.64.0.12/22"
    assert printed(site.lock()) == printed(site.plan())


def test_one_address_puts_its_whole_subnet_where_the_site_has_it(tmp_path):
    site = LockedSite(tmp_path, units=1)
    site.write("addresses", [IN_BAND | {"address": "10.70.3.50/24", "vlan": 1200}])
    planned = site.plan()
    assert address(planned, OTHER, "bond0") == "10.70.3.12/24"
    assert "vlan1200" in config(planned, "fra1-ns-p01-leaf01")["interface"]
    assert check_plan(planned) == []


@pytest.mark.parametrize(
    ("table", "row", "cells", "shown"),
    [
        ("devices", {"name": NODE}, {"name": "zeus"}, "zeus:ew1p1,east-west,1,1,zeus,ew1p1"),
        ("devices", {"name": NODE}, {"rack": "A01", "rack_unit": 7}, ",A01,7,"),
        ("devices", {"name": LEAF}, {"asn": 4200000777}, ",4200000777,"),
        ("racks", {"rack": "gpu-u001-1"}, {"rack": "B02"}, ",B02,1,"),
        ("cables", RAIL, {"b_port": "swp30s1"}, "swp30s1,east-west,link,default,,10.128.0.0"),
        ("cables", BOND, {"b_port": "SWP20S3"}, "ns1,fra1-ns-p01-leaf01,swp20s3"),
        ("cables", {"b_port": "port1"}, {"b_port": "Eth1/1"}, "fra1-edge01,Eth1/1"),
        ("addresses", IN_BAND, {"address": "10.64.1.99/22"}, "10.64.1.99/22"),
        ("addresses", ON_RAIL, {"address": "10.128.9.1/31"}, "link,default,,10.128.9.0/31"),
        ("addresses", {"kind": "loopback"}, {"address": "10.150.0.1"}, "10.150.0.1/32"),
        ("subnets", {"vlan": "1000"}, {"gateway": "10.64.3.200"}, "INBAND,1000,10.64.3.200"),
        ("subnets", {"vlan": "1000"}, {"vni": "77"}, "INBAND,1000,77,"),
    ],
)
def test_one_cell_is_enough_to_edit(site, table, row, cells, shown):
    draft = site.plan()
    site.set(table, row, **cells)
    planned = site.plan()
    assert check_plan(planned) == []
    assert shown in "".join(printed(planned)[1])
    assert planned.fingerprint != draft.fingerprint
    assert printed(site.lock()) == printed(site.plan())


@pytest.mark.parametrize(
    ("table", "row", "cells", "cause"),
    [
        ("devices", {"name": OTHER}, {"name": NODE}, "is also on line 2 of devices.csv"),
        ("devices", {"name": NODE}, {"name": "a b"}, "not a valid host name"),
        ("devices", {"name": NODE}, {"name": f"{OTHER}-bmc"}, "two things would be called"),
        ("devices", {"name": NODE}, {"rack": "=cmd()"}, "cannot be the name of a rack"),
        ("devices", {"name": NODE}, {"rack_unit": 11}, "U11 of gpu-u001-1 is also on line 3"),
        ("devices", {"name": NODE}, {"rack_unit": 12}, f"would overlap {OTHER}"),
        ("devices", {"name": NODE}, {"rack_unit": 47}, "over its budget of 48"),
        ("devices", {"name": NODE}, {"id": "u009-n01"}, "must go"),
        ("devices", {"name": LEAF}, {"asn": 4200000001}, "AS 4200000001 is also on line"),
        ("devices", {"name": LEAF}, {"asn": 65001}, "the range of `as_numbers`"),
        ("devices", {"name": LEAF}, {"asn": "4.20018E+09"}, "has lost digits in a spreadsheet"),
        ("racks", {"rack": "gpu-u001-1"}, {"x_m": "0.6"}, "this place on the floor is also"),
        ("cables", RAIL, {"b_port": "swp1s1"}, f"a cable in {LEAF}:swp1s1 is also on line"),
        ("cables", RAIL, {"b_port": "swp99s0"}, "has no 400G port 'swp99s0'"),
        ("cables", RAIL, {"b_device": "fra1-ew2-p01-leaf01"}, "leaves of plane 1"),
        ("cables", RAIL, {"b_device": "fra1-ew1-p01-leaf02", "b_port": "swp40s0"}, "rail 1 of"),
        ("cables", RAIL, {"b_device": "fra1-ew1-p01-lef01"}, f"Did you mean '{LEAF}'"),
        ("cables", RAIL, {"a_port": "ew9p1"}, "the site has no such link"),
        ("cables", BOND, {"b_device": "fra1-ns-p01-leaf02"}, "needs as many links to"),
        ("cables", BOND, {"b_port": "swp64s0"}, "is also on line"),
        ("addresses", IN_BAND, {"address": "10.64.0.12/22"}, "10.64.0.12 is also on line"),
        ("addresses", IN_BAND, {"address": "10.64.0.1/22"}, "is a gateway"),
        ("addresses", IN_BAND, {"address": "192.168.0.5/22"}, "must be a host of 10.64.0.0/22"),
        ("addresses", IN_BAND, {"address": "10.64.0.300"}, "is not an address"),
        ("addresses", IN_BAND, {"vlan": "7"}, "its subnet has VLAN 1000"),
        ("addresses", ON_RAIL, {"address": "10.140.0.99/31"}, "must be a host of 10.128.0.0/14"),
        ("addresses", ON_RAIL, {"address": "10.128.9.0/31"}, "the switch's end"),
        ("subnets", {"vlan": "1000"}, {"prefix": "10.78.0.0/16", "gateway": ""}, "is also on"),
        ("subnets", {"vlan": "1000"}, {"vni": "1001"}, "VNI 1001 is also on line"),
        ("settings", {"setting": "oob_next_hop"}, {"value": "10.0.0.1"}, "must become 10.62"),
        ("settings", {"setting": "slurm_logins"}, {"value": "u001-n01"}, "no support server has"),
        ("settings", {"setting": "format"}, {"value": "2"}, "newer than this release"),
    ],
)
def test_a_bad_pin_is_refused_at_its_line(site, cli, table, row, cells, cause):
    line = site.set(table, row, **cells)
    result = cli("build", "site.yaml")
    assert result.code == 2
    assert result.err.startswith(f"site.lock/{table}.csv:{line}: "), result.err
    assert cause in result.err


def test_a_rack_that_is_delivered_whole_is_named_whole(tmp_path):
    site = LockedSite(tmp_path, "gb300-nvl72", units=1)
    site.write("devices", [{"id": "u001-n01", "rack": "A01"}])
    assert {node.rack for node in site.lock().nodes} == {"A01"}
    site.set("devices", {"id": "u001-n02"}, rack="A02")
    with pytest.raises(InputError, match="A01 is delivered whole"):
        site.plan()


def test_no_edit_gives_a_traceback_or_an_unsound_plan(tmp_path):
    site = LockedSite(tmp_path, "hgx-b200", nodes=2, uplink={"subnet": "172.20.0.0/24"})
    site.lock()
    chance, outcomes = random.Random(1), set()
    for _ in range(150):
        rows = site.rows(table := chance.choice(TABLES[:5]))
        row, other = chance.choice(rows), chance.choice(rows)
        edited = row | {c: chance.choice(("", other[c])) for c in chance.sample(list(row), 2)}
        site.write(table, [edited if own is row else own for own in rows])
        try:
            assert not [own for own in check_plan(site.plan()) if "[" not in own.message], edited
            outcomes.add("built")
        except InputError as error:
            outcomes.add(error.file.parent.name)
        site.write(table, rows)
    assert outcomes == {"built", "site.lock"}


@pytest.mark.parametrize(
    ("delimiter", "encoding"), [(";", "utf-8-sig"), ("\t", "utf-16"), (",", "cp1252")]
)
def test_the_tables_survive_a_spreadsheet(tmp_path, delimiter, encoding):
    site = LockedSite(tmp_path, units=4)
    site.lock()
    grown = printed(site.edit(units=6).accept())
    for table in TABLES:
        rows = site.rows(table)
        random.Random(0).shuffle(rows)
        titles = [title.replace("_", " ").title() for title in rows[0]]
        cells = [[re.sub(r"^(\d+)\.(\d+)$", r"\1,\2", c) for c in row.values()] for row in rows]
        with (site.folder / f"{table}.csv").open("w", encoding=encoding, newline="") as stream:
            lines = [["Halle Süd"], [], titles, *cells, [""] * len(titles)]
            csv.writer(stream, delimiter=delimiter).writerows(line[::-1] for line in lines)
    assert printed(site.plan()) == grown


@pytest.mark.parametrize(
    ("edit", "line", "cause"),
    [
        (lambda t: t.replace(f"\n{OTHER}", f"\n<<<<<<< HEAD\n{OTHER}"), 3, "a Git merge has left"),
        (lambda t: t.replace("rack_unit", "rack_unti"), 1, "Did you mean 'rack_unit'"),
        (lambda t: t.replace(f"\n{OTHER}", f'\n"{OTHER}'), 3, "quotation mark"),
        (lambda t: t.replace("u001-n02,,\n", "u001-n02,,,x\n"), 3, "has 16 cells"),
        (lambda t: t.partition("\n")[2], 1, "no row names the columns"),
        (lambda _: "", 1, "the file is empty"),
    ],
)
def test_a_table_that_did_not_survive_says_where(site, edit, line, cause):
    file = site.folder / "devices.csv"
    file.write_text(edit(file.read_text()))
    with pytest.raises(InputError, match=cause) as refusal:
        site.plan()
    assert (refusal.value.file, refusal.value.line) == (file, line)


@pytest.mark.parametrize("name", ["devices.xlsx", "device.csv"])
def test_a_table_under_another_name_is_not_passed_over(site, name):
    (site.folder / name).write_bytes(b"PK")
    with pytest.raises(InputError, match=r" devices\.csv"):
        site.plan()


def test_own_columns_and_files_outlive_a_lock(site):
    site.set("devices", {"name": NODE}, **{"Asset tag": "A, 17"})
    site.set("cables", RAIL, Remark="replaced in May")
    (site.folder / "README.md").write_text("ours")
    site.edit(units=2, naming={"node": "gpu{number}"}).accept()
    assert [(r["name"], r["Asset tag"]) for r in site.rows("devices") if r["Asset tag"]] == [
        ("gpu1", "A, 17")
    ]
    assert [row["label"] for row in site.rows("cables") if row["Remark"]] == ["gpu1:ew1p1"]
    assert (site.folder / "README.md").read_text() == "ours"


def test_nvidias_own_topology_builds_with_its_names_and_ports(tmp_path, shared):
    topology = json.loads((shared / "data/era/2-8-5-200/ERA-285-topology.json").read_text())
    links = [own for own in topology["content"]["links"] if "unconnected" not in own]
    ends = [
        [(end["node"], end["interface"]) for end in own]
        for own in links
        if all(isinstance(e, dict) for e in own)
    ]
    ids = {
        **{f"su-01-node-0{n}": f"u001-n0{n}" for n in range(1, 5)},
        **{f"core-0{n}": f"ns-p01-leaf0{n}" for n in (1, 2)},
        **{f"oob-switch-0{n}": f"oob-p01-leaf0{n}" for n in (1, 2, 3)},
        **{f"cust-net-edge-0{n}": f"edge0{n}" for n in (1, 2)},
        **{f"storage-0{n}": f"storage.storage.{n}" for n in (1, 2)},
        **{f"support-0{n}": f"support.admin.{n}" for n in (1, 2)},
        **{f"support-0{n}": f"support.support.{n - 2}" for n in range(3, 9)},
    }
    # A simulation numbers a server's ports, where the plan names them by their use.
    of_node = {"eth1": "ns1", "eth2": "ns2", "eth3": "ew1p1", "eth4": "ew2p1", "eth6": "ew3p1"}
    own_ports = {
        "su": of_node | {"eth5": "ew4p1", "eth11": "mgmt", "eth12": "bmc", "eth13": "dpu-bmc"},
        "support": {"eth1": "ns1", "eth2": "ns2", "eth0": "mgmt", "eth3": "bmc"},
        "storage": {f"eth{n}": f"st{(n - 1) % 5 * 2 + 1 + (n > 5)}" for n in range(1, 11)},
    }
    own_ports["storage"]["eth11"] = "mgmt"
    rows, left_out = [], defaultdict(int)
    for (a, a_port), (b, b_port) in (
        sorted(own, key=lambda e: e[0][:2] != "su" and e[0][:2] != "st") for own in ends
    ):
        names = {a.partition("-")[0], b.partition("-")[0]}
        port = own_ports[kind].get(a_port) if (kind := a.partition("-")[0]) in own_ports else a_port
        if not {a, b} <= ids.keys():
            left_out["the simulation's own servers"] += 1
        elif names == {"oob", "cust"}:
            left_out["OOB to the customer"] += 1
        elif not port:
            left_out["further management ports"] += 1
        else:
            rows.append({"a_device": a, "a_port": port, "b_device": b, "b_port": b_port})
    site = LockedSite(
        tmp_path,
        "rtx-pro-2-8-5-200",
        units=1,
        support=[{"name": "admin", "count": 2, "admin": True}, {"name": "support", "count": 6}],
        storage={"groups": [{"name": "storage", "count": 2, "ports": 10, "gbps": 100}]},
        uplink={"links": 36, "gbps": 100},
    )
    site.write("devices", [{"id": id_, "name": name} for name, id_ in ids.items()])
    site.write("cables", rows)
    planned = site.plan()
    assert build(planned, tmp_path / "generated")
    assert planned.device.keys() == ids.keys()
    theirs = {frozenset([(r["a_device"], r["a_port"]), (r["b_device"], r["b_port"])]) for r in rows}
    ours = {frozenset([cable.a_end, cable.b_end]): cable for cable in planned.cables}
    assert theirs <= ours.keys()
    print(len(rows), dict(left_out), [ours[own].label for own in ours.keys() - theirs])
    assert {ours[own].a_port for own in ours.keys() - theirs} == {"eth0", "mgmt"}


@pytest.mark.parametrize(
    ("table", "row"),
    [
        ("subnets", {"purpose": "nodes of pod 1", "prefix": "10.65.0.0/24"}),
        ("addresses", {"device": "fra1-edge01", "interface": "port1", "address": "192.0.2.1/31"}),
        ("addresses", {"device": LEAF, "interface": "vlan100", "address": "10.64.0.200/22"}),
        ("racks", {"rack": "gpu-u01-1", "x_m": 30, "y_m": 3}),
    ],
)
def test_a_row_that_pins_nothing_is_not_dropped_unseen(tmp_path, table, row):
    site = LockedSite(tmp_path, units=1)
    site.write(table, [row])
    with pytest.raises(InputError) as refusal:
        site.plan()
    assert (refusal.value.file.stem, refusal.value.line) == (table, 2)
