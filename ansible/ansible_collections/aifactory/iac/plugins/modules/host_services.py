"""Runs on a server: finds what its operator has set up there, so that no role replaces it."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from ipaddress import ip_address
from pathlib import Path
from typing import Any

from ansible.module_utils.basic import AnsibleModule

DOCUMENTATION = """
module: host_services
short_description: Find the NTP, DNS, syslog and forwarding that a server already has
version_added: 0.3.0
author: The aifactory project
description:
  - It reads packages, config files and listening sockets, so it also finds a stopped service.
  - Files whose names start with C(aifactory) are the roles' own, and do not count.
attributes:
  check_mode:
    description: It changes nothing in any mode.
    support: full
options:
  addresses:
    description: Those of the admin servers, which are no upstream name servers.
    type: list
    elements: str
    default: []
"""

EXAMPLES = """
- name: Look at what the server already runs
  aifactory.iac.host_services:
  register: found
"""

RETURN = """
own:
  description: By C(ntp), C(clock), C(dns), C(syslog) and C(forwarding), what the operator set up.
  returned: always
  type: dict
packages:
  description: Which of the packages that the roles use are installed.
  returned: always
  type: list
  elements: str
interfaces:
  description: The interface that holds each IPv4 address.
  returned: always
  type: dict
time_servers:
  description: Those that systemd-timesyncd was given.
  returned: always
  type: list
  elements: str
resolvers:
  description: The outside name servers that the server uses, or used at an earlier run.
  returned: always
  type: list
  elements: str
dnsmasq_options:
  description: The options that the operator's files for dnsmasq set.
  returned: always
  type: list
  elements: str
chrony_reads_folder:
  description: Whether chrony reads C(/etc/chrony/conf.d), as it does when newly installed.
  returned: always
  type: bool
syslog_user:
  description: The account that rsyslog writes as.
  returned: always
  type: str
