"""The site file."""

from aifactory_iac.site.blueprint import Blueprint
from aifactory_iac.site.loading import load_site
from aifactory_iac.site.model import FORMAT, Site
from aifactory_iac.site.resolving import resolve
from aifactory_iac.site.server_fabrics import ServerFabric
from aifactory_iac.site.server_groups import Group

__all__ = ["FORMAT", "Blueprint", "Group", "ServerFabric", "Site", "load_site", "resolve"]
