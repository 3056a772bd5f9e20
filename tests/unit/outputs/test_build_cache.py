"""A build that keeps files of the last one gives the bytes of one that keeps none."""

import random
import shutil
from dataclasses import replace
from itertools import chain
from pathlib import Path

import pytest
import yaml

from aifactory_iac import load_site, plan_site
from aifactory_iac.checks import context
from aifactory_iac.cli import building
from aifactory_iac.common.trees import merged
from aifactory_iac.outputs import cache, jobs, report
from aifactory_iac.outputs.folder import digests
from aifactory_iac.plan.memo import memos
from tests.support.sites import EXAMPLES, ROOT, nvue

LEAF = "fra1-ew1-p01-leaf01"
CONTACT = nvue("system contact=noc")


@pytest.fixture(autouse=True)
def cache_folder(monkeypatch, tmp_path):
    monkeypatch.setattr(building, "_LARGE_SITE_LINKS", 0)
    monkeypatch.setattr(digests, "_MANY_FILES", 0)
    monkeypatch.setattr(building.os, "cpu_count", lambda: 1)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def made(monkeypatch):
    """The files that were worked out, and not kept."""
    paths, files = [], jobs._files

    def noting(*arguments):
        for file in files(*arguments):
            paths.append(file.path)
            yield file

    monkeypatch.setattr(jobs, "_files", noting)
    return paths


@pytest.fixture
def build(cli, made):
    """Returns what the build worked out, once `--check` has found all of it right."""

    def run(**keys):
        site = yaml.safe_load(Path("site.yaml").read_text())
        Path("site.yaml").write_text(yaml.safe_dump(merged(site, keys), sort_keys=False))
        made.clear()
        built = cli("build", "site.yaml")
        assert built.code == 0, built.err
        own = set(made)
        checked = cli("build", "site.yaml", "--check")
        assert checked.code == 0, checked.err
        return own

    return run


@pytest.fixture
def built(site_file, build):
    site_file("layout: dedicated\n", size="units: 3")
    return build()


def test_one_switchs_setting_makes_its_config_and_the_fingerprint(built, build, monkeypatch, cli):
    assert not build()
    assert build(nvue={"switches": {LEAF.upper(): CONTACT}}) == {
        f"switches/{LEAF}.yaml",
        "ansible/inventory/group_vars/all/00-aifactory.yml",
        "report.html",
    }
    for module, slow in ((context, "broken_invariants"), (context, "Graph"), (report, "data_of")):
        monkeypatch.setattr(module, slow, lambda *_, name=slow, **__: pytest.fail(name))
    Path("site.yaml").write_text(Path("site.yaml").read_text().replace("noc", "ops"))
    Path("generated/report.html").unlink()
    assert cli("build", "site.yaml").code == 0


def test_any_other_key_makes_everything(built, build):
    assert build(services={"ntp": ["192.0.2.1"]}) == built


def test_so_does_other_code(built, build, monkeypatch):
    monkeypatch.setattr(cache, "_release", lambda: "the next")
    assert build() == built


def test_a_harmful_setting_is_still_refused(built, cli):
    with Path("site.yaml").open("a") as site:
        yaml.safe_dump({"nvue": {"switches": {LEAF: nvue("router bgp state=disabled")}}}, site)
    refused = cli("build", "site.yaml")
    assert (refused.code, LEAF in refused.err) == (1, True)


def test_a_link_that_a_setting_shuts_is_missed_by_the_flows(built, cli, cache_folder):
    shut = nvue("interface swp1s0 link state down")
    with Path("site.yaml").open("a") as site:
        yaml.safe_dump({"nvue": {"switches": {LEAF: shut}}}, site)
    refused = cli("build", "site.yaml")
    shutil.rmtree(cache_folder)
    assert (refused.code, refused) == (1, cli("build", "site.yaml"))


@pytest.mark.parametrize("harm", ["edit", "remove"])
def test_a_file_that_is_not_as_it_was_written_is_made_again(built, build, harm):
    file = Path("generated/plan/cables.csv")
    shutil.copy2(file, "before")
    file.write_text(file.read_text().replace("swp1s0", "swp9s0"))
    shutil.copystat("before", file)
    if harm == "remove":
        file.unlink()
    assert "plan/cables.csv" in build()
    assert file.read_bytes() == Path("before").read_bytes()


def test_so_is_one_that_is_edited_while_the_site_is_planned(built, build, monkeypatch):
    file = Path("generated/plan/cables.csv")
    earlier = digests.read_ahead(Path("generated"))
    monkeypatch.setattr(building, "read_ahead", lambda out: earlier)
    shutil.copy2(file, "before")
    file.write_text(file.read_text().replace("swp1s0", "swp9s0"))
    shutil.copystat("before", file)
    assert "generated/plan/cables.csv" in earlier
    assert "plan/cables.csv" in build()


