"""The site file's top level, and reading it."""

import re
from fnmatch import fnmatchcase
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from aifactory_iac.catalog.entry import Label, Located, Word, matching
from aifactory_iac.common.errors import KeyPath, quoted
from aifactory_iac.common.plugins import Plugin, PluginKind, find_plugins
from aifactory_iac.readers.documents import Document, read_document
from aifactory_iac.readers.validation import Choice, InvalidError, Text, validate, with_defaults
from aifactory_iac.site.fields import AsRange, Many, Release, Several, refuse_url_passwords
from aifactory_iac.site.sections import networks
from aifactory_iac.site.sections.access import Access
from aifactory_iac.site.sections.compute import (
    FIRST_GROUP,
    MAX_GROUPS,
    Compute,
    Scheduler,
    Size,
    require_one_size,
)
from aifactory_iac.site.sections.controllers import Bmcs, Dpus
from aifactory_iac.site.sections.floor import Bill, Floor, Racks
from aifactory_iac.site.sections.naming import Naming
from aifactory_iac.site.sections.networks import Pools
from aifactory_iac.site.sections.servers import Kubernetes, Slurm, Storage, SupportGroup
from aifactory_iac.site.sections.services import Monitoring, Services
from aifactory_iac.site.sections.switches import Drained, Nvue, Releases
from aifactory_iac.site.sections.tenants import Tenants
from aifactory_iac.site.sections.uplink import Uplink

Absent = Many[Text]
MovedPorts = dict[Text, Text]
"""By `switch:port` as planned, the port of that switch that has the link instead."""
_HOW = "Write one line for each finding: its name as the error gives it, a colon, and the reason."
_NO_REASON = ("", "true", "false", "yes", "no")
FORMAT = 1


Package = Annotated[
    Text,
    matching(
        r"[A-Za-z0-9]([A-Za-z0-9._-]{0,78}[A-Za-z0-9])?", "Write a package's name, with no version."
    ),
    AfterValidator(lambda name: re.sub(r"[-_.]+", "-", name).lower()),
]
ManagedArea = Annotated[Literal["dhcp", "bmcs", "nodes", "scheduler"], Choice]
_AMBIGUOUS = {
    "access/allow/*": "Name who may connect, write [] for the admin servers alone, or remove it.",
    "*dpus/host_rshim": "Write true or false, or remove it for the default.",
    "*dpus/zero_trust": "Write true or false, or remove it for the architecture's choice.",
    "monitoring/certificate": "Name the certificate, or remove it to send without TLS.",
    "storage/groups": "List the groups, write [] for none, or remove it for the default group.",
    "uplink/peers/*/accept": "Name the prefixes, or remove it to take every route.",
    "uplink/peers/*/announce": "Name the prefixes, or remove it to announce every in-band subnet.",
    "uplink/peers/*/asn": "Give the AS number, or remove it to take any.",
}
_IN_NVUE = "Write `null` to remove this setting, or `{}` to have it with nothing under it."


def _named_with_reasons(entries: Any) -> Any:
    if not isinstance(entries, dict):
        raise InvalidError("findings are accepted one by one, each with a reason", _HOW)
    for name, reason in entries.items():
        if "/" not in str(name) or "*" in str(name):
            raise InvalidError("this is not the name of one finding", _HOW, (name,))
        if not isinstance(reason, str) or reason.strip().lower() in _NO_REASON:
            remedy = "Say in words why the site means to have it."
            raise InvalidError("this finding has no reason", remedy, (name,))
    return entries


Accepted = Annotated[dict[Text, Text], BeforeValidator(_named_with_reasons)]


