"""For a task that runs once, and does the work of every host in its play."""

import gc
import multiprocessing
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import jinja2
from ansible import constants, context
from ansible.errors import AnsibleError
from ansible_collections.aifactory.iac.plugins.plugin_utils.controller_action import Variables

_OF_THE_PLAY = (
    *("ansible_play_batch", "ansible_play_hosts", "ansible_play_hosts_all"),
    "ansible_search_path",
)
_OBJECTS_BETWEEN_COLLECTIONS = 1_000_000
_PASSWORD_OPTIONS = ("ask_pass", "connection_password_file")
_USERS, _PASSWORDS = (constants.MAGIC_VARIABLE_MAPPING[key] for key in ("remote_user", "password"))


@dataclass(frozen=True, repr=False)
class PlayVariables:
    """What the task would see on a host.

    `hostvars` lacks a play's variables, a role's, and the login from the command line.
    """

    task: Any
    first: Variables
    """Those of the host that the task runs on."""
    password: str | None
    """The one that Ansible would log in to that host with."""

    def of(self, name: str) -> Variables:
        own = self._declared(name) | {key: self.first[key] for key in _OF_THE_PLAY}
        user = next((own[key] for key in _USERS if key in own), self.task.remote_user)
        password = next((own[key] for key in _PASSWORDS if key in own), None)
        if password is None and any(map(context.CLIARGS.get, _PASSWORD_OPTIONS)):
            password = self._typed_password()
        login = {"ansible_user": user, "ansible_password": password}
        return {key: value for key, value in login.items() if value is not None} | own

    def _declared(self, name: str) -> Variables:
        manager, play = self.task.get_variable_manager(), self.task.get_play()
        host = manager._inventory.get_host(name)
        # Left to itself, it would list all hosts of the play anew for each one.
        found: Variables = manager.get_vars(play, host, self.task, _hosts=[name], _hosts_all=[name])
        return found

    def _typed_password(self) -> str | None:
        name = self.first["inventory_hostname"]
        if self._declared(name).keys() & _PASSWORDS:
            raise AnsibleError(f"The password of {name} hides the one from the command line.")
        return self.password


def compile_templates_once() -> None:
    """Ansible compiles a template anew at each use. This ends with the task's own process."""
    compile_anew: Any = jinja2.Environment.compile
    known: dict[object, object] = {}

    def compile_once(environment: jinja2.Environment, source: Any, *rest: Any, **more: Any) -> Any:
        # What a backslash means depends on where Ansible found the template.
        if rest or more or not isinstance(source, str) or "\\" in source:
            return compile_anew(environment, source, *rest, **more)
        if (key := (environment.lexer, source)) not in known:
            known[key] = compile_anew(environment, source)
        return known[key]

    jinja2.Environment.compile = compile_once  # type: ignore[assignment, method-assign]


def hosts_that_pass(
    test_of: Callable[[str], Callable[[], bool] | None], names: Sequence[str], at_once: int
) -> list[str]:
    """On a process for each core. A host with no test, or whose test breaks, does not pass.

    `test_of` may read Ansible's variables. The test itself may not, since it runs in a thread.
    """
    forking = multiprocessing.get_context("fork")
    has_passed = forking.RawArray("b", len(names))
    parts = min(os.cpu_count() or 1, at_once, len(names))

    def run(number: int, test: Callable[[], bool]) -> None:
        has_passed[number] = test()

    def work(part: int) -> None:
        with ThreadPoolExecutor(len(range(part, at_once, parts))) as threads:
            for number in range(part, len(names), parts):
                if test := test_of(names[number]):
                    threads.submit(run, number, test)

    # A config is thousands of small dicts, and none of them is garbage.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    others = [forking.Process(target=work, args=[part]) for part in range(1, parts)]
    for process in others:
        process.start()
    work(0)
    for process in others:
        process.join()
    return [name for name, verdict in zip(names, has_passed, strict=True) if verdict]