@pytest.mark.parametrize("content", [b"", b"\xff\0", None])
def test_a_damaged_cache_only_costs_time(built, build, cache_folder, content):
    for entry in cache_folder.glob("*/*/*/*"):
        entry.write_bytes(entry.read_bytes()[:-3] if content is None else content)
    assert build() == built


def test_another_users_cache_is_not_read(built, build, monkeypatch):
    other = cache.os.geteuid() + 1
    monkeypatch.setattr(cache.os, "geteuid", lambda: other)
    monkeypatch.setattr(cache.pickle, "loads", None)
    assert build() == built


def test_a_cache_that_cannot_be_written_is_done_without(built, build, cache_folder):
    shutil.rmtree(cache_folder)
    cache_folder.touch()
    assert build() == built


def test_every_file_that_the_site_reads_counts(cli, build, tmp_path):
    shutil.copytree(ROOT / "inventories/own-architecture", tmp_path, dirs_exist_ok=True)
    node = plan_site(load_site("site.yaml")).nodes[0].name
    Path("sheet.csv").write_text(f"Device,Serial\n{node},A1\n")
    assert cli("lock", "site.yaml").code == 0
    everything = build(sheets=["sheet.csv"])
    for file, old, new in (
        ("sheet.csv", "A1", "B2"),
        ("acme-g8.yaml", "weight_kg: ", "weight_kg: 1.5 #"),
        ("site.lock/addresses.csv", ".11/", ".7/"),
    ):
        text = Path(file).read_text()
        assert old in text
        Path(file).write_text(text.replace(old, new, 1))
        assert build() == everything


def edits(plan):
    """Of each kind that the cache tells apart."""
    switches = plan.ethernet_switches
    first, last = switches[0].name, switches[-1].name
    port = next(c.b_port for c in plan.cables_of[first] if c.b_device == first)
    yield {"nvue": {"switches": {first: nvue(f"interface {port} description=spare")}}}
    yield {"nvue": {"switches": {last: nvue("system snmp-server state=disabled")}}}
    yield {"nvue": {"switches": {last: nvue("system aaa radius server a secret=secret:key")}}}
    yield {"nvue": {"switches": {first: nvue("system ssh-server port 2222")}}}
    yield {"nvue": {"roles": {"leaf": CONTACT}}}
    yield {"releases": {"switches": {first: "5.17.0"}}}
    yield {"releases": {"roles": {"oob": "5.16.1"}}}
    yield {"releases": {"images": "http://192.0.2.1/images"}}
    yield {"maintenance": [first]}


@pytest.mark.parametrize(
    "example",
    [
        pytest.param(file, id=file.parent.name, marks=pytest.mark.thorough)
        if file.parent.name != "rtx-pro-small"
        else pytest.param(file, id="rtx-pro-small")
        for file in EXAMPLES
    ],
)
def test_settings_come_and_go(example, build, tmp_path):
    for file in example.parent.glob("*.yaml"):
        shutil.copy(file, tmp_path)
    steps = list(edits(plan_site(load_site("site.yaml"))))
    random.Random(example.parent.name).shuffle(steps)
    assert "plan/cables.csv" in build()
    for step in (*steps, *({key: None} for key in jobs.SWITCH_SETTINGS)):
        assert "plan/cables.csv" not in build(**step)


@pytest.mark.parametrize("example", ["gb300-nvl72", "superpod-b200", "tenants"])
def test_a_job_reads_no_setting_that_it_does_not_name(example, monkeypatch):
    plan, read = plan_site(load_site(ROOT / f"inventories/{example}/site.yaml")), set()

    def noting(site, name):
        read.add(name)
        return object.__getattribute__(site, name)

    def sections(work):
        read.clear()
        work()
        return read.intersection(jobs.SWITCH_SETTINGS)

    monkeypatch.setattr(type(plan.site), "__getattribute__", noting, raising=False)

    class Memo:
        def value(self, name, work, settings):
            assert not sections(work), name
            return work()

    remembering = replace(plan)
    memos[remembering] = Memo()
    assert list(report.files(remembering))
    for number in range(sum(map(len, jobs.jobs_of(plan)))):
        # A copy has none of what other jobs worked out and left on the plan.
        named, run = (list(chain(*jobs.jobs_of(replace(plan))))[number] for _ in range(2))
        if named.name == "switches-1":
            break
        assert sections(lambda job=run: list(job.files())) <= sections(named.settings), run.name
    assert "nvue" in sections(lambda: list(run.files()))
