"""The bill as a buyer uses it: order numbers, licences, shares and growth steps."""

import csv
import io
import json
import re
from collections import Counter

import pytest

from aifactory_iac import load_site, plan_site
from aifactory_iac.catalog import Architecture, builtin_ids
from aifactory_iac.common.errors import InputError
from aifactory_iac.review.bill import SHARED, bill_by_group, bill_of, more_in
from tests.support.sites import ROOT, plan

MIXED = {
    "architecture": "gb300-nvl72",
    "units": 1,
    "group": "train",
    "compute": [
        {"name": "infer", "architecture": "hgx-b300", "nodes": 5},
        {"name": "old", "architecture": "superpod-h100", "nodes": 3},
        {"name": "next", "architecture": "superpod-rubin-nvl8", "nodes": 2},
        {"name": "prep", "architecture": "cpu", "nodes": 3},
    ],
}


def by_part(lines):
    return {line.part: line for line in lines}


def totals(lines, column="quantity"):
    counts = Counter()
    for line in lines:
        counts[line.part] += getattr(line, column)
    return +counts


@pytest.mark.parametrize(
    "keys",
    [{"architecture": name} for name in builtin_ids(Architecture)] + [{"east_west": {"planes": 4}}],
    ids=lambda keys: keys.get("architecture", "four-planes"),
)
def test_every_line_has_a_sourced_number_or_a_choice_and_every_link_its_parts(keys):
    planned = plan(nodes=3, **keys)
    for line in bill_of(planned):
        assert bool(line.order_number) != bool(line.choose)
        assert not line.order_number or line.source.startswith(("published: ", "second-hand: "))
        assert not re.search("not in the parts catalog|made to length", line.description)
    for cable in planned.cables:
        run = planned.cabling.run_of(cable)
        ends = [end.transceiver for end in (run.a, run.b) if end.transceiver]
        modules = [planned.cabling.parts_list.transceivers[end.part] for end in ends]
        # Only 200G lanes fit 800G into one socket, and they do not talk to 100G lanes.
        fast = {(m.ethernet | m.infiniband).get(800) == m.sockets for m in modules}
        assert len(fast) <= 1, cable.label


@pytest.mark.parametrize(
    ("bill", "part", "number", "choose"),
    [
        ({}, "SN2201", "", "920-9N110-00F1-0C0 for P2C, 920-9N110-00R1-0C0 for C2P."),
        ({"airflow": "C2P"}, "SN2201", "920-9N110-00R1-0C0", ""),
        ({}, "DGX-B200", "", "The term (bill.support_years): DGXB-G1440+P1CMI36 for 3 years."),
        ({"support_years": 3}, "DGX-B200", "DGXB-G1440+P1CMI36", ""),
        ({"support_years": 5}, "DGX-B200", "", "The number for 5 years."),
        ({}, "UFM", "920-9B020-00RA-0D0", ""),
        ({}, "UFM-Enterprise", "", "The term (bill.support_years)."),
        ({"support_years": 5}, "server-support", "", "Ask for 5 years."),
        ({}, "CAT6-005M", "", "The maker."),
    ],
)
def test_the_site_file_settles_a_choice(bill, part, number, choose):
    line = by_part(bill_of(plan("superpod-b200", nodes=3, bill=bill)))[part]
    assert line.order_number == number
    assert choose in line.choose


def test_a_server_is_asked_for_with_its_adapters():
    line = by_part(bill_of(plan("rtx-pro-2-8-5-400", nodes=1)))["RTX-PRO-2-8-5-400"]
    assert line.choose == "The maker and the model, with 4 ConnectX-8 and 1 B3220."
    assert line.note == "Figures that are our choice: height, power, weight."


def test_a_length_that_no_source_lists_gets_no_number():
    lines = by_part(bill_of(plan("gb300-nvl72", units=2)))
    assert lines["MFP7E20-N005"].order_number == "MFP7E20-N005"
    assert lines["MFP7E20-N007"].order_number == ""
    assert lines["MFP7E20-N007"].choose.endswith("or MFP7E20-N010.")


def test_what_comes_in_a_rack_is_not_ordered_twice():
    lines = by_part(bill_of(plan("superpod-gb200", nodes=36, bill={"support_years": 3})))
    for part in ("DGX-GB200-tray", "nvlink-switch-tray", "power-shelf"):
        assert (lines[part].quantity > 0, lines[part].to_order) == (True, 0)
    assert lines["SN2201"].quantity - lines["SN2201"].to_order == 4
    assert lines["compute-rack-48U"][5:7] == (2, "DGXG-0072F+P1CMI36")


