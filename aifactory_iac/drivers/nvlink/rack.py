"""What a rack's switch trays report, and whether its compute trays may start."""

import time
from collections.abc import Callable, Collection, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import NamedTuple, Self, TypeVar

from aifactory_iac.common.errors import DeviceError, shortened
from aifactory_iac.common.passwords import is_generated
from aifactory_iac.common.trees import Tree, at
from aifactory_iac.common.wording import first_few
from aifactory_iac.drivers.consent import ConsentError, is_allowed
from aifactory_iac.drivers.endpoint import Endpoint
from aifactory_iac.drivers.nvlink import nmx
from aifactory_iac.drivers.nvlink.session import Session, session
from aifactory_iac.drivers.nvue.login import DeniedError
from aifactory_iac.drivers.polling import UnreachableError, poll_until

_PREFIX = "aifactory:"

STARTING = "starting"
"""In place of the topology, until NMX-C has first been ready."""
ALLOW = "`nvlink_allow` in Ansible, or to `aifactory:nvlinkAllow` in Pulumi"

_In = TypeVar("_In")
_Out = TypeVar("_Out")


class Domain(NamedTuple):
    """Every tray holds this, so that it outlives the one that runs NMX-C."""

    controller: str
    """That tray's id."""
    topology: str = ""
    """Empty if someone else gave NMX-C its `fm_config`."""


@dataclass(frozen=True)
class Marker:
    site: str
    id: str
    domain: Domain | None = None

    @classmethod
    def of(cls, description: str) -> Self | None:
        if not description.startswith(_PREFIX):
            return None
        label, *domain = description.removeprefix(_PREFIX).split(",")
        site, _, id_ = label.partition("/")
        return cls(site, id_, Domain(*domain[:2]) if domain else None)

    def __str__(self) -> str:
        return _PREFIX + ",".join(filter(None, (f"{self.site}/{self.id}", *(self.domain or ()))))


@dataclass(frozen=True)
class Rack:
    name: str
    trays: Sequence[Endpoint] = field(repr=False)
    fault: DeviceError | None = None
    """If one is known already. Eighteen tries of a wrong password would lock the account."""


@dataclass(eq=False)
class Tray:
    endpoint: Endpoint
    config: Tree
    nmx: nmx.NmxState | None
    has_old_password: bool

    @property
    def name(self) -> str:
        return self.endpoint.name

    def session(self) -> AbstractContextManager[Session]:
        return session(self.endpoint, self.has_old_password)

    @property
    def domain(self) -> Domain | None:
        return self.marker.domain if self.marker else None

    @property
    def marker(self) -> Marker | None:
        return Marker.of(str(at(self.config, "interface", "eth0").get("description", "")))


class NotReadyError(UnreachableError):
    """NMX-C is starting, or has stopped."""


def require_ready(rack: Rack, seconds: float = 0) -> str:
    """The tray that runs NMX-C. Trays that are still booting get `seconds`. It changes nothing."""
    if rack.fault:
        raise rack.fault
    deadline = time.monotonic() + seconds
    trays, faults = read_trays(rack, seconds)
    if faults:
        raise rack_error(rack, faults)
    return wait_for_controller(rack, trays, deadline - time.monotonic()).name


def read_trays(
    rack: Rack, seconds: float, allowed: Collection[str] = ()
) -> tuple[list[Tray], list[DeviceError]]:
    """The trays that answer and are the planned ones, and what is wrong with the others."""
    deadline = time.monotonic() + seconds
    return on_each(rack.trays, lambda tray: _own(_read_by(tray, deadline), allowed))


def on_each(
    items: Iterable[_In], work: Callable[[_In], _Out]
) -> tuple[list[_Out], list[DeviceError]]:
    """All at once, so that a tray that is silent holds up no other."""
    results, faults = [], []
    with ThreadPoolExecutor(max_workers=18) as pool:
        for future in [pool.submit(work, item) for item in items]:
            try:
                results.append(future.result())
            except DeviceError as error:
                faults.append(error)
    return results, faults


def rack_error(rack: Rack, faults: Sequence[DeviceError]) -> DeviceError:
    first, *others = faults
    if first.device == rack.name:
        return first
    also = f" See also {first_few([other.device for other in others], 3)}." if others else ""
    cause = f"its switch tray {first.device} is not ready: {first.cause}"
    return DeviceError(rack.name, cause, first.remedy + also)


def wait_for_controller(rack: Rack, trays: Sequence[Tray], seconds: float) -> Tray:
    clustered = [tray for tray in trays if tray.nmx]

    def is_ready() -> bool:
        return any(tray.nmx and tray.nmx.is_ready for tray in clustered)

    def look_again() -> bool:
        for tray in clustered:
            with tray.session() as own:
                tray.nmx = nmx.read(own)
        return is_ready()

    if clustered and not is_ready() and seconds > 0:
        try:
            poll_until(look_again, bool, seconds)
        except DeviceError as error:
            raise rack_error(rack, [error]) from None
    return controller_of(rack, trays)


def controller_of(rack: Rack, trays: Sequence[Tray]) -> Tray:
    clustered = [tray for tray in trays if tray.nmx]
    ready = [tray for tray in clustered if tray.nmx and tray.nmx.is_ready]
    if not clustered:
        remedy = "Set the rack up with `aifactory.iac.nvlink`, or with `pulumi up`."
        raise DeviceError(rack.name, "none of its switch trays has the cluster enabled", remedy)
    if len(ready) > 1:
        cause = f"NMX-C runs on more than one tray: {', '.join(tray.name for tray in ready)}"
        raise DeviceError(rack.name, cause, "Disable the cluster on all but one.")
    if not ready:
        cause = f"NMX-C on {clustered[0].name} is {clustered[0].nmx}"
        raise NotReadyError(rack.name, cause, "See `nv show cluster apps running` there.")
    return ready[0]


def _read_by(endpoint: Endpoint, deadline: float) -> Tray:
    """A new tray refuses every login until ZTP has given it its password."""
    while True:
        try:
            return poll_until(lambda: _read(endpoint), bool, deadline - time.monotonic())
        except DeniedError:
            # NVOS locks an account after failed logins, for about so long.
            pause = endpoint.reattempt_seconds + 1
            if not is_generated(endpoint.password) or time.monotonic() + pause > deadline:
                raise
            time.sleep(pause)


def _read(endpoint: Endpoint) -> Tray:
    with session(endpoint) as tray:
        return Tray(endpoint, tray.config("applied"), nmx.read(tray), tray.login.is_outdated)


def _own(tray: Tray, allowed: Collection[str]) -> Tray:
    """Sites with the default pools have the same addresses."""
    marker, planned = tray.marker, tray.endpoint
    if not (marker and planned.identities) or (marker.site, marker.id) == (
        planned.site,
        planned.id,
    ):
        return tray
    site, id_ = shortened(marker.site), shortened(marker.id)
    if marker.id != planned.id:
        cause = f"the tray at {planned.host} is {id_} of the site {site}"
        remedy = "Check its management cables. Reset a tray that was moved to its factory defaults."
        raise DeviceError(tray.name, cause, remedy)
    if not is_allowed(word := f"{planned.site}:was-{site}", allowed):
        cause = f"the tray at {planned.host} belongs to the site {site}"
        remedy = "Check which site this network leads to. If the site was renamed,"
        raise ConsentError(tray.name, cause, remedy, word, ALLOW)
    return tray
