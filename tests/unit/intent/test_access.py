"""The `access` section and references to secrets, from the site file to the generated files."""

import importlib.util
from ipaddress import ip_address, ip_network

import pytest
import yaml

from aifactory_iac import build
from aifactory_iac.common.addresses import dotted_quad
from aifactory_iac.common.trees import at
from aifactory_iac.drivers.nvue import read_config
from aifactory_iac.intent.ztp import starts
from aifactory_iac.lab.dataplane.fabric import translate
from aifactory_iac.lab.nvue import settings
from aifactory_iac.outputs.simulation import Simulation
from tests.support.access import ACCESS, LDAP, NVUE, RADIUS, TACACS, public_key
from tests.support.sites import config, plan

SMALL = {"architecture": "rtx-pro-2-8-5-200", "nodes": 2}
LEAF = "t-ns-p01-leaf01"
OTHER_RELEASE = pytest.mark.thorough


def system(**access):
    return config(plan(**SMALL, access=access), LEAF)["system"]


def verdict(acl, source, port=443, protocol="tcp", source_port=50000, flags=("syn",), to=None):
    """Of one packet, as the chip judges it: it knows no state. None if no rule matches."""
    for _, rule in sorted(acl["rule"].items(), key=lambda item: int(item[0])):
        match = rule["match"]["ip"]
        network, ports = match.get("source-ip", "ANY"), at(match, protocol)
        if (
            (network == "ANY" or ip_address(source) in ip_network(network))
            and ("dest-ip" not in match or match["dest-ip"] == f"{to}/32")
            and match.get("protocol", protocol) == protocol
            and str(port) in ports.get("dest-port", [str(port)])
            and str(source_port) in ports.get("source-port", [str(source_port)])
            and "state" not in ports
            and at(ports, "mask").keys() & flags == at(ports, "flags").keys()
        ):
            return next(iter(rule["action"]))
    return None


def management_of(planned, switch):
    return dotted_quad(planned.oob_address(switch, "eth0").ip)


def admin_of(planned):
    return dotted_quad(planned.oob_address("t-admin01", "mgmt").ip)


@pytest.mark.parametrize(
    "release", ["5.16", *(pytest.param(r, marks=OTHER_RELEASE) for r in ("5.15", "5.17", "5.18"))]
)
@pytest.mark.parametrize(
    "method", [{"tacacs": TACACS}, {"radius": RADIUS}, {"ldap": LDAP}], ids=min
)
def test_the_configs_pass_the_schema(shared, tmp_path, release, method):
    spec = importlib.util.spec_from_file_location("check", shared / "tools/check_nvue.py")
    spec.loader.exec_module(checker := importlib.util.module_from_spec(spec))
    access, services = ACCESS | {"tacacs": None} | method, {"ntp": ["192.0.2.123"]}
    build(plan(**SMALL, cumulus=release, access=access, services=services), tmp_path)
    files = [*tmp_path.glob("switches/*"), *tmp_path.glob("provisioning/switches/*")]
    assert {problem for file in files for problem in checker.problems(file)} == set()
    written = read_config(tmp_path / f"switches/{LEAF}.yaml")["system"]
    assert written["aaa"]["authentication"]["order"] == [*method, "local"]
    assert written["message"]["pre-login"] == ACCESS["banner"].rstrip()


def test_servers_are_asked_in_order_and_then_the_local_accounts():
    each = {"secret": "secret:aaa_key"}
    servers = {"192.0.2.10": {"priority": 1, **each}, "tacacs.example.net": {"priority": 2, **each}}
    assert system(tacacs=TACACS)["aaa"] == {
        "tacacs": {"server": servers, "vrf": "mgmt"},
        "authentication": {"failthrough": "enabled", "order": ["tacacs", "local"]},
    }
    strict = system(radius=RADIUS, local_login="when-unreachable")["aaa"]
    assert strict["authentication"] == {"failthrough": "disabled", "order": ["radius", "local"]}
    assert strict["radius"]["server"]["192.0.2.10"]["port"] == 1645


