"""Reading a site file."""

from os import PathLike
from pathlib import Path

from aifactory_iac.document import read_document, validate
from aifactory_iac.site.empty_values import refuse_ambiguous
from aifactory_iac.site.model import FORMAT, Site


def load_site(path: str | PathLike[str]) -> Site:
    """Read and validate a site file. Raises `InputError` with the file, line and remedy."""
    document = read_document(Path(path))
    # Before anything else: a newer file's keys are not misspelt, only unknown to this release.
    written = str(document.data.get("format"))
    if written.isdecimal() and len(written) < 10 and int(written) > FORMAT:
        cause = f"format {written} is newer than this release, which reads format {FORMAT}"
        raise document.error(("format",), cause, "Upgrade aifactory.")
    site = validate(Site, document)
    refuse_ambiguous(document)
    site.remember(document)
    return site
