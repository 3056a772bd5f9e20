"""The rules for configs, on the configs that NVIDIA exported for three Enterprise RAs."""

import re
from functools import reduce

import pytest
import yaml

from aifactory_iac.checks.rules import Config, broken_in
from aifactory_iac.common.trees import merged
from tests.support.sites import plan

DESIGNS = ["2-4-3-200", "2-8-5-200", "2-8-9-400"]

# They come from simulated switches, which have any port that a topology names.
PAST_THE_SN2201S_52 = "swp53-57,60-61"
IN_CAGES_WITH_NO_BREAKOUT = ",".join(f"swp{cage}s0-1" for cage in range(10, 26))
NOT_ON_HARDWARE = {
    ("2-8-5-200", "core-01"): IN_CAGES_WITH_NO_BREAKOUT,
    ("2-8-5-200", "oob-switch-01"): PAST_THE_SN2201S_52,
    ("2-8-9-400", "oob-switch-01"): PAST_THE_SN2201S_52,
}


def expanded(names):
    """`swp1s0-1,5` is swp1s0, swp1s1 and swp1s5."""
    stem = ""
    for part in names.split(","):
        if not (run := re.fullmatch(r"(.*?)(\d+)(?:-(\d+))?", part)):
            yield part
            continue
        stem = run[1] or stem
        yield from (f"{stem}{n}" for n in range(int(run[2]), int(run[3] or run[2]) + 1))


def in_todays_syntax(tree, parent=""):
    """From that of Cumulus Linux 5.13, as far as the rules read it."""
    parts = []
    for key, value in tree.items():
        if isinstance(value, bool):
            value = "enabled" if value else "disabled"
        elif isinstance(value, dict):
            value = in_todays_syntax(value, key)
        if parent in ("interface", "member", "neighbor"):
            parts += [{name: value} for name in expanded(key)]
        elif key == "ip" and parent != "loopback":
            vrf = {"vrf": value.pop("vrf")} if "vrf" in value else {}
            parts.append({"ipv4": value, **vrf})
        elif parent == "dhcp-relay":
            # The old relay has one list for the interfaces toward hosts and toward servers.
            upstream = {name: {} for name in value["interface"] if name.endswith("_l3")}
            group = {"server": value["server"], "upstream-interface": upstream}
            parts.append({key: {"server-group": {"all": group}}})
        else:
            renamed = {"enable": "state", "state": "vrr-state" if parent == "vrr" else "state"}
            parts.append({renamed.get(key, key): value})
    return reduce(merged, parts, {})


@pytest.fixture(scope="module")
def nvidias(shared):
    chassis = {switch.model: switch.chassis for switch in plan(units=1).ethernet_switches}

    def read(design, name, override=None):
        text = (shared / "data/era" / design / f"{name}.yaml").read_text()
        tree = in_todays_syntax(yaml.safe_load(text)[1]["set"])
        model = chassis["SN2201" if name.startswith("oob") else "SN5600"]
        return Config(name, model, merged(tree, override or {}))

    return read


@pytest.mark.parametrize("name", ["core-01", "oob-switch-01"])
@pytest.mark.parametrize("design", DESIGNS)
def test_nvidias_configs_break_no_rule_but_for_simulated_ports(nvidias, design, name):
    ports = NOT_ON_HARDWARE.get((design, name))
    expected = {("port-exists", port) for port in expanded(ports)} if ports else set()
    assert {(v.rule, v.subject) for v in broken_in(nvidias(design, name))} == expected


@pytest.mark.parametrize(
    ("rule", "override"),
    [
        ("pfc-watchdog", {"qos": {"roce": {"state": "disabled"}}}),
        ("name-exists", {"vrf": {"GPU": None}}),
        ("dhcp-relay", {"vrf": {"OOB": {"evpn": {"vlan": 77}}}}),
        ("multihoming-uplinks", {"interface": {"swp40s0": {"evpn": None}}}),
        ("port-exists", {"interface": {"swp1": {"link": {"breakout": None}}}}),
    ],
)
def test_the_rules_see_into_nvidias_config(nvidias, rule, override):
    assert {v.rule for v in broken_in(nvidias("2-4-3-200", "core-01", override))} == {rule}
