"""`absent` and `ports` change what they name, and nothing else."""

import re
from collections import Counter
from functools import cache

import pytest

from aifactory_iac import InputError, build, check_plan
from aifactory_iac.checks.validation import validate
from aifactory_iac.common.addresses import dotted_quad
from aifactory_iac.intent.waves import turns
from aifactory_iac.plan import Purpose
from aifactory_iac.review.summary import summarize
from tests.emulated.test_pulumi_resources import updated
from tests.support.labs import bench, eventually, require_root
from tests.support.sites import compute, config, contents, plan, rows
from tests.support.slurm_lab import expand

pytestmark = pytest.mark.xdist_group("departures")
thorough = pytest.mark.thorough

SITES = {
    "consolidated": {"architecture": "hgx-b300", "units": 2},
    "growing": {"architecture": "gb300-nvl72", "units": 1, "grow_to": 3},
    "infiniband": {"architecture": "superpod-b200", "nodes": 6, "scheduler": "kubernetes"},
    "bridged": {
        "architecture": "hgx-b200",
        "units": 3,
        "scheduler": "kubernetes",
        "east_west": {"addressing": "vlan-per-rail"},
        "uplink": {"routing": "static", "links": 12},
    },
    "quantum": {"architecture": "superpod-b300-quantum", "nodes": 5},
    "numbered": {
        "architecture": "rtx-pro-2-8-1-na",
        "units": 2,
        "uplink": {"subnet": "192.0.2.0/24"},
    },
}
NAMES = [*list(SITES)[:3], *(pytest.param(name, marks=thorough) for name in list(SITES)[3:])]
# These count and draw the whole site.
TOTALS = (
    "report.html",
    "plan/README.md",
    "plan/bom",
    "plan/racks.csv",
    "plan/totals.csv",
    ".aifactory-files",
)


@cache
def usual(name):
    return plan(**SITES[name])


@pytest.fixture(scope="module")
def changes(tmp_path_factory):
    """By file, the lines that go and those that come. Building runs `check_plan`."""

    @cache
    def lines(planned):
        folder = tmp_path_factory.mktemp("built") / "generated"
        build(planned, folder)
        fingerprint = planned.sources.fingerprint
        return {
            path: Counter(
                re.sub(rf"(?m)'?{fingerprint}'?|^# .*|,$", "", data.decode()).splitlines()
            )
            for path, data in contents(folder).items()
        }

    def compare(before, after):
        old, new, none = lines(before), lines(after), Counter()
        pairs = {path: (old.get(path, none), new.get(path, none)) for path in old | new}
        return {path: ([*a - b], [*b - a]) for path, (a, b) in pairs.items() if a != b}

    return compare


def problems(planned):
    return [problem for proof in validate(planned).proofs for problem in proof.problems]


def free_port(keys, key):
    """As a user finds one: from the error."""
    with pytest.raises(InputError) as refused:
        plan(**keys, ports={key: "none"})
    return re.findall(r"Free for \d+G: ([\w/]+)", refused.value.remedy)


def one_move_of_each_kind(name):
    """By switch and planned port, a spare one. No two are on one switch."""
    planned, moves, kinds = usual(name), {}, set()
    for cable in planned.cables:
        for side, (switch, port) in enumerate((cable.a_end, cable.b_end)):
            device = planned.device[switch]
            kind = (cable.network, cable.purpose, side, device.role)
            if kind in kinds or not device.is_switch or port in device.ports:
                continue
            if switch not in dict(list(moves)):
                kinds.add(kind)
                for spare in free_port(SITES[name], f"{switch}:{port}"):
                    moves[switch, port] = spare
    return moves


