"""What `releases` and `maintenance` mean for one switch."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple, TypeVar

from aifactory_iac.catalog import SwitchModel
from aifactory_iac.common.errors import KeyPath
from aifactory_iac.plan.records import Cable, Device, Purpose
from aifactory_iac.site import Site
from aifactory_iac.site.fields import CUMULUS_RELEASES

T = TypeVar("T")


class Release(NamedTuple):
    number: str
    is_exact: bool
    """Otherwise, any patch level of the same X.Y will do."""

    @property
    def series(self) -> str:
        return self.number.rpartition(".")[0]

    @property
    def accepted(self) -> str:
        return self.number if self.is_exact else self.series


def roles_of(switch: Device) -> tuple[str, ...]:
    """The words that a site file may use for it, from the most general to the closest."""
    return "all", switch.role, switch.network, f"{switch.network}-{switch.role}"


def entries_for(
    switch: Device, section: str, roles: Mapping[str, T], switches: Mapping[str, T]
) -> Iterator[tuple[KeyPath, T]]:
    """Those of a section that are for it, from the most general to the switch's own."""
    for role in roles_of(switch) if roles else ():
        for written, entry in roles.items():
            if written.lower().replace("_", "-") == role:
                yield (section, "roles", written), entry
    for written, entry in switches.items():
        if written.lower() == switch.name.lower():
            yield (section, "switches", written), entry


def release_entries(site: Site, switch: Device) -> Iterator[tuple[KeyPath, str]]:
    return entries_for(switch, "releases", site.releases.roles, site.releases.switches)


def release_of(site: Site, switch: Device) -> Release:
    """Unless the site names one, a model that is too new for the site's gets its own first."""
    if named := [release for _, release in release_entries(site, switch)]:
        return Release(named[-1], True)
    model = switch.chassis
    if (
        isinstance(model, SwitchModel)
        and model.first_cumulus in CUMULUS_RELEASES
        and model.is_too_new_for(site.cumulus)
    ):
        return Release(f"{model.first_cumulus}.0", False)
    return Release(site.cumulus, False)


def is_drained(site: Site, switch: Device) -> bool:
    return switch.name.lower() in map(str.lower, site.maintenance)


def nodes_on(switch: Device, cables: Iterable[Cable]) -> list[str]:
    """Those with a rail on it. A drain cannot move their traffic: a rail has one port a plane."""
    rails = (c for c in cables if c.b_device == switch.name and c.purpose is Purpose.RAIL)
    return list(dict.fromkeys(cable.a_device for cable in rails))
