"""Site files that would mean something else than they say, or would give a secret away."""

import pytest
from pydantic import ValidationError

from aifactory_iac import InputError, load_site, plan_site
from aifactory_iac.checks.nvue_schema import check_against_schema
from aifactory_iac.common.errors import quoted
from aifactory_iac.intent.inventory import CORE_GROUPS, hosts
from tests.support.sites import plan

SECRET = "hunter2"


def refusal(file):
    with pytest.raises(InputError) as refused:
        plan_site(load_site(file))
    return str(refused.value)


@pytest.fixture(autouse=True)
def beside_the_site_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("uplink:\n  peers:\n    - {as: 1}\n    - {as: 2}", "7: uplink.peers[0].as: unknown key"),
        ("uplink:\n  peers:\n    - {asn: x}", "7: uplink.peers[0].asn: 'x' is of the wrong type"),
        (
            "vlans:\n  extra:\n    - {name: a, id: 9, subnet: 10.9.0.0/24, members: [node]}",
            "Did you mean 'nodes'?",
        ),
        ("uplink: {peers: []}", "at least 1 item"),
    ],
)
def test_a_list_of_bad_items_is_refused_for_its_first_item(site_file, text, expected):
    assert expected in refusal(site_file(text))


@pytest.mark.parametrize(
    ("naming", "expected"),
    [
        ('node: "{site}-n{number}", support: "{site}-n{number}-bmc"', "'fra1-n1-bmc'"),
        ('node: "{site}-n{number}-BMC", support: "{site}-n{number}"', "'fra1-n1-bmc'"),
        ('node: "n{number}", storage: "n{number}-dpu-bmc"', "'n1-dpu-bmc'"),
    ],
)
def test_a_server_cannot_have_the_name_of_a_controller(site_file, naming, expected):
    message = refusal(site_file(f"naming: {{{naming}}}"))
    assert message.startswith("site.yaml:5: naming.")
    assert f"two things would be called {expected}" in message


def test_a_server_cannot_have_the_name_of_a_group():
    planned = plan("superpod-gb200", units=1), plan("gb300-nvl72", units=1)
    groups = {*CORE_GROUPS, *(g for site in planned for host in hosts(site) for g in host.groups)}
    for name in sorted({group for group in groups if "_" not in group} | {"cores"}):
        with pytest.raises(InputError, match=f"a host and a group .* both be called '{name}'"):
            plan("rtx-pro-2-2-1-na", nodes=1, naming={"node": name})


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("Øst", "ost"),
        ("Łódź", "lodz"),
        ("Þórshöfn", "thorshofn"),
        ("Tromsø Sør", "tromso-sor"),
        ("Straße", "strasse"),
        ("東京 tyo1", "tyo1"),
    ],
)
def test_a_name_loses_no_letter(name, start):
    assert plan("rtx-pro-2-2-1-na", nodes=1, name=name).devices[0].name == f"{start}-u001-n01"


@pytest.mark.parametrize("name", ["Gəncə", "\N{CYRILLIC CAPITAL LETTER O}slo"])
def test_a_letter_with_no_plain_spelling_is_refused(name):
    with pytest.raises(InputError, match="a host name cannot hold its letter"):
        plan(nodes=1, name=name)


@pytest.mark.parametrize(
    ("text", "key"),
    [
        ("access: {allow: {ssh: }}", "access.allow.ssh"),
        ("access: {allow: {api: null}}", "access.allow.api"),
        ("access:\n  allow:\n    bmcs:\n      # - 192.0.2.0/24", "access.allow.bmcs"),
        ("dpus: {zero_trust: }", "dpus.zero_trust"),
        ("dpus: {host_rshim: }", "dpus.host_rshim"),
        ("monitoring: {collectors: [192.0.2.1], certificate: }", "monitoring.certificate"),
        ("storage: {groups: }", "storage.groups"),
        ("uplink: {peers: [{asn: 65001}, {asn: }]}", "uplink.peers[1].asn"),
        ("nvue:\n  roles:\n    all:\n      qos:\n        # roce: {}", "nvue.roles.all.qos"),
    ],
)
def test_an_ambiguous_empty_value_is_refused(site_file, text, key):
    assert f": {key}: an empty value is ambiguous here\n" in refusal(site_file(text))


def test_what_is_spelt_out_is_not_ambiguous(site_file):
    text = "access: {allow: {ssh: []}}\nnvue: {roles: {all: {qos: null}}}\nuplink: {peers: [{}]}"
    site = load_site(site_file(text))
    assert (site.access.allow.ssh, site.nvue.roles["all"]) == ((), {"qos": None})


