"""Firmware: the versions that a BMC reports, giving it an image, and making that one run."""

import json
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from hashlib import sha256
from pathlib import Path

from aifactory_iac.drivers.polling import UnreachableError, poll_until
from aifactory_iac.drivers.redfish import power
from aifactory_iac.drivers.redfish.client import Client
from aifactory_iac.drivers.redfish.resources import (
    LostTaskError,
    RefusedError,
    Resource,
    dig,
    link,
    part,
)
from aifactory_iac.drivers.redfish.session import BmcSession
from aifactory_iac.drivers.redfish.transport import Upload

_PULL, _PUSH = "UpdateService.SimpleUpdate", "MultipartHttpPushUri"
_AUX_RESET = "NvidiaChassis.AuxPowerReset"
# By a part of the target's path. Without these, an update may reset the part's settings.
_SUPERMICRO_KEEPS = {
    "/bios": {"BIOS": {"PreserveME": True, "PreserveNVRAM": True, "PreserveSMBIOS": True}},
    "/managers/": {"BMC": {"PreserveCfg": True, "PreserveSdr": True, "PreserveSsl": True}},
}
# Dell lists the images that it keeps under the name of the one that is installed.
_NOT_RUNNING = ("Previous-", "Current-", "Available-")


@dataclass(frozen=True)
class Image:
    source: Path | str
    """A file to push, or a URL for the BMC to fetch."""
    versions: Mapping[str, str]
    """What it holds, by id in the firmware inventory."""
    targets: Sequence[str] = ()
    force: bool = False

    @property
    def name(self) -> str:
        return Path(self.source).name

    def fingerprint(self) -> str:
        """It changes with anything that could make another install end differently."""
        file = self.source
        written = file.stat().st_mtime_ns if isinstance(file, Path) and file.exists() else 0
        facts = str(file), written, sorted(self.versions.items()), list(self.targets), self.force
        return sha256(json.dumps(facts).encode()).hexdigest()[:16]


def require_takes(session: BmcSession, image: Image) -> None:
    """What can be known before a machine is taken out of service."""
    service = _service(session.client)
    if service.get("ServiceEnabled") is False:
        raise session.refusal("its update service is off", "Enable it.")
    if isinstance(image.source, str):
        if not dig(service, "Actions", f"#{_PULL}"):
            raise session.refusal(f"it cannot fetch {image.name}", "Name a file instead of a URL.")
    elif not service.get(_PUSH):
        cause = f"it accepts no upload of {image.name}"
        raise session.refusal(cause, "Name a URL instead of a file.")
    elif not (image.source.is_file() and os.access(image.source, os.R_OK)):
        raise session.refusal(f"cannot read the image {image.source}", "Put it there.")
    elif image.source.stat().st_size > (most := service.get("MaxImageSizeBytes") or float("inf")):
        cause = f"{image.name} is larger than the {most:,} bytes that it takes"
        raise session.refusal(cause, "Check that the image is for this machine.")


def install(session: BmcSession, image: Image) -> None:
    client, service = session.client, _service(session.client)
    parameters: Resource = {"ForceUpdate": True} if image.force else {}
    if image.targets:
        parameters["Targets"] = list(image.targets)
    try:
        if isinstance(image.source, str):
            protocol = image.source.partition(":")[0].upper()
            parameters |= {"ImageURI": image.source, "TransferProtocol": protocol}
            client.act(service, _PULL, **parameters)
        else:
            parameters = _push_parameters(client, image) | parameters
            client.post(service[_PUSH], Upload(parameters, image.source))
    except LostTaskError:
        session.outcome.notes.append(f"the task for {image.name} is gone, as after a restart")
    except RefusedError as error:
        raise session.refusal(
            f"{image.name} was not installed: {error.cause}", error.remedy
        ) from None


