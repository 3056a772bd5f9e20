"""The requests that a switch answers."""

from http import HTTPStatus

from aifactory_iac.errors import InputError
from aifactory_iac.intent.tree import Tree, at, merged
from aifactory_iac.lab.forwarding import ConfigError
from aifactory_iac.lab.nvue import actions, settings
from aifactory_iac.lab.nvue.ports import Ports
from aifactory_iac.lab.nvue.switch import Revision, Switch
from aifactory_iac.lab.server import HttpError, Request, Response

_NO_SUCH_THING = "The requested item does not exist."


def answer(switch: Switch, ports: Ports, request: Request) -> Response | None:
    if not switch.answers:
        return None
    if not switch.admits(*request.credentials):
        raise HttpError(HTTPStatus.UNAUTHORIZED, "Authorization required.")
    if request.credentials[1] == settings.FACTORY_PASSWORD:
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
            return Response(HTTPStatus.CREATED, actions.start(switch, path, _body(request)))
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
    waits = revision.state == switch.quirks.waiting_state
    timer, answers = at(body, "state-controls").get("confirm"), at(body, "auto-prompt")
    may_apply = isinstance(timer, int | None) and (switch.quirks.apply_confirms or not waits)
    if state == "apply" and answers.get("ays") != "ays_yes":
        revision.issue, revision.state = "The client did not answer the prompt.", "ays_fail"
    elif state == "apply" and may_apply:
        revision.gives_up = answers.get("ignore_fail") == "ignore_fail_no"
        switch.apply(revision, timer)
    elif state == "confirm_yes" and waits:
        revision.answer(confirmed=True)
    elif (state == "ignore_fail_no" and revision.state == "ignore_fail") or (
        state == "confirm_no" and waits and switch.quirks.takes_rejections
    ):
        revision.answer(confirmed=False)
    else:
        raise HttpError(HTTPStatus.BAD_REQUEST, f"A revision cannot be put in state {state!r}.")
    return {**_status(revision), "state": state}


def _config(switch: Switch, revision: str) -> Tree:
    named = {"applied": switch.applied, "operational": switch.applied, "startup": switch.startup}
    return named[revision] if revision in named else _revision(switch, revision).config


def _read(switch: Switch, ports: Ports, path: list[str], request: Request) -> Tree:
    revision = request.query.get("rev", "operational")
    if revision == "operational" and (state := actions.state(switch, path)) is not None:
        return state
    match revision, path:
        case "operational", ["interface"]:
            return _interfaces(switch, ports)
        case "operational", ["interface", port, "link", "phy", "health"]:
            if health := ports.health(switch.name, port):
                return health | at(switch.quirks.worn_ports, *path[1:])
    config = _config(switch, revision)
    if path and path[-1] not in at(config, *path[:-1]):
        raise HttpError(HTTPStatus.NOT_FOUND, _NO_SUCH_THING)
    match revision, path:
        case "operational", ["vrf", vrf, "router", "bgp", "neighbor"]:
            return {
                neighbour: {"session-state": "established" if is_up else "idle"}
                for neighbour, is_up in switch.forwarding.sessions(switch.name, vrf).items()
            }
    if "diff" in request.query:
        config = settings.only_in(config, _config(switch, request.query["diff"]))
    return settings.shown(at(config, *path))


def _interfaces(switch: Switch, ports: Ports) -> Tree:
    try:
        listing = ports.listing(switch.name)
    except InputError as error:
        raise HttpError(HTTPStatus.CONFLICT, f"{error.cause}. {error.remedy}") from None
    return merged(listing, switch.quirks.worn_ports)


def _edit(switch: Switch, path: list[str], request: Request, patch: Tree | None) -> None:
    revision = _pending(switch, request.query.get("rev", ""))
    for key in reversed(path):
        patch = {key: patch}
    try:
        edited = {} if patch is None else settings.patched(revision.config, patch, switch.schema)
    except ConfigError as error:
        raise HttpError(HTTPStatus.BAD_REQUEST, str(error)) from None
    revision.config = edited
