"""Whatever is in an LLDP file or a dump, it is read or clearly refused."""

import json
from contextlib import suppress
from functools import cache

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aifactory_iac import InputError
from aifactory_iac.asbuilt import text
from aifactory_iac.asbuilt.inspection import inspect
from aifactory_iac.asbuilt.verification import verify
from aifactory_iac.readers import ibnetdiscover, lldp
from tests.support.floors import MAC, as_lldpctl, as_nvue, neighbour
from tests.support.sites import plan

LEAF, NODE = "t-ew1-p01-leaf01", "t-u001-n01"
HEARD = {"swp1s0": [neighbour(NODE, "ew1p1", age=90_061), neighbour("", MAC, age=7)]}
LINKS = {
    "swp1s0": {
        "speed": "400G",
        "stats": {"carrier-transitions": 3, "in-errors": 0, "in-pkts": 9},
        "phy": {"health": {"effective-ber": "15E-255"}},
    }
}
JSON0 = {
    "lldp": [
        {
            "interface": [
                {
                    "name": "swp1s0",
                    "age": age,
                    "chassis": [{"id": [{"value": MAC}], **name}],
                    "port": [{"id": [{"value": port}], "descr": [{"value": port}]}],
                }
                for name, port, age in (
                    ({"name": [{"value": NODE}]}, "ew1p1", "1 day, 01:01:01"),
                    ({}, MAC, "0 day, 00:00:07"),
                )
            ]
        }
    ]
}
NVUE = as_nvue(HEARD, LINKS)
DOCUMENTS = [as_lldpctl(HEARD, LINKS), JSON0, NVUE, {"interface": NVUE}]
DUMP = f"""\
# Topology file

switchguid=0xa(a)
Switch\t65 "S-000000000000000a"\t\t# "MF0;{LEAF}:MQM9700/U1" enhanced port 0 lid 1 lmc 0
[1]\t"H-0000000000000010"[1](11) \t\t# "{NODE} mlx5_0" lid 3 4xNDR
[64][ext 4]\t"S-000000000000000b"[1]\t\t# "t-ew1-p01-spine01" lid 2 2xNDR
[65]\t"H-0000000000000020"[1](20) \t\t# "Mellanox Technologies Aggregation Node" lid 4 4xNDR

Switch\t65 "S-000000000000000b"\t\t# "t-ew1-p01-spine01" base port 0 lid 2 lmc 0
[1]\t"S-000000000000000a"[64]\t\t# "MF0;{LEAF}:MQM9700/U1" lid 1 2xNDR

Ca\t1 "H-0000000000000020"\t\t# "Mellanox Technologies Aggregation Node"
[1](20) \t"S-000000000000000a"[65]\t\t# lid 4 lmc 0 "MF0;{LEAF}:MQM9700/U1" lid 1 4xNDR

Ca\t1 "H-0000000000000010"\t\t# "{NODE} mlx5_0"
[1](11) \t"S-000000000000000a"[1]\t\t# lid 3 lmc 0 "MF0;{LEAF}:MQM9700/U1" lid 1 4xNDR
"""
SAVED = pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])

pytestmark = pytest.mark.xdist_group("readers")


@cache
def planned(architecture):
    return plan(architecture, nodes=2)


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return tmp_path_factory.mktemp("lldp") / f"{LEAF}.json"


@SAVED
@pytest.mark.parametrize("document", DOCUMENTS, ids=["json", "json0", "nvue", "wrapped"])
def test_each_form_of_lldp_gives_the_same_neighbours(file, document, encoding):
    file.write_text(json.dumps(document, indent=2), encoding, newline="\r\n")
    heard = {port: neighbours for port, neighbours, _ in lldp.read_ports(file) if neighbours}
    host, nic = (NODE, MAC, "ew1p1", "ew1p1", 90_061), ("", MAC, MAC, MAC, 7)
    assert heard == {"swp1s0": [lldp.Neighbour(*host), lldp.Neighbour(*nic)]}


def test_lldp_in_a_terminals_log_is_read(file):
    prompt = "\x1b]0;root@leaf\x07[root@leaf ~]# "
    coloured = json.dumps(DOCUMENTS[0], indent=2).replace('"lldp"', '\x1b[1;34m"lldp"\x1b[0m')
    file.write_text(f"{prompt}lldpctl -f json\n{coloured}\n{prompt}")
    assert lldp.read_ports(file)[0][1][0].name == NODE


def test_a_neighbours_odd_bytes_do_not_spoil_the_file(file):
    file.write_bytes(json.dumps(DOCUMENTS[0]).encode().replace(b"Linux", b"Caf\xe9\t"))
    assert lldp.read_ports(file)[0][1][0].name == NODE


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", ":1: the file is empty"),
        ('{\n"lldp": {', ":2: the JSON is damaged or cut short"),
        ("[" * 100_000, "damaged"),
        ("LLDP neighbors:", "this is not JSON"),
        ('{"lldp": {}}\n{"lldp": {}}', ":2: more JSON follows"),
        ('{"status": 401, "title": "Unauthorized"}', "neither lldpd's nor NVUE's"),
        ('{"system": {"hostname": "leaf01"}}', "neither"),
        ("[]", "neither"),
        ("null", "not JSON"),
        (" " * (lldp.MAX_BYTES + 1), "limit of 10 MB"),
    ],
    ids=lambda value: value[:12],
)
def test_what_is_not_lldp_is_refused(file, content, words):
    file.write_text(content)
    with pytest.raises(InputError, match=words):
        lldp.read_ports(file)


