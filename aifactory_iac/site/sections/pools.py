"""The `pools` section: which prefix each network draws from."""

from typing import NamedTuple

from aifactory_iac.common.addresses import Prefix
from aifactory_iac.readers.validation import Model
from aifactory_iac.site.fields import Addresses, Pool, Several

DEFAULT_POOLS = {
    "east_west": Prefix.parse("10.128.0.0/10"),
    "north_south": Prefix.parse("10.64.0.0/12"),
    "storage": Prefix.parse("10.80.0.0/12"),
    "oob": Prefix.parse("10.48.0.0/12"),
}
# OOB takes the upper half of `pools.site`: it has the most ports.
_SHARES_OF_SITE = {"north_south": (0, 4), "storage": (1, 4), "oob": (1, 2)}


class PoolChoice(NamedTuple):
    prefix: Prefix
    key: str | None
    """The key under `pools` that set it; none for a default."""


class Pools(Model):
    site: Pool | None = None
    """One prefix to cut into every pool but east-west."""
    east_west: Pool | None = None
    """Default: 10.128.0.0/10."""
    north_south: Pool | None = None
    """Default: 10.64.0.0/12."""
    storage: Pool | None = None
    """Default: 10.80.0.0/12."""
    oob: Pool | None = None
    """Default: 10.48.0.0/12."""
    reserved: Several[Addresses] = ()
    """Prefixes, ranges or addresses that no subnet of the plan may touch."""

    def choice(self, name: str) -> PoolChoice:
        if own := getattr(self, name):
            return PoolChoice(own, name)
        if self.site and name in _SHARES_OF_SITE:
            share = self.site.part(*_SHARES_OF_SITE[name]) if self.site.size >= 4 else self.site
            return PoolChoice(share, "site")
        return PoolChoice(DEFAULT_POOLS[name], None)
