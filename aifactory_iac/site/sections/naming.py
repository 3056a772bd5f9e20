"""The `naming` section: patterns that turn a position into a name."""

import re
from string import Formatter
from typing import Annotated, Any

from pydantic import AfterValidator

from aifactory_iac.common.errors import quoted, suggest
from aifactory_iac.readers.validation import InvalidError, Model, Text


def _pattern(words: str, numbers: str) -> Any:
    """Accept only known placeholders and plain widths, so that a pattern can do nothing else."""
    known = [*words.split(), *numbers.split()]

    def check(pattern: str) -> str:
        try:
            parts = list(Formatter().parse(pattern))
        except ValueError:
            raise InvalidError(f"{quoted(pattern)} has an odd brace", "Close each {.") from None
        for literal, name, width, conversion in parts:
            if not re.fullmatch(r"[A-Za-z0-9-]*", literal):
                cause = f"{quoted(literal)} cannot be part of a host name"
                raise InvalidError(cause, "Use letters, digits and hyphens.")
            if name is None:
                continue
            if name not in known:
                raise InvalidError(
                    f"{quoted(name)} is not a placeholder of this pattern", suggest(name, known)
                )
            if conversion or (
                width and (name in words.split() or not re.fullmatch(r"0\dd?", width))
            ):
                cause = f"the format of {{{name}}} is not supported"
                raise InvalidError(cause, "Only numbers take one, as in {index:02}.")
        return pattern

    return AfterValidator(check)


class GroupNaming(Model):
    node: Annotated[Text, _pattern("site", "pod unit index number")] = (
        "{site}-u{unit:03}-n{index:02}"
    )
    """With `site`, `pod`, `unit`, `index` (in the unit) and `number` (in the group)."""
    switch: Annotated[Text, _pattern("site fabric kind", "pod index number")] = (
        "{site}-{fabric}-p{pod:02}-{kind}{index:02}"
    )
    """With `site`, `fabric`, `kind`, `pod`, `index` (in the pod) and `number`."""
    ufm: Annotated[Text, _pattern("site", "index")] = "{site}-ufm{index:02}"
    """With `site` and `index`."""
    rack_part: Annotated[Text, _pattern("site kind", "pod unit index")] = (
        "{site}-u{unit:03}-{kind}{index:02}"
    )
    """A switch tray or power shelf, with `site`, `kind`, `pod`, `unit` and `index`."""
    compute_rack: Annotated[Text, _pattern("site kind", "pod unit index number")] = (
        "{kind}-u{unit:03}-{index}"
    )
    """With `site`, `kind` (`gpu` or `cpu`), `pod`, `unit`, `index` and `number`."""


class Naming(GroupNaming):
    support: Annotated[Text, _pattern("site group", "index number")] = "{site}-{group}{index:02}"
    """With `site`, `group`, `index` (in the group) and `number`."""
    storage: Annotated[Text, _pattern("site group", "index number")] = "{site}-{group}{index:02}"
    """With `site`, `group`, `index` (in the group) and `number`."""
    edge: Annotated[Text, _pattern("site", "index")] = "{site}-edge{index:02}"
    """A router or firewall at the far end of the uplinks, with `site` and `index`."""
    network_rack: Annotated[Text, _pattern("site side", "pod index")] = (
        "net-p{pod:02}-{side}{index:02}"
    )
    """With `site`, `side` (`a` or `b`), `pod` and `index`."""
