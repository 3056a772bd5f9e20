"""Vendors' sheets, as people save them, and where their values go."""

import io
import json
import zipfile
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

from aifactory_iac import InputError, load_site, plan_site
from aifactory_iac.outputs import infiniband, inventory, provisioning
from aifactory_iac.outputs.folder.freshness import fingerprint_of
from aifactory_iac.readers.sheets import tables
from aifactory_iac.readers.sheets.entries import Sheets
from tests.support.sites import contents

NODE, SPINE = "t-u001-n01", "t-ew1-p01-spine01"
ROWS = [
    ["Device", "Serial", "MAC", "BMC MAC", "ew1p1 GUID", "GUID"],
    [NODE, "S-001", "b8:3f:d2:00:00:01", "00:02:c9:0a:0b:0c", "0x0002c90300a1b2c3", ""],
    [SPINE, "MT2401X", "b8:3f:d2:00:00:03", "", "", "0xb83fd20300000010"],
]
CLEAN = (
    {(NODE, ""): "S-001", (SPINE, ""): "MT2401X"},
    {
        (NODE, "mgmt"): "b8:3f:d2:00:00:01",
        (NODE, "bmc"): "00:02:c9:0a:0b:0c",
        (SPINE, "mgmt0"): "b8:3f:d2:00:00:03",
    },
    {(NODE, "ew1p1"): 0x0002C90300A1B2C3, (SPINE, ""): 0xB83FD20300000010},
)


def text(rows=ROWS, delimiter=",", end="\n"):
    return "".join(delimiter.join(row) + end for row in rows)


def entries_of(file):
    sheets = Sheets()
    sheets.read(file)
    return sheets.entries


def workbook(*worksheets, hidden=(), number_format="General"):
    book, file = Workbook(), io.BytesIO()
    for number, rows in enumerate(worksheets):
        sheet = book.create_sheet(f"List {number}")
        sheet.sheet_state = "hidden" if number in hidden else "visible"
        for row in rows:
            sheet.append(row)
            for cell in sheet[sheet.max_row]:
                cell.number_format = number_format
    book.save(file)
    return file.getvalue()


@pytest.fixture
def site(tmp_path):
    def write(*sheets, more=""):
        names = [f"sheet{number}.csv" for number in range(len(sheets))]
        for name, sheet in zip(names, sheets, strict=True):
            (tmp_path / name).write_bytes(sheet.encode() if isinstance(sheet, str) else sheet)
        head = "format: 1\nname: t\narchitecture: superpod-b200\nnodes: 4\n"
        (tmp_path / "site.yaml").write_text(f"{head}sheets: [{', '.join(names)}]\n{more}")
        return load_site(tmp_path / "site.yaml")

    return write


def test_a_site_without_sheets_has_no_identities(site):
    assert plan_site(site()).identities == ({}, {}, {})


