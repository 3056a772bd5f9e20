"""A site that is planned and checked, and the stack's word on what may be done to it."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import groupby
from os import PathLike
from typing import Self

import pulumi

from aifactory_iac.checks.validation import validate
from aifactory_iac.common.errors import AifactoryError, InputError, quoted
from aifactory_iac.drivers import files
from aifactory_iac.intent.hosts import Host
from aifactory_iac.plan import Plan
from aifactory_iac.planner import plan_site
from aifactory_iac.pulumi import guards
from aifactory_iac.pulumi.inputs import PLAYBOOKS, ResourceInputs, addresses_of
from aifactory_iac.pulumi.provider.config import KEYS, SECRET_KEYS, Config, Values
from aifactory_iac.pulumi.provider.resource import Checks
from aifactory_iac.pulumi.state import StackState, StateEntry, matches, read_state
from aifactory_iac.site import Site, load_site

Source = str | PathLike[str] | Site | Plan


class StackSite(ResourceInputs):
    def __init__(self, site: Source, config: Config, history: StackState) -> None:
        """Raises `AifactoryError` for a site that is unsound, or that the stack may not become."""
        self.config, self._history = config, history
        if not isinstance(site, Plan):
            site = plan_site(site if isinstance(site, Site) else load_site(site))
        verdict = validate(site)
        verdict.require()
        accepted = (finding for proof in verdict.proofs for finding in proof.accepted)
        failures = (f"{message} Accepted: {reason}" for _, message, reason in accepted)
        super().__init__(site)
        pools = self.shared["aifactory_pools"]
        self.checks = Checks(site=site.site.name, pools=pools, failures=tuple(failures))

        places = list(self.places.values())
        self._own = history.of_site(site.site.name, places)
        self.held = {place.name: own for place, own in matches(self._own, places).items()}
        """By its name in the plan, each device's resource in the stack's state."""
        self.last_handovers = [
            own.outputs for own in history.handovers if own.outputs.get("site") == site.site.name
        ]
        guards.require_same_target(history, config)
        if not self._own:
            guards.require_room_for(site.site.name, history, config)
        self._require_kept(self.held.values())
        guards.require_no_moves(self._moves(), config)

    @classmethod
    def in_this_stack(cls, site: Source) -> Self:
        pulumi.info("Planning the site, and checking it against the stack", ephemeral=True)
        with without_traceback():
            design = cls(site, _stack_config(), read_state())
        if not (pulumi.runtime.is_dry_run() or design.config.lab):
            design.hand_over_pins()
        return design

    def outputs_of(self, name: str) -> Values:
        return self.held[name].outputs if name in self.held else {}

    def resource_name(self, name: str) -> str:
        """The device's. While another device's resource still has that, its id is added."""
        place = self.places[name]
        holder = self._holders.get((place.kind, name))
        return name if holder in (None, self.held.get(name)) else f"{name} ({place.id})"

    def require_part(self, part: int | str | None, parent_type: str) -> None:
        """The component has held nothing of the site's other parts. One beside it may."""
        pods, has_cluster = self.pods_of(part), part in (None, "cluster")
        first = {playbook.name for playbook in PLAYBOOKS if playbook.stage == "first"}

        def is_in_part(name: str, own: StateEntry) -> bool:
            if own.kind == "UfmPartitions":
                return has_cluster
            if own.kind != "Cluster":
                return self.hosts[name].pod in pods
            return 0 in pods if own.id in first else has_cluster

        self._require_kept(
            own
            for name, own in self.held.items()
            if parent_type not in own.urn or is_in_part(name, own)
        )

    def hand_over_pins(self) -> None:
        """Says whose pin is whose, where no run has yet met the device under its id."""
        for name, own in self.held.items():
            if not own.id and own.device != name:
                place = self.places[name]
                files.remember(self.config.pins, own.device, place.id, place.host)

    def _require_kept(self, staying: Iterable[StateEntry]) -> None:
        urns = {own.urn for own in staying}
        leaving = [own for own in self._own if own.urn not in urns]
        # A tenant's cluster goes with its nodes, whose handover has guards of its own.
        guarded = [own for own in leaving if not own.outputs.get("tenantId")]
        guards.require_released(guarded, self._history, self.config)
        self._history.release(leaving)

    def _moves(self) -> Iterator[str]:
        for checks in self._history.checks if self._own else ():
            if checks.outputs["site"] == self.checks.site:
                yield from guards.moved_pools(checks.outputs.get("pools", {}), self.checks.pools)
        for name, own in self.held.items():
            if own.host and not self._changes_owner(name, own):
                host = self.places[name].host
                yield from guards.moved_addresses(own, host, addresses_of(self.hosts[name]))

    def _changes_owner(self, name: str, held: StateEntry) -> bool:
        """A node gets its new owner's addresses, once the handover has let it."""
        if held.kind != "Node":
            return False
        was = json.loads(held.outputs.get("variables", {}).get("aifactory_tenant", "{}"))
        now = self.inherited(self.hosts[name]).get("aifactory_tenant", {})
        return bool(was.get("id") != now.get("id"))

    @cached_property
    def _holders(self) -> dict[tuple[str, str], StateEntry]:
        return {(own.kind, own.name): own for own in self._own}

    @cached_property
    def units(self) -> dict[int, list[Host]]:
        """The equipment of each. Unit 0 is what all share."""
        units = defaultdict(list)
        for device in self.plan.devices:
            if not device.is_switch and device.name in self.hosts:
                units[device.unit].append(self.hosts[device.name])
        return dict(sorted(units.items()))

    def pods_of(self, part: int | str | None) -> set[int]:
        pods = {device.pod for device in self.plan.devices}
        if part in (None, "cluster"):
            return set() if part else pods
        if str(part) not in map(str, pods):
            remedy = f"Name a pod from {choices(pods)}, or `cluster`."
            raise pulumi.RunError(f"The site has no part {quoted(part)}. {remedy}")
        return {int(str(part))}


def choices(numbers: Iterable[int]) -> str:
    """As in `0 to 2, 5`: a retired compute group leaves a gap among the units and pods."""
    runs = groupby(enumerate(sorted(numbers)), lambda pair: pair[1] - pair[0])
    spans = ([number for _, number in run] for _, run in runs)
    return ", ".join(f"{own[0]} to {own[-1]}" if own[1:] else str(own[0]) for own in spans)


@contextmanager
def without_traceback() -> Iterator[None]:
    """Pulumi shows only a `RunError` as it is."""
    try:
        yield
    except AifactoryError as error:
        raise pulumi.RunError(str(error)) from None


def _stack_config() -> Config:
    values = {}
    for key in KEYS:
        if (value := pulumi.runtime.get_config(f"aifactory:{key}")) is None:
            continue
        if key in SECRET_KEYS and not pulumi.runtime.is_config_secret(f"aifactory:{key}"):
            remedy = "Set it again with `pulumi config set --secret`."
            raise InputError(
                "this password is stored unencrypted", remedy, key=(f"aifactory:{key}",)
            )
        values[key] = value
    return Config.of(values)
