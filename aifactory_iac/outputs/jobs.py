"""The work of a build: its outputs, cut into jobs that any process may take."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import PurePosixPath

from aifactory_iac.common.errors import quoted
from aifactory_iac.common.plugins import Plugin, PluginKind
from aifactory_iac.outputs.files import File
from aifactory_iac.plan import Plan

Job = Callable[[], Iterable[File]]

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


def jobs_of(plan: Plan) -> list[Job]:
    """The first has all that is in no row, and goes to the process that validates.

    The report and the bill share the checks' work, and a plugin must see only a valid plan.
    """
    outputs = plan.site.find_plugins(PluginKind.OUTPUT)
    rows, switches = [list(map(outputs.pop, row)) for row in _ROWS], outputs.pop("switches")
    size = len(plan.ethernet_switches) // _SWITCH_JOBS + 1
    parts = (slice(start, start + size) for start in range(0, len(plan.ethernet_switches), size))
    return [
        *(partial(_files, plan, row) for row in (outputs.values(), *rows)),
        *(partial(_files, plan, [switches], part) for part in parts),
    ]


def service_files(plan: Plan) -> Iterator[File]:
    """What a work order compares line by line. A new output is among them unasked."""
    outputs = plan.site.find_plugins(PluginKind.OUTPUT)
    names = dict.fromkeys(chain(*_ROWS, outputs))
    return _files(plan, (outputs[name] for name in names if name not in _NOT_SERVICES))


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
