"""An NVLink switch tray's NVOS, as far as it tells of the cluster."""

from dataclasses import dataclass, field
from http import HTTPStatus

from aifactory_iac.intent.tree import Tree
from aifactory_iac.lab.redfish.bmc import Bmc
from aifactory_iac.lab.server import HttpError, Request, Response

NMX_C = "nmx-controller"


@dataclass
class Tray:
    bmc: Bmc
    password: str = field(repr=False)
    has_cluster: bool
    nmx_has_failed: bool = False
    is_dead: bool = False

    @property
    def is_up(self) -> bool:
        return self.bmc.is_on and not self.is_dead

    def status(self) -> Tree:
        detail = f"NMX-C {self._controller()['status']}" if self.has_cluster and self.is_up else ""
        return {"state": "on" if self.is_up else "off", "detail": detail}

    def answer(self, request: Request) -> Response | None:
        if not self.is_up:
            return None
        if request.credentials != ("admin", self.password):
            raise HttpError(HTTPStatus.UNAUTHORIZED, "Authorization required.")
        match request.method, request.path:
            case "GET", ("nvue_v1", "cluster"):
                state = "enabled" if self.has_cluster else "disabled"
                return Response(HTTPStatus.OK, {"state": state})
            case "GET", ("nvue_v1", "cluster", "apps"):
                apps = {NMX_C: self._controller()} if self.has_cluster else {}
                return Response(HTTPStatus.OK, apps)
        raise HttpError(HTTPStatus.NOT_FOUND, "The requested item does not exist.")

    def _controller(self) -> Tree:
        if self.nmx_has_failed:
            return {"status": "not ok", "reason": "GFM: UNCONFIGURED"}
        return {"status": "ok", "reason": "", "addition-info": "CONTROL_PLANE_STATE_CONFIGURED"}
