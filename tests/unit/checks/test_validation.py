"""Every command gives one answer to whether a site is valid, and `accept` excuses one finding."""

import re
from pathlib import Path

import pytest

from aifactory_iac import BrokenPlanError, InputError, build, check_plan, load_site, plan_site
from aifactory_iac.checks import validation

IMPORT = "{router: {bgp: {address-family: {ipv4-unicast: {route-import: {from-vrf: %s}}}}}}"
LEAK = "nvue: {roles: {oob: {vrf: {HOSTS: %s}}}}" % (IMPORT % "{state: enabled, list: {OOB: {}}}")
THE_LEAK = "isolation/oob/leak/HOSTS+OOB"
LEAF = "nvue: {switches: {fra1-ew1-p01-leaf01: %s}}"

INVALID = {
    "BGP off": "nvue: {roles: {east-west: {vrf: {default: {router: {bgp: {state: disabled}}}}}}}",
    "EVPN off": "nvue: {roles: {north-south: {evpn: {state: disabled}}}}",
    "no QoS": "nvue: {roles: {east-west: {qos: null}}}",
    "a rail in an empty VRF": LEAF % "{interface: {swp1s0: {vrf: X}}, vrf: {X: {table: auto}}}",
    "a pair drained": "maintenance: [fra1-ns-p01-leaf01, fra1-ns-p01-leaf02]",
    "a leak into OOB": LEAK,
    "one end's MTU": LEAF % "{interface: {swp64s0: {link: {mtu: 9100}}}}",
    "a rack out of reach": "floor: {racks: {gpu-u001-1: {x_m: 0, y_m: 600}}}",
}
MISWRITTEN = {
    "a rack that is not there": "floor: {racks: {nope: {x_m: 1, y_m: 1}}}",
    "a file of parts that is not there": "bill: {parts: ours.yaml}",
    "a misspelt NVUE key": "nvue: {roles: {all: {system: {hostnme: x}}}}",
    "a finding that is gone": f"accept: {{{THE_LEAK}: It was once so.}}",
}


def commands(site):
    Path("old.yaml").write_text("".join(Path(site).read_text().splitlines(keepends=True)[:4]))
    return [
        ("plan", site),
        ("build", site),
        ("build", site, "--check"),
        ("diff", "old.yaml", site),
        ("workbook", site),
        ("export", "dot", site),
    ]


@pytest.mark.parametrize("line", INVALID.values(), ids=INVALID)
def test_an_invalid_site_is_refused_by_all_with_its_line(cli, site_file, line):
    site = site_file(line)
    results = [cli(*command) for command in commands(site)]
    answers = {(code, re.sub(r"warning: .*\n", "", err)) for code, _, err in results}
    ((code, message),) = answers
    assert code == 1
    assert re.search(r"^  \w+: site.yaml:5: ", message, re.MULTILINE)
    assert sorted(path.name for path in Path().iterdir()) == ["old.yaml", "site.yaml"]

    code, out, _ = cli("check", site)
    assert code == 1
    planned = plan_site(load_site(site))
    findings = check_plan(planned)
    assert all(finding.message in message for finding in findings[:20])
    assert findings[0].message in out
    with pytest.raises(BrokenPlanError) as refusal:
        build(planned, "generated", processes=2)
    assert list(refusal.value.findings) == findings
    assert not Path("generated").exists()


@pytest.mark.parametrize("line", MISWRITTEN.values(), ids=MISWRITTEN)
def test_a_miswritten_site_gets_one_answer(cli, site_file, line):
    site = site_file(line)
    ((code, out, err),) = {tuple(cli(*command)) for command in [*commands(site), ("check", site)]}
    assert (code, out) == (2, "")
    assert err.startswith("site.yaml:5: ")
    with pytest.raises(InputError):
        check_plan(plan_site(load_site(site)))


@pytest.mark.parametrize("case", ["routing-off", "oob-leak", "lanes-at-one-end"])
def test_the_known_cases_fail(shared, case):
    findings = check_plan(plan_site(load_site(shared / "cases" / case / "site.yaml")))
    assert re.search(r"site.yaml:[59]: ", findings[0].message)


@pytest.mark.parametrize("line", INVALID.values(), ids=INVALID)
def test_following_the_errors_makes_any_site_build(cli, site_file, line):
    accepted = []
    for _ in range(3):
        entries = "".join(f"\n  {name}: We mean it." for name in accepted)
        code, _, err = cli("build", site_file(f"{line}\naccept:{entries}"))
        accepted += dict.fromkeys(re.findall(r"\[(\S+)\]$", err, re.MULTILINE))
    assert code == 0
    assert "Accepted: We mean it." in Path("generated/report.html").read_text()


def test_an_accepted_finding_is_shown_with_its_reason(cli, site_file):
    site = site_file(f"{LEAK}\naccept:\n  {THE_LEAK.upper()}: Hosts <b>read</b> their BMCs.")
    code, out, err = cli("check", site)
    assert (code, err) == (0, "fra1 passes every proof, but for 1 accepted finding.\n")
    assert "Isolation: accepted" in out
    assert "Accepted: Hosts <b>read</b> their BMCs." in out
    cli("build", site)
    page = Path("generated/report.html").read_text()
    assert "Hosts &lt;b&gt;read" in page
    assert "Accepted findings in 1 of 10 proofs" in page


def test_accepting_one_finding_hides_no_other(cli, site_file):
    wider = LEAK.replace("OOB: {}", "OOB: {}, default: {}")
    code, _, err = cli("build", site_file(f"{wider}\naccept: {{{THE_LEAK}: Meant.}}"))
    assert code == 1
    assert re.findall(r"\[(\S+)\]", err) == ["isolation/oob/leak/HOSTS+default"]


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ("true", "one by one"),
        (f"[{THE_LEAK}]", "one by one"),
        ("{isolation: Meant.}", "not the name of one finding"),
        ("{isolation/*: Meant.}", "not the name of one finding"),
        (f"{{{THE_LEAK}: true}}", "has no reason"),
        (f"{{{THE_LEAK}: ' '}}", "has no reason"),
        (f"\n  {THE_LEAK}:", "has no reason"),
    ],
)
def test_there_is_no_switch_for_all_and_none_without_a_reason(cli, site_file, value, cause):
    code, _, err = cli("build", site_file(f"{LEAK}\naccept: {value}"))
    assert code == 2
    assert cause in err


def test_diff_shows_the_repair_of_an_invalid_site(cli, site_file):
    Path(site_file(LEAK)).rename("old.yaml")
    code, out, _ = cli("diff", "old.yaml", site_file())
    assert code == 0
    assert "fra1-oob-p01-leaf01" in out


def test_plan_says_what_it_leaves_to_build(cli, site_file, monkeypatch):
    monkeypatch.setattr(validation, "_MOST_LINKS_IF_QUICK", 10)
    code, _, err = cli("plan", site_file(INVALID["a pair drained"]))
    assert code == 0
    assert "left to `build`" in err
    assert cli("plan", site_file(LEAK)).code == 1