class Site(Located):
    """An AI factory: a reference architecture, a size, and what differs from the defaults."""

    format: Annotated[int, Field(ge=1, le=FORMAT)]
    """The version of this file's format, which is 1."""
    name: Label
    """It starts every host name, in plain letters: `Zürich Øst` gives `zurich-ost-`."""
    architecture: Text
    """An id from `aifactory list`, or a file beside this one."""
    units: Size | None = None
    """The size in scalable units. Give this or `nodes`."""
    nodes: Size | None = None
    """The size in servers or trays, instead of `units`. A part-filled unit gets all its leaves."""
    grow_to: Size | None = None
    """In units: lay the fabric out for this size today. Default: today's size."""
    group: Word = FIRST_GROUP
    """The name of the compute group that the top-level keys describe."""
    compute: Annotated[tuple[Compute, ...], Field(max_length=MAX_GROUPS - 1)] = ()
    """More groups of nodes, each with its own architecture, size and east-west fabric."""
    tenants: Tenants = ()
    """Who has nodes of its own, apart from all others on every network."""
    layout: Annotated[Literal["auto", "consolidated", "dedicated"], Choice] = "auto"
    """`consolidated` puts east-west on the north-south pair, `dedicated` on its own switches."""
    switch: Text | None = None
    """The Ethernet switch: an id such as `sn5610`, or a file. Default: the architecture's."""
    server: Text | None = None
    """Your own GPU server, as a file beside this one."""
    cumulus: Release = "5.16.0"
    """The Cumulus Linux release that the configs are for, from 5.15 to 5.18."""
    releases: Releases = with_defaults(Releases)
    """Other releases for some switches, and where the images are."""
    scheduler: Scheduler = "slurm"
    """What the nodes run."""
    slurm: Slurm = with_defaults(Slurm)
    """Slurm's servers and units."""
    kubernetes: Kubernetes = with_defaults(Kubernetes)
    """Kubernetes's servers, units and address ranges."""
    bmcs: Bmcs = with_defaults(Bmcs)
    """The BIOS settings, boot order and firmware of each kind of machine."""
    dpus: Dpus = with_defaults(Dpus)
    """The mode, image and firmware of the nodes' BlueField cards."""
    managed_elsewhere: Several[ManagedArea] = ()
    """What another tool, such as Base Command Manager, takes care of. Those roles do nothing."""
    workload: Annotated[Literal["training", "inference", "rag", "hpc"], Choice] | None = None
    """Sets the defaults for storage and uplink bandwidth."""
    east_west: networks.EastWest = Field(default_factory=networks.EastWest)
    """The network between the GPUs."""
    infiniband: networks.Infiniband = Field(default_factory=networks.Infiniband)
    """The routing, partitions and GUIDs of InfiniBand."""
    oob: networks.Oob = Field(default_factory=networks.Oob)
    """The out-of-band management network."""
    support: Annotated[tuple[SupportGroup, ...], Field(max_length=32)] | None = None
    """Groups of support servers. Default: two `admin`, and the rest of the architecture's."""
    storage: Storage = with_defaults(Storage)
    """The storage network and its servers."""
    uplink: Uplink = with_defaults(Uplink)
    """The links to your routers or firewalls."""
    pools: Pools = with_defaults(Pools)
    """The prefixes that each network's addresses come from."""
    vlans: networks.Vlans = Field(default_factory=networks.Vlans)
    """The range of the plan's VLANs, and your own."""
    as_numbers: AsRange = Field(default="4200000000-4200299999", validate_default=True)
    """Where the switches take their AS numbers from."""
    naming: Naming = with_defaults(Naming)
    """The patterns of names. Numbers count from 1, and take a width as in `{index:02}`."""
    racks: Racks = with_defaults(Racks)
    """The budget of one rack."""
    floor: Floor = with_defaults(Floor)
    """Where the racks stand, which gives the cables' lengths."""
    bill: Bill = with_defaults(Bill)
    """The spares, parts and licences to order."""
    sheets: Several[Text] = ()
    """Vendors' lists of serial numbers, MACs and GUIDs: CSV or Excel files beside this one."""
    services: Services = with_defaults(Services)
    """The DNS, NTP and syslog servers."""
    access: Access = with_defaults(Access)
    """Who may log in to switches and BMCs, and from where."""
    monitoring: Monitoring = with_defaults(Monitoring)
    """Where the switches send their telemetry."""
    maintenance: Drained = ()
    """The switches that are drained."""
    absent: Absent = ()
    """The nodes whose positions are empty."""
    ports: MovedPorts = Field(default_factory=dict)
    """The links that are on a spare port: `switch:port` as planned, and the port that has it."""
    nvue: Nvue = with_defaults(Nvue)
    """Your own settings, merged into the generated switch configs."""
    plugins: Several[Package] = ()
    """Installed packages whose outputs, checks and catalogs the site uses."""
    accept: Accepted = Field(default_factory=dict)
    """The findings that the site means to have, each with the reason."""

    @model_validator(mode="before")
    @classmethod
    def _holds_no_url_password(cls, data: Any) -> Any:
        refuse_url_passwords(data)
        return data

    @model_validator(mode="after")
    def _has_one_size(self) -> Self:
        require_one_size(self.units, self.nodes, "site")
        return self

    @model_validator(mode="after")
    def _names_its_groups_apart(self) -> Self:
        names = [self.group]
        for index, group in enumerate(self.compute):
            if group.name in names:
                whose = "the first group" if group.name == self.group else "another group"
                cause, key = (
                    f"{whose} is called {quoted(group.name)} too",
                    ("compute", index, "name"),
                )
                raise InvalidError(cause, "Give each group a name of its own.", key)
            names.append(group.name)
        return self

    @model_validator(mode="after")
    def _splits_once(self) -> Self:
        schedulers = {group.scheduler or self.scheduler for group in self.groups.values()}
        for name, section in (("slurm", self.slurm), ("kubernetes", self.kubernetes)):
            if section.units and schedulers == {name}:
                cause = f"`scheduler: {name}` already has every unit that the other does not name"
                raise InvalidError(cause, "Remove this line.", (name, "units"))
        if both := set(self.slurm.units) & set(self.kubernetes.units):
            cause = f"unit {min(both)} is also under `slurm.units`"
            raise InvalidError(cause, "Give each unit to one scheduler.", ("kubernetes", "units"))
        return self

    @property
    def groups(self) -> dict[KeyPath, Compute]:
        """Every compute group, by where it is in the file."""
        first = Compute.model_construct(
            name=self.group,
            architecture=self.architecture,
            units=self.units,
            nodes=self.nodes,
            grow_to=self.grow_to,
            server=self.server,
            east_west=self.east_west,
            bmcs=self.bmcs,
            dpus=self.dpus,
            racks=self.racks,
            slurm=self.slurm,
        )
        return {(): first} | {("compute", n): group for n, group in enumerate(self.compute)}

    def scheduler_of(self, group: Compute, unit: int) -> str:
        if unit in self.slurm.units:
            return "slurm"
        return "kubernetes" if unit in self.kubernetes.units else group.scheduler or self.scheduler

    @property
    def has_kubernetes(self) -> bool:
        schedulers = (self.scheduler, *(group.scheduler for group in self.compute))
        return "kubernetes" in schedulers or bool(self.kubernetes.units)

    def find_plugins(self, kind: PluginKind) -> dict[str, Plugin]:
        return find_plugins(kind, self.plugins, self.error)

    @property
    def size_key(self) -> KeyPath:
        return ("units",) if self.units else ("nodes",)


