"""The installers' workbook, read back with another library than the one that wrote it."""

import re
import shutil
import subprocess
from itertools import groupby
from zipfile import ZipFile

import pytest
from openpyxl import load_workbook

from aifactory_iac.outputs.workbook import book, write_workbook
from aifactory_iac.review.cable_schedule import chosen_racks, schedule
from tests.support.outside import require
from tests.support.sites import plan

SMALL = {"architecture": "rtx-pro-2-4-3-200", "size": "units: 2"}


def table(sheet):
    headings, *rows = sheet.values
    return [dict(zip(headings, row, strict=True)) for row in rows]


def written(planned, folder, racks=(), paper="a4"):
    write_workbook(planned, folder / "w.xlsx", chosen_racks(planned, (), racks), paper)
    return load_workbook(folder / "w.xlsx")


@pytest.fixture(scope="module")
def planned():
    floor = {"trays": {"east_west": "Upper basket"}, "colours": {"east_west": "Aqua"}}
    return plan("rtx-pro-2-4-3-200", units=2, floor=floor)


@pytest.fixture(scope="module")
def workbook(planned, tmp_path_factory):
    return written(planned, tmp_path_factory.mktemp("workbook"))


def test_each_link_is_listed_once_and_oob_apart(planned, workbook):
    assert workbook.sheetnames == ["Notes", "Racks", "Cables", "OOB", "Labels", "Bill"]
    for sheet, oob in (("Cables", False), ("OOB", True)):
        assert sorted(row["Label"] for row in table(workbook[sheet])) == sorted(
            cable.label for cable in planned.cables if (cable.network == "oob") == oob
        )


def test_a_row_says_all_that_an_installer_needs(workbook):
    rows = {row["Label"]: row for row in table(workbook["Cables"])}
    assert rows["t-u001-n02:ew1p1"] == {
        "Label": "t-u001-n02:ew1p1",
        "Network": "east-west",
        "Gb/s": 400,
        "A rack": "gpu-u001-1",
        "A U": 5,
        "A device": "t-u001-n02",
        "A port": "ew1p1",
        "B rack": "net-p01-a01",
        "B U": 47,
        "B device": "t-ns-p01-leaf01",
        "B port": "swp1s1",
        "A optic": "MMA1Z00-NS400",
        "B optic": "MMA4Z00-NS",
        "Part": "MFP7E10-N005",
        "Length m": 5,
        "Connector": "MPO-12 APC",
        "Polarity": "Type B",
        "Shared": None,
        "Trunk": "EW-1-3",
        "Colour": "aqua",
        "Tray": "Upper basket",
        "Done": None,
    }
    legs = [rows[f"t-u001-n0{node}:ns1"] for node in (1, 2, 3)]
    assert {row["Part"][:7] for row in legs} == {"MFP7E20"}
    assert [row["Shared"].partition("/")[2] for row in legs] == ["1 leg 1", "1 leg 2", "2 leg 1"]


def test_each_rack_starts_a_page(planned, workbook):
    sheet = workbook["Cables"]
    racks = [row["A rack"] for row in table(sheet)]
    assert [rack for rack, _ in groupby(racks)] == [rack.name for rack in planned.racks]
    starts = [racks.index(rack.name) + 1 for rack in planned.racks[1:]]
    assert [page.id for page in sheet.row_breaks.brk] == starts
    assert sheet.print_title_rows == "$1:$1"


def test_a_trunk_is_one_network_between_two_racks_at_every_size():
    def trunks(units):
        grown = plan(units=units, grow_to=3)
        return {pull.cable: pull for pull in schedule(grown, chosen_racks(grown, (), ()))}

    whole = trunks(3)
    assert all(whole[cable].trunk == pull.trunk for cable, pull in trunks(1).items())
    ways = {(p.trunk, c.network, frozenset((p.a.rack, p.b.rack))) for c, p in whole.items()}
    assert all(bool(trunk) == (len(racks) == 2) for trunk, _, racks in ways)
    named = [trunk for trunk, _, _ in ways if trunk]
    assert len(named) == len(set(named)) == len({way[1:] for way in ways if way[0]})


def test_each_end_of_each_link_has_a_label(planned, workbook):
    labels = {left.split("\n")[0]: (left, right) for left, _, right in workbook["Labels"].values}
    assert set(labels) == {cable.label for cable in planned.cables}
    node, leaf = "gpu-u001-1 U5  t-u001-n02 ew1p1", "net-p01-a01 U47  t-ns-p01-leaf01 swp1s1"
    assert labels["t-u001-n02:ew1p1"] == (
        f"t-u001-n02:ew1p1\nHERE  {node}\nTO  {leaf}\neast-west  400G  EW-1-3",
        f"t-u001-n02:ew1p1\nHERE  {leaf}\nTO  {node}\neast-west  400G  EW-1-3",
    )


@pytest.mark.parametrize(("limit", "value"), [("MOST_ROWS", 45), ("MOST_PAGE_BREAKS", 1)])
def test_what_passes_excels_limits_goes_on_further_sheets(
    planned, workbook, tmp_path, monkeypatch, limit, value
):
    monkeypatch.setattr(book, limit, value)
    split = written(planned, tmp_path)
    assert "Cables 2" in split.sheetnames
    for sheet in split:
        assert sheet.max_row <= book.MOST_ROWS
        assert len(sheet.row_breaks.brk) <= book.MOST_PAGE_BREAKS
    for name, read in (("Cables", table), ("Labels", lambda sheet: list(sheet.values))):
        parts = [sheet for sheet in split if sheet.title.startswith(name)]
        assert [row for sheet in parts for row in read(sheet)] == read(workbook[name])


