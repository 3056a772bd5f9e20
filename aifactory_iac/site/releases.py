"""The `releases` section."""

from aifactory_iac.document import Model


class Releases(Model):
    """To be written."""
