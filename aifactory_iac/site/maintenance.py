"""The `maintenance` key."""

from typing import Annotated

from pydantic import AfterValidator

from aifactory_iac.document import Text
from aifactory_iac.site.fields import Several

Drained = Several[Annotated[Text, AfterValidator(str.strip)]]
