"""Bad input gets exit 2 and one message: the file, the line, the cause and what to do."""

import codecs
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aifactory_iac import InputError, load_site, plan_site
from aifactory_iac.planner.capacity import fit
from aifactory_iac.site import Site
from aifactory_iac.site.resolving import resolve
from tests.support.sites import ROOT, contents

HEAD = "format: 1\nname: fra1\narchitecture: hgx-b300\n"
SITE = HEAD + "units: 2\n"
NVL72 = SITE.replace("hgx-b300", "gb300-nvl72")
B200 = SITE.replace("hgx-b300", "superpod-b200")
BOMB = "a: &a [x, x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"{new}: &{new} [{', '.join(['*' + old] * 10)}]\n"
    for old, new in zip("abcdefgh", "bcdefghi", strict=True)
)

# The text of the file, then the start of the message and a part of the remedy.
CASES = [
    ("", "1: the file is empty", "aifactory init"),
    ("# nothing\n---\n", "1: the file is empty", "aifactory init"),
    (b"\x7fELF\x02\x01\x00\x00\xff", "1: this is not text", "save it as plain text"),
    (SITE.encode() + b"# \x00\n", "5: this is not text", "UTF-8"),
    ("- a\n- b\n", "1: the file is not a mapping", "`key: value`"),
    (SITE + "---\nunits: 3\n", "6: a second YAML document", "Keep one"),
    (SITE + "pools:\n\toob: 10.0.0.0/16\n", "6: YAML takes no tab", "Use spaces"),
    (SITE + "pools: {oob: 10.0.0.0/16\n", "5: this is not valid YAML", "brackets"),
    (HEAD + "units:2\nscheduler: none\n", "4: this is not valid YAML", "colons"),
    (SITE + "units: 3\n", "5: units: this key is repeated", "also on line 4"),
    (SITE + "pools:\n  oob: a\n  oob: b\n", "7: pools.oob: this key is repeated", "line 6"),
    (SITE + "name2: !!python/object:os.system x\n", "5: name2: YAML tags", "Remove"),
    (SITE + "x: &x [*x]\n", "5: x[0]: the alias *x names no earlier anchor", "Define it"),
    (SITE + BOMB, "9: the file has more than 30,000 values", "aliases"),
    (SITE + "x: " + "[" * 5000, "5: the file is nested more than 32", "brackets"),
    (SITE + "#" * 1_000_000, "1: the file is larger than the limit of 1 MB", "right file"),
    (SITE.replace("format: 1", "format: 2\nnew: 1"), "1: format: format 2 is newer", "Upgrade"),
    (SITE.replace("format: 1\n", ""), "1: format: this key is missing", "Add a line `format: 1`"),
    (SITE.replace("architecture", "architectur"), "3: architectur: unknown key", "'architecture'"),
    (SITE + "east-west: {planes: 1}\n", "5: east-west: unknown key", "'east_west'"),
    (SITE + "support:\n  - {name: a, cuont: 2}\n", "6: support[0].cuont: unknown key", "'count'"),
    (
        SITE.replace("hgx-b300", "hgx-b30"),
        "3: architecture: there is no",
        "Did you mean 'hgx-b300'",
    ),
    (SITE.replace("hgx-b300", "../../etc/passwd"), "3: architecture: there is no", "beside the"),
    (SITE + "switch: sn5601\n", "5: switch: there is no switch 'sn5601'", "Did you mean"),
    (SITE + "switch: sn2201\n", "5: switch: the SN2201 has no 400G ports", "sn5600"),
    (SITE + "scheduler: slrum\n", "5: scheduler: 'slrum' is not a choice", "'slurm'"),
    (HEAD + "gpus: 256\n", "4: gpus: unknown key", "as `units` or `nodes`"),
    (SITE + "uplink: {speed: 100}\n", "5: uplink.speed: unknown key", "mean 'gbps'"),
    (SITE + "uplink: {peers: [{remote-as: 1}]}\n", "5: uplink.peers[0].remote-as: un", "n 'asn'"),
    (SITE + "uplink: {gbps: 100G}\n", "5: uplink.gbps: '100G' is of", "a unit, such as 100."),
    (
        SITE + "naming:\n  node: {site}-gpu{number:03}\n",
        "6: YAML takes the braces of a placeholder",
        'in quotes: "{site}-gpu{number:03}".',
    ),
    (HEAD + "units: eight\n", "4: units: 'eight' is of the wrong type", "whole number"),
    (HEAD + "units: 2.5\n", "4: units: '2.5' is of the wrong type", "whole number"),
    (HEAD + "units: true\n", "4: units: 'true' is of the wrong type", "whole number"),
    (HEAD + "units: [2]\n", "4: units: a list is of the wrong type", "whole number"),
    (HEAD + "units: 0\n", "4: units: '0' is not allowed", "greater than or equal to 1"),
    (SITE + "pools: 10.0.0.0/8\n", "5: pools: '10.0.0.0/8' is of the wrong type", "indented"),
    (HEAD, "1: the site has no size", "`units: 1`"),
    (SITE + "nodes: 8\n", "5: nodes: `units` and `nodes` both", "Keep one"),
    (SITE.replace("fra1", "'{{ 7 * 7 }}'"), "2: name: '{{ 7 * 7 }}' cannot be used", "letters"),
    (SITE.replace("fra1", '"a\\e[2J"'), "2: name: 'a\\x1b[2J' cannot be used", "letters"),
    (SITE + "cumulus: 5.13\n", "5: cumulus: '5.13' is not a supported", "5.15, 5.16, 5.17, 5.18"),
    (SITE + "east_west: {planes: 3}\n", "5: east_west.planes: hgx-b300 cannot have three", "two"),
    (
        NVL72 + "east_west:\n  planes: 1\n",
        "6: east_west.planes: gb300-nvl72 cannot have one plane: its reference architecture splits",
        "Remove this line to get two planes",
    ),
    (
        NVL72 + "layout: consolidated\n",
        "5: layout: gb300-nvl72 cannot be consolidated: its",
        "Remove",
    ),
    (
        SITE + "layout: consolidated\neast_west: {planes: 2}\n",
        "6: east_west.planes: a cons",
        "Remove",
    ),
    (HEAD + "units: 4\nlayout: consolidated\n", "5: layout: one switch pair lacks", "is 3 units"),
    (
        SITE.replace("hgx-b300", "rtx-pro-2-4-1-na") + "east_west: {planes: 1}\n",
        "5: east_west.planes: rtx-pro-2-4-1-na has no east-west network",
        "Remove",
    ),
    (HEAD + "units: 99999999999\n", "4: units: the site is too large", "size that fits is"),
    (NVL72 + "grow_to: 4100\n", "5: grow_to: the site is too large", "is 4096 units"),
    (SITE + "pools:\n  oob: 10.0.0.0/26\n", "6: pools.oob: 10.0.0.0/26 is too small", "need a /24"),
    (
        SITE + "pools: {site: 10.0.0.0/30}\n",
        "5: pools.site: 10.0.0.0/30 is too small",
        "need a /23",
    ),
    (SITE + "pools: {east_west: 10.0.0.1/32}\n", "5: pools.east_west: 10.0.0.1/32 is too", "a /23"),
    (
        SITE + "grow_to: 32\npools: {east_west: 10.0.0.0/21}\n",
        "6: pools.east_west: 10.0.0.0/21 is too small",
        "32 units need a /19. Widen the pool, or remove the line to use the default. The largest"
        " size that fits is 14 units (56 nodes).",
    ),
    (
        SITE + "pools:\n  oob: 10.0.0.0/16\n  storage: 10.0.128.0/17\n",
        "7: pools.storage: 10.0.128.0/17 overlaps 10.0.0.0/16, pools.oob",
        "Move one",
    ),
    (
        SITE + "pools: {oob: 10.64.0.0/16}\n",
        "5: pools.oob: 10.64.0.0/16 overlaps 10.64.0.0/12, the default",
        "Move",
    ),
    (
        SITE + "pools: {oob: 10.0.0.1/16}\n",
        "5: pools.oob: 10.0.0.1/16 has host bits set",
        "10.0.0.0/16",
    ),
    (
        SITE + "pools: {oob: 'fd00::/48'}\n",
        "5: pools.oob: 'fd00::/48' is not an IPv4 prefix",
        "like",
    ),
    (SITE + "pools: {oob: 127.0.0.0/12}\n", "5: pools.oob: 127.0.0.0/12 overlaps 127", "private"),
    (
        SITE + "pools: {reserved: 10.48.0.0/12}\n",
        "5: pools.reserved: the default of pools.oob",
        "reserved",
    ),
    (
        SITE + "east_west: {fabric: infiniband}\n",
        "5: east_west.fabric: the east-west network of hgx-b300 is Ethernet",
        "Remove",
    ),
    (
        SITE + "infiniband: {routing_engine: updn}\n",
        "5: infiniband.routing_engine: east-west is not",
        "Remove",
    ),
    (
        SITE + "storage: {gbytes_per_node: 40}\n",
        "5: storage.gbytes_per_node: it sizes storage's own",
        "Remove",
    ),
    (
        SITE + "storage: {fabric: roce, gbytes_per_node: 60}\n",
        "5: storage.gbytes_per_node: a node's links and its leaves' uplinks carry 50 GB/s",
        "Lower",
    ),
    (SITE + "switch: qm9700\n", "5: switch: the QM9700 is InfiniBand", "sn5600"),
    (
        B200 + "east_west: {addressing: vlan-per-rail}\n",
        "5: east_west.addressing: east-west is InfiniBand",
        "Remove",
    ),
    (
        B200 + "infiniband: {discovered: none.txt}\n",
        "5: infiniband.discovered[0]: there is no such file",
        "ibnetdiscover",
    ),
    (
        B200 + "infiniband: {discovered: site.yaml}\n",
        "1: it lists no InfiniBand switch",
        "ibnetdiscover",
    ),
    (
        B200 + "infiniband: {partitions: [{name: a, pkey: 0x7fff, units: [1]}]}\n",
        "5: infiniband.partitions[0].pkey: '0x7fff' is not",
        "0x7ffd",
    ),
    (
        B200 + "infiniband: {partitions: [{name: a, pkey: 1, units: [3]}]}\n",
        "5: infiniband.partitions[0].units: the site has no unit 3",
        "1 to 2",
    ),
    (
        B200 + "pools: {storage: 10.0.0.0/26}\n",
        "5: pools.storage: 10.0.0.0/26 is too small",
        "need a /24",
    ),
    (
        SITE.replace("hgx-b300", "gb200-nvl72") + "east_west: {adapter: cx-7}\n",
        "5: east_west.adapter: gb200-nvl72 does not offer",
        "connectx-7",
    ),
    (
        SITE + "nvue:\n  roles:\n    leaf:\n      system: {wjhh: null}\n",
        "8: nvue.roles.leaf.system.wjhh: this would remove a setting that is not there",
        "spelling",
    ),
    (SITE + "vlans: {range: 100-110}\n", "5: vlans.range: 100-110 is too small", "18 numbers"),
    (SITE + "vlans: {range: 3000-4094}\n", "5: vlans.range: '3000-4094' is not a range", "like"),
    (SITE + "as_numbers: 65000-65005\n", "5: as_numbers: 65000-65005 is too small", "8 numbers"),
    (
        SITE + "vlans:\n  extra: [{name: a, id: 1000, subnet: 172.20.0.0/24}]\n",
        "6: vlans.extra[0].id: VLANs 1000-1010 are the plan's own",
        "outside `vlans.range`",
    ),
    (
        SITE + "vlans:\n  extra: [{name: a, id: 5, subnet: 172.20.0.0/24, vrf: oob}]\n",
        "6: vlans.extra[0].vrf: no VLAN can be added to OOB",
        "a new name",
    ),
    (
        SITE + "vlans:\n  extra: [{name: a, id: 5, subnet: 172.20.0.0/30}]\n",
        "6: vlans.extra[0].subnet: 172.20.0.0/30 is too small",
        "use a /29",
    ),
    (
        SITE + "support: [{name: a, count: 2}]\n",
        "5: support: no server is marked `admin`",
        "admin: true",
    ),
    (
        SITE + "storage:\n  groups:\n    - {name: a, count: 2, gbps: 300}\n",
        "7: storage.groups[0].gbps: the SN5600 has no 300G ports",
        "400, 200, 100",
    ),
    (
        SITE + "storage: {groups: [{name: a}, {name: b}]}\n",
        "5: storage.groups[1]: a second",
        "`count`",
    ),
    (
        SITE + "storage: {groups: [{name: admin}]}\n",
        "5: storage: two things would be called",
        "rename",
    ),
    (SITE + "uplink: {next_hop: 10.0.0.1}\n", "5: uplink.next_hop: this has no use", "`routing`"),
    (SITE + "uplink: {subnet: 172.20.0.0/30}\n", "5: uplink.subnet: 172.20.0.0/30 is too", "a /28"),
    (
        SITE + "uplink: {peers: [{asn: 4200000001}]}\n",
        "5: uplink.peers[0].asn: it is inside",
        "range",
    ),
    (
        SITE + "naming: {node: 'gpu{unit}'}\n",
        "5: naming.node: two things would be called 'gpu1'",
        "placeholder",
    ),
    (
        SITE + "naming: {node: '{site.__class__}'}\n",
        "5: naming.node: 'site.__class__' is no",
        "site",
    ),
    (SITE + "naming: {node: '../{number}'}\n", "5: naming.node: '../' cannot be part", "letters"),
    (SITE + "naming: {node: 'n{number:999999999}'}\n", "5: naming.node: the format", "{index:02}"),
    (
        SITE + "racks: {power_kw: 10}\n",
        "5: racks.power_kw: a rack may take 10 kW, and one HGX-B300",
        "14.5",
    ),
    (
        NVL72 + "racks: {height_u: 42}\n",
        "5: racks.height_u: a rack may take 42 U, and the rack as",
        "46",
    ),
    (
        SITE + "services: {ntp: ['a; reboot']}\n",
        "5: services.ntp[0]: 'a; reboot' is not a valid",
        "like",
    ),
    (SITE + "services: {ntp: [10.0.0.300]}\n", "5: services.ntp[0]: '10.0.0.300' is not", "like"),
    (
        SITE + "nvue:\n  switches:\n    fra1-ns-p01-leaf1: {}\n",
        "7: nvue.switches.fra1-ns-p01-leaf1: no Ethernet switch of this site has this name",
        "Did you mean 'fra1-ns-p01-leaf01'",
    ),
    (
        SITE + "nvue:\n  roles:\n    spine: {}\n",
        "7: nvue.roles.spine: no Ethernet switch of this site has",
        "leaf",
    ),
    (
        SITE + "nvue:\n  roles:\n    all:\n      system:\n        contakt: me\n",
        "9: nvue.roles.all.system.contakt: Cumulus Linux 5.16.0 has no such setting",
        "Did you mean 'contact'",
    ),
    (
        SITE + "nvue:\n  roles:\n    all:\n      system: {api: {state: on}}\n",
        "8: nvue.roles.all.system.api.state: Cumulus Linux 5.16.0 does not take 'on'",
        "'enabled' or 'disabled'",
    ),
]