def load_site(path: str | PathLike[str]) -> Site:
    """Read and validate a site file. Raises `InputError` with the file, line and remedy."""
    document = read_document(Path(path))
    # Before anything else: a newer file's keys are not misspelt, only unknown to this release.
    written = str(document.data.get("format"))
    if written.isdecimal() and len(written) < 10 and int(written) > FORMAT:
        cause = f"format {written} is newer than this release, which reads format {FORMAT}"
        raise document.error(("format",), cause, "Upgrade aifactory.")
    site = validate(Site, document)
    refuse_ambiguous(document)
    site.remember(document)
    return site


def refuse_ambiguous(document: Document) -> None:
    for key in _empty_keys(document.data, ()):
        path = "/".join(map(str, key))
        remedy = next((r for keys, r in _AMBIGUOUS.items() if fnmatchcase(path, keys)), None)
        if remedy:
            raise document.error(key, "an empty value is ambiguous here", remedy)
    # Commenting out a port's last line must not take the whole port out of the config.
    for key in document.blanks:
        if key[0] == "nvue" and len(key) > 3:
            raise document.error(key, "an empty value is ambiguous here", _IN_NVUE)


def _empty_keys(value: object, key: KeyPath) -> list[KeyPath]:
    if isinstance(value, dict | list):
        items = value.items() if isinstance(value, dict) else enumerate(value)
        return [found for name, inner in items for found in _empty_keys(inner, (*key, name))]
    return [key] if value is None else []
