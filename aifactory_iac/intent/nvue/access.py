"""Who may log in to a switch, and from where."""

from collections.abc import Hashable
from functools import reduce
from hashlib import sha256
from typing import NamedTuple

from aifactory_iac.common.addresses import dotted_quad
from aifactory_iac.common.secrets import NOTE, Note, is_reference, referring
from aifactory_iac.common.trees import Filled, Shared, Tree, at, merged
from aifactory_iac.intent.nvue import acls
from aifactory_iac.intent.nvue.switch import ENABLED, MANAGEMENT_PORT, MANAGEMENT_VRF, Switch
from aifactory_iac.plan import Plan
from aifactory_iac.plan.plan import cached_per_plan
from aifactory_iac.site import Site
from aifactory_iac.site.sections.access import FACTORY_ACCOUNT, Access, Keyed, Ldap, Snmp, User


class Logins(NamedTuple):
    """What the switches with the same overrides have in common."""

    system: Shared
    filters: acls.LoginLists

    @classmethod
    def of(cls, switch: Switch) -> "Logins":
        plan = switch.plan
        overrides, known = switch.overrides, _alike(plan)
        if (kind := tuple(overrides)) not in known:
            known[kind] = _common(plan, list(overrides.values()))
        return known[kind]

    def lists(self, switch: Switch, others: Tree) -> Filled:
        management = dotted_quad(switch.addresses[MANAGEMENT_PORT].ip)
        return Filled({}, self.filters.form, [f"{management}/32"], others)


@cached_per_plan
def _alike(plan: Plan) -> dict[Hashable, Logins]:
    return {}


def snmp_address(switch: Switch) -> Tree:
    if not switch.plan.site.access.snmp:
        return {}
    own = {dotted_quad(switch.addresses[MANAGEMENT_PORT].ip): {"vrf": MANAGEMENT_VRF}}
    return {"system": {"snmp-server": {"listening-address": own}}}


def has_references(site: Site) -> bool:
    return bool(referring(_system(site.access)) or referring(dict(site.nvue)))


def without_references(config: Tree) -> Tree:
    """For where nothing resolves them, and each would become a password that anyone can read.

    A section of `system` goes whole, since a server or a user is of no use without its secret.
    """
    if not (found := referring(config)):
        return config
    system = {"config": {"snippet": {NOTE[-1]: None}}} | dict.fromkeys(at(found, "system"))
    return merged(config, _unsetting(found) | {"system": system})


def _unsetting(found: Tree) -> Tree:
    return {
        key: None if is_reference(key) or is_reference(value) else _unsetting(value)
        for key, value in found.items()
    }


def _common(plan: Plan, overrides: list[Tree]) -> Logins:
    own = plan.site.access
    system = _system(own)
    tree = {"system": system} if system else {}
    whole = reduce(merged, overrides, tree)
    accounts = sorted(own.users.keys() - {FACTORY_ACCOUNT})
    note = Note(_owned(at(system, "aaa")), accounts, referring(whole))
    tree = reduce(merged, (acls.BINDINGS, note.settings()), tree)
    return Logins(Shared(tree["system"]), acls.LoginLists.of(plan, whole))


def _system(own: Access) -> Tree:
    sections = {
        "aaa": _aaa(own),
        "message": own.banner and {"pre-login": own.banner},
        "snmp-server": own.snmp and _snmp(own.snmp),
    }
    return _given(sections)


def _aaa(own: Access) -> Tree:
    methods = {
        "tacacs": own.tacacs and _keyed(own.tacacs),
        "radius": own.radius and _keyed(own.radius),
        "ldap": own.ldap and _ldap(own.ldap),
    }
    if aaa := _given(methods):
        failthrough = "enabled" if own.local_login == "always" else "disabled"
        aaa["authentication"] = {"failthrough": failthrough, "order": [*aaa, "local"]}
    if own.users:
        aaa["user"] = {name: _user(user) for name, user in own.users.items()}
    return aaa


def _owned(aaa: Tree) -> list[str]:
    """Never a whole account, whose password may have been set on the switch."""
    owned = [name for name in aaa if name not in ("authentication", "user")]
    owned += [f"authentication {key}" for key in at(aaa, "authentication")]
    for name, user in at(aaa, "user").items():
        owned.append(f"user {name} ssh authorized-key")
        if name != FACTORY_ACCOUNT:
            owned += [f"user {name} {key}" for key in ("hashed-password", "role") if key in user]
    return sorted(owned)


def _keyed(method: Keyed) -> Tree:
    each = _given({"port": method.port, "secret": method.secret})
    servers = {host: {"priority": n, **each} for n, host in enumerate(method.servers, 1)}
    return {"server": servers, "vrf": MANAGEMENT_VRF}


def _ldap(ldap: Ldap) -> Tree:
    plain_port, ssl_port = (None, ldap.port) if ldap.tls == "ssl" else (ldap.port, None)
    settings = {
        "base-dn": ldap.base_dn,
        "bind-dn": ldap.bind_dn,
        "port": plain_port,
        "secret": ldap.secret,
        "server": {host: {"priority": n} for n, host in enumerate(ldap.servers, 1)},
        "ssl": _given({"mode": ldap.tls, "port": ssl_port}),
        "vrf": MANAGEMENT_VRF,
    }
    return _given(settings)


def _user(user: User) -> Tree:
    # Named after itself, so that taking one key out renames no other.
    keys: Tree = {
        f"key-{sha256(data.encode()).hexdigest()[:12]}": {"key": data, "type": kind}
        for kind, data in map(str.split, user.ssh_keys)
    }
    ssh: Tree = keys and {"authorized-key": keys}
    return _given({"hashed-password": user.password_hash, "role": user.role, "ssh": ssh})


def _snmp(snmp: Snmp) -> Tree:
    user: Tree = {"auth-sha": {snmp.auth_password: {"encrypt-aes": {snmp.privacy_password: {}}}}}
    return {**ENABLED, "username": {snmp.user: user}}


def _given(settings: Tree) -> Tree:
    return {key: value for key, value in settings.items() if value}
