"""Reading a site file."""

from fnmatch import fnmatchcase
from os import PathLike
from pathlib import Path

from aifactory_iac.common.errors import KeyPath
from aifactory_iac.readers.documents import Document, read_document
from aifactory_iac.readers.validation import validate
from aifactory_iac.site.model import FORMAT, Site

_AMBIGUOUS = {
    "access/allow/*": "Name who may connect, write [] for the admin servers alone, or remove it.",
    "dpus/host_rshim": "Write true or false, or remove it for the default.",
    "dpus/zero_trust": "Write true or false, or remove it for the architecture's choice.",
    "monitoring/certificate": "Name the certificate, or remove it to send without TLS.",
    "storage/groups": "List the groups, write [] for none, or remove it for the default group.",
    "uplink/peers/*/asn": "Give the AS number, or remove it to take any.",
}
_IN_NVUE = "Write `null` to remove this setting, or `{}` to have it with nothing under it."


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


def refuse_ambiguous(document: Document) -> None:
    for key in _empty_keys(document.data, ()):
        path = "/".join(map(str, key))
        remedy = next((r for keys, r in _AMBIGUOUS.items() if fnmatchcase(path, keys)), None)
        if remedy:
            raise document.error(key, "an empty value is ambiguous here", remedy)
    # Commenting out a port's last line must not take the whole port out of the config.
    for key in document.blanks:
        if key[0] == "nvue" and len(key) > 3:
            raise document.error(key, "an empty value is ambiguous here", _IN_NVUE)


def _empty_keys(value: object, key: KeyPath) -> list[KeyPath]:
    if isinstance(value, dict | list):
        items = value.items() if isinstance(value, dict) else enumerate(value)
        return [found for name, inner in items for found in _empty_keys(inner, (*key, name))]
    return [key] if value is None else []
