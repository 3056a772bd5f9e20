"""The export against real NetBox. Run these with `.ci/netbox`."""

from collections import Counter
from pathlib import Path

import pytest
import yaml

from aifactory_iac import load_site, plan_site
from aifactory_iac.drivers.netbox import Kind
from aifactory_iac.drivers.netbox.kinds import RULES
from tests import netbox as real

pytestmark = [pytest.mark.thorough, pytest.mark.xdist_group("netbox")]

SMALL = {
    "architecture": "rtx-pro-2-2-1-na",
    "nodes": 2,
    "support": [{"name": "admin", "count": 1, "admin": True}],
    "storage": {"groups": []},
    "uplink": {"links": 4},
}
UP_TO_DATE = "NetBox is up to date.\n"


@pytest.fixture(scope="module")
def server():
    with real.running() as server:
        yield server


class Netbox:
    def __init__(self, server, cli):
        self.server, self.cli, self.api = server, cli, server.api

    def sync(self, *options, **keys):
        if keys:
            Path("site.yaml").write_text(yaml.safe_dump({"format": 1, **keys}))
        place = ("--url", self.server.url, "--ca-file", self.server.certificate)
        return self.cli("export", "netbox", "site.yaml", *place, *options)

    def converge(self, **keys):
        """Sync, and see that a second sync neither reports nor writes anything."""
        result = self.sync(**keys)
        assert result.code == 0, result.err
        writes = self.writes()
        again = self.sync()
        assert (again.code, again.err, self.writes()) == (0, UP_TO_DATE, writes), again.out
        return result.out

    def all(self, endpoint, **filters):
        found, url, query = [], f"{endpoint}/", {**filters, "limit": 100}
        while url:
            page = self.api.get(url, params=query).raise_for_status().json()
            found, url, query = found + page["results"], page["next"], None
        return found

    def one(self, endpoint, **filters):
        [found] = self.all(endpoint, **filters)
        return found

    def add(self, endpoint, **fields):
        response = self.api.post(f"{endpoint}/", json=fields)
        assert response.is_success, response.text
        return response.json()

    def change(self, found, **fields):
        return self.api.patch(found["url"], json=fields).raise_for_status().json()

    def again(self, found):
        return self.api.get(found["url"]).raise_for_status().json()

    def writes(self):
        return self.api.get("core/object-changes/", params={"limit": 1}).json()["count"]

    def assert_holds_the_plan(self):
        plan = plan_site(load_site("site.yaml"))
        tag = f"aifactory-{plan.site.name}"

        def label(port):
            return f"{port['device']['name']}:{port['name']}"

        devices = self.all(Kind.DEVICE, tag=tag, fields="name,rack,position,primary_ip4")
        assert {(d["name"], d["rack"]["name"], d["position"]) for d in devices} == {
            (d.name, d.rack, d.rack_unit) for d in plan.devices
        }
        for found in devices:
            device = plan.device[found["name"]]
            own = plan.oob_address(device.name, device.own_port)
            assert found["primary_ip4"]["address"] == own.cidr
        assert Counter(
            tuple(label(c[f"{end}_terminations"][0]["object"]) for end in "ab")
            for c in self.all(Kind.CABLE, tag=tag, fields="a_terminations,b_terminations")
        ) == Counter((c.label, f"{c.b_device}:{c.b_port}") for c in plan.cables)
        assert Counter(
            (label(a["assigned_object"]), a["address"])
            for a in self.all(Kind.ADDRESS, tag=tag, fields="assigned_object,address")
        ) == Counter((f"{a.device}:{a.interface}", a.cidr) for a in plan.addresses)
        assert Counter(
            (p["prefix"], p["vlan"]["vid"] if p["vlan"] else 0, p["vrf"]["name"])
            for p in self.all(Kind.PREFIX, tag=tag, fields="prefix,vlan,vrf")
        ) == Counter(
            (str(s.prefix), s.vlan, f"{plan.site.name}-{s.vrf or 'default'}") for s in plan.subnets
        )
        racks = self.all(Kind.RACK, site=plan.site.name)
        assert {r["name"] for r in racks} == {rack.name for rack in plan.racks}