SAVED = {
    "plain": text(),
    "title": "Delivery 7, part 2\n\n" + text(),
    "semicolons": "sep=;\n" + text(delimiter=";", end="\r\n"),
    "empty-rows": text([[""] * 6, ROWS[0], [], ROWS[1], [""] * 6, ROWS[2], ["Two in all"]]),
    "utf-16": text(delimiter="\t", end="\r\n").encode("utf-16"),
    "marked-utf-8": text().encode("utf-8-sig"),
    "code-page": ("Lieferung für Köln\n" + text()).encode("cp1252"),
    "old-mac": text(end="\r"),
    "quoted": text([[f' "{cell}"' for cell in row] for row in ROWS]),
    "header-again": text([*ROWS[:2], ROWS[0], ROWS[2]]),
    "said-twice": text([*ROWS, ROWS[1]]),
    "nothing-words": text([[cell or "N/A" for cell in row] for row in ROWS]),
    "names": text().replace(NODE, f"\u00a0{NODE.upper()}.example.com\u200b"),
    "titles": text(
        [
            ["Host Name", "S/N", "MAC-Address", "MAC (IPMI)", "ew1p1_port_guid", "Node GUID"],
            *ROWS[1:],
        ]
    ),
    "plurals": text(
        [
            [
                "Server name",
                "Server Serial Number",
                "MAC address(es)",
                "BMC MACs",
                "ew1p1 GUIDs",
                "GUIDs",
            ],
            *ROWS[1:],
        ]
    ),
    "name-twice": text([["Name", *ROWS[0]], *([row[0], *row] for row in ROWS[1:])]),
    "netbox-interfaces": (
        f"Name,Device,Serial,Primary MAC address,GUID\nmgmt,{NODE},S-001,b83fd2000001\n"
        f"bmc,{NODE},,0002c90a0b0c\new1p1,{NODE},,,0002c90300a1b2c3\n"
        f"mgmt0,{SPINE},MT2401X,b83fd2000003\n,{SPINE},,,b83fd20300000010\n"
    ),
    "more-columns": text(
        [["Machine type", "PSU serial", *ROWS[0]], *(["x", "y", *r] for r in ROWS[1:])]
    ),
    "workbook": workbook([["Notes"]], [["Delivery"], [], *ROWS]),
    "worksheets": workbook(ROWS[:2], ROWS[::2], [ROWS[0], ["gone", "1"]], hidden=[2]),
    "a-row-a-port": (
        f"Device,Interface,Serial,MAC,GUID\n{NODE},mgmt,S-001,b83fd2000001\n"
        f"{NODE}-bmc,,,0002c90a0b0c\n{NODE},EW1P1,S-001,,0002c90300a1b2c3\n"
        f"{SPINE},,MT2401X,b83fd2000003,b83fd20300000010\n"
    ),
}


@pytest.mark.parametrize("form", SAVED)
def test_files_as_people_save_them_give_the_clean_result(site, form):
    planned = plan_site(site(SAVED[form]))
    assert planned.identities == CLEAN
    assert bool(planned.sources.sheets.unread) == (form == "more-columns")


@pytest.mark.parametrize(
    ("sheet", "warning"),
    [
        (f"Device,MAC,PSU S/N\n{NODE},b83fd2000001,P1", "Column 'PSU S/N' under row 1 of"),
        (f"Device,Serial,BMC\n{NODE},A,b8:3f:d2:00:00:01", "Column 'BMC' under row 1 of"),
        (f"Device,Serial\n{NODE},A,b83f.d200.0001", "Column 3 under row 1 of"),
        ("Device,MAC\n", "sheet0.csv has no serial number, MAC or GUID under its header"),
        (workbook([["Device", "MAC"], [NODE, "=B9"]]), "has no serial number, MAC or GUID"),
        (workbook(ROWS[:2], ROWS[2:]), "row 1 of sheet0.csv, worksheet 'List 1' is not read"),
    ],
    ids=["title", "values", "no-title", "no-rows", "formula-without-result", "no-header"],
)
def test_what_is_not_read_is_named(cli, site, sheet, warning):
    site(sheet)
    assert warning in cli("plan", "site.yaml").err


@pytest.mark.parametrize(
    ("number_format", "serial"), [("0000000", "0012345"), ("0.00", "12345"), ("#,##0", "12345")]
)
def test_a_serial_number_keeps_the_zeros_that_its_cell_shows(site, number_format, serial):
    sheet = workbook(
        [["Rack", "U", "Serial"], ["gpu-u001-1", 1, 12345]], number_format=number_format
    )
    assert plan_site(site(sheet)).identities.serials == {(NODE, ""): serial}


