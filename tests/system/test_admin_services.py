"""The roles `admin_services` and `clock`, and what their real daemons then do. In order."""

import json
import re
import time

import pytest

from aifactory_iac.common.addresses import dotted_quad
from aifactory_iac.intent.admin import dns_servers, inventory_vars, names, ntp_servers, senders
from aifactory_iac.plan import Network
from tests.support.admins import ADMINS, NODE, OUTSIDE, admin_site, ip, serve_in_lab, write
from tests.support.labs import bench, built, eventually, require_root, tool
from tests.support.sites import config, plan

pytestmark = pytest.mark.xdist_group("admin-services")

SWITCH, LEAVES = "t-ns-p01-leaf01", ("t-oob-p01-leaf01", "t-oob-p01-leaf02")
SMALL = {"architecture": "rtx-pro-2-8-5-200", "nodes": 2}
KEYS = SMALL | {
    "services": {"domain": "example.net"},
    "support": [{"name": "admin", "count": 2, "admin": True}],
    "storage": {"groups": [{"name": "data", "count": 1, "ports": 2}]},
    "bmcs": {
        "nodes": {"firmware": {"BMC": "1"}, "images": [{"source": f"http://{OUTSIDE}:8000/bmc"}]}
    },
}
VARIABLES = {"admin_services_ntp_servers": [OUTSIDE], "admin_services_log_gigabytes": 1}
# The outside's time is ahead of this machine's by so much.
AHEAD = 1000
CONNECT = """
import socket, sys
source, to, port = sys.argv[1:]
print(socket.create_connection((to, int(port)), 1, (source, 0)).recv(99).decode())
"""
TELL_SOURCE = """
import os, select, socket
servers = [socket.create_server(("", port)) for port in (49, 8000)]
if os.fork():
    os._exit(0)
os.closerange(0, 3)
while True:
    for server in select.select(servers, [], [])[0]:
        connection, (source, _) = server.accept()
        connection.sendall(source.encode())
        connection.close()
"""
SEND = """
import socket, sys, time
source, to, times = sys.argv[1:]
sender, line = socket.socket(type=socket.SOCK_DGRAM), sys.stdin.buffer.read()
sender.bind((source, 0))
for number in range(int(times)):
    sender.sendto(line, (to, 514))
    time.sleep(0.01 * (number % 100 == 99))
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with admin_site(tmp_path_factory.mktemp("site"), KEYS) as site:
        outside = site.in_band
        outside.run("chronyd", "-x", "local stratum 2", "allow", "manual")
        outside.run("sh", "-c", f"chronyc settime \"$(date -d '+{AHEAD} sec' '+%b %d, %Y %T')\"")
        records = ("--host-record=www.example.net,203.0.113.7", f"--listen-address={OUTSIDE}")
        outside.run("dnsmasq", "--conf-file=/dev/null", "--no-resolv", "-z", *records)
        for router in (outside, site.oob):
            router.run("python3", "-c", TELL_SOURCE)
        for admin, resolver in zip(site.admins, (OUTSIDE, "127.0.0.53"), strict=True):
            write(admin, "/etc/resolv.conf", f"nameserver {resolver}\n")
            hosts = f"127.0.0.1 localhost {admin.name}\n127.0.1.1 {admin.name}\n10.9.9.9 own\n"
            write(admin, "/etc/hosts", hosts)
        play = site.play("admin_services", **VARIABLES)
        assert play.code == 0, play.text[-3000:]
        site.switch, site.bmc = site.address(SWITCH, "eth0"), site.address(NODE, "bmc")
        yield site


def dig(host, server, *question, source="0.0.0.0"):
    command = ("dig", "+tries=1", "+time=2", "-b", source, f"@{server}", *question)
    return host.run(*command, check=False).stdout


def seen_as(host, source, to, port):
    """The address that the far end sees, or nothing if it is not reached."""
    return host.run("python3", "-c", CONNECT, source, to, str(port), check=False).stdout.strip()


def tracking(host):
    """Its source, and how far its NTP time is ahead of this machine's."""
    fields = host.run("chronyc", "-nc", "tracking").stdout.split(",")
    return fields[1], float(fields[4])


def log(site, source, line, times=1):
    to = site.address(ADMINS[0], "mgmt")
    site.oob.run("python3", "-c", SEND, source, to, str(times), text=line)


