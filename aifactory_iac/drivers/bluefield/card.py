"""A BlueField's mode, the rights of its host, and its image."""

import json
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from aifactory_iac.drivers.files import forget, host_key_file, write_whole
from aifactory_iac.drivers.polling import poll_until
from aifactory_iac.drivers.redfish import records
from aifactory_iac.drivers.redfish.boot import set_bios
from aifactory_iac.drivers.redfish.images import components, running_update, version
from aifactory_iac.drivers.redfish.resources import (
    LostTaskError,
    RefusedError,
    Resource,
    dig,
    link,
    part,
)
from aifactory_iac.drivers.redfish.session import BmcSession, Outcome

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


def disruptions(session: BmcSession, card: Card) -> list[Disruption]:
    """In the order in which they are to be started."""
    if not (card.mode or card.bfb_url or card.zero_trust is not None):
        return []
    mode, found = _extension(session).get("Mode"), []
    has_cores = mode != _MODES["nic"]
    if card.bfb_url and _needs_image(session, card, image := _image_version(session)):
        session.outcome.found["bfb_version"] = image
        line = f"image: {image or 'none'} -> {card.bfb_version}"
        found.append(
            Disruption("image", line, partial(_install, session, card) if has_cores else None)
        )
    if card.zero_trust is not None and (has_cores or card.mode == "dpu"):
        name, level = _privilege(session) if has_cores else ("", "none in NIC mode")
        if level != (wanted := _LEVELS[card.zero_trust]):
            session.outcome.found["zero_trust"] = not card.zero_trust
            start = partial(_stage_privilege, session, name, wanted) if has_cores else None
            found.append(Disruption("zero trust", f"host privilege: {level} -> {wanted}", start))
    if card.mode and mode != (wanted := _MODES[card.mode]):
        session.outcome.found["mode"] = "dpu" if has_cores else "nic"
        start = partial(_stage_mode, session, wanted)
        found.append(Disruption("mode", f"mode: {mode} -> {wanted}", start))
    return found


def unstage(session: BmcSession, wanted: Collection[str]) -> None:
    """Take back what a run whose power cycle failed has staged, but for the `wanted` subjects."""
    if "zero trust" not in wanted:
        set_bios(session, {})
    if "mode" not in wanted and (staged := session.record.get("mode")):
        # The card does not show a staged mode, and takes the last one that it was given.
        if staged != (present := _extension(session)["Mode"]):
            session.change(f"mode: unstage {staged}", partial(_set_mode, session, present))
        session.remember("mode", None)


def _stage_mode(session: BmcSession, mode: str) -> None:
    session.remember("mode", mode)
    _set_mode(session, mode)


def _set_mode(session: BmcSession, mode: str) -> None:
    session.client.act(_extension(session), "Mode.Set", Mode=mode)


def set_host_rshim(session: BmcSession, enabled: bool | None) -> None:
    if enabled is None:
        return
    extension, wanted = _extension(session), _SWITCH[enabled]
    if (present := extension.get("HostRshim")) != wanted:
        session.outcome.found["host_rshim"] = not enabled
        line = f"host rshim: {present} -> {wanted}"

        def make() -> None:
            session.client.act(extension, "HostRshim.Set", HostRshim=wanted)
            session.read_back(line, lambda: _extension(session).get("HostRshim") == wanted)

        session.change(line, make)


def _extension(session: BmcSession) -> Resource:
    extension = session.client.follow(session.system(), "Oem", "Nvidia")
    if "Mode" not in extension:
        remedy = "Check that this is the BMC of a BlueField-3, and update its firmware."
        raise session.refusal("it shows no BlueField mode", remedy)
    return extension


def _privilege(session: BmcSession) -> tuple[str, str]:
    attributes = part(session.client.follow(session.system(), "Bios"), "Attributes")
    for name in _LEVEL_NAMES:
        if name in attributes:
            return name, attributes[name]
    remedy = "The BMC learns of it when the Arm cores boot. Start the host, and run again."
    raise session.refusal("its BIOS shows no host privilege level", remedy)


