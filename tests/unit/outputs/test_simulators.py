"""The exports for NVIDIA Air, containerlab and Cumulus's cable check."""

import csv
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest
import yaml

from aifactory_iac import switch_config
from aifactory_iac.common.trees import at
from aifactory_iac.intent.nvue.acls import without_login_lists
from aifactory_iac.outputs import air, containerlab, simulation
from aifactory_iac.outputs.simulation import Simulation
from tests.support.labs import require_root
from tests.support.outside import require
from tests.support.sites import PUBLISHED_UNITS, contents, plan

pytestmark = pytest.mark.xdist_group("simulators")
LEAF, NODE = "t-ns-p01-leaf01", "t-u001-n01"


def load(text):
    return yaml.load(text, yaml.CSafeLoader)


@pytest.fixture(scope="module")
def site():
    return plan("hgx-b300", units=1, layout="dedicated")


@pytest.fixture(scope="module")
def for_air(site):
    return dict(air.files(Simulation(site, (), None)))


@pytest.fixture(scope="module")
def for_containerlab(site):
    return dict(containerlab.files(Simulation(site, (), None)))


def air_links(files):
    links = json.loads(files["topology.json"])["content"]["links"]
    return [tuple(f"{end['node']}:{end['interface']}" for end in link) for link in links]


def containerlab_links(files):
    return [
        tuple(own["endpoints"]) for own in load(files["topology.clab.yml"])["topology"]["links"]
    ]


def graphviz_links(text):
    require(shutil.which("gvpr"), "graphviz is not installed")
    program = 'E { print(tail.name, ":", tailport, " ", head.name, ":", headport) }'
    read = subprocess.run(["gvpr", program], input=text, text=True, capture_output=True, check=True)
    assert not read.stderr
    return sorted(tuple(line.split()) for line in read.stdout.splitlines())


def shape(value):
    if isinstance(value, dict):
        return {(key, kind) for key, inner in value.items() for kind in shape(inner)}
    return {type(value)}


def test_air_gets_only_what_nvidias_own_topologies_have(for_air, shared):
    ours = json.loads(for_air["topology.json"])
    examples = [json.loads(file.read_text()) for file in shared.glob("data/era/*/*topology.json")]
    assert len(examples) == 3
    for theirs in examples:
        assert (list(ours), ours["format"]) == (list(theirs), theirs["format"])
        assert ours["content"].keys() - {"netq"} == theirs["content"].keys() - {"netq"}
        node, link = theirs["content"]["nodes"]["core-01"], theirs["content"]["links"][0]
        assert all(shape(own) <= shape(node) for own in ours["content"]["nodes"].values())
        assert all(shape(end) <= shape(link[0]) for own in ours["content"]["links"] for end in own)
    nodes = ours["content"]["nodes"]
    assert nodes[LEAF]["os"] == "cumulus-vx-5.16.0"
    assert len({str(own["positioning"]) for own in nodes.values()}) == len(nodes)


def test_air_has_every_data_cable_and_leaves_eth0_to_its_own_network(site, for_air):
    links = set(air_links(for_air))
    planned = {(c.label, f"{c.b_device}:{c.b_port}"): c.purpose for c in site.cables}
    assert links <= planned.keys()
    assert {link for link, use in planned.items() if use in ("rail", "server", "fabric")} <= links
    ports = {a.partition(":")[2] for a, b in links if planned[a, b] == "management"}
    assert ports == {"mgmt"}


