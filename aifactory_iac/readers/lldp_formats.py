"""The parts of lldpd's and NVUE's JSON that matter. msgspec skips the rest without building it."""

from typing import Any

from msgspec import Struct

Figure = float | str | None
"""NVUE writes some numbers as text, and `n/a` for none."""


class _Part(Struct, frozen=True, gc=False, rename="kebab"):
    pass


class Value(_Part, frozen=True):
    value: str = ""


class LldpctlChassis(_Part, frozen=True):
    """Under its name. Without one, its fields stand in its place, and `id` has the `value`."""

    id: Value = Value()
    value: str = ""


class LldpctlPort(_Part, frozen=True):
    id: Value = Value()
    descr: str | None = None


class LldpctlNeighbour(_Part, frozen=True):
    chassis: dict[str, LldpctlChassis | str | list[Any]]
    port: LldpctlPort
    age: Figure = None


class Lldpctl(_Part, frozen=True):
    """`-f json`, in which one neighbour is an object and several are a list."""

    interface: dict[str, LldpctlNeighbour] | tuple[dict[str, LldpctlNeighbour], ...] = ()


class Json0Party(_Part, frozen=True):
    id: tuple[Value, ...] = (Value(),)
    name: tuple[Value, ...] = (Value(),)
    descr: tuple[Value, ...] = (Value(),)


class Json0Neighbour(_Part, frozen=True):
    name: str
    chassis: tuple[Json0Party]
    port: tuple[Json0Party]
    age: Figure = None


class Json0(_Part, frozen=True):
    """`-f json0`, in which everything is a list."""

    interface: tuple[Json0Neighbour, ...] = ()


class Lldpd(_Part, frozen=True):
    lldp: Lldpctl | tuple[Json0]


class NvueChassis(_Part, frozen=True):
    system_name: str | None = None
    chassis_id: str | None = None


class NvuePort(_Part, frozen=True):
    name: str | int | None = None
    description: str | None = None


class NvueNeighbour(_Part, frozen=True):
    chassis: NvueChassis = NvueChassis()
    port: NvuePort = NvuePort()
    age: Figure = None


class NvueLldp(_Part, frozen=True):
    neighbor: dict[str, NvueNeighbour] | None = None


class Counters(_Part, frozen=True):
    carrier_transitions: Figure = None
    in_errors: Figure = None
    in_pkts: Figure = None
    link: "Counters | None" = None


class Health(_Part, frozen=True):
    effective_ber: Figure = None
    effective_errors: Figure = None


class Phy(_Part, frozen=True):
    health: Health | None = None


class NvueLink(_Part, frozen=True):
    """Releases keep the state and the counters in different places."""

    admin_status: str | None = None
    oper_status: str | None = None
    state: str | dict[str, Any] | None = None
    speed: Figure = None
    stats: Counters | None = None
    counters: Counters | None = None
    phy: Phy | None = None
    phy_detail: Health | None = None


class NvueInterface(_Part, frozen=True):
    type: str | None = None
    link: NvueLink | None = None
    counters: Counters | None = None
    lldp: NvueLldp | None = None