def test_a_second_hand_design_is_named_on_its_quantities():
    def noted(architecture):
        lines = bill_of(plan(architecture, nodes=3))
        return {line.part for line in lines if "whose design is second-hand" in line.note}

    assert {"Q3400", "MMS4A00-XM"} <= noted("superpod-gb300")
    assert noted("superpod-b300-quantum") == set()


def test_licences_follow_the_devices_that_need_them():
    planned = plan(**MIXED)
    lines = [line for line in bill_of(planned) if line.category in ("licence", "support")]
    ethernet = Counter(switch.model for switch in planned.ethernet_switches)
    servers = sum(device.role.is_server for device in planned.devices)
    assert {line.part: (line.quantity, line.to_order) for line in lines} == {
        "AI-Enterprise": (72 + 8 * (5 + 3 + 2), 72 + 8 * (5 + 2)),
        "Mission-Control": (72 + 16, 72 + 16),
        "UFM-Enterprise": (3 + 2, 3 + 2),
        "Cumulus-Linux": (ethernet.total(), ethernet["SN5600"]),
        "Ethernet-switch-support": (ethernet.total(),) * 2,
        "InfiniBand-switch-support": (len(planned.switches) - ethernet.total(),) * 2,
        "server-support": (servers, servers - 3 - 2),
    }
    assert "AI-Enterprise" not in by_part(bill_of(plan(nodes=1, bill={"without": "AI-Enterprise"})))


def test_the_shares_add_up_to_the_whole():
    planned = plan(**MIXED, bill={"spares": {"transceiver": 3, "fibre": 7, "switch": 10}})
    shares = bill_by_group(planned)
    assert list(shares) == ["train", "infer", "old", "next", "prep", SHARED]
    every = [line for lines in shares.values() for line in lines]
    for column in ("quantity", "spares", "to_order"):
        assert totals(every, column) == totals(bill_of(planned), column) != {}
    assert by_part(shares["old"])["UFM (old)"].order_number == "920-9B020-00RA-0D0"
    assert by_part(shares["next"])["UFM (next)"].order_number == "920-9B020-00RI-0D0"
    infer = by_part(shares["infer"])
    assert infer["HGX-B300"].quantity == 5
    assert infer["MMA4Z00-NS-FLT"].quantity - infer["MMA4Z00-NS-FLT"].spares == 5 * 8
    assert {"support-server", "edge-router"} <= set(totals(shares[SHARED]))
    assert not {"HGX-B300", "AI-Enterprise", "QM9700"} & set(totals(shares[SHARED]))


def test_a_part_has_one_line_whatever_forms_the_groups_need():
    lines = bill_of(plan(**MIXED))
    assert len(by_part(lines)) == len(lines)
    assert "delivered whole" in by_part(lines)["compute-rack-48U (train)"].description


def test_a_group_that_renames_the_racks_of_another_does_not_buy_them_again():
    new = plan(nodes=1, compute=[{"name": "prep", "architecture": "cpu", "nodes": 1}])
    buy = totals(more_in(new, than=plan(nodes=1)))
    assert {p: n for p, n in buy.items() if "compute-rack" in p} == {"compute-rack-48U (prep)": 1}


def test_a_liquid_cooled_switch_is_ordered_with_flat_transceivers():
    planned = plan("superpod-vera-rubin", nodes=1)
    lines = by_part(bill_of(planned))
    assert lines["SN6600"].order_number == "920-9N62F-00LI-GC1"
    assert lines["MMS4B10-XM"].order_number == "980-9IAJ0-00XM00"
    assert {s.chassis.height_u for s in planned.switches if s.model == "SN6600"} == {2}


def test_no_switch_of_the_2026_superpods_is_at_its_end_of_life():
    for name in ("superpod-gb300", "superpod-rubin-nvl8", "superpod-vera-rubin"):
        assert not any("end of life" in line.note for line in bill_of(plan(name, nodes=3)))


def test_a_step_uses_what_is_freed_but_not_what_leaves_with_a_rack_or_a_switch():
    old, new = plan("gb300-nvl72", units=1), plan(units=6, switch="sn5610")
    buy, had, needs = by_part(more_in(new, than=old)), totals(bill_of(old)), totals(bill_of(new))
    assert buy["MMA4Z00-NS-FLT"].quantity == 6 * 4 * 8 - 72
    assert buy["AI-Enterprise"].quantity == 6 * 4 * 8 - 72
    assert buy["SN2201"].to_order == needs["SN2201"] - (had["SN2201"] - 2)
    assert buy["Cumulus-Linux"].to_order == needs["SN5610"]
    assert buy["compute-rack-48U"].to_order == 6


