"""Drains, releases and upgrades, through the drivers and Pulumi's resource."""

from dataclasses import replace

import pytest

from aifactory_iac.common.errors import DeviceError, InputError
from aifactory_iac.common.trees import merged
from aifactory_iac.drivers.nvue import Options, converge
from aifactory_iac.drivers.nvue.client import connect
from aifactory_iac.drivers.nvue.commit_confirm import Timing
from aifactory_iac.drivers.nvue.images import Image
from aifactory_iac.drivers.nvue.manual_changes import without_record
from aifactory_iac.drivers.nvue.multihoming import drain_of, is_drained
from aifactory_iac.drivers.nvue.upgrading import Upgrade, upgrade
from aifactory_iac.lab.folder import write_inventory
from aifactory_iac.lab.nvue.images import Fault
from aifactory_iac.pulumi.inputs import ResourceInputs
from tests.emulated.test_pulumi_resources import run_in, up
from tests.support.labs import bench, eventually
from tests.support.sites import config

ONE, OTHER = "t-ns-p01-leaf01", "t-ns-p01-leaf02"
NEWER = "5.16.1"
CONTACT = {"system": {"contact": "noc"}}


def goal(release=NEWER, **keys):
    image = Image(release, f"http://images.invalid/cumulus-linux-{release}-mlx-amd64.bin")
    return Upgrade(image, drain_seconds=0, **keys)


class Pair:
    def __init__(self, site):
        self.site, self.switch = site, site.switches[ONE]
        self.wanted = config(site.plan, ONE)
        self.drain = drain_of(self.wanted)
        timing = Timing(settle=0, health=0.3, rollback=60)
        self.options = Options(
            partners=[site.endpoint(OTHER)], backups=site.folder / "backups", timing=timing
        )

    def converge(self, more=None, **options):
        wanted = merged(self.wanted, more or {})
        return converge(self.site.endpoint(ONE), wanted, replace(self.options, **options))

    def upgrade(self, more=None, to=None, **options):
        wanted, options = merged(self.wanted, more or {}), replace(self.options, **options)
        return upgrade(self.site.endpoint(ONE), wanted, options, to or goal())

    def drain_partner(self):
        wanted = config(self.site.plan, OTHER)
        wanted = merged(wanted, drain_of(wanted))
        converge(self.site.endpoint(OTHER), wanted, replace(self.options, partners=()))

    def at_reboot(self, happening):
        reboot = self.switch.reboot
        self.switch.reboot = lambda: (happening(), reboot())

    def cable(self, place):
        neighbours = self.wanted["vrf"]["default"]["router"]["bgp"]["neighbor"]
        return f"{ONE}:{list(neighbours)[place]}"

    def undrains(self, lines):
        ports = self.drain["interface"]
        return set(lines) == {
            "nv unset maintenance",
            *(f"nv unset interface {port} link state down" for port in ports),
            *(f"nv set interface {port} link state up" for port in ports),
        }

    @property
    def state(self):
        return self.switch.images.release, is_drained(self.switch.startup)


@pytest.fixture
def site(tmp_path):
    with bench(tmp_path, architecture="rtx-pro-2-8-5-200", nodes=2) as site:
        for switch in site.switches.values():
            switch.quirks.apply_seconds, switch.quirks.boot_seconds = 0, 0.2
        yield site


@pytest.fixture
def pair(site):
    site.commission()
    return Pair(site)


@pytest.mark.parametrize(("release", "is_taken"), [("5.16", True), ("5.16.1", False), ("", True)])
def test_only_a_switch_within_the_release_is_changed(site, release, is_taken):
    pair = Pair(site)
    pair.switch.images.partitions["1"] = "5.16.10"
    if is_taken:
        assert pair.converge(release=release).commands
    else:
        with pytest.raises(
            DeviceError, match=r"runs Cumulus Linux 5.16.10, and .* is for 5.16.1\."
        ):
            pair.converge(release=release)
        assert not pair.switch.revisions


def test_a_switch_whose_partner_is_drained_may_only_be_undrained(pair):
    pair.converge(pair.drain)
    pair.drain_partner()
    for change in (lambda: pair.converge(CONTACT), pair.upgrade):
        with pytest.raises(DeviceError, match=f"its partner {OTHER} is drained"):
            change()
    assert pair.undrains(pair.converge().commands)
    with pytest.raises(DeviceError, match="is drained"):
        pair.converge(pair.drain)
    assert pair.state == ("5.16.0", False)


