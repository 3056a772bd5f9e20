"""Three tiers, forwarding tables, and the largest sites."""

import os
import pty
import subprocess
import sys
from contextlib import suppress
from dataclasses import replace

import pytest

from aifactory_iac import BrokenPlanError, InputError, build, check_plan, load_site, plan_site
from aifactory_iac.outputs import configs
from aifactory_iac.planner.capacity import fit
from aifactory_iac.site import Site
from aifactory_iac.site.resolving import resolve
from tests.support.labs import eventually
from tests.support.sites import contents, plan, switch_counts


def test_100_800_gpus_hold_every_invariant_and_fit_the_switches():
    planned = plan("gb300-nvl72", units=1400)
    assert switch_counts(planned, "east-west") == (5600, 3168, 2304)
    assert all(switch_counts(planned, network)[2] for network in ("north-south", "oob"))
    assert check_plan(planned) == []
    assert planned.warnings == (
        "gb300-nvl72 is published up to 8 units; the design for 1,400 units follows the same"
        " rules, but is no reference design",
    )
    # A plane's loopbacks, a summary for each of its leaves, and the leaf's own 36 links.
    assert planned.tiers[0].routes == 5536 + 2800 + 36


@pytest.mark.parametrize(
    ("architecture", "largest"),
    [("superpod-gb200", 16), ("superpod-b200", 256), ("gb300-nvl72", 4096)],
)
def test_where_three_tiers_end(architecture, largest):
    def size(units):
        return fit(resolve(Site(format=1, name="t", architecture=architecture, units=units)))[0]

    assert size(largest).spec.first.units == largest
    with pytest.raises(InputError, match=f"more than three tiers\n.* fits is {largest} units"):
        size(largest + 1)


@pytest.mark.parametrize("fabric", ["roce", "infiniband"])
def test_storage_goes_to_three_tiers(fabric):
    planned = plan("gb300-nvl72", units=140, storage={"fabric": fabric})
    assert switch_counts(planned, "storage")[2] > 0
    assert check_plan(planned) == []


def test_gb200_spines_serve_one_rail_of_one_unit():
    planned = plan("superpod-gb200", units=3)
    served = {}
    for cable in (c for c in planned.cables if c.rail):
        served.setdefault(cable.b_device, set()).add(
            (planned.device[cable.a_device].unit, cable.rail)
        )
    for spine in (s for s in planned.switches if (s.network, s.role) == ("east-west", "spine")):
        leaves = {c.a_device for c in planned.cables_of[spine.name] if c.b_device == spine.name}
        assert len(leaves) == 8
        assert len(set.union(*(served[leaf] for leaf in leaves))) == 1


def test_each_tiers_routes_and_neighbours():
    tiers = {tier[:2]: tier[3:6] for tier in plan(units=32).tiers}
    # 24 loopbacks and 32 summaries in a plane; a leaf also has its 64 links to nodes.
    assert tiers["east-west", "leaf"] == (24 + 32 + 64, 128, 64)
    assert tiers["east-west", "spine"] == (24 + 32, 128, 128)
    lids = {tier.routes for tier in plan("superpod-b200", units=4).tiers if tier[0] == "east-west"}
    assert lids == {1020 + 48}


def test_a_tier_past_its_switchs_limits_is_a_warning(cli, site_file, tmp_path):
    (tmp_path / "small.yaml").write_text(
        "kind: switch\nextends: sn5600\nroutes: 100\nneighbours: 127\n"
    )
    result = cli("plan", site_file("switch: small\n", size="units: 32"))
    assert result.code == 0
    assert "each east-west leaf needs up to 120 routes, but the SN5600 holds only 100" in result.err
    assert (
        "each east-west spine needs up to 128 neighbours, but the SN5600 holds only 127"
        in result.err
    )
    assert "120 of 100" in result.out


def test_two_processes_write_what_one_does(tmp_path):
    planned = plan("superpod-b200", units=2)
    assert build(planned, tmp_path / "one") == build(planned, tmp_path / "two", processes=2)
    assert contents(tmp_path / "one") == contents(tmp_path / "two")
    assert not build(planned, tmp_path / "one", processes=3, check=True)


@pytest.mark.parametrize("failure", [lambda: os._exit(9), lambda: open("/", "w")])  # noqa: PTH123, SIM115
def test_a_worker_that_fails_leaves_the_last_output(tmp_path, monkeypatch, failure):
    out, mark = tmp_path / "out", tmp_path / "mark"
    build(plan(units=1), out)
    before, parent, files = contents(out), os.getpid(), configs.switch_files
    monkeypatch.setattr(
        configs,
        "switch_files",
        lambda *a: files(*a) if os.getpid() == parent else mark.touch() or failure(),
    )
    with pytest.raises(InputError, match="cannot build here"):
        build(plan(units=2), out, processes=2, progress=lambda *_: eventually(mark.exists))
    assert contents(out) == before
    assert sorted(tmp_path.iterdir()) == [mark, out]


def test_a_broken_plan_leaves_no_file_of_any_process(tmp_path):
    sound = plan(units=1)
    with pytest.raises(BrokenPlanError):
        build(replace(sound, cables=sound.cables[1:]), tmp_path / "out", processes=2)
    assert list(tmp_path.iterdir()) == []


def test_progress_only_moves_forward(site_file, tmp_path):
    site = load_site(tmp_path / site_file())
    planning, building = [], []
    planned = plan_site(site, progress=lambda step, done: planning.append(done))
    build(planned, tmp_path / "out", progress=lambda step, done: building.append(done))
    for shares in (planning, building):
        assert len(shares) > 3
        assert shares == sorted(shares)
        assert 0 <= shares[0] < shares[-1] <= 1


def test_a_terminal_gets_a_progress_bar(site_file, tmp_path):
    site = site_file(architecture="gb300-nvl72", size="units: 500")
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "aifactory_iac", "plan", site, "--json"]
    environment = os.environ | {"TERM": "xterm", "LC_ALL": "C.UTF-8"}
    process = subprocess.Popen(
        command, cwd=tmp_path, env=environment, stdout=subprocess.PIPE, stderr=theirs
    )
    os.close(theirs)
    shown = b""
    with suppress(OSError):
        while data := os.read(ours, 4096):
            shown += data
    os.close(ours)
    assert process.communicate()[0].startswith(b"{")
    assert "━" in shown.decode()
