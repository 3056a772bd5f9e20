"""The release that a switch runs, and the images in its two partitions."""

import re
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from urllib.parse import quote

from aifactory_iac.common.errors import DeviceError, shortened
from aifactory_iac.common.trees import Tree, at
from aifactory_iac.drivers.nvue.client import Client, NotFoundError, RefusedError
from aifactory_iac.drivers.polling import UnreachableError, poll_until

# From "Upgrade Requirements" in each release's notes.
_OLDEST_THAT_CAN_INSTALL = {"5.15": "5.12", "5.16": "5.14", "5.17": "5.15", "5.18": "5.16"}
_IMAGE = "system/image"
_FILES = f"{_IMAGE}/files"
# The manual has the first from 5.15 on. Before, it has the second, which NVIDIA's client sends.
_WITHOUT_A_PROMPT = ("force", "no-confirm")
_RUNNING = ("start", "running", "action_running")
_SUCCESS = "action_success"


class WrongReleaseError(DeviceError):
    def __init__(self, switch: str, running: str, wanted: str) -> None:
        self.running = running or "unknown"
        runs = f"runs Cumulus Linux {running}" if running else "does not say which release it runs"
        remedy = (
            "It was not changed. Run aifactory.iac.upgrade, correct `cumulus` or `releases`"
            " in the site file, or turn the release check off."
        )
        super().__init__(switch, f"it {runs}, and its config is for {wanted}", remedy)


def running_release(client: Client) -> str:
    """Empty if it does not say, as before 5.13."""
    try:
        return shortened(str(client.state("system/version").get("product-release", "")))
    except RefusedError:
        return ""


def is_within(running: str, wanted: str) -> bool:
    """5.16.1 is within 5.16, and 5.16.10 is not within 5.16.1."""
    return f"{running}.".startswith(f"{wanted}.")


def is_later_patch(running: str, wanted: str) -> bool:
    (series, _, patch), (wanted_series, _, least) = running.rpartition("."), wanted.rpartition(".")
    return series == wanted_series and f"{patch}{least}".isdecimal() and int(patch) > int(least)


def is_before(running: str, release: str) -> bool:
    """A switch that does not say what it runs is not known to be."""
    ours, theirs = ([*map(int, re.findall(r"[0-9]+", text))] for text in (running, release))
    return bool(ours) and ours < theirs


def require_upgrade_path(switch: str, running: str, wanted: str) -> None:
    oldest = _OLDEST_THAT_CAN_INSTALL.get(wanted.rpartition(".")[0], "")
    if is_before(running, oldest):
        cause = f"it runs {running}, and {wanted} installs only from {oldest} or later"
        remedy = "It was not changed. Upgrade it to a release between, or reinstall it with ONIE."
        raise DeviceError(switch, cause, remedy)


def require_release(client: Client, wanted: str) -> None:
    if not is_within(running := running_release(client), wanted):
        raise WrongReleaseError(client.name, running, wanted)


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
