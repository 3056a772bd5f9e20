"""The work order, against the tables and configs that `build` writes."""

import json
import shlex
import subprocess
from pathlib import Path

import pytest

from aifactory_iac.cli.work_order_text import Markdown
from aifactory_iac.review.bill import bill_of
from tests.support.sites import config, plan, rows, work_order

PAIRS = {
    "a pair becomes a fabric": ("hgx-b300", {"units": 2}, {"units": 9}),
    "shrinking": ("rtx-pro-2-8-5-200", {"units": 5}, {"units": 1}),
    "another pool": ("hgx-b300", {"units": 1}, {"units": 1, "pools": {"oob": "10.32.0.0/12"}}),
    "infiniband": ("superpod-b200", {"units": 1}, {"units": 2}),
}


def order_of(architecture="hgx-b300", **changes):
    return work_order(plan(architecture, units=1), plan(architecture, **{"units": 1, **changes}))


@pytest.fixture(scope="module", params=PAIRS)
def pair(request):
    architecture, *sides = PAIRS[request.param]
    old, new = (plan(architecture, **keys) for keys in sides)
    return old, new, work_order(old, new)


@pytest.mark.parametrize("table", ["devices", "cables", "addresses"])
def test_the_order_turns_the_old_table_into_the_new(pair, table):
    old, new, order = pair
    columns = [column for column in rows(old, table)[0] if column != "pod"]

    def lines(some):
        return {tuple(str(row[column] or "") for column in columns) for row in some}

    before, after, changes = lines(rows(old, table)), lines(rows(new, table)), getattr(order, table)
    assert lines(changes.added + changes.changed) == after - before
    assert lines(changes.removed + [row | row["was"] for row in changes.changed]) == before - after


def test_buying_turns_the_old_bill_into_the_new(pair):
    old, new, order = pair
    stock = {line.part: line.quantity for line in bill_of(old)}
    for sign, lines in ((1, order.buy), (-1, order.left_over)):
        for line in lines:
            stock[line["part"]] = stock.get(line["part"], 0) + sign * line["quantity"]
    assert {p: n for p, n in stock.items() if n} == {x.part: x.quantity for x in bill_of(new)}


def settings_in(tree, path=()):
    for key, value in tree.items():
        if isinstance(value, dict):
            yield (*path, key)
            yield from settings_in(value, (*path, key))
        else:
            yield (*path, key, str(value))


def test_the_commands_name_what_differs_in_each_config(pair):
    old, new, order = pair
    typed = {switch.name: list(map(shlex.split, switch.commands)) for switch in order.switches}
    for name in old.routers.keys() & new.routers.keys():
        before, after = (set(settings_in(config(side, name))) for side in (old, new))
        sets = {tuple(words[2:]) for words in typed.get(name, []) if words[1] == "set"}
        unsets = {tuple(words[2:]) for words in typed.get(name, []) if words[1] == "unset"}
        assert sets <= after - before <= {s[:n] for s in sets for n in range(len(s) + 1)}
        assert not unsets & after
        replaced = {path[:-1] for path in sets}
        for path in before - after:
            assert path[:-1] in replaced or unsets & {path[:n] for n in range(len(path) + 1)}


@pytest.mark.parametrize(
    ("architecture", "grow_to"),
    [("hgx-b300", 12), ("rtx-pro-2-8-5-200", 4), ("gb300-nvl72", 4), ("superpod-b200", 4)],
)
def test_growth_up_to_grow_to_only_adds(architecture, grow_to):
    order = work_order(*(plan(architecture, units=n, grow_to=grow_to) for n in (1, 3)))
    for changes in (order.devices, order.cables, order.addresses):
        assert changes.added
        assert changes.removed == changes.changed == []
    assert (order.disruptive, order.growth, order.rerouted) == ([], None, [])


def test_growth_past_the_layout_names_a_grow_to_that_avoids_the_moves():
    old, new = plan(units=2), plan(units=9)
    order = work_order(old, new)
    assert sum(order.growth.cables.values()) == len(order.cables.changed + order.cables.removed) > 0
    wiser = plan(units=2, grow_to=order.growth.grow_to)
    more = len(wiser.switches) - len(old.switches)
    assert f"`grow_to: 9` from the start would have avoided that, for {more} more" in (
        order.growth.message
    )
    assert work_order(wiser, new).cables.changed == []


def test_grow_to_is_not_blamed_for_what_other_settings_move():
    order = work_order(plan(units=2), plan(units=9, east_west={"planes": 1}))
    assert "other changes would still have moved" in order.growth.message


