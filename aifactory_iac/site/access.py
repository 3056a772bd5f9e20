"""The `access` section."""

from aifactory_iac.document import Model


class Access(Model):
    """To be written."""
