"""Infrastructure as code for NVIDIA AI factories.

The names below are the public API (docs/python-api.md). Every submodule is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from aifactory_iac.catalog.loading import CatalogFolder
    from aifactory_iac.checks.context import Check, CheckContext
    from aifactory_iac.checks.results import Fault, Proof
    from aifactory_iac.checks.validation import check_plan
    from aifactory_iac.common.errors import AifactoryError, BrokenPlanError, Finding, InputError
    from aifactory_iac.intent.nvue import switch_config
    from aifactory_iac.outputs.building import build
    from aifactory_iac.outputs.files import File, Output
    from aifactory_iac.outputs.folder.writing import Changes
    from aifactory_iac.plan import Plan
    from aifactory_iac.planner import plan_site
    from aifactory_iac.site import Site, load_site

__all__ = [
    "AifactoryError",
    "BrokenPlanError",
    "CatalogFolder",
    "Changes",
    "Check",
    "CheckContext",
    "Fault",
    "File",
    "Finding",
    "InputError",
    "Output",
    "Plan",
    "Proof",
    "Site",
    "build",
    "check_plan",
    "load_site",
    "plan_site",
    "switch_config",
]

_HOMES = {
    "catalog.loading": ("CatalogFolder",),
    "checks.context": ("Check", "CheckContext"),
    "checks.results": ("Fault", "Proof"),
    "checks.validation": ("check_plan",),
    "common.errors": ("AifactoryError", "BrokenPlanError", "Finding", "InputError"),
    "intent.nvue": ("switch_config",),
    "outputs.building": ("build",),
    "outputs.files": ("File", "Output"),
    "outputs.folder.writing": ("Changes",),
    "plan": ("Plan",),
    "planner": ("plan_site",),
    "site": ("Site", "load_site"),
}


def __getattr__(name: str) -> Any:
    """Each name is imported on first use, so that a command waits only for what it needs."""
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