def test_a_choice_or_a_rack_limit_alone_buys_nothing():
    new = plan(units=1, bill={"airflow": "p2c"}, racks={"compute": {"power_kw": 61}})
    assert more_in(new, than=plan(units=1)) == ()


def test_a_step_from_the_lock_is_the_same_in_every_form(cli, site_file):
    assert cli("lock", site_file("grow_to: 2\n", size="units: 1")).code == 0
    assert cli("bill", "site.yaml", "--since-lock").out == "Nothing to order.\n"
    site = site_file("grow_to: 2\n", size="units: 2")
    lines = json.loads(cli("bill", site, "--since-lock", "--json").out)["lines"]
    assert {line["part"]: line["to_order"] for line in lines}["HGX-B300"] == 4
    assert json.loads(cli("diff", site, "--json").out)["buy"] == lines
    rows = csv.DictReader(io.StringIO(cli("bill", site, "--since-lock", "--csv").out))
    assert list(rows) == [{key: str(value) for key, value in line.items()} for line in lines]
    for command in (("diff", site), ("bill", site, "--since-lock")):
        assert re.search(r"32 +32 .*MMA4Z00-NS-FLT +980-9I51A-00NS00", cli(*command).out)


def test_the_command_prints_what_build_writes(cli, site_file, tmp_path):
    site = site_file(size="units: 1")
    assert cli("build", site).code == 0
    assert cli("bill", site, "--csv").out == (tmp_path / "generated/plan/bom.csv").read_text()
    own, shared = (
        cli("bill", site, "--csv", o).out.splitlines() for o in ("--group=main", "--shared")
    )
    assert (tmp_path / "generated/plan/bom-by-group.csv").read_text().splitlines() == [
        f"group,{own[0]}",
        *(f"main,{row}" for row in own[1:]),
        *(f",{row}" for row in shared[1:]),
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--group", "mian"], "Did you mean 'main'?"),
        (["--csv", "--json"], "--csv and --json cannot be used together"),
        (["--shared", "--since-lock"], "--shared and --since-lock cannot be used together"),
        (["--since-lock"], "this site has no lock"),
    ],
)
def test_bad_options_get_one_error(cli, site_file, options, message):
    result = cli("bill", site_file(size="units: 1"), *options)
    assert (result.code, result.out, len(result.err.splitlines())) == (2, "", 2)
    assert message in result.err


def test_own_numbers_do_not_borrow_our_sources(site_file, tmp_path):
    example = re.findall(r"(?s)```yaml\n(.*?)```", (ROOT / "docs/bill.md").read_text())[0]
    (tmp_path / "acme.yaml").write_text(
        example + "transceivers: {MMA4Z00-NS: {order_number: X1}}\n"
    )
    site = site_file("bill: {parts: acme}\n", size="units: 1")
    lines = by_part(bill_of(plan_site(load_site(tmp_path / site))))
    assert lines["HGX-B300"][6:9] == ("ACME-8X-B300", "", "published: Acme's quote 1234")
    assert lines["MMA4Z00-NS"][6:9] == ("X1", "", "the parts list acme")
    assert lines["MMA4Z00-NS-FLT"].source.startswith("published: DGX SuperPOD")
    assert lines["Scheduler-support"].to_order == 4
    assert lines["server-support"].quantity - lines["server-support"].to_order == 4


def with_parts(site_file, tmp_path, text):
    (tmp_path / "acme.yaml").write_text(f"kind: parts-list\nextends: linkx\n{text}\n")
    return plan_site(load_site(tmp_path / site_file("bill: {parts: acme}\n", size="nodes: 1")))


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("equipment: {HGX-B300: {includes: [server-suport]}}", "server-support"),
        ("equipment: {HGX-B30: {order_number: X1}}", "HGX-B300"),
        ("equipment: {sn5600: {order_number: X1}}", "SN5600"),
        ("licences: {Scheduler: {roles: [nodes]}}", "node"),
    ],
)
def test_a_misspelt_name_does_not_change_the_order(site_file, tmp_path, text, meant):
    with pytest.raises(InputError, match=rf"(?s)acme.yaml:3.*Did you mean '{meant}'"):
        with_parts(site_file, tmp_path, text)


def test_entries_of_the_parts_list_can_be_removed(site_file, tmp_path):
    text = "licences: {server-support: null}\nequipment: {SN5600: null}"
    lines = by_part(bill_of(with_parts(site_file, tmp_path, text)))
    assert "server-support" not in lines
    assert lines["SN5600"].choose == "Its order number, which the parts list lacks."


