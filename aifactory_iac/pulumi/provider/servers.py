"""Servers and clusters, which the collection's roles configure."""

import json
import re
from abc import abstractmethod
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Literal

from pydantic import Field, field_validator

from aifactory_iac.common.errors import DeviceError
from aifactory_iac.drivers.rollout.limit import HeldBackError
from aifactory_iac.pulumi.provider.config import Config, Values
from aifactory_iac.pulumi.provider.playbook_inputs import INPUTS
from aifactory_iac.pulumi.provider.playbooks import Job, Report, play
from aifactory_iac.pulumi.provider.resource import Change, LeftOutError, Resource, Seen
from aifactory_iac.pulumi.provider.run import Device, Run, digest

NODE_PLAYBOOKS = ("nodes", "gpus")
"""Those that a server gets, in order. Each chooses its own groups."""
_LAST_CHANCE_SECONDS = 10
_LOGIN_PASSWORD = re.compile(r"ansible_(\w+_)?pass(word)?")


class Played(Resource):
    variables: dict[str, str] = Field(default_factory=dict)
    """For the role, each as JSON: Pulumi would lose the order of a mapping, which files keep."""
    files: dict[str, str] = Field(default_factory=dict)
    """The generated files that the role reads, by path."""

    @field_validator("files")
    @classmethod
    def _stay_in_their_folder(cls, files: dict[str, str]) -> dict[str, str]:
        for path in map(PurePosixPath, files):
            if path.is_absolute() or ".." in path.parts or not path.name:
                raise ValueError(f"'{path}' is not a path below the output folder")
        return files

    @field_validator("variables", "hosts", "group_variables", check_fields=False)
    @classmethod
    def _are_json(cls, texts: dict[str, str]) -> dict[str, str]:
        for text in texts.values():
            json.loads(text)
        return texts

    @abstractmethod
    def _playbooks(self) -> tuple[str, ...]: ...

    @abstractmethod
    def _owner(self) -> str: ...

    def _plays(self, run: Run, is_first: bool) -> list[Values]:
        return [{"import_playbook": f"aifactory.iac.{name}"} for name in self._playbooks()]

    @abstractmethod
    def _groups(self) -> dict[str, Values]:
        """Each group's hosts, with their variables."""

    def _group_variables(self) -> Mapping[str, str]:
        """By group, as JSON."""
        return {}

    def apply(self, run: Run, before: Values | None) -> Seen:
        if parked := sorted(run.parked.intersection(self._hosts())):
            cause = f"it was left out, since {parked[0]} is between two owners"
            remedy = "The handover says what it waits for."
            raise LeftOutError(HeldBackError(self._owner(), cause, remedy))
        is_first = not before or "failure" in before
        report = self._play(run, self._plays(run, is_first), check=False)
        run.report.changed(self.label, report.changed)
        return self._seen(report)

    def observe(self, run: Run) -> Seen:
        report = self._play(run, self._plays(run, False), check=True)
        return replace(self._seen(report), drift=tuple(report.changed))

    def _seen(self, report: Report) -> Seen:
        return Seen()

    def credentials(self, config: Config) -> str:
        return digest(self._owner(), map(repr, sorted(self._secrets(config).items())))

    def _secrets(self, config: Config) -> dict[str, str]:
        """Its roles' and Ansible's own variables, those that its variables name, and the
        stack's passwords that its roles ask for."""
        texts = (*self.variables.values(), *self._group_variables().values())
        named = set(re.findall(r"\w+", " ".join(texts)))
        inputs = [INPUTS[playbook] for playbook in self._playbooks()]
        prefixes = (*(f"{own.role}_" for own in inputs), "ansible_")
        keys = {key for own in inputs for key in own.passwords}
        stacks = {key: config.password(key) for key in sorted(keys & Config.model_fields.keys())}
        return {key: password for key, password in stacks.items() if password} | {
            name: value.get_secret_value()
            for name, value in config.secrets.items()
            if (name in named or name.startswith(prefixes))
            and not (self._is_tenants() and _LOGIN_PASSWORD.fullmatch(name))
        }

    def _is_tenants(self) -> bool:
        """Whether root on its servers is somebody else."""
        return "aifactory_tenant" in self.variables

    def _hosts(self) -> set[str]:
        return {name for hosts in self._groups().values() for name in hosts}

    def _is_skipped_in_lab(self) -> bool:
        return True

    def _defaults(self, run: Run) -> Values:
        """Variables that follow from the stack's settings."""
        return {}

    def _files(self) -> dict[str, str]:
        return self.files

    def _play(self, run: Run, plays: list[Values], check: bool) -> Report:
        if run.stack.lab and self._is_skipped_in_lab():
            # It has no servers, and their planned addresses must not be dialled.
            return Report()
        children = {group: {"hosts": hosts} for group, hosts in self._groups().items()}
        for group, text in self._group_variables().items():
            children.setdefault(group, {})["vars"] = json.loads(text)
        variables = {name: json.loads(text) for name, text in self.variables.items()}
        inventory = {"vars": self._defaults(run) | variables, "children": children}
        return play(
            run,
            self._owner(),
            Job(plays, inventory, self._files(), self._secrets(run.config), check),
        )


