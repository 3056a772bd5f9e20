"""The secrets and the TLS settings that a run would have, under either engine."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from ansible.errors import AnsibleError
from ansible_collections.aifactory.iac.plugins.plugin_utils.controller_action import Variables
from ansible_collections.aifactory.iac.plugins.plugin_utils.neighbours import Neighbours

from aifactory_iac.common.errors import InputError, quoted, suggest
from aifactory_iac.drivers.tls import Mode, Trust
from aifactory_iac.intent.secrets import Secret


@dataclass(frozen=True)
class AnsibleSettings:
    hosts: Neighbours

    def has(self, host: str, secret: Secret) -> bool:
        mapping, _, name = secret.variable.rpartition(".")
        # As in the roles, a variable that is set hides the environment's, even if it is empty.
        fallback = os.getenv(secret.environment)
        try:
            if mapping:
                return bool(dict(self.hosts.variable(host, mapping) or {}).get(name) or fallback)
            if name == "switch_password":
                fallback = self.hosts.variable(host, "ansible_password", fallback)
            return bool(self.hosts.variable(host, name, fallback))
        except (AnsibleError, TypeError, ValueError):
            return False

    def trust(self, host: str, role: str) -> Trust:
        mode, ca_file, pins = (
            self.hosts.variable(host, f"{role}_{key}") for key in ("tls", "ca_file", "pins")
        )
        generated = self.hosts.variable(host, "aifactory_generated")
        return _trust(mode, ca_file, pins or f"{generated}/../pins")

    def name_of(self, secret: Secret) -> str:
        return secret.variable

    def tls_setting(self, role: str) -> str:
        return f"{role}_tls"


@dataclass(frozen=True, repr=False)
class StackSettings:
    values: Variables

    @classmethod
    def read(cls, stack: str) -> Self:
        command = ["pulumi", "config", "--json", "--show-secrets", f"--stack={stack}"]
        remedy = "Run the playbook in the project's folder, with the stack's passphrase set."
        try:
            done = subprocess.run(
                [*command, "--non-interactive"], capture_output=True, text=True, check=False
            )
        except OSError as error:
            raise InputError(f"cannot run pulumi: {error.strerror}", "Put it on PATH.") from None
        if done.returncode:
            raise InputError(f"cannot read the stack: {done.stderr.strip()}", remedy)
        values = {key: entry.get("value") for key, entry in json.loads(done.stdout).items()}
        try:
            secrets = dict(json.loads(values.get("aifactory:secrets") or "{}"))
        except (TypeError, ValueError):
            raise InputError("`aifactory:secrets` is no JSON object", "Set it anew.") from None
        return cls(values | {f"aifactory:secrets.{name}": own for name, own in secrets.items()})

    def has(self, host: str, secret: Secret) -> bool:
        return bool(self.values.get(secret.stack_setting) or os.getenv(secret.environment))

    def trust(self, host: str, role: str) -> Trust:
        mode, ca_file, pins = (self.values.get(f"aifactory:{k}") for k in ("tls", "caFile", "pins"))
        return _trust(mode, ca_file, pins or "pins")

    def name_of(self, secret: Secret) -> str:
        return secret.stack_setting

    def tls_setting(self, role: str) -> str:
        return "aifactory:tls"


def _trust(mode: str | None, ca_file: str | None, pins: str) -> Trust:
    if mode and mode not in list(Mode):
        raise InputError(f"there is no TLS mode {quoted(mode)}", suggest(mode, Mode))
    authorities = Path(ca_file).expanduser() if ca_file else None
    return Trust(Mode(mode or Mode.VERIFY), authorities, Path(pins).expanduser().resolve())
