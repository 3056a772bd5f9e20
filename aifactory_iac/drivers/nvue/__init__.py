"""Cumulus Linux, through the NVUE REST API."""

from aifactory_iac.drivers.nvue.converging import Options, Outcome, converge
from aifactory_iac.drivers.nvue.documents import read_config

__all__ = ["Options", "Outcome", "converge", "read_config"]
