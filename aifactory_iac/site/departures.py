"""Where the floor differs from the plan: `absent` and `ports`."""

from aifactory_iac.document import Text
from aifactory_iac.site.fields import Many

Absent = Many[Text]
MovedPorts = dict[Text, Text]
"""By `switch:port` as planned, the port of that switch that has the link instead."""