def test_an_upgrade_reboots_drained_and_ends_in_service(pair):
    before, seen = pair.switch.applied, []
    pair.at_reboot(lambda: seen.append(pair.switch.startup))
    planned = pair.upgrade(CONTACT, check=True).commands
    assert (pair.switch.applied, pair.switch.jobs.states) == (before, {})
    done = pair.upgrade(CONTACT).commands
    assert done[: len(planned) + 1] == [*planned, "nv set system contact noc"]
    assert pair.undrains(done[len(planned) + 1 :])
    assert list(map(without_record, seen)) == [without_record(merged(before, pair.drain))]
    assert pair.state == (NEWER, False)
    assert without_record(pair.switch.applied) == without_record(merged(before, CONTACT))
    assert not pair.switch.images.files
    assert not pair.upgrade(CONTACT).commands


def test_a_switch_under_maintenance_stays_drained(pair):
    pair.upgrade(pair.drain)
    assert pair.state == (NEWER, True)
    assert not pair.upgrade(pair.drain).commands


def test_secrets_are_asked_for_first_and_outlive_the_upgrade(site):
    site.edit(nvue={"roles": {"all": {"system": {"contact": "secret:noc"}}}})
    pair, given = Pair(site), {"secrets": {"noc": "hunter2"}, "partners": ()}
    pair.converge(**given)
    before = pair.switch.applied
    with pytest.raises(DeviceError, match="no value was given"):
        pair.upgrade(partners=())
    assert not pair.switch.jobs.states
    assert "hunter2" not in str(pair.upgrade(**given).commands)
    assert (pair.state, pair.switch.applied) == ((NEWER, False), before)
    assert not any("hunter2" in file.read_text() for file in site.folder.glob("backups/*/*"))


def test_a_new_switch_gets_only_the_image(site):
    pair = Pair(site)
    before = pair.switch.applied
    assert pair.upgrade().was_new
    assert (pair.state, pair.switch.applied) == ((NEWER, False), before)


def test_only_an_exact_release_goes_back_a_patch_level(pair):
    pair.switch.images.partitions["1"] = "5.16.2"
    assert not pair.upgrade(to=goal(is_exact=False), check=True).commands
    assert pair.upgrade(to=goal("5.16.10", is_exact=False), check=True).commands
    assert pair.upgrade(check=True).commands
    with pytest.raises(DeviceError, match=r"Set `releases\.images`"):
        pair.upgrade(to=Upgrade(Image(NEWER, "")), check=True)


@pytest.mark.parametrize(
    ("fault", "message", "drained"),
    [
        (Fault.FETCH, "could not fetch", False),
        (Fault.INSTALL, "could not install .* not a valid image", False),
        (Fault.REBOOT, "did not reboot: The reboot was not carried out.* stays drained", True),
        (Fault.BOOT, "runs 5.16.0 after its reboot", True),
    ],
)
def test_a_rerun_mends_an_image_that_failed(pair, fault, message, drained):
    pair.switch.images.fault = fault
    with pytest.raises(DeviceError, match=message):
        pair.upgrade(to=goal(boot_seconds=20))
    assert pair.state == ("5.16.0", drained)
    pair.switch.images.fault = None
    pair.upgrade()
    assert pair.state == (NEWER, False)


def test_an_image_of_another_release_is_not_booted(pair):
    with pytest.raises(DeviceError, match=r"holds 5\.16\.2, not 5\.16\.1"):
        pair.upgrade(to=replace(goal(), image=Image(NEWER, goal("5.16.2").image.url)))
    assert pair.switch.images.next == pair.switch.images.current
    pair.upgrade(to=goal("5.16.0"))
    assert pair.state == ("5.16.0", False)


def test_it_does_not_reboot_if_its_partner_fails_during_the_install(pair):
    install = pair.switch.images.install
    pair.switch.images.install = lambda name: (install(name), pair.site.lab.set_failed(OTHER, True))
    with pytest.raises(DeviceError, match=f"{OTHER} is down"):
        pair.upgrade()
    pair.switch.reboot()
    assert pair.state == ("5.16.0", False)


def test_it_does_not_reboot_if_its_partner_fails_under_the_load(pair):
    save = pair.switch.save
    pair.switch.save = lambda: (save(), pair.site.lab.set_failed(OTHER, True))
    with pytest.raises(DeviceError, match=f"{OTHER} is down"):
        pair.upgrade()
    assert pair.state == ("5.16.0", True)


