"""Outputs, checks and catalogs of other packages, found as Python finds any entry point."""

import itertools
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from aifactory_iac import load_site
from aifactory_iac.outputs.folder.freshness import fingerprint_of
from tests.support.sites import ROOT, contents

HEADER = "import sys, pathlib\nfrom aifactory_iac import *\n"
SITE = "plugins: [acme]\n"
_modules = itertools.count()


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Installs the package `acme`, with one entry point for the function `plugin` in `code`."""
    folder = tmp_path / "site-packages"
    folder.mkdir()
    monkeypatch.syspath_prepend(folder)

    def install(group, code, name="mine"):
        module = f"acme{next(_modules)}"
        (folder / f"{module}.py").write_text(HEADER + code)
        (info := folder / "acme-1.0.dist-info").mkdir()
        (info / "METADATA").write_text("Metadata-Version: 2.1\nName: acme\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text(f"[aifactory.{group}]\n{name} = {module}:plugin\n")

    yield install
    sys.modules["aifactory_iac.common.plugins"]._entry_points.cache_clear()


def words(text):
    return " ".join(text.split())


def test_the_example_installs_with_pip_and_its_site_builds(tmp_path):
    shutil.copytree(ROOT / "examples/plugin", tmp_path / "plugin")
    offline = ("--no-index", "--no-deps", "--no-build-isolation")
    pip = (sys.executable, "-m", "pip", "install", "--quiet", *offline)
    subprocess.run([*pip, "--target", "installed", "./plugin"], cwd=tmp_path, check=True)
    site = tmp_path / "plugin/site.yaml"

    def aifactory(*arguments):
        command = [sys.executable, "-m", "aifactory_iac", *arguments, site]
        environment = os.environ | {"PYTHONPATH": str(tmp_path / "installed")}
        return subprocess.run(command, env=environment, capture_output=True, text=True)

    assert aifactory("build").returncode == 0
    generated = contents(tmp_path / "plugin/generated")
    backed_up = generated["plugins/oxidized/router.db"].decode().splitlines()
    configs = {Path(path).stem for path in generated if path.startswith("switches/")}
    assert {line.partition(":")[0] for line in backed_up} == configs
    assert b"Acme B300" in generated["plan/devices.csv"]
    assert b"Login banners" in generated["report.html"]

    site.write_text(site.read_text().partition("access:")[0])
    refused = aifactory("build")
    assert refused.returncode == 1
    assert "has no login banner" in words(refused.stderr)
    assert contents(tmp_path / "plugin/generated") == generated


def test_a_package_does_nothing_until_the_site_names_it(cli, site_file, install):
    install("outputs", "def plugin(plan): return [File('a.txt', plan.site.name)]")
    assert cli("build", site_file()).code == 0
    assert not Path("generated/plugins").exists()
    assert cli("build", site_file(SITE)).code == 0
    assert Path("generated/plugins/mine/a.txt").read_text() == "fra1"
    assert cli("build", site_file()).code == 0
    assert not Path("generated/plugins/mine/a.txt").exists()


def test_output_from_before_a_plugins_upgrade_is_out_of_date(cli, site_file, install, tmp_path):
    install("checks", "def plugin(c): return Proof('T', 'S')")
    before = fingerprint_of(site := load_site(site_file(SITE)))
    metadata = tmp_path / "site-packages/acme-1.0.dist-info/METADATA"
    metadata.write_text(metadata.read_text().replace("1.0", "1.1"))
    assert fingerprint_of(site) != before


def test_a_work_order_shows_a_plugins_file_that_changes(cli, site_file, install):
    install("outputs", "def plugin(plan): return [File('count.txt', f'{len(plan.devices)}')]")
    old = site_file(SITE).rename("old.yaml")
    assert "plugins/mine/count.txt" in cli("diff", old, site_file(SITE, size="units: 3")).out


def test_a_site_can_accept_a_plugins_finding(cli, site_file, install):
    install("checks", "def plugin(c): return Proof('T', 'S', (Fault('red rack', 'Red.'),))")
    refused = cli("build", site_file(SITE))
    assert (refused.code, "mine/red-rack" in refused.err) == (1, True)
    accepting = site_file(SITE + "accept: {mine/red-rack: We like it.}")
    assert cli("build", accepting).code == 0
    proofs = json.loads(cli("check", accepting, "--json").out)["proofs"]
    assert [own["accepted"][0]["reason"] for own in proofs if own["name"] == "mine"] == [
        "We like it."
    ]


def test_a_check_cannot_change_the_configs_that_are_written(cli, site_file, install):
    assert cli("build", site_file()).code == 0
    before = contents(Path("generated/switches"))
    code = "def plugin(c):\n  for _, s in c.switch_configs(): s['system'].clear()\n"
    install("checks", code + "  return Proof('T', 'S')")
    assert cli("build", site_file(SITE)).code == 0
    assert contents(Path("generated/switches")) == before


@pytest.mark.parametrize(
    ("group", "code", "said"),
    [
        ("outputs", "import no_such_module", "ModuleNotFoundError"),
        ("outputs", "def plugin(:", "SyntaxError"),
        ("outputs", "", "AttributeError"),
        ("outputs", "def plugin(plan): yield 1 / 0", ".py:3 with ZeroDivisionError"),
        ("outputs", "def plugin(plan): pathlib.Path('no').read_text()", ".py:3 with FileNotFound"),
        ("outputs", "def plugin(plan): raise InputError('odd', 'Fix it.')", "odd Fix it."),
        ("outputs", "def plugin(plan): sys.exit(0)", "SystemExit"),
        ("outputs", "def plugin(plan): pass", "fails with TypeError"),
        ("outputs", "def plugin(plan): yield File('a', b'')", "not a File of two texts"),
        ("outputs", "def plugin(plan): yield File('../a', '')", "no plain relative path"),
        ("outputs", "def plugin(plan): yield File('/a', '')", "no plain relative path"),
        ("outputs", "def plugin(plan): return File('a', ''), File('A', '')", "clashes"),
        ("outputs", "def plugin(plan): return File('a', ''), File('a/b', '')", "clashes"),
        ("checks", "def plugin(context): return True", "does not return a Proof"),
        ("checks", "def plugin(context): context.nothing", "AttributeError"),
        ("catalogs", "def plugin(): return 'nowhere'", "the path of a folder"),
        ("catalogs", "def plugin(): raise OSError('gone')", "OSError: gone"),
    ],
)
def test_a_broken_plugin_is_named_and_nothing_is_lost(cli, site_file, install, group, code, said):
    assert cli("build", site_file()).code == 0
    before = contents(Path("generated"))
    install(group, code)
    result = cli("build", site_file(SITE, size="units: 3"))
    assert result.code == 2
    for part in ("site.yaml:5", f"the {group[:-1]} 'mine' of acme", said, "take it out of"):
        assert part in words(result.err)
    assert contents(Path("generated")) == before


@pytest.mark.parametrize(
    ("group", "name", "said"),
    [
        ("outputs", "tables", "has the name of one of aifactory-iac"),
        ("checks", "routing", "has the name of one of aifactory-iac"),
        ("outputs", "My_Files", "lower-case letters"),
        ("output", "mine", "aifactory.outputs"),
    ],
)
def test_a_miswritten_entry_point_is_named(cli, site_file, install, group, name, said):
    install(group, "def plugin(plan): return []", name)
    result = cli("build", site_file(SITE))
    assert (result.code, said in words(result.err)) == (2, True)


def test_a_catalog_cannot_replace_a_built_in_entry(cli, site_file, install, tmp_path):
    (tmp_path / "site-packages/server").mkdir()
    (tmp_path / "site-packages/server/hgx-b300.yaml").write_text("kind: server")
    install("catalogs", "def plugin(): return pathlib.Path(__file__).parent")
    result = cli("plan", site_file(SITE))
    assert (result.code, "'hgx-b300', which exists already" in words(result.err)) == (2, True)


@pytest.mark.parametrize(
    ("package", "said"),
    [("no-such-package", "is not installed"), ("pytest", "has no output, check or catalog")],
)
def test_a_package_without_plugins_is_named(cli, site_file, package, said):
    result = cli("plan", site_file(f"plugins: [{package}]"))
    assert (result.code, said in words(result.err)) == (2, True)