def test_ldap_is_encrypted_unless_the_site_says_otherwise():
    anonymous = {"servers": "ldap.example.net", "base_dn": "dc=example", "port": 3268}
    plain, ssl = (system(ldap=ldap)["aaa"]["ldap"] for ldap in (anonymous, LDAP))
    assert (plain["ssl"], plain["port"], plain.get("secret")) == ({"mode": "start-tls"}, 3268, None)
    assert (ssl["ssl"], ssl.get("port")) == ({"mode": "ssl", "port": 3269}, None)


def test_snmp_listens_only_on_the_management_port():
    own = config(plan(**SMALL, access=ACCESS), LEAF)
    [address] = own["interface"]["eth0"]["ipv4"]["address"]
    snmp = own["system"]["snmp-server"]
    assert snmp["listening-address"] == {address.partition("/")[0]: {"vrf": "mgmt"}}
    privacy = {"encrypt-aes": {"secret:snmp_privacy": {}}}
    assert snmp["username"] == {"monitor": {"auth-sha": {"secret:snmp_auth": privacy}}}


def test_only_the_allowed_reach_ssh_and_the_api():
    planned = plan(**SMALL, access=ACCESS)
    for switch in planned.ethernet_switches:
        own = config(planned, switch.name)
        ipv4, ipv6 = own["acl"]["access-logins"], own["acl"]["access-logins-v6"]
        assert {"access-logins", "access-logins-v6"} < set(
            at(own, "system", "control-plane", "acl")
        )
        for source, expected in {
            admin_of(planned): ["permit", "permit", None],
            "127.0.0.1": ["permit", "permit", None],
            "192.0.2.127": ["permit", "deny", None],
            "192.0.2.200": ["deny", "permit", None],
            "10.64.0.11": ["deny", "deny", None],
        }.items():
            assert [verdict(ipv4, source, port) for port in (22, 8765, 179)] == expected
        assert [verdict(ipv6, "fe80::1", port) for port in (22, 8765, 179)] == [
            "deny",
            "deny",
            None,
        ]


@pytest.mark.parametrize("architecture", ["gb300-nvl72", "superpod-b200"])
def test_by_default_nothing_in_the_site_but_the_admin_servers_reaches_a_switch(architecture):
    planned = plan(architecture, units=1)
    admins = planned.oob_address("t-admin01", "mgmt").subnet
    sources = {a.subnet: dotted_quad(a.ip) for a in planned.addresses if a.subnet != admins}
    inside = {*list(sources.values())[:40], *list(sources.values())[-40:]}
    inside |= {ip for subnet, ip in sources.items() if subnet.network == "oob"}
    operators = (admin_of(planned), "203.0.113.9")
    for switch in {(s.network, s.role): s.name for s in planned.ethernet_switches}.values():
        own, management = config(planned, switch), management_of(planned, switch)
        ipv4, ipv6 = own["acl"]["access-logins"], own["acl"]["access-logins-v6"]
        assert own["acl"].keys() < at(own, "system", "control-plane", "acl").keys()
        others = {dotted_quad(a.ip) for a in planned.addresses_of[switch]} - {management}
        for port in (22, 8765):
            assert {verdict(ipv4, s, port, to=management) for s in operators} == {"permit"}
            assert {verdict(ipv4, s, port, to=management) for s in inside} == {"deny"}
            sample = (*operators, *sorted(inside)[:3], "169.254.0.1")
            assert {verdict(ipv4, s, port, to=ip) for s in sample for ip in others} == {"deny"}
            assert verdict(ipv6, "fe80::1", port) == "deny"
        assert {verdict(ipv4, s, 179) for s in inside} | {verdict(ipv6, "fe80::1", 179)} == {None}


def test_a_switch_that_waits_for_its_config_is_filtered_too(tmp_path):
    build(planned := plan(**SMALL), tmp_path)
    first = read_config(tmp_path / "provisioning/first-login.yaml")
    settings.patched({}, first, settings.schema("5.16.0"))
    assert first["acl"].keys() == first["system"]["control-plane"]["acl"].keys()
    bmc = dotted_quad(planned.oob_address("t-u001-n01", "bmc").ip)
    sources = (admin_of(planned), "203.0.113.9", bmc, management_of(planned, LEAF))
    verdicts = [verdict(first["acl"]["access-logins"], source, 22) for source in sources]
    assert verdicts == ["permit", "permit", "deny", "deny"]


