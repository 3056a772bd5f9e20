"""The `floor` section."""

from aifactory_iac.document import Model


class Floor(Model):
    """To be written."""
