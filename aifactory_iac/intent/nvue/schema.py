"""The site's own NVUE, checked against NVIDIA's schema for the site's release."""

from importlib import import_module

from pydantic import BaseModel, ValidationError

from aifactory_iac.document.validation import known_keys
from aifactory_iac.errors import InputError, KeyPath, quoted, suggest
from aifactory_iac.intent.overrides import all_overrides
from aifactory_iac.intent.tree import Tree, merged
from aifactory_iac.site import Site


def check_against_schema(site: Site) -> None:
    """Loading the schema takes seconds, so only a site with overrides pays for it."""
    release = site.cumulus.rpartition(".")[0]
    for key, override in all_overrides(site):
        model = import_module(f"nvueschema.models.v{release.replace('.', '_')}").NvueConfig
        tree = merged({}, override)
        try:
            model.model_validate(tree, extra="forbid", by_name=False)
        except ValidationError as error:
            raise _explain(site, key, tree, model, error) from None


def _explain(
    site: Site, key: KeyPath, tree: Tree, model: type[BaseModel], error: ValidationError
) -> InputError:
    first = error.errors()[0]
    # Past the keys of the tree, pydantic's location names the members of a union.
    path: list[str] = []
    value: object = tree
    for part in first["loc"]:
        if isinstance(value, dict) and part in value:
            path.append(str(part))
            value = value[part]
    release = f"Cumulus Linux {site.cumulus}"
    if first["type"] == "extra_forbidden":
        remedy = suggest(path[-1], known_keys(model, tuple(path[:-1])))
        return site.error((*key, *path), f"{release} has no such setting", remedy)
    remedy = f"{first['msg'].removeprefix('Value error, ')}."
    return site.error((*key, *path), f"{release} does not take {quoted(value)} here", remedy)
