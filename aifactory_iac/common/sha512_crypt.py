"""The `$6$` hash of /etc/shadow, after Ulrich Drepper's specification.

Python dropped `crypt` in 3.13. passlib is no longer kept, and its fork installs under the same
name, over the copy that Ansible may be using.
"""

from hashlib import sha512

_ALPHABET = "./0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
_ROUNDS = 5000


def sha512_crypt(password: str, salt: str) -> str:
    """As `openssl passwd -6 -salt SALT` prints it. `salt` has up to 16 characters."""
    word, grains = password.encode(), salt.encode()
    alternate = sha512(word + grains + word).digest()
    bits = reversed(f"{len(word):b}") if word else ()
    by_length = b"".join(alternate if bit == "1" else word for bit in bits)
    digest = sha512(word + grains + _filling(alternate, word) + by_length).digest()
    word = _filling(sha512(word * len(word)).digest(), word)
    grains = _filling(sha512(grains * (16 + digest[0])).digest(), grains)
    for turn in range(_ROUNDS):
        first, last = (word, digest) if turn % 2 else (digest, word)
        middle = (grains if turn % 3 else b"") + (word if turn % 7 else b"")
        digest = sha512(first + middle + last).digest()
    return f"$6${salt}${_encoded(digest)}"


def _filling(digest: bytes, like: bytes) -> bytes:
    return (digest * (len(like) // len(digest) + 1))[: len(like)]


def _encoded(digest: bytes) -> str:
    groups = [bytes(digest[n + 21 * ((n + k) % 3)] for k in range(3)) for n in range(21)]
    return "".join(
        _ALPHABET[int.from_bytes(group) >> shift & 63]
        for group in (*groups, digest[63:])
        for shift in range(0, 8 * len(group), 6)
    )
