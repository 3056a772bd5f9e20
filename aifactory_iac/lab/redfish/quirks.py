"""The ways in which real BMCs differ, and go wrong."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal


@dataclass
class Quirks:
    etags: Literal["optional", "required", "weak", "wildcard"] = "optional"
    """`weak` gives weak ones and takes only strong ones. `wildcard` takes only `*`."""
    page_size: int = 1000
    most_sessions: int = 4
    busy_for: int = 0
    """So many requests are answered with 503."""
    silent_for: int = 0
    """So many requests get no answer."""
    silent_after_restart: int = 3
    retry_after: int = 1
    delay: float = 0
    """Seconds before each answer."""
    patches_start_tasks: bool = False
    task_polls: int = 2
    """How often a task is seen running."""
    tasks_fail: bool = False
    grants_limited_session: bool = True
    """Before the first password is changed. Otherwise only basic authentication serves."""
    new_password_ends_sessions: bool = False
    keeps_characters: int | None = None
    """Of a new password. The rest is dropped without a word."""
    wrong_password_status: int = 401
    ignored: Collection[str] = ()
    """Properties whose change is answered with 204, and not made."""
    refused_inside_200: Collection[str] = ()
    """Properties whose change is answered with 200, and a message beside the property."""
    rejected_at_boot: Collection[str] = ()
    """BIOS attributes that are staged, and then turned down by the BIOS."""
    errors_while_stopping: int = 0
    """So many requests are answered with 500 when the host goes down, its own the first."""
    errors_for: int = 0
    """So many requests are carried out, and answered with 500."""
    image_version: str = ""
    """What a DPU reports after an install, in place of the file's name."""
    ignores_shutdown: bool = False
    most_ntp_servers: int = 64
    has_one_job: bool = False
    """As Dell's: staged settings are a job for the next boot, and nothing joins it."""