def test_a_rack_position_does_not_hand_a_mac_to_another_switch(cli, site_file, tmp_path):
    def build(nodes, *rows, more=""):
        Path("macs.csv").write_text("\n".join(["Rack,U,MAC,Device", *rows]))
        return cli("build", site_file(f"sheets: macs.csv\n{more}", "hgx-b200", f"nodes: {nodes}"))

    mistaken, row = "net-p01-b01,47,b83fd2000001", "net-p01-a01,47,b83fd2000001"
    assert build(12, mistaken).code == 0
    assert build(12, mistaken, more="naming: {switch: '{fabric}{kind}{number}'}").code == 0
    corrected = build(12, row)
    assert corrected.code == 0
    assert "goes to fra1-ns-p01-leaf01 by its rack position" in corrected.err
    before, grown = contents(tmp_path / "generated"), build(13, row)
    assert (grown.code, contents(tmp_path / "generated")) == (2, before)
    assert grown.err.startswith(
        "macs.csv:2: the MAC b8:3f:d2:00:00:01 was that of fra1-ns-p01-leaf01 in the last build,"
        " and would go to fra1-ew1-p01-leaf01"
    )
    named = build(13, f"{row},fra1-ns-p01-leaf01")
    assert (named.code, "rack position" in named.err) == (0, False)


def test_saving_a_sheet_in_another_way_keeps_the_fingerprint(site):
    forms = ("plain", "semicolons", "utf-16", "workbook")
    assert len({fingerprint_of(site(SAVED[form])) for form in forms}) == 1


@pytest.mark.parametrize(
    ("title", "spelling", "value"),
    [
        *(
            ("MAC", spelling, "00:02:c9:0a:0b:0c")
            for spelling in (
                *("00-02-C9-0A-0B-0C", "0002.c90a.0b0c", "0002C90A0B0C", "0:2:c9:a:b:c"),
                *("00 02 c9 0a 0b 0c", "0002c9-0a0b0c", "0x0002c90a0b0c", "'0002C90A0B0C"),
            )
        ),
        ("MAC", '"=""001122334455"""', "00:11:22:33:44:55"),
        ("MAC", "0011223344E5", "00:11:22:33:44:e5"),
        ("MAC", "0011.2233.0000", "00:11:22:33:00:00"),
        ("GUID", "0002:c903:00a1:b2c3", "0x0002c90300a1b2c3"),
        ("GUID", "0x2c90300a1b2c3", "0x0002c90300a1b2c3"),
        ("Serial", "0012345", "0012345"),
    ],
)
def test_any_spelling(tmp_path, title, spelling, value):
    (tmp_path / "sheet.csv").write_text(f"Device,{title}\nx,{spelling}\n")
    assert [entry.value for entry in entries_of(tmp_path / "sheet.csv")] == [value]


@pytest.mark.parametrize("position", ["1", "U1", "u01", "7", "1-10", 1.0])
def test_a_rack_position_finds_the_device_that_fills_it(site, position):
    sheet = workbook([["Rack", "U", "Serial"], ["GPU-U001-1", position, 1660224000123]])
    assert plan_site(site(sheet)).identities.serials == {(NODE, ""): "1660224000123"}


def test_the_values_reach_dhcp_the_inventory_and_opensm(site):
    more = "infiniband: {partitions: [{name: a, pkey: 0x10, units: [1]}]}"
    plan = plan_site(site(text(), f"Device,Serial\n{NODE}-dpu1-bmc,D1\n", more=more))
    files = dict(
        file for part in (provisioning, inventory, infiniband) for file in part.files(plan)
    )
    groups = json.loads(files["ansible/inventory/pod01.yml"])["all"]["children"]
    node, bmc = groups["nodes"]["hosts"][NODE], groups["bmcs"]["hosts"][f"{NODE}-bmc"]
    assert (node["aifactory_serial"], node["aifactory_mac"]) == ("S-001", "b8:3f:d2:00:00:01")
    assert node["aifactory_port_guids"] == {"ew1p1": "0x0002c90300a1b2c3"}
    assert bmc["aifactory_mac"] == "00:02:c9:0a:0b:0c"
    assert groups["dpus"]["hosts"][f"{NODE}-dpu1-bmc"]["aifactory_serial"] == "D1"
    assert groups["infiniband_switches"]["hosts"][SPINE]["aifactory_guid"] == "0xb83fd20300000010"
    reservation = f"dhcp-host=00:02:c9:0a:0b:0c,{bmc['ansible_host']} "
    assert reservation in files["provisioning/dnsmasq.conf"]
    assert f"0xb83fd20300000010 # {SPINE}" in files["infiniband/east-west/root-guids.conf"]
    assert f"0x0002c90300a1b2c3 # {NODE} ew1p1" in files["infiniband/east-west/partitions.conf"]


