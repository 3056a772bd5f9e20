"""Who reaches whom over InfiniBand and NVLink, by the partitions as they are written."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple

from aifactory_iac.checks.configs import place_of
from aifactory_iac.checks.proofs.tenants.cabling import network_name
from aifactory_iac.checks.proofs.tenants.matrix import (
    MANAGEMENT,
    Party,
    Reach,
    Result,
    party_of,
)
from aifactory_iac.checks.proofs.tenants.policy import Policy
from aifactory_iac.checks.results import Fault, finding_name
from aifactory_iac.common.networks import Role
from aifactory_iac.common.trees import Tree, at
from aifactory_iac.common.wording import listed
from aifactory_iac.plan import Device, InfinibandFabric, Plan, Purpose

NVLINK = "NVLink"
_DEFAULT_KEY = 0x7FFF
_DEFINITION = re.compile(r"\s*[\w.-]*\s*=\s*(0x[0-9a-f]+)\s*((?:,[^:]*)?):(.*)", re.I | re.S)
_MEMBER = re.compile(r"(0x[0-9a-f]+|ALL|ALL_CAS|ALL_SWITCHES|SELF)(?:=(full|limited|both))?")
_SUBNET_MANAGER = "the subnet manager's packets"
# Without these, root on a node could send with another's key, or set its own port's keys.
_ENFORCEMENT = {
    "part_enforce": ("both",),
    "m_key_protection_level": ("2", "3"),
    "sa_enhanced_trust_model": ("TRUE",),
}


class Members(NamedTuple):
    """The GUIDs that have one key. Two talk unless both are limited."""

    full: set[int]
    limited: set[int]


class InfiniBand:
    def __init__(self, plan: Plan, fabric: InfinibandFabric) -> None:
        self._plan, self._fabric, self._policy = plan, fabric, Policy(plan)
        self._network = network_name(plan, f"{fabric.network}", fabric.group)
        self._name = f"InfiniBand {self._network}"
        self._result = Result([], [], [])
        self._ports: dict[int, list[Device]] = defaultdict(list)
        for cable in (cable for cable in fabric.cables if cable.purpose is not Purpose.FABRIC):
            self._ports[fabric.guids[cable.a_device, cable.a_port]].append(
                plan.device[cable.a_device]
            )
        self._managers = {g for g, own in self._ports.items() if own[0].name in fabric.managers}

    def result(self, partitions: str, options: str) -> Result:
        """From the texts of partitions.conf and opensm.conf."""
        self._check_enforcement(options)
        keys = self._read(partitions)
        found: dict[tuple[Party, Party], Reach] = {}
        for key, members in keys.items():
            for reach, why in self._reaches(key, members):
                known = found.get(pair := (reach.source, reach.target))
                if reach.is_breach and not (known and known.is_breach):
                    message = f"{reach.source} reaches {reach.target} on {self._name}: {why}."
                    self._result.faults.append(Fault(reach.finding(), message))
                if not known or (known.only and not reach.only):
                    found[pair] = reach
        self._result.reaches.extend(found.values())
        self._result.faults.extend(self._cut_off(keys))
        self._result.unread.extend(self._shared_links(keys))
        return self._result

    def _refuse(self, what: str, message: str) -> None:
        name = finding_name("tenants", self._name, "unread", what)
        self._result.unread.append(Fault(name, f"on {self._name}, {message}."))

    def _check_enforcement(self, text: str) -> None:
        lines = (line.partition("#")[0].split() for line in text.splitlines())
        options = {words[0]: " ".join(words[1:]) for words in lines if words}
        for name, values in _ENFORCEMENT.items():
            if options.get(name) not in values:
                self._refuse(name, f"opensm.conf lacks `{name} {values[0]}`, so no key is enforced")
        if options.get("no_partition_enforcement", "FALSE") != "FALSE":
            self._refuse("enforcement", "opensm.conf turns the partitions off")
        allowed = re.findall(r"0x[0-9a-fA-F]+", options.get("allowed_sm_guids", ""))
        guids = {int(guid, 16) for guid in allowed}
        if not guids or any(
            node.role is Role.NODE for g in guids for node in self._ports.get(g, ())
        ):
            self._refuse("allowed_sm_guids", "opensm.conf lets a node be a subnet manager")

    def _read(self, text: str) -> dict[int, Members]:
        """As OpenSM does. With no default partition, or with an error, all are full members."""
        keys: dict[int, Members] = defaultdict(lambda: Members(set(), set()))
        *definitions, rest = re.sub(r"#.*", "", text).split(";")
        is_sound = not rest.strip()
        for definition in definitions:
            if not (parts := _DEFINITION.fullmatch(definition)):
                is_sound = False
                continue
            members = keys[int(parts[1], 16) & _DEFAULT_KEY]
            is_full = bool(re.search(r"defmember\s*=\s*(full|both)", parts[2]))
            for word in re.sub(r"\s*=\s*", "=", parts[3]).replace(",", " ").split():
                if not (member := _MEMBER.fullmatch(word)):
                    is_sound = False
                elif member[2] in ("full", "both") or (is_full and not member[2]):
                    members.full.update(self._guids(member[1]))
                else:
                    members.limited.update(self._guids(member[1]))
        if not is_sound:
            self._refuse("partitions.conf", "partitions.conf has a line that cannot be read")
        if not is_sound or _DEFAULT_KEY not in keys:
            keys[_DEFAULT_KEY].full.update(self._ports)
        return keys

    def _guids(self, word: str) -> Iterable[int]:
        """Switches take only management packets, which the management keys guard."""
        named = {"ALL": self._ports, "ALL_CAS": self._ports, "SELF": self._managers}
        return {int(word, 16)} & self._ports.keys() if word[0] == "0" else named.get(word, ())

    def _parties(self, guids: Iterable[int]) -> dict[Party, str]:
        """Each with one of its hosts."""
        hosts = (host for guid in sorted(guids, reverse=True) for host in self._ports[guid])
        return {party_of(host): host.name for host in hosts}

    def _reaches(self, key: int, members: Members) -> Iterator[tuple[Reach, str]]:
        # Every port has to ask the subnet manager for its paths, in the default partition.
        managers = members.full & self._managers if key == _DEFAULT_KEY else set()
        everyone = self._parties(members.full | members.limited)
        for party in everyone if managers else ():
            for pair in ((party, MANAGEMENT), (MANAGEMENT, party)):
                yield Reach(self._name, *pair, _SUBNET_MANAGER), ""
        for one, host in self._parties(members.full - managers).items():
            for other, peer in everyone.items():
                why = f"{host} and {peer} both have the key 0x{key:04x}"
                for pair in ((one, other), (other, one)):
                    is_allowed = self._policy.allowed(*pair, self._network)
                    yield Reach(self._name, *pair, is_breach=not is_allowed), why

    def _shared_links(self, keys: Mapping[int, Members]) -> Iterator[Fault]:
        """A partition checks no IP address, so its full members believe any client's ARP."""
        for members in (own for key, own in keys.items() if key != _DEFAULT_KEY and own.full):
            names = {party.name for party in self._parties(members.limited) if party.is_tenant}
            if len(clients := [own for own in self._plan.tenants if own.name in names]) > 1:
                servers = min(self._parties(members.full))
                message = (
                    f"the tenants {listed([own.name for own in clients])} share one IPoIB link to"
                    f" the {servers}, where root on a node can claim another's address and be sent"
                    " its data. Give each tenant a group of its own, or accept this if the file"
                    " system authenticates and encrypts for each client."
                )
                name = finding_name("tenants", self._name, "shared-link", servers.name)
                yield Fault(name, message, place_of(self._plan.site, (*clients[1].key, "reaches")))

    def _cut_off(self, keys: Mapping[int, Members]) -> Iterator[Fault]:
        guids: dict[Party, set[int]] = defaultdict(set)
        for guid, hosts in self._ports.items():
            guids[party_of(hosts[0])].add(guid)
        full_in: dict[int, list[Members]] = defaultdict(list)
        for members in keys.values():
            for guid in members.full:
                full_in[guid].append(members)
        for tenant in (party for party in guids if party.is_tenant):
            for other in self._policy.needed(tenant, self._network):
                theirs = guids.get(other, set())
                if theirs and not any(
                    theirs <= full and not guids[tenant] - full - limited
                    for full, limited in full_in[min(theirs)]
                ):
                    message = f"{tenant} does not reach all of {other} on {self._name}."
                    name = Reach(self._name, tenant, other).finding("cut-off")
                    yield Fault(name, message, is_outage=True)


