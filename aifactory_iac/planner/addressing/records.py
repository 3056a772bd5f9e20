"""The addresses and VLAN memberships of a site, as they are handed out."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

from aifactory_iac.common.addresses import dotted_quad
from aifactory_iac.plan import Address, AddressKind, Attachment, Subnet, VrfName
from aifactory_iac.planner.addressing.scheme import FIRST_HOST
from aifactory_iac.site.sections.services import Services

_STAND_INS = 3


@dataclass(slots=True)
class Addressing:
    dense: Mapping[str, int]
    """By id, the subnets whose hosts follow each other, each with the place of its first."""
    addresses: list[Address] = field(default_factory=list)
    attachments: list[Attachment] = field(default_factory=list)
    admins: dict[str, list[Address]] = field(default_factory=lambda: defaultdict(list))
    """The admin servers' addresses, by VRF."""
    secondaries: dict[Subnet, Subnet] = field(default_factory=dict)
    """By a VLAN's own subnet, the second one that it carries."""
    firewall: int = 0
    hosts: Counter[str] = field(default_factory=Counter)
    _owners: dict[str, dict[int, str]] = field(default_factory=dict, init=False)

    def services(self, wanted: Services) -> Services:
        """The first admin servers stand in for each service that the site does not name."""
        admins = [dotted_quad(address.ip) for address in self.admins[VrfName.OOB][:_STAND_INS]]
        own = {name: value for name, value in wanted.model_dump().items() if value}
        return Services.model_validate({"dns": admins, "ntp": admins, "syslog": admins, **own})

    def in_subnet(self, subnet: Subnet) -> dict[int, str]:
        """Who has each address."""
        if subnet.id not in self._owners:
            own = {a.ip: a.device for a in self.addresses if a.subnet.id == subnet.id}
            self._owners[subnet.id] = own | {subnet.gateway: "the gateway"}
        return self._owners[subnet.id]

    def host(self, device: str, interface: str, subnet: Subnet, place: int) -> Address:
        ip = subnet.prefix.first + FIRST_HOST + place
        if subnet.id in self.dense:
            ip = subnet.prefix.first + self.dense[subnet.id] + self.hosts[subnet.id]
            self.hosts[subnet.id] += 1
        address = Address(device, interface, AddressKind.HOST, ip, subnet)
        self.addresses.append(address)
        return address