def test_the_default_opens_nothing_that_the_sites_own_list_closes():
    ssh = {"protocol": "tcp", "tcp": {"dest-port": {22: {}}}}
    acl = {"type": "ipv4", "rule": {10: {"action": {"deny": {}}, "match": {"ip": ssh}}}}
    own = {"acl": {"ours": acl}, "system": {"control-plane": {"acl": {"ours": {"inbound": {}}}}}}
    planned = plan(**SMALL, nvue={"roles": {"all": own}})
    logins, to = config(planned, LEAF)["acl"]["access-logins"], management_of(planned, LEAF)
    assert [verdict(logins, "203.0.113.9", port, to=to) for port in (22, 8765)] == [None, "permit"]
    assert verdict(logins, "10.64.0.11", 22, to=to) == "deny"


def test_the_list_follows_a_port_that_the_site_moves():
    moved = {"roles": {"all": {"system": {"ssh-server": {"port": {2222: {}}}}}}}
    acl = config(plan(**SMALL, access={"allow": {"ssh": []}}, nvue=moved), LEAF)["acl"]
    assert [verdict(acl["access-logins"], "192.0.2.1", p) for p in (2222, 22)] == ["deny", None]


@pytest.mark.parametrize(("allow", "ssh"), [({}, "permit"), ({"ssh": []}, "deny")])
def test_a_moved_port_is_as_open_as_the_usual_one(allow, ssh):
    ports = {"ssh-server": {"port": {22: {}, 2222: {}}}, "api": {"port": 9443}}
    planned = plan(**SMALL, access={"allow": allow}, nvue={"roles": {"all": {"system": ports}}})
    own = config(planned, LEAF)
    lists = [acl for acl in own["acl"].values() if acl["type"] == "ipv4"]
    assert own["acl"].keys() < at(own, "system", "control-plane", "acl").keys()
    for port, expected in {2222: {ssh}, 9443: {"permit"}, 2223: set()}.items():
        assert {
            verdict(acl, "192.0.2.1", port, to=management_of(planned, LEAF)) for acl in lists
        } - {None} == expected


def test_every_gateway_of_every_bmc_filters():
    planned = plan("gb300-nvl72", units=1, access=ACCESS, services={"ntp": ["192.0.2.123"]})
    guarded = {address.subnet for address in planned.addresses if "bmc" in address.interface}
    guarded.add(planned.oob_address("t-storage01", planned.device["t-storage01"].own_port).subnet)
    gateways = [a for a in planned.addresses if a.kind == "gateway"]
    a_switch = dotted_quad(planned.oob_address(LEAF, "eth0").ip)
    assert len(guarded) >= 3
    for gateway in gateways:
        own = config(planned, gateway.device)
        bound = at(own, "interface", gateway.interface, "acl")
        assert bool(bound) == (gateway.subnet in guarded), gateway
        for name, direction in bound.items():
            acl, relay = own["acl"][name], dotted_quad(gateway.ip)
            assert direction == {"outbound": {}}
            assert {verdict(acl, s) for s in (admin_of(planned), relay, "198.51.100.9")} == {
                "permit"
            }
            assert {verdict(acl, s) for s in ("192.0.2.123", a_switch)} == {"deny"}
            assert verdict(acl, "192.0.2.123", 123, "udp", 123) == "permit"
            for answer in (["syn", "ack"], ["ack"], ["fin", "ack"], ["rst"]):
                assert verdict(acl, "192.0.2.123", flags=answer) == "permit"


def test_ztp_and_simulators_get_no_reference(tmp_path):
    bgp = {
        "vrf": {
            "default": {"router": {"bgp": {"peer-group": {"fabric": {"password": "secret:b"}}}}}
        }
    }
    planned = plan(**SMALL, access=ACCESS, nvue={"roles": NVUE["roles"] | {"leaf": bgp}})
    build(planned, tmp_path)
    first = {file.stem: file for file in tmp_path.glob("provisioning/switches/*")}
    assert first.keys() == starts(planned).keys()
    for name, file in first.items():
        assert "secret:" not in file.read_text()
        whole, served = config(planned, name), read_config(file)
        assert not served["system"].keys() & {"aaa", "snmp-server", "contact"}
        assert (served["interface"], served["acl"]) == (whole["interface"], whole["acl"])
        assert list(served["system"]["config"]["snippet"]) == ["aifactory-identity"]
    simulated = Simulation(planned, (), None).switch_config(planned.device[LEAF], {})
    assert "secret:" not in simulated
    assert "access-logins" not in simulated


