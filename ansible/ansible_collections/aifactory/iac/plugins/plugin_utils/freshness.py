"""Whether the output folder is up to date: asked at once, or while a task does other work."""

import gc
import multiprocessing
from contextlib import suppress
from multiprocessing.connection import wait
from pathlib import Path
from typing import Any

from ansible_collections.aifactory.iac.plugins.plugin_utils.controller_action import Variables


def compare_with_site_file(generated: str, variables: Variables, templar: Any) -> bool:
    """Raises `InputError` if it is out of date. False if there is no site file to compare."""
    # Pulumi plans the site on every run, and gives the roles no fingerprint.
    if not (generated and (fingerprint := variables.get("aifactory_fingerprint"))):
        return True
    # This process ends with the task, and what it loads has no garbage.
    gc.disable()
    from aifactory_iac.outputs.folder.freshness import require_fresh

    named = variables.get("aifactory_site_file")
    file = Path(templar.template(named)) if named else None
    return require_fresh(Path(generated).resolve(), str(fingerprint), file)


class FreshnessCheck:
    """In a process of its own, which later forks may wait for too. It reports no cause."""

    def __init__(self, generated: str, variables: Variables, templar: Any) -> None:
        forking = multiprocessing.get_context("fork")
        self._passed, self._compared = forking.RawValue("b"), forking.RawValue("b")

        def check() -> None:
            with suppress(Exception):
                self._compared.value = compare_with_site_file(generated, variables, templar)
                self._passed.value = True

        self._process = forking.Process(target=check)
        self._process.start()

    def passes(self) -> bool:
        wait([self._process.sentinel])
        return bool(self._passed.value)

    def has_nothing_to_say(self) -> bool:
        self._process.join()
        return bool(self._compared.value)
