"""Compares all switches of a play in one task, since Ansible forks for each host of each task."""

import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleError
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator
from ansible.template import is_trusted_as_template
from ansible_collections.aifactory.iac.plugins.action import nvue_config
from ansible_collections.aifactory.iac.plugins.modules.nvue_survey import DOCUMENTATION
from ansible_collections.aifactory.iac.plugins.plugin_utils import recap
from ansible_collections.aifactory.iac.plugins.plugin_utils.all_hosts import (
    PlayVariables,
    compile_templates_once,
    hosts_that_pass,
)
from ansible_collections.aifactory.iac.plugins.plugin_utils.controller_action import (
    Variables,
    argument_spec,
)
from ansible_collections.aifactory.iac.plugins.plugin_utils.freshness import FreshnessCheck
from ansible_collections.aifactory.iac.plugins.plugin_utils.task_folder import folder_of

from aifactory_iac.common.errors import AifactoryError


class ActionModule(nvue_config.ActionModule):
    spec = argument_spec(DOCUMENTATION)

    def act(self, arguments: Variables, variables: Variables) -> Variables:
        fresh = FreshnessCheck(arguments["generated"], variables, self._templar)
        folder = folder_of(self._task)
        folder.mkdir(exist_ok=True)
        play = PlayVariables(self._task, variables, self._play_context.password)

        def test_of(name: str) -> Callable[[], bool] | None:
            # The same task may have run before, in a loop.
            (folder / name).unlink(missing_ok=True)
            # The host's own tasks will say what is wrong with its variables, and fail alone.
            with suppress(Exception):
                if compare := self._comparison(arguments, play.of(name)):
                    return lambda: fresh.passes() and _matches(compare, folder / name)
            # So that the progress does not wait for it.
            (folder / name).touch()
            return None

        compile_templates_once()
        names = variables["ansible_play_batch"]
        matching = hosts_that_pass(test_of, names, variables["ansible_forks"])
        found = {"matching": matching, "folder": str(folder), "in_recap": bool(recap.stats)}
        return {"changed": False, **found, "is_fresh": fresh.has_nothing_to_say()}

    def _comparison(self, arguments: Variables, own: Variables) -> Callable[[], Variables] | None:
        templar = self._templar.copy_with_new_env(available_variables=own)
        if arguments["unless"] in own or not all(
            map(templar.evaluate_conditional, self._task.when)
        ):
            return None
        settings = {key: templar.template(own[key]) for key in arguments["variables"] if key in own}
        _valid(arguments["variables"], settings)
        # So that no lookup runs twice.
        templar.available_variables = own | settings
        # Most options only name a setting, and even that would cost a pass over all variables.
        named = {f"{{{{ {key} }}}}": value for key, value in settings.items()}
        given = own[arguments["arguments"]] | {"witnesses": own.get("aifactory_witnesses", [])}
        options = {
            key: named[value]
            if is_trusted_as_template(value) and value in named
            else templar.template(value)
            for key, value in given.items()
        }
        options = _valid(nvue_config.ActionModule.spec, options | {"snapshot": True})
        return self.prepared(options, own, check=True)


def _valid(spec: Variables, given: Variables) -> Variables:
    """The validator copies what it is given, which is slow with Ansible's tags on each value."""
    result: Any = ArgumentSpecValidator(spec).validate(json.loads(json.dumps(given)))
    if result.error_messages:
        raise AnsibleError(result.errors.msg)
    return dict(result.validated_parameters)


def _matches(compare: Callable[[], Variables], file: Path) -> bool:
    try:
        result = compare()
    except AifactoryError as error:
        result = {"failed": True, "msg": str(error)}
    file.write_text(json.dumps(result))
    return not (result.get("failed") or result["commands"])
