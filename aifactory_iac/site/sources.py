"""The files that a site names beside its own."""

from pathlib import Path

from aifactory_iac.readers.sheets.entries import Sheets
from aifactory_iac.site.model import Site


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
