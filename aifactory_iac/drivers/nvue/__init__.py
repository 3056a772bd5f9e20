"""Cumulus Linux, through the NVUE REST API."""

from aifactory_iac.drivers.nvue.config_files import read_config
from aifactory_iac.drivers.nvue.converging import Options, Outcome, converge

__all__ = ["Options", "Outcome", "converge", "read_config"]
