"""OpenSM's file of root GUIDs, from the output of `ibnetdiscover`."""

from collections.abc import Callable
from pathlib import Path

from aifactory_iac.asbuilt.infiniband import root_guid_file

DOCUMENTATION = """
name: infiniband_roots
short_description: The root GUIDs of an InfiniBand fabric, as OpenSM and UFM read them
version_added: 0.3.0
author: The aifactory project
description:
  - A switch is known by its GUID or its host name, or else by the planned ports that lead to it.
positional: folder, manager, installed
options:
  _input:
    description: The output of C(ibnetdiscover). It may be empty.
    type: str
    required: true
  folder:
    description: The fabric's folder of generated files.
    type: path
    required: true
  manager:
    description: The host on which C(ibnetdiscover) ran.
    type: str
    required: true
  installed:
    description: The file as it is now. Its roots that are not in the output stay.
    type: str
    default: ""
"""

EXAMPLES = """
roots: "{{ seen.stdout | aifactory.iac.infiniband_roots('generated/infiniband/storage', 'admin') }}"
"""

RETURN = """
_value:
  description: The file. It is empty if no root is known.
  type: str
"""


def infiniband_roots(output: str, folder: str, manager: str, installed: str = "") -> str:
    return root_guid_file(str(output), Path(folder), str(manager), str(installed))


class FilterModule:
    def filters(self) -> dict[str, Callable[..., str]]:
        return {"infiniband_roots": infiniband_roots}
