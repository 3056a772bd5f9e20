"""Getting in, changing our own password without losing the way in, and the other accounts."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

from aifactory_iac.common.errors import DeviceError
from aifactory_iac.drivers.polling import UnreachableError
from aifactory_iac.drivers.redfish.client import Client
from aifactory_iac.drivers.redfish.network import require_same_bmc
from aifactory_iac.drivers.redfish.resources import (
    NotAllowedError,
    PasswordChangeRequiredError,
    RefusedError,
    Resource,
    WrongPasswordError,
    link,
)
from aifactory_iac.drivers.redfish.session import BmcSession


@dataclass(frozen=True)
class Account:
    name: str
    password: str = field(default="", repr=False)
    """Empty leaves an existing account's as it is."""
    role: str = "ReadOnly"
    absent: bool = False


def enter(session: BmcSession, old_password: str) -> bool:
    """Log in, and leave the account on the wanted password. False if check mode cannot get in.

    At most two passwords are tried, since three failures lock some BMCs.
    """
    client = session.client
    wanted, line = client.endpoint.password, f"account {client.endpoint.username}: new password"
    try:
        client.log_in(wanted)
    except WrongPasswordError:
        if old_password in ("", wanted):
            raise
    else:
        require_same_bmc(session)
        return True
    try:
        client.log_in(old_password)
    except PasswordChangeRequiredError as demand:
        account = demand.account
        session.change(line, lambda: _rotate(client, account or _own_account(session), wanted))
        if session.check:
            session.outcome.notes.append(
                "it shows nothing more until its first password is changed"
            )
        return not session.check
    require_same_bmc(session)
    _check_length(session, client.follow(client.root, "AccountService"), wanted)
    session.change(line, lambda: _rotate(client, _own_account(session), wanted))
    return True


def _own_account(session: BmcSession) -> str:
    client, name = session.client, session.client.endpoint.username
    for account in client.members(client.follow(client.root, "AccountService"), "Accounts"):
        if account.get("UserName") == name:
            return link(account)
    remedy = "Change the password of a directory's account in the directory."
    raise session.refusal(f"it lists no account '{name}'", remedy)


def _rotate(client: Client, account: str, password: str) -> None:
    """The old session stays open until the new password is seen to work."""
    old = client.endpoint.password
    client.secrets.add(password)
    # A task could not be followed: the change may end the session.
    client.patch(account, {"Password": password}, wait=False)
    # If the BMC has no room for a second session, the last login is the test.
    with suppress(RefusedError, UnreachableError):
        if not _admits(client, client.endpoint.username, password):
            remedy = "Choose a shorter or plainer password."
            cause = "it took the new password, but refuses a login with it"
            try:
                client.patch(account, {"Password": old}, wait=False)
            except DeviceError as error:
                cause += f", and the old one could not be put back ({error.cause})"
                raise DeviceError(client.name, cause, "Reset it from the host.") from None
            raise DeviceError(client.name, f"{cause}, so the old one was put back", remedy)
    client.log_in(password)


def _admits(client: Client, name: str, password: str) -> bool:
    with Client(replace(client.endpoint, username=name), client.task_seconds) as other:
        try:
            with suppress(PasswordChangeRequiredError):
                other.log_in(password)
        except WrongPasswordError:
            return False
    return True


def _check_length(session: BmcSession, service: Resource, password: str) -> None:
    """Some BMCs cut a long password short without a word."""
    least, most = service.get("MinPasswordLength") or 1, service.get("MaxPasswordLength")
    if len(password) < least or (most and len(password) > most):
        span = f"{least} to {most}" if most else f"at least {least}"
        raise session.refusal(f"it takes passwords of {span} characters", "Choose another.")


def set_accounts(session: BmcSession, wanted: Sequence[Account]) -> None:
    """Accounts that are not named are left alone: the host's firmware has some."""
    if not wanted:
        return
    client = session.client
    client.secrets.update(account.password for account in wanted)
    service = client.follow(client.root, "AccountService")
    if not link(service, "Accounts"):
        raise session.refusal("it shows no accounts", "Use the vendor's own tool for them.")
    present = list(client.members(service, "Accounts"))
    for account in wanted:
        with session.step():
            if account.name == client.endpoint.username:
                cause = f"'{account.name}' is the account in use"
                raise session.refusal(cause, "Take it off the list of accounts.")
            found = next((a for a in present if a.get("UserName") == account.name), None)
            if account.password:
                _check_length(session, service, account.password)
            if account.absent:
                if found:
                    remove = partial(_remove, session, service, found)
                    session.change(f"account {account.name}: remove", remove)
            elif found:
                _update(session, found, account)
            else:
                _create(session, service, present, account)


def _create(
    session: BmcSession, service: Resource, present: list[Resource], account: Account
) -> None:
    if not account.password:
        raise session.refusal(f"the new account '{account.name}' has no password", "Give it one.")
    body: Resource = {
        "UserName": account.name,
        "Password": account.password,
        "RoleId": account.role,
    }
    # HPE's accounts have no such property.
    if any("Enabled" in other for other in present):
        body["Enabled"] = True
    line = f"account {account.name}: add as {account.role}"
    # Some BMCs have a fixed row of slots, whose first is IPMI's nameless user.
    if slot := next((a for a in present[1:] if a.get("UserName") == ""), None):
        slot["UserName"] = account.name
        session.patch(line, slot, body)
    else:
        session.change(line, partial(_post, session, service, body))
    _verify_password(session, account)


def _post(session: BmcSession, service: Resource, body: Resource) -> None:
    session.client.post(link(service, "Accounts"), body)
    name, role = body["UserName"], body["RoleId"]
    session.read_back(
        f"account {name}: add as {role}",
        lambda: _named(session, service, name).get("RoleId") == role,
    )


def _named(session: BmcSession, service: Resource, name: str) -> Resource:
    accounts = session.client.members(service, "Accounts")
    return next((account for account in accounts if account.get("UserName") == name), {})


def _verify_password(session: BmcSession, account: Account) -> None:
    """One login, since each failure counts towards the account's lockout."""
    try:
        is_admitted = session.check or _admits(session.client, account.name, account.password)
    except UnreachableError:
        session.outcome.notes.append(
            f"it gave no second session to try the login of '{account.name}'"
        )
        return
    if not is_admitted:
        cause = f"it took the password of '{account.name}', but refuses a login with it"
        raise session.refusal(cause, "Choose a shorter or plainer password.")


def _remove(session: BmcSession, service: Resource, account: Resource) -> None:
    client, name = session.client, account["UserName"]
    try:
        client.delete(link(account))
    except NotAllowedError:
        # A slot is emptied instead. Once it has no name, it takes no other change.
        client.patch(link(account), {"Enabled": False})
        client.patch(link(account), {"UserName": ""})
    session.read_back(f"account {name}: remove", lambda: not _named(session, service, name))


def _update(session: BmcSession, found: Resource, account: Account) -> None:
    label = f"account {account.name}"
    if found.get("RoleId") != account.role:
        line = f"{label}: role {found.get('RoleId')} -> {account.role}"
        session.patch(line, found, {"RoleId": account.role})
    if found.get("Enabled") is False:
        session.patch(f"{label}: enable", found, {"Enabled": True})
    if found.get("Locked"):
        session.patch(f"{label}: unlock", found, {"Locked": False})
    # Only a login tells whether a password is set, and check mode must not lock anyone out.
    if not account.password or session.check:
        return
    if not _admits(session.client, account.name, account.password):
        session.patch(f"{label}: new password", found, {"Password": account.password})
        _verify_password(session, account)
