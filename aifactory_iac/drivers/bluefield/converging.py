"""Bring DPUs to their settings: each alone as far as that goes, then a node's cards together."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from aifactory_iac.common.errors import DeviceError
from aifactory_iac.drivers.bluefield.card import Card, disruptions, set_host_rshim, unstage
from aifactory_iac.drivers.endpoint import Endpoint
from aifactory_iac.drivers.polling import poll_until
from aifactory_iac.drivers.redfish import IncompleteError, Options, Outcome, Settings, power
from aifactory_iac.drivers.redfish.accounts import enter
from aifactory_iac.drivers.redfish.converging import arrive, set_controller
from aifactory_iac.drivers.redfish.images import compare_firmware
from aifactory_iac.drivers.redfish.resources import RefusedError

# One to leave NIC mode, and one for what needs the Arm cores.
_MOST_CYCLES = 2
_CYCLING = "cycling_for_dpus"
_LONGEST_BMC_BOOT = 300


def converge(
    endpoint: Endpoint, bmc: Settings, card: Card, options: Options, *, is_booting: bool = False
) -> Outcome:
    """What needs a power cycle is reported as pending. It is not even staged, or an unplanned
    reboot would bring it in. A card `is_booting` if its node has just been started."""
    with arrive(endpoint, options) as session:
        if is_booting:
            poll_until(
                lambda: session.client.root, bool, min(options.timing.boot, _LONGEST_BMC_BOOT)
            )
        if enter(session, options.old_password):
            set_controller(session, bmc)
            with session.step():
                changes = disruptions(session, card)
                session.outcome.pending += (change.line for change in changes)
                if not changes:
                    session.remember("cycled_in_vain", None)
                unstage(session, {change.subject for change in changes})
            # Zero trust may have to end before the host can have rshim.
            if not (card.host_rshim and session.outcome.pending):
                with session.step():
                    set_host_rshim(session, card.host_rshim)
            compare_firmware(session, bmc.firmware, read_all=options.read_firmware)
    return session.outcome


def cycle_node(host: Endpoint, dpus: Sequence[tuple[Endpoint, Card]], options: Options) -> Outcome:
    """Make what is pending on one node's cards, with a power cycle through the host's own BMC."""
    outcome, options = Outcome(), replace(options, old_password="")
    try:
        for _ in range(1 if options.check else _MOST_CYCLES):
            if not any(_pending(dpu, card, options) for dpu, card in dpus):
                break
            if not may_cycle(host, options, outcome):
                break
            started = [_start(dpu, card, options, outcome) for dpu, card in dpus]
            cycle_host(host, options, outcome)
            for (dpu, card), subjects in zip(dpus, started, strict=True):
                if not options.check:
                    _await(dpu, card, subjects, options)
    except DeviceError as error:
        raise IncompleteError([error], outcome) from None
    return outcome


def may_cycle(host: Endpoint, options: Options, outcome: Outcome) -> bool:
    """Ask before anything is staged. A node that is off stays off, unless a run that was cut
    short stopped it. Raises `DeviceError` if it could not be started again."""
    with arrive(host, options) as session:
        enter(session, "")
        if not power.is_off(session):
            session.remember(_CYCLING, None)
        elif not session.record.get(_CYCLING):
            outcome.notes.append(f"{host.name} has its host off, so its DPUs are left as they are")
            return False
        power.require_rack(session, options.rack)
    return True


def cycle_host(host: Endpoint, options: Options, outcome: Outcome) -> None:
    with arrive(host, options) as session:
        enter(session, "")
        session.remember(_CYCLING, True)
        try:
            session.change(f"{host.name}: power: off, then on", lambda: power.cycle(session))
        finally:
            if not power.is_off(session):
                session.remember(_CYCLING, None)
    outcome.changes += session.outcome.changes
    outcome.notes += session.outcome.notes


def _pending(dpu: Endpoint, card: Card, options: Options) -> bool:
    with arrive(dpu, options) as session:
        enter(session, "")
        changes = disruptions(session, card)
        if changes and not any(change.start for change in changes):
            raise session.refusal("in NIC mode it takes no image", "Ask for DPU mode too.")
        session.require_untried([change.line for change in changes])
        return bool(changes)


def _start(dpu: Endpoint, card: Card, options: Options, outcome: Outcome) -> set[str]:
    started = set()
    with arrive(dpu, options) as session:
        enter(session, "")
        for subject, line, start in disruptions(session, card):
            if start or options.check:
                if start and not options.check:
                    start()
                outcome.changes.append(f"{dpu.name}: {line}")
                started.add(subject)
    return started


def _await(dpu: Endpoint, card: Card, subjects: set[str], options: Options) -> None:
    with arrive(dpu, options) as session:

        def left() -> list[str]:
            try:
                return [c.line for c in disruptions(session, card) if c.subject in subjects]
            except RefusedError as error:
                # Its BIOS attributes may be gone until the Arm cores have booted.
                return [error.cause]

        # The card's BMC may have lost its power too.
        poll_until(lambda: enter(session, ""), bool, options.timing.boot)
        if lines := poll_until(left, lambda lines: not lines, options.timing.boot):
            with suppress(RefusedError):
                session.remember("cycled_in_vain", [c.line for c in disruptions(session, card)])
            remedy = "If the card keeps its power while the host is off, pull the node's power."
            raise session.refusal(f"still pending after a power cycle: {'; '.join(lines)}", remedy)
        unstage(session, set())
        set_host_rshim(session, card.host_rshim)