def test_a_switch_that_knows_only_no_confirm_reboots_too(pair):
    pair.switch.quirks.reboot_flag = "no-confirm"
    pair.upgrade()
    assert pair.state == (NEWER, False)


def test_a_switch_without_a_second_partition_stays_in_service(pair):
    pair.switch.images.has_second_partition = False
    with pytest.raises(DeviceError, match=r"no second system partition.* use ONIE"):
        pair.upgrade()
    assert pair.state == ("5.16.0", False)


def test_a_release_that_is_too_far_ahead_is_refused_by_the_dry_run(pair):
    pair.switch.images.partitions["1"] = "5.15.1"
    with pytest.raises(DeviceError, match=r"5\.18\.0 installs only from 5\.16 or later"):
        pair.upgrade(to=goal("5.18.0"), check=True)
    assert pair.upgrade(to=goal("5.17.0"), check=True).commands


def test_an_upgrade_ends_only_when_its_bonds_are_back(pair):
    bonds, seen = pair.switch.bonds(), []
    pair.switch.quirks.bond_delay_seconds = 1.5
    pair.at_reboot(lambda: seen.append(pair.switch.bonds()))
    pair.upgrade()
    assert seen == [dict.fromkeys(bonds, False)]
    assert pair.switch.bonds() == dict.fromkeys(bonds, True)


def test_a_bond_that_does_not_return_from_an_upgrade_stops_the_rollout(pair):
    port = next(iter(pair.drain["interface"]))
    pair.at_reboot(lambda: pair.site.lab.set_failed(f"{ONE}:{port}", True))
    with pytest.raises(DeviceError, match=r"has LACP down on bond\w+ after the upgrade"):
        pair.upgrade()
    assert pair.state == (NEWER, False)


def test_it_stays_drained_until_the_sessions_that_were_up_are_back(pair):
    lab, was_down, goes_down = pair.site.lab, pair.cable(0), pair.cable(1)
    lab.set_failed(was_down, True)
    pair.at_reboot(lambda: lab.set_failed(goes_down, True))
    for _ in range(2):
        with pytest.raises(DeviceError, match=f"down on {goes_down.partition(':')[2]} after"):
            pair.upgrade()
        assert pair.state == (NEWER, True)
    lab.set_failed(goes_down, False)
    assert pair.undrains(pair.upgrade().commands)


def test_an_undrain_that_was_never_confirmed_is_made_again(pair):
    pair.upgrade(pair.drain)
    with connect(pair.site.endpoint(ONE)) as client:
        revision = client.new_revision()
        client.stage(revision, {"maintenance": None})
        client.apply_with_timer(revision, 1)
    assert eventually(lambda: pair.switch.revisions[revision].state in ("confirm", "confirm_fail"))
    assert pair.undrains(pair.upgrade().commands)


def test_pulumi_drains_and_checks_the_release(pair):
    site = pair.site

    def resource(name):
        intents = ResourceInputs(site.plan)
        return intents.switch(intents.hosts[name])

    pair.switch.images.partitions["1"] = "5.16.3"
    seen = up(resource(ONE), run_in(site))
    site.edit(maintenance=[ONE], nvue={"switches": {OTHER: CONTACT}})
    assert resource(ONE).changes(seen, run_in(site).stack)
    seen = up(resource(ONE), run_in(site), seen)
    assert pair.state == ("5.16.3", True)
    with pytest.raises(DeviceError, match=f"{ONE} is drained"):
        up(resource(OTHER), run_in(site))

    site.edit(maintenance=[], releases={"switches": {ONE: NEWER}})
    assert "cumulus" in resource(ONE).changes(seen, run_in(site).stack)
    assert resource(ONE).observe(run_in(site)).instead == {"cumulus": "5.16.3"}
    with pytest.raises(DeviceError, match=r"it runs Cumulus Linux 5\.16\.3"):
        up(resource(ONE), run_in(site), seen)
    up(resource(ONE), run_in(site, checkRelease=False), seen)
    assert pair.state == ("5.16.3", False)


def test_the_lab_swaps_a_switch_for_a_new_one_with_another_certificate(pair):
    site, others = pair.site, pair.site.configs()
    with pytest.raises(InputError, match=f"Did you mean '{ONE}'"):
        site.lab.replace(f"{ONE}x")
    site.lab.replace(ONE)
    with pytest.raises(DeviceError, match="does not match the pin"):
        pair.converge()
    assert [name for name, held in site.configs().items() if held != others[name]] == [ONE]
    write_inventory(site.lab, site.folder / "lab")
    assert pair.converge().was_new
    assert site.configs() == others