@pytest.mark.parametrize(("text", "start", "remedy"), CASES, ids=[case[1] for case in CASES])
def test_the_message(cli, tmp_path, text, start, remedy):
    (tmp_path / "site.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
    result = cli("build", "site.yaml")
    first, second = result.err.splitlines()
    assert (result.code, result.out) == (2, "")
    assert first.startswith(f"site.yaml:{start}")
    assert remedy in second
    assert [file.name for file in tmp_path.iterdir()] == ["site.yaml"]


@pytest.mark.parametrize("path", ["missing.yaml", "."])
def test_a_path_that_is_no_file(cli, path):
    result = cli("plan", path)
    assert result.code == 2
    assert result.err.startswith(f"{path}: cannot be read")


@pytest.mark.parametrize(
    "override",
    [
        "system: {aaa: {user: {ops: {password: hunter2}}}}",
        "system: {aaa: {user: {ops: {hashed-password: hunter2}}}}",
        "system: {aaa: {tacacs: {secret: hunter2}}}",
        "system: {ntp: {key: {1: {value: hunter2}}}}",
        "system: {snmp-server: {readonly-community: {hunter2: {access: {any: {}}}}}}",
        "system: {snmp-server: {username: {ops: {auth-sha: {hunter2: {}}}}}}",
        "vrf: {default: {router: {bgp: {peer-group: {fabric: {password: hunter2}}}}}}",
    ],
)
def test_a_secret_is_refused_and_not_repeated(cli, site_file, override):
    result = cli("build", site_file(f"nvue:\n  roles:\n    all:\n      {override}\n"))
    assert result.code == 2
    assert "this is a secret" in result.err
    assert "hunter2" not in result.err


def test_the_largest_size_named_does_fit(cli, site_file):
    pools = "pools: {site: 10.40.0.0/17}\n"
    refusal = cli("plan", site_file(pools, "gb300-nvl72", "units: 500")).err
    largest = int(re.search(r"fits is (\d+) units", refusal)[1])
    assert cli("plan", site_file(pools, "gb300-nvl72", f"units: {largest}")).code == 0
    assert cli("plan", site_file(pools, "gb300-nvl72", f"units: {largest + 1}")).code == 2


def test_bad_input_leaves_the_last_output(cli, site_file, tmp_path):
    cli("build", site_file())
    before = contents(tmp_path / "generated")
    assert cli("build", site_file("pools: {oob: 10.0.0.0/26}\n", size="units: 4")).code == 2
    assert contents(tmp_path / "generated") == before


CLEAN = SITE + "scheduler: kubernetes\nswitch: sn5610\neast_west:\n  addressing: vlan-per-rail\n"
SAVED = {
    "byte order mark": codecs.BOM_UTF8 + CLEAN.encode(),
    "CRLF": CLEAN.replace("\n", "\r\n").encode(),
    "CR": CLEAN.replace("\n", "\r").encode(),
    "UTF-16": CLEAN.encode("utf-16"),
    "code page": f"# Köln \u2013 café\n{CLEAN}".encode("cp1252"),
    "letter case": re.sub(r"(?<!name): .*", lambda value: value[0].upper(), CLEAN).encode(),
    "quotes": re.sub(r": (.+)", r': "\1"', CLEAN).encode(),
    "pasted": CLEAN.replace(" ", "\u00a0").replace("\n", " \t\n").encode(),
    "markers": f"%YAML 1.1\n---\n{CLEAN}...\n".encode(),
    "empty sections": f"{CLEAN}pools:\n  # oob: 10.0.0.0/16\ngrow_to:\n".encode(),
}


@pytest.mark.parametrize("saved", SAVED.values(), ids=SAVED)
def test_however_it_was_saved_the_result_is_the_same(cli, tmp_path, saved):
    (tmp_path / "site.yaml").write_text(CLEAN)
    (tmp_path / "saved.yaml").write_bytes(saved)
    assert cli("build", "site.yaml").code == 0
    assert cli("build", "saved.yaml", "--check").code == 0


@pytest.mark.parametrize(
    ("name", "host"),
    [
        ("no", "no"),
        ("on", "on"),
        ("true", "true"),
        ("007", "007"),
        ("1.10", "1-10"),
        ("2026-01-01", "2026-01-01"),
        ("Zürich West", "zurich-west"),
    ],
)
def test_a_name_stays_the_text_it_was(tmp_path, name, host):
    (tmp_path / "site.yaml").write_text(SITE.replace("fra1", name), encoding="utf-8")
    planned = plan_site(load_site(tmp_path / "site.yaml"))
    assert (planned.site.name, planned.devices[0].name) == (name, f"{host}-u001-n01")


JUNK = st.sampled_from(
    [
        *"{}[]:,&*!|>'\"#-?%\t\n ",
        "",
        "0",
        "-1",
        "1e9",
        "99999999999999999999999",
        "~",
        ".nan",
        "{}",
        "[]",
    ]
)


@given(st.lists(st.tuples(st.floats(0, 1, exclude_max=True), JUNK), min_size=1, max_size=3))
def test_a_damaged_file_plans_or_is_refused_clearly(tmp_path, damage):
    words = re.split(r"([\w./-]+)", (ROOT / "inventories/real-site/site.yaml").read_text())
    for place, junk in damage:
        words[int(place * len(words))] = junk
    (tmp_path / "site.yaml").write_text("".join(words))
    try:
        outcome = plan_site(load_site(tmp_path / "site.yaml")).devices
    except InputError as error:
        outcome = error.line and error.remedy
    assert outcome


@pytest.mark.parametrize(
    ("architecture", "keys"),
    [
        ("hgx-b300", {"pools": {"north_south": "10.0.0.0/20"}}),
        ("rtx-pro-2-4-3-200", {"pools": {"east_west": "10.0.0.0/21"}}),
        ("rtx-pro-2-2-1-na", {"as_numbers": "64512-65534"}),
        ("superpod-b200", {"oob": {"spines": "shared"}}),
        ("gb300-nvl72", {"vlans": {"range": "100-179"}}),
    ],
)
def test_whatever_runs_out_the_largest_size_named_is_exact(architecture, keys):
    def size(units):
        return fit(
            resolve(Site(format=1, name="t", architecture=architecture, units=units, **keys))
        )

    with pytest.raises(InputError) as refusal:
        size(3000)
    largest = int(re.search(r"fits is (\d+) units", refusal.value.remedy)[1])
    assert size(largest)[0].spec.first.units == largest
    with pytest.raises(InputError):
        size(largest + 1)
