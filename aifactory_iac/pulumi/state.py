"""What the stack held when this command began, and which device each of its resources is."""

import json
import subprocess
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple
from weakref import WeakKeyDictionary

import pulumi

from aifactory_iac.pulumi.provider.config import Values
from aifactory_iac.pulumi.provider.servers import cluster_id

_READ_STATE = "pulumi:pulumi:readStackResourceOutputs"
_RETRIES = 3
_PROVIDER = "pulumi:providers:aifactory::default"
# What a backend of files calls its one organization, which is no part of its stacks' names.
_NO_ORGANIZATION = "organization"


class PlannedResource(NamedTuple):
    """A resource that the plan asks for."""

    kind: str
    id: str
    name: str
    host: str = ""


class StateEntry(NamedTuple):
    """A resource in the stack's state."""

    urn: str
    kind: str
    outputs: Values

    @property
    def name(self) -> str:
        return self.urn.rpartition("::")[2]

    @property
    def device(self) -> str:
        return str(self.outputs.get("device", self.name))

    @property
    def id(self) -> str:
        """Empty until its first update, if an earlier release made it."""
        tenant_id = int(self.outputs.get("tenantId", 0))
        return str(
            self.outputs.get("deviceId") or cluster_id(self.outputs.get("playbook", ""), tenant_id)
        )

    @property
    def host(self) -> str:
        return str(self.outputs.get("host", ""))


class StackState:
    def __init__(self, state: Mapping[str, Values]) -> None:
        """`state` has each resource's `type` and `outputs`, by URN."""
        self.settings: Values = {}
        """The stack's, as of its last update."""
        self.checks: list[StateEntry] = []
        self.resources: list[StateEntry] = []
        """Those with a device behind them."""
        self.handovers: list[StateEntry] = []
        self._claimed: set[str] = set()
        self._leaving: dict[str, StateEntry] = {}
        for urn, resource in state.items():
            package, _, kind = resource["type"].rpartition(":")
            held = StateEntry(urn, kind, resource.get("outputs") or {})
            if _PROVIDER in urn:
                self.settings = held.outputs
            elif package == "aifactory:index" and kind == "Handover":
                self.handovers.append(held)
            elif package == "aifactory:index" and kind != "Gate":
                (self.checks if kind == "Checks" else self.resources).append(held)

    def of_site(self, site: str, places: Sequence[PlannedResource]) -> list[StateEntry]:
        """A program may hold several sites. A site that was renamed is known by its addresses."""
        named = {checks.outputs["site"] for checks in self.checks}
        only_site = named.pop() if len(named) == 1 else ""
        names, hosts = {place.name for place in places}, {place.host for place in places} - {""}
        sites: dict[str, list[StateEntry]] = defaultdict(list)
        for held in self.resources:
            if own := held.outputs.get("site") or (site if held.name in names else only_site):
                sites[own].append(held)
        own_sites = [
            name
            for name, members in sites.items()
            if name == site or any(member.host in hosts for member in members)
        ]
        self._claimed.update(own_sites)
        return [held for name in own_sites for held in sites[name]]

    def release(self, resources: Iterable[StateEntry]) -> None:
        self._leaving |= {held.urn: held for held in resources}

    def leaving(self) -> list[str]:
        """The names of the devices that this command takes out of the stack."""
        return [held.device for held in self._leaving.values()]

    def unclaimed_sites(self) -> list[str]:
        """Those of the state that the program has not declared so far."""
        named = {str(checks.outputs["site"]) for checks in self.checks}
        return sorted(named - self._claimed) if self.resources else []


_by_command: WeakKeyDictionary[pulumi.Resource, StackState] = WeakKeyDictionary()


def read_state() -> StackState:
    """Once for each command, since the state changes as soon as the program has a resource."""
    root = pulumi.runtime.get_root_resource()
    if root is None:
        return StackState({})
    if root not in _by_command:
        stack = stack_name()
        _by_command[root] = StackState({} if _is_untouched(stack) else _state_of(stack))
    return _by_command[root]


def stack_name() -> str:
    """As `--stack` takes it."""
    names = pulumi.get_organization(), pulumi.get_project(), pulumi.get_stack()
    return names[-1] if names[0] == _NO_ORGANIZATION else "/".join(names)


def _state_of(stack: str) -> Mapping[str, Values]:
    def read() -> Mapping[str, Values]:
        answer = pulumi.runtime.invoke(_READ_STATE, {"stackName": stack}).value
        return dict((answer or {}).get("outputs", {}))

    # A file backend may be writing the state just then. The SDK raises a bare Exception.
    for _ in range(_RETRIES):
        with suppress(Exception):
            return read()
        time.sleep(1)
    return read()


def _is_untouched(stack: str) -> bool:
    """Asked for the state of a stack that has no checkpoint yet, the CLI 3.125 crashes."""
    command = ["pulumi", "stack", "export", "--non-interactive", f"--stack={stack}"]
    try:
        exported = subprocess.run(command, capture_output=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError):
        return False
    return not (json.loads(exported).get("deployment") or {}).get("resources")


def matches(
    resources: Iterable[StateEntry], places: Sequence[PlannedResource]
) -> dict[PlannedResource, StateEntry]:
    """The resource that each place has had so far."""
    by_id = {(place.kind, place.id): place for place in places}
    found: dict[PlannedResource, StateEntry] = {}
    without_id: dict[str, list[StateEntry]] = defaultdict(list)
    for held in resources:
        if not held.id:
            without_id[held.kind].append(held)
        elif place := by_id.get((held.kind, held.id)):
            found[place] = held
    for kind, members in without_id.items():
        free = [place for place in places if place.kind == kind and place not in found]
        found |= _matches_without_ids(members, free)
    return found


def _matches_without_ids(
    resources: Sequence[StateEntry], places: Sequence[PlannedResource]
) -> dict[PlannedResource, StateEntry]:
    """By name, unless addresses match more of them: then they are being renamed."""
    names, hosts = {held.device: held for held in resources}, {h.host: h for h in resources}
    by_name = {place: names[place.name] for place in places if place.name in names}
    by_host = {place: hosts[place.host] for place in places if place.host in hosts}
    return max(by_name, by_host, key=len)
