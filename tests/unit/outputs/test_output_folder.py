"""The output folder is always one whole build, and keeps what the user put there."""

import itertools
import os
import resource
import signal
import subprocess
import sys
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import pytest

from aifactory_iac.common import staging
from aifactory_iac.common.errors import InputError
from aifactory_iac.outputs.folder import user_files
from aifactory_iac.outputs.folder.workers import in_parts
from tests.support.sites import contents


@pytest.fixture
def out(cli, site_file, tmp_path):
    assert cli("build", site_file(size="units: 5")).code == 0
    return tmp_path / "generated"


def test_check_says_what_is_stale_and_writes_nothing(cli, site_file, out):
    assert cli("build", "site.yaml", "--check").code == 0
    before = contents(out)
    result = cli("build", site_file(size="units: 4"), "--check")
    assert result.code == 1
    assert "write ansible/inventory/pod01.yml" in result.err
    assert "remove switches/fra1-ew1-p01-leaf03.yaml" in result.err
    assert contents(out) == before


@pytest.mark.parametrize("harm", [Path.unlink, lambda file: file.write_text("edited")])
def test_check_sees_a_changed_file_and_build_repairs_it(cli, out, harm):
    before = contents(out)
    harm(out / "switches/fra1-ns-p01-leaf01.yaml")
    assert cli("build", "site.yaml", "--check").code == 1
    assert "1 file written" in cli("build", "site.yaml").err
    assert contents(out) == before


def test_check_of_a_missing_folder(cli, site_file, tmp_path):
    assert cli("build", site_file(), "--check", "--out", "a/b").code == 1
    assert not (tmp_path / "a").exists()


def test_a_rebuild_rewrites_only_what_changed(cli, site_file, out):
    def inodes():
        return {path: (out / path).stat().st_ino for path in contents(out)}

    before = inodes()
    cli("build", site_file("bmcs: {nodes: {bios: {EGM: true}}}\n", size="units: 5"))
    changed = [path for path, inode in inodes().items() if before[path] != inode]
    assert changed == ["ansible/inventory/group_vars/all/00-aifactory.yml"]


def test_stale_files_go_and_the_users_stay(cli, site_file, out):
    (out / "switches/notes.yaml").write_text("mine")
    (out / "empty").mkdir(mode=0o700)
    (out / "link").symlink_to("nowhere")
    assert cli("build", site_file(size="units: 1")).code == 0
    assert not (out / "switches/fra1-ew1-p01-spine01.yaml").exists()
    assert (out / "switches/notes.yaml").read_text() == "mine"
    assert (out / "empty").stat().st_mode & 0o777 == 0o700
    assert (out / "link").readlink() == Path("nowhere")
    assert cli("build", "site.yaml", "--check").code == 0


@pytest.mark.parametrize("mine", ["plan/README.md", "switches"])
def test_a_users_file_in_the_way_is_not_replaced(cli, site_file, tmp_path, mine):
    (tmp_path / "docs/plan").mkdir(parents=True)
    (tmp_path / "docs" / mine).write_text("mine")
    result = cli("build", site_file(), "--out", "docs")
    assert result.code == 2
    assert result.err.startswith(f"docs/{mine}: aifactory did not write this")
    assert contents(tmp_path / "docs") == {mine: b"mine"}


@pytest.mark.parametrize("folder", [".", "..", "site.yaml", "site.yaml/below"])
def test_a_folder_that_cannot_be_replaced(cli, site_file, tmp_path, folder):
    assert cli("build", site_file(), "--out", folder).code == 2
    assert list(contents(tmp_path)) == ["site.yaml"]


def test_a_linked_folder_stays_a_link(cli, site_file, out, tmp_path):
    (tmp_path / "current").symlink_to(out)
    assert cli("build", site_file(), "--out", "current").code == 0
    assert (tmp_path / "current").is_symlink()
    assert cli("build", "site.yaml", "--check").code == 0