def _push_parameters(client: Client, image: Image) -> Resource:
    """What each maker's BMC gets from NVIDIA's libredfish."""
    root = client.root
    makers = {root.get("Vendor"), *part(root, "Oem")}
    # A DGX's BMC does not say that it takes a time.
    parameters: Resource = {} if "Ami" in makers else {"@Redfish.OperationApplyTime": "Immediate"}
    if makers & {"Dell", "Lenovo"}:
        parameters["Targets"] = []
    if "Dell" in makers:
        parameters["Oem"] = {}
    if "Supermicro" in makers:
        targets = " ".join(image.targets).lower()
        for path, keeps in _SUPERMICRO_KEEPS.items():
            if path in targets:
                parameters.setdefault("Oem", {"Supermicro": {}})["Supermicro"] |= keeps
    return parameters


def running_update(client: Client) -> str:
    """The task that a killed run has left, if any."""
    for task in client.members(client.follow(client.root, "Tasks"), "Tasks"):
        # Not every BMC tells which request a task is for.
        subject = dig(task, "Payload", "TargetUri") or task.get("Name")
        is_running = task.get("TaskState") in ("New", "Starting", "Running")
        if is_running and "update" in str(subject).lower():
            return link(task)
    return ""


def activate(session: BmcSession) -> None:
    """Leaves the host off. Much of an NVIDIA tray runs on standby power, which must go too."""
    client = session.client
    if not power.is_off(session):
        power.stop(session)
    last_start, token = _last_start(session), client.token
    if aux := _aux_reset(client):
        # It may go down before it answers.
        with suppress(UnreachableError):
            client.post(aux, {"ResetType": "AuxPowerCycle"}, wait=False)
    else:
        power.restart_bmc(session)

    def has_gone() -> bool:
        try:
            return _last_start(session) != last_start or client.token != token
        except (UnreachableError, RefusedError):
            return True

    def is_back() -> bool:
        with suppress(RefusedError):
            return bool(session.system().get("PowerState"))
        return False

    poll_until(has_gone, bool, session.timing.shutdown)
    if not poll_until(is_back, bool, session.timing.boot):
        raise session.refusal("it does not show its host after its restart", "See its event log.")


def _service(client: Client) -> Resource:
    return client.follow(client.root, "UpdateService")


def _last_start(session: BmcSession) -> object:
    return session.client.get(link(session.manager)).get("LastResetTime")


def _aux_reset(client: Client) -> str:
    """A tray has dozens of chassis, and this action is on the BMC's."""
    for member in client.member_links(client.root, "Chassis"):
        is_bmc = link(member).rpartition("/")[2].startswith("BMC")
        if is_bmc and (action := part(client.follow(member), "Actions", "Oem", f"#{_AUX_RESET}")):
            return str(action.get("target", ""))
    return ""


def components(client: Client, pattern: str = "*") -> dict[str, Resource]:
    """By id, which ends each link: a DGX has 66, and a BMC is slow to show one.

    If no id matches, names are tried: HPE's ids are numbers, and Dell's hold the version.
    """
    service = client.follow(client.root, "UpdateService")
    members = client.member_links(service, "FirmwareInventory")
    links = {link(member).rpartition("/")[2]: member for member in members}
    if by_id := [name for name in links if fnmatchcase(name, pattern)]:
        return {name: client.follow(links[name]) for name in by_id}
    return {
        name: component
        for name, member in links.items()
        if not name.startswith(_NOT_RUNNING)
        and fnmatchcase(str((component := client.follow(member)).get("Name")), pattern)
    }


def version(component: Resource) -> str:
    return str(component.get("Version") or "").strip()


def _versions(client: Client, pattern: str) -> dict[str, str]:
    return {name: version(component) for name, component in components(client, pattern).items()}


def compare_firmware(
    session: BmcSession, wanted: Mapping[str, str], *, read_all: bool = False
) -> None:
    outcome = session.outcome
    everything = _versions(session.client, "*") if read_all else {}
    outcome.firmware |= everything
    for pattern, asked in wanted.items():
        found = {name: v for name, v in everything.items() if fnmatchcase(name, pattern)}
        found = found or _versions(session.client, pattern)
        outcome.firmware |= found
        outcome.mismatches += [
            f"{name} is {present or 'unknown'}, not {asked}"
            for name, present in found.items()
            if present != asked and not fnmatchcase(present, asked)
        ]
        if not found:
            outcome.mismatches.append(f"{pattern} is not in the inventory")
