"""What the program makes of the stack's state, without the CLI."""

import socket
from functools import cache

import pytest

from aifactory_iac.common.errors import InputError
from aifactory_iac.drivers.rollout.batches import PendingReboot, reboot_batches
from aifactory_iac.pulumi.provider.config import Config
from aifactory_iac.pulumi.reboots import Reboots
from aifactory_iac.pulumi.stack import StackSite
from aifactory_iac.pulumi.state import StackState
from tests.emulated.test_pulumi_resources import every_resource
from tests.support.sites import plan

SITE = {
    "architecture": "rtx-pro-2-8-5-200",
    "nodes": 3,
    "support": [{"name": "admin", "count": 2, "admin": True}],
}
BIOS = {"bios": {"SRIOVEnable": "Enabled"}}
ALLOWED = {"allowRemoval": "true"}


def planned(**keys):
    return plan(**SITE | keys)


def state_of(site, settings=None, without=()):
    """As an `up` leaves it."""
    design = StackSite(site, Config(), StackState({}))
    own = {n if hasattr(r, "host") else design.cluster_name(n): r for n, r in every_resource(site)}
    state = {"urn::pulumi:providers:aifactory::default": {"type": "", "outputs": settings or {}}}
    for name, resource in (own | {f"{site.site.name}-checks": design.checks}).items():
        outputs = resource.values() | {"site": site.site.name}
        if resource is not design.checks:
            outputs = {key: value for key, value in outputs.items() if key not in without}
        state[f"urn::{resource.token()}::{name}"] = {"type": resource.token(), "outputs": outputs}
    return state


@cache
def running():
    return state_of(planned())


def design(state, settings=None, **keys):
    return StackSite(planned(**keys), Config.of(settings or {}), StackState(state))


@pytest.mark.parametrize(
    ("then", "now", "way_out"),
    [({"lab": "lab"}, {}, "config set aifactory:lab lab"), ({}, {"lab": "lab"}, "config rm")],
)
def test_a_stack_stays_with_the_lab_or_with_the_real_site(then, now, way_out):
    with pytest.raises(InputError, match=f"{way_out}.*stack init"):
        design(state_of(planned(), then), now)
    emptied = {urn: own for urn, own in state_of(planned(), then).items() if not own["type"]}
    assert not design(emptied, now).held


@pytest.mark.parametrize(
    ("keys", "leaving"),
    [
        ({"nodes": 2}, "t-u001-n03"),
        ({"managed_elsewhere": ["bmcs"]}, "t-u001-n01-bmc"),
        ({"scheduler": "none"}, "t-slurm"),
    ],
)
def test_a_removal_needs_the_word_of_this_update_and_of_the_last(keys, leaving):
    for then, now in ((None, None), (ALLOWED, None), (None, ALLOWED)):
        with pytest.raises(InputError, match=f"(?s)would remove {leaving}.*allowRemoval"):
            design(state_of(planned(), then), now, **keys)
    assert leaving not in design(state_of(planned(), ALLOWED), ALLOWED, **keys).held


def test_another_part_is_a_removal():
    design(running()).require_part(None, "aifactory:")
    design(running()).require_part(1, "another parent")
    with pytest.raises(InputError, match="would remove t-admin01"):
        design(running()).require_part(1, "aifactory:")


@pytest.mark.parametrize("pool", ["north_south", "oob", "east_west"])
@pytest.mark.parametrize("others", [[], ["bmcs", "nodes", "scheduler"]], ids=["all", "switches"])
def test_a_new_pool_is_refused_whatever_the_stack_holds(pool, others):
    keys = {"managed_elsewhere": others, "pools": {pool: "10.192.0.0/10"}}
    kept = ("SwitchConfig", "Checks") if others else ("",)
    state = {urn: own for urn, own in running().items() if own["type"].endswith(kept)}
    with pytest.raises(InputError, match=f"(?s)would move the pool {pool}.*allowAddressChange"):
        design(state, **keys)
    assert design(state, {"allowAddressChange": "true"}, **keys).held


