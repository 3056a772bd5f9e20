"""The playbook `replace`, against the lab, and against real dnsmasq."""

import json
import re
from copy import deepcopy

import pytest

from aifactory_iac.common.errors import DeviceError, InputError
from aifactory_iac.drivers.tls import Mode, Trust, repin
from tests.support.bmcs import commission
from tests.support.hosts import Host
from tests.support.labs import PASSWORD, bench, built, require_root, tool
from tests.system.test_day_zero import Server

pytestmark = pytest.mark.xdist_group("replace")

LEAF, TRAY, NVLINK = "t-ns-p01-leaf01", "t-u001-n01", "t-u001-nvlink-switch01"
SITE = {"architecture": "gb200-nvl72", "nodes": 2, "bmcs": {"nodes": {"bios": {"EGM": "on"}}}}
KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with bench(tmp_path_factory.mktemp("replace"), **SITE) as site:
        site.commission()
        commission(site.lab)
        yield site


def run(site, name, *arguments, **variables):
    variables |= {"replace_device": name, "replace_known_hosts": str(site.folder / "known_hosts")}
    return site.play(*arguments, playbook="aifactory.iac.replace", **variables)


def state(site):
    """By host: its config or resources, and its pin."""
    devices = site.configs() | {
        name: (bmc.store.changed and _settings(bmc), bmc.resets)
        for name, bmc in site.lab.controllers.bmcs.items()
    }
    pins = site.folder / "lab/pins"
    return {
        pin.stem: (deepcopy(devices.get(pin.stem)), pin.read_text()) for pin in pins.glob("*.pem")
    }


def _settings(bmc):
    return {uri: body for uri, body in bmc.store.changed.items() if "Session" not in uri}


def differing(before, site):
    return {name for name, now in state(site).items() if now != before[name]}


def test_a_new_leaf_gets_the_old_ones_config_and_nothing_else_changes(site):
    before, config = state(site), site.switches[LEAF].applied
    (site.folder / "known_hosts").write_text(f"{LEAF},127.0.0.1 {KEY}\n{TRAY} {KEY}\n")
    site.lab.replace(LEAF)
    assert site.sessions_down() != []
    play = run(site, LEAF, "-v")
    assert (play.code, play.hosts("changed")) == (0, {LEAF}), play.text[-3000:]
    assert (site.switches[LEAF].applied, site.sessions_down()) == (config, [])
    assert differing(before, site) == {LEAF}
    assert (site.folder / "known_hosts").read_text() == f"{TRAY} {KEY}\n"
    assert "No finding" in play.text
    assert PASSWORD[:6] not in play.text


def test_a_new_tray_is_set_up_and_started_and_nothing_else_changes(site):
    before = state(site)
    parts = {name for name in before if name.startswith(f"{TRAY}-")}
    site.lab.replace(TRAY)
    bmc = site.lab.controllers.bmcs[f"{TRAY}-bmc"]
    assert bmc.status() == {"state": "new", "detail": "host off"}
    play = run(site, TRAY)
    assert (play.code, play.hosts("changed")) == (0, parts), play.text[-3000:]
    assert differing(before, site) == parts
    assert (bmc.is_on, bmc.store[bmc.bios]["Attributes"]["EGM"]) == (True, "on")
    assert {site.lab.controllers.states()[name]["state"] for name in parts} == {"configured"}
    assert "No finding" in play.text


@pytest.mark.thorough
def test_a_new_nvlink_switch_tray_and_a_dry_run(site):
    before = state(site)
    site.lab.replace(NVLINK)
    new = state(site)
    play = run(site, NVLINK, "--check", "--diff")
    assert (play.code, differing(new, site)) == (0, set()), play.text[-3000:]
    assert f"{NVLINK}-bmc: new pin" in play.text
    play = run(site, NVLINK)
    assert (play.code, differing(before, site)) == (0, {NVLINK, f"{NVLINK}-bmc"}), play.text
    assert run(site, NVLINK).hosts("changed") == set()


@pytest.mark.parametrize(
    ("name", "message"),
    [
        (f"{LEAF},{TRAY}", "takes one name"),
        *(
            pytest.param(*case, marks=pytest.mark.thorough)
            for case in [
                ("", "Name the switch or tray"),
                ("t-ns-p01-laef01", f"Did you mean '{LEAF}'?"),
                ([LEAF, TRAY], "takes one name"),
                ("t-ns-*", "takes one name"),
                ("switches", "has no device 'switches'"),
                (f"{TRAY}-bmc", f"is a part. Name {TRAY}."),
                ("t-admin01", "is not an Ethernet switch, a node or"),
            ]
        ),
    ],
)
def test_it_takes_exactly_one_known_name(site, name, message):
    play = run(site, name)
    assert (play.code, play.text.count("PLAY [")) == (2, 1), play.text
    assert message in play.text


