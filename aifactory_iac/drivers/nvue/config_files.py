"""Config files and backups, as `nv config replace` takes them."""

from datetime import UTC, datetime
from pathlib import Path

import yaml

from aifactory_iac.common.errors import InputError
from aifactory_iac.common.secrets import Note
from aifactory_iac.common.trees import Tree, merged
from aifactory_iac.drivers.files import write_whole
from aifactory_iac.drivers.nvue import config_yaml
from aifactory_iac.drivers.nvue.commands import without_secrets

_DUMPER = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
_REMEDY = "Run `aifactory build`, or name a file that `nv config replace` would take."


def read_config(file: Path, copy: Path | None = None) -> Tree:
    """The file's `set` tree. `copy` gets the very bytes that it came from."""
    try:
        content = file.read_bytes()
        if copy:
            copy.write_bytes(content)
        sections = config_yaml.load(content)
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror}", _REMEDY, file=file) from None
    except (yaml.YAMLError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        raise InputError(
            "it is not YAML", _REMEDY, file=file, line=mark and mark.line + 1
        ) from None
    parts = sections if isinstance(sections, list) else []
    trees = [part["set"] for part in parts if isinstance(part, dict) and "set" in part]
    if len(trees) != 1 or not isinstance(trees[0], dict) or not trees[0]:
        raise InputError("it does not hold one `set` section with settings", _REMEDY, file=file)
    return trees[0]


def write_backup(folder: Path, switch: str, config: Tree, references: Tree) -> Path:
    file = folder / switch / f"{datetime.now(UTC):%Y%m%dT%H%M%S.%fZ}.yaml"
    heading = f"# What {switch} ran before it was changed. Secrets are references, or left out.\n"
    settings = merged(without_secrets(config, references), Note.of(config).secrets)
    body = yaml.dump([{"set": settings}], Dumper=_DUMPER, sort_keys=False)
    write_whole(switch, file, heading + body)
    return file
