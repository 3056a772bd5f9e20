"""A password as /etc/shadow holds it."""

from collections.abc import Callable

from aifactory_iac.common.passwords import hash_of

DOCUMENTATION = """
name: crypt_hash
short_description: The SHA-512 hash of a password, as in /etc/shadow
version_added: 0.4.0
author: The aifactory project
description:
  - It is the same on every run, and needs no library beside this collection's.
options:
  _input:
    description: The password.
    type: str
    required: true
"""

EXAMPLES = """
hashed: "{{ vault_password | aifactory.iac.crypt_hash }}"
"""

RETURN = """
_value:
  description: The hash.
  type: str
"""


class FilterModule:
    def filters(self) -> dict[str, Callable[[object], str]]:
        return {"crypt_hash": lambda password: hash_of(str(password))}
