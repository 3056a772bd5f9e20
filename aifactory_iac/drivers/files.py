"""Files that a driver keeps about a device, its pins among them.

A pin is filed under the device's name, where people look for it. A copy under the device's id and
address says what the device was called when the pin was last used.
"""

import re
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from aifactory_iac.common.errors import DeviceError

_COPIES = "by-id"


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


class _Copy(NamedTuple):
    name: str
    certificate: str


def pin_file(folder: Path, name: str) -> Path:
    return folder / f"{name}.pem"


def remember(folder: Path, name: str, device_id: str, host: str) -> None:
    """Without a pin there is nothing to remember, and a folder that is read-only stays so."""
    file, own = _copy_file(folder, device_id, host), _Copy(name, _text(pin_file(folder, name)))
    if own.certificate and own != _read(file):
        with suppress(DeviceError):
            write_whole(name, file, "\n".join(own))


def follow_rename(folder: Path, name: str, device_id: str, host: str, first_name: str) -> None:
    """File the device's pin under its new name. With no copy, `first_name` stands for the old."""
    own, present = _read(_copy_file(folder, device_id, host)), _text(pin_file(folder, name))
    if not own.name and not present and first_name:
        own = _Copy(first_name, _text(pin_file(folder, first_name)))
    if own.name == name or not own.certificate or own.certificate == present:
        return
    # A pin that somebody put there is meant. One that another device has left behind is not.
    copies = map(_read, (folder / _COPIES).glob("*.pem"))
    if not present or any(other.certificate == present for other in copies):
        write_whole(name, pin_file(folder, name), own.certificate)


def _copy_file(folder: Path, device_id: str, host: str) -> Path:
    """Ids are the same in every site, and two sites may share a folder."""
    return folder / _COPIES / f"{device_id}@{host}.pem"


def _read(file: Path) -> _Copy:
    name, _, certificate = _text(file).partition("\n")
    return _Copy(name, certificate)


def _text(file: Path) -> str:
    try:
        return file.read_text(errors="replace")
    except OSError:
        return ""


def host_key_file(pins: Path, controller_id: str) -> Path:
    """From the id of the card's BMC or of its Arm side. It stays the same through a rename."""
    return pins / "by-id" / f"{re.sub('-(bmc|arm)$', '', controller_id)}.known_hosts"