def test_a_server_that_moves_is_refused_even_if_it_is_renamed_too():
    state = {urn: own for urn, own in running().items() if "Checks" not in urn}
    with pytest.raises(InputError, match=r"would move t-u001-n01 bond0 from 10\."):
        design(state, naming={"node": "gpu{number}"}, pools={"north_south": "10.96.0.0/12"})


@pytest.mark.parametrize("without", [(), ("deviceId", "site")], ids=["ids", "no ids"])
@pytest.mark.parametrize(
    "keys", [{"naming": {"node": "gpu{number}", "switch": "{fabric}{number}{kind}"}}, {"name": "u"}]
)
def test_a_renamed_device_keeps_its_resource(keys, without):
    renamed = design(state_of(planned(), without=without), **keys)
    assert renamed.held.keys() == renamed.places.keys()
    assert all(own.host == renamed.places[name].host for name, own in renamed.held.items())


def test_a_name_that_another_resource_still_has_is_not_taken_yet():
    old = state_of(planned(naming={"node": "m{number}", "support": "n{number}"}))
    swapped = design(old, naming={"node": "n{number}", "support": "m{number}"})
    assert swapped.held["n1"].name == "m1"
    assert [swapped.resource_name(n) for n in ("n1", "n3")] == ["n1 (u001-n01)", "n3"]


def test_another_site_joins_the_stack_only_beside_the_first():
    other, history = planned(name="u", pools={"oob": "10.96.0.0/12"}), StackState(running())
    with pytest.raises(InputError, match="holds the site 't', and nothing of 'u'"):
        StackSite(other, Config(), history)
    StackSite(planned(), Config(), history)
    assert not StackSite(other, Config(), history).held


def test_a_vlan_with_another_number_is_a_move():
    with pytest.raises(InputError, match=r"from \w+\.\d+ to \w+\.\d+"):
        design(running(), vlans={"range": "100-999"})


def test_the_pins_of_a_stack_without_ids_follow_a_rename(tmp_path):
    (tmp_path / "t-admin01-bmc.pem").write_text("its certificate")
    state = state_of(planned(), without=("deviceId", "site"))
    design(state, {"pins": tmp_path}, naming={"support": "s{number}"}).hand_over_pins()
    [copy] = (tmp_path / "by-id").glob("support.admin.1-bmc@*")
    assert copy.read_text() == "t-admin01-bmc\nits certificate"


def reboots(settings, **keys):
    own = design(running(), settings, **keys)
    return list(Reboots(own, (host for unit in own.units.values() for host in unit)).warnings())


def test_reboots_are_announced_in_order_and_spare_this_machine(monkeypatch):
    monkeypatch.setattr(socket, "gethostname", lambda: "T-admin01.example.com")
    keys = {
        "bmcs": {"nodes": BIOS, "support": BIOS},
        "dpus": {"host_rshim": True, "mode": "nic", "zero_trust": False},
    }
    spared, order = reboots({"allowReboot": True, "rebootBatchSize": 2}, **keys)
    nodes = "t-u001-n01, t-u001-n02; then t-u001-n03"
    assert spared.startswith("t-admin01 runs Pulumi")
    assert order.endswith(f": {nodes}; then t-admin02; then {nodes}.")
    assert not reboots({}, **keys)
    assert not reboots({"allowReboot": True}, services={"ntp": ["192.0.2.1"]})


def test_switch_trays_are_cycled_before_the_compute_trays_that_need_them():
    due = [
        PendingReboot("a-bmc", "a", False),
        PendingReboot("n-bmc", "n", True),
        PendingReboot("s-bmc", "s", False, True),
    ]
    assert reboot_batches(due, 4) == [[["s-bmc"]], [["n-bmc"]], [["a-bmc"]]]
