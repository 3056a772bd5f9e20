"""The real Pulumi CLI, with a file backend, on the project that `init --pulumi` writes."""

import json
import os
import shutil
import signal
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.support.labs import BIN, tool
from tests.support.outside import require

CACHE = Path(os.getenv("XDG_CACHE_HOME") or Path.home() / ".cache") / "aifactory/pulumi/bin"
CLI = shutil.which("pulumi") or shutil.which("pulumi", path=CACHE)


class Stack:
    def __init__(self, folder):
        self.folder = folder
        # The provider is not on PATH: the project has to name it.
        path = (folder for folder in os.get_exec_path() if Path(folder) != BIN)
        self.environment = {
            "PATH": os.pathsep.join([*path, str(Path(CLI).parent)]),
            "PULUMI_BACKEND_URL": f"file://{folder}",
            "PULUMI_CONFIG_PASSPHRASE": "of the stack",
            "PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION": "true",
            "PULUMI_HOME": str(folder / "home"),
            "PULUMI_SKIP_UPDATE_CHECK": "true",
            "XDG_STATE_HOME": str(folder / "state"),
        }

    def command(self, verb, *arguments):
        now = ["--yes", "--skip-preview"] if verb in ("up", "refresh", "destroy") else []
        return [CLI, verb, *arguments, *now, "--non-interactive", "--color=never"]

    def attempt(self, *arguments):
        return tool(*self.command(*arguments), cwd=self.folder, **self.environment)

    def run(self, *arguments):
        result = self.attempt(*arguments)
        assert result.code == 0, result.text
        return result

    @contextmanager
    def start(self, *arguments):
        """A killed engine leaves its language host running, so its whole session is ended."""
        engine = subprocess.Popen(
            self.command(*arguments),
            cwd=self.folder,
            env=os.environ | self.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        try:
            yield engine
        finally:
            for process in in_session(engine.pid):
                with suppress(ProcessLookupError):
                    os.kill(process, signal.SIGKILL)
            engine.wait()

    def set(self, secret=False, **settings):
        kind = "--secret" if secret else "--plaintext"
        texts = {k: v if isinstance(v, str) else json.dumps(v) for k, v in settings.items()}
        words = (word for key, text in texts.items() for word in (kind, f"aifactory:{key}={text}"))
        self.run("config", "set-all", *words)

    def steps(self, verb, *arguments, fails=False):
        """By operation, the names of the resources with a device behind them; and the output."""
        log = self.folder / "events"
        self.environment["PULUMI_DEBUG_COMMANDS"] = "true"
        result = self.attempt(verb, *arguments, "--diff", "--event-log", log)
        assert bool(result.code) == fails, result.text
        events = (json.loads(line) for line in log.read_text().splitlines())
        steps = Steps(result.text)
        for step in (e["resOutputsEvent"]["metadata"] for e in events if "resOutputsEvent" in e):
            kind, name = step["type"].rpartition(":")[2], step["urn"].rpartition("::")[2]
            if (
                ":index:" in step["type"]
                and kind not in ("Gate", "Checks")
                and step["op"] != "same"
            ):
                steps.setdefault(step["op"], set()).add(name)
        return steps

    @property
    def details(self):
        """The file that the last summary led to."""
        files = self.folder.glob("state/aifactory/runs/*.log")
        return max(files, key=lambda file: file.stat().st_mtime_ns).read_text()

    @property
    def state(self):
        """As the backend holds it, once the stack has had an update."""
        [file] = self.folder.glob(".pulumi/stacks/*/dev.json")
        return json.loads(file.read_text())["checkpoint"]["latest"]

    def outputs_of(self, name):
        return next(r["outputs"] for r in self.state["resources"] if r.get("id") == name)


def in_session(session):
    """The CLI gives each plugin a process group of its own."""
    for process in (int(own.name) for own in Path("/proc").glob("[0-9]*")):
        with suppress(ProcessLookupError):
            if os.getsid(process) == session:
                yield process


class Steps(dict):
    def __init__(self, text):
        super().__init__()
        self.text = text


@contextmanager
def stack_in(folder):
    """`folder` holds the site file."""
    require(CLI, "the Pulumi CLI is not installed; .ci/pulumi fetches it")
    written = tool("aifactory", "init", "--pulumi", cwd=folder)
    assert written.code == 0, written.text
    stack = Stack(folder)
    stack.run("stack", "init", "dev")
    yield stack
