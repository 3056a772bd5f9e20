"""The steps that start, reload and stop FRR in a namespace."""

from collections.abc import Iterator

from aifactory_iac.lab.dataplane.sandbox import FRR, Step

_FORWARD = {"ipv4/conf/all/forwarding": 1, "ipv6/conf/all/forwarding": 1}
# As Cumulus Linux ships them. The last hashes on ports too, so that flows spread over the spines.
_SWITCH = {
    "ipv4/conf/all/arp_accept": 1,
    "ipv4/conf/all/ignore_routes_with_linkdown": 1,
    "ipv4/fib_multipath_hash_policy": 1,
}
_EVERY_DEVICE = {
    "ipv4/conf/all/arp_announce": 2,
    "ipv4/conf/all/arp_ignore": 1,
    "ipv4/conf/all/rp_filter": 0,
    "ipv4/conf/default/rp_filter": 0,
    "ipv6/conf/default/accept_dad": 0,
}
# Each router logs to, and keeps its sockets in, folders that are the machine's own otherwise.
PRIVATE_FOLDERS = ("/etc/frr", "/var/log/frr", "/var/tmp")


def kernel_settings(*, is_router: bool) -> Iterator[Step]:
    own = _FORWARD | _SWITCH if is_router else dict.fromkeys(_FORWARD, 0)
    if not is_router:
        # Nothing here speaks IPv6 but the routers, and its chatter costs time.
        own["ipv6/conf/default/disable_ipv6"] = 1
    for path, value in (_EVERY_DEVICE | own).items():
        yield "write", f"/proc/sys/net/{path}", str(value)


def daemons_for(config: str) -> list[str]:
    if not config:
        return []
    wanted = {"zebra": True, "mgmtd": True, "bfdd": "\nbfd" in config, "bgpd": True}
    wanted["staticd"] = "ip route " in config
    return [name for name, needed in wanted.items() if needed and (FRR / name).exists()]


def start(name: str, config: str) -> Iterator[Step]:
    if not config:
        return
    yield "run", ["install", "-d", "-o", "frr", "-g", "frr", f"/run/frr/{name}"]
    yield from _files(name, config)
    for daemon in daemons_for(config):
        command = [str(FRR / daemon), "--pathspace", name, "--vty_port", "0"]
        yield "start", name, command, vty(name, daemon)
    yield "run", ["vtysh", "--pathspace", name, "--inputfile", _config_file(name)]


def reload(name: str, config: str) -> Iterator[Step]:
    """Changes only what differs, as a switch does, so that sessions stay up."""
    yield from _files(name, config)
    yield "run", [str(FRR / "frr-reload.py"), "--reload", "--pathspace", name, _config_file(name)]


def vty(name: str, daemon: str) -> str:
    return f"/run/frr/{name}/{daemon}.vty"


def _config_file(name: str) -> str:
    return f"/etc/frr/{name}/frr.conf"


def _files(name: str, config: str) -> Iterator[Step]:
    yield "write", f"/etc/frr/{name}/vtysh.conf", "service integrated-vtysh-config\n"
    yield "write", _config_file(name), config
