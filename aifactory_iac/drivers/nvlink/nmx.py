"""NMX-C, the controller of a rack's NVLink domain, on the tray that runs it."""

from typing import NamedTuple

from aifactory_iac.common.errors import DeviceError, shortened
from aifactory_iac.common.trees import at
from aifactory_iac.drivers.nvlink.session import ActionError, Session
from aifactory_iac.drivers.polling import poll_until

_APP = "cluster/apps/nmx-controller"
_FM_CONFIG = "sdn/config/apps/nmx-controller/type/fm_config"
_FOLDER = "/host/aifactory"
"""Where ZTP leaves the `fm_config`."""


class NmxState(NamedTuple):
    status: str
    reason: str
    control_plane: str

    @property
    def is_ready(self) -> bool:
        """`status` alone is also `ok` while Fabric Manager has configured nothing."""
        return self.control_plane == "CONTROL_PLANE_STATE_CONFIGURED"

    @property
    def is_stopped(self) -> bool:
        return (
            self.status.lower() == "stopped"
            or self.reason == "stopped by user"
            or self.control_plane.endswith("STOPPED")
        )

    def __str__(self) -> str:
        status = "not configured" if self.status == "ok" else self.status or "not running"
        details = ", ".join(filter(None, (self.reason, self.control_plane)))
        return f"{status} ({shortened(details, 200)})" if details else status


def read(tray: Session) -> NmxState | None:
    """None where the cluster is not enabled."""
    if tray.client.state("cluster").get("state") not in ("enabled", "start"):
        return None
    app = tray.client.state_if_any(_APP)
    # NVOS has spelt it both ways.
    control_plane = app.get("addition-info") or app.get("additional-info")
    parts = app.get("status"), app.get("reason"), control_plane
    return NmxState(*(str(part or "").strip() for part in parts))


def has_fetched(tray: Session, topology: str) -> bool:
    return f"{topology}.cfg" in tray.client.state_if_any(f"{_FM_CONFIG}/files")


def configure(tray: Session, topology: str, seconds: float) -> None:
    """This restarts it: Fabric Manager reads its settings only when it starts."""
    if (state := read(tray)) and state.is_stopped:
        tray.act(_APP, "start")
    if not poll_until(lambda: _is_connected(tray), bool, seconds):
        cause = f"NVOS has no connection to NMX-C, which is {read(tray)}"
        raise DeviceError(tray.client.name, cause, "See `nv show cluster apps running` there.")
    file = f"{topology}.cfg"
    try:
        tray.act(_FM_CONFIG, "fetch", {"remote-url": f"file://{_FOLDER}/{file}"})
    except ActionError as error:
        remedy = (
            "ZTP leaves that file. Run `aifactory.iac.provisioning`, and then on the tray"
            " `curl http://ADMIN-SERVER:8080/nvos/provision | sudo bash`."
        )
        raise DeviceError(error.device, error.cause, remedy) from None
    tray.act(f"{_FM_CONFIG}/files/{file}", "install")
    tray.act(_APP, "stop")
    tray.act(_APP, "start")


def _is_connected(tray: Session) -> bool:
    cluster = tray.client.state("cluster")
    return "up" in (cluster.get("nmxc-conn"), at(cluster, "nmxc-conn").get("state"))
