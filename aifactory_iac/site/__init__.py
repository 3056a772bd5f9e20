"""The site file, and the files that it names. All reading of them ends here."""

from aifactory_iac.site.compute import ComputeGroup
from aifactory_iac.site.model import FORMAT, Site, load_site

__all__ = ["FORMAT", "ComputeGroup", "Site", "load_site"]