def _stage_privilege(session: BmcSession, name: str, level: str) -> None:
    set_bios(replace(session, outcome=Outcome()), {name: level})


def _image_version(session: BmcSession) -> str:
    return version(components(session.client, _IMAGE).get(_IMAGE, {}))


def _needs_image(session: BmcSession, card: Card, reported: str) -> bool:
    """An install wipes the card, so an image that did not bring its version is not tried again,
    on this card or on another."""
    name, file = session.client.name, _failed_install(session, card)
    failure = records.read(name, file) if file else {}
    if reported == card.bfb_version:
        session.remember("image_sent", None)
        if file and failure.get("card") == name and not session.check:
            forget(name, file)
        return False
    if reported == card.bfb_url.rpartition("/")[2].removesuffix(".bfb"):
        cause = f"it runs this image, and reports it as '{reported}', not '{card.bfb_version}'"
        raise session.refusal(cause, "Remove `dpus.bfb.version`, or correct it.")
    if failure:
        cause = (
            f"after this image was installed on {failure.get('card')}, {_IMAGE} was"
            f" '{failure.get('reported')}', not '{card.bfb_version}'"
        )
        raise session.refusal(cause, f"Correct `dpus.bfb`. To install it again, delete {file}.")
    return True


def _fingerprint(card: Card) -> str:
    return sha256(f"{card.bfb_url} {card.bfb_version}".encode()).hexdigest()[:16]


def _failed_install(session: BmcSession, card: Card) -> Path | None:
    folder = session.record.folder
    return folder / "failed-images" / f"{_fingerprint(card)}.json" if folder else None


def _install(session: BmcSession, card: Card) -> None:
    """A run that was killed may have sent this image, or another."""
    was_sent = session.record.get("image_sent") == _fingerprint(card)
    if running := running_update(session.client):
        try:
            session.client.await_task(running)
        except RefusedError as error:
            was_sent &= isinstance(error, LostTaskError)
        else:
            if not was_sent and _await_image(session, card):
                return
    if was_sent:
        _require_image(session, card)
        return
    # The card has one rshim, which the BMC gets only if the host lets go.
    host_had_rshim = _extension(session).get("HostRshim") == _SWITCH[True]
    set_host_rshim(session, False)
    try:
        _send(session, card)
        _require_image(session, card)
    finally:
        if host_had_rshim:
            set_host_rshim(session, True)


def _send(session: BmcSession, card: Card) -> None:
    client = session.client
    if not (target := link(components(client, _IMAGE).get(_IMAGE))):
        raise session.refusal(
            f"its firmware inventory has no {_IMAGE}", "Update the BMC's firmware."
        )
    own = client.follow(session.manager, "Oem", "Nvidia")
    if dig(own, "BmcRShim", "BmcRShimEnabled") is False:
        session.patch("BMC rshim: off -> on", own, {"BmcRShim": {"BmcRShimEnabled": True}})
    service = client.follow(client.root, "UpdateService")
    protocol, _, location = card.bfb_url.partition("://")
    session.remember("image_sent", _fingerprint(card))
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
        session.outcome.notes.append("the task for its image is gone, as after a restart")
    except RefusedError:
        session.remember("image_sent", None)
        raise
    # The new system makes a new key.
    forget(client.name, host_key_file(client.endpoint.trust.pins, client.endpoint.id))


def _require_image(session: BmcSession, card: Card) -> None:
    is_installed, name = _await_image(session, card), session.client.name
    reported = card.bfb_version if is_installed else _image_version(session)
    if not is_installed and (file := _failed_install(session, card)):
        failure = {"card": name, "wanted": card.bfb_version, "reported": reported}
        write_whole(name, file, json.dumps(failure, indent=2) + "\n")
    session.remember("image_sent", None)
    if not is_installed:
        cause = f"after the install, {_IMAGE} is '{reported}'"
        raise session.refusal(cause, "If that is this image, write it as `dpus.bfb.version`.")


def _await_image(session: BmcSession, card: Card) -> bool:
    """The task ends when the image is sent. The card then installs it, and must keep its power."""
    return poll_until(
        lambda: _image_version(session) == card.bfb_version, bool, session.timing.task
    )
