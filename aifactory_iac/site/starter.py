"""What `aifactory init` writes: a first site file, and the JSON Schema for its editor."""

import ast
import inspect
from itertools import pairwise
from pathlib import Path
from string import Template
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core.core_schema import ModelSchema

from aifactory_iac.common.errors import InputError
from aifactory_iac.readers.documents import Document
from aifactory_iac.readers.validation import validate
from aifactory_iac.site.model import FORMAT, Site
from aifactory_iac.site.resolving import resolve

_TEMPLATE = Path(__file__).with_name("starter.yaml.in")


def starter(name: str, architecture: str, units: int) -> tuple[Site, str]:
    """The site, and the text of its file."""
    values = {"format": FORMAT, "name": name, "architecture": architecture, "units": units}
    site = validate(Site, Document(data=values))
    spelt = {
        "architecture": resolve(site).design.id,
        "name": f"'{name}'" if name == "null" or name.endswith(" ") else name,
    }
    return site, Template(_TEMPLATE.read_text(encoding="utf-8")).substitute(values | spelt)


def site_path(file: Path) -> Path:
    return file / "site.yaml" if file.is_dir() or not file.suffix else file


def write_new(files: dict[Path, str]) -> None:
    """Nothing is ever overwritten, and nothing is written if one of them exists."""
    try:
        for file in files:
            if file.exists():
                raise FileExistsError
        for file, text in files.items():
            file.parent.mkdir(parents=True, exist_ok=True)
            with file.open("x", encoding="utf-8") as stream:
                stream.write(text)
    except FileExistsError:
        raise InputError("it exists already", "Name another file.", file=file) from None
    except OSError as error:
        cause = f"cannot be written: {error.strerror}"
        raise InputError(cause, "Name another file.", file=file) from None


def site_schema() -> dict[str, Any]:
    schema = Site.model_json_schema(schema_generator=_WithDocstrings)
    return {"$schema": _WithDocstrings.schema_dialect, **schema}


class _WithDocstrings(GenerateJsonSchema):
    """Describes each key by its docstring. pydantic's own option for that slows every start."""

    def model_schema(self, schema: ModelSchema) -> JsonSchemaValue:
        described = super().model_schema(schema)
        for model in schema["cls"].__mro__:
            if model.__module__.startswith(__package__):
                for name, text in _docstrings(model).items():
                    described["properties"][name].setdefault("description", text)
        return described


def _docstrings(model: type) -> dict[str, str]:
    [definition] = ast.parse(inspect.getsource(model)).body
    assert isinstance(definition, ast.ClassDef)
    return {
        ast.unparse(field.target): ast.literal_eval(text.value)
        for field, text in pairwise(definition.body)
        if isinstance(field, ast.AnnAssign) and isinstance(text, ast.Expr)
    }
