"""Bring the machines of one rack to their firmware."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from aifactory_iac.common.errors import DeviceError
from aifactory_iac.drivers.endpoint import Endpoint
from aifactory_iac.drivers.files import forget, write_whole
from aifactory_iac.drivers.nvlink import require_ready
from aifactory_iac.drivers.polling import poll_until
from aifactory_iac.drivers.redfish import images, power
from aifactory_iac.drivers.redfish.accounts import enter
from aifactory_iac.drivers.redfish.converging import Options, arrive
from aifactory_iac.drivers.redfish.images import Image, compare_firmware, components
from aifactory_iac.drivers.redfish.power import Power
from aifactory_iac.drivers.redfish.resources import RefusedError
from aifactory_iac.drivers.redfish.session import BmcSession, Outcome


@dataclass(frozen=True)
class Machine:
    bmc: Endpoint
    versions: Mapping[str, str]
    """Those that no image holds are only compared."""
    images: Sequence[Image]
    mark: Path
    """A file that exists while the machine is being worked on. It tells a rerun that the host is
    off because of the update, and not because someone wants it so."""
    is_switch_tray: bool = False


@dataclass
class Report:
    changes: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    failures: list[DeviceError] = field(default_factory=list)


def dry_run(machine: Machine, options: Options) -> Outcome:
    """What an update would do. It raises what would make that fail, as far as can be told."""
    is_unfinished = machine.mark.exists()
    with arrive(machine.bmc, replace(options, check=True)) as session:
        enter(session, "")
        if _is_left_off(session, machine):
            return session.outcome
        held = {name for image in machine.images for name in image.versions}
        compare_firmware(session, {n: v for n, v in machine.versions.items() if n not in held})
        for name in () if is_unfinished else sorted(held):
            if not components(session.client, name):
                remedy = "Correct its name under `firmware` in the site file."
                raise session.refusal(f"{name} is not in its firmware inventory", remedy)
        _install(session, machine)
        if is_unfinished:
            session.outcome.changes.append("finish the last update")
    return session.outcome


def update_rack(machines: Sequence[Machine], options: Options) -> Report:
    """All at once, but NVLink switch trays go first, with the compute trays off meanwhile: one
    that runs while its switches restart drops out of the NVLink domain. A failure ends it."""
    trays = [machine for machine in machines if machine.is_switch_tray]
    servers = [machine for machine in machines if not machine.is_switch_tray]
    report = Report()

    def each(step: Callable[[BmcSession, Machine], None], some: Sequence[Machine]) -> None:
        if some and not report.failures:
            with ThreadPoolExecutor(len(some)) as pool:
                list(pool.map(partial(_visit, step, options, report), some))

    if trays:
        each(_stop, servers)
        each(partial(_update, replace(options, rack=None)), trays)
    if options.rack and not report.failures:
        try:
            require_ready(options.rack, options.timing.boot if trays else 0)
        except DeviceError as error:
            report.failures.append(error)
    each(partial(_update, options), servers)
    return report


def _visit(
    step: Callable[[BmcSession, Machine], None], options: Options, report: Report, machine: Machine
) -> None:
    name, outcome = machine.bmc.name, Outcome()
    try:
        with arrive(machine.bmc, options) as session:
            outcome = session.outcome
            enter(session, "")
            if not _is_left_off(session, machine):
                write_whole(name, machine.mark, "")
                step(session, machine)
    except DeviceError as error:
        report.failures.append(error)
    report.changes.extend([f"{name}: {line}" for line in outcome.changes])
    report.notes.extend([f"{name}: {line}" for line in outcome.notes])


def _is_left_off(session: BmcSession, machine: Machine) -> bool:
    if is_left := not machine.mark.exists() and power.is_off(session):
        session.outcome.found["power"] = Power.STOPPED.value
        session.outcome.notes.append("its host is off, so it is left as it is")
    return is_left


def _stop(session: BmcSession, _: Machine) -> None:
    power.set_power(session, Power.STOPPED, None)


def _update(options: Options, session: BmcSession, machine: Machine) -> None:
    if running := images.running_update(session.client):
        # Its image may be another, so how it ends does not matter.
        with suppress(RefusedError):
            session.client.await_task(running)
    # GPUs and adapters take an image only while they have power.
    power.set_power(session, Power.STARTED, options.rack)
    if _install(session, machine):
        session.change("power: off, and the BMC restarted", lambda: images.activate(session))
        power.set_power(session, Power.STARTED, options.rack)
        _await_versions(session, machine)
    session.remember("installed_in_vain", None)
    forget(machine.bmc.name, machine.mark)


def _install(session: BmcSession, machine: Machine) -> bool:
    due = [(image, lines) for image in machine.images if (lines := _mismatches(session, image))]
    for image, lines in due:
        images.require_takes(session, image)
        if image.fingerprint() in (session.record.get("installed_in_vain") or ()):
            cause = f"{image.name} was installed before, and still {'; '.join(lines)}"
            raise session.refusal(
                cause, f"Correct the image or its versions. {session.record.way_out}"
            )
    for image, lines in due:
        line = f"install {image.name}: {'; '.join(lines)}"
        session.change(line, partial(images.install, session, image))
    return bool(due)


def _mismatches(session: BmcSession, image: Image) -> list[str]:
    look = replace(session, outcome=Outcome())
    compare_firmware(look, image.versions)
    return look.outcome.mismatches


def _await_versions(session: BmcSession, machine: Machine) -> None:
    def left() -> dict[str, list[str]]:
        try:
            return {i.fingerprint(): m for i in machine.images if (m := _mismatches(session, i))}
        except RefusedError as error:
            # The inventory fills as the machine boots.
            return {image.fingerprint(): [error.cause] for image in machine.images}

    if failed := poll_until(left, lambda failed: not failed, session.timing.boot):
        session.remember("installed_in_vain", list(failed))
        lines = dict.fromkeys(line for own in failed.values() for line in own)
        remedy = "Check that the images hold these versions. If so, pull the machine's power."
        raise session.refusal(f"after the update, {'; '.join(lines)}", remedy)