def logged(site, name):
    return site.admins[0].run("cat", f"/var/log/aifactory/{name}.log", check=False).stdout


@pytest.mark.parametrize("admin", ADMINS)
def test_names_resolve_both_ways_and_a_servers_is_its_in_band_address(site, admin):
    node, server = site.hosts[NODE], site.address(admin, "bond0")
    wanted = {
        NODE: site.address(NODE, "bond0"),
        admin: server,
        f"{NODE}-mgmt": site.address(NODE, "mgmt"),
        f"{NODE}-bmc": site.bmc,
        SWITCH: site.switch,
    }
    for name, address in wanted.items():
        answers = dig(node, server, "+short", name, f"{name}.example.net", "-x", address)
        assert answers.split() == [address, address, f"{name}.example.net."]


@pytest.mark.parametrize("admin", ADMINS)
def test_other_names_are_forwarded_even_in_the_sites_domain(site, admin):
    question = (site.address(admin, "mgmt"), "+short", "www.example.net", "own")
    assert dig(site.oob, *question, source=site.switch).split() == ["203.0.113.7", "10.9.9.9"]


def test_a_question_for_ipv6_does_not_go_outside(site):
    for name in (NODE, f"{NODE}.example.net"):
        answer = dig(site.hosts[NODE], site.address(ADMINS[0], "bond0"), name, "AAAA")
        assert "status: NOERROR" in answer


def test_the_outside_gets_no_service(site):
    server = site.address(ADMINS[0], "bond0")
    for transport in ("+notcp", "+tcp"):
        assert "no servers could be" in dig(site.in_band, server, transport, NODE, source=OUTSIDE)

    def time_for(source):
        settings = (f"server {server} iburst maxsamples 1", f"bindacqaddress {source}")
        return site.in_band.run("chronyd", "-x", "-Q", "-t", "3", *settings, check=False).stderr

    assert eventually(lambda: "clock wrong by" in time_for(site.gateway(NODE, "bond0")), 30)
    assert "clock wrong by" not in time_for(OUTSIDE)
    site.in_band.run("python3", "-c", SEND, OUTSIDE, server, "1", text="<13>from outside")
    log(site, "10.48.0.2", "<13>from inside")
    assert eventually(lambda: "from inside" in logged(site, "_unknown"), 10)
    assert "from outside" not in logged(site, "_unknown")


@pytest.mark.thorough
def test_a_server_takes_the_outsides_time_through_the_admin_servers(site):
    assert eventually(lambda: all(tracking(admin)[0] == OUTSIDE for admin in site.admins), 60)
    # The clock is this machine's and is never set, so the role would wait in vain.
    play = site.play("clocks", "--limit", NODE, clock_wait_seconds=1)
    assert "has not set its clock from 10.78.255.11, 10.78.255.12 in 1 s" in play.error(NODE)
    assert eventually(lambda: tracking(site.hosts[NODE])[0], 60)
    source, ahead = tracking(site.hosts[NODE])
    assert source in [site.address(admin, "bond0") for admin in ADMINS]
    assert ahead == pytest.approx(AHEAD, abs=5)


def test_a_line_goes_to_its_senders_file_whatever_it_says(site):
    log(site, site.switch, "<27>Dec 30 01:02:03 ../../etc/x ../y: link down\nforged \x1b[2J")
    log(site, site.bmc, f"<14>Dec 30 01:02:03 {SWITCH} bmc: fan")
    assert eventually(lambda: "fan" in logged(site, f"{NODE}-bmc"), 10)
    [line] = logged(site, SWITCH).splitlines()
    assert f" {site.switch} daemon.err " in line
    assert line.endswith("../../etc/x ../y: link down#012forged #033[2J")
    files = site.admins[0].run("ls", "/var/log/aifactory").stdout.split()
    assert set(files) == {"_unknown.log", f"{SWITCH}.log", f"{NODE}-bmc.log"}


def test_a_flood_is_cut_short_and_costs_no_other_sender_a_line(site):
    started = time.monotonic()
    log(site, site.bmc, "<14>" + "x" * 1000, times=20_000)
    allowed = 2**21 + 2**13 * (time.monotonic() - started)
    log(site, site.switch, "<14>after the flood")
    assert eventually(lambda: "after the flood" in logged(site, SWITCH), 20)
    assert 10**6 < len(logged(site, f"{NODE}-bmc")) < 1.2 * allowed


