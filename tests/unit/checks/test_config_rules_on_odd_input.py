"""The rules for configs judge whatever passes the schema, and never raise."""

import os
import random
from collections import Counter
from functools import cache
from typing import Literal, get_args, get_origin

from nvueschema.models.v5_16 import NvueConfig
from pydantic import BaseModel

from aifactory_iac.checks.nvue_schema import check_against_schema
from aifactory_iac.checks.rules import broken_rules
from aifactory_iac.common.errors import InputError
from aifactory_iac.common.trees import merged, subtree
from aifactory_iac.intent.nvue import generated
from aifactory_iac.site import Site
from tests.support.sites import plan

ROUNDS = 40 * int(os.environ.get("AIFACTORY_EXAMPLES", "75"))
WORDS = [
    *("", " ", "-", ",", "0", "1-", "9-1", "1,,2", "1-2-3", "\N{ARABIC-INDIC DIGIT THREE}"),
    *("\N{SUPERSCRIPT TWO}", "9" * 5000, "1-9999999999", "3800", "1001", "auto", "none", "{}"),
    *("swp", "swp0", "swp1", "swp1s0", "swp1s9", "swp1.", "swp30", "swp64", "swp65", "swp999s7"),
    *("bond1s0", "eth0", "lo", "vlan", "vlan1000", "vlan1_l3", "default", "mgmt", "INBAND"),
    *("x", "0x", "1x", "8x", "99x", "disabled", "loopback", "vrf", "list", "secret:A"),
    *("0.0.0.0/0", "255.255.255.255/32", "10.64.0.11", "::1/128", "44:38:39:ff:01:00"),
]
NUMBERS = [-1, 0, 1, 2, 8, 100, 1001, 1500, 3800, 65000, 2**32 - 1, 10**30, 1.0, True]
# Of some 1,800 settings, those that the rules read are drawn most often.
READ = {
    *("interface", "link", "breakout", "lanes", "speed", "mtu", "bond", "member", "ipv4"),
    *("address", "evpn", "multihoming", "segment", "vni", "vlan", "bridge", "domain", "vrf"),
    *("router", "bgp", "neighbor", "adaptive-routing", "qos", "pfc", "roce", "traffic-pool"),
    *("egress-scheduler", "acl", "service", "dhcp-relay", "server-group", "global", "reserved"),
}


@cache
def choices_in(annotation):
    """The members of a union, however it is nested."""
    if get_origin(annotation) in (None, dict, list, Literal):
        return [annotation]
    members = [a for a in get_args(annotation) if isinstance(a, type) or get_origin(a)]
    found = [choice for member in members for choice in choices_in(member)]
    return [choice for choice in found if choice is not type(None)] or [int]


def odd(draw, annotation, present):
    """A value that mostly fits the schema, and often lands on a setting that is `present`."""
    present, kind = subtree(present) or {}, draw.choice(choices_in(annotation))
    if draw.random() < 0.04:
        return draw.choice([None, None, {}, "secret:A"])
    if get_origin(kind) is Literal:
        return draw.choice(get_args(kind))
    if get_origin(kind) is dict:
        key = str(draw.choice(list(present) if present and draw.random() < 0.6 else WORDS))
        return {key: odd(draw, get_args(kind)[1], present.get(key))}
    if isinstance(kind, type) and issubclass(kind, BaseModel):
        fields = {field.alias or name: field for name, field in kind.model_fields.items()}
        keys = draw.choices(list(fields), [25 if key in READ else 1 for key in fields], k=1)
        return {key: odd(draw, fields[key].annotation, present.get(key)) for key in keys}
    return draw.choice({int: NUMBERS, str: WORDS}.get(kind, [{}, {}, *WORDS[:9], *NUMBERS[:3]]))


def passes_the_schema(override):
    site = Site(format=1, name="t", architecture="hgx-b300", units=1)
    nvue = site.nvue.model_copy(update={"roles": {"all": override}})
    try:
        check_against_schema(site.model_copy(update={"nvue": nvue}))
    except InputError:
        return False
    return True


def test_no_override_makes_a_rule_raise():

    draw, broken = random.Random(1), Counter()
    planned = plan(units=1)
    sound = {switch.name: generated(planned, switch.name) for switch in planned.ethernet_switches}
    for _ in range(ROUNDS // 8):
        switch = draw.choice(planned.ethernet_switches)
        configs = dict(sound)
        # Each override meets the oddities before it.
        for _ in range(8):
            override = odd(draw, NvueConfig, configs[switch.name])
            if isinstance(override, dict) and passes_the_schema(override):
                configs[switch.name] = merged(configs[switch.name], override)
        judged = draw.choice([[switch], planned.ethernet_switches])
        for violation in broken_rules(planned, judged, lambda own, c=configs: c[own.name]):
            assert violation.settings
            broken[violation.rule] += 1
    assert len(broken) >= 15, broken
