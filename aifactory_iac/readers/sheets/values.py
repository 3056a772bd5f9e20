"""Serial numbers, MACs and GUIDs in any spelling, and what a spreadsheet does to them."""

import re

from aifactory_iac.common.errors import quoted
from aifactory_iac.readers.sheets.tables import Cell, Formatted
from aifactory_iac.readers.validation import InvalidError

_SERIAL = re.compile(r"[A-Za-z0-9][A-Za-z0-9 ._/+#:-]{0,49}")
_ROUNDED = re.compile(r"\d([.,]\d+)?E[+-]\d+|\d([.,]\d+)E\d+", re.IGNORECASE)
_NUMBER = re.compile(r"\d+([.,]0+)?|\d{1,3}([,. ']\d{3})+")
_SEPARATOR = re.compile(r"[-:. \u2010-\u2015]")
_ADDRESS = re.compile(
    r"(\w\w[:-]){5}\w\w|(\w{4}[.:]){2,3}\w{4}|0x\w{16}".replace(r"\w", "[0-9a-f]"), re.IGNORECASE
)
_DIGITS_ALONE = re.compile(r"[#,]*0+(\.0+)?(E\+00)?(;.*)?")
"""The number formats that add nothing of their own but zeros and separators."""
_EXACT_DIGITS = 15
"""As many as a spreadsheet keeps of a number."""
_GROUP_BIT = 1 << 40


def serial(cell: Cell) -> str:
    text = cell if isinstance(cell, str) else _digits(cell)
    if _ROUNDED.fullmatch(text):
        raise _became_a_number("serial number", cell)
    if not _SERIAL.fullmatch(text):
        remedy = "Use up to 50 letters, digits, spaces and ._/+#:- characters."
        raise InvalidError(f"{quoted(cell)} is not a serial number", remedy)
    return text


def _digits(cell: int | float | Formatted) -> str:
    """A number as its cell shows it, with the leading zeros of a format such as 0000000."""
    number, format_ = cell if isinstance(cell, Formatted) else (cell, "0")
    if isinstance(number, int | float):
        if not (abs(number) < 10**_EXACT_DIGITS and number == int(number)):
            raise _became_a_number("serial number", cell)
        if _DIGITS_ALONE.fullmatch(format_):
            return str(int(number)).zfill(len(re.split(r"[.;]", format_)[0].lstrip("#,")))
    raise InvalidError(
        f"this serial number is stored as {quoted(number)}, and shown as {quoted(format_)}",
        "Format the column as text, and enter it again from the original.",
    )


def is_address(cell: Cell) -> bool:
    """Whether it can only be a MAC or a GUID."""
    return isinstance(cell, str) and bool(_ADDRESS.fullmatch(cell))


def mac(cell: Cell) -> str:
    number = _hexadecimal(cell, "MAC", 12, "b8:3f:d2:00:00:01")
    if number & _GROUP_BIT:
        raise InvalidError(f"{quoted(cell)} is a multicast MAC", "Check its first two digits.")
    return number.to_bytes(6).hex(":")


def guid(cell: Cell) -> str:
    return f"0x{_hexadecimal(cell, 'GUID', 16, '0xb83fd20300000001'):016x}"


def _hexadecimal(cell: Cell, what: str, length: int, example: str) -> int:
    if not isinstance(cell, str) or _ROUNDED.fullmatch(cell):
        raise _became_a_number(what, cell)
    groups = _SEPARATOR.split(cell.lower().removeprefix("0x").replace(": ", ":"))
    if len(groups) * 2 == length and all(groups):
        groups = [group.zfill(2) for group in groups]  # As in 0:2:c9:a:b:c.
    digits = "".join(groups)
    if cell.lower().startswith("0x") and length - 3 <= len(digits) < length == 16:
        digits = digits.zfill(length)  # InfiniBand's tools print 0x2c903... without its zeros.
    if re.fullmatch(f"[0-9a-f]{{{length}}}", digits) and not re.fullmatch(r"\d+\.0+", cell):
        if number := int(digits, 16):
            return number
    elif _NUMBER.fullmatch(cell):
        raise _became_a_number(what, cell)
    raise InvalidError(
        f"{quoted(cell)} is not a {what}", f"Write {length} digits, as in {example}."
    )


def _became_a_number(what: str, cell: Cell) -> InvalidError:
    return InvalidError(
        f"the spreadsheet has turned this {what} into the number {quoted(cell)}",
        "Digits may be lost. Format the column as text, and enter it again from the original.",
    )
