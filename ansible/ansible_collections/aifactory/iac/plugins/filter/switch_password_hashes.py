"""The hashes that ZTP sets, one for each switch."""

from collections.abc import Callable, Iterable, Mapping

from aifactory_iac.common.passwords import hash_of, own_password

DOCUMENTATION = """
name: switch_password_hashes
short_description: The hashes of the switches' own passwords
version_added: 0.3.0
author: The aifactory project
description:
  - Each password is the one that C(aifactory password SITE SWITCH) prints.
positional: identities, names
options:
  _input:
    description: The site's secret.
    type: str
    required: true
  identities:
    description: By switch, its C(site/id), as in C(provisioning/switch-ids.csv).
    type: dict
    required: true
  names:
    description: The switches to make a hash for. The default is all.
    type: list
    elements: str
"""

EXAMPLES = """
hashes: "{{ vault_site_secret | aifactory.iac.switch_password_hashes(identities) }}"
"""

RETURN = """
_value:
  description: The hashes, by switch.
  type: dict
"""


def switch_password_hashes(
    secret: object, identities: Mapping[str, str], names: Iterable[str] | None = None
) -> dict[str, str]:
    wanted = identities if names is None else names
    return {name: hash_of(own_password(str(secret), identities[name])) for name in wanted}


class FilterModule:
    def filters(self) -> dict[str, Callable[..., dict[str, str]]]:
        return {"switch_password_hashes": switch_password_hashes}
