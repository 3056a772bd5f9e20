"""An operator's mistakes and a site's faults, under Ansible and Pulumi alike.

After each, every switch answers and is on its old or its new config, and a correct rerun converges.
"""

import re
import subprocess
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import count

import pytest

from aifactory_iac.drivers.nvue import Options, converge
from aifactory_iac.intent.tree import at, merged
from aifactory_iac.nvue_identity import Identity
from tests.labs import ENVIRONMENT, PASSWORD, bench, built, eventually
from tests.sites import config, nvue
from tests.stacks import stack_in

SITE = {
    "architecture": "hgx-b200",
    "nodes": 12,
    "managed_elsewhere": ["bmcs", "nodes", "scheduler"],
}
PAIR = FIRST, SECOND = "t-ns-p01-leaf01", "t-ns-p01-leaf02"
OOB = "t-oob-p01-leaf01", "t-oob-p01-leaf02"
_edits = count(1)


class Ansible:
    def __init__(self, site):
        self.site = site

    def apply(self, *only, allow=()):
        limit = ("--limit", ",".join(only)) if only else ()
        return self.site.play(*limit, switch_allow=list(allow))


class Pulumi:
    def __init__(self, stack):
        self.stack, self.allowed = stack, []
        stack.set(lab="lab", allowAddressChange=True)
        stack.set(secret=True, switchPassword=PASSWORD)

    def apply(self, *only, allow=()):
        if list(allow) != self.allowed:
            self.allowed = list(allow)
            self.stack.set(switchAllow=self.allowed)
        return self.stack.attempt("up", *(w for name in only for w in ("--target", f"**::{name}")))


@pytest.fixture(
    scope="module",
    params=[
        pytest.param(name, marks=pytest.mark.xdist_group(f"mistakes under {name}"))
        for name in ("ansible", "pulumi")
    ],
)
def site(request, tmp_path_factory):
    with ExitStack() as stack:
        site = stack.enter_context(bench(tmp_path_factory.mktemp("site"), **SITE))
        is_pulumi = request.param == "pulumi"
        site.engine = (
            Pulumi(stack.enter_context(stack_in(site.folder))) if is_pulumi else Ansible(site)
        )
        first = site.engine.apply()
        assert first.code == 0, first.text
        yield site


def routine_edit():
    return {"services": {"ntp": [f"192.0.2.{next(_edits)}"]}}


def build_without_recabling(site, **keys):
    """The lab gets the new switches, with nothing but their management ports plugged in."""
    wiring, before = site.lab.wiring, site.plan
    site.edit(**keys)
    after = site.plan
    fresh = [c for c in after.cables if c.a_device not in before.device and c.a_port == "eth0"]
    wiring.lay(replace(after, cables=(*fresh, *before.cables)))
    return before, after


@contextmanager
def by_hand(site, names, settings_of):
    kept = {name: site.switches[name].applied for name in names}
    for name in names:
        site.switches[name].applied = merged(kept[name], settings_of(name))
    yield
    for name in names:
        site.switches[name].applied = kept[name]


@contextmanager
def another_sites_switches(site):
    site.edit(**routine_edit())
    with by_hand(site, (*PAIR, *OOB), lambda n: Identity("ams1", n[2:]).settings()):
        yield


@contextmanager
def settings_made_by_hand(site):
    site.edit(**routine_edit())
    own = nvue("system snmp-server readonly-community hunter2 access any")
    with by_hand(site, (*PAIR, *OOB), lambda _: own):
        yield


@contextmanager
def a_wrong_as_number(site):
    wrong = nvue("vrf default router bgp peer-group fabric remote-as=1")
    site.drill(nvue={"switches": {FIRST: wrong}})
    yield
    site.edit(nvue={})


@contextmanager
def a_dead_partner(site):
    site.edit(**routine_edit())
    with site.without(SECOND):
        yield


@contextmanager
def a_config_that_fails_half_way(site):
    site.edit(**routine_edit())
    site.switches[FIRST].quirks.load_failure = "switchd did not reload"
    yield