def test_a_sheet_says_whose_a_guid_is_wherever_it_was_discovered(site, tmp_path):
    (tmp_path / "seen.txt").write_text(
        'Switch 64 "S-00000000000000aa" # "t-ew1-p01-leaf01"\n'
        '[1] "H-00000000000000b0"[1](b1) # "other"\n'
        '[2] "H-0002c90300a1b2c3"[1](2c90300a1b2c3) # "the first node"\n'
    )
    [fabric, _] = plan_site(site(text(), more="infiniband: {discovered: seen.txt}")).infiniband
    assert [end for end, guid in fabric.guids.items() if guid == 0x2C90300A1B2C3] == [
        (NODE, "ew1p1")
    ]
    assert fabric.guids["t-ew1-p01-leaf01", ""] == 0xAA


def test_a_changed_sheet_makes_the_output_stale(cli, site):
    site(text())
    assert cli("build", "site.yaml").code == 0
    built = yaml.safe_load(
        Path("generated/ansible/inventory/group_vars/all/00-aifactory.yml").read_text()
    )
    assert built["aifactory_fingerprint"] == fingerprint_of(site(text()))
    changed = site(text().replace("S-001", "S-002"))
    assert inventory.read_inventory(Path("generated"), fingerprint_of(changed)) is None
    assert cli("build", "site.yaml", "--check").code == 1


def test_a_changed_dump_changes_the_fingerprint(site, tmp_path):
    fingerprints = set()
    for dump in ("one", "another"):
        (tmp_path / "seen.txt").write_text(dump)
        fingerprints.add(fingerprint_of(site(more="infiniband: {discovered: seen.txt}")))
    assert len(fingerprints) == 2


def under(header, *rows):
    return "\n".join(["Title", "", header, *rows])


