"""`report.html` as its readers meet it, in Chromium."""

import re
import shutil
import subprocess
from collections import Counter
from importlib import resources

import pytest
from playwright.sync_api import expect

from aifactory_iac import load_site, plan_site
from aifactory_iac.checks.results import Accepted, Proof, Table
from aifactory_iac.checks.validation import Verdict, validate
from aifactory_iac.common.addresses import dotted_quad
from aifactory_iac.outputs import report
from aifactory_iac.review.bill.lines import bill_of
from tests.support.browser import Reader, cells, chromium, report_of, style
from tests.support.groups import MixedSite, group, keys_of
from tests.support.locks import LockedSite
from tests.support.outside import require
from tests.support.sites import EXAMPLES, PUBLISHED_UNITS, plan, rows
from tests.support.tenants import BLUE, RED, many, shared

pytestmark = pytest.mark.xdist_group("report")

# Those that are blank or wider than their box, and those that a row of switches has twice.
_BAD_LABELS = """drawings => drawings.flatMap(drawing => {
    const seen = new Set();
    return [...drawing.querySelectorAll("g > a.box:first-child")].filter(link => {
        const box = link.querySelector("rect").getBBox();
        const lines = [...link.querySelectorAll(".label")];
        const text = lines.map(line => line.textContent).join(" "), key = `${box.y} ${text}`;
        const isTwice = seen.has(key) && /(leaf|spine|core)\\d/.test(link.href.baseVal);
        seen.add(key);
        return !text || isTwice || lines.some(line => line.getBBox().width > box.width + 1);
    }).map(link => link.textContent);
})"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture(scope="module")
def reader(browser, tmp_path_factory):
    return Reader(browser, tmp_path_factory.mktemp("reports"))


@pytest.fixture
def read(reader):
    reader.complaints.clear()
    yield reader.open
    assert reader.complaints == []


@pytest.fixture(scope="module")
def page(browser, small, tmp_path_factory):
    """The small site, opened once for the tests that only look."""
    return Reader(browser, tmp_path_factory.mktemp("report")).open(small)


@pytest.fixture(scope="module")
def small():
    """Two planes of eight rails, written row by row."""
    return plan(
        "hgx-b300",
        units=5,
        scheduler="kubernetes",
        bill={"spares": {"transceiver": 5}},
        pools={"reserved": ["10.70.0.0/24"]},
    )


@pytest.fixture(scope="module")
def large():
    """InfiniBand in three tiers and three pods, packed."""
    return plan("superpod-gb200", units=3)


def find(page, text):
    page.locator("#search").fill(text)
    return page.locator("#results b")


def title(page):
    return page.locator("#panel[open] h2")


def assert_drawn_cleanly(page):
    """No box leaves its diagram or covers another."""
    faults = page.locator("svg.fabric").evaluate_all("""drawings => drawings.flatMap(drawing => {
        const { width, height } = drawing.viewBox.baseVal;
        const boxes = [...drawing.querySelectorAll("g > a.box:first-child, a.pod")]
            .map(link => [link, link.querySelector("rect").getBBox()]);
        const covers = (a, b) => a !== b && a.x < b.x + b.width && b.x < a.x + a.width
            && a.y < b.y + b.height && b.y < a.y + a.height;
        return boxes.length ? boxes.filter(([link, box]) => !(box.x >= 0 && box.width > 4)
            || box.x + box.width > width || box.y + box.height > height
            || boxes.some(([, other]) => covers(box, other))
        ).map(([link]) => link.textContent) : ["empty"];
    })""")
    assert faults == []
    assert page.locator("svg.fabric").evaluate_all(_BAD_LABELS) == []
    assert not {"undefined", "NaN", "null"} & set(page.inner_text("main").split())


def test_the_summary_has_the_plans_figures(page, small):
    labels, values = (page.locator(f"#summary {tag}").all_inner_texts() for tag in ("dt", "dd"))
    tiles = dict(zip(labels, values, strict=True))
    assert (tiles["GPUs"], tiles["Nodes"]) == ("160", "20")
    assert tiles["Links"] == f"{len(rows(small, 'cables')):,}"
    assert tiles["Racks"] == str(len({row["rack"] for row in rows(small, "devices")}))


@pytest.mark.parametrize("size", ["small", "large"])
def test_the_page_holds_every_cable_and_address(read, request, size):
    planned = request.getfixturevalue(size)
    unpack = (resources.files(report) / "scripts/unpack.js").read_text(encoding="utf-8")
    is_packed, cables, addresses = read(planned).evaluate(f"""() => {{ {unpack}
        const part = name => JSON.parse(document.getElementById("data-" + name).textContent);
        const devices = readTable(part("devices"));
        const lines = (name, fields) =>
            readTable(part(name), devices).map(row => fields(row).join(" ")).join("\\n");
        return [
            "packed" in part("cables"),
            lines("cables", c => [c.a.name, c.aPort, c.b.name, c.bPort, c.gbps, c.rail]),
            lines("addresses", a => [a.device.name, a.interface, dotted(a.ip), a.vrf]),
        ];
    }}""")
    assert is_packed == (size == "large")
    assert cables.split("\n") == [
        " ".join(map(str, (*c.ends, c.gbps, c.rail))) for c in planned.cables
    ]
    assert Counter(addresses.split("\n")) == Counter(
        f"{a.device} {a.interface} {dotted_quad(a.ip)} {a.subnet.vrf}" for a in planned.addresses
    )


def test_each_network_is_drawn_with_all_its_switches(page, small):
    expect(page.locator("svg.fabric")).to_have_count(4)
    for switch in small.switches:
        expect(page.locator(f"#{switch.network} a[href='#device/{switch.name}']")).to_have_count(1)
    expect(page.locator("#east-west svg")).to_contain_text("160 × 400G")  # noqa: RUF001
    assert_drawn_cleanly(page)


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_each_rail_has_one_colour_of_its_own(page, scheme):
    page.emulate_media(color_scheme=scheme)
    colours = page.locator("#east-west [data-rail]").evaluate_all(
        "paths => paths.map(path => [path.dataset.rail, getComputedStyle(path).stroke])"
    )
    by_rail = dict(colours)
    assert len(set(map(tuple, colours))) == len(set(by_rail.values())) == 8
    swatch = page.get_by_role("button", name="Rail 3").locator(".swatch")
    assert style(swatch, "backgroundColor") == by_rail["3"]


def test_a_rail_or_a_device_is_traced_alone(read, small):
    page = read(small)
    page.get_by_role("button", name="Rail 3").click()
    shown = page.locator("#east-west [data-rail]:not(.aside)")
    assert set(shown.evaluate_all("paths => paths.map(path => path.dataset.rail)")) == {"3"}
    spine = next(switch.name for switch in small.switches if switch.role == "spine")
    page.locator(f"#east-west a[href='#device/{spine}']").hover()
    leaves = {cable.a_device for cable in small.cables if cable.b_device == spine}
    expect(page.locator("#east-west .traced path")).to_have_count(len(leaves))


def test_clicking_a_device_shows_its_ports(read, small):
    page, leaf = read(small), "t-ew1-p01-leaf01"
    page.locator(f"#east-west a[href='#device/{leaf}']").click()
    expect(title(page)).to_have_text(leaf)
    shown = {row[0]: row[2:] for row in cells(page, "#panel .table:nth-of-type(2) tbody tr")}
    own = {r["interface"]: r["address"] for r in rows(small, "addresses") if r["device"] == leaf}
    assert shown == {
        c[f"{near}_port"]: [
            f"{c['gbps']}G",
            c[f"{far}_device"],
            c[f"{far}_port"],
            own.get(c[f"{near}_port"], ""),
        ]
        for c in rows(small, "cables")
        for near, far in ("ab", "ba")
        if c[f"{near}_device"] == leaf
    }
    expect(page.locator("#panel .faceplate i")).to_have_count(len(shown) - 1)
    expect(page.locator("#panel")).to_contain_text(own["lo"])

    _, peer, peer_port, _ = shown["swp1s0"]
    page.locator("#panel").get_by_role("link", name=peer).first.click()
    expect(title(page)).to_have_text(peer)
    expect(page.locator("#panel .marked td").first).to_have_text(peer_port)
    page.go_back()
    expect(title(page)).to_have_text(leaf)
    page.get_by_role("button", name="Close").click()
    expect(page.locator("#panel")).to_be_hidden()


def test_a_link_opens_a_port_and_a_broken_one_says_so(read, small):
    page = read(small, "#device/t-u002-n03/bmc")
    expect(page.locator("#panel .marked td").first).to_have_text("bmc")
    for kind, name in (("device", "%"), ("rack", "<i>x"), ("device", "t-u002-n09")):
        page.evaluate("hash => location.hash = hash", f"#{kind}/{name}")
        expect(page.locator("#panel[open] header")).to_contain_text(f"has no {kind} “{name}”")
    expect(page.locator("#panel td a").first).to_have_text("t-u002-n01")
    page.evaluate("location.hash = '#constructor'")
    expect(page.locator("#panel")).to_be_hidden()


def test_elevations_put_each_device_at_its_height(read, small):
    page = read(small)
    drawn = page.locator("#elevations a.box").evaluate_all("""links => links.map(link => {
        const rack = link.ownerSVGElement.querySelector("a");
        const [frame, box] = [rack, link].map(a => a.querySelector("rect").getBBox());
        const above = frame.y + frame.height - box.y - box.height;
        return [link.getAttribute("href"), rack.getAttribute("href"), above, box.height];
    })""")
    one_u = min(height for *_, height in drawn) + 1
    assert {
        (device, rack, round(above / one_u) + 1, round(height / one_u))
        for device, rack, above, height in drawn
    } == {
        (f"#device/{d.name}", f"#rack/{d.rack}", d.rack_unit, d.chassis.height_u)
        for d in small.devices
    }
    page.locator("#floor a[href='#rack/gpu-u002-1']").click()
    expect(title(page)).to_have_text("gpu-u002-1")
    held = {device.name for device in small.devices if device.rack == "gpu-u002-1"}
    assert {row[1] for row in cells(page, "#panel tbody tr")} == held


@pytest.mark.thorough
def test_every_rack_of_a_large_site_is_on_a_page(read, large):
    page = read(large)
    pages, seen = page.get_by_label("Racks to show"), []
    for index in range(pages.locator("option").count()):
        pages.select_option(index=index)
        seen += page.locator("#elevations .strong").all_text_contents()
    assert sorted(seen) == sorted(rack.name for rack in large.racks)


def test_the_address_map_has_every_subnet(read, small):
    page = read(small)
    shown = {row[0]: row[1:] for row in cells(page, "#addresses tbody tr")}
    for s in rows(small, "subnets"):
        if not s["prefix"].endswith("/31"):
            assert shown[s["prefix"]][:5] == [
                s[k] for k in ("purpose", "vrf", "vlan", "vni", "gateway")
            ]
    for rail in small.rails["main"]:
        assert shown[str(rail.prefix)][5] == "40"
    assert shown[str(small.kubernetes.pod_subnet)][0] == "Kubernetes pods"
    assert shown["10.70.0.0-10.70.0.255"][0] == "reserved"

    subnet = small.oob_address("t-u001-n01", "bmc").subnet
    page.locator(".pool-bar").get_by_role("link", name=str(subnet.prefix)).click()
    expect(title(page)).to_have_text(str(subnet.prefix))
    assert sorted(cells(page, "#panel tbody tr")) == sorted(
        [a.cidr, a.device, a.interface, a.kind] for a in small.addresses if a.subnet == subnet
    )


def test_the_proofs_are_those_of_check(page, small):
    proofs = validate(small).proofs
    expect(page.locator("#summary .verdict")).to_have_text(f"All {len(proofs) - 1} proofs hold")
    expect(page.locator("#proofs h3")).to_have_text([proof.title for proof in proofs])
    expect(page.locator("#proof-departures .verdict")).to_have_count(0)
    assert cells(page, "#proofs details tbody tr") == [
        list(row) for p in proofs for row in p.table.rows
    ]


def test_an_accepted_finding_shows_at_the_top(read, monkeypatch):
    finding = Accepted("cuts/leaf", "<b>leaf</b> is cut off.", "It is <i>meant</i>.")
    kept = Proof(
        "Cuts", "Some are.", (), Table(("<i>",), (("<i>",),)), accepted=(finding,), name="cuts"
    )
    verdict = Verdict((Proof("Other", "Fine.", name="other"), kept))
    monkeypatch.setattr(report, "validate", lambda plan: verdict)
    page = read(plan(units=1))
    expect(page.locator("#summary .verdict")).to_have_text("Accepted findings in 1 of 2 proofs")
    expect(page.locator("#proof-cuts .verdict")).to_have_text("Accepted")
    expect(page.locator("#proof-cuts li")).to_contain_text([finding.message])
    expect(page.locator("#proof-cuts li")).to_contain_text([finding.reason])
    expect(page.locator("#proofs :is(b, i)")).to_have_count(0)


def test_the_bill_has_every_line(page, small):
    rows = cells(page, "#parts tbody tr:not(.group)")
    for (*figures, number, description), line in zip(rows, bill_of(small), strict=True):
        assert figures == [line.part, *(f"{count:,}" for count in line[3:6])]
        assert number.endswith(line.order_number or line.choose)
        assert all(text in description for text in (line.description, line.note, line.source))


def test_the_search_finds_every_device_and_address(read, small):
    wanted = {device.name: f"#device/{device.name}" for device in small.devices} | {
        dotted_quad(a.ip): f"#device/{a.device}/{a.interface}"
        for a in small.addresses
        if a.kind != "gateway"
    }
    found = (
        read(small)
        .locator("#search")
        .evaluate(
            """(input, texts) => {
            // Hidden, the results cost no layout.
            document.body.hidden = true;
            return texts.map(text => {
                input.value = text;
                input.dispatchEvent(new Event("input"));
                return document.querySelector("#results a").getAttribute("href");
            });
        }""",
            list(wanted),
        )
    )
    assert found == list(wanted.values())


def test_the_search_takes_parts_prefixes_labels_and_racks(read, large):
    page = read(large)
    last, cable = max(large.addresses, key=lambda a: a.ip), large.cables[-1]
    bmcs = large.oob_address("t-u001-n01", "bmc").subnet.prefix
    for text, first in {
        " U003  n72 ": "t-u003-n72",
        dotted_quad(last.ip): last.cidr,
        last.cidr: last.cidr,
        str(bmcs): str(bmcs),
        dotted_quad(bmcs.last): str(bmcs),
        cable.label: cable.label,
        "gpu-u003-2": "gpu-u003-2",
        str(large.routers["t-ns-p02-leaf01"].asn): "t-ns-p02-leaf01",
    }.items():
        expect(find(page, text).first).to_have_text(first)
    begun = find(page, "10.48.0").all_inner_texts()
    assert [text for text in begun if not text.startswith("10.48.0.")] == []
    expect(page.get_by_role("status")).to_contain_text("The first 40")
    for nothing in ("300.1.1.1", "<img src=x>", "(.*", "t-u001-n01:nope", "192.0.2.1"):
        expect(find(page, nothing)).to_have_count(0)
        expect(page.get_by_role("status")).to_have_text("Nothing matches.")


def test_a_large_site_is_drawn_as_pods_that_open(read, large):
    page = read(large)
    figure = page.locator("#east-west")
    expect(figure.locator("a.pod .strong")).to_have_text(["Pod 1", "Pod 2", "Pod 3", "Shared"])
    cores = sum(s.role == "core" and s.network == "east-west" for s in large.switches)
    expect(figure.locator("svg")).to_contain_text(f"{cores} cores")
    assert_drawn_cleanly(page)

    figure.get_by_role("link", name="Pod 2").click()
    expect(figure.get_by_role("combobox")).to_have_value("2")
    drawn = figure.locator("a").evaluate_all("links => links.map(a => a.getAttribute('href'))")
    assert {name for href in drawn for name in href.split("/")[1:]} == {
        end
        for cable in large.cables
        if cable.network == "east-west" and large.device[cable.a_device].pod == 2
        for end in (cable.a_device, cable.b_device)
    }
    assert_drawn_cleanly(page)
    figure.get_by_role("link", name="144 nodes").click()
    page.locator("#panel").get_by_role("link", name="t-u002-n07").click()
    expect(title(page)).to_have_text("t-u002-n07")


def test_the_keyboard_is_enough(read, small):
    page = read(small)
    page.keyboard.type("/u001-n")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(title(page)).to_have_text("t-u001-n02")
    page.keyboard.press("Escape")
    expect(page.locator("#panel")).to_be_hidden()
    expect(page.locator("#search")).to_be_focused()

    page.locator("#caveats summary").focus()
    for key in ("Tab", "ArrowDown", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(title(page)).to_contain_text("t-ew1-p01-leaf")
    page.keyboard.press("Escape")
    expect(page.locator("#east-west a:focus")).to_have_count(1)
    page.keyboard.press("Tab")
    expect(page.get_by_role("button", name="Rail 1")).to_be_focused()


def test_it_follows_the_systems_theme_until_told_otherwise(read, small):
    page = read(small)
    card, light = page.locator("#east-west"), "rgb(255, 255, 255)"
    expect(card).to_have_css("background-color", light)
    page.emulate_media(color_scheme="dark")
    expect(card).not_to_have_css("background-color", light)
    page.get_by_role("button", name="Switch between light and dark").click()
    expect(card).to_have_css("background-color", light)


@pytest.mark.thorough
def test_it_prints_in_light_with_everything_unfolded(read, small, tmp_path):
    require(shutil.which("pdftotext"), "poppler-utils is not installed")
    page = read(small)
    page.emulate_media(media="print", color_scheme="dark")
    expect(page.locator("#east-west")).to_have_css("background-color", "rgb(255, 255, 255)")
    page.pdf(path=tmp_path / "report.pdf")
    text = subprocess.check_output(["pdftotext", tmp_path / "report.pdf", "-"], text=True)
    for wanted in (
        "BGP sessions",
        small.racks[-1].name,
        str(small.rails["main"][-1].prefix),
        "SN2201",
    ):
        assert wanted in text
    assert "Find a device" not in text


def test_users_text_stays_text(read, site_file, tmp_path):
    text = "</script><!--<script><img src=x onerror=alert(1)> &amp; {{ 7 }}"
    (tmp_path / "ours.yaml").write_text(
        f"kind: architecture\nextends: hgx-b300\ndescription: '{text}'\n"
    )
    (tmp_path / "server.yaml").write_text(
        f"kind: server\nextends: hgx-b300\ndescription: '{text}'\n"
    )
    page = read(plan_site(load_site(tmp_path / site_file("server: ./server.yaml", "./ours.yaml"))))
    expect(page.locator("#summary .title")).to_contain_text(text)
    expect(page.locator("#parts")).to_contain_text(text)
    expect(page.locator("img")).to_have_count(0)
    expect(page.locator("svg.fabric")).to_have_count(4)


@pytest.mark.thorough
@pytest.mark.parametrize(
    "site",
    [
        *((name, units) for name, most in PUBLISHED_UNITS.items() for units in (1, min(most, 18))),
        ("rtx-pro-2-8-5-200", 150),
        ("hgx-b300", 140),
        ("gb300-nvl72", 110),
        *EXAMPLES,
    ],
    ids=str,
)
def test_every_architecture_draws_cleanly(read, site):
    page = read(
        plan(site[0], units=site[1]) if isinstance(site, tuple) else plan_site(load_site(site))
    )
    assert_drawn_cleanly(page)
    for last in (1, -1):
        for pods in page.locator("#networks select").all():
            pods.select_option(index=last % pods.locator("option").count())
        assert_drawn_cleanly(page)
    for pod in page.locator("#floor a.pod").all()[-1:]:
        pod.click()
        expect(page.locator("#elevations select option:checked")).to_contain_text("Shared")


@pytest.fixture(scope="module")
def mixed():
    """Four planes, two planes, InfiniBand and no east-west."""
    groups = (
        group("train", "gb300-nvl72", 1, east_west={"planes": 4}),
        group("infer", "hgx-b300", 1),
        {"name": "hopper", "architecture": "superpod-h100", "nodes": 2},
        {"name": "prep", "architecture": "cpu", "nodes": 3},
    )
    return plan(**keys_of(*groups))


def drawn_in(page, figure):
    links = page.locator(f"{figure} a[href^='#device/']")
    return set(links.evaluate_all("links => links.map(link => link.href.baseVal.split('/')[1])"))


def test_each_group_has_its_own_fabric_racks_and_rails(read, mixed):
    page = read(mixed)
    assert_drawn_cleanly(page)
    assert [row[0] for row in cells(page, "#groups tbody tr")] == list(mixed.compute_group)
    assert "DGX-H100" in page.inner_text("#caveats summary")
    ends = {
        end for c in mixed.cables if c.network == "east-west" for end in (c.a_device, c.b_device)
    }
    for name in mixed.compute_group:
        own = {end for end in ends if mixed.device[end].compute == name}
        assert drawn_in(page, f"#east-west-{name}") == own
    assert "InfiniBand" in page.inner_text("#east-west-hopper figcaption")
    assert "CPU racks of prep" in page.inner_text("#floor .legend")

    in_blocks = Counter()
    for _, purpose, *_, used, _ in cells(page, "[data-pool=east-west] tbody tr"):
        if " rail " in purpose:
            in_blocks[purpose.rpartition(" of ")[2]] += int(used)
    # Nodes, rails, planes, and both ends of each link.
    assert (in_blocks["train"], in_blocks["infer"]) == (18 * 4 * 4 * 2, 4 * 8 * 2 * 2)

    name, _rack, *nodes = find(page, "prep").all_inner_texts()
    assert (name, nodes) == ("prep", [node.name for node in mixed.nodes[-3:]])
    page.keyboard.press("Enter")
    expect(title(page)).to_have_text("Group prep")


def test_a_consolidated_group_gains_a_neighbour_and_is_retired(read, tmp_path):
    first, prep = group("first", "rtx-pro-2-4-3-200", 1), group("prep", "cpu", 1)
    site = MixedSite(tmp_path, first)
    site.lock()
    both = site.regroup(first, prep).accept()
    assert both.layout.consolidated == "first"
    page = read(both)
    assert_drawn_cleanly(page)
    assert "on the north-south switches" in page.inner_text("#east-west-first figcaption")

    page = read(site.regroup(prep).accept())
    assert_drawn_cleanly(page)
    assert page.locator("figure[data-network=east-west]").count() == 0
    assert "GPUs" not in page.locator("#summary dt").all_inner_texts()


def test_each_figure_stands_beside_its_limit_and_its_cause(page):
    bandwidth, _, uplink, bisection, *others = cells(page, "#limits tbody tr:not(.group)")
    full = "the GPU adapter cables are full"
    assert bandwidth == ["east-west", "800 Gb/s", "at least 800, from the architecture", full]
    assert bisection == ["east-west", "100%", "100%", full]
    assert all(map(all, others))
    assert "customer router cables" in uplink[3]
    assert f"uplinks come to {uplink[1]} a GPU" in page.inner_text("#summary")


@pytest.mark.thorough
def test_a_share_under_line_rate_is_explained(read):
    page = read(plan("gb300-nvl72", units=140))
    [row] = (row for row in cells(page, "#limits tbody tr") if "88.5%" in row)
    assert row[2:] == [
        "none: it is sized for each GPU's bandwidth",
        "the leaf-spine cables are full",
    ]
    assert "27.7 Gb/s a GPU" in page.inner_text("#summary")


def test_the_address_holds_the_pod_and_the_racks(read, large):
    page = read(large)
    pod, racks = page.locator("#east-west select"), page.get_by_label("Racks to show")
    first = page.locator("#elevations .strong").first
    start = first.text_content()
    page.locator("#east-west").get_by_role("link", name="Pod 2").click()
    [name] = racks.select_option(index=2)
    page.locator("#elevations a.box").first.click()
    device, link = title(page).inner_text(), page.url[page.url.index("#") :]
    page.go_back()
    expect(page.locator("#panel")).to_be_hidden()
    page.go_back()
    expect(first).to_have_text(start)
    page.go_back()
    expect(page.locator("#east-west a.pod")).to_have_count(4)

    read(large, link)
    expect(title(page)).to_have_text(device)
    page.keyboard.press("Escape")
    page.get_by_role("link", name="Bill", exact=True).click()
    expect(page.locator("#bill h2")).to_be_in_viewport()
    assert (pod.input_value(), first.text_content()) == ("2", name)


def test_a_second_search_replaces_the_first(read, small):
    page = read(small)
    for name, close in (("t-u001-n02", "Escape"), ("t-u002-n03", "Shift"), ("t-u003-n01", "Shift")):
        page.keyboard.press("/")
        page.keyboard.insert_text(name)
        page.keyboard.press("Enter")
        expect(title(page)).to_have_text(name)
        page.keyboard.press(close)
    page.keyboard.type("/10.48.0.0/23")
    expect(page.locator("#search")).to_have_value("10.48.0.0/23")


def test_the_search_knows_roles_units_parts_vlans_and_ports_and_goes_on(read, small):
    page = read(small)
    line = next(line for line in bill_of(small) if line.order_number not in ("", line.part))
    subnet = next(subnet for subnet in small.subnets if subnet.vlan)
    for text, wanted in {
        "customer router": next(d.name for d in small.devices if d.role == "edge"),
        "north-south leaves": "t-ns-p01-leaf01",
        "unit 3": "Unit 3",
        f"VLAN {subnet.vlan}": str(subnet.prefix),
        "t-u001-n01 ew3p1": "t-u001-n01:ew3p1",
        "u001-n01 bond0": "t-u001-n01:bond0",
        line.order_number: line.part,
    }.items():
        assert wanted in find(page, text).all_inner_texts()[:2], text
    page.keyboard.press("Enter")
    expect(page.locator("#panel[open]")).to_contain_text(line.description)
    page.keyboard.press("Escape")

    found = find(page, "10.48.0.0/16")
    page.get_by_role("button", name="Show more").click()
    expect(found).to_have_count(80)
    while page.get_by_role("button", name="Show more").is_visible():
        page.get_by_role("button", name="Show more").click()
    wanted = {a.cidr for a in small.addresses if a.cidr.startswith("10.48.")}
    assert wanted <= set(found.all_inner_texts())
    find(page, "10.48.0")
    page.keyboard.press("ArrowUp")
    page.keyboard.press("ArrowDown")
    expect(page.locator("#result-40")).to_have_attribute("aria-selected", "true")


def test_the_panel_outlasts_a_drag_and_a_double_click_and_keeps_its_place(read, small):
    page, leaf = read(small), "t-ew1-p01-leaf01"
    page.set_viewport_size({"width": 1600, "height": 500})
    page.locator(f"#east-west a[href='#device/{leaf}']").dblclick()
    for start, end in ((1200, 50), (50, 1200)):
        page.mouse.move(start, 30)
        page.mouse.down()
        page.mouse.move(end, 30)
        page.mouse.up()
    expect(title(page)).to_have_text(leaf)

    body, link = page.locator("#panel .body"), page.locator("#panel td a").nth(40)
    link.scroll_into_view_if_needed()
    place = body.evaluate("body => body.scrollTop")
    link.click()
    expect(title(page)).not_to_have_text(leaf)
    page.go_back()
    expect(title(page)).to_have_text(leaf)
    assert body.evaluate("body => body.scrollTop") == place > 0
    page.mouse.click(50, 300)
    expect(page.locator("#panel")).to_be_hidden()


@pytest.fixture(scope="module")
def rented():
    return shared(RED | {"reaches": "storage"}, BLUE, {"name": "idle", "id": 9}, units=5)


def signs(page, within):
    """By device or rack, what a lens has written on it."""
    return dict(
        page.locator(f"{within} .sign").evaluate_all("""signs => signs.map(sign =>
            [sign.closest("a").href.baseVal.split("/").at(-1), sign.textContent])""")
    )


def test_on_a_phone_nothing_is_wider_than_the_screen_and_a_racks_table_fills_it(read, rented):
    page = read(rented, "#rack/gpu-u003-1")
    page.set_viewport_size({"width": 375, "height": 700})
    assert page.locator("#panel .table").bounding_box()["width"] > 300
    assert page.evaluate("document.documentElement.scrollWidth") == 375


def test_tenants_are_named_on_the_racks_and_the_fabric(read, rented):
    page = read(rented)
    assert_drawn_cleanly(page)
    owners = {node.name: node.tenant for node in rented.nodes if node.tenant}
    assert signs(page, "#elevations") == signs(page, "#east-west") == owners
    assert signs(page, "#floor")["gpu-u004-1"] == "blue"

    page.locator("#networks").get_by_role("button", name="blue").press("Enter")
    blue = rented.tenant["blue"]
    assert signs(page, "#elevations").keys() == {node.name for node in blue.nodes}
    lit = page.locator("#north-south a[href^='#device/']:not(.elsewhere)")
    links = [c for node in blue.nodes for c in rented.cables_of[node.name]] + [*blue.uplinks]
    assert set(lit.evaluate_all("links => links.map(a => a.href.baseVal.split('/')[1])")) == {
        end for c in links if c.network == "north-south" for end in (c.a_device, c.b_device)
    }
    page.go_back()
    expect(page.locator(".elsewhere")).to_have_count(0)
    page.get_by_label("Colour by").first.select_option("kind")
    assert signs(page, "main") == {}

    assert find(page, "tenant2").first.inner_text() == "blue"
    page.keyboard.press("Enter")
    expect(title(page)).to_have_text("Tenant blue")
    for text in (str(blue.blocks["storage"]), blue.uplinks[0].label, "t-u004-n02", "the outside"):
        expect(page.locator("#panel")).to_contain_text(text)


def matrix_of(page, network):
    head, *body = cells(page, f"#matrix [data-network='{network}'] tr")
    return {row[0]: dict(zip(head[1:], row[1:], strict=True)) for row in body}


def test_the_matrix_is_the_proofs(read, rented):
    page, matrix = read(rented), report.tenant_matrix(rented)
    assert {
        (network, source, target, text)
        for network in matrix.networks
        for source, row in matrix_of(page, network).items()
        for target, text in row.items()
        if text != "no"
    } == {(r.network, str(r.source), str(r.target), r.only or "yes") for r in matrix.reaches}
    row = matrix_of(page, "north-south")["tenant red"]
    assert (row["tenant red"], row["tenant blue"]) == ("yes", "no")


def test_many_tenants_share_a_row_and_a_breach_has_its_own(read, monkeypatch):
    tenants = many(14, 1)
    planned = shared(*tenants[1:], tenants[0] | {"reaches": "storage"}, units=4)
    matrix = report.tenant_matrix(planned)
    two, three = [party for party in matrix.parties if party.name in ("team2", "team3")]
    breach = matrix.reaches[0]._replace(source=two, target=three, only="", is_breach=True)
    planted = matrix._replace(reaches=(*matrix.reaches, breach))
    monkeypatch.setattr(report, "tenant_matrix", lambda _: planted)
    page = read(planned)
    rows = matrix_of(page, breach.network)
    assert rows["tenant team2"]["other tenants"] == "breach: team3"
    assert rows["each of 13 tenants"]["other tenants"] == "no"
    assert "tenant team1" in matrix_of(page, "storage")
    page.get_by_label("Show one alone").first.select_option("team7")
    assert signs(page, "#elevations") == {"t-u002-n03": "7"}


def test_the_partitions_are_listed_by_owner(read):
    trays = {"name": "red", "id": 1, "nodes": "t-u001-n[01-05]"}
    page = read(
        shared(trays, architecture="gb200-nvl72", units=1, east_west={"fabric": "infiniband"})
    )
    assert ["east-west", "TENANT1", "0x4001", "red", "20", "0"] in cells(
        page, "#infiniband-partitions tr"
    )
    assert cells(page, "#nvlink-partitions tbody tr") == [
        ["red", "1", "1", "1", "5", "20"],
        ["the operator", "", "1", "1", "13", "52"],
    ]


def test_groups_are_named_on_the_racks_and_the_fabric(read, mixed):
    page = read(mixed, "#group/infer")
    page.get_by_role("link", name="Show on the racks").click()
    own = {d.name for d in mixed.devices if d.compute == "infer" and d.network != "oob"}
    assert signs(page, "#elevations").keys() == own
    assert signs(page, "#north-south")


def test_build_marks_what_is_new_since_the_lock(read, tmp_path):
    site = LockedSite(tmp_path, nodes=3)
    site.lock()
    assert "New since the lock" not in report_of(site.plan())
    grown = site.edit(nodes=4).plan()
    page, node = read(grown), "fra1-u001-n04"
    expect(page.locator("#work")).to_contain_text(
        f"1 node, or the {len(grown.cables_of[node])} links"
    )
    assert signs(page, "#elevations") == {c.b_device: "C" for c in grown.cables_of[node]} | {
        node: "+"
    }
    expect(page.locator("#east-west .marks path.task-add")).to_have_count(1)


def test_diff_writes_the_page_with_the_moves(read, cli, tmp_path):
    def owning(name):
        return [{"name": "red", "id": 1, "nodes": ["fra1-u001-n01", *name]}]

    site = LockedSite(tmp_path, nodes=4, tenants=owning([]))
    site.lock()
    site.edit(nodes=3, tenants=owning(["fra1-u001-n02"]))
    result = cli("diff", "site.yaml", "--report", "review/work.html")
    assert (result.code, result.out) == (0, cli("diff", "site.yaml").out), result.err
    page = read(tmp_path / "review/work.html")
    marks = signs(page, "#elevations")
    assert (marks["fra1-u001-n02"], marks["#work"]) == ("H", "\N{MINUS SIGN}")
    assert "fra1-u001-n03" not in marks
    expect(page.locator("#work").get_by_role("heading", name="Take out 1 device")).to_be_visible()
    expect(page.locator("#elevations .leaving")).to_contain_text("u001-n04")

    before = site.file.read_text()
    assert cli("diff", "site.yaml", "--report", "site.yaml").code == 2
    assert site.file.read_text() == before


def test_a_work_orders_text_stays_text():
    text = "<img src=x> [a](javascript:b) ![c](d) <http://e>"
    html = report.Work("", f"{text}\n\n| h |\n|---|\n| {text} |", {}, {}).html()
    assert set(re.findall(r"<(\w+)", html)) == {"p", "table", "thead", "tbody", "tr", "th", "td"}