def test_a_pod_has_the_racks_that_stand_with_it():
    large = plan("superpod-gb200", nodes=1, grow_to=2)
    assert chosen_racks(large, [0], ["GPU-u001-1"]) == ["gpu-u001-1", "net-p00-a01", "net-p00-b01"]
    assert large.device["t-admin01"].rack in chosen_racks(large, [1], [])


def test_the_command_takes_some_racks(cli, site_file, tmp_path):
    result = cli("workbook", site_file(**SMALL), "--rack", "net-p01-b01", "--out", "new/b.xlsx")
    found = load_workbook(tmp_path / "new/b.xlsx")
    rows = table(found["Cables"]) + table(found["OOB"])
    assert result == (0, "", f"Wrote new/b.xlsx: {len(rows)} links of 1 rack.\n")
    assert all("net-p01-b01" in (row["A rack"], row["B rack"]) for row in rows)
    assert "fra1-u001-n01:ns2" in [row["Label"] for row in rows]
    assert [row["Rack"] for row in table(found["Racks"])] == ["net-p01-b01", "In all"]


def test_it_replaces_only_a_workbook_that_nobody_has_saved(cli, site_file, tmp_path):
    site, file = site_file(**SMALL), tmp_path / "fra1-cabling.xlsx"
    assert cli("workbook", site).code == 0
    first = file.read_bytes()
    assert cli("workbook", site).code == 0
    assert file.read_bytes() == first

    ticked = load_workbook(file)
    ticked["Cables"]["V2"] = "x"
    ticked.save(file)
    result = cli("workbook", site)
    assert (result.code, load_workbook(file)["Cables"]["V2"].value) == (2, "x")
    assert "Name another file with --out" in result.err
    assert sorted(path.name for path in tmp_path.iterdir()) == [file.name, "site.yaml"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--rack", "gpu-u01-1"], "there is no rack 'gpu-u01-1'\n  Did you mean 'gpu-u001-1'?"),
        (["--pod", "2"], "no rack stands with pod 2\n  Choose from: 1."),
        (["--out", "site.yaml"], "site.yaml: this exists, and is not a workbook"),
        (["--out", "."], ".: this exists, and is not a workbook"),
        (["--out", "site.yaml/w.xlsx"], "site.yaml/w.xlsx: cannot be written"),
    ],
)
def test_bad_input_gets_one_error(cli, site_file, tmp_path, arguments, message):
    result = cli("workbook", site_file(**SMALL), *arguments)
    assert (result.code, len(result.err.splitlines())) == (2, 2)
    assert result.err.startswith(message)
    assert [path.name for path in tmp_path.iterdir()] == ["site.yaml"]


def test_it_warns_of_links_past_reach(cli, site_file, tmp_path):
    floor = "floor: {racks_per_row: 1, row_pitch_m: 99}\n"
    names = re.findall(r"\[(reach/\S+)\]", cli("workbook", site_file(floor, **SMALL)).err)
    accept = "accept:\n" + "".join(f"  {name}: We have longer optics.\n" for name in names)
    result = cli("workbook", site_file(floor + accept, **SMALL))
    assert (result.code, result.err[:9]) == (0, "warning: ")
    notes = load_workbook(tmp_path / "fra1-cabling.xlsx")["Notes"].values
    assert "past reach" in dict(notes)["Do not order"]


@pytest.mark.parametrize("text", ["=1+1", "{=SUM(A1)}", "@A1", "http://localhost", "<r>x</r>"])
def test_user_text_never_becomes_a_formula(cli, site_file, tmp_path, text):
    (tmp_path / "own.yaml").write_text(
        f"kind: server\nextends: rtx-pro-2-4-3-200\ndescription: '{text}'\n"
    )
    site = site_file(f"server: own\nfloor:\n  trays: {{east_west: '{text}'}}\n", **SMALL)
    assert cli("workbook", site, "--out", "w.xlsx").code == 0
    found = load_workbook("w.xlsx")
    assert table(found["Bill"])[0]["Description"].strip() == text
    assert table(found["Cables"])[0]["Tray"].strip() == text
    with ZipFile("w.xlsx") as archive:
        assert not any(re.search(b"<f[ >]|<hyperlink", archive.read(n)) for n in archive.namelist())


@pytest.mark.thorough
@pytest.mark.parametrize(("paper", "rows"), [("a4", 8), ("letter", 10)])
def test_it_prints_one_page_wide_with_whole_sheets_of_labels(planned, tmp_path, paper, rows):
    require(shutil.which("soffice") and shutil.which("pdftotext"), "no LibreOffice or poppler")
    written(planned, tmp_path, paper=paper)
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    for command in (["soffice", profile, "--convert-to", "pdf", "w.xlsx"], ["pdftotext", "w.pdf"]):
        subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, timeout=300)
    pages = (tmp_path / "w.txt").read_text().split("\f")
    assert all("Done" in page for page in pages if "A device" in page)
    *full, last = (page.count("HERE") for page in pages if "HERE" in page)
    assert set(full) == {2 * rows}
    assert sum(full) + last == 2 * len(planned.cables)
