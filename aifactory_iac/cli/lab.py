"""The `lab` commands."""

import json
import shlex
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import aifactory_iac
from aifactory_iac.cli import printing
from aifactory_iac.cli.common import AsJson, SiteFile, say
from aifactory_iac.common.errors import InputError, quoted, suggest
from aifactory_iac.common.trees import Tree
from aifactory_iac.common.wording import counted
from aifactory_iac.plan import Network

if TYPE_CHECKING:
    from aifactory_iac.lab.folder import LabFolder

app = typer.Typer(help="Try a site on this machine, without hardware.", no_args_is_help=True)

Thing = Annotated[
    str,
    typer.Argument(
        metavar="DEVICE[:PORT]", help="A switch or one cable of it, a BMC, or an NVLink tray."
    ),
]
SwitchPort = Annotated[str, typer.Argument(metavar="SWITCH:PORT", help="A port with a cable.")]


@app.command()
def up(
    site: SiteFile,
    dataplane: Annotated[
        bool, typer.Option("--dataplane", help="Route real packets with FRR. Needs root.")
    ] = False,
    network: Annotated[
        list[Network] | None,
        typer.Option(help="With --dataplane, route only this network. Repeatable."),
    ] = None,
    mockup: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KIND=PATH",
            help="Serve a captured Redfish tree for each node, support, nvlink-switch or dpu."
            " Repeatable.",
        ),
    ] = None,
) -> None:
    """Build the site, and serve its switches, BMCs and DPUs, factory-new, on loopback."""
    from aifactory_iac.lab import control

    if network and not dataplane:
        raise InputError("`--network` chooses a part of the data plane", "Add `--dataplane`.")
    mockups = dict(map(_mockup, mockup or ()))
    plan = aifactory_iac.plan_site(aifactory_iac.load_site(site))
    with _folder(site) as folder:
        control.check_size(plan)
        aifactory_iac.build(plan, site.parent / "generated")
        control.start(folder, (network or list(Network)) if dataplane else [], mockups)
    say(f"The lab is up, with {counted(len(plan.ethernet_switches), 'switch')}. Configure them:")
    inventory = shlex.quote(str(folder.path / "inventory"))
    say(f"  ansible-playbook -i {inventory} aifactory.iac.switches")
    say("Then try aifactory.iac.bmcs, aifactory.iac.power and aifactory.iac.dpus.")


@app.command()
def status(site: SiteFile, as_json: AsJson = False) -> None:
    """Show each device's state, and the BGP sessions; exit 1 if no lab is running."""
    with _folder(site) as folder:
        answer: Tree = (
            {"running": True, **_ask(site, "status")} if folder.process() else {"running": False}
        )
    if as_json:
        typer.echo(json.dumps(answer, indent=2))
    elif answer["running"]:
        typer.echo(printing.lab_text(answer))
        typer.echo("\n".join(_remarks(answer)))
    if not answer["running"]:
        say(f"No lab is running for {site}.")
        raise typer.Exit(1)


@app.command()
def down(site: SiteFile) -> None:
    """Stop the lab, and remove all that it made."""
    from aifactory_iac.lab import control

    with _folder(site) as folder:
        say("The lab is down." if control.stop(folder) else f"No lab is running for {site}.")


@app.command()
def fail(site: SiteFile, thing: Thing) -> None:
    """Cut a device's power, pull a cable, or with DEVICE:image make its upgrades fail."""
    _ask(site, "fail", thing)


@app.command()
def mend(site: SiteFile, thing: Thing) -> None:
    """Undo `fail`. A switch boots with the config that it saved."""
    _ask(site, "mend", thing)


@app.command()
def replace(
    site: SiteFile,
    name: Annotated[str, typer.Argument(metavar="NAME", help="A switch, a server or a tray.")],
) -> None:
    """Swap a device for a factory-new one. Its certificate no longer matches the pin."""
    _ask(site, "replace", name)


@app.command()
def swap(site: SiteFile, one: SwitchPort, other: SwitchPort) -> None:
    """Miswire the lab: exchange the plugs in two ports. Doing it again undoes it."""
    _ask(site, "swap", one, other)


@app.command("exec", context_settings={"allow_interspersed_args": False})
def execute(
    site: SiteFile,
    device: Annotated[str, typer.Argument(metavar="DEVICE", help="Its name in the inventory.")],
    command: Annotated[
        list[str], typer.Argument(metavar="COMMAND", help="The command and its arguments.")
    ],
) -> None:
    """Run a command on a device of the data plane, and print its output when it ends."""
    result = _ask(site, "exec", device, *(command[command[0] == "--" :] or ["true"]))
    typer.echo(result["output"], nl=False)
    raise typer.Exit(result["code"])


def follow_build(site: Path) -> None:
    """Give a running lab's inventory the variables of this build. No cable is moved."""
    from aifactory_iac.lab.folder import LabFolder

    # A folder of that name may be the user's own, or another user's lab.
    try:
        is_running = LabFolder(site).process()
    except (InputError, OSError, UnicodeError):
        return
    if is_running and _ask(site, "built")["cables_differ"]:
        say("The lab keeps its devices and cables until `aifactory lab up`.")


def _remarks(status: Tree) -> Iterator[str]:
    switches = status["switches"]
    releases = Counter(switch["release"] for switch in switches.values())
    for release, count in sorted(releases.items()):
        yield f"Cumulus Linux {release}: {counted(count, 'switch')}"
    yield from (f"Drained: {name}" for name, switch in switches.items() if switch["drained"])
    yield from (f"Miswired: {' to '.join(ends)}" for ends in status["miswired"])


def _mockup(choice: str) -> tuple[str, Path]:
    from aifactory_iac.lab.controllers import KINDS

    kind, _, path = choice.partition("=")
    if not path:
        raise InputError(f"`--mockup` cannot use {quoted(choice)}", "Write KIND=PATH.")
    if kind not in KINDS:
        raise InputError(f"there is no kind of device {quoted(kind)}", suggest(kind, KINDS))
    return kind, Path(path).absolute()


def _ask(site: Path, *order: str) -> Tree:
    from aifactory_iac.lab import control

    with _folder(site) as folder:
        return control.ask(folder, *order)


@contextmanager
def _folder(site: Path) -> Iterator["LabFolder"]:
    from aifactory_iac.lab.folder import LabFolder

    folder = LabFolder(site)
    try:
        yield folder
    except OSError as error:
        remedy = "A lab belongs to the user who started it, and needs room beside the site file."
        raise InputError(str(error.strerror), remedy, file=folder.path) from None
