"""IPv4 as integers, since a large plan has millions of addresses. netaddr serves the edges."""

from collections.abc import Iterable, Sequence
from socket import inet_ntoa
from string import digits
from typing import NamedTuple

from netaddr import AddrFormatError, IPNetwork

_OCTETS = tuple(map(str, range(256)))
# The first three octets. A plan's addresses are in few /24s, and each is written often.
_slash_24s: dict[int, str] = {}


def dotted_quad(address: int) -> str:
    try:
        return _slash_24s[address >> 8] + _OCTETS[address & 255]
    except KeyError:
        text = inet_ntoa(address.to_bytes(4))
        _slash_24s[address >> 8] = text.rstrip(digits)
        return text


def power_of_two(at_least: int) -> int:
    return 1 << (max(at_least, 1) - 1).bit_length()


class Prefix(NamedTuple):
    first: int
    length: int

    @classmethod
    def parse(cls, text: str) -> "Prefix":
        """A prefix or one address. Raises `ValueError`, also if it has host bits."""
        if (network := parse_network(text)).ip != network.network:
            raise ValueError(f"{text} does not start its prefix")
        return cls.of(network)

    @classmethod
    def of(cls, network: IPNetwork) -> "Prefix":
        return cls(network.first, network.prefixlen)

    @classmethod
    def sized(cls, first: int, size: int) -> "Prefix":
        return cls(first, 33 - size.bit_length())

    @classmethod
    def around(cls, address: int, length: int) -> "Prefix":
        return cls(address >> (32 - length) << (32 - length), length)

    @property
    def cidr(self) -> IPNetwork:
        return IPNetwork((self.first, self.length), version=4)

    @property
    def size(self) -> int:
        return 1 << (32 - self.length)

    @property
    def last(self) -> int:
        return self.first + (1 << (32 - self.length)) - 1

    def holds(self, address: int) -> bool:
        return self.first <= address <= self.last

    def covers(self, other: "Prefix") -> bool:
        return self.holds(other.first) and self.holds(other.last)

    def overlaps(self, other: "Prefix") -> bool:
        return self.first <= other.last and other.first <= self.last

    def part(self, index: int, of: int) -> "Prefix":
        """The `index`th of `of` equal parts, with `of` rounded up to a power of two."""
        size = self.size // power_of_two(of)
        return Prefix.sized(self.first + index * size, size)

    def __str__(self) -> str:
        return f"{dotted_quad(self.first)}/{self.length}"


def parse_network(text: str) -> IPNetwork:
    """An IPv4 address, with or without a length. Raises `ValueError`."""
    try:
        return IPNetwork(text, version=4)
    except AddrFormatError as error:
        raise ValueError(error) from None


def merge_prefixes(prefixes: Iterable[Prefix]) -> list[Prefix]:
    """The fewest prefixes that cover the same addresses."""
    merged: list[Prefix] = []
    end = 0
    for first, length in sorted(prefixes):
        if first < end:
            continue
        size = 1 << (32 - length)
        end = first + size
        while first & size and merged and merged[-1] == (first - size, length):
            merged.pop()
            first, length, size = first - size, length - 1, size * 2
        merged.append(Prefix(first, length))
    return merged


def without_prefixes(prefixes: Iterable[Prefix], holes: Sequence[Prefix]) -> list[Prefix]:
    """The widest prefixes that cover what the holes leave."""
    left = []
    for prefix in prefixes:
        if not (inside := [hole for hole in holes if hole.overlaps(prefix)]):
            left.append(prefix)
        elif all(hole.length > prefix.length for hole in inside):
            left += without_prefixes((prefix.part(0, 2), prefix.part(1, 2)), inside)
    return left
