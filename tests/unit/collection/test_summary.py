"""The summary's grouping and wording, and the command that it ends with."""

import itertools
import re
import stat
import subprocess

import pytest
from ansible_collections.aifactory.iac.plugins.plugin_utils.next_step import Command, next_step
from ansible_collections.aifactory.iac.plugins.plugin_utils.run_progress import RunProgress
from ansible_collections.aifactory.iac.plugins.plugin_utils.run_results import CONSENT, RunResults
from hypothesis import given
from hypothesis import strategies as st

from aifactory_iac import switch_config
from aifactory_iac.common.errors import DeviceError
from aifactory_iac.drivers.consent import ConsentError, RefusalError, as_one, word_for
from aifactory_iac.drivers.host_ranges import host_ranges
from aifactory_iac.drivers.nvue.commands import commands
from aifactory_iac.drivers.polling import UnreachableError
from aifactory_iac.drivers.run_log import RunLog
from aifactory_iac.drivers.run_summary import COLUMNS, ROWS, Kind, Remark, Summary
from tests.support.labs import written

NUMBERS = st.sampled_from(["", "1", "2", "9", "10", "09", "011"])
NAMES = st.builds("{}{}-n{}".format, st.sampled_from("ab"), NUMBERS, NUMBERS)


def expanded(text):
    for own in text.split(", "):
        parts = re.split(r"\[(.*?)\]", own)
        choices = [numbers(part) if n % 2 else [part] for n, part in enumerate(parts)]
        yield from map("".join, itertools.product(*choices))


def numbers(spans):
    ends = [(span.split("-")[0], span.split("-")[-1]) for span in spans.split(",")]
    return [str(n).zfill(len(a)) for a, b in ends for n in range(int(a), int(b) + 1)]


@given(st.sets(NAMES, min_size=1, max_size=30))
def test_host_ranges_stand_for_exactly_their_names(names):
    assert sorted(expanded(host_ranges(names, 10_000))) == sorted(names)


@given(st.sets(NAMES, min_size=1, max_size=30), st.integers(8, 40))
def test_the_names_that_find_no_room_are_counted(names, width):
    shown, _, more = host_ranges(names, width).partition(" and ")
    assert len(shown) <= width
    assert set(expanded(shown)) <= names
    assert len(list(expanded(shown))) + int(more.removesuffix(" more") or 0) == len(names)


def test_every_number_of_a_name_becomes_a_range():
    names = [f"t-u{unit:03}-n{node:02}" for unit in range(1, 301) for node in range(1, 5)]
    assert host_ranges(names, 70) == "t-u[001-300]-n[01-04]"
    assert host_ranges(names[1:], 70) == "t-u001-n[02-04], t-u[002-300]-n[01-04]"


def test_new_switches_that_differ_only_in_names_addresses_and_ports_share_a_line(tmp_path):
    plan, summary = written(tmp_path, {"architecture": "hgx-b300", "units": 8}), Summary(check=True)
    for switch in plan.ethernet_switches:
        if "-ew" in switch.name:
            config = switch_config(plan, switch.name)[1]["set"]
            summary.changed(switch.name, commands({}, config, config))
    assert [line.split(":")[0] for line in summary.lines()[3:]] == [
        "  t-ew[1-2]-p01-leaf[01-04] (8)",
        "  t-ew[1-2]-p01-spine[01-02] (4)",
    ]


def test_another_value_is_another_change():
    summary = Summary(check=False)
    for n, mtu in enumerate([9000, 9000, 1500], 1):
        summary.changed(f"leaf{n}", [f"nv set interface swp{n + p} link mtu {mtu}" for p in (0, 9)])
    summary.saw("leaf4")
    assert summary.lines() == [
        "Ran on 4 devices: 3 changed, 1 unchanged.",
        "",
        "Changed:",
        "  leaf[1-2] (2): nv set interface * link mtu 9000 (2 lines each)",
        "  leaf3: nv set interface * link mtu 1500 (2 lines)",
    ]


def test_faults_are_grouped_by_their_causes():
    summary = Summary(check=True)
    for n in (1, 2):
        word = word_for(f"a{n}", "hand-made", [str(n)])
        for error in (
            ConsentError(f"a{n}", f"{'these ' * n}would be lost", "If they may,", word),
            UnreachableError(f"b{n}", f"no answer from 10.0.0.{n}:8765", "Check its power."),
            DeviceError(f"c{n}", f"it answered HTTP {n + 399}", "See its log."),
        ):
            summary.changed(error.device, ["nv set system contact noc"])
            summary.remark(Remark.of(error))
    headline, *lines = summary.lines()
    assert headline == "Dry run on 6 devices: 2 refused, 2 failed, 2 unreachable."
    starts = [line.split(":")[0].strip() for line in lines if re.match(r"(  )?\S", line)]
    assert starts == ["Refused", "a[1-2] (2)", "Failed", "c1", "c2", "Unreachable", "b[1-2] (2)"]


