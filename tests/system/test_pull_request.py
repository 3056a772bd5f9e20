"""The workflow's own steps, with the real Git and `gh`, against a stand-in for GitHub."""

import shutil
import subprocess
from dataclasses import replace
from pathlib import Path
from threading import Thread

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from aifactory_iac.cli.pull_request import Comment, comment_text
from aifactory_iac.common.errors import printable
from aifactory_iac.review.work_order.switches import SwitchChange
from tests.support.github import BOT, MOST_CHARACTERS, Api, Run
from tests.support.outside import require
from tests.support.sites import ROOT, plan, work_order

SITE = Path("fra 1/site.yaml")
WORKFLOW = Path(".github/workflows/review-fra-1-site.yml")
MARK = f"<!-- aifactory work order: {SITE} -->"


def git(*arguments):
    command = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com", *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def commit(cli, more, *, build=True):
    SITE.parent.mkdir(exist_ok=True)
    SITE.write_text(f"format: 1\nname: fra1\narchitecture: rtx-pro-2-2-1-na\n{more}\n")
    if build:
        assert cli("build", SITE).code == 0
    git("add", ".")
    git("commit", "--allow-empty", "-m", "Change the site")
    return git("rev-parse", "HEAD")


@pytest.fixture
def api():
    require(shutil.which("gh"), "GitHub's `gh` is not installed")
    with Api() as server:
        Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


@pytest.fixture
def push(cli, api, tmp_path_factory):
    """Commits to the pull request's branch, and runs the workflow as GitHub would."""
    git("init", "--initial-branch=main")
    commit(cli, "units: 1")
    assert cli("workflow", SITE).code == 0
    commit(cli, "units: 1", build=False)
    git("switch", "--create", "change")

    def run(more, *, build=True, is_overtaken=False, **keys):
        head = commit(cli, more, build=build)
        api.head = "0" * 40 if is_overtaken else head
        git("switch", "--force-create", "merge", "main")
        git("merge", "--no-ff", "--no-edit", "change")
        git("switch", "change")
        folder = tmp_path_factory.mktemp("run")
        git("clone", "--depth=2", "--branch=merge", Path.cwd().as_uri(), folder / "checkout")
        return Run(WORKFLOW, folder / "checkout", folder, api, head, **keys)

    return run


def test_one_comment_follows_the_pull_request(push, api):
    # Ours comes on the second page, after a copy by a person and another workflow's comment.
    others = [api.add(login, body).copy() for login, body in [("ada", MARK), (BOT, "Hi")] * 60]
    run = push("units: 2")
    assert run.failed == []
    *_, ours = api.comments
    assert ours["body"].startswith(f"{MARK}\n\n{run.summary}\nThis is for {api.head}.")
    assert "| fra1-u002-n01 | node |" in run.summary
    assert "which `--all` lists" in run.summary
    assert "which `--all` lists" not in run.artifacts["work-order"]

    run = push("units: [", build=False)
    assert len(run.failed) == 3
    assert f"There is no work order for {api.head}." in ours["body"]
    assert api.comments == [*others, ours]


@pytest.mark.thorough
def test_the_comment_says_if_the_site_fails_its_checks(push, api):
    run = push("units: 1\nnvue: {roles: {leaf: {router: {bgp: {state: disabled}}}}}", build=False)
    assert "Post the work order" not in run.failed
    assert "Work order" in run.failed
    [comment] = api.comments
    assert "This site cannot be built" in comment["body"]
    assert "nv set router bgp state disabled" in comment["body"]


@pytest.mark.thorough
@pytest.mark.parametrize("keys", [{"source": "ada/sites"}, {"is_overtaken": True}])
def test_a_fork_or_an_older_commit_gets_only_the_summary(push, api, keys):
    run = push("units: 2", **keys)
    assert (run.failed, api.comments) == ([], [])
    assert "Work order for fra1" in run.summary


@pytest.mark.thorough
def test_a_new_site_is_said_to_be_new(push, api):
    git("switch", "main")
    git("rm", "-r", SITE.parent)
    git("commit", "-m", "Remove the site")
    git("switch", "--force-create", "change")
    assert push("units: 1").failed == []
    assert "This site is new" in api.comments[0]["body"]


def test_the_job_that_may_write_runs_nothing_of_the_pull_request():
    workflow = yaml.safe_load((ROOT / "examples/github-actions.yml").read_text())
    review, comment = workflow["jobs"].values()
    assert (workflow["permissions"], review["permissions"]) == ({}, {"contents": "read"})
    assert comment["permissions"] == {"pull-requests": "write"}
    assert not any("uses" in step for step in comment["steps"])


def test_the_workflow_needs_a_repository_and_replaces_nothing(cli, site_file):
    assert "not in a Git repository" in cli("workflow", site_file()).err
    git("init")
    assert cli("workflow", "site.yaml").code == 0
    assert "exists already" in cli("workflow", "site.yaml").err
    assert "cannot name this path" in cli("workflow", site_file().rename("${{ a }}.yaml")).err


PIECES = [*"`\\|*_[]()<>&~$!: \na", "@team", "#1", "GH-1", "https://a.b", "www.a.b", ":x:", "&#64;"]


@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join))
def test_a_users_text_stays_text_and_mentions_nobody(text):
    text, style = f"a{text}z", Comment()
    parser = MarkdownIt().enable(["table", "strikethrough"])
    for markdown in (f"- {style.text(text)}", style.table(["value"], [[text]])):
        *_, line = (token for token in parser.parse(markdown) if token.type == "inline")
        assert {piece.type for piece in line.children} <= {"text", "code_inline"}
        assert "".join(piece.content for piece in line.children) == printable(text)
        outside = " ".join(piece.content for piece in line.children if piece.type == "text")
        assert not any(active in outside for active in ("@", "#", "GH-1", "://", "www.", ":x:"))


def test_a_comment_is_cut_to_fit_and_keeps_what_is_disruptive():
    order = work_order(plan(units=2), plan(units=1))
    lines = [[f"nv set system message pre-login {letter * 20_000}"] for letter in "aéc"]
    long = replace(order, switches=[SwitchChange("leaf", own, None, False) for own in lines])
    text = comment_text("t", long, [])
    assert len(text.encode()) < MOST_CHARACTERS - 2000
    assert "### Disruptive" in text
    assert text.endswith("\n\nThe rest is too long for a comment.\n")
    assert "too long" not in comment_text("t", order, [])
