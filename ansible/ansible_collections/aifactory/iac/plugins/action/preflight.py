"""Lists all that would stop a run."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ansible_collections.aifactory.iac.plugins.modules.preflight import DOCUMENTATION
from ansible_collections.aifactory.iac.plugins.plugin_utils.controller_action import (
    ControllerAction,
    Variables,
    argument_spec,
)
from ansible_collections.aifactory.iac.plugins.plugin_utils.neighbours import Neighbours
from ansible_collections.aifactory.iac.plugins.plugin_utils.run_settings import (
    AnsibleSettings,
    StackSettings,
)

from aifactory_iac.common.errors import InputError
from aifactory_iac.common.wording import first_few
from aifactory_iac.drivers.reachability import Obstacle, Service, obstacles
from aifactory_iac.intent.secrets import needed
from aifactory_iac.outputs.folder.freshness import require_fresh


class Api(NamedTuple):
    role: str
    port: int
    answers_after: str
    is_ssh: bool = False


class Finding(NamedTuple):
    cause: str
    remedy: str
    host: str = ""


_POWER = "the playbook `power` has started"
_APIS = {
    "switches": Api("switch", 8765, "ZTP has run"),
    "bmcs": Api("bmc", 443, "its OOB leaf is up and DHCP has answered"),
    "dpus": Api("dpu", 443, f"{_POWER} its server"),
    "dpu_arms": Api("dpu_arm", 22, "the playbook `dpus` has run", is_ssh=True),
    "nvlink_switches": Api("nvlink", 443, f"{_POWER} it"),
}
_OBSTACLES = {
    Obstacle.NO_ANSWER: ("No answer", "Check the cable. A new one answers once {after}."),
    Obstacle.PORT_CLOSED: ("The port is closed", "A new one opens it once {after}."),
    Obstacle.UNTRUSTED: (
        "The certificate is not trusted",
        "Name its authority's file, or set `{tls}` to `pin-new`, to trust it on first use.",
    ),
    Obstacle.NO_PIN: ("There is no pin", "Put it in {pins}, or set `{tls}` to `pin-new`."),
    Obstacle.OTHER_PIN: (
        "The certificate does not match the pin",
        "If the device was replaced, delete its file in {pins}.",
    ),
    Obstacle.UNREADABLE_CERTIFICATE: (
        "The pin or the authority's file cannot be read",
        "It must be a PEM file.",
    ),
}
_MOST_HOSTS_SHOWN = 4


class ActionModule(ControllerAction):
    spec = argument_spec(DOCUMENTATION)

    def act(self, arguments: Variables, variables: Variables) -> Variables:
        hosts = Neighbours(variables, self._templar.template)
        stack = arguments["stack"]
        site = _Site(hosts, StackSettings.read(stack) if stack else AnsibleSettings(hosts))
        found: dict[tuple[str, str], list[str]] = defaultdict(list)
        for cause, remedy, host in (
            *site.output(),
            *site.secrets(),
            *site.partitions(),
            *site.devices(arguments["seconds"]),
            *site.servers(),
        ):
            found[cause, remedy] += [host] if host else []
        findings = [{"cause": c, "remedy": r, "hosts": own} for (c, r), own in found.items()]
        lines = (_line(cause, remedy, own) for (cause, remedy), own in found.items())
        report = "\n".join(["These stand in the way:", *lines])
        verdict = report if found else "Nothing is missing, and all that was asked answers."
        return {"changed": False, "failed": bool(found), "findings": findings, "msg": verdict}


def _line(cause: str, remedy: str, hosts: list[str]) -> str:
    return f"- {cause}{': ' if hosts else ''}{first_few(hosts, _MOST_HOSTS_SHOWN)}. {remedy}"


class _Site:
    def __init__(self, hosts: Neighbours, settings: AnsibleSettings | StackSettings) -> None:
        self._hosts, self._settings, self._variables = hosts, settings, hosts.variables
        self._elsewhere = self._variables.get("aifactory_managed_elsewhere", ())
        chosen = set(self._variables["ansible_play_hosts_all"])
        self._groups = {
            group: members
            for group, names in self._variables["groups"].items()
            if (members := [name for name in names if name in chosen])
        }

    def output(self) -> Iterator[Finding]:
        out, file = (
            self._hosts.template(self._variables.get(f"aifactory_{key}"))
            for key in ("generated", "site_file")
        )
        try:
            fingerprint = str(self._variables["aifactory_fingerprint"])
            require_fresh(Path(out).resolve(), fingerprint, Path(file) if file else None)
        except InputError as error:
            yield Finding(error.cause, error.remedy)

    def secrets(self) -> Iterator[Finding]:
        named = self._variables.get("aifactory_switch_secrets", ())
        for secret in needed(self._groups, self._elsewhere, named):
            users = {name for group in secret.groups for name in self._groups.get(group, ())}
            lacking = sorted(name for name in users if not self._settings.has(name, secret))
            if lacking and not secret.is_optional:
                cause = f"`{self._settings.name_of(secret)}` has no value"
                for name in [""] if len(lacking) == len(users) else lacking:
                    yield Finding(cause, f"It is the {secret.about.removeprefix('The ')}", name)

    def partitions(self) -> Iterator[Finding]:
        for name in (
            () if "nodes" in self._elsewhere else self._groups.get("partition_managers", ())
        ):
            duty = self._hosts.variable(name, "aifactory_subnet_manager")
            if not duty["members_known"]:
                cause = f"The tenants' partitions on {duty['fabric']} name placeholder GUIDs"
                remedy = "Name the output of `ibnetdiscover` under `infiniband.discovered`."
                yield Finding(cause, remedy)

    def devices(self, seconds: float) -> Iterator[Finding]:
        asked = [
            (api, self._service(name, api))
            for group, api in _APIS.items()
            if group == "switches" or "bmcs" not in self._elsewhere
            for name in self._groups.get(group, ())
        ]
        met = obstacles([service for _, service in asked], seconds)
        for (api, service), obstacle in zip(asked, met, strict=True):
            if obstacle:
                cause, remedy = _OBSTACLES[obstacle]
                tls = self._settings.tls_setting(api.role)
                pins = service.trust and service.trust.pins
                remedy = remedy.format(after=api.answers_after, tls=tls, pins=pins)
                yield Finding(cause, remedy, service.device)

    def servers(self) -> Iterator[Finding]:
        groups = () if "nodes" in self._elsewhere else ("nodes", "support", "ufm")
        for name in (name for group in groups for name in self._groups.get(group, ())):
            result = self._hosts.variable(name, "preflight_server", {})
            if result.get("unreachable"):
                remedy = f"A new one answers once {_POWER} it. Else try `ansible HOST -m ping`."
                yield Finding("No login by SSH", remedy, name)
            elif "stdout_lines" not in result or result.get("rc"):
                remedy = "It needs Python and sudo. If sudo asks for a password, give it with -K."
                yield Finding("Ansible cannot work as root", remedy, name)
            else:
                for line in result["stdout_lines"]:
                    program, _, source = line.partition(" ")
                    yield Finding(f"`{program}` is not installed", f"It comes with {source}.", name)

    def _service(self, name: str, api: Api) -> Service:
        own = self._variables["hostvars"][name]
        host = str(own.get("ansible_host", name))
        if api.is_ssh:
            return Service(name, (host, int(own.get("ansible_port", api.port))), None)
        port = int(self._hosts.variable(name, f"{api.role}_port", api.port))
        return Service(name, (host, port), self._settings.trust(name, api.role))
