"""Files that a driver keeps about a device."""

import tempfile
from pathlib import Path

from aifactory_iac.common.errors import DeviceError


def write_whole(device: str, file: Path, text: str) -> None:
    """Only its owner can read the file, and nobody sees a part of it."""
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=file.parent, prefix=".", delete=False) as draft:
            draft.write(text)
        Path(draft.name).replace(file)
    except OSError as error:
        cause = f"cannot write {file}: {error.strerror}"
        raise DeviceError(device, cause, "Name another folder, or make room there.") from None


def forget(device: str, file: Path) -> None:
    try:
        file.unlink(missing_ok=True)
    except OSError as error:
        cause = f"cannot remove {file}: {error.strerror}"
        raise DeviceError(device, cause, "Name another folder.") from None