MISTAKES = [
    (another_sites_switches, "it is of the site 'ams1'"),
    (settings_made_by_hand, "settings made by hand would be lost"),
    (a_wrong_as_number, "took BGP down"),
    (a_dead_partner, f"its partner {SECOND} is down"),
    (a_config_that_fails_half_way, "switchd did not reload"),
]


def differs(site, name):
    wanted = config(site.plan, name)
    return converge(site.endpoint(name), wanted, Options(check=True)).commands


def assert_converged(site):
    result = site.engine.apply()
    assert result.code == 0, result.text
    assert [name for name in site.plan.routers if differs(site, name)] == []
    assert not site.sessions_down()


@pytest.mark.parametrize(("mistake", "message"), MISTAKES, ids=[m.__name__ for m, _ in MISTAKES])
def test_a_mistake_costs_nothing(site, mistake, message):
    with mistake(site):
        before = site.configs()
        result = site.engine.apply()
        assert result.code
        assert message in result.text
        assert "hunter2" not in result.text
        for name, switch in site.switches.items():
            assert switch.answers or not switch.is_on
            assert switch.applied == before[name] or not differs(site, name)
    assert_converged(site)


def test_growth_that_moves_cables_is_refused_and_has_a_safe_way_through(site):
    """The last of the module, since the site stays grown."""
    before, after = build_without_recabling(site, nodes=13)
    kept = site.configs()

    def recable(*switches):
        def is_done(cable):
            return not {cable.a_device, cable.b_device}.isdisjoint(switches)

        old = (c for c in before.cables if not is_done(c))
        site.lab.wiring.lay(replace(after, cables=(*old, *filter(is_done, after.cables))))

    def words(name):
        refusal = site.engine.apply(name)
        assert "takes away links that are up" in refusal.text
        return set(re.findall(r"add `(\S+)` to `switch_allow`", refusal.text))

    def has_oob():
        return all(any(site.switches[n].forwarding.evpn_routes(n).values()) for n in OOB)

    assert site.engine.apply().code
    assert all(site.switches[name].applied == kept[name] for name in (*PAIR, *OOB))

    assert site.engine.apply(FIRST, allow=words(FIRST)).code == 0
    second = words(SECOND)
    too_early = site.engine.apply(SECOND, allow=second)
    assert f"its partner {FIRST}" in too_early.text or "cut OOB off" in too_early.text
    assert site.switches[SECOND].applied == kept[SECOND]
    assert has_oob()

    recable(FIRST)
    result = site.engine.apply(SECOND, allow=second)
    assert result.code == 0, result.text
    assert has_oob()

    site.lab.wiring.lay(after)
    allowed = set()
    while (result := site.engine.apply(allow=allowed)).code:
        named = set(re.findall(r"add `(\S+)` to `switch_allow`", result.text))
        assert named - allowed, result.text
        allowed |= named
        assert has_oob()
    assert_converged(site)


@pytest.fixture
def small(tmp_path):
    with bench(tmp_path, **SITE) as site:
        site.commission()
        yield site


def test_output_that_is_older_than_the_site_file_is_refused(small):
    with (small.folder / "site.yaml").open("a") as file:
        file.write("services: {ntp: [192.0.2.123]}\n")
    for playbook in ("aifactory.iac.switches", "aifactory.iac.bmcs"):
        play = small.play(playbook=playbook)
        assert play.code
        assert "is older than the site file" in play.text


def test_a_build_during_a_rollout_does_not_reach_it(small):
    small.edit(services={"ntp": ["192.0.2.1"]})
    small.switches[FIRST].quirks.apply_seconds = 3
    with subprocess.Popen(
        small.command(),
        cwd=small.folder,
        env=ENVIRONMENT,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
    ) as run:
        first = small.switches[FIRST]
        assert eventually(lambda: any(r.state == "reloading" for r in first.revisions.values()))
        built(small.folder, small.keys | {"services": {"ntp": ["192.0.2.2"]}})
    assert run.returncode == 0
    servers = {
        server for own in small.configs().values() for server in at(own, "system", "ntp", "server")
    }
    assert servers == {"192.0.2.1"}
