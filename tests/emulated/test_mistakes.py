"""An operator's mistakes and a site's faults, under Ansible and Pulumi alike.

After each, every switch answers and is on its old or its new config, and a correct rerun converges.
"""

import os
import re
import subprocess
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import count

import pytest

from aifactory_iac.common.errors import InputError
from aifactory_iac.common.snippets import Identity
from aifactory_iac.common.trees import at, merged
from aifactory_iac.drivers.nvue import Options, converge
from aifactory_iac.outputs.folder.freshness import require_fresh
from aifactory_iac.outputs.inventory import read_variables
from tests.support.labs import ENVIRONMENT, PASSWORD, bench, built, eventually
from tests.support.sites import config, nvue, plan
from tests.support.stacks import stack_in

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

    def apply(self):
        return self.site.play()

    def turn(self, name, allow):
        return self.site.play("--limit", name, switch_allow=sorted(allow))


class Pulumi:
    def __init__(self, stack):
        self.stack, self.allowed = stack, []
        stack.set(lab="lab")
        stack.set(secret=True, switchPassword=PASSWORD)

    def apply(self):
        return self.stack.attempt("up")

    def turn(self, _, allow):
        if sorted(allow) != self.allowed:
            self.allowed = sorted(allow)
            self.stack.set(switchAllow=self.allowed)
        return self.apply()


@pytest.fixture(
    scope="module",
    params=[
        pytest.param(name, marks=[pytest.mark.xdist_group(f"mistakes under {name}"), *slow])
        for name, slow in (("ansible", []), ("pulumi", [pytest.mark.thorough]))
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
    """The lab gets the new switches, with no cable plugged in."""
    wiring, before = site.lab.wiring, site.plan
    site.edit(**keys)
    after = site.plan
    wiring.lay(replace(after, cables=before.cables))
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


@contextmanager
def a_node_too_few(site):
    site.edit(nodes=11)
    site.lab.wiring.lay(plan(**SITE))
    yield
    site.edit(nodes=12)


@contextmanager
def a_new_pool(site):
    site.edit(pools={"north_south": "10.16.0.0/12"})
    yield
    site.edit(pools={})


MISTAKES = [
    (a_node_too_few, "u003-n04"),
    (a_new_pool, "10.64.0."),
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
    if isinstance(site.engine, Pulumi):
        site.engine.stack.set(allowAddressChange=True)

    floor = {cable.a_end: cable for cable in before.cables}

    def recable(switch):
        """An OOB leaf's uplinks move with the switch above it."""

        def is_its_turn(cable):
            is_own_uplink = cable.a_device == switch and cable.b_device in PAIR and switch in OOB
            is_own_eth0 = (cable.a_device, cable.a_port) == (switch, "eth0")
            return switch in (cable.a_device, cable.b_device) and not (is_own_uplink or is_own_eth0)

        for cable in filter(is_its_turn, before.cables):
            if floor.get(cable.a_end) == cable:
                del floor[cable.a_end]
        floor.update({cable.a_end: cable for cable in filter(is_its_turn, after.cables)})
        site.lab.wiring.lay(replace(after, cables=tuple(floor.values())))

    def is_managed(name):
        """The lab serves a switch wherever its eth0 is plugged. A real OOB network does not."""
        if not (end := site.lab.wiring.far_end.get((name, "eth0"))):
            return False
        leaf = site.switches[end[0]]
        port = at(leaf.applied, "interface", end[1], "bridge", "domain", "br_default")
        has_routes = any(leaf.forwarding.evpn_routes(end[0]).values())
        return has_routes and port.get("access") == after.oob_address(name, "eth0").subnet.vlan

    def words_of(name):
        refusal = site.engine.turn(name, allowed)
        own = set(re.findall(rf"add `({name}:\S+)` to `switch_allow`", refusal.text))
        assert own, refusal.text
        return own

    allowed, new = set(), after.routers.keys() - before.routers.keys()
    assert site.engine.turn(",".join(before.routers), allowed).code
    assert all(site.switches[name].applied == kept[name] for name in before.routers)

    for name in (*OOB, *PAIR):
        allowed |= words_of(name)
        site.engine.turn(name, allowed)
        assert not converge(site.endpoint(name), config(after, name), Options(check=True)).commands
        if name == FIRST:
            too_early = site.engine.turn(SECOND, allowed | words_of(SECOND))
            assert f"its partner {FIRST}" in too_early.text or "cut OOB off" in too_early.text
            assert site.switches[SECOND].applied == kept[SECOND]
        assert all(map(is_managed, before.routers))
        recable(name)
        assert all(map(is_managed, before.routers))
        assert name in OOB or all(map(is_managed, new))
    site.lab.wiring.lay(after)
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


@pytest.mark.parametrize("edit", ["grow_to: 9\n", "- broken\n", "name"])
def test_a_site_file_of_any_name_is_found_and_a_copy_does_not_stand_in(tmp_path, edit):
    built(tmp_path, SITE)
    out, file = tmp_path / "generated", (tmp_path / "site.yaml").rename(tmp_path / "fra1.yaml")
    fingerprint, text = read_variables(out)["aifactory_fingerprint"], file.read_text()
    assert require_fresh(out, fingerprint)
    if edit == "name":
        file.write_text(re.sub("(?m)^name:.*", "name: ams1", text))
    else:
        (tmp_path / "old.yaml").write_text(text)
        os.utime(tmp_path / "old.yaml", (0, 0))
        file.write_text(text + edit)
    with pytest.raises(InputError, match=r"fra1\.yaml"):
        require_fresh(out, fingerprint)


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
