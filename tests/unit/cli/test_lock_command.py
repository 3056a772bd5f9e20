"""`aifactory lock`, and `diff` with a lock."""

import json
import os
import shutil
import subprocess
import sys
import tarfile

import pytest

from tests.support.locks import LockedSite
from tests.support.sites import ROOT, contents

DYING = """
import os, sys
from aifactory_iac.cli import main

left = int(sys.argv.pop())
def die(event, arguments):
    global left
    if "aifactory-" in str(arguments[:2]) and event in ("open", "os.rename", "os.remove"):
        left -= 1
        left or os._exit(9)
sys.addaudithook(die)
main()
"""


def order(cli, *sites):
    result = cli("diff", *sites, "--json")
    assert result.code == 0, result.err
    return json.loads(result.out)


def git(*words):
    subprocess.run(["git", "-c", "user.name=t", "-c", "user.email=t@t", *words], check=True)


def test_a_lock_leaves_the_output_as_it_is_and_is_written_once(cli, site_file, tmp_path):
    cli("build", site := site_file())
    assert "Locked fra1" in cli("lock", site).err
    assert cli("build", site, "--check").code == 0
    before = contents(tmp_path / "site.lock")
    assert "up to date" in cli("lock", site).err
    assert contents(tmp_path / "site.lock") == before
    assert "No part, device, cable" in cli("diff", site).out


def test_growth_that_must_move_stops_every_command_until_it_is_accepted(cli, site_file, tmp_path):
    cli("lock", site_file(size="units: 4"))
    before, site = contents(tmp_path / "site.lock"), site_file(size="units: 5")
    for command in ("plan", "build", "check", "lock"):
        result = cli(command, site)
        assert result.code == 2
        assert "the pair gets spines" in result.err
        assert "`aifactory lock site.yaml --allow-moves`" in result.err
    assert cli("lock", site, "--stage", "1").code == 2
    assert contents(tmp_path / "site.lock") == before

    work = order(cli, site)
    assert {row["network"] for row in work["cables"]["changed"]} == {"east-west"}
    assert sum(stage["cables"] for stage in work["stages"]) == len(work["moves"]) == 128
    for left in (3, 2, 1, 0):
        assert cli("lock", site, "--allow-moves", "--stage", "1").code == 0
        assert cli("build", site).code == 0
        assert len(order(cli, site)["stages"]) == left


def test_an_invalid_site_is_not_locked(cli, site_file, tmp_path):
    result = cli("lock", site_file("nvue: {roles: {leaf: {qos: {roce: {mode: lossy}}}}}"))
    assert result.code == 1
    assert not (tmp_path / "site.lock").exists()


def test_diff_of_one_site_needs_a_lock(cli, site_file):
    assert "no lock to compare" in cli("diff", site_file()).err


def test_a_revision_has_its_own_lock_and_a_file_without_one_has_the_new_ones(cli, tmp_path):
    site = LockedSite(tmp_path, units=1)
    site.lock()
    site.set("devices", {"id": "u001-n01"}, name="zeus")
    git("init", "-q")
    git("add", "-A")
    git("commit", "-qm", "zeus")
    site.set("devices", {"id": "u001-n01"}, name="hera")
    work = order(cli, "HEAD", "site.yaml")
    assert [(row["was"], row["name"]) for row in work["devices"]["changed"]] == [
        ({"name": "zeus"}, "hera")
    ]
    assert work["edited"] == ["lock"]
    shutil.copy("site.yaml", "old.yaml")
    site.edit(units=2)
    assert order(cli, "old.yaml", "site.yaml")["devices"]["changed"] == []


@pytest.mark.parametrize("step", [1, 9, 15, 22, 24])
def test_a_killed_lock_leaves_the_old_one_or_the_new_one(cli, site_file, tmp_path, step):
    cli("lock", site_file(size="nodes: 1"))
    old, site = contents(tmp_path / "site.lock"), site_file(size="nodes: 2")
    command = [sys.executable, "-c", DYING, "lock", site, str(step)]
    assert subprocess.run(command, capture_output=True, env=os.environ).returncode == 9
    left = contents(tmp_path / "site.lock")
    assert cli("lock", site).code == 0
    assert left in (old, contents(tmp_path / "site.lock"))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["site.lock", "site.yaml"]


def test_a_site_of_the_first_release_keeps_its_cabling(cli, tmp_path):
    """Its last group of leaves has too few spines. The tables are what ed22b01 wrote."""
    with tarfile.open(ROOT / "tests/support/first_release/nine-units.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    result = cli("lock", "site.yaml", "--from", "generated")
    assert result.code == 0
    assert "It would then pass the proof of" in result.err
    assert cli("build", "site.yaml", "--out", "new").code == 1
    accept = result.err[result.err.index("accept:") : result.err.index("To be as the design")]
    with (tmp_path / "site.yaml").open("a") as stream:
        stream.write(accept)
    assert cli("build", "site.yaml", "--out", "new").code == 0
    for table, columns in (("cables", 9), ("addresses", 7), ("devices", 10)):
        old, new = (
            {tuple(line.split(",")[:columns]) for line in file.read_text().splitlines()}
            for file in (tmp_path / f"{out}/plan/{table}.csv" for out in ("generated", "new"))
        )
        assert old == new
    assert order(cli, "site.yaml")["stages"]
    assert "Remove it from `accept`" in cli("lock", "site.yaml", "--allow-moves").err
    assert "locked already" in cli("lock", "site.yaml", "--from", "generated").err


def test_from_names_the_links_that_are_yet_to_be_laid(cli, site_file, tmp_path):
    cli("build", site := site_file("storage: {fabric: roce}"))
    table = tmp_path / "generated/plan/cables.csv"
    lines = table.read_text().splitlines()
    table.write_text("\n".join(line for line in lines if ":swp49," not in line))
    result = cli("lock", site, "--from", "generated")
    assert "2 links that those tables lack" in result.err
    assert "fra1-oob-p01-leaf01:swp49 to fra1-st-p01-leaf01:" in result.err


def test_from_adds_a_subnet_for_arm_sides_that_the_tables_lack(cli, tmp_path):
    site = tmp_path / "site.yaml"
    keys = "format: 1\nname: fra1\narchitecture: superpod-b200\nunits: 1\ndpus:\n  mode: dpu\n"
    site.write_text(f"{keys}  manage_arm: false\n")
    cli("build", site)
    table = tmp_path / "generated/plan/addresses.csv"
    before = set(table.read_text().splitlines())
    site.write_text(keys)
    assert cli("lock", site, "--from", "generated").code == 0
    assert cli("build", site).code == 0
    assert before < set(table.read_text().splitlines())
    assert "DPU Arm sides" in (tmp_path / "generated/plan/subnets.csv").read_text()


def test_from_refuses_the_tables_of_another_site(cli, site_file, tmp_path):
    cli("build", site := site_file())
    table = tmp_path / "generated/plan/devices.csv"
    table.write_text(table.read_text().replace(",id\n", ",was\n"))
    site.write_text(site.read_text().replace("fra1", "ams1"))
    result = cli("lock", site, "--from", "generated", "--allow-moves")
    assert (result.code, "the site file that built this folder" in result.err) == (2, True)
