"""The customer's routers as they are."""

import pytest

from aifactory_iac import InputError, check_plan
from aifactory_iac.intent.secrets import named_in_site
from tests.support.locks import LockedSite
from tests.support.sites import config, plan

WAN = {
    "name": "wan-a",
    "asn": 65001,
    "ports": ["Ethernet1/1", "Ethernet1/2"],
    "addresses": ["192.0.2.1/30", "192.0.2.5/31"],
    "password": "secret:wan_a",
    "announce": ["10.64.0.0/12"],
    "accept": ["0.0.0.0/0", "172.16.0.0/12"],
}


def border(**changes):
    return {"links": 4, "peers": [WAN | changes, {"asn": 65002}]}


def test_a_peer_has_its_own_name_ports_addresses_password_and_prefixes():
    planned = plan(units=1, uplink=border())
    assert check_plan(planned) == []
    uplinks = [c for c in planned.cables_of["wan-a"] if c.purpose == "uplink"]
    assert [cable.b_port for cable in uplinks] == WAN["ports"]
    first, second = (config(planned, cable.a_device) for cable in uplinks)
    assert first["interface"][uplinks[0].a_port]["ipv4"]["address"] == {"192.0.2.2/30": {}}
    assert second["interface"][uplinks[1].a_port]["ipv4"]["address"] == {"192.0.2.4/31": {}}
    bgp, policy = first["vrf"]["EXIT"]["router"]["bgp"], first["router"]["policy"]
    assert bgp["neighbor"]["192.0.2.1"]["password"] == "secret:wan_a"
    assert named_in_site(planned) == ["wan_a"]
    assert bgp["address-family"]["ipv4-unicast"]["aggregate-route"] == {"10.64.0.0/12": {}}
    assert [rule["match"] for rule in policy["prefix-list"]["ACCEPT_1"]["rule"].values()] == [
        {"0.0.0.0/0": {}},
        {"172.16.0.0/12": {"max-prefix-len": 32}},
    ]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"ports": ["e1"]}, "has 2 links at the site's full size, and this lists 1"),
        ({"ports": ["e1", "E1"]}, "this port is taken"),
        ({"ports": ["e1", "a,b"]}, "cannot be used here"),
        ({"addresses": ["192.0.2.1/24", "192.0.2.5/31"]}, "not one end of a /31 or a /30"),
        ({"addresses": ["192.0.2.1/31", "192.0.2.0/31"]}, "overlaps"),
        ({"addresses": ["10.64.9.1/31", "192.0.2.0/31"]}, "overlaps"),
        ({"announce": ["10.48.0.0/12"]}, "is no in-band subnet"),
        ({"announce": ["10.0.0.0/8"]}, "is no in-band subnet"),
        ({"accept": []}, "an empty list is ambiguous"),
        ({"name": "t-admin01"}, "two things would be called .*\n  Give the router another"),
    ],
)
def test_a_mistake_points_at_its_key(tmp_path, changes, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        LockedSite(tmp_path, name="t", units=1, uplink=border(**changes)).plan()
    assert refusal.value.key[:4] == ("uplink", "peers", 0, *changes)


def test_a_password_is_refused_without_being_repeated(tmp_path):
    with pytest.raises(InputError, match="this is a secret") as refusal:
        LockedSite(tmp_path, units=1, uplink=border(password="hunter2")).plan()
    assert "hunter2" not in str(refusal.value)


def test_describing_a_locked_border_leaves_the_switches_ports(tmp_path):
    site = LockedSite(tmp_path, units=1, uplink={"links": 4})
    before = site.lock()
    with pytest.raises(InputError, match="the site file names the router's ports"):
        site.edit(uplink=border()).plan()
    after = site.accept()
    assert [c.a_end for c in after.cables if c.purpose == "uplink"] == [
        c.a_end for c in before.cables if c.purpose == "uplink"
    ]
    assert check_plan(site.plan()) == []


@pytest.mark.parametrize(
    ("locked", "changed"),
    [
        (border(), border(addresses=["192.0.2.9/30", "192.0.2.5/31"])),
        (border(), border(addresses=[])),
        (border(), border(ports=["e1", "e2"], addresses=["192.0.2.9/30", "192.0.2.5/31"])),
        ({"subnet": "192.0.2.0/24"}, None),
        ({"subnet": "192.0.2.0/24"}, {"subnet": "192.0.3.0/24"}),
    ],
)
def test_a_locked_border_keeps_its_addresses(tmp_path, locked, changed):
    site = LockedSite(tmp_path, units=1, uplink=locked)
    site.lock()
    assert "readdressed" in {
        move.kind for move in site.edit(uplink=changed).with_moves().lock.moves
    }