def test_it_fits_a_screen_and_counts_what_it_leaves_out():
    summary = Summary(check=False)
    for n, kind in itertools.product(range(300), Kind):
        device = f"{kind}-{'x' * (n % 120)}{n}"
        summary.changed(device, [f"nv set system contact {n}"])
        summary.remark(Remark(device, kind, f"cause {n} " + "word " * 400))
    lines = summary.lines()
    assert len(lines) <= ROWS
    assert max(map(len, lines)) <= COLUMNS
    for heading in ("Refused:", "Failed:", "Unreachable:", "Disruptive:"):
        section = list(itertools.takewhile(bool, lines[lines.index(heading) + 1 :]))
        left = 300 - sum(bool(re.match(r"  \S", line)) for line in section[:-1])
        assert section[-1] == f"  and {left} more, on {left} devices (see the details)"
    assert sum(": cause " in line for line in summary.in_full()) == 300 * len(Kind)


def test_a_devices_text_cannot_steer_a_terminal(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    text, summary, log = "a\x1b[2Jb\x9b\u202e\r\nNext:", Summary(check=False), RunLog("x")
    summary.changed(text, [text])
    summary.remark(Remark(text, Kind.FAILED, text))
    log.write([text])
    log.close()
    lines = [*summary.lines(), *summary.in_full(), log.path.read_text().removesuffix("\n")]
    assert all(line.isprintable() for line in lines)
    assert "a\\x1b[2Jb" in lines[-1]


def test_logs_are_private_out_of_git_and_do_not_pile_up(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    for _ in range(102):
        log = RunLog("switches")
        assert log.close() == f"Details: {log.path}"
    assert stat.S_IMODE(log.path.stat().st_mode) == 0o600
    assert len(list(log.path.parent.glob("*.log"))) == 100
    assert subprocess.check_output(["git", "status", "--porcelain"], cwd=tmp_path) == b""


def test_a_home_that_cannot_be_written_does_not_stop_a_run(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "file"))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    log = RunLog("switches")
    log.close()
    assert log.path.parent == tmp_path


def test_the_words_of_joined_refusals_are_found_in_their_text():
    refusals = [ConsentError("a", "cause", "If so,", word) for word in ("a:x-1", "way-out:1.2.3.4")]
    joined = as_one(refusals)
    assert CONSENT.findall(str(joined)) == [(word, "switch_allow") for word in joined.words]
    assert len(joined.words) == 2
    assert as_one([*refusals, RefusalError("a", "cause", "No.")]).words == ()


@pytest.mark.parametrize(
    ("typed", "printed"),
    [
        (["-CD", "-e", "switch_tls=pin-new"], "-e switch_tls=pin-new"),
        (["--check", "-l", "a b*", "-e@vault.yml", "-bC"], "-l 'a b*' -e @vault.yml -b"),
        (["--private-key=id", "--diff"], "--private-key=id"),
        (["-e", "switch_password=s3cret"], "-e (switch_password as before)"),
        (['--extra-vars={"bmc_accounts": ["s3cret"]}'], "-e (bmc_accounts as before)"),
        (["-e", "{mine: s3cret}"], "-e (the same as before)"),
        (["-be", "switch_password=s3cret"], "-be (the same as before)"),
        (["--extra=switch_password=s3cret"], "(the same as before)"),
    ],
)
def test_the_next_command_keeps_the_options_and_drops_the_secrets(typed, printed):
    assert str(Command(typed, "switches", {}).applying()) == f"ansible-playbook {printed}"


@pytest.mark.parametrize(("given", "stays"), [({}, False), ({"switch_config": "old.yaml"}, True)])
def test_a_backup_is_offered_to_no_other_switch(given, stays):
    results = RunResults(check=False)
    results.summary.changed("leaf01", ["nv set system contact me"])
    command = Command(["aifactory.iac.switches", "-l", "leaf01"], "switches", given)
    _, advice = next_step(results, command, has_failed=False)
    assert ("-l leaf01" in advice) == stays


def test_a_long_task_says_what_it_waits_for_at_least_every_minute():
    said, now = [], [0]
    progress = RunProgress(said.append, check=False, clock=lambda: now[0])
    progress.play("Update")
    progress.planned([["a1", "a2"], ["a3"]])
    progress.task("Install rack 1", "aifactory.iac.bmc_firmware")
    progress.started("a1")
    progress.started("a2")
    progress.ended("a1", "changed")
    for now[0] in range(260):
        progress.report_if_due()
    progress.stop()
    times = ["5 s", "10 s", "20 s", "40 s", "80 s", "2 min", "3 min"]
    assert said == [
        "Update",
        *(f"  [1/2] Install rack 1: {time}, 1 done, waiting for a2" for time in times),
        "  [1/2] Install rack 1: changed a1",
    ]


def test_a_task_for_all_hosts_counts_those_that_it_has_finished():
    said, now = [], [0]
    progress = RunProgress(said.append, check=True, clock=lambda: now[0])
    progress.task("Compare", "aifactory.iac.nvue_survey")
    progress.follow(["a1", "a2", "a3"], lambda: {"a1", "a3"})
    now[0] = 5
    progress.report_if_due()
    progress.stop()
    assert said == ["  Compare: 5 s, 2 done, waiting for a2"]
