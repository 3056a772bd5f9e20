"""The lab's own process: `python -m aifactory_iac.lab.daemon SITE [NETWORK ...]`.

It prints one line of JSON when it is ready, or why it is not, and runs until it is terminated.
"""

import hmac
import json
import resource
import signal
import sys
from contextlib import suppress
from functools import partial
from http import HTTPStatus
from pathlib import Path
from typing import Any

from aifactory_iac.checks.validation import require_valid
from aifactory_iac.common.errors import InputError
from aifactory_iac.common.passwords import new_site_secret
from aifactory_iac.common.trees import Tree, at
from aifactory_iac.lab.devices import Lab
from aifactory_iac.lab.folder import LabFolder, LabPort, write_inventory
from aifactory_iac.lab.nvue.switch import Switch
from aifactory_iac.lab.redfish.mockups import read_mockup
from aifactory_iac.lab.renames import has_same_cables
from aifactory_iac.lab.server import HttpError, Request, Response, self_signed
from aifactory_iac.plan import Network
from aifactory_iac.planner import plan_site
from aifactory_iac.site import load_site

_OPEN_FILES = 8192


def main(site: str, *networks: str) -> None:
    folder = LabFolder(Path(site))
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    _allow_open_files(_OPEN_FILES)
    try:
        plan = plan_site(load_site(site))
        mockups = {kind: read_mockup(path) for kind, path in folder.mockups.items()}
        routed = list(map(Network, networks))
        with folder.claim(), Lab(plan, folder.password, routed, mockups, new_site_secret()) as lab:
            write_inventory(lab, folder.path)
            identity = self_signed("lab")
            port = lab.server.serve(partial(_answer, lab, folder), identity.context)
            folder.publish(LabPort(port, identity.certificate))
            print("{}", flush=True)
            while True:
                signal.pause()
    except InputError as error:
        print(json.dumps(_refusal(error)), flush=True)


def _allow_open_files(wanted: int) -> None:
    allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    if most != resource.RLIM_INFINITY:
        wanted = min(wanted, most)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(allowed, wanted), most))


def _refusal(error: InputError) -> Tree:
    place = {"file": error.file and str(error.file), "line": error.line, "key": error.key}
    return {"error": {"cause": error.cause, "remedy": error.remedy, **place}}


def _answer(lab: Lab, folder: LabFolder, request: Request) -> Response:
    if not hmac.compare_digest(request.credentials[1].encode(), lab.password.encode()):
        raise HttpError(HTTPStatus.UNAUTHORIZED, "Authorization required.")
    try:
        return Response(HTTPStatus.OK, _obey(lab, folder, request.body) or {})
    except InputError as error:
        return Response(HTTPStatus.OK, _refusal(error))


def _obey(lab: Lab, folder: LabFolder, order: Any) -> Tree | None:
    match order:
        case ["follow"]:
            plan = plan_site(load_site(folder.site))
            require_valid(plan)
            lab.follow(plan)
            write_inventory(lab, folder.path)
        case ["built"]:
            plan = plan_site(load_site(folder.site))
            if lab.dataplane or not has_same_cables(plan, lab.plan):
                lab.controllers.expect(plan)
            else:
                lab.follow(plan)
            write_inventory(lab, folder.path, plan)
            return {"cables_differ": not has_same_cables(plan, lab.plan)}
        case ["status"]:
            return {
                "dataplane": sorted(lab.dataplane.networks) if lab.dataplane else [],
                "switches": {name: _status(lab, switch) for name, switch in lab.switches.items()},
                "controllers": {
                    name: {"port": lab.listeners[name].port, **state}
                    for name, state in lab.controllers.states().items()
                },
                "unplugged": sorted(map(":".join, lab.wiring.unplugged)),
                "miswired": [list(map(":".join, ends)) for ends in lab.wiring.miswired()],
            }
        case ["fail" | "mend" as verb, str(thing)]:
            lab.set_failed(thing, verb == "fail")
        case ["replace", str(name)]:
            lab.replace(name)
        case ["swap", str(one), str(other)]:
            lab.swap(one, other)
        case ["exec", str(device), *command]:
            if not lab.dataplane:
                remedy = "Run `aifactory lab down`, then `up` with `--dataplane`."
                raise InputError("this lab has no data plane to run commands in", remedy)
            return lab.dataplane.execute(device, command)._asdict()
        case _:
            raise HttpError(HTTPStatus.BAD_REQUEST, "No such order.")
    return None


def _status(lab: Lab, switch: Switch) -> Tree:
    vrfs = at(switch.applied, "vrf") if switch.is_on else {}
    routed = (vrf for vrf in vrfs if at(vrfs, vrf, "router", "bgp", "neighbor"))
    sessions = [
        up for vrf in routed for up in switch.forwarding.sessions(switch.name, vrf).values()
    ]
    return {
        "port": lab.listeners[switch.name].port,
        "state": "off" if not switch.is_on else "configured" if vrfs else "new",
        "release": switch.images.release,
        "drained": at(switch.applied, "maintenance", "unit", "all-protocols").get("mode")
        == "enabled",
        "sessions": len(sessions),
        "established": sum(sessions),
    }


if __name__ == "__main__":
    main(*sys.argv[1:])
