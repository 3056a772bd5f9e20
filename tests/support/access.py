"""An `access` section that uses every key, and the secrets that it refers to."""

from base64 import b64encode


def public_key(seed):
    fields = (b"ssh-ed25519", bytes([seed]) * 32)
    data = b"".join(len(field).to_bytes(4) + field for field in fields)
    return f"ssh-ed25519 {b64encode(data).decode()} key {seed}"


TACACS = {"servers": ["192.0.2.10", "tacacs.example.net"], "secret": "secret:aaa_key"}
RADIUS = {"servers": "192.0.2.10", "port": 1645, "secret": "secret:aaa_key"}
LDAP = {
    "servers": ["ldap1.example.net", "ldap2.example.net"],
    "base_dn": "dc=example,dc=net",
    "bind_dn": "cn=switches,dc=example,dc=net",
    "secret": "secret:aaa_key",
    "tls": "ssl",
    "port": 3269,
}
ACCESS = {
    "tacacs": TACACS,
    "users": {
        "cumulus": {"ssh_keys": [public_key(1), public_key(2)]},
        "rescue": {"role": "system-admin", "password_hash": "secret:rescue_hash"},
    },
    "banner": 'Authorized use only.\nIt\'s {{ all }} "logged": $(yes) #é\n',
    "allow": {"ssh": ["192.0.2.0/25"], "api": ["192.0.2.200"], "bmcs": "198.51.100.0/24"},
    "snmp": {
        "user": "monitor",
        "auth_password": "secret:snmp_auth",
        "privacy_password": "secret:snmp_privacy",
    },
}
# The switch masks none of these: a text, a number and a key.
UNMASKED = {
    "contact": "secret:contact",
    "cli": {"inactive-timeout": "secret:idle"},
    "ntp": {"server": {"secret:clock": {}}},
}
NVUE = {"roles": {"all": {"system": UNMASKED}}}
SECRETS = {
    "aaa_key": "hush-aaa {{ 1 + 1 }} 'é\" \\",
    "rescue_hash": "$6$hush$rescue",
    "snmp_auth": "hush-auth-1",
    "snmp_privacy": "hush-privacy-1",
    "contact": "hush-contact",
    "idle": "86311",
    "clock": "hush-clock.example.net",
}
ROTATED = SECRETS | {
    name: value.replace("hush", "hush-new") for name, value in SECRETS.items() if name != "idle"
}


def leaks(text):
    """The lines that hold a secret, or a part of one."""
    return [line for line in text.splitlines() if "hush" in line or "timeout: 86311" in line]


def leaks_in(*folders):
    files = [file for folder in folders for file in folder.rglob("*") if file.is_file()]
    assert files
    return [file for file in files if leaks(file.read_text(errors="replace"))]
