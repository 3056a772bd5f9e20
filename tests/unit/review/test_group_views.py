"""What people and other tools are shown of a site of several compute groups."""

import csv
import re
from collections import Counter
from dataclasses import asdict
from ipaddress import ip_interface, ip_network

import pytest
from openpyxl import load_workbook

from aifactory_iac.cli.printing import summary_text
from aifactory_iac.drivers.netbox import Kind
from aifactory_iac.outputs import air, containerlab, handover, infiniband, netbox, readme
from aifactory_iac.outputs.ptm import topology_dot
from aifactory_iac.outputs.simulation import Simulation
from aifactory_iac.outputs.workbook import write_workbook
from aifactory_iac.review.cable_schedule import chosen_racks
from aifactory_iac.review.lookup import look_between, look_up
from aifactory_iac.review.summary import summarize
from tests.support.groups import group, keys_of
from tests.support.sites import plan, rows

GROUPS = (
    group("train", "hgx-b300", 1, east_west={"planes": 4}),
    group("infer", "hgx-b300", 1, grow_to=2),
    {"name": "old-a", "architecture": "superpod-h100", "nodes": 2},
    {"name": "old-b", "architecture": "superpod-h100", "nodes": 2},
    {"name": "prep", "architecture": "cpu", "nodes": 3},
)


@pytest.fixture(scope="module")
def site():
    return plan(**keys_of(*GROUPS), managed_elsewhere=["nodes"])


def test_the_summary_has_totals_and_each_groups_share(site):
    summary = asdict(summarize(site))
    totals = [summary[key] for key in ("architecture", "planes", "nodes", "gpus", "units", "pods")]
    assert totals == ["hgx-b300", 4, 15, 96, 5, 5]
    assert [(g["name"], g["gpus"], g["planes"], g["unit_numbers"]) for g in summary["groups"]] == [
        ("train", 32, 4, [1]),
        ("infer", 32, 2, [2]),
        ("old-a", 16, 1, [4]),
        ("old-b", 16, 1, [5]),
        ("prep", 0, 0, [6]),
    ]
    [whole] = (own for own in summary["networks"] if own["network"] == "east-west")
    parts = {own["name"]: own["east_west"] for own in summary["groups"] if own["east_west"]}
    for key in ("leaves", "spines", "server_links", "switch_links"):
        assert sum(part[key] for part in parts.values()) == whole[key]
    leaves = (row["group"] for row in rows(site, "devices") if row["role"] == "leaf")
    assert {name: part["leaves"] for name, part in parts.items()} == Counter(filter(None, leaves))


def test_the_text_names_each_fabric_and_what_is_second_hand(site):
    text = summary_text(summarize(site))
    assert "96 GPUs in 15 nodes (5 units, 5 pods), in 5 compute groups." in text
    assert re.findall(r"^east-west of (\S+)", text, re.M) == ["train", "infer", "old-a", "old-b"]
    assert "Laying out for 2 units of infer adds" in text
    assert re.search(r"second-hand figures.* DGX-H100 \(.*power_kw", text)
    (estimated,) = re.findall("Some figures for (.*) are our estimates", text)
    names = estimated.lower().split(", ")
    assert len(set(names)) == len(names)
    assert "`aifactory list ID` has the source" in text


def test_a_site_without_gpus_is_measured_by_its_nodes():
    text = summary_text(summarize(plan("cpu", nodes=3)))
    assert "3 nodes with no GPU (1 unit, 1 pod), no east-west network." in text
    assert "Gb/s a node" in text


def test_the_readme_keeps_the_fabrics_apart_and_links_to_their_files(site):
    [(_, text)] = readme.files(site)
    assert re.findall(r'\["east-west plane 1 of ([\w-]+)<br>\d+ leaves', text) == [
        *("train", "infer", "old-a", "old-b")
    ]
    folders = {file.path.rpartition("/")[0] for file in infiniband.files(site)}
    assert set(re.findall(r"\(\.\./(infiniband/.*?)\)", text)) == folders
    assert len(folders) == 2


def test_the_hand_over_has_each_groups_rails_under_names_of_their_own(site):
    _, interfaces, networks = (
        list(csv.DictReader(file.text.splitlines())) for file in handover.files(site)
    )
    prefixes = {row["name"]: ip_network(row["prefix"]) for row in networks}
    assert len(prefixes) == len(networks)
    users = set()
    for row in (row for row in interfaces if row["address"]):
        assert ip_interface(row["address"]).ip in prefixes[row["network"]]
        if row["name"].startswith("ew"):
            users.add((row["network"], site.device[row["node"]].compute))
    assert len(users) == len(dict(users))


def test_show_finds_a_group_and_no_east_west_path_out_of_it(site):
    found = look_up(site, "Old-A")
    assert (found["kind"], found["group"]["nodes"]) == ("group", 2)
    assert {row["role"] for row in found["devices"]} == {"node", "leaf", "spine", "ufm"}
    assert look_up(site, "u002-n01")["device"]["group"] == "infer"
    within, across = (
        {path["network"] for path in look_between(site, "u001-n01", other)["paths"]}
        for other in ("u001-n02", "u002-n01")
    )
    assert (within, across) == ({"east-west", "north-south"}, {"north-south"})


def test_netbox_tags_nodes_and_east_west_switches_unless_no_group_is_named(site):
    def tags(planned):
        devices = (r for r in netbox.records(planned) if r.ref.kind is Kind.DEVICE)
        return {r.ref.name: r.fields["tags"] for r in devices if r.fields["tags"]}

    members = (row for row in rows(site, "devices") if row["group"])
    assert tags(site) == {row["name"]: [f"aifactory_group_{row['group']}"] for row in members}
    assert tags(plan(units=1)) == {}
    refs = [record.ref for record in netbox.records(site)]
    assert len(set(refs)) == len(refs)


def test_the_simulators_take_nodes_of_every_group_and_no_infiniband(site):
    simulation = Simulation(site, (), 1)
    nodes = [server for server in simulation.servers if server.role == "node"]
    assert [node.compute for node in nodes] == list(site.compute_group)
    texts = [file.text for export in (air, containerlab) for file in export.files(simulation)]
    everything = "".join([*texts, topology_dot(site, site.cables)])
    for switch in site.switches:
        assert (f'"{switch.name}"' in everything) != switch.is_infiniband


def test_the_workbook_lists_every_link_and_whose_each_rack_is(site, tmp_path):
    file = tmp_path / "w.xlsx"
    assert write_workbook(site, file, chosen_racks(site, (), ()), "a4") == len(site.cables)
    headings, *racks = load_workbook(file, read_only=True)["Racks"].values
    assert headings[-1] == "Group"
    assert {row[0]: row[-1] for row in racks if row[-1]} == {n.rack: n.group for n in site.nodes}
