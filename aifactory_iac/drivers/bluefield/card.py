"""A BlueField's mode, the rights of its host, and its image."""

import json
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from aifactory_iac.drivers.bluefield.host_keys import host_key_file
from aifactory_iac.drivers.files import forget, write_whole
from aifactory_iac.drivers.redfish import records
from aifactory_iac.drivers.redfish.boot import set_bios
from aifactory_iac.drivers.redfish.errors import LostTaskError, RefusedError
from aifactory_iac.drivers.redfish.firmware import components, version
from aifactory_iac.drivers.redfish.images import running_update
from aifactory_iac.drivers.redfish.resources import Resource, dig, link, part
from aifactory_iac.drivers.redfish.work import Outcome, Work
from aifactory_iac.drivers.waiting import patiently

_MODES = {"dpu": "DpuMode", "nic": "NicMode"}
_LEVELS = {True: "Restricted", False: "Privileged"}
_SWITCH = {True: "Enabled", False: "Disabled"}
# BMC releases before 24.10 write it with spaces.
_LEVEL_NAMES = ("HostPrivilegeLevel", "Host Privilege Level")
_IMAGE = "DPU_OS"


@dataclass(frozen=True)
class Card:
    """What is empty is left as it is."""

    mode: str = ""
    """`dpu` or `nic`."""
    zero_trust: bool | None = None
    host_rshim: bool | None = None
    bfb_url: str = ""
    bfb_version: str = ""


class Disruption(NamedTuple):
    """A change that takes the host's network away, and is done only after a power cycle."""

    subject: str
    line: str
    start: Callable[[], None] | None
    """None while it has to wait for DPU mode."""


def disruptions(work: Work, card: Card) -> list[Disruption]:
    """In the order in which they are to be started."""
    if not (card.mode or card.bfb_url or card.zero_trust is not None):
        return []
    mode, found = _extension(work).get("Mode"), []
    has_cores = mode != _MODES["nic"]
    if card.bfb_url and _needs_image(work, card, image := _image_version(work)):
        work.outcome.found["bfb_version"] = image
        line = f"image: {image or 'none'} -> {card.bfb_version}"
        found.append(
            Disruption("image", line, partial(_install, work, card) if has_cores else None)
        )
    if card.zero_trust is not None and (has_cores or card.mode == "dpu"):
        name, level = _privilege(work) if has_cores else ("", "none in NIC mode")
        if level != (wanted := _LEVELS[card.zero_trust]):
            work.outcome.found["zero_trust"] = not card.zero_trust
            start = partial(_stage_privilege, work, name, wanted) if has_cores else None
            found.append(Disruption("zero trust", f"host privilege: {level} -> {wanted}", start))
    if card.mode and mode != (wanted := _MODES[card.mode]):
        work.outcome.found["mode"] = "dpu" if has_cores else "nic"
        start = partial(_stage_mode, work, wanted)
        found.append(Disruption("mode", f"mode: {mode} -> {wanted}", start))
    return found


def unstage(work: Work, wanted: Collection[str]) -> None:
    """Take back what a run whose power cycle failed has staged, but for the `wanted` subjects."""
    if "zero trust" not in wanted:
        set_bios(work, {})
    if "mode" not in wanted and (staged := work.record.get("mode")):
        # The card does not show a staged mode, and takes the last one that it was given.
        if staged != (present := _extension(work)["Mode"]):
            work.change(f"mode: unstage {staged}", partial(_set_mode, work, present))
        work.remember("mode", None)


def _stage_mode(work: Work, mode: str) -> None:
    work.remember("mode", mode)
    _set_mode(work, mode)


def _set_mode(work: Work, mode: str) -> None:
    work.client.act(_extension(work), "Mode.Set", Mode=mode)


def set_host_rshim(work: Work, enabled: bool | None) -> None:
    if enabled is None:
        return
    extension, wanted = _extension(work), _SWITCH[enabled]
    if (present := extension.get("HostRshim")) != wanted:
        work.outcome.found["host_rshim"] = not enabled
        line = f"host rshim: {present} -> {wanted}"

        def make() -> None:
            work.client.act(extension, "HostRshim.Set", HostRshim=wanted)
            work.read_back(line, lambda: _extension(work).get("HostRshim") == wanted)

        work.change(line, make)


def _extension(work: Work) -> Resource:
    extension = work.client.follow(work.system(), "Oem", "Nvidia")
    if "Mode" not in extension:
        remedy = "Check that this is the BMC of a BlueField-3, and update its firmware."
        raise work.refusal("it shows no BlueField mode", remedy)
    return extension


