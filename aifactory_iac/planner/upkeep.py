"""The switches that `releases` and `maintenance` name, and what a drain asks of the operator."""

from collections.abc import Iterator

from aifactory_iac.errors import suggest
from aifactory_iac.plan import Device, Network
from aifactory_iac.plan.upkeep import is_drained, nodes_on, release_entries, roles_of
from aifactory_iac.planner.growth import Today
from aifactory_iac.site import Site


def upkeep_advice(site: Site, today: Today) -> Iterator[str]:
    """Raises `InputError` for a name that is no Ethernet switch's."""
    if not site.maintenance and not any(site.releases.entries()):
        return
    switches = [d for d in today.devices if d.is_switch and not d.is_infiniband]
    _check_releases(site, switches)
    _check_maintenance(site, switches)
    drained = {switch.name: switch for switch in switches if is_drained(site, switch)}
    cables = [cable for cable in today.cables if cable.b_device in drained] if drained else []
    for name, switch in drained.items():
        if nodes := nodes_on(switch, cables):
            yield f"{name} is drained; cordon the nodes with a rail on it: {', '.join(nodes)}"
        elif (switch.network, switch.role) == (Network.OOB, "leaf"):
            yield f"{name} is drained, but its management ports have no other switch to use"
        else:
            yield f"{name} is drained"


def _check_releases(site: Site, switches: list[Device]) -> None:
    used = {key for switch in switches for key, _ in release_entries(site, switch)}
    for key, _ in site.releases.entries():
        if key not in used:
            kind = "role" if key[1] == "roles" else "name"
            words = (w for s in switches for w in (roles_of(s) if kind == "role" else [s.name]))
            cause = f"no Ethernet switch of this site has this {kind}"
            raise site.error(key, cause, suggest(key[-1], dict.fromkeys(words)))


def _check_maintenance(site: Site, switches: list[Device]) -> None:
    names = {switch.name.lower(): switch.name for switch in switches}
    for place, name in enumerate(site.maintenance):
        if name.lower() not in names:
            cause = "no Ethernet switch of this site has this name"
            raise site.error(("maintenance", place), cause, suggest(name, names.values()))
