"""What the actions that run on the control node have in common."""

import gc
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import yaml
from ansible.errors import AnsibleActionFail
from ansible.plugins.action import ActionBase
from ansible_collections.aifactory.iac.plugins.doc_fragments.connection import ModuleDocFragment

from aifactory_iac.common.errors import AifactoryError, DeviceError
from aifactory_iac.common.snippets import Identity
from aifactory_iac.drivers.endpoint import Endpoint
from aifactory_iac.drivers.tls import Mode, Trust

Variables = dict[str, Any]

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_SPECIFYING = ("type", "elements", "required", "default", "choices")
_UNORDERED = ("free", "host_pinned")


def argument_spec(documentation: str) -> Variables:
    """From a module's page, so that the two cannot differ."""
    page = yaml.load(documentation, _LOADER)
    options = page["options"]
    for fragment in page.get("extends_documentation_fragment", ()):
        shared = getattr(ModuleDocFragment, fragment.rpartition(".")[2].upper())
        options = yaml.load(shared, _LOADER)["options"] | options
    return {
        name: {key: option[key] for key in _SPECIFYING if key in option}
        | {"no_log": name.endswith("password")}
        for name, option in options.items()
    }


def trust_of(mode: str, ca_file: Path | None, pins: Path, variables: Variables) -> Trust:
    hosts, site = variables["hostvars"], str(variables.get("aifactory_site", "")).lower()
    return Trust(Mode(mode), ca_file, pins, lambda name: hosts[name].get("aifactory_id"), site)


def endpoint_of(arguments: Variables, variables: Variables) -> Endpoint:
    ca_file = Path(arguments["ca_file"]) if arguments["ca_file"] else None
    return Endpoint(
        variables["inventory_hostname"],
        **{key: arguments[key] for key in ("host", "port", "username", "password")},
        trust=trust_of(arguments["tls"], ca_file, Path(arguments["pins"]).resolve(), variables),
        timeout=arguments["request_seconds"],
        identities=identities_of(variables),
    )


def switch_endpoint(arguments: Variables, variables: Variables) -> Endpoint:
    return replace(
        endpoint_of(arguments, variables),
        old_password=arguments["old_password"] or "",
        reattempt_seconds=arguments["reattempt_seconds"],
    )


def no_password(name: str, role: str) -> DeviceError:
    remedy = f"Set `{role}_password` from a vault, or AIFACTORY_{role.upper()}_PASSWORD."
    return DeviceError(name, f"no password was given for {name}", remedy)


def identities_of(host: Variables) -> tuple[str, ...]:
    site, device = host.get("aifactory_slug"), host.get("aifactory_id")
    return (Identity(str(site), str(device)).label,) if site and device else ()


def seconds_of(arguments: Variables, *steps: str) -> Variables:
    return {step: arguments[f"{step}_seconds"] for step in steps}


class ControllerAction(ActionBase):
    _requires_connection = False
    spec: Variables

    @abstractmethod
    def act(self, arguments: Variables, variables: Variables) -> Variables: ...

    def run(self, tmp: str | None = None, task_vars: Variables | None = None) -> Variables:
        # This is a fork. To look for garbage in all that it has inherited would copy it.
        gc.freeze()
        super().run(tmp, task_vars)
        _, arguments = self.validate_argument_spec(self.spec)
        try:
            return self.act(arguments, task_vars or {})
        except AifactoryError as error:
            return {"failed": True, "msg": str(error)}

    def changes(self, lines: Sequence[str], heading: str = "") -> Variables:
        """The part of a result that says whether it changed, and with `--diff` what."""
        text = "\n".join([f"# {heading}", *lines] if heading else lines)
        diff = {"diff": {"prepared": text}} if lines and self._task.diff else {}
        return {"changed": bool(lines), **diff}

    def require_order(self, turns: str) -> None:
        if (strategy := self._task.get_play().strategy).endswith(_UNORDERED):
            raise AnsibleActionFail(f"The strategy {strategy} cannot keep to {turns}. Use linear.")
