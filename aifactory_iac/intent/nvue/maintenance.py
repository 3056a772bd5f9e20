"""A drain. It is made of settings, so it outlives a reboot and every later run."""

from aifactory_iac.intent.nvue.switch import Switch
from aifactory_iac.intent.tree import Tree, at
from aifactory_iac.plan.upkeep import is_drained


def maintenance(switch: Switch, config: Tree) -> Tree:
    """What to merge into `config`.

    Maintenance mode moves routed traffic only. A server stops sending on a bond's link when it
    loses the carrier, so the members are shut down, and not the bond.
    """
    if not is_drained(switch.plan.site, switch.device):
        return {}
    interfaces = at(config, "interface")
    ports: Tree = {
        port: {"link": {"state": {"up": None, "down": {}}}}
        for name in interfaces
        if at(interfaces, name, "evpn", "multihoming", "segment")
        for port in at(interfaces, name, "bond", "member")
    }
    return {"interface": ports, "maintenance": {"unit": {"all-protocols": {"mode": "enabled"}}}}
