import gc
import os
import sys
from functools import partial
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

from aifactory_iac.cli import main
from tests.support.bmcs import serving
from tests.support.outside import require
from tests.support.redfish_trees import captured_tree, own_tree
from tests.support.sites import ROOT

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
    max_examples=int(os.environ.get("AIFACTORY_EXAMPLES", "75")),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """Other people's test data, kept beside the checkout."""
    folder = ROOT.parent / "shared"
    require(folder.is_dir(), "the outside test data is not in ../shared")
    return folder


@pytest.fixture(params=["own", "captured"])
def trees(request):
    """Gives a Redfish tree by name: first our own, and then the one of a real machine."""
    if request.param == "own":
        return own_tree
    return partial(captured_tree, request.getfixturevalue("shared"))


@pytest.fixture
def serve(trees, tmp_path):
    """Serves a factory-new BMC with the tree of this name."""
    with serving(trees, tmp_path) as serve:
        yield serve


class Result(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Runs the command in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["aifactory", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        gc.enable()
        return Result(stopped.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def site_file(tmp_path):
    """Writes `site.yaml`: the four lines of a small site, then `more`."""

    def write(more="", architecture="hgx-b300", size="units: 2"):
        text = f"format: 1\nname: fra1\narchitecture: {architecture}\n{size}\n{more}"
        (tmp_path / "site.yaml").write_text(text)
        return Path("site.yaml")

    return write
