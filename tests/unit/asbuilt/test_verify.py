"""`aifactory verify` on LLDP."""

import json
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aifactory_iac import load_site, plan_site
from tests.support.floors import MAC, Floor, as_lldpctl, as_nvue, neighbour
from tests.support.sites import plan

LEAF, LEAF2, PLANE2 = "t-ew1-p01-leaf01", "t-ew1-p01-leaf02", "t-ew2-p01-leaf01"
OOB, BORDER = "t-oob-p01-leaf01", "t-ns-p01-leaf01"
N1, N2, N3 = "t-u001-n01", "t-u001-n02", "t-u001-n03"
FREE = "swp40s0"

pytestmark = pytest.mark.xdist_group("verify")


@cache
def small():
    return plan(units=1)


@pytest.fixture(params=[as_lldpctl, as_nvue], ids=["lldpctl", "nvue"])
def floor(request, tmp_path):
    return Floor(small(), tmp_path / "lldp", request.param)


@pytest.fixture
def nvue(tmp_path):
    return Floor(small(), tmp_path / "lldp", as_nvue)


@pytest.fixture(params=["all", "switches"])
def either(request, floor):
    """With and without the nodes' own files."""
    if request.param == "switches":
        floor.reporting = {switch.name for switch in floor.plan.switches}
    return floor


def only(floor, *devices):
    [finding] = floor.verify(*devices).findings
    return finding


def test_a_right_site_has_every_link_confirmed(either):
    verdict = either.verify()
    assert (verdict.findings, +verdict.links) == ([], {"right": len(small().cables)})


def test_a_missing_cable_is_named_with_its_label_and_racks(either):
    either.pull((N1, "ew1p1"))
    finding = only(either)
    assert finding[:6] == ("missing", "no-link", N1, "ew1p1", "gpu-u001-1", (f"{N1}:ew1p1",))
    assert (
        f"{N1} ew1p1 (rack gpu-u001-1, U1) and {LEAF} swp1s0 (rack net-p01-a01" in finding.message
    )


@pytest.mark.parametrize(
    ("one", "other", "mistake", "where"),
    [
        ((LEAF, "swp1s0"), (LEAF, "swp1s1"), "wrong port", (f"{LEAF} swp1s0", f"{LEAF} swp1s1")),
        ((N1, "ew1p1"), (N1, "ew2p1"), "wrong rail", (f"{N1} ew1p1", f"{N1} ew2p1")),
        ((N1, "ew1p1"), (N1, "ew1p2"), "wrong plane", (f"{N1} ew1p1", f"{N1} ew1p2")),
        ((N1, "ew1p1"), (N2, "ew2p1"), "wrong rail", (f"{LEAF} swp1s0", f"{LEAF2} swp1s1")),
        ((LEAF, "swp64s0"), (LEAF, "swp63s0"), "wrong port", ("swp64s0", "swp63s0")),
    ],
)
def test_two_swapped_cables_are_one_swap(either, one, other, mistake, where):
    either.swap(one, other)
    finding = only(either)
    assert (finding.kind, finding.problem, len(finding.labels)) == ("miswired", "swapped", 2)
    assert f"({mistake})" in finding.message
    assert all(port in finding.message.partition("Exchange")[2] for port in where)


@pytest.mark.parametrize(
    ("switch", "problem", "words"),
    [
        (LEAF, "wrong-port", "the right switch but the wrong port"),
        (LEAF2, "wrong-rail", "the wrong rail"),
        (PLANE2, "wrong-plane", "the wrong plane"),
        (BORDER, "wrong-switch", "the wrong switch"),
    ],
)
def test_a_moved_cable_is_told_by_where_it_went(either, switch, problem, words):
    either.move((LEAF, "swp1s0"), (switch, FREE))
    finding = only(either)
    assert finding[:4] == ("miswired", problem, N1, "ew1p1")
    assert f"is on {words}. Move it from {switch} {FREE} (" in finding.message
    assert f"to {LEAF} swp1s0 (" in finding.message


def test_a_cable_in_the_port_of_a_missing_one_gives_both(either):
    either.pull((N2, "ew1p1"))
    either.move((LEAF, "swp1s0"), (LEAF, "swp1s1"))
    assert either.found() == [
        ("miswired", "wrong-port", N1, "ew1p1"),
        ("missing", "no-link", N2, "ew1p1"),
    ]


def test_two_nodes_in_each_others_place_are_one_line(either):
    for port in list(either.hears[N1]):
        either.swap((N1, port), (N2, port))
    assert either.found() == [("miswired", "swapped-devices", N1, "")]


