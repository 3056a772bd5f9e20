"""The command that prints a switch's password."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

import aifactory_iac
from aifactory_iac.cli.common import progress_bar
from aifactory_iac.common.errors import InputError
from aifactory_iac.common.passwords import (
    first_password,
    new_site_secret,
    own_password,
    tray_password,
)
from aifactory_iac.common.snippets import Identity
from aifactory_iac.plan import Role

app = typer.Typer()


@app.command()
def password(
    site: Annotated[Path | None, typer.Argument(metavar="SITE", help="The site file.")] = None,
    switch: Annotated[
        str | None,
        typer.Argument(metavar="SWITCH", help="An Ethernet switch or an NVLink switch tray."),
    ] = None,
    first: Annotated[
        bool,
        typer.Option(
            "--first", help="Print the site's first password, for a switch without its own."
        ),
    ] = False,
    new_secret: Annotated[
        bool, typer.Option("--new-secret", help="Print a new random secret for a site.")
    ] = False,
) -> None:
    """Print the password of a switch's account `cumulus`, or of an NVLink switch tray's `admin`.

    The secret is read from AIFACTORY_SWITCH_PASSWORD or AIFACTORY_NVLINK_PASSWORD, or asked for.
    """
    if new_secret and not (site or first):
        typer.echo(new_site_secret())
    elif first and not (switch or new_secret):
        typer.echo(first_password(_secret()))
    elif site and switch and not (first or new_secret):
        typer.echo(_password_of(site, switch))
    else:
        remedy = "Give a site file and a switch, or `--first`, or `--new-secret`."
        raise InputError("it is not clear which password to print", remedy)


def _password_of(site: Path, name: str) -> str:
    from aifactory_iac.review.lookup import device_called

    with progress_bar() as phase:
        plan = aifactory_iac.plan_site(aifactory_iac.load_site(site), progress=phase(0, 1))
    if (device := device_called(plan, name)).role is Role.NVLINK_SWITCH:
        return tray_password(_secret("AIFACTORY_NVLINK_PASSWORD"), device.id)
    if device not in plan.ethernet_switches:
        remedy = "Only those and NVLink switch trays have derived passwords."
        raise InputError(f"{device.name} is not an Ethernet switch", remedy)
    return own_password(_secret(), Identity(plan.slug, device.id).label)


def _secret(variable: str = "AIFACTORY_SWITCH_PASSWORD") -> str:
    if secret := os.getenv(variable):
        return secret
    if not sys.stdin.isatty():
        raise InputError("the site's secret was not given", f"Set {variable}.")
    return str(typer.prompt("The site's secret", hide_input=True, err=True))
