"""The provider's resources, and their schema, which is drawn from their models."""

from importlib.metadata import version

from aifactory_iac.pulumi.provider.arms import DpuArm
from aifactory_iac.pulumi.provider.config import SECRET_KEYS, Config, Properties, Values
from aifactory_iac.pulumi.provider.controllers import Bmc, Dpu
from aifactory_iac.pulumi.provider.handover import Handover
from aifactory_iac.pulumi.provider.nvlink import NvlinkDomain
from aifactory_iac.pulumi.provider.report import SUMMARIZE, Ending
from aifactory_iac.pulumi.provider.resource import Checks, Gate, Remarks
from aifactory_iac.pulumi.provider.servers import Cluster, Node
from aifactory_iac.pulumi.provider.switch import SwitchConfig
from aifactory_iac.pulumi.provider.ufm import UfmPartitions

RESOURCES = {
    kind.token(): kind
    for kind in (
        SwitchConfig,
        Bmc,
        Dpu,
        DpuArm,
        NvlinkDomain,
        UfmPartitions,
        Handover,
        Node,
        Cluster,
        Gate,
        Checks,
    )
}
SECRET_OUTPUTS = ("credentials",)


def package_schema() -> Values:
    types: Values = {}
    config = _object(Config, types)["properties"]
    remarks = _object(Remarks, types)["properties"]
    for properties, secret in ((config, SECRET_KEYS), (remarks, SECRET_OUTPUTS)):
        for key in secret:
            properties[key]["secret"] = True
    resources, ending = {}, _object(Ending, types)
    for token, kind in RESOURCES.items():
        inputs = _object(kind, types)
        resources[token] = {
            "description": inputs["description"],
            "inputProperties": inputs["properties"],
            "requiredInputs": inputs["required"],
            "properties": inputs["properties"] | remarks,
        }
    return {
        "name": "aifactory",
        "version": version("aifactory-iac"),
        "description": "Switches, BMCs, DPUs, servers and schedulers of an NVIDIA AI factory.",
        "license": "Apache-2.0",
        "config": {"variables": config},
        "provider": {"inputProperties": config},
        "resources": resources,
        "functions": {SUMMARIZE: {"description": "What this run did.", "inputs": ending}},
        "types": types,
    }


def _object(model: type[Properties], types: Values) -> Values:
    """Adds the models that it refers to to `types`."""
    schema = model.model_json_schema()
    return _Translation(schema.get("$defs", {}), types).object(schema)


class _Translation:
    """From JSON Schema to Pulumi's dialect of it."""

    def __init__(self, definitions: Values, types: Values) -> None:
        self._definitions, self._types = definitions, types

    def object(self, schema: Values) -> Values:
        properties = {
            name: self._type(own) | {key: own[key] for key in own.keys() & {"description"}}
            for name, own in schema["properties"].items()
        }
        return {
            "type": "object",
            "description": schema.get("description", ""),
            "properties": properties,
            "required": schema.get("required", []),
        }

    def _type(self, schema: Values | bool) -> Values:
        match schema:
            case {"anyOf": [inner, {"type": "null"}]}:
                return self._type(inner)
            case {"$ref": reference}:
                name = reference.rpartition("/")[2]
                if "properties" not in (definition := self._definitions[name]):
                    return self._type(definition)
                self._types[f"aifactory:index:{name}"] = self.object(definition)
                return {"$ref": f"#/types/aifactory:index:{name}"}
            case {"type": "array", "items": items}:
                return {"type": "array", "items": self._type(items)}
            case {"type": "object", "additionalProperties": values}:
                return {"type": "object", "additionalProperties": self._type(values)}
            case {"type": kind}:
                return {"type": kind}
        return {"$ref": "pulumi.json#/Any"}
