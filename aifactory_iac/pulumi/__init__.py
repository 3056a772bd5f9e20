"""Pulumi components (docs/pulumi.md). The names below are public; the submodules are not."""

from importlib import import_module
from importlib.metadata import PackageNotFoundError, version
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from aifactory_iac.pulumi.components import AiFactory, Cluster, Network, Unit

__all__ = ["AiFactory", "Cluster", "Network", "Unit"]


def __getattr__(name: str) -> Any:
    """The provider and `aifactory init --pulumi` need neither the components nor the planner."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    try:
        version("pulumi")
    except PackageNotFoundError:
        raise ImportError("The components need the extra: install aifactory-iac[pulumi].") from None
    return getattr(import_module(f"{__name__}.components"), name)
