"""The site file that `aifactory init` writes."""

from pathlib import Path
from string import Template

from aifactory_iac.document import Document, validate
from aifactory_iac.errors import InputError
from aifactory_iac.site.model import FORMAT, Site
from aifactory_iac.site.resolving import resolve

_TEMPLATE = Path(__file__).with_name("starter.yaml.in")


def write_starter(file: Path, name: str, architecture: str, units: int) -> Path:
    """Write the file, or `site.yaml` in it if it is a folder. Nothing is ever overwritten."""
    values = {"format": FORMAT, "name": name, "architecture": architecture, "units": units}
    values["architecture"] = resolve(validate(Site, Document(data=values))).architecture.id
    values["name"] = f"'{name}'" if name == "null" or name.endswith(" ") else name
    text = Template(_TEMPLATE.read_text(encoding="utf-8")).substitute(values)
    if file.is_dir() or not file.suffix:
        file /= "site.yaml"
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("x", encoding="utf-8") as stream:
            stream.write(text)
    except FileExistsError:
        raise InputError("it exists already", "Name another file.", file=file) from None
    except OSError as error:
        cause = f"cannot be written: {error.strerror}"
        raise InputError(cause, "Name another file.", file=file) from None
    return file
