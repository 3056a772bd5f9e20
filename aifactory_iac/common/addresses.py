"""IPv4 as integers: a large plan holds too many addresses for `ipaddress` objects."""

from collections.abc import Iterable
from ipaddress import IPv4Address, IPv4Network, collapse_addresses
from socket import inet_ntoa
from typing import NamedTuple


def dotted_quad(address: int) -> str:
    return inet_ntoa(address.to_bytes(4))


def power_of_two(at_least: int) -> int:
    return 1 << (max(at_least, 1) - 1).bit_length()


class Prefix(NamedTuple):
    first: int
    length: int

    @classmethod
    def parse(cls, text: str) -> "Prefix":
        return cls.of(IPv4Network(text))

    @classmethod
    def of(cls, network: IPv4Network) -> "Prefix":
        return cls(int(network.network_address), network.prefixlen)

    @classmethod
    def sized(cls, first: int, size: int) -> "Prefix":
        return cls(first, 33 - size.bit_length())

    @classmethod
    def around(cls, address: int, length: int) -> "Prefix":
        return cls(address >> (32 - length) << (32 - length), length)

    @property
    def size(self) -> int:
        return 1 << (32 - self.length)

    @property
    def last(self) -> int:
        return self.first + (1 << (32 - self.length)) - 1

    def holds(self, address: int) -> bool:
        return self.first <= address <= self.last

    def overlaps(self, other: "Prefix") -> bool:
        return self.first <= other.last and other.first <= self.last

    def part(self, index: int, of: int) -> "Prefix":
        """The `index`th of `of` equal parts, with `of` rounded up to a power of two."""
        size = self.size // power_of_two(of)
        return Prefix.sized(self.first + index * size, size)

    def __str__(self) -> str:
        return f"{dotted_quad(self.first)}/{self.length}"


def merged(prefixes: Iterable[Prefix]) -> list[Prefix]:
    """The fewest prefixes that cover the same addresses."""
    networks = (IPv4Network((IPv4Address(p.first), p.length)) for p in prefixes)
    return [Prefix.of(network) for network in collapse_addresses(networks)]
