"""The rules that a switch's final config must keep, beyond what NVUE's schema checks."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

from aifactory_iac.catalog import SwitchModel
from aifactory_iac.checks.results import Violation
from aifactory_iac.checks.rules import evpn, planned, ports, qos, references, routing, system
from aifactory_iac.checks.rules.config import Config
from aifactory_iac.checks.rules.fabric import Fabric
from aifactory_iac.common.trees import Tree
from aifactory_iac.plan import Device, Plan

__all__ = ["Config", "Violation", "broken_in", "broken_rules"]

_RULES: tuple[Callable[[Config], Iterator[Violation]], ...] = (
    ports.names,
    ports.ports_exist,
    ports.breakouts,
    ports.lanes,
    ports.bonds,
    routing.adaptive_routing,
    routing.one_as_number,
    references.names_exist,
    evpn.multihoming,
    evpn.segments_unique,
    evpn.vlans,
    evpn.vrr_on_svis,
    qos.shares,
    qos.pfc_watchdog,
    qos.telemetry,
    system.dhcp_relay,
    system.default_acls,
    system.bound_acls,
    system.tacacs_servers,
)


def broken_in(config: Config) -> Iterator[Violation]:
    """The rules that need no plan, and so can judge anyone's config."""
    for rule in _RULES:
        yield from rule(config)


def broken_rules(
    plan: Plan,
    switches: Iterable[Device],
    config_of: Callable[[Device], Tree],
    links_of: Callable[[Device], Tree] | None = None,
) -> Iterator[Violation]:
    """Every rule that the configs of `switches` break, alone or with those of other switches.

    `config_of` gives a switch's final settings. Of a far end of `switches`, only the links and
    bonds are read, and `links_of` may give just those. No switch is asked for twice.
    """

    def read(settings_of: Callable[[Device], Tree], name: str) -> Config:
        switch = plan.device[name]
        assert isinstance(switch.chassis, SwitchModel)
        return Config(name, switch.chassis, settings_of(switch))

    fabric, addresses = Fabric(plan, partial(read, links_of or config_of)), planned.Addresses(plan)
    for switch in switches:
        config = read(config_of, switch.name)
        yield from broken_in(config)
        yield from planned.cabled_ports(plan, config)
        yield from planned.next_hops(plan, config)
        yield from planned.as_number(plan, config)
        yield from addresses.used_once(config)
        fabric.add(config)
    yield from fabric.disagreements()
