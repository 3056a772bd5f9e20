"""The ways in which real BMCs differ, and go wrong."""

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
    ignores_shutdown: bool = False
    most_ntp_servers: int = 64
    has_one_job: bool = False
    """As Dell's: staged settings are a job for the next boot, and nothing joins it."""