@pytest.mark.thorough
def test_another_release_other_firmware_and_a_wrong_cable_each_fail_it(tmp_path):
    with bench(tmp_path, **SITE) as site:
        site.commission()
        commission(site.lab)
        site.lab.replace(LEAF)
        site.lab.set_failed(f"{LEAF}:swp1s0", True)
        play = run(site, LEAF)
        assert (play.code, "Missing (1)" in play.text) == (2, True), play.text

        site.lab.replace(LEAF)
        site.edit(
            releases={"switches": {LEAF: "5.16.1"}}, bmcs={"nodes": {"firmware": {"BMC": "2"}}}
        )
        factory = site.switches[LEAF].applied
        assert "5.16.1" in run(site, LEAF).error(LEAF)
        assert site.switches[LEAF].applied == factory
        play = run(site, TRAY)
        assert "BMC is 1.0.0, not 2" in play.error(f"{TRAY}-bmc")
        assert "PLAY [Set up the DPUs]" not in play.text


def test_the_old_pin_stays_until_a_new_device_answers(site, tmp_path):
    address, pin = ("127.0.0.1", site.lab.listeners[LEAF].port), tmp_path / "leaf.pem"
    pinned = Trust(Mode.PINNED, pins=tmp_path)
    pin.write_text("old")
    with pytest.raises(DeviceError, match=r"no answer from 127\.0\.0\.1:0"):
        repin("leaf", ("127.0.0.1", 0), pinned, 0, check=False)
    assert (repin("leaf", address, pinned, 60, check=True), pin.read_text()) == (True, "old")
    assert [repin("leaf", address, pinned, 60, check=False) for _ in range(2)] == [True, False]
    assert pin.read_text() == site.lab.listeners[LEAF].certificate
    assert repin("leaf", address, Trust(Mode.VERIFY, pins=tmp_path), 60, check=False)
    assert not pin.exists()


def test_the_lab_replaces_only_whole_devices(site):
    with pytest.raises(InputError, match=f"Did you mean '{TRAY}'"):
        site.lab.replace(f"{TRAY}-bmc")


@pytest.mark.thorough
def test_real_dnsmasq_gives_the_ports_address_to_the_new_switch(tmp_path):
    require_root("dnsmasq", "nginx", "sshd", "busybox", "curl")
    with Server(tmp_path) as admin:
        admin.cable()
        assert admin.play().code == 0
        patch = admin.patch(LEAF, "eth0")
        [old] = admin.leases(admin.client(patch))
        assert old
        assert not admin.leases(admin.client(patch, seconds=3))[0]
        # The admin server, and a switch at which nothing listens, so the run ends there.
        (tmp_path / "hosts.ini").write_text(
            f"[admin]\nt-admin01\n[switches]\n{LEAF} ansible_host=127.0.0.1 switch_port=0\n"
            "[bmcs]\n[dpus]\n[nodes]\n[nvlink_switches]\n"
            f"[all:vars]\naifactory_generated={tmp_path}/generated\n"
            "aifactory_managed_elsewhere=[]\naifactory_domain=''\n"
        )
        play = tool(
            *("ansible-playbook", "aifactory.iac.replace", "-i", "hosts.ini"),
            *("-e", "@host/variables.yml", "-e", '{"ansible_become": false}'),
            *("-e", f"replace_device={LEAF} replace_boot_seconds=0"),
            cwd=tmp_path,
        )
        assert "no answer" in play.error(LEAF)
        assert admin.leases(admin.client(patch)) == [old]


@pytest.mark.thorough
def test_real_ssh_refuses_the_new_server_until_its_host_key_is_replaced(tmp_path):
    require_root("sshd")
    built(tmp_path, {"architecture": "hgx-b300", "nodes": 1})
    steps = [
        {"import_role": {"name": "aifactory.iac.replace", "tasks_from": step}}
        for step in ("main", "boot")
    ]
    play = {"hosts": "all", "gather_facts": False, "tasks": [*steps, {"ping": None}]}
    (tmp_path / "steps.yml").write_text(json.dumps([play]))
    known_hosts = tmp_path / "host/known_hosts"
    variables = {
        "ansible_host": "127.0.0.1",
        "aifactory_managed_elsewhere": ["scheduler"],
        "replace_boot_seconds": 60,
    }
    with Host(tmp_path, TRAY, "steps.yml", variables) as host:
        known_hosts.write_text(f"127.0.0.1 {KEY}\nother {KEY}\n")
        ssh = ("ssh", "-F", tmp_path / "host/ssh_config", "-oBatchMode=yes", "127.0.0.1", "true")
        assert "HOST IDENTIFICATION HAS CHANGED" in tool(*ssh).text
        play = host.play(replace_known_hosts=str(known_hosts))
        assert play.code == 0, play.text
        new_key = (tmp_path / "host/host.pub").read_text().split()[1]
        assert re.findall(r"AAAA\S+", known_hosts.read_text()) == [KEY.split()[1], new_key]