def test_logs_are_rotated_and_the_largest_go_when_they_exceed_their_budget(site):
    admin, folder = site.admins[0], "/var/log/aifactory"
    admin.run("truncate", "--size=11M", f"{folder}/{SWITCH}.log")
    admin.run("truncate", "--size=1G", f"{folder}/noisy.log.2.gz")
    admin.run("truncate", "--size=1M", f"{folder}/quiet.log.2.gz")
    admin.run("/usr/local/sbin/aifactory-rotate-logs")
    old = admin.run("find", folder, "-name", "*.log.*", "-printf", "%f ").stdout.split()
    assert set(old) == {f"{SWITCH}.log.1", "quiet.log.2.gz"}
    assert eventually(lambda: log(site, site.switch, "<14>anew") or logged(site, SWITCH), 10)


def test_a_switch_reaches_the_outside_and_a_bmc_only_what_the_site_names(site):
    first = site.address(ADMINS[0], "bond0")
    assert eventually(lambda: seen_as(site.oob, site.switch, OUTSIDE, 49) == first, 30)
    assert seen_as(site.oob, site.bmc, OUTSIDE, 8000) == first
    assert not seen_as(site.oob, site.bmc, OUTSIDE, 49)


def test_an_admin_server_does_not_join_oob_and_in_band(site):
    inside = site.gateway(NODE, "bond0")
    assert seen_as(site.admins[0], "0.0.0.0", inside, 49)
    assert not seen_as(site.oob, site.switch, inside, 49)
    assert seen_as(site.admins[0], "0.0.0.0", site.bmc, 49)
    ip(site.in_band, f"route add {site.bmc} via {site.address(ADMINS[0], 'bond0')}")
    for source in (inside, OUTSIDE):
        assert not seen_as(site.in_band, source, site.bmc, 49)
    ip(site.in_band, f"route del {site.bmc}")


@pytest.mark.parametrize(
    ("lost", "routers"),
    [(0, ("oob", "in-band")), (0, ("in-band",)), (1, ("oob", "in-band"))],
    ids=["the first", "the first's uplink", "the second"],
)
def test_the_way_out_survives_the_loss_of(site, lost, routers):
    def leaves_by(admin):
        wanted = site.address(ADMINS[admin], "bond0")
        return eventually(lambda: seen_as(site.oob, site.switch, OUTSIDE, 49) == wanted, 30)

    for router in routers:
        ip(site.hosts[router], f"link set {ADMINS[lost]} down")
    try:
        assert leaves_by(1 - lost)
    finally:
        for router in routers:
            ip(site.hosts[router], f"link set {ADMINS[lost]} up")
    assert leaves_by(0)


@pytest.mark.thorough
class TestInTheLab:
    """The role's files and real daemons, behind the switches' own configs on FRR."""

    @pytest.fixture(scope="class")
    @classmethod
    def lab(cls, site, tmp_path_factory):
        require_root("vtysh", "fping")
        networks = [Network.OOB, Network.NORTH_SOUTH]
        with bench(tmp_path_factory.mktemp("lab"), networks, **KEYS) as lab:
            lab.commission()
            assert eventually(lambda: not lab.sessions_down(), 300), lab.sessions_down()
            for admin in site.admins:
                serve_in_lab(lab.lab.dataplane, admin)
            lab.on = lambda device, *command: lab.lab.dataplane.execute(device, command).output
            yield lab

    def test_a_switch_gets_its_time_from_an_admin_server(self, site, lab):
        def source():
            return lab.on(SWITCH, "chronyc", "-c", "tracking").split(",")[1]

        assert eventually(source, 180) in [site.address(admin, "mgmt") for admin in ADMINS]

    @pytest.mark.parametrize("admin", ADMINS)
    def test_its_log_line_arrives(self, lab, admin):
        def has_arrived():
            lab.on(SWITCH, "logger", "--tag", "switchd", "swp1 is down")
            return f"{SWITCH} switchd: swp1 is down" in lab.on(admin, "cat", file)

        file = f"/run/{admin}/log/{SWITCH}.log"
        assert eventually(has_arrived, 60)

    def test_a_bmc_and_a_node_each_reach_both_by_their_own_vrf(self, lab):
        asking = {f"{NODE}-bmc": ("mgmt",), NODE: ("bond0", "mgmt.")}
        for device, interfaces in asking.items():
            for server in (lab.address(admin, own) for admin in ADMINS for own in interfaces):
                question = (device, "busybox", "nslookup", "-type=a", NODE, server)
                assert eventually(lambda own=question: "10.64.0.11" in lab.on(*own), 60), question

    @pytest.mark.parametrize("lost", [0, 1])
    def test_the_way_out_survives_the_loss_of_either_server(self, site, lab, lost):
        def leaves_by(admin):
            answer = lab.on(SWITCH, "ping", "-c1", "-W1", "-I", "mgmt", OUTSIDE)
            return " 1 received" in answer and site.next_hop in lab.on(ADMINS[admin], "ip", "a")

        cables = lab.plan.cables_of[ADMINS[lost]]
        assert eventually(lambda: leaves_by(0))
        with lab.without(*(f"{cable.b_device}:{cable.b_port}" for cable in cables)):
            assert eventually(lambda: leaves_by(1 - lost))

    def test_it_survives_the_loss_of_the_first_servers_leaf(self, lab):
        """Nothing listens out there, so a refusal is the answer."""
        [cable] = (own for own in lab.plan.cables_of[ADMINS[0]] if own.a_port == "bmc")
        assert cable.b_device == LEAVES[1]
        connect = (f"{ADMINS[0]}-bmc", "busybox", "nc", "-w2", OUTSIDE, "8000")
        with lab.without(LEAVES[0]):
            assert eventually(lambda: "Connection refused" in lab.on(*connect), 240)


