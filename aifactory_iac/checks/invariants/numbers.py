"""AS numbers, VNIs, VLANs and Ethernet segments each mean one thing."""

from collections import Counter
from collections.abc import Iterator

from aifactory_iac.plan import Plan


def used_once(plan: Plan) -> Iterator[str]:
    yield from _as_numbers(plan)
    vrfs = {(vrf.name, vrf.vni) for router in plan.routers.values() for vrf in router.vrfs}
    vlan_vnis = (s.vni for s in plan.subnets if s.vni and s not in plan.secondary_subnets)
    vnis = Counter([*vlan_vnis, *(vni for _, vni in vrfs)])
    yield from (f"VNI {vni} is used {count} times" for vni, count in vnis.items() if count > 1)
    segments = Counter(attachment.segment for attachment in plan.attachments if attachment.segment)
    yield from (f"{count} bonds are segment {s}" for s, count in segments.items() if count > 1)
    for name, attachments in plan.attachments_of.items():
        subnets = {subnet for a in attachments for subnet in (a.untagged, *a.tagged)}
        vlans = Counter([*(s.vlan for s in subnets), *(v.vlan for v in plan.routers[name].vrfs)])
        yield from (f"{name} uses VLAN {vlan} twice" for vlan, count in vlans.items() if count > 1)


def _as_numbers(plan: Plan) -> Iterator[str]:
    """Spines may share a number, but no leaf may: it would drop the other's routes as loops."""
    asn = {name: router.asn for name, router in plan.routers.items()}
    holders = Counter(asn.values())
    for switch in plan.ethernet_switches:
        name, own = switch.name, asn[switch.name]
        if own not in plan.site.as_numbers:
            yield f"{name} has AS {own}, outside `as_numbers`"
        elif switch.role == "leaf" and holders[own] > 1:
            yield f"{name} shares AS {own} with another switch"
        elif switch.role == "spine":
            above = {c.b_device for c in plan.cables_of[name] if c.a_device == name and c.gbps > 1}
            yield from (
                f"{name} and {peer} are both AS {own}" for peer in above if asn[peer] == own
            )