def test_the_same_site_gives_the_same_bytes_anywhere(out, tmp_path):
    for seed in "12":
        command = [sys.executable, "-m", "aifactory_iac", "build", tmp_path / "site.yaml"]
        environment = os.environ | {"PYTHONHASHSEED": seed, "LC_ALL": "C", "TZ": "Asia/Tokyo"}
        subprocess.run([*command, "--out", tmp_path / seed], env=environment, cwd=out, check=True)
        assert contents(tmp_path / seed) == contents(out)
    assert not [path for path, data in contents(out).items() if str(tmp_path).encode() in data]


def test_a_write_that_fails_leaves_the_last_output(site_file, out, tmp_path):
    """The kernel refuses large files here, as it refuses any on a full disk."""
    before = contents(out)
    result = subprocess.run(
        [sys.executable, "-m", "aifactory_iac", "build", site_file(size="units: 8")],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000)),
        capture_output=True,
        text=True,
    )
    assert result.returncode == 2
    assert result.stderr.startswith("generated: cannot build here: File too large")
    assert contents(out) == before
    assert sorted(path.name for path in tmp_path.iterdir()) == ["generated", "site.yaml"]


@contextmanager
def mounted(*arguments):
    if subprocess.run(["mount", *arguments], capture_output=True).returncode:
        pytest.skip("mounting needs root")
    try:
        yield
    finally:
        subprocess.run(["umount", arguments[-1]], check=True)