def as_variables(*sources: Mapping[str, object]) -> dict[str, str]:
    """The last source wins."""
    return {name: json.dumps(value) for source in sources for name, value in source.items()}


class Node(Played, Device):
    """A GPU server or a support server, as the playbooks for one server set it up."""

    group: Literal["nodes", "support", "ufm"] = "nodes"
    addresses: dict[str, str] = Field(default_factory=dict)
    """By interface."""

    def apply(self, run: Run, before: Values | None) -> Seen:
        # Each server has an Ansible of its own, so the role's batches would hold none back.
        may_reboot = self.variables.get("node_allow_reboot", "false") != "false"
        turn = run.reboots.slot(self.device, alone=self.group != "nodes")
        with turn if may_reboot and self.device not in run.left_out else nullcontext():
            try:
                return super().apply(run, before)
            except DeviceError as error:
                if self.device in run.left_out or self._is_tenants():
                    raise LeftOutError(error) from None
                raise

    def changes(self, outputs: Values, config: Config) -> dict[str, Change]:
        """The update that may cycle its DPU also gives it the network that waits for that."""
        return super().changes(outputs | ({"pending": {}} if config.allow_reboot else {}), config)

    def _seen(self, report: Report) -> Seen:
        seen = Seen(warnings=tuple(report.messages))
        if "node_awaits_dpu" in report.flags:
            return replace(seen, instead={"files": None}, pending={"files": self.files})
        return seen

    def _playbooks(self) -> tuple[str, ...]:
        return NODE_PLAYBOOKS

    def _owner(self) -> str:
        return self.device

    def _plays(self, run: Run, is_first: bool) -> list[Values]:
        # If its BMC was left out, it runs already or it is not going to.
        seconds = (
            _LAST_CHANCE_SECONDS if self.device in run.left_out else int(run.config.boot_seconds)
        )
        wait = {"ansible.builtin.wait_for_connection": {"timeout": seconds}}
        boot = {"hosts": "all", "gather_facts": False, "tasks": [{"name": "Wait for SSH", **wait}]}
        return [*([boot] if is_first else []), *super()._plays(run, is_first)]

    def _groups(self) -> dict[str, Values]:
        return {self.group: {self.device: {"ansible_host": self.host}}}


def cluster_id(playbook: str, tenant_id: int) -> str:
    return f"tenant{tenant_id}-{playbook}" if tenant_id else playbook


class Cluster(Played):
    """One playbook, such as a scheduler's, on all of its servers at once."""

    playbook: str
    hosts: dict[str, str]
    """By name: its variables as JSON."""
    groups: dict[str, tuple[str, ...]]
    """The hosts of each inventory group, in order."""
    group_variables: dict[str, str] = Field(default_factory=dict)
    """By inventory group, such as a compute group's: its variables as JSON."""
    tenant_id: int = 0
    """Whose servers these are, unless they are the operator's."""

    @field_validator("playbook")
    @classmethod
    def _is_of_the_collection(cls, playbook: str) -> str:
        if playbook not in INPUTS:
            raise ValueError(f"the collection has no playbook '{playbook}' for servers")
        return playbook

    @property
    def id(self) -> str:
        return cluster_id(self.playbook, self.tenant_id)

    @property
    def label(self) -> str:
        return "-".join(filter(None, (self.site, self.id.replace("_", "-"))))

    def attempt(self, run: Run, before: Values | None) -> tuple[Values, tuple[str, ...]]:
        """What a tenant does to its own nodes must stop nobody else's update."""
        try:
            return super().attempt(run, before)
        except DeviceError as error:
            if not self.tenant_id:
                raise
            run.report.failed(self.label, error)
            return self.values() | {"failure": str(error)}, (str(error),)

    def _playbooks(self) -> tuple[str, ...]:
        return (self.playbook,)

    def _owner(self) -> str:
        return self.id

    def _is_tenants(self) -> bool:
        return bool(self.tenant_id)

    def _group_variables(self) -> Mapping[str, str]:
        return self.group_variables

    def _groups(self) -> dict[str, Values]:
        return {
            group: {name: json.loads(self.hosts.get(name, "{}")) for name in names}
            for group, names in self.groups.items()
        }
