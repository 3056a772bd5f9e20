"""The requests that a BMC answers."""

import time
from collections.abc import Collection
from copy import deepcopy
from http import HTTPStatus

from aifactory_iac.common.trees import Tree
from aifactory_iac.lab.redfish.accounts import unauthorized
from aifactory_iac.lab.redfish.bmc import Bmc
from aifactory_iac.lab.redfish.mockups import ROOT
from aifactory_iac.lab.redfish.store import RedfishError, bad_value, inside, merge, message
from aifactory_iac.lab.server import Request, Response

_CHANGE_REQUIRED = "PasswordChangeRequired"


def answer(bmc: Bmc, request: Request) -> Response | None:
    if bmc.is_dead:
        return None
    time.sleep(bmc.quirks.delay)
    with bmc.lock:
        if bmc.quirks.silent_for:
            bmc.quirks.silent_for -= 1
            return None
        if bmc.quirks.busy_for:
            bmc.quirks.busy_for -= 1
            text = "The service is temporarily unavailable."
            busy = RedfishError(
                HTTPStatus.SERVICE_UNAVAILABLE, "ServiceTemporarilyUnavailable", text
            )
            return busy.response._replace(headers={"Retry-After": str(bmc.quirks.retry_after)})
        response = _route(bmc, request, bmc.store.spelling("/" + "/".join(request.path)))
        if bmc.quirks.errors_for:
            bmc.quirks.errors_for -= 1
            text = "The request failed due to an internal service error."
            raise RedfishError(HTTPStatus.INTERNAL_SERVER_ERROR, "InternalError", text)
        return response


def _route(bmc: Bmc, request: Request, uri: str) -> Response:
    accounts, method = bmc.accounts, request.method
    if (method, uri) == ("GET", ROOT):
        return _read(bmc, request, uri)
    if (method, uri) == ("POST", accounts.session_collection):
        return _log_in(bmc, _body(request))
    name = _caller(bmc, request)
    collection = bmc.store.parent(uri)
    if (method, collection) == ("DELETE", accounts.session_collection):
        accounts.close_session(uri)
        return Response(HTTPStatus.NO_CONTENT)
    own = accounts.uri(name)
    if name in accounts.must_change and uri != own:
        raise RedfishError(HTTPStatus.FORBIDDEN, _CHANGE_REQUIRED, _change_text(own), own)
    if method != "GET" and bmc.store[own].get("RoleId") != "Administrator":
        text = "There are insufficient privileges for the account."
        raise RedfishError(HTTPStatus.FORBIDDEN, "InsufficientPrivilege", text)
    if (method, uri) == ("POST", accounts.collection):
        return Response(HTTPStatus.CREATED, None, {"Location": accounts.create(_body(request))})
    if (method, uri) == ("POST", bmc.store[bmc.firmware.service].get("MultipartHttpPushUri")):
        image = bmc.firmware.pushed(request.headers.get("content-type", ""), request.body)
        return _accepted(bmc, bmc.update(uri, image))
    if method == "POST":
        return _act(bmc, uri, _body(request))
    if not bmc.store[uri]:
        raise _not_found(uri)
    if method == "GET":
        return _read(bmc, request, uri)
    if method == "PATCH":
        _check_etag(bmc, request.headers.get("if-match"), uri)
        return _patch(bmc, uri, _body(request))
    if collection == accounts.collection and not accounts.has_slots:
        accounts.remove(uri)
    else:
        text = "The resource cannot be deleted."
        raise RedfishError(HTTPStatus.METHOD_NOT_ALLOWED, "ResourceCannotBeDeleted", text)
    return Response(HTTPStatus.NO_CONTENT)


def _patch(bmc: Bmc, uri: str, body: Tree) -> Response:
    quirks = bmc.quirks
    changes = _without(body, [*quirks.ignored, *quirks.refused_inside_200])
    if bmc.store.parent(uri) == bmc.accounts.collection:
        bmc.accounts.change(uri, changes)
    elif quirks.patches_start_tasks:
        return _accepted(bmc, bmc.start_task(uri, lambda: bmc.patch(uri, changes)))
    elif job := bmc.patch(uri, changes):
        return _accepted(bmc, job)
    if annotations := _annotations(body, quirks.refused_inside_200):
        merge(resource := deepcopy(bmc.store[uri]), annotations)
        return Response(HTTPStatus.OK, resource)
    return Response(HTTPStatus.NO_CONTENT)


def _without(changes: Tree, names: Collection[str]) -> Tree:
    return {
        name: _without(value, names) if isinstance(value, dict) else value
        for name, value in changes.items()
        if name not in names
    }


