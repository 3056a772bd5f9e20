"""The addresses and VLAN memberships of a site, as they are handed out."""

from collections import defaultdict
from dataclasses import dataclass, field

from aifactory_iac.common.addresses import Prefix, dotted_quad
from aifactory_iac.plan import Address, AddressKind, Attachment, Subnet, VrfName
from aifactory_iac.planner.addressing.scheme import FIRST_HOST
from aifactory_iac.site.sections.services import Services

_STAND_INS = 3


@dataclass(slots=True)
class Addressing:
    addresses: list[Address] = field(default_factory=list)
    attachments: list[Attachment] = field(default_factory=list)
    loopbacks: dict[str, int] = field(default_factory=dict)
    admins: dict[str, list[Address]] = field(default_factory=lambda: defaultdict(list))
    """The admin servers' addresses, by VRF."""
    summaries: dict[str, dict[Prefix, int]] = field(default_factory=lambda: defaultdict(dict))
    """Each leaf's rail blocks, with the number of the first node in each."""
    peer_addresses: dict[tuple[str, str], int] = field(default_factory=dict)
    """The far end of each numbered uplink, by switch and port."""
    secondaries: dict[Subnet, Subnet] = field(default_factory=dict)
    """By a VLAN's own subnet, the second one that it carries."""
    firewall: int = 0

    def services(self, wanted: Services) -> Services:
        """The first admin servers stand in for each service that the site does not name."""
        admins = [dotted_quad(address.ip) for address in self.admins[VrfName.OOB][:_STAND_INS]]
        own = {name: value for name, value in wanted.model_dump().items() if value}
        return Services.model_validate({"dns": admins, "ntp": admins, "syslog": admins, **own})

    def host(self, device: str, interface: str, subnet: Subnet, place: int) -> Address:
        ip = subnet.prefix.first + FIRST_HOST + place
        address = Address(device, interface, AddressKind.HOST, ip, subnet)
        self.addresses.append(address)
        return address
