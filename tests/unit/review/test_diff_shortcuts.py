"""What the work order does to be quick changes nothing in it."""

import os
import shutil
import signal
from ast import literal_eval
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import pytest
from hypothesis import given, reject, settings
from hypothesis import strategies as st

from aifactory_iac import InputError, load_site, switch_config
from aifactory_iac.cli import comparing
from aifactory_iac.cli.background import in_background
from aifactory_iac.common.trees import only_in
from aifactory_iac.intent import nvue as configs
from aifactory_iac.intent.inventory import hosts
from aifactory_iac.intent.netplan import Servers
from aifactory_iac.review import work_order as work_orders
from aifactory_iac.review.work_order import changes, disruption, switches
from aifactory_iac.review.work_order import settings as all_settings
from aifactory_iac.review.work_order.server_inputs import (
    server_inputs,
    site_inputs,
    with_same_netplan,
)
from aifactory_iac.review.work_order.settings import HostIntent
from aifactory_iac.review.work_order.sharing import with_records_of
from aifactory_iac.review.work_order.switch_inputs import Inputs, without_ports
from aifactory_iac.site.lock import lock_of
from aifactory_iac.site.revisions import earlier_site
from tests.support.sites import nvue, plan, work_order
from tests.support.strategies import OPTIONS, options
from tests.unit.review.test_diff_intents import EDITS, WEB

LEAF = "t-ns-p01-leaf01"
RED = {"name": "red", "id": 1, "units": [1], "scheduler": "slurm"}
SNMP = {"user": "watch", "auth_password": "secret:auth", "privacy_password": "secret:privacy"}
OF_SWITCHES = [
    {"naming": {"node": "g{number}"}},
    {"monitoring": {"collectors": ["10.1.1.1"]}},
    {"cumulus": "5.16.1"},
    {"name": "u"},
    {"releases": {"switches": {LEAF: "5.15.1"}}},
    {"maintenance": [LEAF]},
    {"nvue": {"switches": {LEAF: nvue("interface swp1s0 description=mine")}}},
    {"ports": {f"{LEAF}:swp1s0": "swp30s0"}},
    {"nvue": {"roles": {"all": nvue("system ssh-server port 2222;system api port=9000")}}},
    {"services": {"ntp": ["10.1.1.1"]}},
    {"access": {"snmp": SNMP, "allow": {"bmcs": ["10.9.0.0/24"]}}},
    {"pools": {"east_west": "10.192.0.0/10"}},
    {"pools": {"oob": "10.32.0.0/12"}},
    {"tenants": [RED]},
    {"tenants": [RED | {"scheduler": "kubernetes"}]},
    {"tenants": [RED | {"units": [2], "reaches": ["admin"]}]},
]
SIZES = [{"units": 1}, {"units": 3}, {"units": 9}, {"grow_to": 12}]
OTHERS = [keys for pair in EDITS.values() for keys in pair[:2] if "units" not in keys]
some_settings = st.one_of(
    *map(st.sampled_from, (OF_SWITCHES, SIZES, OTHERS)),
    st.one_of(st.fixed_dictionaries({key: values}) for key, values in OPTIONS.items()),
)


def planned(*layers):
    try:
        return plan(
            **{key: value for keys in ({"units": 2}, *layers) for key, value in keys.items()}
        )
    except InputError:
        reject()


def in_full(old, new):
    """Compares every config, host, cable and address."""
    with pytest.MonkeyPatch.context() as full:
        full.setattr(switches, "with_same_inputs", lambda old, new: (set(), set()))
        full.setattr(switches, "_unlike_sections", lambda *trees: trees)
        full.setattr(changes, "_with_other_records", lambda old, new: {*old, *new})
        full.setattr(disruption, "_only_grows", lambda *sides: False)
        full.setattr(work_orders, "with_same_netplan", lambda old, new: set())
        full.setattr(work_orders, "_have_same_hardware", lambda old, new: False)
        full.setattr(all_settings, "hosts", lambda plan, with_rows: hosts(plan))
        full.setattr(HostIntent, "__ne__", lambda *intents: True, raising=False)
        return work_order(old, new)