NUMBER = "the spreadsheet has turned this"
BAD = [
    (
        under("Device,MAC", f"{NODE},b83fd2000001", "t-u001-n02,B8:3F:D2:00:00:01"),
        f":5: the MAC b8:3f:d2:00:00:01 is also that of {NODE}:mgmt, in row 4 of sheet0.csv",
    ),
    (
        under("Device,Serial", f"{NODE},A", f"{NODE},B"),
        f":5: {NODE} already has the serial number A, in row 4",
    ),
    (under("Device,Serial", f"{NODE},A", f"{SPINE},a"), ":5: the serial number a is also that of"),
    (
        under("Device,Serial", "t-u01-n01,A"),
        f":4: the plan has no device 't-u01-n01'\n  Did you mean '{NODE}'?",
    ),
    *(
        (under("Device;MAC", f"{NODE};{cell}"), f":4: {NUMBER} MAC into the number '{cell}'")
        for cell in ("1.12233E+11", "1,12233E+11", "1122334455", "1122334455.00", "112,233,445,566")
    ),
    (workbook([["Device", "MAC"], [NODE, 102233445566]]), f":2: worksheet 'List 0': {NUMBER} MAC"),
    (workbook([["Device", "Serial"], [NODE, 1.2345678901234567e18]]), f"{NUMBER} serial number"),
    (under("Device,GUID", f"{SPINE},2.48A+15"), ":4: '2.48A+15' is not a GUID"),
    (under("Device,MAC", f"{NODE},b8:3f:d2:00:00"), ":4: 'b8:3f:d2:00:00' is not a MAC"),
    (under("Device,MAC", f"{NODE},00:00:00:00:00:00"), "is not a MAC"),
    (under("Device,MAC", f"{NODE},ff:ff:ff:ff:ff:ff"), "is a multicast MAC"),
    (under("Device,Serial", f"{NODE},{{{{ 7 * 7 }}}}"), ":4: '{{ 7 * 7 }}' is not a serial number"),
    (under("Device,NIC9 MAC", f"{NODE},b83fd2000001"), f":4: {NODE} has no Ethernet port 'nic9'"),
    (under("Device,GUID", f"{NODE},b83fd20300000001"), f":4: the GUID of {NODE} needs a port"),
    (under("Device,GUID", "t-edge01,b83fd20300000001"), ":4: t-edge01 has no InfiniBand adapter"),
    (under("Rack,U,Serial", "r9,1,A"), ":4: the plan has no rack 'r9'"),
    (under("Rack,U,Serial", "gpu-u001-1,99,A"), ":4: the plan has nothing at U99 of gpu-u001-1"),
    (under("Rack,U,Serial", "gpu-u001-1,top,A"), ":4: 'top' is not a rack position"),
    (under("Rack,U,Serial", ",1,A"), ":4: this row does not say whose it is"),
    (under("Device,Serial,Note", f'{NODE},A,"open', f"{SPINE},B,"), ":4: a quotation mark"),
    (under("Device,Type,MAC", f"{NODE},iDRAC,b83fd2000001"), ":4: this MAC may be the host's or"),
    (under("Name,Device,MAC", f"eno1,{NODE},b83fd2000001"), "has no Ethernet port 'eno1'"),
    *(
        (
            workbook([["Device", "Serial"], [NODE, 45001]], number_format=shown),
            f"shown as '{shown}'",
        )
        for shown in ('"SN"00000', "000-000", "d-mmm")
    ),
    ("Thing,Number\na,b\n", ":1: there is no header"),
    ("", ":1: the file is empty"),
    (b"\xd0\xcf\x11\xe0" + bytes(100), "this is an .xls file"),
    (workbook(ROWS)[:-200], "this is no readable workbook"),
]


@pytest.mark.parametrize(("sheet", "message"), BAD, ids=[message for _, message in BAD])
def test_a_bad_sheet_gets_an_error_with_its_row(cli, site, sheet, message):
    site(sheet)
    result = cli("plan", "site.yaml")
    assert (result.code, result.out) == (2, "")
    assert result.err.startswith("sheet0.csv:")
    assert message in result.err


def test_a_missing_sheet_is_named_by_its_line(cli, site_file):
    result = cli("plan", site_file("sheets: [none.csv]"))
    assert result.code == 2
    assert result.err.startswith("site.yaml:5: sheets[0]: there is no such file")


def test_the_size_limits(tmp_path):
    file = tmp_path / "sheet"
    with file.open("wb") as stream:
        stream.truncate(tables.MAX_BYTES + 1)
    with pytest.raises(InputError, match="larger than the limit of 50 MB"):
        list(entries_of(file))
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(tables.MAX_UNPACKED_BYTES + 1))
    with pytest.raises(InputError, match="unpacks to more than the limit of 200 MB"):
        list(entries_of(file))


@given(st.sampled_from(["plain", "utf-16", "workbook"]), st.data())
def test_damage_gives_values_or_an_error(tmp_path_factory, form, data):
    raw = SAVED[form].encode() if isinstance(SAVED[form], str) else SAVED[form]
    start = data.draw(st.integers(0, len(raw)))
    end = start + data.draw(st.integers(0, 20))
    file = tmp_path_factory.getbasetemp() / "damaged"
    file.write_bytes(raw[:start] + data.draw(st.binary(max_size=20)) + raw[end:])
    try:
        outcome = [entry.value for entry in entries_of(file)]
    except InputError as error:
        outcome = [f"line {error.line:d}"]
    assert all(value.isascii() and value.isprintable() for value in outcome)
