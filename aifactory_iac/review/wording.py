"""The summary's sentences, the same on a terminal and in the plan's README."""

from aifactory_iac.review.summary import Summary

_PLURALS = {"leaf": "leaves", "switch": "switches", "address": "addresses"}
_EQUIPMENT = {
    "support": "support server",
    "storage": "storage server",
    "edge": "customer router",
    "nvlink-switch": "NVLink switch tray",
    "power-shelf": "power shelf",
    "cdu": "CDU",
    "ufm": "UFM appliance",
}


def counted(count: int, noun: str) -> str:
    *words, last = noun.split()
    plural = _PLURALS.get(last) or (f"{last[:-1]}ves" if last.endswith("lf") else f"{last}s")
    return " ".join([f"{count:,}", *words, last if count == 1 else plural])


def equipment(count: int, role: str) -> str:
    return counted(count, _EQUIPMENT.get(role, role))


def size(summary: Summary) -> str:
    east_west = "no east-west network"
    if summary.planes:
        east_west = f"{summary.layout} east-west with {counted(summary.planes, 'plane')}"
    return (
        f"{counted(summary.gpus, 'GPU')} in {counted(summary.nodes, 'node')}"
        f" ({counted(summary.units, 'unit')}, {counted(summary.pods, 'pod')}), {east_west}."
    )


def tier_rows(summary: Summary) -> list[tuple[str, ...]]:
    def within(count: int, limit: int | None) -> str:
        return f"{count:,} of {limit:,}" if limit else f"{count:,}"

    return [
        (
            f"{tier.network} {tier.role}",
            within(tier.routes, tier.route_limit) + ("" if tier.bgp_sessions else " LIDs"),
            within(tier.neighbours, tier.neighbour_limit) if tier.bgp_sessions else "",
            f"{tier.bgp_sessions or ''}",
        )
        for tier in summary.tiers
    ]


def facts(summary: Summary) -> list[str]:
    others = [equipment(n, role) for role, n in summary.equipment.items() if role != "node"]
    lines = [
        f"Also {', '.join(others)}.",
        f"{counted(summary.cables, 'link')}, {counted(summary.racks, 'rack')},"
        f" {summary.power_kw:,g} kW.",
        f"The uplinks come to {summary.uplink_gbps_per_gpu:g} Gb/s a GPU,"
        f" and the storage servers' ports to {summary.storage_gbps_per_gpu:g}.",
    ]
    if gbytes := summary.storage_fabric_gbytes_per_node:
        lines.append(f"The storage switches carry {gbytes:g} GB/s for each node.")
    if summary.grow_to and summary.grow_to > summary.units:
        added = [counted(c.switches, f"{c.network} {c.role}") for c in summary.added_by_grow_to]
        today = ", ".join(added) or "no switch"
        lines.append(f"Laying out for {summary.grow_to:,} units adds {today} today.")
    return lines
