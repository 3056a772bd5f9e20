"""A newly installed server with stand-ins for its cards, for the role `node` and its modules."""

import json
import sys
from contextlib import contextmanager

from aifactory_iac.common.addresses import dotted_quad
from tests.support.hosts import SCRIPT, Host
from tests.support.labs import built, require_root
from tests.support.sites import COLLECTION

NODE = "t-u001-n01"
RAILS = [f"{domain}:03:00" for domain in ("0000", "0002", "0010", "0012")]
DPU = "0016:01:00"
TRAY = dict.fromkeys(RAILS, "ConnectX-8") | {DPU: "B3240"}
SUPERNICS = {"0000:11:00": "B3140H", "0000:20:00": "B3220", "0000:91:00": "B3140H"}
CARDS = "/usr/local/lib/stand-ins/cards.py"


class Server(Host):
    def install(self, cards):
        self.run(CARDS, "install", *map("=".join, cards.items()))
        self.run("truncate", "--size=0", "/var/log/nvidia-tools", "/var/log/resets")

    def alter(self, slot, **changes):
        self.run(CARDS, "alter", slot, json.dumps(changes))

    def read(self, file):
        return self.run("cat", file, check=False).stdout

    def card(self, slot):
        return json.loads(self.read("/var/lib/cards.json"))[slot]

    def module(self, module, **arguments):
        """Runs a module there without Ansible's round trips."""
        file = COLLECTION / f"plugins/modules/{module}.py"
        text = json.dumps({"ANSIBLE_MODULE_ARGS": arguments})
        result = self.run(sys.executable, "-I", file, text=text, check=False)
        assert result.stdout, result.stderr
        return json.loads(result.stdout)


@contextmanager
def racked(folder, keys, cards, name=NODE):
    """A server of the site, which Ansible reaches through its management port."""
    require_root("sshd", "netplan", "networkctl", "busybox", "ping")
    planned = built(folder, keys)
    own = planned.oob_address(name, "mgmt")
    cable = f"{SCRIPT} exec {folder}/host ip netns exec leaf busybox nc -w 3 %h 22"
    variables = {
        "ansible_ssh_args": f"-o 'ProxyCommand={cable}' -F {folder}/host/ssh_config",
        # This kernel may have no bonds. test_node_bonds.py has real ones.
        "node_require_bonds": False,
    }
    with Server(folder, name, "aifactory.iac.nodes", variables) as node:
        node.plan, gateway = planned, dotted_quad(own.subnet.gateway)
        node.run(SCRIPT.parent / "node/rack-server", own.cidr, gateway)
        node.install(cards)
        node.run("/usr/sbin/sshd", "-f", node.host / "sshd_config")
        yield node