@pytest.mark.parametrize("name", NAMES)
def test_an_absent_node_takes_only_its_own_rows_away(changes, name):
    before = usual(name)
    node = [device.name for device in before.devices if device.role == "node"][1]
    after = plan(**SITES[name], absent=[node.upper()])
    cables = before.cables_of[node]
    switches = {cable.b_device for cable in cables}
    addresses = [a for a in before.addresses if a.device == node]
    links = [a.subnet for a in addresses if a.subnet.prefix.length == 31]
    own = {node, *(dotted_quad(a.ip) for a in addresses)}
    own |= {dotted_quad(subnet.gateway) for subnet in links}

    for table in ("devices", "cables", "addresses", "subnets"):
        kept = [
            row
            for row in rows(before, table)
            if own.isdisjoint(value.partition("/")[0] for value in row.values())
        ]
        assert rows(after, table) == kept
    for path, (_, new) in changes(before, after).items():
        if path.startswith("switches/"):
            assert path[9:-5] in switches
            assert not new
        elif path.startswith("netplan/"):
            assert path == f"netplan/{node}.yaml"
        elif path.startswith(("slurm/", "acceptance/", "monitoring/alerts")):
            assert all(node not in expand(word) for n in new for word in re.split("[ =]", n))
        elif not path.startswith(TOTALS):
            # A pool of a subnet that the nodes share now excludes this one's address.
            # Another node's BMC takes its place among those that a rollout tries.
            # Slurm's blocks are as large as the fullest rack.
            rest = (line for line in new if not re.search("aifactory_behind|block_size", line))
            assert all(line.split()[-1] in own for line in rest), (path, new)
    for switch in switches & set(before.routers):
        ports = {cable.b_port for cable in cables if cable.b_device == switch}
        old, new = (config(planned, switch)["interface"] for planned in (before, after))
        assert {p.replace("bond", "swp") for p in old.keys() - new.keys()} <= ports
        assert new == {port: old[port] for port in new}
        assert ports.isdisjoint(new)

    assert (after.routers, after.racks, turns(after)) == (
        before.routers,
        before.racks,
        turns(before),
    )
    assert problems(after) == problems(before)
    assert summarize(after).gpus == summarize(before).gpus - compute(before).server.gpus
    clusters = {before.site.scheduler, "subnet_managers", "admin_services", "clocks"}
    assert updated(after, before) - clusters == switches & set(before.routers)


@pytest.mark.parametrize(
    ("keys", "absent"),
    [
        ({"architecture": "hgx-b300", "units": 2}, slice(0, 7)),
        pytest.param({"architecture": "gb300-nvl72", "units": 3}, slice(36, 54), marks=thorough),
        pytest.param({"architecture": "superpod-gb200", "units": 2}, slice(0, 144), marks=thorough),
    ],
)
def test_whole_racks_and_leaves_may_be_empty(changes, keys, absent):
    before = plan(**keys)
    names = [device.name for device in before.devices if device.role == "node"][absent]
    after = plan(**keys, absent=names)
    assert "plan/devices.csv" in changes(before, after)
    assert (after.switches, turns(after)) == (before.switches, turns(before))
    assert not problems(after)


def test_a_sheet_may_list_an_absent_node(cli, site_file, tmp_path):
    (tmp_path / "rma.csv").write_text("Name,Serial\nfra1-u001-n02,SN-GONE\nfra1-u001-n03,SN-HERE\n")
    assert cli("build", site_file("sheets: rma.csv\nabsent: fra1-u001-n02\n")).code == 0
    everything = b"".join(contents(tmp_path / "generated").values())
    assert b"SN-HERE" in everything
    assert b"SN-GONE" not in everything


