"""The `aifactory` command."""

import gc
import sys

from aifactory_iac.checks import BrokenPlanError
from aifactory_iac.cli.commands import app
from aifactory_iac.errors import InputError

EXIT_FINDING = 1
EXIT_BAD_INPUT = 2


def main() -> None:
    # A plan is millions of records with no cycles; collecting them only costs time.
    gc.disable()
    try:
        app(prog_name="aifactory")
    except (InputError, BrokenPlanError) as error:
        print(error, file=sys.stderr)
        sys.exit(EXIT_BAD_INPUT if isinstance(error, InputError) else EXIT_FINDING)
