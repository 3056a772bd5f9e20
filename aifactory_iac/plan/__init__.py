"""The Plan: every decision about a site, as immutable records."""

from aifactory_iac.plan.plan import Layout, Plan, PoolUse, Rail
from aifactory_iac.plan.records import (
    Address,
    AddressKind,
    Attachment,
    Cable,
    Device,
    Exit,
    Network,
    Peer,
    Purpose,
    Rack,
    Router,
    Subnet,
    Vrf,
    VrfName,
)

__all__ = [
    "Address",
    "AddressKind",
    "Attachment",
    "Cable",
    "Device",
    "Exit",
    "Layout",
    "Network",
    "Peer",
    "Plan",
    "PoolUse",
    "Purpose",
    "Rack",
    "Rail",
    "Router",
    "Subnet",
    "Vrf",
    "VrfName",
]