def test_a_site_without_references_has_one_config_a_switch(tmp_path):
    build(plan(**SMALL, access={"banner": "Hello"}), tmp_path)
    assert not (tmp_path / "provisioning/switches").exists()
    assert "aifactory.note" not in (tmp_path / f"switches/{LEAF}.yaml").read_text()


def test_the_data_plane_takes_the_configs():
    planned = plan(**SMALL, access=ACCESS)
    for switch in planned.ethernet_switches:
        assert "router bgp" in translate(switch.name, config(planned, switch.name), ()).frr


def small(site_file, text):
    return site_file(text, "rtx-pro-2-8-5-200", "nodes: 2")


def test_the_proofs_hold_unless_a_reference_may_steer_packets(cli, site_file):
    assert (
        cli("check", small(site_file, yaml.safe_dump({"access": ACCESS, "nvue": NVUE}))).code == 0
    )
    hidden = "nvue: {roles: {leaf: {vrf: {OOB: {evpn: {vni: {secret:vni: {}}}}}}}}"
    result = cli("check", small(site_file, hidden))
    assert result.code == 1
    assert "has a secret for `vrf OOB evpn vni secret:vni`" in " ".join(result.out.split())


def test_an_override_may_hold_references_and_an_ordered_list(cli, site_file):
    own = """
      system:
        aaa: {authentication: {order: [local, tacacs]}, tacacs: {timeout: secret:wait}}
        ntp: {key: {1: {value: secret:ntp, type: sha1}}}
        snmp-server: {readonly-community: {secret:community: {access: {any: {}}}}}"""
    assert cli("build", small(site_file, f"nvue:\n  roles:\n    all:{own}")).code == 0


ALL = "nvue: {{roles: {{all: {{system: {}}}}}}}".format
CUT_SHORT = public_key(1)[:60]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("access: {tacacs: {servers: a, secret: hush}}", "tacacs.secret: this is a secret"),
        ("access: {tacacs: {servers: a, secret: {secret: hush}}}", "Write `secret:NAME`"),
        ("access: {tacacs: {servers: a}}", "access.tacacs.secret: this key is missing"),
        ("access: {radius: {servers: [], secret: secret:a}}", "Name 1 to 8"),
        ("access: {radius: {servers: [a, A], secret: secret:a}}", "[1]: a is named twice"),
        ("access: {ldap: {servers: a, base_dn: example}}", "dc=example,dc=net"),
        ("access: {ldap: {servers: a, base_dn: dc=a, bind_dn: cn=b}}", "go together"),
        (
            "access: {ldap: {servers: a, base_dn: dc=a}, radius: {servers: a, secret: secret:a}}",
            "`radius` and `ldap` both",
        ),
        ("access: {local_login: when-unreachable}", "there is no server to ask"),
        ("access: {users: {root: {}}}", "not `root`"),
        ("access: {users: {ada: {password_hash: $6$hush}}}", "this is a secret"),
        ("access: {users: {ada: {ssh_keys: BEGIN hush}}}", "not a public key"),
        (f"access: {{users: {{ada: {{ssh_keys: {CUT_SHORT}}}}}}}", "not a public key"),
        ('access: {banner: "\\e[2J"}', "no control characters"),
        ("access: {allow: {ssh: 192.0.2.1/24}}", "or the start of a prefix"),
        ("access: {snmp: {user: a, auth_password: hush, privacy_password: secret:a}}", "a secret"),
        (ALL("{contact: secret:hush-1}"), "starts like a reference"),
        (ALL("{dns: {server: [192.0.2.1]}}"), "has no list here"),
        (
            ALL(
                "{snmp-server: {username: {a: {auth-sha: {secret:a: {encrypt-aes: {hush: {}}}}}}}}"
            ),
            "encrypt-aes: this is a secret",
        ),
    ],
)
def test_bad_input_gets_one_error_that_repeats_no_secret(cli, site_file, text, message):
    result = cli("plan", small(site_file, text))
    assert result.code == 2
    assert "site.yaml:5: " in result.err
    assert message in result.err
    assert "hush" not in result.err
