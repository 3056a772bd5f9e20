"""From a position to the id that it has for good, and to the name that a site file gives it."""

from collections.abc import Mapping
from typing import NamedTuple

from aifactory_iac.common.errors import KeyPath
from aifactory_iac.site import ComputeGroup, Site
from aifactory_iac.site.resolving import slug_of

Placeholders = Mapping[str, str | int]
# A server's starts with its role, since a support group and a storage group may share a name.
IDS = {
    "node": "u{unit:03}-n{index:02}",
    "switch": "{fabric}-p{pod:02}-{kind}{index:02}",
    "rack_part": "u{unit:03}-{kind}{index:02}",
    "support": "support.{group}.{index}",
    "storage": "storage.{group}.{index}",
    "ufm": "ufm{index:02}",
    "edge": "edge{index:02}",
    "compute_rack": "{kind}-u{unit:03}-{index}",
    "network_rack": "net-p{pod:02}-{side}{index:02}",
}


class Owner(NamedTuple):
    """The compute group whose patterns name something."""

    compute: ComputeGroup | None = None
    within: Placeholders | None = None
    """Its place in that group, which its id goes by. None for a switch of a shared network."""

    def id(self, pattern: str, position: Placeholders) -> str:
        if self.compute is None or self.within is None:
            return IDS[pattern].format_map(position)
        return self.compute.numbering.id_prefix + IDS[pattern].format_map(
            {**position, **self.within}
        )


NOBODY = Owner()


class Patterns:
    def __init__(self, site: Site, groups: Mapping[int, str]) -> None:
        """`groups` has the name that each compute group has in this site file, by its number."""
        self._site, self._slug, self.groups = site, slug_of(site), groups
        numbers = {name: number for number, name in groups.items()}
        self._own = {
            (numbers.get(group.name), pattern): (text, (*key, "naming", pattern))
            for key, group in site.groups.items()
            for pattern, text in group.naming.model_dump(exclude_unset=True).items()
        }
        self.named_by = self._slug, site.naming, site.uplink.peers, self._own

    def name(self, pattern: str, position: Placeholders, owner: Owner) -> tuple[str, KeyPath]:
        """With the key that it comes from."""
        site, slug, compute = self._site, self._slug, owner.compute
        text, key = getattr(site.naming, pattern), ("naming", pattern)
        peers = site.uplink.peers or ()
        if pattern == "edge" and (own := peers[int(position["index"]) - 1 :][:1]) and own[0].name:
            return own[0].name, key
        if compute is None:
            return text.format(site=slug, **position), key
        # Cores and UFM stand in no pod that would tell them from the first group's.
        if compute.number and not position.get("pod"):
            slug += f"-{compute.numbering.id}"
        text, place = self._own.get((compute.number, pattern), (text, key))
        return text.format(site=slug, **position), place