def _annotations(changes: Tree, refused: Collection[str]) -> Tree:
    """DSP0266 puts the message beside the property, at whatever depth that is."""
    found: Tree = {}
    for name, value in changes.items():
        if name in refused:
            text = f"The value '{value}' for the property {name} is not in the supported range."
            [(key, [entry])] = message("PropertyValueOutOfRange", text, str(value), name).items()
            found[name + key] = [entry | {"Severity": "Warning"}]
        elif isinstance(value, dict) and (inner := _annotations(value, refused)):
            found[name] = inner
    return found


def _body(request: Request) -> Tree:
    if not isinstance(request.body, dict):
        raise RedfishError(HTTPStatus.BAD_REQUEST, "MalformedJSON", "The body is not an object.")
    return request.body


def _not_found(uri: str) -> RedfishError:
    text = f"The resource at the URI '{uri}' was not found."
    return RedfishError(HTTPStatus.NOT_FOUND, "ResourceMissingAtURI", text, uri)


def _change_text(account: str) -> str:
    return f"The password must be changed before access is granted. PATCH '{account}'."


def _caller(bmc: Bmc, request: Request) -> str:
    if session := bmc.accounts.sessions.get(request.headers.get("x-auth-token", "")):
        return session[0]
    if not request.credentials[0]:
        raise unauthorized()
    return bmc.accounts.authenticate(*request.credentials)


def _log_in(bmc: Bmc, body: Tree) -> Response:
    accounts = bmc.accounts
    name = accounts.authenticate(str(body.get("UserName")), str(body.get("Password")))
    own, notice = accounts.uri(name), {}
    if name in accounts.must_change:
        if not bmc.quirks.grants_limited_session:
            raise RedfishError(HTTPStatus.FORBIDDEN, _CHANGE_REQUIRED, _change_text(own), own)
        notice = message(_CHANGE_REQUIRED, _change_text(own), own)
    token, uri = accounts.open_session(name)
    session = {"@odata.id": uri, "UserName": name, **notice}
    return Response(HTTPStatus.CREATED, session, {"X-Auth-Token": token, "Location": uri})


def _read(bmc: Bmc, request: Request, uri: str) -> Response:
    if uri in bmc.tasks:
        bmc.advance(uri)
    skip = request.query.get("$skip", "0")
    if not skip.isdecimal():
        raise bad_value("$skip", skip)
    if captured_page := bmc.store[f"{uri}?$skip={skip}"]:
        return Response(HTTPStatus.OK, captured_page)
    body, etag = dict(bmc.store[uri]), bmc.store.etag(uri)
    if "Members" in body:
        start, end = int(skip), int(skip) + bmc.quirks.page_size
        if end < len(body["Members"]):
            body["Members@odata.nextLink"] = f"{uri}?$skip={end}"
        body["Members"] = body["Members"][start:end]
    etag = f"W/{etag}" if bmc.quirks.etags == "weak" else etag
    if "@odata.etag" in body:
        body["@odata.etag"] = etag
    return Response(HTTPStatus.OK, body, {"ETag": etag})


def _check_etag(bmc: Bmc, given: str | None, uri: str) -> None:
    rule = bmc.quirks.etags
    if given is None and rule != "optional":
        text = "A precondition header is required to change this resource."
        raise RedfishError(HTTPStatus.PRECONDITION_REQUIRED, "PreconditionRequired", text)
    accepted = {"wildcard": ["*"], "optional": ["*", bmc.store.etag(uri)]}
    if given is not None and given not in accepted.get(rule, [bmc.store.etag(uri)]):
        text = "The ETag supplied did not match the ETag required to change this resource."
        raise RedfishError(HTTPStatus.PRECONDITION_FAILED, "PreconditionFailed", text)


def _act(bmc: Bmc, target: str, body: Tree) -> Response:
    owner = bmc.store[target.lower().partition("/actions/")[0]]
    actions = owner.get("Actions") or {}
    for name, action in (actions | (actions.get("Oem") or {})).items():
        if str(inside(action, "target")).rstrip("/").lower() == target.lower():
            _check_parameters(bmc, action, body)
            task = bmc.act(name, body)
            return _accepted(bmc, task) if task else Response(HTTPStatus.NO_CONTENT)
    raise _not_found(target)


def _check_parameters(bmc: Bmc, action: Tree, body: Tree) -> None:
    described = bmc.store[action.get("@Redfish.ActionInfo", "")] or action
    allowed = {p.get("Name"): p.get("AllowableValues") for p in described.get("Parameters", ())}
    for name, value in body.items():
        choices = action.get(f"{name}@Redfish.AllowableValues") or allowed.get(name)
        if choices and value not in choices:
            raise bad_value(name, value)


def _accepted(bmc: Bmc, task: str) -> Response:
    return Response(HTTPStatus.ACCEPTED, dict(bmc.store[task]), {"Location": task})
