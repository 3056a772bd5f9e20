"""Hands one switch to the NVUE driver."""

import json
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from uuid import uuid4

from ansible import constants
from ansible_collections.aifactory.iac.plugins.modules.nvue_config import DOCUMENTATION
from ansible_collections.aifactory.iac.plugins.plugin_utils.controller_action import (
    ControllerAction,
    Variables,
    argument_spec,
    identities_of,
    no_password,
    seconds_of,
    switch_endpoint,
)

from aifactory_iac.common.errors import DeviceError
from aifactory_iac.common.trees import Tree
from aifactory_iac.drivers.consent import as_one
from aifactory_iac.drivers.endpoint import Endpoint
from aifactory_iac.drivers.nvue import Options, Outcome, converge, read_config
from aifactory_iac.drivers.nvue.cable_moves import PlannedDevices
from aifactory_iac.drivers.nvue.commit_confirm import Timing
from aifactory_iac.drivers.nvue.outages import Downstream, ManagementPort
from aifactory_iac.drivers.nvue.parking import Parked


class ActionModule(ControllerAction):
    spec = argument_spec(DOCUMENTATION)

    def act(self, arguments: Variables, variables: Variables) -> Variables:
        if arguments["surveyed"] and self._task.check_mode:
            file = Path(arguments["surveyed"], variables["inventory_hostname"])
            if file.is_file() and file.stat().st_size:
                return dict(json.loads(file.read_text()))
        return self.prepared(arguments, variables, check=self._task.check_mode)()

    def prepared(
        self, arguments: Variables, variables: Variables, *, check: bool
    ) -> Callable[[], Variables]:
        """The work on the switch, which reads no more variables and so can run in a thread."""
        switch = _with_id(switch_endpoint(arguments, variables), variables)
        if not switch.password:
            raise no_password(switch.name, "switch")
        options = Options(
            check=check,
            keep=[tuple(path.split()) for path in arguments["keep"] if path.strip()],
            partners=[_partner(switch, name, variables) for name in arguments["partners"]],
            backups=Path(arguments["backups"]).resolve() if arguments["backups"] else None,
            timing=Timing(**seconds_of(arguments, "apply", "settle", "health", "rollback")),
            release=arguments["release"],
            secrets={name: str(v) for name, v in arguments["secrets"].items() if v is not None},
            allow=arguments["allow"],
            planned=PlannedDevices(Path(arguments["devices"]).resolve())
            if arguments["devices"]
            else None,
            build=str(variables.get("aifactory_fingerprint", "")),
            behind=Downstream() if check else _behind(switch, arguments["behind"], variables),
            witnesses=[
                _partner(switch, name, variables)
                for name in arguments["witnesses"]
                if name in variables["hostvars"]
            ],
            parked={node: Parked(*own) for node, own in arguments["parked"].items()},
        )
        return partial(self._converge, switch, options, arguments)

    def _converge(self, switch: Endpoint, options: Options, arguments: Variables) -> Variables:
        source = Path(arguments["src"]).resolve()
        copy = Path(local_tmp(), uuid4().hex) if arguments["snapshot"] else None
        outcome = self.drive(switch, read_config(source, copy), options, arguments)
        result = self.changes(outcome.commands, switch.name) | {"commands": outcome.commands}
        result |= {"was_new": outcome.was_new, "was_drained": outcome.was_drained}
        if outcome.disruptions:
            result["disruptions"] = list(map(str, outcome.disruptions))
        if outcome.parked:
            result["parked"] = {node: list(own) for node, own in outcome.parked.items()}
        if copy and outcome.commands:
            result["snapshot"] = str(copy)
        elif copy:
            copy.unlink()
        if outcome.refusals:
            return result | {"failed": True, "msg": str(as_one(outcome.refusals))}
        return result | ({"backup": str(outcome.backup)} if outcome.backup else {})

    def drive(
        self, switch: Endpoint, wanted: Tree, options: Options, arguments: Variables
    ) -> Outcome:
        return converge(switch, wanted, options)


def local_tmp() -> str:
    """Ansible removes this folder when the playbook ends."""
    return str(vars(constants)["DEFAULT_LOCAL_TMP"])


def _behind(switch: Endpoint, names: Variables, variables: Variables) -> Downstream:
    """An inventory of one pod lacks those of the others."""
    hosts = variables["hostvars"]
    leaves, switches, bmcs = (
        [name for name in names.get(kind, ()) if name in hosts]
        for kind in ("oob_leaves", "switches", "bmcs")
    )
    others = (_partner(switch, name, variables) for name in switches)
    ports = [ManagementPort(other.name, other.host, other.port) for other in others]
    ports += (
        ManagementPort(name, hosts[name]["ansible_host"], int(hosts[name].get("bmc_port", 443)))
        for name in bmcs
    )
    own = [switch if name == switch.name else _partner(switch, name, variables) for name in leaves]
    return Downstream(own, ports)


def _partner(switch: Endpoint, name: str, variables: Variables) -> Endpoint:
    if name not in variables["hostvars"]:
        remedy = "Load its pod's whole inventory, and choose hosts with --limit."
        raise DeviceError(switch.name, f"its partner {name} is not in the inventory", remedy)
    own = variables["hostvars"][name]
    partner = replace(
        switch,
        name=name,
        host=own.get("ansible_host", name),
        port=int(own.get("switch_port", switch.port)),
        username=str(own.get("switch_username", own.get("ansible_user", switch.username))),
        password=str(own.get("switch_password", own.get("ansible_password", switch.password))),
        old_password=str(own.get("switch_old_password", switch.old_password)),
        identities=identities_of(own),
    )
    return _with_id(partner, own)


def _with_id(switch: Endpoint, own: Variables) -> Endpoint:
    ids = {switch.name: own.get("aifactory_id")}
    return replace(switch, trust=replace(switch.trust, id_of=ids.get))
