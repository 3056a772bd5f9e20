"""The role `admin_network`, on real netplan and networkd. A macvlan stands in for the VLAN."""

import pytest

from tests.support.admins import ip, write
from tests.support.hosts import SCRIPT, Host
from tests.support.labs import built, require_root, tool
from tests.support.sites import COLLECTION

ADMIN, LOGIN, GATEWAY = "t-admin01", "198.51.100.20", "198.51.100.1"
KEYS = {"architecture": "rtx-pro-2-8-5-200", "nodes": 2}
PLAYBOOK = "- {hosts: admin, gather_facts: false, roles: [aifactory.iac.admin_network]}"


@pytest.fixture
def admin(tmp_path):
    require_root("sshd", "netplan")
    built(tmp_path, KEYS)
    (tmp_path / "play.yml").write_text(PLAYBOOK)
    with Host(tmp_path, ADMIN, "play.yml", {}) as admin:
        admin.run(COLLECTION / "extensions/molecule/admin_network/new-admin")
        yield admin


def route(admin, *words):
    return " ".join(admin.run("ip", "route", "get", *words).stdout.split()[1:])


def state(admin):
    return admin.run("sh", "-c", "ip -brief -4 address; ls /etc/netplan").stdout


def test_it_adds_the_port_with_no_link_yet_and_keeps_the_operators_way_in(admin):
    admin.on_leaf("ip", "link", "set", "swp1", "down")
    play = admin.play()
    assert play.code == 0, play.text[-3000:]
    assert "eth1 becomes mgmt" in play.text
    assert "reset_connection" not in play.text
    admin.on_leaf("ip", "link", "set", "swp1", "up")
    admin.on_leaf("ip", "address", "add", "10.62.255.1/24", "dev", "swp1")
    admin.on_leaf("ping", "-c1", "-w20", "10.62.255.11")
    assert route(admin, "10.48.0.11").startswith("via 10.62.255.1 dev mgmt ")
    assert route(admin, "10.48.4.11").startswith("via 10.62.254.1 dev mgmt.2011 ")
    # The role `node` replaces the files that sort before its own, and brings a default route.
    files = admin.run("ls", "/etc/netplan").stdout.split()
    assert files == ["50-cloud-init.yaml.replaced", "70-aifactory.yaml", "80-installed.yaml"]
    ip(admin, "route replace default via 10.62.255.1")
    assert f"via {GATEWAY} dev eth0" in route(admin, "203.0.113.9", "from", LOGIN)


@pytest.mark.thorough
def test_the_port_that_the_operator_is_on_keeps_its_address_under_its_new_name(admin):
    play = admin.play(admin_network_port="0000:0b:00.0")
    assert play.code == 0, play.text[-3000:]
    addresses = admin.run("ip", "-brief", "-4", "address", "show", "dev", "mgmt").stdout.split()
    assert {f"{LOGIN}/24", "10.62.255.11/24"} <= set(addresses)
    assert route(admin, "203.0.113.9").startswith(f"via {GATEWAY} dev mgmt ")


@pytest.mark.thorough
def test_a_change_that_costs_an_address_is_undone(admin):
    """The file no longer says what the port has, as after an edit that nobody applied."""
    admin.run("sed", "-i", f"s/{LOGIN}/198.51.100.21/", "/etc/netplan/50-cloud-init.yaml")
    error = admin.play(admin_network_rollback_seconds=20).error(ADMIN)
    assert "back on its old network config" in error
    assert f"did not have all of 10.62.255.11, 10.62.254.11, {LOGIN}" in error
    assert admin.run("ls", "/etc/netplan").stdout == "50-cloud-init.yaml\n"
    assert "mgmt" not in state(admin)


@pytest.mark.thorough
def test_a_check_and_a_refusal_change_nothing(admin):
    before = state(admin)
    assert "eth1 becomes mgmt" in admin.play("--check").text
    assert "eth1 (0000:0b:00.1, " in admin.play(admin_network_port="eno9").error(ADMIN)
    ip(admin, "address add 10.50.0.5/24 dev eth0")
    assert "would cut this server off from 10.50.0.5/24" in admin.play().error(ADMIN)
    ip(admin, "address del 10.50.0.5/24 dev eth0")
    assert state(admin) == before
    write(admin, "/etc/netplan/70-aifactory.yaml", "network: {version: 2}")
    assert "Check that it is the right server" in admin.play().error(ADMIN)


@pytest.mark.thorough
def test_a_local_run_names_its_one_server(admin):
    """Inside the throwaway host, in case the refusal ever fails."""
    play = tool(
        *(SCRIPT, "exec", admin.host, "env", "--chdir", admin.folder),
        *("ansible-playbook", "play.yml", "-c", "local", "-i", "generated/ansible/inventory"),
    )
    assert f"--limit {ADMIN}" in play.error("t-admin02")