def assert_as_in_full(base, edit, is_undone):
    old, new = planned(*base), planned(*base, edit)
    old, new = (new, old) if is_undone else (old, new)
    assert work_order(with_records_of(new, old), new) == in_full(old, new)


@settings(max_examples=12)
@given(st.lists(some_settings, max_size=2), some_settings, st.booleans())
def test_the_work_order_is_that_of_a_full_comparison(base, edit, is_undone):
    assert_as_in_full(base, edit, is_undone)


@pytest.mark.thorough
@settings(max_examples=250)
@given(st.lists(some_settings, max_size=3), some_settings, st.booleans())
def test_that_holds_for_many_more_edits(base, edit, is_undone):
    assert_as_in_full(base, edit, is_undone)


@pytest.mark.thorough
@settings(max_examples=40)
@given(options(), st.integers(1, 4), st.integers(1, 6))
def test_what_grow_to_would_have_saved_is_as_a_whole_plan_has_it(keys, units, more):
    old, new = (planned(keys, {"units": size}) for size in (units, units + more))
    outgrown = partial(disruption.outgrown, old, new, changes.Renames(old, new))
    with patch.object(disruption, "_only_grows", return_value=False):
        wanted = outgrown()
    assert outgrown() == wanted


class Only(SimpleNamespace):
    __hash__ = object.__hash__


def from_inputs_alone(own, site, ids):
    """A plan that has nothing else. The drain and the release are spelt as a site file may."""
    name = own.device.name
    overrides = literal_eval(site.overrides)
    roles = "all", own.device.role, own.device.network, f"{own.device.network}-{own.device.role}"
    devices = {other: Only(name=other, id=id_) for other, id_ in ids.items()} | {name: own.device}
    return Only(
        slug=own.slug,
        services=site.services,
        site=Only(
            access=site.access,
            monitoring=site.monitoring,
            nvue=Only(roles=dict(zip(roles, overrides, strict=False)), switches={}),
            releases=Only(roles={}, switches={name: site.release.number}),
            maintenance=[name] * own.is_drained,
        ),
        pools=[Only(prefix=prefix) for prefix in site.pools],
        admin_servers=[Only(name=a.device, own_port=a.interface) for a in site.admins],
        oob_address=lambda *end: next(a for a in site.admins if (a.device, a.interface) == end),
        lock=Only(overlay=own.overlay),
        moved_from=own.moved_from,
        secondary_subnets=own.secondary_subnets,
        device=devices,
        devices=devices.values(),
        routers={name: own.router},
        cables_of={end: [c for c in own.cables if end in (c.a_device, c.b_device)] for end in ids},
        addresses_of={name: own.addresses},
        attachments_of={name: own.attachments},
    )


@pytest.mark.parametrize("keys", OF_SWITCHES)
def test_a_config_is_made_from_its_inputs_alone(keys, monkeypatch):
    whole = plan(**{"units": 2} | keys)
    wanted = {switch: switch_config(whole, switch) for switch in whole.routers}
    for switch in whole.ethernet_switches:
        own, system = Inputs(whole).of(switch.name)
        ids = {end: whole.device[end].id for c in own.cables for end in (c.a_device, c.b_device)}
        monkeypatch.setattr(configs, "controllers_note", lambda *_, note=own.controllers: note)
        alone = from_inputs_alone(own, system, ids)
        assert switch_config(alone, switch.name) == wanted[switch.name]


