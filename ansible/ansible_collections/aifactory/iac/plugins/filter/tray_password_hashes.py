"""The hashes that ZTP sets on NVLink switch trays."""

from collections.abc import Callable, Iterable

from aifactory_iac.common.passwords import hash_of, is_generated, tray_password

DOCUMENTATION = """
name: tray_password_hashes
short_description: The hash of each NVLink switch tray's own password
version_added: 0.3.0
author: The aifactory project
description:
  - Each password is derived from a secret that C(aifactory password --new-secret) has printed.
positional: ids
options:
  _input:
    description: The trays' secret.
    type: str
    required: true
  ids:
    description: The ids of the trays.
    type: list
    elements: str
    required: true
"""

EXAMPLES = """
hashes: "{{ vault_nvlink_secret | aifactory.iac.tray_password_hashes([aifactory_id]) }}"
"""

RETURN = """
_value:
  description: The hashes by id. It is empty for any other secret, which all trays would share.
  type: dict
"""


def tray_password_hashes(secret: object, ids: Iterable[str]) -> dict[str, str]:
    if not is_generated(text := str(secret)):
        return {}
    return {id_: hash_of(tray_password(text, id_)) for id_ in dict.fromkeys(ids)}


class FilterModule:
    def filters(self) -> dict[str, Callable[[object, Iterable[str]], dict[str, str]]]:
        return {"tray_password_hashes": tray_password_hashes}