@pytest.mark.parametrize(
    "text",
    [
        *(
            f"bmcs: {{nodes: {{bios: {{{name}: {SECRET}}}}}}}"
            for name in (
                "AdminPwd",
                "SysPassword",
                "Password_0000",
                "SHA256SetupPasswordSalt",
                "IscsiDev1Con1ChapSecret",
                "HddPasswd1",
                "AdminPass",
            )
        ),
        f"bmcs: {{support: {{bios: {{AdminPwd: '{SECRET}{{'}}}}}}",
        f"bmcs: {{nodes: {{bios: {{AdminPwd:{SECRET}}}}}}}",
        f"bmcs: {{nodes: {{bios: AdminPwd={SECRET}}}}}",
        f"bmcs: {{nodes: {{bios: {{HttpBootUri: 'http://me:{SECRET}@h/x'}}}}}}",
        f"bmcs: {{nodes: {{firmware: {{a: b}}, images: [{{source: 'http://me:{SECRET}@h/x'}}]}}}}",
        f"dpus: {{bfb: {{url: 'http://me:{SECRET}@h/a.bfb'}}}}",
        f"dpus: {{bfb: {{url: 'me:{SECRET}@h/a.bfb'}}}}",
        f"dpus: {{bfb: {{url: 'https://h/a.bfb?token={SECRET}'}}}}",
        f"dpus: {{bfb: 'https://h/a.bfb?token={SECRET}'}}",
        f"dpus: {{bfb: 'https://{SECRET}@h/a.bfb'}}",
        f"releases: {{images: 'http://me:{SECRET}@h/images'}}",
        f"services: {{syslog: 'tcp://me:{SECRET}/+@h'}}",
        f"sheets: ['https://me:{SECRET}@h/a.csv']",
        f"nvue: {{roles: {{all: {{system: {{contact: 'https://me:{SECRET}@h'}}}}}}}}",
        f"nvue: {{roles: {{all: {{system: {{'https://me:{SECRET}@h': {{}}}}}}}}}}",
    ],
)
def test_a_password_is_refused_and_not_repeated(site_file, text):
    message = refusal(site_file(text))
    assert message.startswith("site.yaml:5: ")
    assert SECRET not in message


def test_python_does_not_repeat_a_password_either():
    with pytest.raises(ValidationError) as refused:
        plan(units=1, bmcs={"nodes": {"bios": {"AdminPwd": SECRET}}})
    assert SECRET not in str(refused.value)


def test_a_long_url_is_not_cut_before_its_password_is_hidden():
    assert quoted(f"https://me:{SECRET * 20}@h/a") == "'https://...h/a'"


def test_settings_about_passwords_and_plain_urls_are_no_secrets():
    bios = {
        "PasswordStatus": "Locked",
        "MinimumPasswordLength": "8",
        "IommuPassThrough": "Auto",
        "HttpBootUri": "http://boot.example.net:8080/a@2",
    }
    assert plan(nodes=1, bmcs={"nodes": {"bios": bios}}).site.bmcs.nodes.bios == bios


def check_setting(site_file, path, value):
    words = path.split()
    tree = "".join(f"{{'{word}': " for word in words) + value + "}" * len(words)
    check_against_schema(load_site(site_file(f"nvue: {{roles: {{all: {tree}}}}}")))


@pytest.mark.parametrize(
    ("path", "good", "bad"),
    [
        ("interface swp52 link lanes", "4", "3"),
        ("interface vlan9 ipv4 igmp version", "2", "4"),
        ("system aaa tacacs server 192.0.2.1 prefer-ip-version", "6", "5"),
        (
            "interface bond1 evpn multihoming segment identifier",
            "'00:44:38:39:FF:00:AA:00:00:01'",
            "'00:44'",
        ),
        ("vrf default router bgp neighbor 192.0.2.1 update-source", "spine_bond", "'a b'"),
        ("interface spine_bond.9 base-interface", "spine_bond", "'-'"),
        ("router pbr map a rule 1 match source-ip", "10.1.4.1/24", "10.1.4.1/33"),
        ("acl a rule 1 match ip dest-ip", "10.1.4.1/24", "10.1.4"),
    ],
)
def test_what_the_manual_has_passes_the_schema(site_file, path, good, bad):
    check_setting(site_file, path, good)
    with pytest.raises(InputError, match="does not take"):
        check_setting(site_file, path, bad)


@pytest.mark.parametrize(
    "path",
    [
        "interface swp1 link breakout 2x lanes-per-port",
        "router policy route-map A rule 1 set as-path-prepend as",
    ],
)
def test_a_number_that_nvue_takes_as_text_is_told_to_go_in_quotes(site_file, path):
    check_setting(site_file, path, "'4'")
    with pytest.raises(InputError, match="put it in quotes: '4'"):
        check_setting(site_file, path, "4")