def test_extra_cables_are_unexpected(floor):
    floor.plug((LEAF, FREE), (PLANE2, FREE))
    floor.hears[OOB]["swp40"] = [neighbour("laptop", "en0")]
    floor.hears[N1]["docker0"] = [neighbour("container", "eth0")]
    assert floor.found() == [
        ("unexpected", "extra-link", LEAF, FREE),
        ("unexpected", "extra-link", OOB, "swp40"),
    ]


@pytest.mark.parametrize("device", [LEAF, BORDER, OOB, N1])
def test_a_dead_device_is_one_line(either, device):
    either.power_off(device, keeping=["bmc"])
    finding = only(either)
    assert finding[:4] == ("missing", "dead", device, "")
    assert len(finding.labels) > 2


def test_a_device_with_another_name_is_one_line(either):
    either.reporting.discard(N1)
    for entry in either.heard_as(N1):
        entry["name"] = "gpu-17"
    assert only(either)[:3] == ("miswired", "wrong-name", N1)


def test_a_cable_into_a_foreign_switch_is_miswired(floor):
    floor.pull((N1, "ns1"))
    floor.hears[N1]["ns1"] = [neighbour("corp-sw7", "Ethernet4")]
    assert "reaches 'corp-sw7' port 'Ethernet4'" in only(floor).message


def test_a_device_without_data_is_not_seen(floor):
    floor.reporting -= {LEAF, N1}
    verdict = floor.verify()
    assert [f[:3] for f in verdict.findings] == [("missing", "not-seen", LEAF)]
    assert {LEAF, N1} <= set(verdict.not_seen)
    assert verdict.links["unchecked"] == 4

    floor.reporting.clear()
    assert +floor.verify().links == {"unchecked": len(small().cables)}


def test_domains_and_letter_case_do_not_matter(floor):
    for device in (LEAF, N1):
        for entry in floor.heard_as(device):
            entry.update(name=f"{device.upper()}.DC1.example.net", port=entry["port"].upper())
    floor.hears[OOB]["swp2"] = [neighbour(f"{N1}-BMC.example.net", MAC, description="eth0")]
    assert +floor.verify().links == {"right": len(small().cables)}


def test_the_youngest_neighbour_is_the_true_one(either):
    either.hears[LEAF]["swp1s0"].insert(0, neighbour(N2, "ew1p1", age=90_000))
    assert either.found() == []
    either.swap((LEAF, "swp1s0"), (LEAF, "swp1s1"))
    either.hears[LEAF]["swp1s0"].append(neighbour(N1, "ew1p1", age=90_000))
    assert only(either).problem == "swapped"


def echo(floor, node):
    """Each member of its bond also hears the other's switch, and later."""
    own = floor.hears[node]
    first, second = ([n | {"age": 5} for n in own[port]] for port in ("ns1", "ns2"))
    own["ns1"], own["ns2"] = own["ns1"] + second, own["ns2"] + first


def test_a_bond_that_hears_both_switches_on_each_member_is_right(floor):
    echo(floor, N1)
    assert +floor.verify().links == {"right": len(small().cables)}
    alone = floor.verify(N1)
    assert (alone.findings, alone.unconfirmed) == ([], [f"{N1}:ns1", f"{N1}:ns2"])
    floor.hears[N1]["ns2"].pop()
    assert (floor.found(N1), floor.verify(N1).unconfirmed) == ([], [])


def test_a_bond_that_hears_both_switches_hides_no_fault(floor):
    floor.move(floor.far[N1, "ns1"], (BORDER, FREE))
    floor.swap((N2, "ns1"), (N2, "ns2"))
    floor.pull((N3, "ns1"))
    for node in (N1, N2, N3):
        echo(floor, node)
    moved, pulled = ("miswired", "wrong-port", N1, "ns1"), ("missing", "no-link", N3, "ns1")
    assert floor.found() == [moved, ("miswired", "swapped", N2, "ns1"), pulled]
    assert floor.found(N1, N3) == [moved, pulled]


def test_a_bond_that_hears_for_its_members_confirms_their_switches(floor):
    own = floor.hears[N1]
    own["bond0"] = own.pop("ns1") + own.pop("ns2")
    verdict = floor.verify(N1)
    assert (verdict.findings, verdict.unconfirmed) == ([], [f"{N1}:ns1", f"{N1}:ns2"])


@pytest.mark.parametrize("heard", [[], [neighbour("cumulus", "swp1")]], ids=["nothing", "no-name"])
def test_links_that_are_up_with_no_lldp_do_not_pass(nvue, heard):
    nvue.reporting = {switch.name for switch in small().switches}
    for switch in nvue.reporting:
        for port in nvue.hears[switch]:
            nvue.hears[switch][port], nvue.links[switch][port] = heard, {"oper-status": "up"}
    assert sorted(nvue.found()) == [("missing", "no-lldp", s, "") for s in sorted(nvue.reporting)]
    assert nvue.found(LEAF) == [("missing", "no-lldp", LEAF, "")]
    assert ("missing", "not-seen", N1, "") in nvue.found(N1)


