"""Network adapters, and the settings of their firmware."""

from typing import Annotated

from pydantic import Field

from aifactory_iac.catalog.entry import Entry, Label, matching
from aifactory_iac.readers.validation import Text

FirmwareSetting = Annotated[
    Text,
    matching(
        r"[A-Z0-9_]+(\[\d+(\.\.\d+)?\])?=(\d+|0x[0-9a-fA-F]+)",
        "Write a name and a number, decimal or with 0x: NUM_OF_PF=2.",
    ),
]
Firmware = Annotated[tuple[FirmwareSetting, ...], Field(max_length=32)]


class AdapterModel(Entry):
    model: Label
    device_id: Annotated[Text, matching(r"[0-9a-f]{4}", "Write four hex digits, in quotes.")]
    """On PCI, under NVIDIA's vendor id 15b3."""
    is_bluefield: bool = False
    infiniband: bool = True
    """Whether its ports can be InfiniBand as well as Ethernet."""
    part_number: Label | None = None
    """A piece of NVIDIA's, which tells it from other cards with the same chip."""
    spectrum_x: bool = False
    """Whether NVIDIA's Spectrum-X profile covers it."""


class AdapterProfile(Entry):
    release: Label
    firmware: tuple[FirmwareSetting, ...]
    """For every function of an adapter, once it is split and its link type is Ethernet."""
    adaptive_routing: dict[str, bool]
    congestion_control: dict[str, bool]
    """Like the last, by path below a port in DOCA's management service."""
    algorithm: dict[int, int]
    """The parameters of DOCA's congestion control, by number."""
    inter_packet_gap: int
    inter_packet_gap_in_overlay: int
