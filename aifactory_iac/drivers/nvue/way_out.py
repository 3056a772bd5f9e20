"""A new next hop for OOB's default route waits until the operator says that a server holds it."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from ipaddress import IPv4Network, ip_address

from aifactory_iac.common.snippets import Identity
from aifactory_iac.common.trees import Tree
from aifactory_iac.drivers.consent import ConsentError, is_allowed
from aifactory_iac.drivers.nvue.trees import branch

_SERVICES = (
    *(("system", name, "server") for name in ("dns", "ntp", "syslog")),
    *(("system", "aaa", name, "server") for name in ("ldap", "radius", "tacacs")),
    ("system", "telemetry", "export", "otlp", "grpc", "destination"),
)


def refusal(name: str, before: Tree, after: Tree, allowed: Collection[str]) -> ConsentError | None:
    """A site that uses only the admin servers has nothing to lose."""
    # A backup from before the shared address leads to a server's own, which is always there.
    if not Identity.of(after):
        return None
    for hop in sorted(_next_hops(after) - _next_hops(before)):
        outside = next(_servers_beyond(before, hop), None)
        if outside and not is_allowed(word := f"way-out:{hop}", allowed):
            cause = f"OOB's way to outside services, such as {outside}, would move to {hop}"
            remedy = (
                "It was not changed. Run `aifactory.iac.admin_services`, which gives the admin"
                " servers that address. When it answers,"
            )
            return ConsentError(name, cause, remedy, word)
    return None


def _next_hops(config: Tree) -> set[str]:
    return set(branch(config, "vrf", "OOB", "router", "static", "0.0.0.0/0", "via"))


def _servers_beyond(config: Tree, hop: str) -> Iterator[str]:
    """Those that are not in the subnet of `hop`."""
    near = [subnet for subnet in _subnets(config) if _is_in(hop, subnet)]
    for path in _SERVICES:
        for server in branch(config, *path):
            if not any(_is_in(server, subnet) for subnet in near):
                yield server


def _subnets(config: Tree) -> Iterator[IPv4Network]:
    for name in branch(config, "interface"):
        for address in branch(config, "interface", name, "ipv4", "address"):
            with suppress(ValueError):
                yield IPv4Network(address, strict=False)


def _is_in(host: str, subnet: IPv4Network) -> bool:
    with suppress(ValueError):
        return ip_address(host) in subnet
    return False
