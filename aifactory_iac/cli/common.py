"""What the commands share. Results go to stdout, and messages to stderr."""

from pathlib import Path
from typing import Annotated

import typer

from aifactory_iac.errors import printable

SiteFile = Annotated[Path, typer.Argument(metavar="SITE", help="The site file.", readable=False)]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]


def say(message: str) -> None:
    typer.echo(printable(message), err=True)
