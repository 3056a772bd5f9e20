"""Bring one BMC to its settings: read, diff and apply, in one session."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from ipaddress import IPv4Interface
from pathlib import Path

from aifactory_iac.drivers.endpoint import Endpoint
from aifactory_iac.drivers.nvlink import Rack
from aifactory_iac.drivers.polling import poll_until
from aifactory_iac.drivers.redfish import accounts, boot, network, power
from aifactory_iac.drivers.redfish.accounts import Account
from aifactory_iac.drivers.redfish.client import Client
from aifactory_iac.drivers.redfish.images import compare_firmware
from aifactory_iac.drivers.redfish.network import record_name
from aifactory_iac.drivers.redfish.power import Power
from aifactory_iac.drivers.redfish.records import Record
from aifactory_iac.drivers.redfish.resources import RefusedError
from aifactory_iac.drivers.redfish.session import BmcSession, Outcome, Timing, open_session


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
    with arrive(endpoint, options) as session:
        if accounts.enter(session, options.old_password):
            set_controller(session, wanted)
            _set_host(session, wanted, options)
            compare_firmware(session, wanted.firmware, read_all=options.read_firmware)
    return session.outcome


@contextmanager
def arrive(endpoint: Endpoint, options: Options) -> Iterator[BmcSession]:
    client = Client(endpoint, options.timing.task)
    record = Record(client, options.records)
    with open_session(
        BmcSession(client, options.check, options.timing, record, options.allow)
    ) as session:
        yield session


def set_controller(session: BmcSession, wanted: Settings) -> None:
    """What is the BMC's own, and takes effect at once."""
    with session.step():
        accounts.set_accounts(session, wanted.accounts)
    with session.step():
        network.set_ntp(session, wanted.ntp)
    with session.step():
        network.set_ipmi(session, wanted.ipmi)
    if wanted.host_name or wanted.address:
        port = network.management_port(session, wanted.address)
        with session.step():
            network.set_host_name(session, port, wanted.host_name)
            if wanted.host_name:
                record_name(session, wanted.host_name)
        with session.step():
            network.set_address(session, port, wanted.address, wanted.gateway)
        with session.step():
            network.restart_if_due(session, port, wanted.address)


def _set_host(session: BmcSession, wanted: Settings, options: Options) -> None:
    with session.step():
        boot.set_bios(session, wanted.bios, options.staged_bios)
    bios_is_pending, order_is_taken = bool(session.outcome.pending), True
    with session.step():
        order_is_taken = boot.set_boot_order(session, wanted.boot_order)
    may_reboot = options.reboot and wanted.power is not Power.STOPPED and not session.refusals
    if may_reboot and session.outcome.pending and not power.is_off(session):
        if bios_is_pending and not order_is_taken:
            _reboot(session, replace(wanted, boot_order=None), options)
            boot.set_boot_order(session, wanted.boot_order)
        if session.outcome.pending:
            _reboot(session, wanted, options)
    is_whole = wanted.bios is not None or wanted.boot_order is not None
    if is_whole and not (session.outcome.pending or session.refusals):
        session.remember("cycled_in_vain", None)
    power.set_power(session, wanted.power, options.rack)


def _reboot(session: BmcSession, awaited: Settings, options: Options) -> None:
    due = session.outcome.pending
    session.require_untried(due)
    power.require_rack(session, options.rack)
    session.change("power: off, then on", lambda: power.cycle(session))
    session.outcome.pending = [] if session.check else _await_boot(session, awaited)
    if session.outcome.pending:
        session.remember("cycled_in_vain", due)
        cause = f"still pending after a power cycle: {'; '.join(session.outcome.pending)}"
        raise session.refusal(cause, "See the machine's console.")


def _await_boot(session: BmcSession, wanted: Settings) -> list[str]:
    def pending() -> list[str]:
        look = replace(session, check=True, outcome=Outcome())
        try:
            boot.set_bios(look, wanted.bios)
            boot.set_boot_order(look, wanted.boot_order)
        except RefusedError as error:
            # The attributes may be gone while the BIOS runs.
            return [error.cause]
        return look.outcome.pending or look.outcome.changes

    return poll_until(pending, lambda left: not left, session.timing.boot)
