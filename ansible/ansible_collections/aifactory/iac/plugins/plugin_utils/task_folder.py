"""Where a task that works on all hosts leaves a file for each, which also shows its progress."""

from pathlib import Path
from typing import Any

from ansible import constants


def folder_of(task: Any) -> Path:
    """Ansible removes it when the playbook ends."""
    return Path(vars(constants)["DEFAULT_LOCAL_TMP"], f"task-{task._uuid}")


def hosts_with_results(task: Any) -> set[str]:
    return {file.name for file in folder_of(task).glob("*")}