def test_a_silent_link_between_switches_is_a_finding(nvue):
    for switch, port in ((LEAF, "swp64s0"), nvue.pull((LEAF, "swp64s0"))):
        nvue.links[switch][port] = {"oper-status": "up"}
    assert nvue.found() == [("missing", "no-lldp", LEAF, "swp64s0")]


def test_servers_with_no_system_yet_need_not_speak(nvue):
    nvue.reporting = {switch.name for switch in small().switches}
    for cable in small().cables:
        if cable.a_device not in nvue.reporting:
            nvue.pull((cable.a_device, cable.a_port))
            nvue.links[cable.b_device][cable.b_port] = {"oper-status": "up"}
    assert nvue.found() == []


@pytest.mark.parametrize("end", [(LEAF, "swp64s0"), (N1, "ew1p1")])
def test_a_neighbour_that_outlives_its_cable_proves_nothing(floor, end):
    far = floor.pull(end)
    floor.hears[end[0]][end[1]] = [neighbour(*far)]
    assert only(floor)[:4] == ("missing", "no-link", *end)


@pytest.mark.parametrize("name", ["", "localhost.localdomain", "dpu-17"])
def test_a_nics_own_lldp_does_not_hide_its_host(floor, name):
    nic = neighbour(name, MAC, age=5, description="ConnectX-8")
    floor.hears[LEAF]["swp1s0"].append(nic)
    floor.hears[N1]["ew1p1"].append(nic)
    floor.hears[LEAF]["swp1s1"] = [nic]
    assert +floor.verify().links == {"right": len(small().cables)}


def test_a_nic_that_alone_is_heard_is_unconfirmed(floor):
    floor.hears[LEAF]["swp1s0"], floor.hears[N1]["ew1p1"] = [neighbour("", MAC)], []
    verdict = floor.verify()
    assert (verdict.findings, verdict.unconfirmed) == ([], [f"{N1}:ew1p1"])


def test_a_sheet_names_the_nic_that_gives_only_a_mac(site_file, tmp_path):
    (tmp_path / "macs.csv").write_text("Device,Port,MAC\nfra1-u001-n01,ew1p1,B83F.D200.0001\n")
    site = tmp_path / site_file("sheets: [macs.csv]\n", size="units: 1")
    floor = Floor(plan_site(load_site(site)), tmp_path / "lldp")
    floor.reporting.discard("fra1-u001-n01")
    leaf, nic = floor.hears["fra1-ew1-p01-leaf01"], [neighbour("", "b8:3f:d2:00:00:01")]
    leaf["swp1s0"] = nic
    assert +floor.verify().links == {"right": len(floor.plan.cables)}
    leaf["swp1s0"], leaf[FREE] = [], nic
    assert floor.found() == [("miswired", "wrong-port", "fra1-u001-n01", "ew1p1")]


def test_servers_whose_ports_have_the_kernels_names(either):
    either.swap((N1, "ew1p1"), (N2, "ew1p1"))
    for node in (N1, N2):
        for entry in either.heard_as(node):
            entry.update(port=MAC, description="enp24s0f0np0")
        either.hears[node] = {f"enp{n}s0": h for n, h in enumerate(either.hears[node].values())}
    verdict = either.verify()
    assert [f[:4] for f in verdict.findings] == [("miswired", "swapped", N1, "ew1p1")]
    assert f"{N1}:ew2p1" in verdict.unconfirmed


def test_controllers_need_not_speak(floor):
    for cable in small().cables:
        if cable.a_port == "bmc":
            floor.pull((cable.a_device, cable.a_port))
            floor.links[cable.b_device][cable.b_port] = {"oper-status": "up", "speed": "100M"}
    verdict = floor.verify()
    assert verdict.findings == []
    assert f"{N1}:bmc" in verdict.unconfirmed


