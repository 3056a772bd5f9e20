"""Runs on a server: makes sure that it is the one that the config is for."""

import json
import socket
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from ansible.module_utils.basic import AnsibleModule

DOCUMENTATION = """
module: server_identity
short_description: Refuse a server that is another site's or another position's
version_added: 0.3.0
author: The aifactory project
description:
  - Two sites may have the same addresses, so a server records its site and its id.
  - The id comes from the position, so a new name is a routine change.
  - A server that was configured but has no record is known by its host name.
  - A new server is taken as it is, unless it has another serial number.
attributes:
  check_mode:
    description: Refuses as ever, and records nothing.
    support: full
options:
  name:
    description: Its planned host name.
    type: str
    required: true
  site:
    description: The site, as its host names start.
    type: str
    required: true
  id:
    description: Its id in the plan.
    type: str
    required: true
  serial:
    description: That of its system, chassis or board, if it is known.
    type: str
    default: ""
  allow:
    description: The words of the refusals that are overruled.
    type: list
    elements: str
    default: []
"""

EXAMPLES = """
- name: Make sure that it is the right server
  aifactory.iac.server_identity:
    name: "{{ inventory_hostname }}"
    site: "{{ aifactory_slug }}"
    id: "{{ aifactory_id }}"
"""

RETURN = "{}"

RECORD = Path("/etc/aifactory.identity")
# The role `node` writes this together with the host name.
_CONFIGURED = Path("/etc/sysctl.d/70-aifactory.conf")
_DMI = Path("/sys/class/dmi/id")


class Doubt(NamedTuple):
    cause: str
    condition: str
    """When it is right to go on."""
    word: str


def recorded() -> dict[str, str] | None:
    with suppress(OSError, KeyError, TypeError, ValueError):
        record = json.loads(RECORD.read_text())
        return {key: str(record[key]) for key in ("site", "id")}
    return None


def serial_numbers() -> list[str]:
    found = []
    for part in ("product", "chassis", "board"):
        with suppress(OSError):
            found.append((_DMI / f"{part}_serial").read_text(errors="replace").strip())
    # A maker that fills in none writes words, such as "To Be Filled By O.E.M.".
    return [serial for serial in found if any(map(str.isdigit, serial))]


def doubts(name: str, wanted: dict[str, str], serial: str) -> list[Doubt]:
    found, own, serials = [], recorded(), serial_numbers()
    hostname = socket.gethostname().partition(".")[0]
    if serial and serials and serial.lower() not in map(str.lower, serials):
        cause = f"its serial number is {serials[0]}, and the sheets say {serial}"
        condition = "If it replaces that server, correct the sheet, or"
        found.append(Doubt(cause, condition, f"{name}:is-{serials[0]}"))
    if own and own["site"] != wanted["site"]:
        cause = f"it is of the site '{own['site']}', and the config is for '{wanted['site']}'"
        found.append(
            Doubt(cause, "If the site was renamed,", f"{wanted['site']}:was-{own['site']}")
        )
    if own and own["id"] != wanted["id"]:
        cause = f"it is {hostname}, with the id {own['id']}, and the config is for {wanted['id']}"
        found.append(Doubt(cause, "If it has taken that place,", f"{name}:was-{own['id']}"))
    if not own and _CONFIGURED.exists() and hostname.lower() != name.lower():
        cause = f"what answers at its address is called '{hostname}'"
        found.append(Doubt(cause, "If that is the same server,", f"{name}:was-{hostname}"))
    return found


def main() -> None:
    options: dict[str, Any] = {
        **{name: {"type": "str", "required": True} for name in ("name", "site", "id")},
        "serial": {"type": "str", "default": ""},
        "allow": {"type": "list", "elements": "str", "default": []},
    }
    module = AnsibleModule(options, supports_check_mode=True)
    name, wanted = module.params["name"], {key: module.params[key] for key in ("site", "id")}
    for doubt in doubts(name, wanted, module.params["serial"]):
        if doubt.word not in module.params["allow"]:
            module.fail_json(
                msg=f"{name}: {doubt.cause}. It was not changed. Check its address and the"
                f" inventory. {doubt.condition} add '{doubt.word}' to node_allow."
            )
    is_new = recorded() != wanted
    if is_new and not module.check_mode:
        draft = RECORD.with_suffix(".new")
        draft.write_text(json.dumps(wanted) + "\n")
        draft.replace(RECORD)
    module.exit_json(changed=is_new)


if __name__ == "__main__":
    main()