LOGGED = {
    "warning": f"ibwarn: [7] a warning on stderr\n{DUMP}",
    "tabs-lost": DUMP.replace("\t", ""),
    "web-page": DUMP.replace("\t", "\xa0 "),
    "prompts": f"[root@ufm ~]# ibnetdiscover\n{DUMP}[root@ufm ~]# exit\nSwitch off? no\n",
    "colours": DUMP.replace("Switch", "\x1b[01;31m\x1b[KSwitch\x1b[m"),
    "run-twice": DUMP.replace("[64]", "[63]").replace("000b", "000c") + DUMP,
    "interrupted": DUMP[: DUMP.index('0020"')] + "^C\n" + DUMP,
}


@SAVED
@pytest.mark.parametrize("form", LOGGED)
def test_a_dump_gives_its_links(file, encoding, form):
    file.write_text(LOGGED[form], encoding, newline="\r\n")
    leaf, spine = ibnetdiscover.read_switches(file)
    assert (leaf.name, leaf.guid) == (LEAF, 0xA)
    assert leaf.links[64] == (spine, 1, 0, (200, "2xNDR", 1))
    assert (leaf.links[1].peer.name, leaf.links[1].port_guid) == (NODE, 0x11)
    assert inspect(file).adapters == 1


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", ":1: it lists no InfiniBand switch"),
        (DUMP[: DUMP.index("[65]")], ":5: the file is cut short"),
        (DUMP.replace('0010"[1](11)', "001"), ":5: .* is damaged"),
        (DUMP.replace('Switch\t65 "S-000000000000000b"', "Switch\t65"), ":9: .* is damaged"),
        (DUMP.replace("\n", "\n12:00:01 "), ":4: .* is damaged"),
        ('Switch\t : 0x000000000000000a ports 65 "leaf"', ":1: .* another option"),
    ],
    ids=["empty", "short", "link", "header", "timestamps", "list"],
)
def test_a_damaged_dump_is_refused_with_its_line(file, content, words):
    file.write_text(content)
    with pytest.raises(InputError, match=words):
        ibnetdiscover.read_switches(file)


def test_a_dump_has_a_size_limit(file, monkeypatch):
    monkeypatch.setattr(ibnetdiscover, "MAX_BYTES", len(DUMP) - 1)
    file.write_text(DUMP)
    with pytest.raises(InputError, match="larger than the limit"):
        inspect(file)


def test_a_dump_that_is_cut_anywhere_never_loses_a_link_quietly(file):
    for length in range(DUMP.index("[64]"), len(DUMP)):
        file.write_text(DUMP[:length])
        with suppress(InputError):
            assert [len(switch.links) for switch in ibnetdiscover.read_switches(file)] == [3, 1]


def test_a_link_that_only_one_end_lists_still_joins_one_fabric(file):
    file.write_text("".join(line for line in DUMP.splitlines(True) if not line.startswith("[64]")))
    assert inspect(file).other_fabrics == []


@st.composite
def damaged(draw, whole):
    """With a few stretches cut out, or replaced by noise or by another stretch."""
    raw = whole.encode()
    for _ in range(draw(st.integers(1, 3))):
        start, source = (draw(st.integers(0, len(raw))) for _ in range(2))
        length = draw(st.sampled_from([0, 1, 2, 20, 200]))
        filling = draw(st.binary(max_size=3) | st.just(raw[source : source + length]))
        raw = raw[:start] + filling + raw[start + length :]
    return raw


@st.composite
def misshapen(draw, tree):
    """With one value, at any depth, replaced by any other."""
    if not (isinstance(tree, dict | list) and tree and draw(st.integers(0, 7))):
        words = st.sampled_from([LEAF, NODE, "swp1s0", "up", "1e999", "nan", "1.2.3G", "9" * 400])
        plain = st.none() | st.booleans() | st.integers() | st.floats() | st.text() | words
        return draw(plain | st.lists(plain, max_size=2) | st.dictionaries(words, plain, max_size=2))
    key = draw(st.sampled_from(list(tree) if isinstance(tree, dict) else range(len(tree))))
    changed = tree.copy()
    changed[key] = draw(misshapen(tree[key]))
    return changed


def is_told_or_refused(file, lines):
    try:
        return bool(list(lines()))
    except InputError as error:
        return error.file == file and len(str(error).splitlines()) == 2


@given(
    st.sampled_from(DOCUMENTS).flatmap(
        lambda d: damaged(json.dumps(d)) | misshapen(d).map(lambda t: json.dumps(t).encode())
    )
)
def test_damaged_lldp_never_gives_a_traceback(file, raw):
    file.write_bytes(raw)

    def lines():
        return text.verdict_lines(verify(planned("hgx-b300"), file.parent, (), devices=(), flaps=1))

    assert is_told_or_refused(file, lines)


@given(damaged(DUMP))
def test_a_damaged_dump_never_gives_a_traceback(file, raw):
    file.write_bytes(raw)
    site = planned("superpod-b200")
    assert is_told_or_refused(file, lambda: text.inspection_lines(inspect(file)))
    assert is_told_or_refused(
        file, lambda: text.verdict_lines(verify(site, None, [file], devices=(), flaps=1))
    )
