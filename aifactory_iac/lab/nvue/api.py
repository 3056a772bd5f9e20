"""The requests that a switch answers."""

import math
import time
from collections.abc import Callable
from functools import partial
from http import HTTPStatus

from aifactory_iac.common.errors import InputError
from aifactory_iac.common.trees import Tree, at, merged
from aifactory_iac.lab.forwarding import ConfigError
from aifactory_iac.lab.nvue import settings
from aifactory_iac.lab.nvue.ports import Ports
from aifactory_iac.lab.nvue.switch import Revision, Switch
from aifactory_iac.lab.server import HttpError, Request, Response

_NO_SUCH_THING = "The requested item does not exist."
# NVIDIA's client warns of "many" and gives no number.
_MOST_PORTS_UNFILTERED = 32


def answer(switch: Switch, ports: Ports, request: Request) -> Response | None:
    if not switch.answers:
        return None
    if not switch.log_in(*request.credentials):
        raise HttpError(HTTPStatus.UNAUTHORIZED, "Authorization required.")
    if request.credentials[1] == settings.FACTORY_PASSWORD or switch.passwords_have_expired:
        raise HttpError(HTTPStatus.FORBIDDEN, "The password must be changed.")
    match request.method, request.path:
        case "POST", ("nvue_v1", "revision"):
            number = switch.new_revision()
            return Response(HTTPStatus.CREATED, {number: _status(switch.revisions[number])})
        case "GET", ("nvue_v1", "revision"):
            return Response(HTTPStatus.OK, {n: _status(r) for n, r in switch.revisions.items()})
        case "GET", ("nvue_v1", "revision", number):
            return Response(HTTPStatus.OK, _status(_revision(switch, number)))
        case "PATCH", ("nvue_v1", "revision", number):
            return Response(HTTPStatus.OK, _transition(switch, number, _body(request)))
        case "DELETE", ("nvue_v1", "revision", number):
            _pending(switch, number)
            switch.discard(number)
            return Response(HTTPStatus.NO_CONTENT)
        case "POST", ("nvue_v1", *path):
            return Response(HTTPStatus.CREATED, start(switch, path, _body(request)))
        case "GET", ("nvue_v1", *path):
            return Response(HTTPStatus.OK, _read(switch, ports, path, request))
        case "PATCH", ("nvue_v1", *path):
            _edit(switch, path, request, _body(request))
            return Response(HTTPStatus.OK, settings.shown(request.body))
        case "DELETE", ("nvue_v1", *path):
            _edit(switch, path, request, None)
            return Response(HTTPStatus.NO_CONTENT)
    raise HttpError(HTTPStatus.NOT_FOUND, _NO_SUCH_THING)


def _body(request: Request) -> Tree:
    if not isinstance(request.body, dict):
        raise HttpError(HTTPStatus.BAD_REQUEST, "The body must be an object.")
    return request.body


def _revision(switch: Switch, number: str) -> Revision:
    if number not in switch.revisions:
        raise HttpError(HTTPStatus.NOT_FOUND, _NO_SUCH_THING)
    return switch.revisions[number]


def _pending(switch: Switch, number: str) -> Revision:
    if (revision := _revision(switch, number)).state not in ("pending", "invalid"):
        raise HttpError(HTTPStatus.BAD_REQUEST, f"Revision {number} can no longer be changed.")
    return revision


def _status(revision: Revision) -> Tree:
    state, message = revision.state, revision.issue
    issues = {"0": {"code": state, "message": message, "severity": "error"}} if message else {}
    return {"state": state, "transition": {"issue": issues, "progress": ""}}


def _transition(switch: Switch, number: str, body: Tree) -> Tree:
    state = body.get("state")
    if (number, state) == ("applied", "save"):
        switch.save()
        return {"state": "save"}
    revision = _revision(switch, number)
    timer, prompt = at(body, "state-controls").get("confirm"), revision.state
    is_asking = prompt in ("ays", "ignore_fail", "confirm")
    takes_no = prompt != "confirm" or switch.quirks.takes_rejections
    if state == "apply" and not is_asking and isinstance(timer, int | None):
        revision.prompts = at(body, "auto-prompt")
        switch.apply(revision, timer)
    elif is_asking and state == f"{prompt}_yes":
        revision.answer(confirmed=True)
    elif is_asking and state == f"{prompt}_no" and takes_no:
        revision.answer(confirmed=False)
    else:
        raise HttpError(HTTPStatus.BAD_REQUEST, f"A revision cannot be put in state {state!r}.")
    return {**_status(revision), "state": state}


def _config(switch: Switch, revision: str) -> Tree:
    named = {"applied": switch.applied, "operational": switch.applied, "startup": switch.startup}
    return named[revision] if revision in named else _revision(switch, revision).config