@pytest.mark.thorough
def test_check_mode_finds_nothing_to_change_until_the_rules_are_flushed(site):
    site.admins[1].run("iptables", "--flush", "FORWARD")
    # As after the role `node`, which points the server's resolver at the admin servers.
    write(site.admins[0], "/etc/resolv.conf", f"nameserver {site.address(ADMINS[0], 'bond0')}\n")
    for arguments in (["--check"], []):
        play = site.play("admin_services", *arguments, **VARIABLES)
        assert play.code == 0, play.text[-3000:]
        assert re.findall(r" : (.*)\].*\n(?:ok.*\n)?changed: \[(.*)\]", play.text) == [
            ("Load the rules", ADMINS[1])
        ]
    assert "aifactory-guard" in site.admins[1].run("iptables", "-S", "FORWARD").stdout


@pytest.mark.thorough
def test_with_no_outside_time_the_second_follows_the_first(site):
    first, second = site.admins
    site.in_band.run("chronyc", "shutdown")
    for admin in site.admins:
        admin.run("service", "chrony", "restart")
    assert eventually(lambda: tracking(second)[0] == site.address(ADMINS[0], "mgmt"), 120)
    assert first.run("chronyc", "-c", "tracking").stdout.startswith("7F7F0101,")


@pytest.mark.thorough
def test_what_the_operator_set_up_is_left_as_it_is(tmp_path):
    own = {
        "/etc/chrony/conf.d/site.conf": "server 192.0.2.9\nallow 10.0.0.0/8\n",
        "/etc/rsyslog.d/site.conf": 'module(load="imudp")\ninput(type="imudp" port="514")\n',
        "/etc/dnsmasq.d/site.conf": "server=192.0.2.53\ncache-size=500\n",
    }
    with admin_site(tmp_path, SMALL) as site:
        admin, node = site.admins[0], site.hosts[NODE]
        check = site.play("admin_services", "--check", "--limit", admin.name)
        assert (check.code, check.hosts("changed")) == (0, {admin.name}), check.text[-3000:]
        assert admin.run("ls", "/etc/aifactory", check=False).returncode
        for path, text in own.items():
            write(admin, path, text)
        write(node, "/etc/chrony/sources.d/site.sources", "server 192.0.2.9\n")
        admin.run("sysctl", "net.ipv4.ip_forward=1")
        admin.run("iptables", "-t", "nat", "-A", "POSTROUTING", "-j", "SNAT", "--to", "192.0.2.8")
        site.admins[1].__exit__()
        play = site.play("admin_services")
        assert (play.hosts("unreachable"), play.hosts("failed")) == ({ADMINS[1]}, set()), play.text
        assert re.findall(r"keeps its own (\w+)", play.text) == ["ntp", "syslog", "forwarding"]
        assert "keeps its own time source" in site.play("clocks", "--limit", NODE).text
        for host in (admin, node):
            assert not host.run("find", "/etc/chrony", "/etc/rsyslog.d", "-name", "aif*").stdout
        assert "DROP" not in admin.run("iptables", "-S", "aifactory-guard").stdout
        assert "SNAT" in admin.run("iptables", "-t", "nat", "-S", "POSTROUTING", "1").stdout
        assert "no-resolv" not in admin.run("cat", "/etc/dnsmasq.d/aifactory-dns.conf").stdout
        assert dig(node, site.address(admin.name, "bond0"), "+short", NODE) == "10.64.0.11\n"


