"""The work of a build: its outputs, cut into jobs that any process may take."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import PurePosixPath
from typing import NamedTuple

from aifactory_iac.checks.validation import validate
from aifactory_iac.common.errors import quoted
from aifactory_iac.common.plugins import Plugin, PluginKind
from aifactory_iac.intent.monitoring.prometheus import moved_ssh_ports
from aifactory_iac.intent.nvue.access import has_references
from aifactory_iac.outputs.files import File
from aifactory_iac.plan import Plan
from aifactory_iac.plan.memo import SWITCH_SETTINGS

Reader = Callable[[Plan], object]


class Job(NamedTuple):
    name: str
    files: Callable[[], Iterable[File]]
    settings: Callable[[], object]
    """All that its files owe to the `SWITCH_SETTINGS`."""


# The slowest come first. Those of one row share their work, so one process takes them all.
_ROWS = (
    ("inventory", "provisioning", "monitoring"),
    ("netplan", "handover"),
    ("tables",),
    ("host-names",),
    ("infiniband", "dpus"),
    ("slurm", "kubernetes", "acceptance"),
)
# A work order compares the data behind these, or they are only views of the plan for people.
_NOT_SERVICES = ("inventory", "netplan", "switches", "tables", "report", "bill", "readme")
# The switch configs come last and in small jobs, so that all processes end together.
_SWITCH_JOBS = 64
_PLUGIN_PATH = re.compile(r"(\w[\w.+-]{0,99}/){0,8}\w[\w.+-]{0,99}", re.ASCII)


def jobs_of(plan: Plan) -> list[list[Job]]:
    """In rows. The first has all that is in no other, and goes to the process that validates.

    The report and the bill share the checks' work, and a plugin must see only a valid plan.
    """
    outputs = plan.site.find_plugins(PluginKind.OUTPUT)

    def job(name: str, plugin: Plugin, reads: Reader, *part: slice) -> Job:
        return Job(name, partial(_files, plan, [plugin], *part), partial(reads, plan))

    def whole(name: str) -> Job:
        return job(name, outputs.pop(name), _READS.get(name, _everything))

    inventory, switches = outputs.pop("inventory"), outputs.pop("switches")
    rows = [[whole(name) for name in row if name != "inventory"] for row in _ROWS]
    rows[0][:0] = (
        job("site-variables", inventory, _everything, slice(1)),
        job("pods", inventory, _releases_and_drains, slice(1, None)),
    )
    size = len(plan.ethernet_switches) // _SWITCH_JOBS + 1
    for start in range(0, len(plan.ethernet_switches), size):
        part = slice(start, start + size)
        rows.append([job(f"switches-{start // size}", switches, partial(_of_switches, part), part)])
    return [[whole(name) for name in list(outputs)], *rows]


def _everything(plan: Plan) -> object:
    return [getattr(plan.site, section) for section in SWITCH_SETTINGS]


def _releases_and_drains(plan: Plan) -> object:
    return plan.site.releases, plan.site.maintenance


def _of_switches(part: slice, plan: Plan) -> object:
    site, names = plan.site, {switch.name.lower() for switch in plan.ethernet_switches[part]}
    single = (*site.nvue.switches.items(), *site.releases.switches.items())
    return (
        (has_references(site), site.nvue.roles, site.releases.roles),
        [(name, own) for name, own in single if name.lower() in names],
        [name for name in site.maintenance if name.lower() in names],
    )


def _of_readme(plan: Plan) -> object:
    """Who reaches whom is read from the configs."""
    return plan.warnings, _everything(plan) if plan.tenants else None


# An output that is not listed is taken to read all the settings.
_READS: dict[str, Reader] = {
    "monitoring": moved_ssh_ports,
    "provisioning": lambda plan: plan.site.releases,
    "readme": _of_readme,
    "report": lambda plan: (_of_readme(plan), validate(plan).proofs),
} | dict.fromkeys(
    (
        *("acceptance", "bill", "dpus", "host-names", "infiniband"),
        *("kubernetes", "netplan", "slurm", "tables"),
    ),
    lambda plan: None,
)


def service_files() -> list[Callable[[Plan], Iterator[File]]]:
    """What a work order compares line by line, in parts. A new output is in the last, unasked."""
    listed = [name for name in chain(*_ROWS) if name not in _NOT_SERVICES]

    def one(name: str, plan: Plan) -> Iterator[File]:
        return _files(plan, [plan.site.find_plugins(PluginKind.OUTPUT)[name]])

    def others(plan: Plan) -> Iterator[File]:
        outputs = plan.site.find_plugins(PluginKind.OUTPUT).items()
        return _files(plan, (own for name, own in outputs if name not in (*listed, *_NOT_SERVICES)))

    return [*(partial(one, name) for name in listed), others]


def _files(plan: Plan, outputs: Iterable[Plugin], *part: slice) -> Iterator[File]:
    for plugin in outputs:
        with plugin.loaded() as output:
            files = output(plan, *part)
            yield from files if plugin.is_builtin else _in_own_folder(plugin, files)


def _in_own_folder(plugin: Plugin, files: Iterable[object]) -> Iterator[File]:
    """So that no plugin can take the place of a config, or write outside the output folder."""
    paths: set[str] = set()
    folders: set[str] = set()
    for file in files:
        if not (isinstance(file, File) and all(isinstance(own, str) for own in file)):
            raise plugin.error("gives something that is not a File of two texts")
        if not _PLUGIN_PATH.fullmatch(file.path):
            raise plugin.error(f"gives {quoted(file.path)}, which is no plain relative path")
        # Some file systems ignore the case of letters.
        path = file.path.lower()
        folders.update(above := set(map(str, PurePosixPath(path).parents)))
        if path in paths or path in folders or not paths.isdisjoint(above):
            raise plugin.error(f"gives {quoted(file.path)}, which clashes with an earlier file")
        paths.add(path)
        file.text.encode()  # Fails here, as the plugin's fault, for a lone surrogate.
        yield File(f"plugins/{plugin.entry_point.name}/{file.path}", file.text)
