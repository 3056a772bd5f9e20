"""A site in service moves OOB's next hop only on the operator's word."""

import pytest

from aifactory_iac.common.errors import DeviceError
from aifactory_iac.drivers.nvue import Options, converge
from aifactory_iac.drivers.nvue.commit_confirm import Timing
from tests.support.labs import bench
from tests.support.sites import config, plan

SITE = {"architecture": "rtx-pro-2-8-5-200", "nodes": 1}
LEAVES = ("t-oob-p01-leaf01", "t-oob-p01-leaf02")
WORD = "way-out:10.62.255.205"


def move(site, leaf, *allow):
    wanted = config(plan(**site.keys | {"managed_elsewhere": []}), leaf)
    converge(site.endpoint(leaf), wanted, Options(allow=allow, timing=Timing(settle=0)))
    return list(site.switches[leaf].applied["vrf"]["OOB"]["router"]["static"]["0.0.0.0/0"]["via"])


def test_a_site_with_outside_services_waits_for_the_word(tmp_path):
    services = {"ntp": ["ntp.example.net"]}
    with bench(tmp_path, **SITE, services=services, managed_elsewhere=["dhcp"]) as site:
        site.commission()
        before = site.configs()
        for leaf in LEAVES:
            with pytest.raises(DeviceError, match=rf"(?s)ntp\.example\.net.*`{WORD}`"):
                move(site, leaf)
        assert site.configs() == before
        assert move(site, LEAVES[0], WORD) == ["10.62.255.205"]


def test_one_that_uses_only_the_admin_servers_does_not(tmp_path):
    with bench(tmp_path, **SITE, managed_elsewhere=["dhcp"]) as site:
        site.commission()
        assert [move(site, leaf) for leaf in LEAVES] == [["10.62.255.205"]] * 2
