"""Trees as DMTF's Redfish Mockup Creator captures them: an `index.json` for each resource."""

import json
import re
import tarfile
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from aifactory_iac.common.errors import InputError
from aifactory_iac.common.trees import Tree

ROOT = "/redfish/v1"

Mockup = Mapping[str, Tree]
"""Resources by URI. BMCs share one, and never change it."""

_BULK = re.compile(r"/(LogServices|JsonSchemas|schemas?|[Rr]egistries|TelemetryService|Sensors)\b")
_INDEX = re.compile(r"(.*)/index\.json")
_LARGEST_FILE = 16 << 20


def read_mockup(path: Path) -> Mockup:
    """From a folder or a tar archive, without logs, sensors and schemas."""
    resources = {}
    remedy = "Name a folder or a tar archive that holds redfish/v1/index.json."
    try:
        for name, content in _folder(path) if path.is_dir() else _archive(path):
            with suppress(ValueError, RecursionError):
                if (found := _INDEX.fullmatch(name)) and isinstance(
                    body := json.loads(content), dict
                ):
                    resources[ROOT + found[1]] = body
    except (OSError, EOFError, tarfile.TarError) as error:
        reason = getattr(error, "strerror", None) or "it is not a tar archive"
        raise InputError(f"cannot be read: {reason}", remedy, file=path) from None
    if "Systems" not in resources.get(ROOT, {}):
        raise InputError("this is not a Redfish mockup of a server", remedy, file=path)
    # A capture that followed links in two letter cases has the same resource twice.
    spellings = {uri.lower(): uri for uri in sorted(resources, reverse=True)}
    return {uri: resources[uri] for uri in spellings.values()}


def _folder(folder: Path) -> Iterator[tuple[str, bytes]]:
    root = folder / "redfish/v1" if (folder / "redfish/v1").is_dir() else folder
    for file in root.rglob("index.json") if (root / "index.json").is_file() else ():
        if not _BULK.search(name := f"/{file.relative_to(root)}"):
            yield name, file.read_bytes()


def _archive(file: Path) -> Iterator[tuple[str, bytes]]:
    with tarfile.open(file, "r|*") as archive:
        for member in archive:
            _, root, name = f"/{member.name}".partition(f"{ROOT}/")
            is_wanted = root and member.isfile() and not _BULK.search(f"/{name}")
            if (
                is_wanted
                and member.size < _LARGEST_FILE
                and (stream := archive.extractfile(member))
            ):
                yield f"/{name}", stream.read()
