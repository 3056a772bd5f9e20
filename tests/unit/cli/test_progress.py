"""Every command that may take long shows its progress on a terminal."""

import sys
from unittest.mock import Mock

import pytest

from aifactory_iac.cli import common


@pytest.mark.parametrize(
    ("command", "last"),
    [
        ("build site.yaml", "writing files"),
        ("check site.yaml", "proving"),
        ("diff site.yaml site.yaml", "finding what is disruptive"),
        ("bill site.yaml --since site.yaml", "proving"),
        ("lock site.yaml", "writing the lock"),
        ("verify site.yaml --lldp lldp", "comparing"),
        ("export air site.yaml", "writing files"),
        ("export containerlab site.yaml", "writing files"),
        ("export dot site.yaml", "proving"),
    ],
)
def test_the_bar_only_grows_up_to_the_last_step(cli, site_file, monkeypatch, command, last):
    folder = site_file(size="units: 1").with_name("lldp")
    folder.mkdir()
    (folder / "fra1-u001-n01.json").write_text('{"lldp": {}}')
    bar = Mock(task_ids=[0])
    monkeypatch.setattr(common, "_bar", lambda: bar)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    cli(*command.split())
    steps = [call.kwargs for call in bar.update.call_args_list]
    shares = [step["completed"] for step in steps]
    assert shares == sorted(shares)
    assert 0 <= shares[0] < shares[-1] <= 1
    assert steps[-1]["description"] == last
