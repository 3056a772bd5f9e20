"""The command that prints a switch's password."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

import aifactory_iac
from aifactory_iac.errors import InputError
from aifactory_iac.nvue_identity import Identity
from aifactory_iac.switch_passwords import first_password, new_site_secret, own_password

app = typer.Typer()

_VARIABLE = "AIFACTORY_SWITCH_PASSWORD"


@app.command()
def password(
    site: Annotated[Path | None, typer.Argument(metavar="[SITE]", help="The site file.")] = None,
    switch: Annotated[
        str | None, typer.Argument(metavar="[SWITCH]", help="An Ethernet switch.")
    ] = None,
    first: Annotated[
        bool, typer.Option("--first", help="Print the password that ZTP sets on every switch.")
    ] = False,
    new_secret: Annotated[
        bool, typer.Option("--new-secret", help="Print a new random secret for a site.")
    ] = False,
) -> None:
    """Print the password of a switch's account `cumulus`.

    The site's secret is read from AIFACTORY_SWITCH_PASSWORD, or else asked for.
    """
    if new_secret and not (site or first):
        typer.echo(new_site_secret())
    elif first and not (switch or new_secret):
        typer.echo(first_password(_secret()))
    elif site and switch and not (first or new_secret):
        identity = _identity(site, switch)
        typer.echo(own_password(_secret(), identity.label))
    else:
        remedy = "Give a site file and a switch, or `--first`, or `--new-secret`."
        raise InputError("it is not clear which password to print", remedy)


def _identity(site: Path, name: str) -> Identity:
    from aifactory_iac.review.lookup import device_called

    plan = aifactory_iac.plan_site(aifactory_iac.load_site(site))
    if (device := device_called(plan, name)) not in plan.ethernet_switches:
        remedy = "Only those have derived passwords."
        raise InputError(f"{device.name} is not an Ethernet switch", remedy)
    return Identity(plan.blueprint.slug, device.id)


def _secret() -> str:
    if secret := os.getenv(_VARIABLE):
        return secret
    if not sys.stdin.isatty():
        raise InputError("the site's secret was not given", f"Set {_VARIABLE}.")
    return str(typer.prompt("The site's secret", hide_input=True, err=True))
