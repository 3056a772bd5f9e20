"""Starting and stopping the host."""

from contextlib import suppress
from enum import StrEnum

from aifactory_iac.common.errors import DeviceError
from aifactory_iac.drivers.endpoint import UnreachableError
from aifactory_iac.drivers.nvlink import Rack, require_ready
from aifactory_iac.drivers.redfish.errors import ServerError
from aifactory_iac.drivers.redfish.work import Work
from aifactory_iac.drivers.waiting import patiently

_RESET, _BMC_RESET = "ComputerSystem.Reset", "Manager.Reset"


class Power(StrEnum):
    UNCHANGED = "unchanged"
    STARTED = "started"
    STARTED_ONCE = "started-once"
    """Started if no run has seen it on. Otherwise someone has stopped it on purpose."""
    STOPPED = "stopped"


def is_off(work: Work) -> bool:
    return work.system().get("PowerState") == "Off"


def set_power(work: Work, wanted: Power, rack: Rack | None) -> None:
    if wanted is Power.STARTED_ONCE:
        wanted = Power.UNCHANGED if work.record.get("has_run") else Power.STARTED
        if wanted is Power.UNCHANGED and is_off(work):
            work.outcome.is_left_off = True
            work.outcome.notes.append("its host was stopped, and stays off until `power` starts it")
    if wanted is not Power.UNCHANGED and work.client.endpoint.site and not is_off(work):
        work.remember("has_run", True)
    if wanted is Power.STOPPED and not is_off(work):
        work.outcome.found["power"] = Power.STARTED.value
        work.change("power: on -> off", lambda: stop(work))
    elif wanted is Power.STARTED and work.system().get("PowerState") not in ("On", "PoweringOn"):
        work.outcome.found["power"] = Power.STOPPED.value
        require_rack(work, rack)
        work.change("power: off -> on", lambda: _start(work))
        work.remember("has_run", bool(work.client.endpoint.site))
        # This boot brings in what was staged.
        work.outcome.pending.clear()


def require_rack(work: Work, rack: Rack | None) -> None:
    """A compute tray that starts before its rack's NMX-C is left out of the NVLink domain."""
    try:
        if rack:
            require_ready(rack)
    except DeviceError as error:
        cause = f"it may not start, because of {rack and rack.name}: {error.cause}"
        if not work.check:
            raise DeviceError(work.client.name, cause, error.remedy) from None
        work.outcome.notes.append(cause)


def cycle(work: Work) -> None:
    """Off and on, not a restart: a card keeps its mode for as long as it has power."""
    if not is_off(work):
        stop(work)
    _start(work)


def stop(work: Work) -> None:
    if "GracefulShutdown" in _reset_types(work):
        if _reset(work, "GracefulShutdown", "Off", work.timing.shutdown):
            return
        work.outcome.notes.append(f"it did not shut down in {work.timing.shutdown:g} s")
    if not _reset(work, "ForceOff", "Off", work.timing.boot):
        raise work.refusal("it does not power off", "See the BMC's event log.")


def restart_bmc(work: Work) -> None:
    """The host keeps running. This does not wait for the BMC."""
    client = work.client
    kinds = client.choices(work.manager, _BMC_RESET, "ResetType")
    kind = "ForceRestart" if kinds and "GracefulRestart" not in kinds else "GracefulRestart"
    # It may go down before it answers.
    with suppress(UnreachableError):
        client.post(client.target(work.manager, _BMC_RESET), {"ResetType": kind}, wait=False)


def _start(work: Work) -> None:
    if work.system().get("PowerState") == "PoweringOff":
        patiently(lambda: is_off(work), bool, work.timing.shutdown)
    kind = "On" if "On" in _reset_types(work) else "ForceOn"
    if not _reset(work, kind, "On", work.timing.boot):
        raise work.refusal("it does not power on", "See the BMC's event log.")


def _reset(work: Work, kind: str, state: str, seconds: float) -> bool:
    def has_arrived() -> bool:
        return work.system().get("PowerState") == state

    try:
        work.client.act(work.system(), _RESET, ResetType=kind)
    except ServerError:
        # The action may have been taken all the same, so it is not sent again.
        if not patiently(has_arrived, bool, work.timing.shutdown):
            raise
    return patiently(has_arrived, bool, seconds)


def _reset_types(work: Work) -> list[str]:
    listed = work.client.choices(work.system(), _RESET, "ResetType")
    return listed or ["On", "GracefulShutdown", "ForceOff"]
