"""One tray's own settings: its name, its accounts and the servers that it uses."""

from collections.abc import Mapping

from aifactory_iac.common.trees import Tree, at, merged, only_in
from aifactory_iac.drivers.nvlink.rack import Domain, Marker, Tray
from aifactory_iac.drivers.nvlink.session import ADMIN, Session, encoded
from aifactory_iac.drivers.nvue.commands import MASK, commands

# Otherwise the password expires after 180 days, on all trays at once.
_NEVER_EXPIRE = {"password-hardening": {"expiration": -1}}


def marking(tray: Tray, domain: Domain | None) -> Tree:
    marker = Marker(tray.endpoint.site, tray.endpoint.id, domain)
    return {"interface": {"eth0": {"description": str(marker)}}}


def planned(tray: Tray, servers: Mapping[str, Tree]) -> Tree:
    """A patch that sets all of them. None takes out a server that the plan lacks."""
    system: Tree = {"hostname": tray.name, "security": _NEVER_EXPIRE}
    for service, wanted in servers.items():
        present = at(tray.config, "system", service, "server")
        if wanted:
            system[service] = {"server": dict.fromkeys(present) | wanted}
    # Until someone gives it a password, `monitor` has the factory's.
    if not any("password" in key for key in at(tray.config, "system", "aaa", "user", "monitor")):
        system["aaa"] = {"user": {"monitor": {"state": "disabled"}}}
    return {"system": system} | marking(tray, tray.domain)


def change(tray: Tray, patch: Tree, check: bool) -> list[str]:
    """Applies and saves what differs, and says what that is."""
    before, after = tray.config, merged(tray.config, patch)
    added = only_in(after, before)
    lines = commands(only_in(before, after), added, after)
    is_rotating = tray.has_old_password and tray.endpoint.username == ADMIN
    if is_rotating:
        lines.append(f"nv set system aaa user {ADMIN} password {MASK}")
    with tray.session() as own:
        if lines and not check:
            account = {"password": encoded(own.login.password)}
            password = {"system": {"aaa": {"user": {ADMIN: account}}}} if is_rotating else {}
            own.apply(_joined(patch, password))
        elif not lines and _is_unsaved(own, patch):
            lines.append("nv config save")
            if not check:
                own.client.save()
        elif tray.endpoint.old_password and not check:
            # No comparison shows a password that an interrupted run has left unsaved.
            own.client.save()
    tray.config, tray.has_old_password = after, tray.has_old_password and check
    return [f"{tray.name}: {line}" for line in lines]


def _is_unsaved(tray: Session, patch: Tree) -> bool:
    saved = tray.config("startup")
    return merged(saved, patch) != saved


def _joined(patch: Tree, other: Tree) -> Tree:
    """Unlike `patched`, it keeps what unsets."""
    return patch | {
        key: _joined(at(patch, key), value) if isinstance(value, dict) else value
        for key, value in other.items()
    }