@pytest.mark.parametrize(
    ("link", "problem", "words"),
    [
        ({"speed": "200G"}, "slow", "runs at 200G, not 400G"),
        ({"stats": {"carrier-transitions": 412}}, "flapping", "412 times"),
        ({"phy": {"health": {"effective-ber": "2E-9"}}}, "errors", "rate of 2e-09 after FEC"),
        ({"phy-detail": {"effective-errors": "77"}}, "errors", "77 errors"),
        ({"stats": {"in-errors": 900, "in-pkts": 10**6}}, "errors", "900 damaged frames"),
    ],
)
def test_a_degraded_link_is_told_once(nvue, link, problem, words):
    nvue.links[LEAF]["swp64s0"] = nvue.links[LEAF2]["swp64s0"] = link
    nvue.links[LEAF]["swp63s0"] = {
        "speed": "400G",
        "stats": {"carrier-transitions": 4, "in-errors": 1, "in-pkts": 10**9},
        "phy": {"health": {"effective-ber": "15E-255", "effective-errors": 0}},
    }
    finding = only(nvue)
    assert finding[:4] == ("degraded", problem, LEAF, "swp64s0")
    assert words in finding.message


def test_a_port_that_is_shut_is_not_blamed_on_the_cable(nvue):
    nvue.pull((LEAF, "swp1s0"))
    nvue.links[LEAF]["swp1s0"] = {"admin-status": "down"}
    assert "apply its config" in only(nvue).message


def test_one_device_is_judged_by_its_own_file(floor):
    floor.pull((N2, "ew2p1"))
    floor.hears[LEAF]["swp1s0"] = []
    assert floor.found(N1.upper()) == []
    assert floor.verify(N1).links.total() == len(small().cables_of[N1])

    floor.swap((N3, "ew1p1"), (N3, "ew2p1"))
    floor.reporting = {N3}
    assert floor.found(N3) == [("miswired", "swapped", N3, "ew1p1")]
    assert floor.found(LEAF2) == [
        ("missing", "not-seen", LEAF2, ""),
        ("miswired", "swapped", N3, "ew1p1"),
    ]
    assert floor.found(N1) == [("missing", "not-seen", N1, "")]


@settings(max_examples=25)
@given(st.data())
def test_any_shuffle_names_each_moved_cable_once(tmp_path_factory, data):
    floor = Floor(small(), tmp_path_factory.mktemp("lldp"))
    cables = st.sampled_from([c for c in small().cables if c.purpose == "rail"])
    chosen = data.draw(st.lists(cables, min_size=2, max_size=8, unique=True))
    shuffled = data.draw(st.permutations(chosen))
    for cable in chosen:
        floor.pull((cable.a_device, cable.a_port))
    for cable, other in zip(chosen, shuffled, strict=True):
        floor.plug((cable.a_device, cable.a_port), (other.b_device, other.b_port))
    findings = floor.verify().findings
    moved = [c.label for c, other in zip(chosen, shuffled, strict=True) if c != other]
    assert sorted(label for finding in findings for label in finding.labels) == sorted(moved)
    assert {finding.kind for finding in findings} <= {"miswired"}


def test_the_command(cli, site_file, tmp_path):
    site = site_file(size="units: 1")
    floor = Floor(plan_site(load_site(site)), tmp_path / "lldp")
    leaf = "fra1-ew1-p01-leaf01"
    (floor.write() / f"{leaf}.json").rename(floor.folder / f"{leaf.upper()}.example.net.json")
    (floor.folder / "old-switch.json").write_text("")
    (floor.folder / "fra1-admin01.json.txt").write_text("")
    clean = cli("verify", site, "--lldp", "lldp")
    assert (clean.code, clean.err) == (0, "")
    assert "Not seen, and judged only by what the switches hear: fra1-admin01" in clean.out
    assert "in the plan: old-switch.json." in clean.out
    assert "does not end in .json: fra1-admin01.json.txt." in clean.out
    assert clean.out.endswith("No findings. Of 178 links: 178 right.\n")

    floor.hears[leaf][FREE] = [neighbour("\x1b[2Jlaptop", "en0")]
    floor.write()
    text = cli("verify", site, "--lldp", "lldp")
    assert (text.code, "\x1b" in text.out, "Unexpected (1)" in text.out) == (1, False, True)
    [finding] = json.loads(cli("verify", site, "--lldp", "lldp", "--json").out)["findings"]
    assert (finding["kind"], finding["device"], finding["port"]) == ("unexpected", leaf, FREE)

    (floor.folder / f"{leaf}.dc1.json").write_text("{}")
    for arguments, words in (
        ((), "Add `--lldp DIR`"),
        (("--lldp", "nowhere"), "nowhere: cannot be read"),
        (("--lldp", "lldp"), f"is for {leaf} too"),
        (("--lldp", "lldp", "--device", "fra1-u01-n01"), "Did you mean 'fra1-u001-n01'?"),
        (("--ibnetdiscover", "site.yaml"), "the site has no InfiniBand"),
    ):
        result = cli("verify", site, *arguments, "--json")
        assert (result.code, result.out, words in result.err) == (2, "", True), result.err
