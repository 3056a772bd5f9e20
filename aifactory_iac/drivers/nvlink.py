"""Whether an NVL72 rack's switch trays are ready for its compute trays. It changes nothing."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from aifactory_iac.drivers.endpoint import Endpoint, UnreachableError
from aifactory_iac.drivers.nvue.client import connect
from aifactory_iac.drivers.nvue.trees import branch
from aifactory_iac.drivers.waiting import patiently
from aifactory_iac.errors import DeviceError, shortened

_APP = "nmx-controller"


@dataclass(frozen=True)
class Rack:
    name: str
    trays: Sequence[Endpoint] = field(repr=False)
    fault: DeviceError | None = None
    """If one is known already. Eighteen tries of a wrong password would lock the account."""


class NotReadyError(UnreachableError):
    """NMX-C is starting, or has stopped."""


def require_ready(rack: Rack, seconds: float = 0) -> str:
    """The tray that runs NMX-C. Trays that are still booting get `seconds`."""
    if rack.fault:
        raise rack.fault
    try:
        return patiently(lambda: _controller(rack), bool, seconds)
    except DeviceError as error:
        if error.device == rack.name:
            raise
        cause = f"its switch tray {error.device} is not ready: {error.cause}"
        raise DeviceError(rack.name, cause, error.remedy) from None


def _controller(rack: Rack) -> str:
    states = {tray.name: state for tray in rack.trays if (state := _nmx_state(tray))}
    running = [name for name, state in states.items() if state == "ok"]
    if not states:
        remedy = "On one tray, run `nv set cluster state enabled` and `nv config apply`."
        raise DeviceError(rack.name, "none of its switch trays has the cluster enabled", remedy)
    if len(running) > 1:
        cause = f"NMX-C runs on more than one tray: {', '.join(running)}"
        raise DeviceError(rack.name, cause, "Disable the cluster on all but one.")
    if not running:
        name, state = next(iter(states.items()))
        remedy = "See `nv show cluster apps` there."
        raise NotReadyError(rack.name, f"NMX-C on {name} is {state}", remedy)
    return running[0]


def _nmx_state(tray: Endpoint) -> str | None:
    """None where the cluster is not enabled."""
    with connect(tray) as client:
        if client.state("cluster").get("state") != "enabled":
            return None
        app = branch(client.state("cluster/apps"), _APP)
    status, reason = str(app.get("status") or "not installed"), app.get("reason")
    return f"{status} ({shortened(str(reason))})" if reason and status != "ok" else status
