"""`aifactory export`: the plan for NetBox, for simulators, and for Cumulus's own cable check."""

import os
import shlex
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import aifactory_iac
from aifactory_iac.cli.common import Phase, SiteFile, progress_bar, say
from aifactory_iac.common.errors import InputError, printable, quoted, suggest
from aifactory_iac.common.wording import counted
from aifactory_iac.plan import Network, Plan

if TYPE_CHECKING:
    from aifactory_iac.outputs.files import File
    from aifactory_iac.outputs.simulation import Simulation

app = typer.Typer(
    help="Export the plan to NetBox, a simulator or Cumulus's cable check.", no_args_is_help=True
)

Out = Annotated[
    Path | None,
    typer.Option(
        metavar="DIR", help="The folder to write. Default: air/ or containerlab/ beside SITE."
    ),
]
Networks = Annotated[
    list[Network] | None,
    typer.Option("--network", help="Only this network's switches. Repeatable."),
]
MostServers = Annotated[
    int | None,
    typer.Option(
        min=0, metavar="N", help="Only the first N servers of each role, group and tenant."
    ),
]

_TOKEN = "NETBOX_TOKEN"


@app.command()
def netbox(
    site: SiteFile,
    url: Annotated[str, typer.Option(envvar="NETBOX_URL", help="The URL of NetBox's home page.")],
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would change.")] = False,
    ca_file: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A PEM file with the CA of NetBox's certificate."),
    ] = None,
) -> None:
    """Sync racks, devices, cables and addresses to NetBox. The token is read from NETBOX_TOKEN."""
    from aifactory_iac.drivers.netbox import Client, NetboxError, apply, compare
    from aifactory_iac.drivers.netbox.changes import change_lines
    from aifactory_iac.outputs.netbox import records, tag_of

    if not (token := os.environ.get(_TOKEN, "").strip()):
        raise InputError(f"{_TOKEN} is not set", "Set it to an API token of NetBox.")
    try:
        with Client(url, token, ca_file) as client, progress_bar() as phase:
            plan = _checked_plan(site, phase, 0.05)
            changes = compare(client, tag_of(plan), records(plan), phase(0.05, 0.2))
            if not dry_run:
                apply(client, changes, phase(0.2, 1))
    except NetboxError as error:
        typer.echo(error, err=True)
        raise typer.Exit(1) from None
    for line in change_lines(changes):
        typer.echo(printable(line))
    if not changes:
        say("NetBox is up to date.")
    else:
        say("This was a dry run: nothing was changed." if dry_run else "NetBox now has the plan.")


@app.command()
def air(
    site: SiteFile, out: Out = None, networks: Networks = None, servers: MostServers = None
) -> None:
    """Write a topology for NVIDIA Air, with the configs."""
    from aifactory_iac.outputs.air import SERVER, SWITCH, TOPOLOGY, files

    out = out or site.parent / "air"
    done = _simulate(site, out / TOPOLOGY, networks, servers, files)
    cpus, megabytes = (
        len(done.switches) * SWITCH[what] + len(done.servers) * SERVER[what]
        for what in ("cpu", "memory")
    )
    say(f"Upload {out / TOPOLOGY} to Air. It takes {cpus:,} vCPUs and {megabytes // 1024:,} GB.")


@app.command()
def containerlab(
    site: SiteFile, out: Out = None, networks: Networks = None, servers: MostServers = None
) -> None:
    """Write a topology for containerlab, with the configs."""
    from aifactory_iac.outputs.containerlab import TOPOLOGY, files

    out = out or site.parent / "containerlab"
    _simulate(site, out / TOPOLOGY, networks, servers, files)
    say(f"Run: containerlab deploy --topo {shlex.quote(str(out / TOPOLOGY))}")


@app.command()
def dot(
    site: SiteFile,
    switch: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only this switch's cables.")
    ] = None,
) -> None:
    """Print topology.dot, for the cable check of Cumulus Linux (PTM)."""
    from aifactory_iac.outputs.ptm import topology_dot

    with progress_bar() as phase:
        plan = _checked_plan(site, phase, 1)
    if switch is not None and switch not in plan.routers:
        cause = f"the site has no Ethernet switch {quoted(switch)}"
        raise InputError(cause, suggest(switch, plan.routers))
    typer.echo(topology_dot(plan, plan.cables_of[switch] if switch else plan.cables), nl=False)


def _checked_plan(site: Path, phase: Phase, share: float) -> Plan:
    """`share` is its part of the command's time."""
    from aifactory_iac.checks.validation import require_valid

    plan = aifactory_iac.plan_site(aifactory_iac.load_site(site), progress=phase(0, share / 3))
    require_valid(plan, phase(share / 3, share))
    return plan


def _simulate(
    site: Path,
    topology: Path,
    networks: list[Network] | None,
    servers: int | None,
    files: Callable[["Simulation"], Iterable["File"]],
) -> "Simulation":
    from aifactory_iac.outputs.folder.user_files import MANIFEST
    from aifactory_iac.outputs.folder.writing import write_folder
    from aifactory_iac.outputs.simulation import Simulation

    out = topology.parent
    if (out / MANIFEST).exists() and not topology.exists():
        cause = "this folder holds other output of aifactory, which would be removed"
        raise InputError(cause, "Choose another `--out`.", file=out)
    with progress_bar() as phase:
        simulation = Simulation(_checked_plan(site, phase, 0.4), networks or (), servers)
        phase(0.4, 1)("writing files", 0)
        write_folder(out, [lambda: files(simulation)])
    say(
        f"Wrote {counted(len(simulation.switches), 'switch')},"
        f" {counted(len(simulation.servers), 'server')}"
        f" and {counted(len(simulation.cables), 'link')} to {out}."
    )
    return simulation
