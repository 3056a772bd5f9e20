"""A handover's devices, as the inventory has them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ansible_collections.aifactory.iac.plugins.plugin_utils.controller_action import (
    Variables,
)
from ansible_collections.aifactory.iac.plugins.plugin_utils.neighbours import (
    Neighbours,
)

from aifactory_iac.common.addresses import dotted_quad
from aifactory_iac.common.errors import DeviceError, InputError
from aifactory_iac.common.handover import OPERATOR, Cluster, Ownership
from aifactory_iac.drivers.endpoint import Endpoint
from aifactory_iac.drivers.nvue import Options
from aifactory_iac.drivers.nvue.commit_confirm import Timing
from aifactory_iac.drivers.rollout.handover import Handover
from aifactory_iac.drivers.rollout.moving import Move
from aifactory_iac.intent.handover import ownership
from aifactory_iac.intent.tenants import tenant_group
from aifactory_iac.outputs.folder.freshness import site_file_of
from aifactory_iac.plan import Plan
from aifactory_iac.planner import plan_site
from aifactory_iac.site import load_site

_LOOPBACK = "127.0.0.1"
_NOWHERE = "lab.invalid"
_OPERATORS_GROUPS = (
    *("slurm_controllers", "slurm_logins", "slurm_workers"),
    *("kubernetes_control_plane", "kubernetes_workers"),
)
_STEPS = ("apply", "settle", "health", "rollback")


@dataclass
class HandoverHosts:
    hosts: Neighbours

    @property
    def in_play(self) -> set[str]:
        return set(self.hosts.variables["ansible_play_batch"])

    def ownership(self) -> Ownership:
        """Of the nodes on the play's switches."""
        found, chosen = ownership(self._plan, self._plan.nodes), self.in_play
        return found._replace(nodes=tuple(n for n in found.nodes if chosen & set(n.switches)))

    def handover(self, plan: Ownership, allow: Collection[str]) -> Handover:
        names, known = {name for node in plan.nodes for name in node.switches}, self._hostvars
        # Ansible's variables cannot be read from a thread.
        endpoints = {name: self.hosts.switch(name) for name in names if name in known}

        def endpoint(name: str) -> Endpoint:
            if name not in endpoints:
                raise DeviceError(name, "it is not in the inventory", "Load its pod too.")
            return endpoints[name]

        waves = {name: int(known[name]["aifactory_wave"]) for name in names & self.in_play}
        given = {step: self._own(f"switch_{step}_seconds") for step in _STEPS}
        seconds = {step: int(float(own)) for step, own in given.items() if own is not None}
        backups = self._own("switch_backups", self._generated / "../backups")
        options = Options(
            backups=Path(backups).expanduser().resolve() if backups else None,
            timing=Timing(**seconds),
            secrets={name: str(own) for name, own in dict(self._own("switch_secrets", {})).items()},
            allow=list(map(str, self._own("switch_allow", ()))),
            build=str(self._own("aifactory_fingerprint")),
        )
        return Handover(plan, endpoint, waves, options, allow)

    def is_missing_from_lab(self, name: str) -> bool:
        """A lab has no servers, and their planned addresses must not be dialled."""
        return self.is_lab and not set(self._groups_of(name)) - {"handover_parked"}

    def managers(self, moves: Iterable[Move], step: str) -> list[Variables]:
        nodes = defaultdict(list)
        for move in moves:
            for manager in move.node.managers:
                nodes[manager].append(move.node.name)
        return [
            {"name": name, "groups": f"handover_{step}", f"handover_to_{step}": own}
            for name, own in nodes.items()
            if name in self._hostvars
        ]

    def controllers(self, clusters: Iterable[Cluster]) -> list[Variables]:
        known = (own for own in clusters if own.controller in self._hostvars)
        return [self._at(own.controller, own.address) for own in known]

    def parked(self, move: Move, facts: Mapping[str, str]) -> Variables:
        host = self._at(move.node.name, move.address)
        return host | {"groups": "handover_parked", "handover_node": facts}

    def _at(self, name: str, address: str) -> Variables:
        """A host that is not yet at the inventory's address."""
        usual = self.address_of(name)
        now = usual if self.is_lab else address
        return {"name": name, "ansible_host": now, "handover_usual_host": usual}

    def next_addresses(self, moves: Iterable[Move]) -> list[Variables]:
        """Of the nodes whose management port is about to be guarded, or to be so no more."""
        due = [move for move in moves if not self.is_lab and move.node.name in self._hostvars]
        found = [move.next_address(move.address) for move in due if move.is_returning]
        leaving = [move for move in due if move.is_leaving_the_operator]
        if leaving and self._plan.unshared:
            before = self._plan.unshared()
            for move in leaving:
                old = before.oob_address(move.node.name, before.device[move.node.name].own_port)
                found.append(move.next_address(dotted_quad(old.ip)))
        return found

    def joined(self, moves: Iterable[Move]) -> list[Variables]:
        return [
            {
                "name": move.node.name,
                "groups": "handover_joined",
                "ansible_host": self.address_of(move.node.name),
                **move.boot_variables,
            }
            for move in moves
            if "nodes" in self._groups_of(move.node.name)
        ]

    def members(
        self, names: Mapping[int, str], owners: Collection[int], away: Collection[str]
    ) -> list[Variables]:
        """Of these owners' clusters, whose configs list their nodes."""
        groups = self.hosts.variables["groups"]
        theirs = [tenant_group(names[own]) for own in owners if own in names and own != OPERATOR]
        theirs += _OPERATORS_GROUPS if OPERATOR in owners else ()
        members = dict.fromkeys(name for group in theirs for name in groups.get(group, ()))
        return [
            {"name": name, "groups": "handover_members"} for name in members if name not in away
        ]

    def address_of(self, name: str) -> str:
        """The inventory's."""
        own = self._hostvars[name] if self._groups_of(name) else {}
        return str(own.get("handover_usual_host") or own.get("ansible_host", _NOWHERE))

    def _groups_of(self, name: str) -> list[str]:
        return list(self._hostvars[name]["group_names"]) if name in self._hostvars else []

    def _own(self, key: str, default: object = None) -> Any:
        return self.hosts.variable(self.hosts.variables["inventory_hostname"], key, default)

    @property
    def _hostvars(self) -> Any:
        return self.hosts.variables["hostvars"]

    @cached_property
    def _plan(self) -> Plan:
        named = self._own("aifactory_site_file")
        file = Path(named) if named else site_file_of(self._generated)
        if not file:
            remedy = "Name it in `aifactory_site_file`."
            raise InputError("no site file was found near it", remedy, file=self._generated)
        plan = plan_site(load_site(file))
        if plan.fingerprint != self._own("aifactory_fingerprint"):
            raise InputError(
                "the inventory is not of this file", "Run `aifactory build`.", file=file
            )
        return plan

    @cached_property
    def _generated(self) -> Path:
        return Path(self._own("aifactory_generated")).resolve()

    @cached_property
    def is_lab(self) -> bool:
        return bool(self._own("ansible_host") == _LOOPBACK)
