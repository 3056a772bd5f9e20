"""The site file."""

from aifactory_iac.site.blueprint import Blueprint, Group, resolve
from aifactory_iac.site.loading import load_site
from aifactory_iac.site.model import FORMAT, Site

__all__ = ["FORMAT", "Blueprint", "Group", "Site", "load_site", "resolve"]
