"""A key with no value has its default, except where it could as well mean something else."""

from fnmatch import fnmatchcase

from aifactory_iac.document import Document
from aifactory_iac.errors import KeyPath

_AMBIGUOUS = {
    "access/allow/*": "Name who may connect, write [] for the admin servers alone, or remove it.",
    "dpus/host_rshim": "Write true or false, or remove it for the default.",
    "dpus/zero_trust": "Write true or false, or remove it for the architecture's choice.",
    "monitoring/certificate": "Name the certificate, or remove it to send without TLS.",
    "storage/groups": "List the groups, write [] for none, or remove it for the default group.",
    "uplink/peers/*/asn": "Give the AS number, or remove it to take any.",
}
_IN_NVUE = "Write `null` to remove this setting, or `{}` to have it with nothing under it."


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
