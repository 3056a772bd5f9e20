"""The `bmcs` and `dpus` sections."""

from aifactory_iac.document import Model


class Bmcs(Model):
    pass


class Dpus(Model):
    pass
