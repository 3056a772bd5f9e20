"""The `monitoring` section."""

from aifactory_iac.document import Model


class Monitoring(Model):
    """To be written."""
