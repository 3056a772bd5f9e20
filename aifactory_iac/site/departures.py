"""Where the floor differs from the plan: `absent` and `ports`."""

from typing import Annotated

from pydantic import Field

from aifactory_iac.document import Text
from aifactory_iac.site.fields import Several

_MOST = 10_000

Absent = Annotated[Several[Text], Field(max_length=_MOST)]
MovedPorts = Annotated[dict[Text, Text], Field(max_length=_MOST)]
"""By `switch:port` as planned, the port of that switch that has the link instead."""