@pytest.mark.parametrize("name", NAMES)
def test_a_moved_link_changes_only_its_port(changes, name):
    before, moves = usual(name), one_move_of_each_kind(name)
    after = plan(**SITES[name], ports={":".join(end): spare for end, spare in moves.items()})
    assert len(moves) >= 3

    def moved(cable):
        a, b = moves.get(cable.a_end, cable.a_port), moves.get(cable.b_end, cable.b_port)
        return cable._replace(a_port=a, b_port=b)

    assert after.cables == tuple(map(moved, before.cables))
    assert after.addresses == tuple(
        a._replace(interface=moves.get((a.device, a.interface), a.interface))
        for a in before.addresses
    )
    assert (after.devices, after.subnets) == (before.devices, before.subnets)
    assert [a.segment for a in after.attachments] == [a.segment for a in before.attachments]
    assert turns(after) == turns(before)
    assert problems(after) == problems(before)

    cables = [cable for cable in before.cables if moved(cable) != cable]
    ends = {end for c in cables for end in (c.a_device, c.b_device)} & set(before.routers)
    # A switch names the far end of each link in that port's description.
    assert updated(before, after) - {"subnet_managers", "admin_services", "clocks"} == ends
    spares = set(moves.values())
    for path, (_, new) in changes(before, after).items():
        if path.startswith("switches/"):
            assert path[9:-5] in ends
        elif path == "monitoring/alerts.yml":
            assert all("interface=~" in line for line in new)
        elif path.startswith("infiniband/"):
            assert len(new) <= 2 * len(moves), path
        elif not path.startswith(TOTALS):
            assert all(any(spare in line for spare in spares) for line in new), (path, new)
            assert not path.startswith(("netplan/", "slurm/", "kubernetes/", "acceptance/"))


def test_dhcp_knows_a_bmc_by_its_spare_port(changes):
    before = usual("consolidated")
    cable = next(c for c in before.cables_of["t-u001-n01"] if c.a_port == "bmc")
    key = f"{cable.b_device}:{cable.b_port}"
    [spare] = free_port(SITES["consolidated"], key)
    found = changes(before, plan(**SITES["consolidated"], ports={key: spare}))
    [(gone, new)] = (lines for path, lines in found.items() if "dnsmasq" in path or "dhcp" in path)
    assert gone
    assert new == [line.replace(cable.b_port, spare) for line in gone]


def test_a_cage_is_split_for_its_new_link_and_the_old_one_keeps_its_other():
    keys, leaf = {"architecture": "gb300-nvl72", "units": 1}, "t-ew1-p01-leaf01"
    [spare] = free_port(keys, f"{leaf}:swp1s0")
    old = config(plan(**keys), leaf)["interface"]
    new = config(plan(**keys, ports={f"{leaf}:swp1s0": spare}), leaf)["interface"]
    assert new.pop(spare) == old.pop("swp1s0")
    assert new == old | {spare[:-2]: old["swp1"]}


@pytest.mark.parametrize("server", ["t-u001-n01", "t-admin01"])
def test_a_bond_keeps_its_name_and_its_segment(server):
    before = usual("consolidated")
    link = next(c for c in before.cables_of[server] if c.purpose is Purpose.SERVER)
    key, name = f"{link.b_device}:{link.b_port}", link.b_port.replace("swp", "bond")
    [spare] = free_port(SITES["consolidated"], key)
    after = plan(**SITES["consolidated"], ports={key: spare})
    old, new = (config(planned, link.b_device)["interface"][name] for planned in (before, after))
    old["bond"]["member"][spare] = old["bond"]["member"].pop(link.b_port)
    assert new == old


def test_two_links_may_trade_ports_and_both_ends_of_one_may_move():
    before = usual("consolidated")
    one, other = [c for c in before.cables if c.rail == 1][:2]
    link = next(c for c in before.cables if c.purpose is Purpose.FABRIC)
    ports = {":".join(one.b_end): other.b_port, ":".join(other.b_end): one.b_port}
    for key in (":".join(link.a_end), ":".join(link.b_end)):
        [ports[key]] = free_port(SITES["consolidated"], key)
    after = plan(**SITES["consolidated"], ports=ports)
    assert not check_plan(after)
    spares = list(ports.values())
    assert set(after.cables) - set(before.cables) == {
        one._replace(b_port=other.b_port),
        other._replace(b_port=one.b_port),
        link._replace(a_port=spares[2], b_port=spares[3]),
    }


@thorough
def test_a_port_that_is_accepted_passes_the_checks():
    name = "numbered"
    before, accepted = usual(name), 0
    switch = next(s.name for s in before.switches if s.network == "north-south")
    by_speed = {c.gbps: c.b_port for c in before.cables if c.b_device == switch}
    for port in by_speed.values():
        for spare in (f"swp{cage}{lane}" for cage in range(0, 67, 5) for lane in ("", "s1")):
            try:
                after = plan(**SITES[name], ports={f"{switch}:{port}": spare})
            except InputError:
                continue
            accepted += 1
            assert not check_plan(after), spare
    assert accepted


