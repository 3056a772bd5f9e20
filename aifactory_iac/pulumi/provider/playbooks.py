"""One run of a playbook of the collection, in a private folder. Secrets come through a pipe."""

import json
import os
import re
import shlex
import sysconfig
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import ansible_runner

from aifactory_iac.common.errors import DeviceError, shortened
from aifactory_iac.pulumi.provider.config import Values
from aifactory_iac.pulumi.provider.run import Run

_MOST_FAILURES_SHOWN = 5
_LONGEST_MESSAGE = 1500
_MAY_BE_SECRET = re.compile(r"AIFACTORY_|PULUMI_|(?!ANSIBLE_).*(PASS|SECRET|TOKEN|_KEY$)")


@dataclass(frozen=True)
class Job:
    plays: list[Values]
    inventory: Values
    files: Mapping[str, str]
    """What the roles find under `aifactory_generated`."""
    secrets: Mapping[str, str] = field(repr=False)
    check: bool


@dataclass
class Report:
    changed: list[str] = field(default_factory=list)
    """The tasks that changed something, or in check mode would."""
    pending: list[str] = field(default_factory=list)
    """What its tasks say is waiting for a power cycle."""
    messages: list[str] = field(default_factory=list)
    """What its tasks print for the operator."""
    flags: set[str] = field(default_factory=set)
    """The facts that they set to true."""


@dataclass
class _Log:
    owner: str
    report: Report = field(default_factory=Report)
    failures: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)

    def note(self, event: Values) -> bool:
        data, kind = event.get("event_data", {}), event.get("event")
        result, where = data.get("res") or {}, str(data.get("task"))
        if data.get("host") != self.owner:
            where = f"{data.get('host')}: {where}"
        if kind == "runner_on_ok":
            self.report.changed += [where] if result.get("changed") else []
            self.report.pending += result.get("pending") or []
            facts = result.get("ansible_facts") or {}
            self.report.flags |= {name for name, value in facts.items() if value is True}
            if data.get("task_action") == "ansible.builtin.debug" and "msg" in result:
                self.report.messages.append(str(result["msg"]))
        elif kind in ("runner_on_failed", "runner_on_unreachable"):
            if not data.get("ignore_errors"):
                # Of a command, the message is only that it failed.
                said = " ".join(str(result.get("stderr") or "").split()) or result.get(
                    "msg", "failed"
                )
                self.failures.append(f"{where}: {said}".rstrip("."))
        elif kind in ("error", "verbose") and (text := event.get("stdout", "").strip()):
            self.remarks.append(text)
        # Results may hold secrets, so no event is kept.
        return False


def play(run: Run, owner: str, job: Job) -> Report:
    """Raises `DeviceError`."""
    secrets, log = job.secrets, _Log(owner)
    with TemporaryDirectory(prefix="aifactory-") as name, _piped(Path(name), secrets) as pipe:
        folder = Path(name)
        _lay_out(folder, job)
        options = ["--extra-vars", f"@{pipe}", *(["--check"] if job.check else [])]
        result = ansible_runner.run(
            private_data_dir=name,
            # The project's own ansible.cfg applies.
            project_dir=str(Path.cwd()),
            playbook=str(folder / "playbook.yml"),
            inventory=str(folder / "hosts.yml"),
            cmdline=shlex.join(options),
            envvars=_environment(),
            suppress_env_files=True,
            quiet=True,
            event_handler=log.note,
            cancel_callback=run.cancelled.is_set,
        )
    if result.rc:
        # A role may go on after a failure, to undo it and to say so: the last ones tell most.
        reasons = log.failures[-_MOST_FAILURES_SHOWN:] or log.remarks or [str(result.status)]
        cause = _masked("; ".join(reasons), secrets)
        remedy = "The next `pulumi up` runs the role again."
        raise DeviceError(owner, shortened(cause, _LONGEST_MESSAGE), remedy)
    return replace(log.report, messages=[_masked(text, secrets) for text in log.report.messages])


def _masked(text: str, secrets: Mapping[str, str]) -> str:
    for secret in filter(None, secrets.values()):
        text = text.replace(secret, "********")
    return text


def _lay_out(folder: Path, job: Job) -> None:
    generated = folder / "generated"
    for path, text in job.files.items():
        (generated / path).parent.mkdir(parents=True, exist_ok=True)
        (generated / path).write_text(text, encoding="utf-8")
    variables = job.inventory["vars"] | {"aifactory_generated": str(generated)}
    (folder / "hosts.yml").write_text(json.dumps({"all": job.inventory | {"vars": variables}}))
    (folder / "playbook.yml").write_text(json.dumps(job.plays))
    (folder / "env").mkdir()
    (folder / "env/settings").write_text(json.dumps({"suppress_output_file": True}))


def _environment() -> dict[str, str]:
    """ansible-runner writes the environment to a file, so the secrets in ours are blanked."""
    blanked = dict.fromkeys(filter(_MAY_BE_SECRET.match, os.environ), "")
    path = os.pathsep.join((sysconfig.get_path("scripts"), os.getenv("PATH", os.defpath)))
    # A tenant's node must not set variables by answering with facts.
    return blanked | {"PATH": path, "ANSIBLE_NOCOLOR": "1", "ANSIBLE_INJECT_FACT_VARS": "false"}


@contextmanager
def _piped(folder: Path, secrets: Mapping[str, str]) -> Iterator[Path]:
    """A named pipe that gives the secrets once. `!unsafe` keeps them from being templates."""
    pipe = folder / "secrets"
    os.mkfifo(pipe, 0o600)
    # With the tag on each value, Ansible would read "0123" as a number.
    text = f"!unsafe {json.dumps(dict(secrets), ensure_ascii=False)}"

    def write() -> None:
        with suppress(BrokenPipeError):
            pipe.write_text(text, encoding="utf-8")

    writer = threading.Thread(target=write, daemon=True)
    writer.start()
    try:
        yield pipe
    finally:
        # If Ansible never opened the pipe, the writer still waits for a reader.
        while writer.is_alive():
            os.close(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK))
            writer.join(0.05)