def _privilege(work: Work) -> tuple[str, str]:
    attributes = part(work.client.follow(work.system(), "Bios"), "Attributes")
    for name in _LEVEL_NAMES:
        if name in attributes:
            return name, attributes[name]
    remedy = "The BMC learns of it when the Arm cores boot. Start the host, and run again."
    raise work.refusal("its BIOS shows no host privilege level", remedy)


def _stage_privilege(work: Work, name: str, level: str) -> None:
    set_bios(replace(work, outcome=Outcome()), {name: level})


def _image_version(work: Work) -> str:
    return version(components(work.client, _IMAGE).get(_IMAGE, {}))


def _needs_image(work: Work, card: Card, reported: str) -> bool:
    """An install wipes the card, so an image that did not bring its version is not tried again,
    on this card or on another."""
    name, file = work.client.name, _failed_install(work, card)
    failure = records.read(name, file) if file else {}
    if reported == card.bfb_version:
        work.remember("image_sent", None)
        if file and failure.get("card") == name and not work.check:
            forget(name, file)
        return False
    if reported == card.bfb_url.rpartition("/")[2].removesuffix(".bfb"):
        cause = f"it runs this image, and reports it as '{reported}', not '{card.bfb_version}'"
        raise work.refusal(cause, "Remove `dpus.bfb.version`, or correct it.")
    if failure:
        cause = (
            f"after this image was installed on {failure.get('card')}, {_IMAGE} was"
            f" '{failure.get('reported')}', not '{card.bfb_version}'"
        )
        raise work.refusal(cause, f"Correct `dpus.bfb`. To install it again, delete {file}.")
    return True


def _fingerprint(card: Card) -> str:
    return sha256(f"{card.bfb_url} {card.bfb_version}".encode()).hexdigest()[:16]


def _failed_install(work: Work, card: Card) -> Path | None:
    folder = work.record.folder
    return folder / "failed-images" / f"{_fingerprint(card)}.json" if folder else None


def _install(work: Work, card: Card) -> None:
    """A run that was killed may have sent this image, or another."""
    was_sent = work.record.get("image_sent") == _fingerprint(card)
    if running := running_update(work.client):
        try:
            work.client.await_task(running)
        except RefusedError as error:
            was_sent &= isinstance(error, LostTaskError)
        else:
            if not was_sent and _await_image(work, card):
                return
    if was_sent:
        _require_image(work, card)
        return
    # The card has one rshim, which the BMC gets only if the host lets go.
    host_had_rshim = _extension(work).get("HostRshim") == _SWITCH[True]
    set_host_rshim(work, False)
    try:
        _send(work, card)
        _require_image(work, card)
    finally:
        if host_had_rshim:
            set_host_rshim(work, True)


def _send(work: Work, card: Card) -> None:
    client = work.client
    if not (target := link(components(client, _IMAGE).get(_IMAGE))):
        raise work.refusal(f"its firmware inventory has no {_IMAGE}", "Update the BMC's firmware.")
    own = client.follow(work.manager, "Oem", "Nvidia")
    if dig(own, "BmcRShim", "BmcRShimEnabled") is False:
        work.patch("BMC rshim: off -> on", own, {"BmcRShim": {"BmcRShimEnabled": True}})
    service = client.follow(client.root, "UpdateService")
    protocol, _, location = card.bfb_url.partition("://")
    work.remember("image_sent", _fingerprint(card))
    try:
        client.act(
            service,
            "UpdateService.SimpleUpdate",
            # NVIDIA's manual writes the address without a scheme, and the target without a slash.
            TransferProtocol=protocol.upper(),
            ImageURI=location,
            Targets=[target.lstrip("/")],
        )
    except LostTaskError:
        work.outcome.notes.append("the task for its image is gone, as after a restart")
    except RefusedError:
        work.remember("image_sent", None)
        raise
    # The new system makes a new key.
    forget(client.name, host_key_file(client.endpoint.trust.pins, client.endpoint.id))


def _require_image(work: Work, card: Card) -> None:
    is_installed, name = _await_image(work, card), work.client.name
    reported = card.bfb_version if is_installed else _image_version(work)
    if not is_installed and (file := _failed_install(work, card)):
        failure = {"card": name, "wanted": card.bfb_version, "reported": reported}
        write_whole(name, file, json.dumps(failure, indent=2) + "\n")
    work.remember("image_sent", None)
    if not is_installed:
        cause = f"after the install, {_IMAGE} is '{reported}'"
        raise work.refusal(cause, "If that is this image, write it as `dpus.bfb.version`.")


def _await_image(work: Work, card: Card) -> bool:
    """The task ends when the image is sent. The card then installs it, and must keep its power."""
    return patiently(lambda: _image_version(work) == card.bfb_version, bool, work.timing.task)
