"""The first way into a BlueField's Arm side: its host key, and its password.

NVIDIA's image lets nobody run a command before the factory's password is changed at a terminal.
"""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path

import pexpect

from aifactory_iac.common.errors import DeviceError, shortened
from aifactory_iac.drivers.polling import UnreachableError, poll_until

FACTORY_PASSWORD = "ubuntu"

_CURRENT, _NEW, _AGAIN = r"(?i)current.{0,6} password: ", "New password: ", "Retype new password: "
_IS_IN = "aifactory is in"


class _Answer(Enum):
    ACCEPTED = auto()
    EXPIRED = auto()
    REFUSED = auto()


@dataclass(frozen=True)
class Login:
    name: str
    host: str
    port: int | None
    username: str
    known_hosts: Path
    trust_new: bool
    """Whether the key of a card that has none on file is trusted, and filed."""
    ssh_arguments: Sequence[str] = ()
    """The operator's own, such as a jump host."""
    timeout: float = 30
    secrets: Sequence[str] = field(default=(), repr=False)

    def command(self, remote: str) -> list[str]:
        options = {
            "UserKnownHostsFile": f'"{self.known_hosts}"',
            "StrictHostKeyChecking": "accept-new" if self.trust_new else "yes",
            "ControlPath": "none",
            "BatchMode": "no",
            "PreferredAuthentications": "password",
            "NumberOfPasswordPrompts": 1,
            "ConnectTimeout": max(1, int(self.timeout) // 2),
            **({"Port": self.port} if self.port else {}),
        }
        # ssh keeps the first value that it is given.
        own = (f"-o{key}={value}" for key, value in options.items())
        return ["-tt", "-l", self.username, *own, *self.ssh_arguments, "--", self.host, remote]


def set_password(
    login: Login, password: str, old_password: str = "", *, wait: float = 0, check: bool = False
) -> bool:
    """Whether it had another. Each password is tried once, to stay below any lockout."""
    try:
        login.known_hosts.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        cause = f"cannot make {login.known_hosts.parent}: {error.strerror}"
        raise DeviceError(login.name, cause, "Name another folder for the pins.") from None
    answer = poll_until(lambda: _try(login, password), bool, wait)
    if answer is _Answer.ACCEPTED:
        return False
    if answer is _Answer.EXPIRED:
        remedy = "Choose a new `dpu_arm_password`, and put this one in `dpu_arm_old_password`."
        raise DeviceError(login.name, "its password has expired", remedy)
    for present in dict.fromkeys(filter(None, (old_password, FACTORY_PASSWORD))):
        if present != password and _try(login, present) is not _Answer.REFUSED:
            if not check:
                _change(login, present, password)
            return True
    cause = f"it refuses each password for {login.username}, and the factory's"
    raise DeviceError(login.name, cause, "Put the one that it has in `dpu_arm_old_password`.")


def _try(login: Login, password: str) -> _Answer:
    with _session(login, password, f"echo {_IS_IN}") as ssh:
        answers = {_IS_IN: _Answer.ACCEPTED, _CURRENT: _Answer.EXPIRED}
        answers["Permission denied"] = _Answer.REFUSED
        return list(answers.values())[int(ssh.expect(list(answers)))]


def _change(login: Login, present: str, wanted: str) -> None:
    """An expired password starts the same dialogue by itself."""
    with _session(login, present, "LC_ALL=C passwd") as ssh:
        for prompt, reply in ((_CURRENT, present), (_NEW, wanted)):
            ssh.expect(prompt)
            ssh.sendline(reply)
        if is_asked_again := ssh.expect([_AGAIN, _NEW, pexpect.EOF]) == 0:
            ssh.sendline(wanted)
        if not is_asked_again or ssh.expect(["updated successfully", _NEW, pexpect.EOF]):
            cause = f"it refuses the new password: {_said(login, ssh)}"
            raise DeviceError(login.name, cause, "Choose a longer or stronger `dpu_arm_password`.")
    if _try(login, wanted) is not _Answer.ACCEPTED:
        cause = "it took the new password, but refuses a login with it"
        raise DeviceError(login.name, cause, "Look at its console, through the card's BMC.")


@contextmanager
def _session(login: Login, password: str, remote: str) -> Iterator["pexpect.spawn[str]"]:
    environment = os.environ | {"LC_ALL": "C", "SSH_ASKPASS_REQUIRE": "never"}
    try:
        ssh = pexpect.spawn(
            "ssh",
            login.command(remote),
            timeout=login.timeout,
            env=environment,
            encoding="utf-8",
            codec_errors="replace",
        )
    except pexpect.ExceptionPexpect:
        raise DeviceError(login.name, "ssh is missing here", "Install OpenSSH's client.") from None
    # A jump host that asks for a password must not be given this one.
    prompt = re.escape(f"{login.username}@{login.host}'s password: ")
    try:
        ssh.expect(prompt)
        ssh.sendline(password)
        yield ssh
    except (pexpect.EOF, pexpect.TIMEOUT):
        raise _failure(login, _said(login, ssh)) from None
    finally:
        ssh.close(force=True)


def _said(login: Login, ssh: "pexpect.spawn[str]") -> str:
    text = ssh.before or ""
    for secret in filter(None, login.secrets):
        text = text.replace(secret, "********")
    return " ".join(text.split())


def _failure(login: Login, said: str) -> DeviceError:
    if "HAS CHANGED" in said:
        remedy = f"If the card or its image is new, delete {login.known_hosts}."
        return DeviceError(login.name, "its SSH host key is not the one on file", remedy)
    if "Host key verification failed" in said:
        remedy = "Set `dpu_arm_trust_new_keys` to trust on first use, or put its key there."
        return DeviceError(login.name, f"{login.known_hosts} has no SSH host key for it", remedy)
    if "Permission denied" in said:
        cause = f"it takes no password over SSH: {shortened(said, 200)}"
        return DeviceError(login.name, cause, "Allow `PasswordAuthentication` in its sshd.")
    cause = f"it does not answer SSH at {login.host}: {shortened(said, 200) or 'timed out'}"
    remedy = "Check that its node is on, that the card is in DPU mode, and that DHCP is up to date."
    return UnreachableError(login.name, cause, remedy)
