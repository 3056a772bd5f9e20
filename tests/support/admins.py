"""Two admin servers and a node as throwaway hosts, between an OOB and an in-band router."""

import json
import re
import subprocess
from contextlib import ExitStack, contextmanager

import yaml

from aifactory_iac.common.addresses import dotted_quad
from tests.support.hosts import Host
from tests.support.labs import ENVIRONMENT, built, require_root, tool
from tests.support.sites import COLLECTION

ADMINS, NODE = ("t-admin01", "t-admin02"), "t-u001-n01"
OUTSIDE = "192.0.2.1"
SYSTEMCTL = COLLECTION / "extensions/molecule/admin_services/stand-ins/systemctl"
_FILES = {
    "chrony.conf": "/etc/chrony/conf.d/aifactory.conf",
    "dnsmasq.conf": "/etc/dnsmasq.d/aifactory-dns.conf",
    "rsyslog.conf": "/etc/rsyslog.d/aifactory.conf",
    "aifactory-senders.json": "/etc/rsyslog.d/aifactory-senders.json",
    **{name: f"/etc/aifactory/{name}" for name in ("hosts", "firewall.rules", "keepalived.conf")},
    **{name: f"/usr/local/sbin/{name}" for name in ("aifactory-firewall", "aifactory-has-way-out")},
}
_OWN_FOLDERS = re.compile(r"/etc/(aifactory|rsyslog\.d)/|/usr/local/sbin/")
# User-mode Linux has NAT only for the legacy back end, and loads no module by itself.
_START = """
if [ -d /run/guest ]; then
    modprobe -a -d /run/guest iptable_filter iptable_nat xt_tcpudp xt_conntrack xt_hashlimit \\
        xt_MASQUERADE
    for name in iptables iptables-save iptables-restore; do
        ln -s /usr/sbin/xtables-legacy-multi $name
    done
fi
chmod go-w /run
aifactory-firewall load
printf '%s\\n' 'pidfile {folder}/chrony.pid' 'bindcmdaddress /' >>chrony.conf
chronyd -x -u root -f {folder}/chrony.conf
dnsmasq --conf-file={folder}/dnsmasq.conf --pid-file={folder}/dnsmasq.pid
rsyslogd -f {folder}/rsyslog.conf -i {folder}/rsyslog.pid
keepalived --vrrp -f {folder}/keepalived.conf -p {folder}/vrrp.pid -r {folder}/vrrp-child.pid
"""


class Site:
    def __init__(self, folder, keys, hosts):
        self.folder, self.plan = folder, built(folder, keys)
        self.hosts, self.oob, self.in_band = hosts, hosts["oob"], hosts["in-band"]
        self.admins = [hosts[name] for name in ADMINS]

    def address(self, device, interface):
        return dotted_quad(self.plan.oob_address(device, interface).ip)

    def gateway(self, device, interface):
        return dotted_quad(self.plan.oob_address(device, interface).subnet.gateway)

    def play(self, playbook, *arguments, **variables):
        return tool(
            *("ansible-playbook", f"aifactory.iac.{playbook}", *arguments),
            *("-i", "generated/ansible/inventory", "-i", "hosts.json"),
            *("-e", json.dumps({"ansible_become": False, **variables})),
            cwd=self.folder,
        )

    def cable(self):
        servers = {
            name: yaml.safe_load((self.hosts[name].host / "variables.yml").read_text())
            for name in (*ADMINS, NODE)
        }
        (self.folder / "hosts.json").write_text(json.dumps({"all": {"hosts": servers}}))
        for router in (self.oob, self.in_band):
            ip(router, "link add name hub up type bridge")
            router.run("sysctl", "-q", "net.ipv4.ip_forward=1")
        pool = next(use.prefix for use in self.plan.pools if use.network == "oob")
        for name in ADMINS:
            self.hosts[name].run("cp", SYSTEMCTL, "/usr/local/sbin")
            self._plug(name, "mgmt", self.oob, pool)
        for name in servers:
            # With -x a step fails, and chrony then forgets how far off the clock is.
            self.hosts[name].run("sed", "-i", "/^makestep/d", "/etc/chrony/chrony.conf")
            self._plug(name, "bond0", self.in_band, "default")
        ip(self.in_band, f"address add {OUTSIDE}/32 dev lo")
        # It stands for every device of OOB, and routes as the admin servers' leaf does.
        leaf = self.plan.routers[self.plan.managed_through[ADMINS[0]]]
        self.next_hop = dotted_quad(next(v.default_via for v in leaf.vrfs if v.name == "OOB"))
        ip(
            self.oob,
            f"route add local {pool.part(0, 2)} dev lo",
            f"route add default via {self.next_hop}",
        )

    def _plug(self, name, interface, router, reached):
        host, gateway = self.hosts[name], self.gateway(name, interface)
        own = self.plan.oob_address(name, interface)
        cable = f"link add name {name} up master hub type veth peer {interface} netns {_pid(host)}"
        command = ["nsenter", "--target", _pid(router), "--net", "ip", *cable.split()]
        subprocess.run(command, check=True, env=ENVIRONMENT)
        ip(router, f"address replace {gateway}/{own.subnet.prefix.length} dev hub")
        ip(
            host,
            f"link set {interface} up",
            f"address add {own.cidr} dev {interface}",
            f"route add {reached} via {gateway}",
        )


def serve_in_lab(dataplane, admin):
    """Starts the daemons of an admin server in its namespace, with the files that its role wrote.

    The namespaces share one read-only root, so each server's paths move to a folder of its own.
    """
    folder = f"/run/{admin.name}"

    def run(script, text=""):
        script = f"cd {folder} && PATH={folder}:$PATH && {script}"
        result = dataplane.execute(admin.name, ["sh", "-ec", script, "sh", text])
        assert result.code == 0, result.output

    dataplane.execute(admin.name, ["mkdir", "-p", f"{folder}/log"])
    for name, path in _FILES.items():
        text = _OWN_FOLDERS.sub(f"{folder}/", admin.run("cat", path).stdout)
        text = text.replace("/var/log/aifactory", f"{folder}/log")
        run(f'printf %s "$1" >{name}; chmod {644 if "." in name else 755} {name}', text)
    run(_START.format(folder=folder))


def ip(host, *lines):
    host.run("ip", "-batch", "-", text="\n".join(lines))


def write(host, path, text):
    host.run("sh", "-c", 'mkdir -p "${1%/*}" && cat >"$1"', "sh", path, text=text)


def _pid(host):
    return (host.host / "pid").read_text().strip()


@contextmanager
def admin_site(folder, keys):
    require_root("sshd", "chronyd", "rsyslogd", "dnsmasq", "keepalived", "iptables", "dig")
    with ExitStack() as stack:
        names = (*ADMINS, NODE, "oob", "in-band")
        hosts = {name: stack.enter_context(Host(folder / name, name, "", {})) for name in names}
        site = Site(folder, keys, hosts)
        site.cable()
        yield site
