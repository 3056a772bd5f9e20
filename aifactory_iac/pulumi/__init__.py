"""Pulumi components (docs/pulumi.md). The names below are public; the submodules are not."""

from importlib.metadata import PackageNotFoundError, version

try:
    version("pulumi")
except PackageNotFoundError:
    raise ImportError("The components need the extra: install aifactory-iac[pulumi].") from None

from aifactory_iac.pulumi.components import AiFactory, Cluster, Network, Unit

__all__ = ["AiFactory", "Cluster", "Network", "Unit"]
