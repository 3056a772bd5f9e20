"""The names that licences are counted by. A misspelt one would change an order unseen."""

from collections.abc import Collection, Iterable, Sequence

from aifactory_iac.catalog import Parts
from aifactory_iac.common.errors import KeyPath, quoted, suggest
from aifactory_iac.plan import Device, Role
from aifactory_iac.readers.documents import Document
from aifactory_iac.site import Site

_NO_LICENCE = "the parts list has no licence or support"


def check_licences(site: Site, parts: Parts, devices: Iterable[Device]) -> None:
    _require(site.document, ("bill", "without"), site.bill.without, parts.licences, _NO_LICENCE)
    for model, equipment in parts.equipment.items():
        # What a file inherits may name a licence that it has removed.
        if (key := ("equipment", model, "includes")) in parts.document.lines:
            _require(parts.document, key, equipment.includes, parts.licences, _NO_LICENCE)
    # An architecture may give the parts of its racks other roles.
    roles = sorted(map(str, {*Role, *(device.role for device in devices)}))
    for name, licence in parts.licences.items():
        key = ("licences", name, "roles")
        _require(parts.document, key, licence.roles, roles, "no device has the role")


def _require(
    file: Document, key: KeyPath, names: Sequence[str], known: Collection[str], cause: str
) -> None:
    for number, name in enumerate(names):
        if name not in known:
            raise file.error((*key, number), f"{cause} {quoted(name)}", suggest(name, known))
