"""The site file's JSON Schema."""

import ast
import inspect
from itertools import pairwise
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core.core_schema import ModelSchema

from aifactory_iac.site.model import Site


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
