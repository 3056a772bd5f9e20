"""The `releases`, `maintenance` and `nvue` sections."""

import re
from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from aifactory_iac.common.errors import KeyPath
from aifactory_iac.readers.validation import InvalidError, Model, Text
from aifactory_iac.site.fields import Many, Release

# It goes into a shell script and into generated files, so it can hold no quote and no password.
_FOLDER = re.compile(r"https?://([\w.-]+|\[[0-9a-f:]+\])(:[0-9]{1,5})?(/[\w.~%+/-]*)?", re.ASCII)
Drained = Many[Annotated[Text, AfterValidator(str.strip)]]


def _folder(url: str) -> str:
    if not _FOLDER.fullmatch(url.strip()):
        remedy = "Write it like http://10.48.0.5/images, without a password or a query."
        raise InvalidError("this is not the URL of a folder", remedy)
    if url.strip().endswith(".bin"):
        raise InvalidError("this is one image", "Name the folder that holds it.")
    return url.strip().rstrip("/")


class Releases(Model):
    roles: dict[str, Release] = Field(default_factory=dict)
    """The release of `all`, a role (`leaf`), a network (`oob`) or both (`east-west-spine`)."""
    switches: dict[str, Release] = Field(default_factory=dict)
    """The release of single switches, by name."""
    images: Annotated[Text, AfterValidator(_folder)] | None = None
    """The URL of a folder with the images, under NVIDIA's file names."""

    def entries(self) -> Iterator[tuple[KeyPath, str]]:
        for section, releases in (("roles", self.roles), ("switches", self.switches)):
            yield from ((("releases", section, name), own) for name, own in releases.items())

    def image(self, release: str) -> str:
        """Its URL, or nothing if the site has no images."""
        return f"{self.images}/cumulus-linux-{release}-mlx-amd64.bin" if self.images else ""


def _as_from_a_file(value: Any) -> Any:
    """From Python, a rule's number may come as an integer key."""
    if isinstance(value, dict):
        return {str(key): _as_from_a_file(inner) for key, inner in value.items()}
    return list(value) if isinstance(value, tuple) else value


Settings = Annotated[dict[str, Any], BeforeValidator(_as_from_a_file)]


class Nvue(Model):
    roles: dict[str, Settings] = Field(default_factory=dict)
    """NVUE for `all`, a role (`leaf`), a network (`oob`) or both (`east-west-spine`)."""
    switches: dict[str, Settings] = Field(default_factory=dict)
    """NVUE for single switches, by name."""
