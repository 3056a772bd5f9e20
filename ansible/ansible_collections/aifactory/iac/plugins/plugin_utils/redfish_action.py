"""What the actions for BMCs and DPUs have in common."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import asdict
from ipaddress import IPv4Address, IPv4Interface
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleActionFail
from ansible_collections.aifactory.iac.plugins.plugin_utils.controller_action import (
    ControllerAction,
    Variables,
    endpoint_of,
    no_password,
    seconds_of,
)
from ansible_collections.aifactory.iac.plugins.plugin_utils.neighbours import Neighbours

from aifactory_iac.common.errors import quoted, suggest
from aifactory_iac.drivers.endpoint import Endpoint
from aifactory_iac.drivers.redfish import (
    Account,
    IncompleteError,
    Options,
    Outcome,
    Settings,
    Timing,
)

_ACCOUNT_KEYS = {"name", "password", "role", "state"}


class RedfishAction(ControllerAction):
    role: str

    @abstractmethod
    def converge(
        self,
        endpoint: Endpoint,
        wanted: Settings,
        options: Options,
        arguments: Variables,
        neighbours: Neighbours,
    ) -> Outcome: ...

    def act(self, arguments: Variables, variables: Variables) -> Variables:
        name = variables["inventory_hostname"]
        if not arguments["password"]:
            raise no_password(name, self.role)
        endpoint = endpoint_of(arguments, variables)
        options = Options(
            check=self._task.check_mode,
            old_password=arguments["old_password"] or "",
            read_firmware=arguments["read_firmware"],
            timing=Timing(**seconds_of(arguments, "task", "shutdown", "boot")),
            records=Path(arguments["records"]).resolve(),
            allow=arguments["allow"],
        )
        neighbours = Neighbours(variables, self._templar.template)
        try:
            outcome = self.converge(endpoint, _settings(arguments), options, arguments, neighbours)
        except IncompleteError as error:
            return self._result(name, error.outcome) | {"failed": True, "msg": str(error)}
        return self._result(name, outcome)

    def _result(self, name: str, outcome: Outcome) -> Variables:
        result = self.changes(outcome.changes, name) | asdict(outcome)
        del result["found"]
        for remark in (
            *result.pop("notes"),
            *(f"pending until a power cycle: {line}" for line in outcome.pending),
            *(f"firmware {line}" for line in outcome.mismatches),
        ):
            self._display.warning(f"{name}: {remark}")
        return result


def checked(settings: Mapping[str, Any], kinds: Mapping[str, type]) -> Variables:
    for key, value in settings.items():
        if key not in kinds:
            raise AnsibleActionFail(f"There is no setting {quoted(key)}. {suggest(key, kinds)}")
        if not isinstance(value, kinds[key]):
            raise AnsibleActionFail(f"The setting {key} must be a {kinds[key].__name__}.")
    return dict(settings)


def _settings(arguments: Variables) -> Settings:
    try:
        address = IPv4Interface(arguments["address"]) if arguments["address"] else None
        gateway = str(IPv4Address(arguments["gateway"])) if address else ""
    except ValueError as error:
        raise AnsibleActionFail(f"The address or its gateway cannot be used: {error}") from None
    if address and IPv4Address(gateway) not in address.network:
        raise AnsibleActionFail(f"The gateway {gateway} is not in {address.network}.")
    return Settings(
        host_name=arguments["host_name"] or "",
        address=address,
        gateway=gateway,
        ntp=arguments["ntp"],
        ipmi=arguments["ipmi"],
        accounts=[_account(n, entry) for n, entry in enumerate(arguments["accounts"], 1)],
    )


def _account(number: int, entry: Any) -> Account:
    """The error shows nothing of the entry, which may hold a password."""
    is_whole = isinstance(entry, Mapping) and entry.get("name") and entry.keys() <= _ACCOUNT_KEYS
    if not is_whole or entry.get("state", "present") not in ("present", "absent"):
        raise AnsibleActionFail(
            f"Account {number} must have a name, and may have a password, a role,"
            " and the state present or absent."
        )
    password, role = str(entry.get("password") or ""), str(entry.get("role") or Account.role)
    return Account(str(entry["name"]), password, role, entry.get("state") == "absent")
