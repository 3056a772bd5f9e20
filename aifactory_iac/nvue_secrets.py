"""Which NVUE settings are secrets."""

import re

_SECRET = re.compile(
    r"(.*/)?((\w+-)?(password|secret|passphrase)|message-digest-key|(readonly|snmp)-community(-v6)?"
    r"|(auth|encrypt)-(md5|sha|des|aes)|ntp/key|authentication-key)",
    re.IGNORECASE,
)


def secret_part(path: tuple[str, ...]) -> tuple[str, ...]:
    """The path up to the secret's own key, or nothing. What follows may be the secret itself."""
    heads = (path[:length] for length in range(1, len(path) + 1))
    return next((head for head in heads if is_secret(head)), ())


def is_secret(path: tuple[str, ...]) -> bool:
    return bool(_SECRET.fullmatch("/".join(path[-2:])))