def test_airs_ztp_gives_a_switch_its_own_config_and_a_stranger_none(for_air, tmp_path):
    def boot(name):
        for program, script in (
            ("hostname", f"echo {name}"),
            ("nv", 'if [ "$2" = patch ]; then cat "$3"; else echo "nv $*"; fi'),
        ):
            (tmp_path / program).write_text(f"#!/bin/sh\n{script}\n")
            (tmp_path / program).chmod(0o755)
        environment = {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
        return subprocess.run(["bash"], input=ztp, env=environment, text=True, capture_output=True)

    ztp = json.loads(for_air["topology.json"])["ztp"]
    assert "\n# CUMULUS-AUTOPROVISIONING\n" in ztp
    applied = "nv config apply --assume-yes\nnv config save\n"
    assert boot(LEAF).stdout == for_air[f"switches/{LEAF}.yaml"] + applied
    assert boot("oob-mgmt-switch").stdout == ""


def test_a_simulated_switch_keeps_the_real_ones_routing(site, for_air):
    name = "t-ew1-p01-leaf01"
    header, virtual = load(for_air[f"switches/{name}.yaml"])
    real = without_login_lists(switch_config(site, name)[1]["set"])
    assert header["header"]["model"] == "vx"
    assert virtual["set"]["interface"].keys() == real["interface"].keys()
    assert virtual["set"]["interface"]["eth0"]["ipv4"] == {"dhcp-client": {"state": "enabled"}}
    for section in ("vrf", "qos", "system"):
        assert virtual["set"][section] == real[section]
    assert not re.search("speed|adaptive-routing", for_air[f"switches/{name}.yaml"])


def assert_configs_fit(files, links):
    """A config names the ports that its switch has, and no other."""
    ends = [end for link in links for end in link]
    assert len(set(ends)) == len(ends)
    for path in (path for path in files if path.startswith("switches/")):
        name, text = Path(path).stem, files[path]
        cabled = {end.partition(":")[2] for end in ends if end.startswith(f"{name}:")}
        cages = {re.sub(r"s\d$", "", port) for port in cabled}
        assert set(re.findall(r"^ *(swp\w+):", text, re.MULTILINE)) == cabled | cages, name
        assert not re.search(r"(?<!type)(:| -) swp", text)


@pytest.mark.parametrize(
    "architecture",
    [
        name
        if name in ("gb300-nvl72", "superpod-b200")
        else pytest.param(name, marks=pytest.mark.thorough)
        for name in PUBLISHED_UNITS
    ],
)
def test_the_configs_fit_the_links(architecture):
    part = Simulation(plan(architecture, units=1), (), 2)
    for module, links in ((air, air_links), (containerlab, containerlab_links)):
        files = dict(module.files(part))
        assert_configs_fit(files, links(files))
        assert graphviz_links(files["topology.dot"]) == sorted(links(files))


def test_a_bond_goes_with_its_server(site):
    files = dict(air.files(Simulation(site, ["north-south"], 1)))
    interfaces = load(files[f"switches/{LEAF}.yaml"])[1]["set"]["interface"]
    bonded = {own["description"] for own in interfaces.values() if "bond" in own}
    assert bonded == {NODE, "t-admin01", "t-storage01"}
    network = load(files[f"netplan/{NODE}.yaml"])["network"]
    assert (list(network["ethernets"]), list(network["bonds"])) == (["ns1", "ns2"], ["bond0"])


def test_the_configs_pass_nvidias_schema(for_air, for_containerlab, shared, tmp_path):
    for number, files in enumerate((for_air, for_containerlab)):
        for name in (LEAF, "t-ew1-p01-leaf01", "t-oob-p01-leaf01"):
            (tmp_path / f"{number}-{name}.yaml").write_text(files[f"switches/{name}.yaml"])
    command = [sys.executable, shared / "tools/check_nvue.py", *tmp_path.iterdir()]
    assert subprocess.run(command, capture_output=True, text=True).stdout == "6 files, 0 problems\n"


@pytest.mark.thorough
def test_the_topology_passes_containerlabs_schema(for_containerlab):
    if not (file := os.getenv("CONTAINERLAB_SCHEMA")):
        pytest.skip("CONTAINERLAB_SCHEMA names no clab.schema.json")
    schema = json.loads(Path(file).read_text())
    topology = load(for_containerlab["topology.clab.yml"])
    # Not `validate`, which would compile Go's patterns for keys that are not used here.
    jsonschema.Draft7Validator(schema).validate(topology)
    for node in topology["topology"]["nodes"].values():
        assert node["binds"][0].partition(":")[0] in for_containerlab


def test_containerlab_renumbers_a_port_everywhere_alike(site, for_air, for_containerlab):
    rows = list(csv.DictReader(for_containerlab["ports.csv"].splitlines()))
    planned = {f"{r['switch']}:{r['simulated']}": f"{r['switch']}:{r['planned']}" for r in rows}
    links = [
        tuple(planned.get(e, e) for e in link) for link in containerlab_links(for_containerlab)
    ]
    assert links == air_links(for_air)
    for name in (LEAF, "t-ew1-p01-leaf01"):
        renumbered, plain = (
            load(f[f"switches/{name}.yaml"])[1]["set"] for f in (for_containerlab, for_air)
        )
        own = {r["simulated"]: r["planned"] for r in rows if r["switch"] == name}
        assert all(
            renumbered["interface"][new] == plain["interface"][old] for new, old in own.items()
        )
        neighbours = ("vrf", "default", "router", "bgp", "neighbor")
        assert [own[port] for port in at(renumbered, *neighbours)] == list(at(plain, *neighbours))


def test_linux_takes_a_containers_commands(site):
    require_root("ip", "unshare")
    part = Simulation(site, ["east-west"], 1)
    ports = "".join(f"link add name {port} up type veth\n" for port in part.ports[NODE])
    commands = ports + dict(containerlab.files(part))[f"servers/{NODE}.ip"] + "address show\n"
    run = ["unshare", "--net", "ip", "-brief", "-batch", "-"]
    shown = subprocess.run(run, input=commands, text=True, capture_output=True, check=True).stdout
    rails = [a.cidr for a in site.addresses_of[NODE] if a.interface.startswith("ew")]
    assert sorted(re.findall(r"10\.\S+", shown)) == sorted(rails)


def test_the_cable_check_lists_who_speaks_lldp(cli, site_file):
    whole = cli("export", "dot", site_file(size="units: 1")).out
    links = graphviz_links(whole)
    near = {a for a, _ in links}
    assert {"fra1-u001-n01:mgmt", "fra1-u001-n01:ns1", "fra1-ns-p01-leaf01:eth0"} <= near
    assert not re.search("bmc|edge", whole)
    for line in whole.splitlines()[2:-1]:
        assert ("portdescr" in line) == (not re.match(r'  "\S+":"(swp|eth0)', line)), line
    switch = "fra1-oob-p01-leaf01"
    own = graphviz_links(cli("export", "dot", "site.yaml", "--switch", switch).out)
    assert own == [link for link in links if f"{switch}:" in " ".join(link)]
    wrong = cli("export", "dot", "site.yaml", "--switch", "fra1-oob-p01-leaf1")
    assert (wrong.code, wrong.out) == (2, "")
    assert f"Did you mean '{switch}'?" in wrong.err


@pytest.mark.parametrize("simulator", ["air", "containerlab"])
def test_the_command_writes_the_same_folder_each_time(cli, site_file, simulator):
    command = ("export", simulator, site_file(size="units: 1"), "--servers", 1)
    assert "3 servers" in cli(*command).err
    assert cli(*command, "--out", "again").code == 0
    assert contents(Path(simulator)) == contents(Path("again"))


def test_what_cannot_be_simulated_is_refused(cli, site_file, monkeypatch):
    file = site_file(architecture="superpod-b200", size="nodes: 4")
    assert "no Ethernet switch" in cli("export", "air", file, "--network", "east-west").err
    cli("build", file)
    before = contents(Path("generated"))
    assert "holds other output" in cli("export", "air", file, "--out", "generated").err
    assert contents(Path("generated")) == before
    monkeypatch.setattr(simulation, "MAX_MACHINES", 5)
    result = cli("export", "air", file)
    assert (result.code, Path("air").exists()) == (2, False)
    assert "past the limit of 5" in result.err
