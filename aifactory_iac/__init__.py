"""Infrastructure as code for NVIDIA AI factories.

The names below are the public API (docs/python-api.md). Every submodule is private.
"""

from aifactory_iac.checks import BrokenPlanError, Finding, check_plan
from aifactory_iac.emit import Changes, build
from aifactory_iac.errors import AifactoryError, InputError
from aifactory_iac.intent.nvue import switch_config
from aifactory_iac.plan import Plan
from aifactory_iac.planner import plan_site
from aifactory_iac.site import Site, load_site

__all__ = [
    "AifactoryError",
    "BrokenPlanError",
    "Changes",
    "Finding",
    "InputError",
    "Plan",
    "Site",
    "build",
    "check_plan",
    "load_site",
    "plan_site",
    "switch_config",
]
