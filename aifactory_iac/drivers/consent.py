"""What is refused until the operator names it."""

from collections.abc import Collection, Iterable, Sequence
from hashlib import sha256

from aifactory_iac.common.errors import DeviceError

_FOR_SWITCHES = "`switch_allow` in Ansible, or to `aifactory:switchAllow` in Pulumi"


class RefusalError(DeviceError):
    """The device was not changed, because a guard stood in the way."""

    words: tuple[str, ...] = ()
    """With all of these among what the operator allows, it would be. Empty if no word helps."""


class ConsentError(RefusalError):
    """The device was not changed, and would be with `word` among what the operator allows."""

    def __init__(
        self, device: str, cause: str, remedy: str, word: str, where: str = _FOR_SWITCHES
    ) -> None:
        super().__init__(device, cause, f"{remedy} add `{word}` to {where}.")
        self.word, self.words = word, (word,)


def as_one(refusals: Sequence[RefusalError]) -> RefusalError:
    """So that the operator does not meet them one run after another."""
    first, *others = refusals
    also = "".join(f" Also, {other.cause}. {other.remedy}" for other in others)
    joined = RefusalError(first.device, first.cause, first.remedy + also)
    if all(refusal.words for refusal in refusals):
        joined.words = tuple(word for refusal in refusals for word in refusal.words)
    return joined


def word_for(switch: str, what: str, lines: Iterable[str]) -> str:
    """It stands for these lines alone, so one that is left in place allows nothing else."""
    digest = sha256("\n".join(sorted(lines)).encode()).hexdigest()
    return f"{switch}:{what}-{digest[:8]}"


def is_allowed(word: str, allowed: Collection[str]) -> bool:
    return word.lower() in (own.strip().lower() for own in allowed)
