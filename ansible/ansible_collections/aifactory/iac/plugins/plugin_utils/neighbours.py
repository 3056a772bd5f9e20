"""How to reach the devices that a host's work depends on, from their own variables."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ansible_collections.aifactory.iac.plugins.plugin_utils.controller_action import (
    Variables,
    identities_of,
    no_password,
    trust_of,
)

from aifactory_iac.common.errors import DeviceError, quoted, suggest
from aifactory_iac.drivers.endpoint import Endpoint
from aifactory_iac.drivers.nvlink import Rack
from aifactory_iac.drivers.tls import Mode

_USERNAMES = {"bmc": "root", "dpu": "root", "nvlink": "admin", "ufm": "admin"}


@dataclass(frozen=True)
class Neighbours:
    variables: Variables
    template: Callable[[Any], Any]

    def variable(self, name: str, key: str, default: Any = None) -> Any:
        """A play's variables and a role's defaults are not among another host's."""
        if name not in self.variables["hostvars"]:
            remedy = "Load its pod's whole inventory, and choose hosts with --limit."
            raise DeviceError(name, "it is not in the inventory", remedy)
        if key in (own := self.variables["hostvars"][name]):
            return own[key]
        return self.template(self.variables[key]) if key in self.variables else default

    def endpoint(self, name: str, role: str) -> Endpoint:
        def setting(key: str, default: Any = None) -> Any:
            return self.variable(name, f"{role}_{key}", default)

        if not (password := setting("password", os.getenv(f"AIFACTORY_{role.upper()}_PASSWORD"))):
            raise no_password(name, role)
        if (mode := setting("tls", "verify")) not in list(Mode):
            raise DeviceError(name, f"`{role}_tls` is {quoted(mode)}", suggest(mode, Mode))
        old_password = role == "nvlink" and setting(
            "old_password", os.getenv("AIFACTORY_NVLINK_OLD_PASSWORD")
        )
        ca_file = setting("ca_file")
        pins = setting("pins") or f"{self.variable(name, 'aifactory_generated')}/../pins"
        return Endpoint(
            name,
            str(self.variables["hostvars"][name].get("ansible_host", name)),
            int(setting("port", 443)),
            str(setting("username", _USERNAMES[role])),
            str(password),
            trust_of(mode, _path(ca_file) if ca_file else None, _path(pins), self.variables),
            float(setting("request_seconds", 30)),
            identities_of(self.variables["hostvars"][name]),
            str(old_password or ""),
        )

    def switch(self, name: str) -> Endpoint:
        """As the role `switch` reaches it. The play's own login may be a server's."""
        generated = self.variable(name, "aifactory_generated")
        own = self.variables["hostvars"][name]

        def setting(key: str, default: object) -> str:
            return str(self.variable(name, f"switch_{key}", default) or "")

        first = own.get("ansible_password", os.getenv("AIFACTORY_SWITCH_PASSWORD"))
        if not (password := setting("password", first)):
            raise no_password(name, "switch")
        ca_file, pins = setting("ca_file", ""), setting("pins", f"{generated}/../pins")
        trust = trust_of(
            setting("tls", "verify"),
            _path(ca_file) if ca_file else None,
            _path(pins),
            # Ansible's variables cannot be read from a thread.
            self.variables | {"hostvars": {name: {"aifactory_id": own.get("aifactory_id")}}},
        )
        return Endpoint(
            name,
            str(own.get("ansible_host", name)),
            int(setting("port", 8765)),
            setting("username", own.get("ansible_user", "cumulus")),
            password,
            trust,
            float(setting("request_seconds", 30)),
            identities_of(own),
            setting("old_password", os.getenv("AIFACTORY_SWITCH_OLD_PASSWORD")),
            float(setting("reattempt_seconds", 15) or 0),
        )

    def of(self, name: str) -> "Neighbours":
        """As another BMC sees them, without what the inventory sets for this one."""
        hostvars = self.variables["hostvars"]
        mine = hostvars[self.variables["inventory_hostname"]]
        own = {key for key in mine if key.startswith(("bmc_", "aifactory_"))}
        shared = {key: value for key, value in self.variables.items() if key not in own}
        return Neighbours(shared | {"group_names": hostvars[name]["group_names"]}, self.template)

    def rack_group(self) -> str:
        groups = self.variables["groups"]
        racks = (group for group in self.variables["group_names"] if group.startswith("rack_"))
        # A user's own group of several racks may have such a name too.
        return str(min(racks, key=lambda group: len(groups[group]), default=""))

    def rack(self) -> Rack | None:
        """This host's, if it has NVLink switch trays."""
        groups, rack = self.variables["groups"], self.rack_group()
        every_tray = set(groups.get("nvlink_switches", ()))
        if not rack or not (names := [name for name in groups[rack] if name in every_tray]):
            return None
        try:
            return Rack(rack, [self.endpoint(name, "nvlink") for name in names])
        except DeviceError as error:
            return Rack(rack, (), DeviceError(rack, error.cause, error.remedy))

    def checked_rack(self) -> Rack | None:
        """With the fault that the role `nvlink` has found in this run, if any."""
        rack = self.rack()
        for tray in rack.trays if rack else ():
            verdict = self.variables["hostvars"][tray.name].get("nvlink_verdict", {})
            if rack and (fault := verdict.get("fault")):
                return Rack(rack.name, (), DeviceError(rack.name, fault["cause"], fault["remedy"]))
        return rack


def _path(text: object) -> Path:
    return Path(str(text)).expanduser().resolve()
