"""The hash that ZTP sets, from the site's secret."""

from collections.abc import Callable

from aifactory_iac.common.passwords import first_password, hash_of, is_generated

DOCUMENTATION = """
name: first_password_hash
short_description: The hash of the password that ZTP gives a new switch
version_added: 0.3.0
author: The aifactory project
description:
  - The password is derived from a secret that C(aifactory password --new-secret) has printed.
options:
  _input:
    description: The site's secret.
    type: str
    required: true
"""

EXAMPLES = """
first_hash: "{{ vault_site_secret | aifactory.iac.first_password_hash }}"
"""

RETURN = """
_value:
  description: The hash. It is empty for any other secret, whose own hash ZTP would give away.
  type: str
"""


def first_password_hash(secret: object) -> str:
    return hash_of(first_password(str(secret))) if is_generated(str(secret)) else ""


class FilterModule:
    def filters(self) -> dict[str, Callable[[object], str]]:
        return {"first_password_hash": first_password_hash}
