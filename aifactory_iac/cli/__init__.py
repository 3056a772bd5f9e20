"""The `aifactory` command."""

import atexit
import gc
import os
import sys

from aifactory_iac.common.errors import BrokenPlanError, InputError

EXIT_FINDING = 1
EXIT_BAD_INPUT = 2


def main() -> None:
    # A plan is millions of records with no cycles: collecting, now or at exit, only costs time.
    gc.disable()
    atexit.register(gc.freeze)
    # Looking for pydantic's plugins reads the metadata of every installed package.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    from aifactory_iac.cli.app import app

    try:
        app(prog_name="aifactory")
    except (InputError, BrokenPlanError) as error:
        print(error, file=sys.stderr)
        sys.exit(EXIT_BAD_INPUT if isinstance(error, InputError) else EXIT_FINDING)
