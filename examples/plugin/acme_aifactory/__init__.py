"""One plugin of each kind. docs/plugins.md explains them."""

from collections.abc import Iterator
from pathlib import Path

from aifactory_iac import CheckContext, Fault, File, Plan, Proof


def oxidized(plan: Plan) -> Iterator[File]:
    """An output: the switches, for the tool that backs their configs up."""
    switches = {device.name for device in plan.devices if device.network}
    lines = (
        f"{address.device}:{address.cidr.partition('/')[0]}\n"
        for address in plan.addresses
        if address.device in switches and address.interface == "eth0"
    )
    yield File("router.db", "".join(lines))


def banner(context: CheckContext) -> Proof:
    """A check: the house rule that each switch warns whoever logs in."""
    faults = tuple(
        Fault(switch.name, f"{switch.name} has no login banner. Set `access.banner`.")
        for switch, settings in context.switch_configs()
        if not settings["system"].get("message", {}).get("pre-login")
    )
    return Proof("Login banners", "Each switch must show a banner.", faults=faults)


def catalog_folder() -> Path:
    """A catalog: the servers that this company buys."""
    return Path(__file__).parent / "catalog"
