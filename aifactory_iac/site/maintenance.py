"""To be written."""

from aifactory_iac.document import Text
from aifactory_iac.site.fields import Several

Drained = Several[Text]