def test_links_follow_a_device_to_another_rack():
    order = order_of(racks={"compute": {"power_kw": 30}})
    moved = {row["name"] for row in order.devices.changed if "rack" in row["was"]}
    assert moved
    assert all({row["a_device"], row["b_device"]} & moved for row in order.rerouted)
    assert moved <= {row[end] for row in order.rerouted for end in ("a_device", "b_device")}


def on_leaves(settings):
    return {"nvue": {"roles": {"north-south-leaf": settings}}}


@pytest.mark.parametrize(
    ("changes", "kinds"),
    [
        ({"services": {"ntp": ["10.1.1.1"]}}, set()),
        (on_leaves({"interface": {"swp1s0": {"description": "mine"}}}), set()),
        (on_leaves({"interface": {"swp1s0": {"link": {"fec": "off"}}}}), {"reconfigured"}),
        ({"pools": {"east_west": "10.192.0.0/10"}}, {"access", "readdressed", "reconfigured"}),
        ({"as_numbers": "4210000000-4210299999"}, {"renumbered", "reconfigured"}),
        ({"cumulus": "5.17.0"}, {"upgraded"}),
        ({"maintenance": ["t-ns-p01-leaf01"]}, {"reconfigured"}),
    ],
)
def test_what_is_disruptive(changes, kinds):
    order = order_of(**changes)
    assert order.switches
    assert {disruption.kind for disruption in order.disruptive} == kinds


def test_the_three_formats(cli, site_file):
    old = site_file(size="units: 2").rename("old.yaml")
    new = site_file(size="units: 9")
    order = json.loads(cli("diff", old, new, "--json").out)
    for table in ("devices", "cables", "addresses"):
        assert list(order[table]) == ["added", "removed", "changed"]
    labels = [row["label"] for row in order["cables"]["added"]]
    short, whole = cli("diff", old, new).out, cli("diff", old, new, "--all").out
    assert f"And {len(labels) - 15:,} more" in short
    assert set(labels) <= set(whole.split())
    markdown = cli("diff", old, new, "--markdown").out
    assert f"### Cable {len(labels):,} links\n\n| label |" in markdown
    assert len(markdown) < 65_536
    assert "No part, device" in cli("diff", new, new).out
    assert cli("diff", old, new, "--json", "--markdown").code == 2


def git(*arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    subprocess.run(["git", *identity, *arguments], check=True, capture_output=True)


def commit():
    git("add", ".")
    git("commit", "--allow-empty", "-m", "Change the site")


def write_site(description):
    Path("fra 1").mkdir(exist_ok=True)
    server = f"kind: server\nextends: hgx-b300\nmodel: {description}\n"
    Path("fra 1/mine.yaml").write_text(server)
    site = "format: 1\nname: fra1\narchitecture: hgx-b300\nunits: 1\nserver: mine\n"
    Path("fra 1/site.yaml").write_text(f"{site}sheets: ../macs.csv\n")
    Path("macs.csv").write_text("device,serial\nfra1-u001-n01,S1\n")


@pytest.mark.parametrize("old", ["HEAD", "HEAD:fra 1/site.yaml", "HEAD:./fra 1/site.yaml"])
def test_a_revision_comes_with_the_files_of_its_time(cli, old):
    git("init")
    write_site("Earlier")
    commit()
    write_site("Later")
    result = cli("diff", old, "fra 1/site.yaml", "--json")
    changed = json.loads(result.out)["devices"]["changed"]
    assert [(row["was"], row["model"]) for row in changed] == [({"model": "Earlier"}, "Later")] * 4


@pytest.mark.parametrize(
    ("old", "message"),
    [
        ("old.yaml", "'old.yaml' is neither a file nor a Git revision"),
        ("HEAD:other.yaml", "HEAD:other.yaml: that revision has no such file"),
        ("HEAD:../site.yaml", "that revision has no such file"),
        ("HEAD", "HEAD:site.yaml:4: units"),
    ],
)
def test_a_bad_old_site_is_one_clear_error(cli, site_file, old, message):
    git("init")
    site_file(size="units: many")
    commit()
    result = cli("diff", old, site_file())
    assert (result.code, result.out) == (2, "")
    assert message in result.err


def test_a_users_text_stays_text_in_markdown():
    table = Markdown().table(["model"], [["<b>|[x](y) @team\n"]])
    assert table.splitlines()[2:] == [r"| \<b>\|\[x\](y) \@team\\n |"]