@pytest.mark.parametrize(
    "keys",
    [
        {"architecture": "superpod-b200", "units": 1, "scheduler": "kubernetes"},
        {"dpus": {"mode": "dpu"}, "vlans": {"extra": [WEB]}, "services": {"domain": "example.net"}},
        {"tenants": [RED], "services": {"dns": ["10.1.1.1"]}},
    ],
)
def test_a_netplan_is_made_from_its_inputs_alone(keys):
    whole = plan(**{"units": 2} | keys)
    site, servers = site_inputs(whole), Servers(whole)
    for own in server_inputs(whole):
        ends = (whole.device[cable.b_device] for cable in own.cables)
        alone = Only(
            rails=site.rails,
            pools=[Only(network=key, prefix=prefix) for key, prefix in site.pools.items()],
            admin_servers=[Only(name="admins")],
            subnets=site.admins_subnets,
            guarded=Only(blocks=[]),
            site=Only(
                services=Only(dns=site.dns[""]),
                vlans=Only(extra=[Only(id=number) for number in site.extra_vlans]),
            ),
            tenants=[Only(name=name, dns=dns) for name, dns in site.dns.items() if name],
            services=Only(domain=site.domain),
            switches=[Only(name=end.name, is_infiniband=end.is_infiniband) for end in ends],
            devices=[own.device],
            cables_of={own.device.name: own.cables},
            addresses_of={own.device.name: own.addresses, "admins": site.admins},
            attachments=own.attachments,
            scheduler_of=lambda _, own=own: own.scheduler,
            arm_sides_of=lambda _, own=own: own.arm_sides,
        )
        assert Servers(alone).netplan(own.device) == servers.netplan(own.device)


def settings_of_ports(whole, name):
    full, rest = (switch_config(own, name)[1]["set"] for own in (whole, without_ports(whole)))
    return only_in(full, rest), only_in(rest, full)


@pytest.mark.parametrize("keys", OF_SWITCHES)
def test_what_the_ports_add_to_a_config_follows_from_their_inputs(keys):
    old, new = plan(units=2), plan(units=2, **keys)
    for name in switches.with_same_inputs(old, new)[0]:
        assert settings_of_ports(old, name) == settings_of_ports(new, name)


def test_a_service_of_the_whole_site_changes_no_inputs_of_a_port():
    old, new = plan(units=1), plan(units=1, services={"ntp": ["10.1.1.1"]})
    assert switches.with_same_inputs(old, new) == (old.routers.keys(), set())


def test_growth_compares_only_the_devices_that_it_touches():
    old, new = (plan(units=units, grow_to=12) for units in (9, 10))
    changed = {switch.name for switch in work_order(old, new).switches}
    _, same = switches.with_same_inputs(old, new)
    assert old.routers.keys() - same == changed != old.routers.keys()
    assert with_same_netplan(old, new) >= {node.name for node in old.nodes}


@pytest.mark.parametrize(
    ("more", "status"),
    [
        ("services: {ntp: [10.1.1.1]}", 0),
        ("nvue: {roles: {leaf: {router: {bgp: {state: disabled}}}}}", 1),
        ("nvue: {roles: {leaf: {no-such-key: 1}}}", 2),
    ],
)
@pytest.mark.parametrize("is_locked", [False, True])
def test_two_processes_print_what_one_does(cli, site_file, monkeypatch, more, status, is_locked):
    if is_locked:
        cli("lock", site_file(size="units: 1"))
    site_file(size="units: 1").rename("old.yaml")
    command = "diff", "old.yaml", site_file(more), "--json"
    alone = cli(*command)
    monkeypatch.setattr(comparing, "_LINKS_TO_SHARE", 0)
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    assert cli(*command) == alone
    assert alone.code == status


def test_a_lock_with_the_same_bytes_is_not_read_again(cli, site_file):
    cli("lock", new := site_file(size="units: 1"))
    shutil.copy(new, "old.yaml")
    shutil.copytree("site.lock", "old.lock")
    lock = lock_of(load_site(new))
    with earlier_site("old.yaml", new) as (_, choose_lock):
        assert choose_lock(lock) is lock
        with Path("old.lock/racks.csv").open("a") as table:
            table.write("\n")
        assert choose_lock(lock).folder == Path("old.lock")


def test_the_jobs_of_a_killed_process_are_done_again():
    parent, (reader, writer) = os.getpid(), os.pipe()

    def job(number):
        if os.getpid() != parent:
            os.write(writer, b".")
            os.kill(os.getpid(), signal.SIGKILL)
        return number

    with in_background([partial(job, number) for number in range(3)]) as results:
        os.read(reader, 1)
        assert results() == [0, 1, 2]
    os.close(reader)
    os.close(writer)