def _read(switch: Switch, ports: Ports, path: list[str], request: Request) -> Tree:
    revision = request.query.get("rev", "operational")
    if revision == "operational" and (state := image_state(switch, path)) is not None:
        return state
    match revision, path:
        case "operational", ["interface"]:
            return _interfaces(switch, ports, request.includes)
        case "operational", ["evpn", "multihoming"] if at(switch.applied, *path):
            left = math.ceil(switch.startup_delay_left)
            timer = time.strftime("%H:%M:%S", time.gmtime(left)) if left else "--:--:--"
            return {**at(switch.applied, *path), "startup-delay-timer": timer}
        case "operational", ["interface", port, "link", "phy", "health"]:
            if health := ports.health(switch.name, port):
                return health | at(switch.quirks.worn_ports, *path[1:])
    config = _config(switch, revision)
    if path and path[-1] not in at(config, *path[:-1]):
        raise HttpError(HTTPStatus.NOT_FOUND, _NO_SUCH_THING)
    match revision, path:
        case "operational", ["vrf", vrf, "router", "bgp", "neighbor"]:
            return _neighbours(switch, vrf, request.query.get("view") == "detail")
    if "diff" in request.query:
        config = settings.only_in(config, _config(switch, request.query["diff"]))
    return settings.shown(at(config, *path))


def _neighbours(switch: Switch, vrf: str, in_detail: bool) -> Tree:
    sessions = switch.forwarding.sessions(switch.name, vrf)
    states = {name: "established" if is_up else "idle" for name, is_up in sessions.items()}
    if not in_detail:
        return {name: {"state": state} for name, state in states.items()}
    details: Tree = {name: {"session-state": state} for name, state in states.items()}
    routes = switch.forwarding.evpn_routes(switch.name) if vrf == "default" else {}
    for name in details.keys() & routes.keys():
        details[name]["address-family"] = {"l2vpn-evpn": {"rx-prefix": routes[name]}}
    return details


def _interfaces(switch: Switch, ports: Ports, includes: tuple[str, ...]) -> Tree:
    if not includes and len(at(switch.applied, "interface")) > _MOST_PORTS_UNFILTERED:
        raise HttpError(HTTPStatus.BAD_GATEWAY, "nvued gave no answer.")
    patterns = [include.strip("/").split("/") for include in includes or ["/*"]]
    with_lldp = any(pattern[1:2] in ([], ["*"], ["lldp"]) for pattern in patterns)
    try:
        listing = ports.listing(switch.name, with_lldp=with_lldp)
    except InputError as error:
        raise HttpError(HTTPStatus.CONFLICT, f"{error.cause}. {error.remedy}") from None
    for bond, is_up in switch.bonds().items():
        listing[bond] = {"type": "bond", "link": {"oper-status": "up" if is_up else "down"}}
    return settings.included(merged(listing, switch.quirks.worn_ports), patterns)


def _edit(switch: Switch, path: list[str], request: Request, patch: Tree | None) -> None:
    revision = _pending(switch, request.query.get("rev", ""))
    for key in reversed(path):
        patch = {key: patch}
    try:
        edited = {} if patch is None else settings.patched(revision.config, patch, switch.schema)
    except ConfigError as error:
        raise HttpError(HTTPStatus.BAD_REQUEST, str(error)) from None
    revision.config = edited


def image_state(switch: Switch, path: list[str]) -> Tree | None:
    match path:
        case ["system", "version"]:
            return {"product-release": switch.images.release}
        case ["system", "image"]:
            return switch.images.shown()
        case ["system", "image", "files"]:
            return switch.images.files
        case ["action"]:
            return switch.jobs.states
        case ["action", number]:
            return switch.jobs.states.get(number)
    return None


def start(switch: Switch, path: list[str], body: Tree) -> int:
    action = next(iter(body), "")
    work = _work(switch, [*path, action], at(body, action, "parameters"))
    if not work or at(body, action).get("state") != "start":
        raise HttpError(HTTPStatus.BAD_REQUEST, f"The action {action!r} cannot be started so.")
    return switch.jobs.start(work)


def _work(switch: Switch, words: list[str], parameters: Tree) -> Callable[[], None] | None:
    images = switch.images
    match words, parameters:
        case ["system", "image", "@fetch"], {"remote-url": str(url)}:
            return partial(images.fetch, url)
        case ["system", "image", "files", name, "@install"], _ if name in images.files:
            return partial(images.install, name)
        case ["system", "image", "files", name, "@delete"], _ if name in images.files:
            return partial(images.delete, name)
        case ["system", "image", "@boot-next"], {"partition": str(partition)}:
            return partial(images.boot_next, partition)
        case ["system", "@reboot"], _ if parameters == {switch.quirks.reboot_flag: True}:
            return switch.reboot
    return None