@pytest.fixture
def netbox(server, cli, monkeypatch):
    monkeypatch.setenv("NETBOX_TOKEN", real.TOKEN)
    return Netbox(server, cli)


def test_a_site_arrives_whole_after_a_dry_run_that_writes_nothing(netbox):
    Path("ids.csv").write_text(
        "Device,Serial,BMC MAC,st1 GUID\none-u001-n01,S-1,b83fd2000001,b83fd20300000001\n"
    )
    keys = SMALL | {"name": "one", "sheets": "ids.csv"}
    keys["storage"] = {"groups": [], "fabric": "infiniband"}
    before, dry = netbox.writes(), netbox.sync("--dry-run", **keys)
    assert (dry.code, netbox.writes()) == (0, before), dry.err
    assert netbox.converge() == dry.out
    netbox.assert_holds_the_plan()

    node = netbox.one(Kind.DEVICE, name="one-u001-n01")
    assert (node["serial"], node["device_type"]["model"]) == ("S-1", "RTX-PRO-2-2-1-NA (2U)")
    ports = {port["name"]: port for port in netbox.all(Kind.INTERFACE, device_id=node["id"])}
    assert ports["bmc"]["mac_address"] == "B8:3F:D2:00:00:01"
    assert ports["st1"]["wwn"] == "B8:3F:D2:03:00:00:00:01"
    assert ports["st1"]["type"]["value"].startswith("infiniband")
    assert ports["ns1"]["lag"]["name"] == "bond0"
    bond = netbox.one(Kind.INTERFACE, device="one-ns-p01-leaf01", name="bond1s0")
    assert bond["untagged_vlan"]["vid"] == 1000
    assert netbox.one(Kind.CABLE, label="one-u001-n01:bmc")["length"] > 0
    requests = {
        change["request_id"] for change in netbox.all("core/object-changes", fields="request_id")
    }
    assert len(requests) < (netbox.writes() - before) / 10


def test_it_follows_the_site_and_leaves_what_is_the_operators(netbox):
    keys = SMALL | {"name": "two"}
    netbox.converge(**keys)
    node = netbox.one(Kind.DEVICE, name="two-u001-n01")
    netbox.add("extras/tags", name="ours", slug="ours")
    tags = [{"slug": "aifactory-two"}, {"slug": "ours"}]
    netbox.change(node, status="active", serial="BY-HAND", tags=tags, position=40)
    netbox.api.delete(netbox.one(Kind.CABLE, label="two-u001-n01:bmc")["url"]).raise_for_status()
    # Makers, roles and types that another site brought are listed as used.
    work = (line for line in netbox.converge().splitlines() if not line.startswith("use"))
    assert " ".join(work).split() == [
        *("create", "1", "cables:", "two-u001-n01:bmc"),
        *("update", "1", "devices:", "two-u001-n01", "(position)"),
    ]

    # New addresses, VLANs and uplinks, a node more, and every device in another place.
    keys |= {"nodes": 3, "pools": {"oob": "172.20.0.0/14"}, "vlans": {"range": "100-899"}}
    keys |= {"racks": {"height_u": 20}, "uplink": {"routing": "static"}}
    netbox.converge(**keys)
    netbox.assert_holds_the_plan()
    netbox.converge(**SMALL, name="two")
    netbox.assert_holds_the_plan()
    node = netbox.again(node)
    assert (node["status"]["value"], node["serial"], len(node["tags"])) == ("active", "BY-HAND", 2)


