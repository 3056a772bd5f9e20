"""The `bill` section."""

from aifactory_iac.document import Model


class Bill(Model):
    """To be written."""
