"""Starting and stopping the host."""

from contextlib import suppress
from enum import StrEnum

from aifactory_iac.common.errors import DeviceError
from aifactory_iac.drivers.nvlink import Rack, require_ready
from aifactory_iac.drivers.polling import UnreachableError, poll_until
from aifactory_iac.drivers.redfish.resources import ServerError
from aifactory_iac.drivers.redfish.session import BmcSession

_RESET, _BMC_RESET = "ComputerSystem.Reset", "Manager.Reset"


class Power(StrEnum):
    UNCHANGED = "unchanged"
    STARTED = "started"
    STARTED_ONCE = "started-once"
    """Started if no run has seen it on. Otherwise someone has stopped it on purpose."""
    STOPPED = "stopped"


def is_off(session: BmcSession) -> bool:
    return session.system().get("PowerState") == "Off"


def set_power(session: BmcSession, wanted: Power, rack: Rack | None) -> None:
    if wanted is Power.STARTED_ONCE:
        wanted = Power.UNCHANGED if session.record.get("has_run") else Power.STARTED
        if wanted is Power.UNCHANGED and is_off(session):
            session.outcome.is_left_off = True
            session.outcome.notes.append(
                "its host was stopped, and stays off until aifactory.iac.power starts it"
            )
    if wanted is not Power.UNCHANGED and session.client.endpoint.site and not is_off(session):
        session.remember("has_run", True)
    if wanted is Power.STOPPED and not is_off(session):
        session.outcome.found["power"] = Power.STARTED.value
        session.change("power: on -> off", lambda: stop(session))
    elif wanted is Power.STARTED and session.system().get("PowerState") not in ("On", "PoweringOn"):
        session.outcome.found["power"] = Power.STOPPED.value
        require_rack(session, rack)
        session.change("power: off -> on", lambda: _start(session))
        session.remember("has_run", bool(session.client.endpoint.site))
        # This boot brings in what was staged.
        session.outcome.pending.clear()


def require_rack(session: BmcSession, rack: Rack | None) -> None:
    """A compute tray that starts before its rack's NMX-C is left out of the NVLink domain."""
    try:
        if rack:
            require_ready(rack)
    except DeviceError as error:
        cause = f"it may not start, because of {rack and rack.name}: {error.cause}"
        if not session.check:
            raise DeviceError(session.client.name, cause, error.remedy) from None
        session.outcome.notes.append(cause)


def cycle(session: BmcSession) -> None:
    """Off and on, not a restart: a card keeps its mode for as long as it has power."""
    if not is_off(session):
        stop(session)
    _start(session)


def stop(session: BmcSession) -> None:
    if "GracefulShutdown" in _reset_types(session):
        if _reset(session, "GracefulShutdown", "Off", session.timing.shutdown):
            return
        session.outcome.notes.append(f"it did not shut down in {session.timing.shutdown:g} s")
    if not _reset(session, "ForceOff", "Off", session.timing.boot):
        raise session.refusal("it does not power off", "See the BMC's event log.")


def restart_bmc(session: BmcSession) -> None:
    """The host keeps running. This does not wait for the BMC."""
    client = session.client
    kinds = client.choices(session.manager, _BMC_RESET, "ResetType")
    kind = "ForceRestart" if kinds and "GracefulRestart" not in kinds else "GracefulRestart"
    # It may go down before it answers.
    with suppress(UnreachableError):
        client.post(client.target(session.manager, _BMC_RESET), {"ResetType": kind}, wait=False)


def _start(session: BmcSession) -> None:
    if session.system().get("PowerState") == "PoweringOff":
        poll_until(lambda: is_off(session), bool, session.timing.shutdown)
    kind = "On" if "On" in _reset_types(session) else "ForceOn"
    if not _reset(session, kind, "On", session.timing.boot):
        raise session.refusal("it does not power on", "See the BMC's event log.")


def _reset(session: BmcSession, kind: str, state: str, seconds: float) -> bool:
    def has_arrived() -> bool:
        return session.system().get("PowerState") == state

    try:
        session.client.act(session.system(), _RESET, ResetType=kind)
    except ServerError:
        # The action may have been taken all the same, so it is not sent again.
        if not poll_until(has_arrived, bool, session.timing.shutdown):
            raise
    return poll_until(has_arrived, bool, seconds)


def _reset_types(session: BmcSession) -> list[str]:
    listed = session.client.choices(session.system(), _RESET, "ResetType")
    return listed or ["On", "GracefulShutdown", "ForceOff"]