def test_it_touches_only_what_it_tagged(netbox):
    site = netbox.add(Kind.SITE, name="Our third", slug="three")
    rack = netbox.add(Kind.RACK, name="net-p01-a01", site=site["id"], u_height=52)
    extra = [{"name": f"x{n}", "id": n, "subnet": f"10.9.{n}.0/24"} for n in (7, 8)]
    keys = SMALL | {"name": "three", "vlans": {"extra": extra}}
    assert "use          1 racks" in netbox.converge(**keys | {"nodes": 4})
    assert [netbox.again(own)["last_updated"] for own in (site, rack)] == [
        own["last_updated"] for own in (site, rack)
    ]

    third, fourth = (netbox.one(Kind.DEVICE, name=f"three-u001-n0{n}") for n in (3, 4))
    port = netbox.one(Kind.INTERFACE, device_id=third["id"], name="bond0.1500")
    vlan = netbox.one(Kind.VLAN, tag="aifactory-three", vid=7)
    first = netbox.one(Kind.DEVICE, name="three-u001-n01")
    on_port = {"assigned_object_type": "dcim.interface", "assigned_object_id": port["id"]}
    theirs = [
        netbox.add(Kind.ADDRESS, address="192.0.2.1/24", **on_port),
        netbox.add("dcim/power-ports", device=fourth["id"], name="psu1"),
        netbox.add(
            Kind.INTERFACE,
            device=first["id"],
            name="x",
            type="virtual",
            mode="access",
            untagged_vlan=vlan["id"],
        ),
    ]
    before = [netbox.again(own) for own in theirs]
    out = netbox.converge(**SMALL, name="three")
    for kept in ("2 devices", "2 interfaces", "1 vlans"):
        assert f"keep         {kept}" in out
    assert [netbox.again(own) for own in theirs] == before

    for own in theirs:
        netbox.api.delete(own["url"]).raise_for_status()
    netbox.converge()
    netbox.assert_holds_the_plan()


def test_a_namesake_without_the_tag_stops_it_and_a_refusal_can_be_resumed(netbox):
    site = netbox.add(Kind.SITE, name="four", slug="four")["id"]
    maker = netbox.add(Kind.MANUFACTURER, name="Acme", slug="acme")["id"]
    theirs = netbox.add(
        Kind.DEVICE,
        name="four-u001-n02",
        site=site,
        role=netbox.add(Kind.ROLE, name="box", slug="box")["id"],
        device_type=netbox.add(Kind.DEVICE_TYPE, model="B", slug="b", manufacturer=maker)["id"],
        rack=netbox.add(Kind.RACK, name="gpu-u001-1", site=site, u_height=48)["id"],
        position=1,
        face="front",
    )
    before, result = netbox.writes(), netbox.sync(**SMALL, name="four")
    assert (result.code, netbox.writes()) == (1, before)
    assert "four-u001-n02 is among its devices, without the tag aifactory-four" in result.err

    netbox.change(theirs, name="in the way")
    result = netbox.sync()
    assert result.code == 1
    assert "400: four-u001-n01: position: U1.0 is already occupied" in result.err
    netbox.change(theirs, position=48)
    netbox.converge()
    netbox.assert_holds_the_plan()


@pytest.mark.parametrize(
    ("token", "options", "code"),
    [
        (real.OLD_TOKEN, ["--dry-run"], 0),
        (real.READ_ONLY_TOKEN, ["--dry-run"], 0),
        (real.READ_ONLY_TOKEN, [], 1),
        ("c" * 40, ["--dry-run"], 1),
    ],
)
def test_tokens(netbox, monkeypatch, token, options, code):
    monkeypatch.setenv("NETBOX_TOKEN", token)
    result = netbox.sync(*options, **SMALL, name="five")
    assert (result.code, "Check NETBOX_TOKEN" in result.err) == (code, bool(code)), result.err
    assert token not in result.err


def test_netbox_knows_every_filter_that_guards_a_deletion(netbox):
    """It ignores a filter that it does not know, and of some it takes only the last value."""
    for kind, rules in RULES.items():
        for endpoint, name in rules.dependents:
            values = ["x"] if kind is Kind.VLAN else ["x", "1"]
            answer = netbox.api.get(f"{endpoint}/", params={name: values, "tag__n": "none"})
            assert (answer.status_code, answer.json().keys()) == (400, {name, "tag__n"}), endpoint