def nvlink(plan: Plan, layout_of: Callable[[str], Tree]) -> Result:
    """A tray is known by its slot. One that no partition lists stays in the default one."""
    switched = {device.rack for device in plan.devices if device.role is Role.NVLINK_SWITCH}
    trays = {rack: at(layout_of(rack), "trays").values() for rack in switched}
    partitions: dict[tuple[str, int], dict[Party, str]] = defaultdict(dict)
    for node in (node for node in plan.nodes if node.rack in switched):
        rack = plan.compute_of(node).architecture.integrated_rack
        slot = node.rack_unit - min(rack.nodes if rack else [1]) + 1
        for number in [tray["tenant"] for tray in trays[node.rack] if tray["slot"] == slot] or [0]:
            partitions[node.rack, number].setdefault(party_of(node), node.name)
    reaches: dict[Reach, str] = {}
    homes: dict[tuple[str, Party], int] = {}
    split: dict[Party, str] = {}
    for (name, number), parties in partitions.items():
        for one, host in parties.items():
            if homes.setdefault((name, one), number) != number and one.is_tenant:
                split[one] = f"{one} is in two NVLink partitions of {name}."
            for other, peer in parties.items():
                why = f"{host} and {peer} are in one partition of {name}"
                reaches.setdefault(Reach(NVLINK, one, other, is_breach=one != other), why)
    faults = [
        Fault(reach.finding(), f"{reach.source} reaches {reach.target} on {NVLINK}: {why}.")
        for reach, why in reaches.items()
        if reach.is_breach
    ]
    faults += (
        Fault(Reach(NVLINK, party, party).finding("cut-off"), message, is_outage=True)
        for party, message in split.items()
    )
    return Result(list(reaches), faults, [])
