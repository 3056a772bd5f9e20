"""Bring one BMC to its settings: read, diff and apply, in one session."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from ipaddress import IPv4Interface
from pathlib import Path

from aifactory_iac.drivers.endpoint import Endpoint
from aifactory_iac.drivers.nvlink import Rack
from aifactory_iac.drivers.redfish import accounts, boot, network, power
from aifactory_iac.drivers.redfish.accounts import Account
from aifactory_iac.drivers.redfish.client import Client
from aifactory_iac.drivers.redfish.errors import RefusedError
from aifactory_iac.drivers.redfish.firmware import compare_firmware
from aifactory_iac.drivers.redfish.identity import record_name
from aifactory_iac.drivers.redfish.power import Power
from aifactory_iac.drivers.redfish.records import Record
from aifactory_iac.drivers.redfish.work import Outcome, Timing, Work, visit
from aifactory_iac.drivers.waiting import patiently


@dataclass(frozen=True)
class Settings:
    """What is empty is left as it is."""

    host_name: str = ""
    address: IPv4Interface | None = None
    gateway: str = ""
    ntp: Sequence[str] = ()
    ipmi: bool | None = None
    accounts: Sequence[Account] = ()
    bios: Mapping[str, object] | None = None
    """Unless it is None, what an earlier run staged and this lacks is unstaged."""
    boot_order: Sequence[str] | None = None
    """Likewise."""
    firmware: Mapping[str, str] = field(default_factory=dict)
    power: Power = Power.UNCHANGED


@dataclass(frozen=True)
class Options:
    check: bool = False
    old_password: str = field(default="", repr=False)
    """Tried if the endpoint's is refused, and then changed to that."""
    reboot: bool = False
    """Whether a running host is power-cycled for what is pending."""
    rack: Rack | None = None
    """Of a compute tray: it is started only if these switch trays are ready."""
    read_firmware: bool = False
    """All of the inventory, and not only what is compared."""
    timing: Timing = field(default_factory=Timing)
    records: Path | None = None
    """The folder in which one run tells the next what it staged and tried."""
    staged_bios: Mapping[str, object] = field(default_factory=dict)
    """What the caller knows an earlier run to have staged, beside the records."""
    allow: Collection[str] = ()
    """The words that refusals have given."""


def converge(endpoint: Endpoint, wanted: Settings, options: Options) -> Outcome:
    """Raises `DeviceError`. A rerun goes on from wherever that left the BMC."""
    with arrive(endpoint, options) as work:
        if accounts.enter(work, options.old_password):
            set_controller(work, wanted)
            _set_host(work, wanted, options)
            compare_firmware(work, wanted.firmware, read_all=options.read_firmware)
    return work.outcome


@contextmanager
def arrive(endpoint: Endpoint, options: Options) -> Iterator[Work]:
    client = Client(endpoint, options.timing.task)
    record = Record(client, options.records)
    with visit(Work(client, options.check, options.timing, record, options.allow)) as work:
        yield work


def set_controller(work: Work, wanted: Settings) -> None:
    """What is the BMC's own, and takes effect at once."""
    with work.step():
        accounts.set_accounts(work, wanted.accounts)
    with work.step():
        network.set_ntp(work, wanted.ntp)
    with work.step():
        network.set_ipmi(work, wanted.ipmi)
    if wanted.host_name or wanted.address:
        port = network.management_port(work, wanted.address)
        with work.step():
            network.set_host_name(work, port, wanted.host_name)
            if wanted.host_name:
                record_name(work, wanted.host_name)
        with work.step():
            network.set_address(work, port, wanted.address, wanted.gateway)
        with work.step():
            network.restart_if_due(work, port, wanted.address)


def _set_host(work: Work, wanted: Settings, options: Options) -> None:
    with work.step():
        boot.set_bios(work, wanted.bios, options.staged_bios)
    bios_is_pending, order_is_taken = bool(work.outcome.pending), True
    with work.step():
        order_is_taken = boot.set_boot_order(work, wanted.boot_order)
    may_reboot = options.reboot and wanted.power is not Power.STOPPED and not work.refusals
    if may_reboot and work.outcome.pending and not power.is_off(work):
        if bios_is_pending and not order_is_taken:
            _reboot(work, replace(wanted, boot_order=None), options)
            boot.set_boot_order(work, wanted.boot_order)
        if work.outcome.pending:
            _reboot(work, wanted, options)
    is_whole = wanted.bios is not None or wanted.boot_order is not None
    if is_whole and not (work.outcome.pending or work.refusals):
        work.remember("cycled_in_vain", None)
    power.set_power(work, wanted.power, options.rack)


def _reboot(work: Work, awaited: Settings, options: Options) -> None:
    due = work.outcome.pending
    work.require_untried(due)
    power.require_rack(work, options.rack)
    work.change("power: off, then on", lambda: power.cycle(work))
    work.outcome.pending = [] if work.check else _await_boot(work, awaited)
    if work.outcome.pending:
        work.remember("cycled_in_vain", due)
        cause = f"still pending after a power cycle: {'; '.join(work.outcome.pending)}"
        raise work.refusal(cause, "See the machine's console.")


def _await_boot(work: Work, wanted: Settings) -> list[str]:
    def pending() -> list[str]:
        look = replace(work, check=True, outcome=Outcome())
        try:
            boot.set_bios(look, wanted.bios)
            boot.set_boot_order(look, wanted.boot_order)
        except RefusedError as error:
            # The attributes may be gone while the BIOS runs.
            return [error.cause]
        return look.outcome.pending or look.outcome.changes

    return patiently(pending, lambda left: not left, work.timing.boot)
