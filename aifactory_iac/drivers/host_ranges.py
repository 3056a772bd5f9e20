"""Many names in few characters, such as fra1-u[001-032]-n[01-04]."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from aifactory_iac.common.wording import spans

_NUMBER = re.compile(r"([0-9]+)")

_Box = tuple[tuple[str, ...], ...]
"""For each number in a name, the values that it takes. Every combination of them is a name."""


def host_ranges(names: Iterable[str], width: int) -> str:
    """They stand for exactly these names. Those that find no room in `width` are counted."""
    ranges = list(_ranges(names))
    shown = [text for text, _ in ranges[:1]]
    for text, _ in ranges[1:]:
        if len(", ".join([*shown, text])) > width:
            break
        shown.append(text)
    if shown and len(shown[0]) > width and ranges[0][1] > 1:
        first = re.sub(r"\[([0-9]+)[^]]*\]", r"\1", shown[0])
        return f"{first} and {sum(count for _, count in ranges) - 1:,} more"
    left = sum(count for _, count in ranges[len(shown) :])
    return ", ".join(shown) + (f" and {left:,} more" if left else "")


def _ranges(names: Iterable[str]) -> Iterator[tuple[str, int]]:
    alike: dict[tuple[str, ...], list[_Box]] = defaultdict(list)
    for name in set(names):
        parts = _NUMBER.split(name)
        alike[tuple(parts[::2])].append(tuple((number,) for number in parts[1::2]))
    for words, boxes in sorted(alike.items()):
        for place in reversed(range(len(words) - 1)):
            boxes = _joined(boxes, place)
        for box in sorted(boxes, key=lambda box: [_order(numbers[0]) for numbers in box]):
            text, count = words[0], 1
            for numbers, word in zip(box, words[1:], strict=True):
                text, count = text + _bracketed(numbers) + word, count * len(numbers)
            yield text, count


def _joined(boxes: list[_Box], place: int) -> list[_Box]:
    """Those that differ only in the number at `place` become one."""
    values: dict[tuple[_Box, _Box], list[str]] = defaultdict(list)
    for box in boxes:
        values[box[:place], box[place + 1 :]] += box[place]
    return [(*head, tuple(sorted(own, key=_order)), *tail) for (head, tail), own in values.items()]


def _order(number: str) -> tuple[int, str]:
    return len(number), number


def _bracketed(numbers: tuple[str, ...]) -> str:
    return numbers[0] if len(numbers) == 1 else f"[{','.join(spans(numbers))}]"