"""

_OURS = ("chrony", "dnsmasq", "iptables", "keepalived", "logrotate", "netplan.io", "rsyslog")
# Installing chrony or rsyslog would remove these.
_TIME_DAEMONS = ("ntp", "ntpsec", "openntpd", "ntpd-rs")
_LOG_DAEMONS = ("syslog-ng-core", "inetutils-syslogd", "busybox-syslogd")
_CHRONY = ("chrony/chrony.conf", "chrony/conf.d/*.conf", "chrony/sources.d/*.sources")
_RSYSLOG = ("rsyslog.conf", "rsyslog.d/*.conf")
_TIMESYNCD = ("systemd/timesyncd.conf", "systemd/timesyncd.conf.d/*.conf")
_DNSMASQ = ("dnsmasq.conf", "dnsmasq.d/*")
_DEFAULT_POOL = r"\S*(?:debian\.pool\.ntp\.org|ubuntu\.pool\.ntp\.org|ntp[\w-]*\.ubuntu\.com)\b"
_RESOLVED_STUBS = ("127.0.0.53", "127.0.0.54")


def matches(pattern: str, *files: str | Path) -> list[str]:
    found: list[str] = []
    for file in files:
        with suppress(OSError):
            found += re.findall(rf"(?mi)^[ \t]*{pattern}", Path(file).read_text(errors="replace"))
    return found


def theirs(globs: tuple[str, ...]) -> list[Path]:
    files = (file for glob in globs for file in sorted(Path("/etc").glob(glob)))
    return [file for file in files if not file.name.startswith("aifactory")]


def files_with(pattern: str, globs: tuple[str, ...]) -> Iterator[str]:
    return (str(file) for file in theirs(globs) if matches(pattern, file))


def installed(module: AnsibleModule) -> list[str]:
    query = ["dpkg-query", "--show", "--showformat", "${db:Status-Status} ${Package}\n"]
    _, listed, _ = module.run_command([*query, *_OURS, *_TIME_DAEMONS, *_LOG_DAEMONS])
    return re.findall(r"(?m)^installed (\S+)$", listed)


def listeners(module: AnsibleModule, port: int, but: str) -> list[str]:
    """The programs that other hosts can reach on this port."""
    _, listed, _ = module.run_command(["ss", "-Hlntup", f"sport = :{port}"], check_rc=True)
    sockets = re.findall(r'(?m)^(?:\S+\s+){4}(\S+) .*?users:\(\("([^"]+)"', listed)
    return [
        name for local, name in sockets if name != but and not local.startswith(("127.", "[::1]"))
    ]


def interfaces(module: AnsibleModule) -> dict[str, str]:
    _, listed, _ = module.run_command(["ip", "-json", "-4", "address"], check_rc=True)
    links = json.loads(listed)
    return {own["local"]: link["ifname"] for link in links for own in link.get("addr_info", ())}


def resolvers(admins: list[str]) -> list[str]:
    """Once a server asks the admin servers, to forward to its resolver would be a loop."""
    files = ("/run/systemd/resolve/resolv.conf", "/run/dnsmasq/resolv.conf", "/etc/resolv.conf")
    named = dict.fromkeys(matches(r"nameserver\s+([0-9a-f.:]+)\s*$", *files))
    usable = [address for address in named if address not in (*admins, *_RESOLVED_STUBS)]
    outside = [address for address in usable if not ip_address(address).is_loopback]
    return outside or matches(r"server=(\S+)", "/etc/dnsmasq.d/aifactory-dns.conf") or usable


def forwarding() -> Iterator[str]:
    is_ours = matches("-A aifactory-guard ", "/etc/aifactory/firewall.rules")
    for file in sorted(Path("/proc/sys/net/ipv4/conf").glob("*/forwarding")):
        if not is_ours and matches("1", file):
            yield f"net.ipv4.conf.{file.parent.name}.forwarding"


def own_services(
    module: AnsibleModule, packages: list[str], time_servers: list[str]
) -> dict[str, str]:
    time_daemons = [name for name in packages if name in _TIME_DAEMONS]
    # A package that was removed leaves its files behind.
    chrony = _CHRONY if "chrony" in packages else ()
    rsyslog = _RSYSLOG if "rsyslog" in packages else ()
    names = (file for file in Path("/proc").glob("[0-9]*/comm"))
    evidence = {
        "ntp": [
            *time_daemons,
            *files_with(r"allow\b", chrony),
            *listeners(module, 123, but="chronyd"),
        ],
        "clock": [
            *time_daemons,
            *matches("(phc2sys|timemaster)$", *names),
            *files_with(rf"(server|pool|peer|refclock)\s+(?!{_DEFAULT_POOL})\S", chrony),
            *(["systemd-timesyncd"] if time_servers and not chrony else []),
        ],
        "dns": [*files_with(r"port\s*=", _DNSMASQ), *listeners(module, 53, but="dnsmasq")],
        "syslog": [
            *(name for name in packages if name in _LOG_DAEMONS),
            *files_with(r"[^#\n]*\b(imudp|imtcp|imptcp)\b", rsyslog),
            *listeners(module, 514, but="rsyslogd"),
        ],
        "forwarding": list(forwarding()),
    }
    return {service: found[0] for service, found in evidence.items() if found}


def main() -> None:
    options: dict[str, Any] = {"addresses": {"type": "list", "elements": "str", "default": []}}
    module = AnsibleModule(options, supports_check_mode=True)
    packages = installed(module)
    time_servers = " ".join(matches("NTP=(.*)", *theirs(_TIMESYNCD))).split()
    # `server=/example.net/192.0.2.1` is for one domain, and names no upstream for the rest.
    dnsmasq = matches(r"(?!server\s*=\s*/)([a-z][\w-]*)", *theirs(_DNSMASQ))
    reads_folder = matches(r"confdir\s.*/etc/chrony/conf\.d", "/etc/chrony/chrony.conf")
    module.exit_json(
        own=own_services(module, packages, time_servers),
        packages=packages,
        interfaces=interfaces(module),
        time_servers=time_servers,
        resolvers=resolvers(module.params["addresses"]),
        dnsmasq_options=sorted(set(dnsmasq)),
        chrony_reads_folder=bool(reads_folder) or "chrony" not in packages,
        syslog_user=[*matches(r"\$PrivDropToUser\s+(\S+)", "/etc/rsyslog.conf"), "root"][0],
    )


if __name__ == "__main__":
    main()
