"""Makes `aifactory.iac.summary` the stdout callback of these playbooks, unless one is chosen.

A callback in `plugins/` loads only if a setting names it, and a last play would not run once all
hosts have failed. A plugin beside a playbook needs no setting, and is found before a built-in one
of its name. Other callbacks build on `default`, AWX's among them, so they get Ansible's own.
"""

import sys
from importlib.machinery import SourceFileLoader
from pathlib import Path

from ansible import constants, context
from ansible.plugins import callback

_PLAYBOOKS = Path(__file__).resolve().parents[1]


def _is_wanted() -> bool:
    _, origin = constants.config.get_config_value_and_origin("DEFAULT_STDOUT_CALLBACK")
    # A user's playbook that imports one of ours has tasks of its own to show.
    are_ours = all(
        name.startswith("aifactory.iac.") or Path(name).resolve().parent == _PLAYBOOKS
        for name in context.CLIARGS.get("args") or [""]
    )
    return origin == "default" and are_ours and not context.CLIARGS.get("verbosity")


if _is_wanted():
    from ansible_collections.aifactory.iac.plugins.callback import summary

    DOCUMENTATION, CallbackModule = summary.DOCUMENTATION, summary.CallbackModule
else:
    # This file has the module name of Ansible's own, so an import would only find this one again.
    _own = Path(callback.__file__).with_name("default.py")
    SourceFileLoader(__name__, str(_own)).exec_module(sys.modules[__name__])
