"""A lone pair flags its own links as multihoming uplinks, and one that outlives the partner."""

import pytest
import yaml

from aifactory_iac import InputError, check_plan, load_site, plan_site
from aifactory_iac.common.trees import at
from aifactory_iac.plan import Purpose
from tests.support.sites import config, plan

DEDICATED_OOB = {"oob": {"spines": "dedicated"}}
FIREWALLS = {"uplink": {"routing": "static"}}
ROCE = {"storage": {"fabric": "roce"}}

# A site, and how many tracking links it needs.
SITES = [
    ({"units": 1}, 0),
    ({"units": 1, **FIREWALLS}, 0),
    ({"architecture": "superpod-b200", "units": 1}, 0),
    ({"architecture": "rtx-pro-2-8-5-200", "units": 4, **DEDICATED_OOB}, 0),
    ({"architecture": "rtx-pro-2-8-5-200", "units": 4, **DEDICATED_OOB, **FIREWALLS}, 2),
    ({"architecture": "gb300-nvl72", "units": 2, **ROCE}, 2),
    ({"nodes": 1, "grow_to": 4, **DEDICATED_OOB, **FIREWALLS, **ROCE}, 4),
    ({"nodes": 1, "grow_to": 32, **DEDICATED_OOB, **FIREWALLS, **ROCE}, 0),
]


@pytest.mark.parametrize(("keys", "tracking_links"), SITES)
def test_no_one_neighbour_takes_all_uplinks_with_it(keys, tracking_links):
    planned = plan(**keys)
    assert check_plan(planned) == []
    assert sum(c.purpose is Purpose.TRACKING for c in planned.cables) == tracking_links
    with_bonds = [name for name, router in planned.routers.items() if router.segment_mac]
    assert with_bonds
    for name in with_bonds:
        own = config(planned, name)
        ports = own["interface"]
        flagged = {port for port in ports if at(ports, port, "evpn", "multihoming").get("uplink")}
        members = {member for port in ports for member in at(ports, port, "bond", "member")}
        assert flagged >= at(own, "vrf", "default", "router", "bgp", "neighbor").keys()
        assert not [port for port in flagged if port in members or "bridge" in ports[port]]
        assert len({ports[port]["description"].split()[0] for port in flagged}) > 1


def test_a_tracking_link_has_no_address_and_no_session():
    planned = plan(units=1, **ROCE)
    link = next(cable for cable in planned.cables if cable.purpose is Purpose.TRACKING)
    for name, port in ((link.a_device, link.a_port), (link.b_device, link.b_port)):
        own = config(planned, name)
        assert own["interface"][port].keys().isdisjoint({"ipv4", "bridge", "vrf"})
        assert port not in at(own, "vrf", "default", "router", "bgp", "neighbor")


def test_an_oob_switch_without_a_port_for_it_is_refused(tmp_path):
    cages = [
        {"count": 48, "connector": "RJ45", "splits": {1: 1}},
        {"count": 2, "connector": "QSFP28", "lanes": 4, "splits": {100: 1}},
    ]
    files = {
        "small": {"kind": "switch", "extends": "sn2201", "cages": cages},
        "ours": {"kind": "architecture", "extends": "hgx-b300", "oob": {"switch": "small"}},
        "site": {"format": 1, "name": "t", "architecture": "ours", "units": 1, **ROCE},
    }
    for name, content in files.items():
        (tmp_path / f"{name}.yaml").write_text(yaml.safe_dump(content))
    with pytest.raises(InputError, match=r"storage pair needs a tracking link.*no free 100G port"):
        plan_site(load_site(tmp_path / "site.yaml"))
