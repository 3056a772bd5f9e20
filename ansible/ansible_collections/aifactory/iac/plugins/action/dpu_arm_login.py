"""Gets into a BlueField's Arm side, before Ansible's own connection can."""

import shlex
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ansible_collections.aifactory.iac.plugins.modules.dpu_arm_login import DOCUMENTATION
from ansible_collections.aifactory.iac.plugins.plugin_utils.controller_action import (
    ControllerAction,
    Variables,
    argument_spec,
    no_password,
)

from aifactory_iac.drivers.bluefield.arm_login import Login, set_password
from aifactory_iac.drivers.files import forget, host_key_file


class ActionModule(ControllerAction):
    spec = argument_spec(DOCUMENTATION)

    def act(self, arguments: Variables, variables: Variables) -> Variables:
        name = variables["inventory_hostname"]
        option: Callable[[str], Any] = self._connection.get_option
        if not (password := arguments["password"]):
            raise no_password(name, "dpu_arm")
        old_password = arguments["old_password"] or ""
        pin = host_key_file(Path(arguments["pins"]).resolve(), variables["aifactory_id"])
        if arguments["is_new"] and not self._task.check_mode:
            forget(name, pin)
        login = Login(
            *(name, option("host"), option("port"), arguments["username"]),
            known_hosts=pin,
            trust_new=arguments["trust_new"] or arguments["is_new"],
            ssh_arguments=shlex.split(f"{option('ssh_args')} {option('ssh_common_args')}"),
            secrets=(password, old_password),
        )
        wait, check = arguments["wait_seconds"], self._task.check_mode
        was_other = set_password(login, password, old_password, wait=wait, check=check)
        lines = [f"password of {login.username}"] if was_other else []
        return self.changes(lines, name) | {"known_hosts": str(pin)}
