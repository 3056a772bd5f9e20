"""A BMC's resources: the shared tree, under this BMC's changes."""

import json
from copy import deepcopy
from http import HTTPStatus
from typing import Any
from urllib.parse import unquote
from zlib import crc32

from aifactory_iac.common.trees import Tree
from aifactory_iac.lab.redfish.mockups import Mockup
from aifactory_iac.lab.server import HttpError, Response


def message(name: str, text: str, *arguments: str) -> Tree:
    entry = {"MessageId": f"Base.1.16.0.{name}", "Message": text, "MessageArgs": list(arguments)}
    return {"@Message.ExtendedInfo": [entry | {"Severity": "Critical"}]}


class RedfishError(HttpError):
    def __init__(self, status: int, name: str, text: str, *arguments: str) -> None:
        error = {"code": f"Base.1.16.0.{name}", "message": text, **message(name, text, *arguments)}
        self.response = Response(status, {"error": error})


def bad_value(name: str, value: object) -> RedfishError:
    text = f"The value '{value}' for the property {name} is not one that it can accept."
    return RedfishError(HTTPStatus.BAD_REQUEST, "PropertyValueFormatError", text, str(value), name)


def inside(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def uri_of(value: Any, *keys: str) -> str:
    return unquote(str(inside(value, *keys, "@odata.id") or "")).rstrip("/")


def merge(resource: Tree, changes: Tree) -> None:
    for name, value in changes.items():
        if isinstance(value, dict) and isinstance(resource.get(name), dict):
            merge(resource[name], value)
        else:
            resource[name] = deepcopy(value)


def check_shape(resource: Tree, changes: Tree) -> None:
    """Only what a resource has can be set, and only to a value of its type."""
    for name, value in changes.items():
        if name not in resource:
            text = f"The property {name} is not in the list of valid properties for the resource."
            raise RedfishError(HTTPStatus.BAD_REQUEST, "PropertyUnknown", text, name)
        if resource[name] is not None and type(value) is not type(resource[name]):
            raise bad_value(name, value)
        if isinstance(value, dict):
            check_shape(resource[name] or {}, value)


class Store:
    def __init__(self, mockup: Mockup) -> None:
        self._mockup = mockup
        self.changed: dict[str, Tree] = {}

    def __getitem__(self, uri: str) -> Tree:
        """Empty if there is none. To change it, use `edit`."""
        uri = self.spelling(uri)
        return self.changed[uri] if uri in self.changed else self._mockup.get(uri, {})

    def spelling(self, uri: str) -> str:
        """The one under which a resource is kept. HPE's links come in any letter case."""
        if not uri or uri in self.changed or uri in self._mockup:
            return uri
        lower, known = uri.lower(), (*self.changed, *self._mockup)
        return next((kept for kept in known if kept.lower() == lower), uri)

    def parent(self, uri: str) -> str:
        return self.spelling(uri.rpartition("/")[0])

    def edit(self, uri: str) -> Tree:
        uri = self.spelling(uri)
        if uri not in self.changed:
            self.changed[uri] = deepcopy(self[uri])
        return self.changed[uri]

    def linked(self, uri: str, *keys: str) -> str:
        return self.spelling(uri_of(self[uri], *keys))

    def members(self, collection: str) -> list[str]:
        return [self.spelling(uri_of(member)) for member in self[collection].get("Members", ())]

    def add(self, collection: str, name: str, body: Tree) -> str:
        uri = f"{collection}/{name}"
        self.changed[uri] = {"@odata.id": uri, "Id": name, **body}
        self._list(collection, [*self.members(collection), uri])
        return uri

    def remove(self, uri: str) -> None:
        collection = self.parent(uri)
        self.changed[uri] = {}
        self._list(collection, [member for member in self.members(collection) if member != uri])

    def etag(self, uri: str) -> str:
        return f'"{crc32(json.dumps(self[uri]).encode()):08x}"'

    def _list(self, collection: str, uris: list[str]) -> None:
        members = [{"@odata.id": uri} for uri in uris]
        self.edit(collection).update({"Members": members, "Members@odata.count": len(members)})