@pytest.mark.parametrize("name", ["superpod-h100", "superpod-h200", "superpod-vera-rubin"])
def test_a_term_that_the_site_gives_is_not_asked_for_again(name):
    lines = bill_of(plan(name, nodes=3, bill={"support_years": 3}))
    assert [line.part for line in lines if re.search(r"\bterm\b", line.choose)] == []


def test_a_disagreement_of_sources_is_on_the_lines_that_it_concerns():
    doubted = {line.part for line in bill_of(plan(**MIXED)) if "disagree" in line.note}
    assert doubted == {"UFM (next)", "DGX-Rubin-NVL8"}


@pytest.mark.parametrize("name", ["superpod-h100", "basepod"])
def test_100g_links_of_an_sn4600c_are_active_optical_cables(name):
    planned = plan(name, units=1)
    runs = [(c, planned.cabling.run_of(c)) for c in planned.cables if c.gbps == 100]
    for cable, run in runs:
        is_active = cable.purpose != "uplink" and run.route_m <= 30
        assert (run.medium == "active-optical") == is_active
        assert len(run.parts) == (1 if is_active else 3)
        assert run.length_m >= run.route_m
    on_links = Counter(part.part for _, run in runs for part in run.parts)
    lines = by_part(bill_of(planned))
    assert {part: lines[part].quantity for part in on_links} == on_links
    assert lines["MFA1A00-C010"].order_number == "980-9I13N-00C010"


@pytest.mark.parametrize(("freed_kw", "bought"), [(30, 1), (60, 0), (90, 0)])
def test_a_freed_rack_serves_only_where_its_limits_are_enough(freed_kw, bought):
    def with_group(name, kw):
        group = {"name": name, "architecture": "cpu", "nodes": 1}
        return plan(nodes=1, compute=[group | {"racks": {"compute": {"power_kw": kw}}}])

    buy = more_in(with_group("new", 60), than=with_group("old", freed_kw))
    assert sum(line.to_order for line in buy if "compute-rack" in line.part) == bought


@pytest.mark.parametrize(
    ("text", "part", "choose"),
    [
        ("equipment: {SN5600: {choose: The reseller.}}", "SN5600", "The reseller."),
        ("equipment: {SN2201: {choose: The reseller.}}", "SN2201", "The reseller."),
        ("equipment: {SN5600: {by_airflow: {p2c: X1}}}", "SN5600", "X1 for P2C."),
        ("transceivers: {MMA4Z00-NS: {choose: The maker.}}", "MMA4Z00-NS", "The maker."),
        ("licences: {AI-Enterprise: {by_years: {5: X5}}}", "AI-Enterprise", "3 years, X5 for"),
    ],
)
def test_an_own_way_to_order_wins_over_the_inherited(site_file, tmp_path, text, part, choose):
    line = by_part(bill_of(with_parts(site_file, tmp_path, text)))[part]
    assert line.order_number == ""
    assert choose in line.choose


def test_two_ways_to_order_one_thing_are_refused(site_file, tmp_path):
    with pytest.raises(InputError, match=r"acme.yaml:3.*`order_number` says already"):
        with_parts(site_file, tmp_path, "equipment: {SN5600: {order_number: X1, choose: It.}}")


def test_a_list_may_have_the_models_of_other_sites(site_file, tmp_path):
    others = "HGX-B200: {order_number: X2}, Acme G8: {order_number: X3}, network-rack-42U: {}"
    lines = by_part(bill_of(with_parts(site_file, tmp_path, f"equipment: {{{others}}}")))
    assert lines["HGX-B300"].order_number == ""


@pytest.mark.parametrize(
    ("key", "kind"), [("bill: {parts: acme}", "parts-list"), ("switch: acme", "switch")]
)
def test_an_empty_catalog_file_is_told_how_to_start(cli, site_file, tmp_path, key, kind):
    (tmp_path / "acme.yaml").write_text("")
    result = cli("plan", site_file(f"{key}\n"))
    assert result.code == 2
    assert f"Start the file with `kind: {kind}`." in result.err


def test_list_and_the_bill_judge_a_design_alike(cli):
    designs = {row["id"]: row["design"] for row in json.loads(cli("list", "--json").out)}
    assert designs["superpod-h200"] == "derived"
    for name in ("basepod", "superpod-h200", "superpod-gb300", "hgx-b300"):
        notes = " ".join(line.note for line in bill_of(plan(name, nodes=2)))
        said = set(re.findall(r"whose design is ([^.]+)", notes))
        assert said == {designs[name].replace("our-", "our ")} - {"published", "derived"}