def test_a_full_disk_leaves_the_last_output(cli, site_file, tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    with mounted("-t", "tmpfs", "-o", "size=1500k", "tmpfs", disk):
        assert cli("build", site_file(), "--out", "disk/out").code == 0
        before = contents(disk)
        result = cli("build", site_file(size="units: 32"), "--out", "disk/out")
        assert result.code == 2
        assert "No space left on device\n  Free some space" in result.err
        assert contents(disk) == before


@pytest.mark.parametrize("kind", ["disk", "bound folder", "bound file"])
def test_a_mount_inside_the_folder_keeps_its_files(cli, site_file, out, tmp_path, kind):
    source, point = tmp_path / "source", out / "plan/my backups"
    make = Path.touch if kind == "bound file" else Path.mkdir
    make(source)
    make(point)
    with mounted(*(("-t", "tmpfs") if kind == "disk" else ("--bind",)), source, point):
        (point if kind == "bound file" else point / "leaf01.yaml").write_text("mine")
        before = contents(out)
        result = cli("build", site_file(size="units: 1"))
        assert (result.code, contents(out)) == (2, before)
        assert result.err.startswith(f"{point}: a build cannot replace a folder with a mount point")


def save(file, text):
    """As editors do it, with a new file in the old one's place."""
    file.parent.mkdir(exist_ok=True)
    file.with_name("draft").write_text(text)
    file.with_name("draft").replace(file)


@pytest.mark.parametrize("system", ["linux", "no exchange", "no hard links", "killed"])
def test_what_is_saved_during_a_build_stays(cli, site_file, tmp_path, monkeypatch, system):
    out, swap_in = tmp_path / "generated", staging.Staging.swap_in
    cli("build", site_file(size="units: 1"))
    (out / "notes.txt").write_text("first")

    def refuse(*arguments, **options):
        raise PermissionError

    def save_and_swap(self):
        for path in ("notes.txt", "new/late.txt", "netplan/fra1-u002-n01.yaml"):
            save(out / path, "late")
        (out / "empty").mkdir()
        swap_in(self)
        if system == "killed":
            patch.setattr(staging.Staging, "tidy", lambda self: None)

    with monkeypatch.context() as patch, (out / "log.txt").open("w") as log:
        patch.setattr(staging.Staging, "swap_in", save_and_swap)
        if system == "no exchange":
            patch.setattr(staging, "_exchange", lambda one, other: False)
        if system == "no hard links":
            patch.setattr(os, "link", refuse)
        assert cli("build", site_file(size="units: 2")).code == 0
        log.write("late")
    assert "up to date" in cli("build", "site.yaml").err
    built = user_files.built_files(out)
    mine = {path: text for path, text in contents(out).items() if path not in built}
    kept = "notes.txt", "log.txt", "new/late.txt", "netplan/fra1-u002-n01.yaml.saved-1~"
    assert mine == dict.fromkeys(kept, b"late")
    assert (out / "empty").is_dir()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["generated", "site.yaml"]


def test_a_link_in_place_of_a_generated_file_is_the_users(cli, site_file, out):
    (out / "plan/README.md").unlink()
    (out / "plan/README.md").symlink_to("../../site.yaml")
    result = cli("build", "site.yaml")
    assert result.err.startswith("generated/plan/README.md: aifactory did not write this")
    assert (out / "plan/README.md").is_symlink()


@pytest.mark.parametrize("second", ["ams1.yaml", "ams1/site.yaml"])
def test_a_second_site_does_not_replace_the_first(cli, out, second):
    before = contents(out)
    save(Path(second), Path("site.yaml").read_text().replace("fra1", "ams1"))
    result = cli("build", second, "--out", "generated")
    assert (result.code, contents(out)) == (2, before)
    assert result.err.startswith("generated: this folder holds the output of the site 'fra1'")
    assert "`--out`" in result.err


def test_a_site_may_be_renamed_and_so_may_its_file(cli, site_file, tmp_path):
    cli("build", site_file(size="units: 1"))
    file = Path("site.yaml").rename("ams1.yaml")
    assert "up to date" in cli("build", file).err
    file.write_text(file.read_text().replace("fra1", "ams1"))
    assert cli("build", file).code == 0
    assert {path.name[:4] for path in (tmp_path / "generated/switches").iterdir()} == {"ams1"}


def test_a_build_does_not_replace_an_export(cli, site_file, tmp_path):
    assert cli("export", "containerlab", site_file(size="units: 1"), "--out", "lab").code == 0
    before = contents(tmp_path / "lab")
    assert "holds other output" in cli("build", "site.yaml", "--out", "lab").err
    assert contents(tmp_path / "lab") == before


def build_killed_at(step, cli):
    """Builds in a child that dies at its `step`th change to the disk. True if it got that far."""
    if child := os.fork():
        return os.WIFSIGNALED(os.waitpid(child, 0)[1])
    steps = itertools.count()

    def die(event, arguments):
        writes = event == "open" and "w" in (arguments[1] or "")
        if (writes or event in ("os.rename", "os.link", "os.rmdir")) and next(steps) == step:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(die)
    try:
        cli("build", "site.yaml")
    finally:
        os._exit(0)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize(
    "atomic",
    [True, pytest.param(False, marks=pytest.mark.thorough)],
    ids=["exchange", "two renames"],
)
def test_a_kill_at_any_step_leaves_one_whole_build(cli, site_file, tmp_path, monkeypatch, atomic):
    if not atomic:
        monkeypatch.setattr(staging, "_exchange", lambda one, other: False)
    # The time grows with the square of the number of files.
    site_file = partial(
        site_file, "support: [{name: a, count: 1, admin: true}]", "rtx-pro-2-2-1-na"
    )
    out, builds = tmp_path / "generated", []
    out.mkdir()
    (out / "mine.txt").write_text("mine")
    for size in ("nodes: 2", "nodes: 1"):
        cli("build", site_file(size=size))
        builds.append(contents(out))

    for step in itertools.count():
        site_file(size="nodes: 2")
        if not build_killed_at(step, cli):
            break
        between_renames = not atomic and not out.exists()
        assert between_renames or contents(out) in builds
        assert cli("build", site_file(size="nodes: 1")).code == 0
        assert contents(out) == builds[1]
        assert sorted(path.name for path in tmp_path.iterdir()) == ["generated", "site.yaml"]
    assert step > 20
    assert contents(out) == builds[0]


def test_a_workers_error_reaches_the_user_whole():
    def job(part):
        if part:
            raise InputError("no good", "Mend it.", file=Path("site.yaml"), line=3)

    with pytest.raises(InputError) as raised:
        in_parts(job, 2)
    assert (str(raised.value), raised.value.line) == ("site.yaml:3: no good\n  Mend it.", 3)
