"""The names in a parts list. A misspelt one would change an order unseen."""

import re
from collections.abc import Collection, Iterator, Sequence
from difflib import get_close_matches

from aifactory_iac.catalog import Appliance, Catalog, Chassis, ServerModel, SwitchModel
from aifactory_iac.common.errors import KeyPath, quoted, suggest
from aifactory_iac.common.networks import Role
from aifactory_iac.readers.documents import Document
from aifactory_iac.site.spec import SiteSpec

_NO_LICENCE = "the parts list has no licence or support"
_FRAME = re.compile(r"(compute|network)-rack-[0-9]+U")
_ALIKE = 0.8


def check_parts_names(spec: SiteSpec, catalog: Catalog) -> None:
    site, parts = spec.site, spec.parts
    _require(site.document, ("bill", "without"), site.bill.without, parts.licences, _NO_LICENCE)
    for model, equipment in parts.equipment.items():
        # What a file inherits may name a licence that it has removed.
        if (key := ("equipment", model, "includes")) in parts.document.lines:
            _require(parts.document, key, equipment.includes, parts.licences, _NO_LICENCE)
    racks = filter(None, (compute.architecture.integrated_rack for compute in spec.groups))
    roles = sorted(map(str, {*Role, *(part.role for rack in racks for part in rack.parts)}))
    for name, licence in parts.licences.items():
        key = ("licences", name, "roles")
        _require(parts.document, key, licence.roles, roles, "no device has the role")
    if parts.id not in catalog.files(type(parts)):
        _check_models(spec, catalog)


def _require(
    file: Document, key: KeyPath, names: Sequence[str], known: Collection[str], cause: str
) -> None:
    for number, name in enumerate(names):
        if name not in known:
            raise file.error((*key, number), f"{cause} {quoted(name)}", suggest(name, known))


def _check_models(spec: SiteSpec, catalog: Catalog) -> None:
    """A list may serve other sites too, so only a near miss of a model that it omits is refused."""
    parts, here = spec.parts, set(_names_in_bill(spec))
    written = [name for name in parts.equipment if ("equipment", name) in parts.document.lines]
    omitted = {name.lower(): name for name in sorted(here.difference(written))}
    for name in written:
        if name in here or _FRAME.fullmatch(name):
            continue
        meant = get_close_matches(name.lower(), omitted, n=1, cutoff=_ALIKE)
        if meant and name.removesuffix("-rack") not in _models(catalog):
            model = quoted(omitted[meant[0]])
            remedy = f"Did you mean {model}? If this is another site's model, list {model} too."
            raise parts.error(("equipment", name), "no device or rack has this model", remedy)


def _names_in_bill(spec: SiteSpec) -> Iterator[str]:
    chassis: list[Chassis] = [spec.oob_switch, spec.edge]
    chassis += (fabric.switch for fabric in spec.server_fabrics)
    chassis += (group.appliance for group in (*spec.support, *spec.storage.groups))
    yield f"network-rack-{spec.network_rack.height_u}U"
    for compute in spec.in_service:
        chassis += (compute.server, compute.east_west_switch, *compute.rack_parts)
        frame = f"compute-rack-{compute.rack_budget.height_u}U"
        yield f"{compute.server.model}-rack" if compute.has_nvlink_racks else frame
    yield from (own.model for own in chassis)


def _models(catalog: Catalog) -> Iterator[str]:
    for kind in (SwitchModel, ServerModel, Appliance):
        yield from (catalog.load(kind, id_, Document(), ()).model for id_ in catalog.files(kind))
