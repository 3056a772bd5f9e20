"""To be written."""

from collections.abc import Iterator

from aifactory_iac.emit.folder import File
from aifactory_iac.plan import Plan


def files(plan: Plan) -> Iterator[File]:
    yield from ()