@pytest.mark.parametrize(
    "variables",
    [
        pytest.param({"admin_services_ntp_servers": ["a\nallow"]}, marks=pytest.mark.thorough),
        {"admin_services_outside": ["192.0.2.0/24 -j ACCEPT"]},
    ],
)
def test_a_bad_setting_is_refused(site, variables):
    play = site.play("admin_services", "--limit", ADMINS[0], **variables)
    assert "cannot be used" in play.error(ADMINS[0])


def next_hops(planned):
    routes = (config(planned, leaf)["vrf"]["OOB"]["router"].get("static", {}) for leaf in LEAVES)
    return [[hop for route in own.values() for hop in route["via"]] for own in routes]


def test_both_leaves_route_through_an_address_that_no_device_has():
    planned = plan(**SMALL)
    assert next_hops(planned) == [["10.62.255.205"], ["10.62.255.205"]]
    assert "10.62.255.205" not in {dotted_quad(address.ip) for address in planned.addresses}


@pytest.mark.parametrize(
    "keys",
    [{"managed_elsewhere": ["dhcp"]}, {"support": [{"name": "admin", "count": 1, "admin": True}]}],
)
def test_with_no_vrrp_the_way_out_is_the_first_admin_server(keys):
    assert next_hops(plan(**SMALL, **keys)) == [["10.62.255.11"], []]


def test_each_vrf_is_told_of_servers_that_it_can_reach():
    default = plan(**SMALL)
    named = plan(**SMALL, services={"ntp": ["ntp.example.net"], "dns": ["10.62.255.11"]})
    assert ntp_servers(default, "INBAND") == ["10.78.255.11", "10.78.255.12"]
    assert ntp_servers(named, "INBAND") == ntp_servers(named, "OOB") == ["ntp.example.net"]
    assert ntp_servers(named, "HOSTS") == ["10.62.254.11", "10.62.254.12"]
    assert dns_servers(named, "OOB") == ["10.62.255.11"]
    assert dns_servers(named, "INBAND") == ["10.78.255.11", "10.78.255.12"]


def test_syslog_is_received_only_as_the_site_sends_it_to_the_admin_servers():
    def ports(*servers):
        variables = inventory_vars(plan(**SMALL, services={"syslog": list(servers)})).site_variables
        return variables["aifactory_admin"]["syslog"]

    assert ports("192.0.2.7") == []
    assert ports("192.0.2.7", {"host": "10.62.255.11", "port": 601, "protocol": "tcp"}) == [
        "tcp/601"
    ]


@pytest.mark.parametrize("architecture", ["gb300-nvl72", "superpod-gb200", "superpod-b200"])
def test_every_device_and_controller_has_one_name_and_one_log(architecture):
    planned = plan(architecture, units=1)
    listed = list(names(planned))
    assert len({ip for ip, _ in listed}) == len({name for _, name in listed}) == len(listed)
    managed = {cable.a_device for cable in planned.cables if cable.purpose == "management"}
    assert managed <= {name for _, name in listed}
    assert managed < {name for _, name in senders(planned)} <= {name for _, name in listed}


def test_no_clock_is_pointed_at_admin_servers_that_another_tool_manages(tmp_path):
    built(tmp_path, {"architecture": "hgx-b200", "nodes": 1, "managed_elsewhere": ["dhcp"]})
    play = tool(
        *("ansible-playbook", "-i", "generated/ansible/inventory", "aifactory.iac.clocks"),
        *("--limit", "nodes", "-e", json.dumps({"ansible_ssh_args": "-o ProxyCommand=false"})),
        cwd=tmp_path,
    )
    assert play.code == 0, play.text
