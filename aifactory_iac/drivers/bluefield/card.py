"""A BlueField's mode, the rights of its host, and its image."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from aifactory_iac.drivers.redfish.boot import set_bios
from aifactory_iac.drivers.redfish.errors import RefusedError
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
    if card.bfb_url and (image := _image_version(work)) != card.bfb_version:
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
        start = partial(work.client.act, _extension(work), "Mode.Set", Mode=wanted)
        found.append(Disruption("mode", f"mode: {mode} -> {wanted}", start))
    return found


def set_host_rshim(work: Work, enabled: bool | None) -> None:
    if enabled is None:
        return
    extension, wanted = _extension(work), _SWITCH[enabled]
    if (present := extension.get("HostRshim")) != wanted:
        work.outcome.found["host_rshim"] = not enabled
        act = partial(work.client.act, extension, "HostRshim.Set", HostRshim=wanted)
        work.change(f"host rshim: {present} -> {wanted}", act)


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
    set_bios(Work(work.client, work.check, work.timing, Outcome()), {name: level})


def _image_version(work: Work) -> str:
    return version(components(work.client, _IMAGE).get(_IMAGE, {}))


def _install(work: Work, card: Card) -> None:
    client = work.client
    if running := running_update(client):
        # A run that was killed left it. Its image may be another.
        with suppress(RefusedError):
            client.await_task(running)
            if _await_image(work, card):
                return
    if not (target := link(components(client, _IMAGE).get(_IMAGE))):
        raise work.refusal(f"its firmware inventory has no {_IMAGE}", "Update the BMC's firmware.")
    protocol, _, location = card.bfb_url.partition("://")
    # The card has one rshim, which the BMC gets only if the host lets go.
    host_had_rshim = _extension(work).get("HostRshim") == _SWITCH[True]
    set_host_rshim(work, False)
    try:
        own = client.follow(work.manager, "Oem", "Nvidia")
        if dig(own, "BmcRShim", "BmcRShimEnabled") is False:
            work.patch("BMC rshim: off -> on", own, {"BmcRShim": {"BmcRShimEnabled": True}})
        client.act(
            client.follow(client.root, "UpdateService"),
            "UpdateService.SimpleUpdate",
            # NVIDIA's manual writes the address without a scheme, and the target without a slash.
            TransferProtocol=protocol.upper(),
            ImageURI=location,
            Targets=[target.lstrip("/")],
        )
        if not _await_image(work, card):
            cause = f"after the install, {_IMAGE} is '{_image_version(work)}'"
            raise work.refusal(cause, "If that is this image, write it as `dpus.bfb.version`.")
    finally:
        if host_had_rshim:
            set_host_rshim(work, True)


def _await_image(work: Work, card: Card) -> bool:
    """The task ends when the image is sent. The card then installs it, and must keep its power."""
    return patiently(lambda: _image_version(work) == card.bfb_version, bool, work.timing.task)
