"""The Pulumi project that `aifactory init --pulumi` writes beside a site file."""

import json
import os
import re
import sys
import sysconfig
from pathlib import Path
from string import Template
from typing import NamedTuple

_TEMPLATES = Path(__file__).parent


class Environment(NamedTuple):
    """Where this package is installed."""

    scripts: Path
    virtualenv: Path | None


def this_environment() -> Environment:
    is_virtual = sys.prefix != sys.base_prefix
    return Environment(
        Path(sysconfig.get_path("scripts")), Path(sys.prefix) if is_virtual else None
    )


def project_files(site: Path, name: str, environment: Environment) -> dict[Path, str]:
    files = {}
    for template in sorted(_TEMPLATES.rglob("*.in")):
        file = site.parent / template.relative_to(_TEMPLATES).with_suffix("")
        runtime = "python"
        if environment.virtualenv:
            virtualenv = _seen_from(file.parent, environment.virtualenv)
            runtime = f"{{name: python, options: {{virtualenv: {virtualenv}}}}}"
        files[file] = Template(template.read_text(encoding="utf-8")).substitute(
            name=_quoted(re.sub(r"[^\w.-]+", "-", name.strip(), flags=re.ASCII)),
            runtime=runtime,
            scripts=_seen_from(file.parent, environment.scripts),
            site=_quoted(site.name),
        )
    return files


def _seen_from(folder: Path, path: Path) -> str:
    """Relative, so that the project can move together with its environment."""
    return _quoted(os.path.relpath(path.resolve(), folder.resolve()))


def _quoted(text: str) -> str:
    """For YAML and Python alike."""
    return json.dumps(text, ensure_ascii=False)