def test_growth_keeps_a_moved_link_and_an_empty_position():
    keys = {"architecture": "gb300-nvl72", "grow_to": 3, "absent": ["t-u001-n05"]}
    key = "t-ew1-p01-leaf01:swp1s0"
    [spare] = free_port(keys | {"units": 1}, key)
    small, large = (plan(**keys, units=units, ports={key: spare}) for units in (1, 3))
    assert set(small.cables) < set(large.cables)
    assert not check_plan(large)


@thorough
def test_in_the_lab_every_session_comes_up_and_a_moved_node_is_reached(tmp_path):
    require_root("vtysh", "fping")
    keys = {"architecture": "hgx-b300", "nodes": 3, "absent": ["t-u001-n02"], "ports": {}}
    before = plan(**keys)
    rail = next(c for c in before.cables_of["t-u001-n01"] if c.rail == 1)
    link = next(c for c in before.cables_of[rail.b_device] if c.purpose is Purpose.FABRIC)
    for key in (":".join(rail.b_end), ":".join(link.b_end)):
        [keys["ports"][key]] = free_port({"nodes": 3}, key)
    with bench(tmp_path, ["east-west"], **keys) as site:
        site.commission()
        assert eventually(lambda: not site.sessions_down()), site.sessions_down()
        others = [site.address("t-u001-n03", port) for port in ("ew1p1", "ew2p1")]
        assert not site.unreached("t-u001-n01", site.address("t-u001-n01", "ew1p1"), others, 60)


LEAF = "fra1-ew1-p01-leaf01"


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("absent:\n  - fra1-u001-n99", "no node of this site has this name\n  Did you mean"),
        ("absent:\n  - fra1-admin01", "no node"),
        ("absent:\n  - fra1-u002-n01", "no node"),
        ("absent:\n  [fra1-u001-n01, FRA1-u001-n01]", "fra1-u001-n01 is listed twice"),
        (f"ports:\n  {LEAF}:swp1s0: swp1s1", "kept for the link to fra1-u001-n02\n  Free for 400G"),
        (f"ports:\n  {LEAF}:swp1s0: swp10s0", "swp10s0 is kept for the link to fra1-u002-n01"),
        (f"ports:\n  {LEAF}:swp1s0: swp70s0", "SN5600 has no 400G port 'swp70s0'\n  Free for"),
        (f"ports:\n  {LEAF}:swp1s0: swp25", "has no 400G port 'swp25'"),
        (f"ports:\n  {LEAF}:swp1s0: swp1s0", "has the link on swp1s0 already"),
        (f"ports:\n  {LEAF}:swp25s0: swp26s0", "no link on a front-panel port 'swp25s0'"),
        (f"ports:\n  {LEAF}:eth0: swp26s0", "no link on a front-panel port 'eth0'"),
        (f"ports:\n  {LEAF}: swp26s0", "this names no port"),
        (f"ports:\n  {{{LEAF}:swp1s0: swp25s0, {LEAF}:SWP1s0: swp26s0}}", "moved twice"),
        (f"ports:\n  {{{LEAF}:swp1s0: swp25s0, {LEAF}:swp2s0: swp25s0}}", "swp25s0 is kept"),
        ("ports:\n  fra1-u001-n01:ew1p1: swp25s0", f"by its other end, {LEAF}:swp1s0."),
        ("ports:\n  leaf:swp1: swp2", "no switch of this site has this name"),
    ],
)
def test_a_mistake_is_explained_with_its_line(cli, site_file, lines, message):
    result = cli("plan", site_file(f"grow_to: 3\n{lines}\n", "gb300-nvl72", "units: 1"))
    assert result.code == 2
    assert "site.yaml:7: " in result.err
    assert " ".join(message.split()) in " ".join(result.err.split())


def test_a_site_needs_a_node():
    with pytest.raises(InputError, match="leaves the site no node"):
        plan(nodes=1, absent="t-u001-n01")
