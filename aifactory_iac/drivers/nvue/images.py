"""The two-partition image upgrade of Cumulus Linux, one `nv action` at a time."""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from urllib.parse import quote

from aifactory_iac.common.errors import DeviceError, shortened
from aifactory_iac.common.trees import Tree, at
from aifactory_iac.drivers.nvue.client import Client, NotFoundError, RefusedError
from aifactory_iac.drivers.nvue.releases import running_release
from aifactory_iac.drivers.polling import UnreachableError, poll_until

_IMAGE = "system/image"
_FILES = f"{_IMAGE}/files"
# The manual has the first from 5.15 on. Before, it has the second, which NVIDIA's client sends.
_WITHOUT_A_PROMPT = ("force", "no-confirm")
_RUNNING = ("start", "running", "action_running")
_SUCCESS = "action_success"


@dataclass(frozen=True)
class Image:
    release: str
    url: str

    @property
    def file(self) -> str:
        return self.url.rpartition("/")[2]

    def installing(self) -> list[str]:
        return [
            f"nv action fetch system image {self.url}",
            f"nv action install system image files {self.file}",
        ]

    def booting(self) -> list[str]:
        return ["nv action boot-next system image other", "nv action reboot system"]


@dataclass(frozen=True)
class Installer:
    client: Client
    image: Image
    seconds: float
    """For each action."""

    def fetch(self) -> None:
        """A copy that an earlier run left may be the broken one."""
        self._wait_for_others()
        if self.image.file in self.client.state(_FILES):
            self._do("delete the old copy of", self._file, "delete", {})
        self._do("fetch", _IMAGE, "fetch", {"remote-url": self.image.url})

    def install(self) -> None:
        """On the partition that does not run, so the switch goes on forwarding."""
        remedy = f"Check {self.image.url}. A disk under 30 GB has no second partition: use ONIE."
        self._do("install", self._file, "install", {}, remedy)
        partitions = self.client.state(_IMAGE)
        other = "partition1" if str(partitions.get("current")).endswith("2") else "partition2"
        if (found := at(partitions, other).get("release")) != self.image.release:
            cause = f"{self.image.file} holds {shortened(str(found))}, not {self.image.release}"
            raise DeviceError(self.client.name, cause, "Put the right image on the server.")
        self._do("delete", self._file, "delete", {})

    def reboot(self, seconds: float) -> None:
        """Into the other partition. Until now, a power cut would have booted the old one."""
        self._do("choose to boot", _IMAGE, "boot-next", {"partition": "other"})
        client, was_gone = self.client, self._start_reboot()

        def release() -> str:
            nonlocal was_gone
            try:
                return running_release(client)
            except UnreachableError:
                was_gone = True
                raise

        try:
            running = poll_until(release, lambda r: r == self.image.release or was_gone, seconds)
        except UnreachableError:
            cause = f"it is not back {seconds:g} s after its reboot"
            raise DeviceError(client.name, cause, "Look at its console.") from None
        if running != self.image.release:
            cause = f"it runs {running} after its reboot, not {self.image.release}"
            raise DeviceError(client.name, cause, "Look at its console for why the image failed.")

    def _start_reboot(self) -> bool:
        """Whether the switch has been seen to go. It may, before it has answered."""
        reasons = []
        for flag in _WITHOUT_A_PROMPT:
            try:
                job = _job(self.client.act("system", "reboot", {flag: True}))
            except UnreachableError:
                return True
            except RefusedError as error:
                reasons.append(error.cause)
                continue
            end = poll_until(partial(self._unless_gone, job), _has_ended, self.seconds)
            if not end or end.get("state") == _SUCCESS:
                return not end
            reasons.append(_reason(end))
        cause = f"it did not reboot: {'; '.join(dict.fromkeys(reasons))}"
        raise DeviceError(self.client.name, cause, "See `nv show action` on the switch.")

    def _unless_gone(self, job: str) -> Tree:
        """A switch that is back has forgotten the job."""
        with suppress(UnreachableError, NotFoundError):
            return self.client.state(job)
        return {}

    @property
    def _file(self) -> str:
        return f"{_FILES}/{quote(self.image.file, safe='')}"

    def _wait_for_others(self) -> None:
        """A killed run's install goes on without it."""

        def is_busy() -> bool:
            jobs = self.client.state("action")
            return any(at(jobs, job).get("state") in _RUNNING for job in jobs)

        if poll_until(is_busy, lambda busy: not busy, self.seconds):
            cause = f"another action is still running after {self.seconds:g} s"
            raise DeviceError(self.client.name, cause, "See `nv show action` on the switch.")

    def _do(self, verb: str, path: str, action: str, parameters: Tree, remedy: str = "") -> None:
        client = self.client
        job = _job(client.act(path, action, parameters))
        end = poll_until(lambda: client.state(job), _has_ended, self.seconds)
        if end.get("state") != _SUCCESS:
            reason = _reason(end) if _has_ended(end) else f"timed out after {self.seconds:g} s"
            cause = f"it could not {verb} {self.image.file}: {reason}"
            raise DeviceError(client.name, cause, remedy or f"Check {self.image.url}.")


def _job(number: str) -> str:
    return f"action/{quote(number, safe='')}"


def _has_ended(job: Tree) -> bool:
    return job.get("state") not in _RUNNING


def _reason(job: Tree) -> str:
    issues = (str(issue.get("message")) for issue in job.get("issue") or ())
    return shortened("; ".join(issues) or str(job.get("status") or job.get("state")), 400).rstrip(
        "."
    )
