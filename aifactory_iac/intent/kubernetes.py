"""To be written."""

from aifactory_iac.intent.additions import Additions
from aifactory_iac.plan import Plan


def additions(plan: Plan) -> Additions:
    return Additions()
