"""The BMC's own name, address, clock and protocols, and whether it is the planned one.

Redfish has no free field that every maker offers, so the host name tells, and the records tell
which name a run gave it.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from ipaddress import IPv4Address, IPv4Interface

from aifactory_iac.common.errors import quoted
from aifactory_iac.drivers.consent import ConsentError, is_allowed
from aifactory_iac.drivers.polling import UnreachableError, poll_until
from aifactory_iac.drivers.redfish import power
from aifactory_iac.drivers.redfish.resources import RefusedError, Resource, dig, items, link, part
from aifactory_iac.drivers.redfish.session import BmcSession

_TIMEOUTS_TO_MOVE = 4
_NTP_SERVERS_OF_AMI = 2
_ILO_STATE, _ILO_PENDING = ("Oem", "Hpe", "ConfigurationSettings"), "SomePendingReset"
_CHECK = "It was not changed. Check its address and the inventory."
_WHERE = (
    "`bmc_allow` (`dpu_allow` for a DPU) and run the playbook `bmcs` (`dpus`),"
    " or to `aifactory:bmcAllow` in Pulumi"
)


def set_ntp(session: BmcSession, servers: Sequence[str]) -> None:
    if not servers:
        return
    protocols = session.client.follow(session.manager, "NetworkProtocol")
    if not (ntp := part(protocols, "NTP")):
        session.outcome.notes.append("it has no NTP settings in Redfish")
        return
    present = [name for server in items(ntp, "NTPServers") if (name := str(server or "").strip())]
    in_use = present if ntp.get("ProtocolEnabled") else []
    is_ami = "Ami" in part(session.client.root, "Oem")
    few = list(servers[:_NTP_SERVERS_OF_AMI] if is_ami else servers)
    # To offer it all of them again would stop the clock service of one that takes only those.
    if in_use in (list(servers), few):
        return
    session.outcome.found["ntp"] = in_use
    before = (", ".join(present) or "none") if ntp.get("ProtocolEnabled") else "off"

    def use(some: list[str]) -> None:
        wanted = {"ProtocolEnabled": True, "NTPServers": some}
        session.patch(f"NTP: {before} -> {', '.join(some)}", protocols, {"NTP": wanted})

    try:
        use(list(servers))
    except RefusedError:
        if len(servers) == len(few):
            raise
        use(few)


def set_ipmi(session: BmcSession, enabled: bool | None) -> None:
    if enabled is None:
        return
    protocols = session.client.follow(session.manager, "NetworkProtocol")
    present = dig(protocols, "IPMI", "ProtocolEnabled")
    if present is None:
        if enabled:
            session.outcome.notes.append("it has no IPMI settings in Redfish")
    elif present != enabled:
        session.outcome.found["ipmi"] = present
        line = "IPMI over LAN: off -> on" if enabled else "IPMI over LAN: on -> off"
        session.patch(line, protocols, {"IPMI": {"ProtocolEnabled": enabled}})


def management_port(session: BmcSession, address: IPv4Interface | None) -> Resource:
    if not (port := find_management_port(session, address)):
        note = "its management port is unknown, so its name and address are not set"
        session.outcome.notes.append(note)
    return port


def find_management_port(session: BmcSession, address: IPv4Interface | None = None) -> Resource:
    """The one that we come in by. The others lead to the host or to a baseboard."""
    ports = list(session.client.members(session.manager, "EthernetInterfaces"))
    for known in (session.client.endpoint.host, address and str(address.ip)):
        if holders := [port for port in ports if known in _addresses(port)]:
            return holders[0]
    routed = [port for port in ports if any(map(_has_gateway, items(port, "IPv4Addresses")))]
    return (routed or ports)[0] if len(routed) == 1 or len(ports) == 1 else {}


def _addresses(port: Resource) -> list[str]:
    return [str(dig(entry, "Address")) for entry in items(port, "IPv4Addresses")]


def _has_gateway(entry: Resource) -> bool:
    return dig(entry, "Gateway") not in (None, "", "0.0.0.0", dig(entry, "Address"))


def set_host_name(session: BmcSession, port: Resource, name: str) -> None:
    present = str(port.get("HostName") or "")
    if port and name and present.lower() != name.lower():
        session.outcome.found["host_name"] = present
        _expect_restart(session, port)
        session.patch(f"host name: {present or 'none'} -> {name}", port, {"HostName": name})


def set_address(
    session: BmcSession, port: Resource, address: IPv4Interface | None, gateway: str
) -> None:
    if not (port and address):
        return
    wanted = {"Address": str(address.ip), "SubnetMask": str(address.netmask), "Gateway": gateway}
    uses_dhcp = dig(port, "DHCPv4", "DHCPEnabled")
    lease = {"Address": str(address.ip), "AddressOrigin": "DHCP"}
    if uses_dhcp is None and _has_entry(items(port, "IPv4Addresses"), lease):
        session.outcome.notes.append("Redfish cannot turn its DHCP off, so it keeps its lease")
        return
    if not uses_dhcp and _has_entry(_fixed(port), wanted):
        return
    changes: Resource = {"IPv4StaticAddresses": [wanted]}
    if uses_dhcp:
        changes["DHCPv4"] = {"DHCPEnabled": False}
    before = "DHCP" if uses_dhcp else ", ".join(_addresses(port)) or "none"
    session.outcome.found["address"] = before
    line = f"address: {before} -> {address} by {gateway}"
    _expect_restart(session, port)
    session.change(line, lambda: _readdress(session, port, changes, address.ip))


def _expect_restart(session: BmcSession, port: Resource) -> None:
    if dig(port, *_ILO_STATE):
        session.remember("restart_due", True)


def restart_if_due(session: BmcSession, port: Resource, address: IPv4Interface | None) -> None:
    """iLO shows a new name or address at once, and uses it only after its own restart."""
    if not dig(port, *_ILO_STATE):
        return
    is_pending = dig(session.client.get(link(port)), *_ILO_STATE) == _ILO_PENDING
    is_foretold = session.check and session.outcome.found.keys() & {"host_name", "address"}
    if is_foretold or (is_pending and session.record.get("restart_due")):
        line = "BMC: restart, for its name and address"
        session.change(line, lambda: _restart_ilo(session, port, address))
    elif is_pending:
        session.outcome.notes.append(
            "network settings that were made elsewhere wait for its restart"
        )
    session.remember("restart_due", None)


def _restart_ilo(session: BmcSession, port: Resource, address: IPv4Interface | None) -> None:
    client = session.client
    power.restart_bmc(session)
    if address and _is_moving(session, port, address.ip):
        client.move(str(address.ip))

    def is_current() -> bool:
        return bool(dig(client.get(link(port)), *_ILO_STATE) != _ILO_PENDING)

    if not poll_until(is_current, bool, session.timing.boot):
        raise session.refusal("its name and address still wait for a restart", "Restart the BMC.")


def _fixed(port: Resource) -> list[object]:
    return items(port, "IPv4StaticAddresses") or items(port, "IPv4Addresses")


def _has_entry(entries: list[object], wanted: Resource) -> bool:
    return any(wanted.items() <= part(entry).items() for entry in entries)


def _is_moving(session: BmcSession, port: Resource, address: IPv4Address) -> bool:
    host = session.client.endpoint.host
    # Through a tunnel or NAT, the way to the BMC is not its own address.
    is_direct = host in _addresses(port) and IPv4Address(host).is_loopback == address.is_loopback
    return is_direct and host != str(address)


def _readdress(
    session: BmcSession, port: Resource, changes: Resource, address: IPv4Address
) -> None:
    client = session.client
    is_moving = not dig(port, *_ILO_STATE) and _is_moving(session, port, address)
    # The BMC may restart its network before it answers.
    with suppress(UnreachableError):
        client.patch(link(port), changes, wait=not is_moving)
    if is_moving:
        client.move(str(address))

    def is_set(now: Resource) -> bool:
        is_in_use = str(address) in _addresses(now) or dig(now, *_ILO_STATE) == _ILO_PENDING
        is_fixed = _has_entry(_fixed(now), changes["IPv4StaticAddresses"][0])
        return is_in_use and is_fixed and not dig(now, "DHCPv4", "DHCPEnabled")

    seconds = _TIMEOUTS_TO_MOVE * client.endpoint.timeout
    if not is_set(poll_until(lambda: client.get(link(port)), is_set, seconds)):
        raise session.refusal(f"it did not take the address {address}", "Restart the BMC.")


def require_same_bmc(session: BmcSession) -> None:
    name, site = session.client.name, session.client.endpoint.site
    if not site:
        return
    named = part(session.record.get("named"))
    present = str(find_management_port(session).get("HostName") or "").lower().partition(".")[0]
    if present == named.get("name"):
        if named.get("site") == site:
            return
        cause = f"it is {present}, of the site {quoted(named.get('site'))}, not of {quoted(site)}"
        condition, word = "If the site was renamed,", f"{site}:was-{named.get('site')}"
    elif _is_another(present, name.lower()):
        cause = f"what answers at its address is called {quoted(present)}"
        condition, word = "If that is the same machine,", word_for_rename(present, name.lower())
    else:
        return
    if not is_allowed(word, session.allow):
        raise ConsentError(name, cause, f"{_CHECK} {condition}", word, _WHERE)


def record_name(session: BmcSession, name: str) -> None:
    if site := session.client.endpoint.site:
        session.remember("named", {"site": site, "name": name.lower()})


def word_for_rename(old: str, new: str) -> str:
    """Without the end that the names share, so that one word serves a renamed site."""
    was, is_now = old.split("-"), new.split("-")
    while min(len(was), len(is_now)) > 1 and was[-1] == is_now[-1]:
        del was[-1], is_now[-1]
    return f"{'-'.join(is_now)}:was-{'-'.join(was)}"


def _is_another(present: str, wanted: str) -> bool:
    """A planned name has a number and ends in its port. `gb200nvl-bmc` is the factory's."""
    port = re.escape(wanted.rpartition("-")[2])
    return present != wanted and bool(re.search(rf"\d-(.*-)?{port}$", present))
