"""Firmware images, which are staged and run only once what they are for has restarted."""

import json
from collections.abc import Callable, Mapping
from email import message_from_bytes
from fnmatch import fnmatchcase
from http import HTTPStatus

from aifactory_iac.lab.redfish.mockups import ROOT
from aifactory_iac.lab.redfish.store import RedfishError, Store, bad_value, inside

_APPLY_TIME = "@Redfish.OperationApplyTime"

Contents = Mapping[str, Mapping[str, str]]
"""By an image's file name, the versions that it holds. The lab never looks inside one."""


class Firmware:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.service = store.linked(ROOT, "UpdateService")
        self.contents: Contents = {}
        self.staged: dict[str, str] = {}
        """Versions, by their component's URI."""

    def stage(self, image: str) -> None:
        if image not in self.contents:
            text = f"Verification of image '{image}' failed."
            raise RedfishError(HTTPStatus.BAD_REQUEST, "VerificationFailed", text, image)
        for uri in self._store.members(self._store.linked(self.service, "FirmwareInventory")):
            for pattern, version in self.contents[image].items():
                if fnmatchcase(uri.rpartition("/")[2], pattern):
                    self.staged[uri] = version.replace("*", "0")

    def activate(self, has_restarted: Callable[[str], bool]) -> None:
        for uri in [uri for uri in self.staged if has_restarted(uri.rpartition("/")[2])]:
            self._store.edit(uri)["Version"] = self.staged.pop(uri)

    def pushed(self, content_type: str, body: object) -> str:
        """The name of the file in a multipart push, which has the two parts of DSP0266."""
        header = f"Content-Type: {content_type}\r\n\r\n".encode()
        form = message_from_bytes(header + body if isinstance(body, bytes) else b"")
        parts = {part.get_param("name", header="content-disposition"): part for part in form.walk()}
        try:
            parameters = json.loads(str(parts["UpdateParameters"].get_payload()))
            targets = parameters.get("Targets", ())
            name = parts["UpdateFile"].get_filename("")
        except (KeyError, ValueError, AttributeError):
            text = "The request lacks UpdateParameters or UpdateFile."
            raise RedfishError(HTTPStatus.BAD_REQUEST, "PropertyMissing", text) from None
        support = self._store[self.service].get(f"MultipartHttpPushUri{_APPLY_TIME}Support")
        times, time = inside(support, "SupportedValues"), parameters.get(_APPLY_TIME)
        if time and times and time not in times:
            raise bad_value(_APPLY_TIME, time)
        # libredfish found that Dell's BMCs want it, if only empty.
        if self._store[ROOT].get("Vendor") == "Dell" and "Oem" not in parameters:
            text = "The property Oem is a required property."
            raise RedfishError(HTTPStatus.BAD_REQUEST, "PropertyMissing", text, "Oem")
        for target in targets:
            if not self._store[target]:
                raise bad_value("Targets", target)
        return name
