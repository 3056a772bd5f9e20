"""Vendors' lists of serial numbers, MACs and GUIDs, read before any device has a name."""

from pathlib import Path

from aifactory_iac.site.model import Site
from aifactory_iac.site.sheets.entries import Entry, Sheets
from aifactory_iac.site.sheets.header import Kind

__all__ = ["Entry", "Kind", "Sheets", "beside", "read_sheets"]


def beside(site: Site, name: str) -> Path:
    """A file that the site names."""
    return (site.document.file.parent if site.document.file else Path()) / name


def read_sheets(site: Site) -> Sheets:
    sheets = Sheets()
    for index, name in enumerate(site.sheets):
        file = beside(site, name)
        if not file.is_file():
            remedy = "Name a CSV or Excel file, by its path from the site file."
            raise site.error(("sheets", index), "there is no such file", remedy)
        sheets.read(file)
    return sheets
