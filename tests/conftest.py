import gc
import os
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

from aifactory_iac.cli import main
from tests.outside import require
from tests.sites import ROOT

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
