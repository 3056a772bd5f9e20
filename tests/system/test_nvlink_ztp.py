"""What real dnsmasq and nginx give a new NVLink switch tray, and what its script then does."""

import json
import shlex
import sys

import pytest

from aifactory_iac.common.addresses import dotted_quad
from aifactory_iac.common.passwords import hash_of, tray_password
from aifactory_iac.lab.nvos import Tray
from tests.support.hosts import Host
from tests.support.labs import ENVIRONMENT, built, require_root
from tests.support.nvlink_racks import FIRST, LAST, SECRET, lab_rack
from tests.support.sites import ROOT
from tests.system.test_day_zero import ADMIN, SETTINGS, Server

TOPOLOGY_FILE = "/host/aifactory/gb300_nvl72r1_c2g4_topology.cfg"
OFFER = """
import json, socket, sys
from dhcp_relay import DISCOVER, ask
client = json.loads(sys.argv[2])
with socket.socket(type=socket.SOCK_DGRAM) as relay:
    relay.bind(("", 67))
    relay.settimeout(20)
    more = {55: bytes([1, 3, 67]), 77: client["user_class"].encode()}
    offer, options = ask(relay, sys.argv[1], client, DISCOVER, more)
print(socket.inet_ntoa(offer[16:20]), options.get(67, b"").rstrip(b"\\0").decode())
"""

pytestmark = [pytest.mark.xdist_group("nvlink-ztp"), pytest.mark.thorough]


class TrayServer(Server):
    def __init__(self, folder, **keys):
        settings = SETTINGS | {"provisioning_macs": {}, "nvlink_password": SECRET}
        Host.__init__(self, folder, ADMIN, "aifactory.iac.provisioning", settings)
        self.plan = built(folder, {"architecture": "gb300-nvl72", "nodes": 1, **keys})
        self.own = self.plan.oob_address(ADMIN, "mgmt")
        self.address = dotted_quad(self.own.ip)

    def ip(self, device, port="mgmt1"):
        return dotted_quad(self.plan.oob_address(device, port).ip)

    def offer(self, device, port, user_class):
        client = json.dumps(self.client(self.patch(device, port), user_class=user_class))
        python = ("env", f"PYTHONPATH={ROOT / 'tests/support'}", sys.executable, "-c", OFFER)
        return self.on_leaf(*python, self.address, client).stdout.split()

    def provision(self, name, shadow):
        """Follows `ztp.json` as that tray. Gives its `nv` commands and the files that it wrote."""
        steps = json.loads(self.fetch("nvos/ztp.json", self.ip(name)).stdout)["ztp"]
        [(step, settings)] = steps.items()
        assert step.endswith("-provisioning-script")
        script = self.fetch(settings["url"].partition("8080/")[2], self.ip(name)).stdout
        assert script.startswith("#!/bin/bash\n")
        disk = self.folder / name
        (disk / "bin").mkdir(parents=True)
        (disk / "shadow").write_text(shadow)
        for command, line in {
            "nv": 'echo "$*"',
            "getent": f'grep "^$2:" {disk}/shadow',
            "curl": f'exec /usr/bin/curl --interface {self.ip(name)} "$@"',
        }.items():
            (disk / "bin" / command).write_text(f"#!/bin/sh\n{line}\n")
            (disk / "bin" / command).chmod(0o755)
        script = script.replace("/host/aifactory", f"{disk}/host/aifactory")
        said = self.on_leaf("env", f"PATH={disk}/bin:{ENVIRONMENT['PATH']}", "bash", "-c", script)
        files = {f"/{file.relative_to(disk)}": file.read_text() for file in disk.glob("host/*/*")}
        return said.stdout.splitlines(), files


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    require_root("dnsmasq", "nginx", "sshd", "curl", "perl")
    with TrayServer(tmp_path_factory.mktemp("site")) as server:
        server.cable()
        server.first_run = server.play("-vvv", "--diff")
        assert server.first_run.code == 0, server.first_run.text[-3000:]
        yield server


def own_hash(server, name):
    return hash_of(tray_password(SECRET, server.plan.device[name].id))


def carry_out(tray, commands):
    for command in commands:
        match shlex.split(command):
            case "set", *path, value:
                patch = -1 if value == "-1" else value
                for key in reversed(path):
                    patch = {key: patch}
                tray.configure(patch, save=False)
            case "config", "save":
                tray.startup = tray.applied


@pytest.mark.parametrize("port", ["mgmt1", "mgmt2"])
def test_nvos_gets_its_address_and_its_ztp_on_either_port(server, port):
    url = f"http://{server.address}:8080/nvos/ztp.json"
    assert server.offer(FIRST, port, "NVOS-ZTP") == [server.ip(FIRST, port), url]
    assert own_hash(server, FIRST) in server.fetch("nvos/tray", server.ip(FIRST, port)).stdout


def test_a_hash_goes_only_to_its_own_tray(server):
    assert server.offer(FIRST, "bmc", "other") == [server.ip(FIRST, "bmc")]
    paths = ("nvos/tray", "nvos/provision", "nvos/ztp.json", "nvos/fm_config", "cumulus-ztp")
    heard = "".join(server.fetch(path, server.ip(LAST)).stdout for path in paths)
    assert (heard.count("$6$"), own_hash(server, LAST) in heard) == (1, True)
    for other in ((FIRST, "bmc"), ("t-u001-n01", "mgmt"), ("t-ns-p01-leaf01", "eth0")):
        assert "403" in server.fetch("nvos/tray", server.ip(*other)).stderr
    assert server.run("stat", "-c%a", "/etc/nginx/conf.d/aifactory-nvos.conf").stdout == "600\n"
    assert own_hash(server, LAST) not in server.first_run.text


def test_a_rack_goes_from_the_factory_to_ready_with_no_login_by_hand(server):
    shadows = (
        "admin:$6$x$y:0:\nmonitor:$6$x$y:0:\n",
        f"admin:{hash_of('admin')}:19000:\nmonitor:{hash_of('monitor')}:19000:\n",
    )
    with lab_rack(server.plan) as rack:
        for number, (name, tray) in enumerate(list(rack.trays.items())[:2]):
            Tray.__init__(tray, tray.bmc)
            assert tray.admits("admin", "admin")
            commands, tray.disk = server.provision(name, shadows[number])
            assert commands[-2:] == ["config apply --assume-yes", "config save"]
            carry_out(tray, commands)
            tray.boot()
            assert not any(tray.admits(user, user) for user in ("admin", "monitor"))
        report = rack.converge()
    assert (report.fault, report.controller, report.warnings) == (None, FIRST, [])
    assert not [line for line in report.changes if "hostname" in line or " aaa " in line]


def test_a_tray_that_was_set_up_by_hand_gets_only_the_fm_config(server):
    commands, files = server.provision(LAST, f"admin:{hash_of('Typed-1')}:19000:\n")
    assert (commands, list(files)) == ([], [TOPOLOGY_FILE])


def test_a_run_without_the_trays_secret_says_so_and_changes_nothing(server):
    play = server.play(nvlink_password="a-shared-password")
    assert (play.code, play.hosts("changed"), "get no ZTP" in play.text) == (0, set(), True)
    assert server.play().hosts("changed") == set()


def test_a_site_of_two_kinds_of_rack_has_an_fm_config_for_each(tmp_path):
    require_root("dnsmasq", "nginx", "sshd", "curl", "perl")
    older = {"name": "older", "architecture": "gb200-nvl72", "nodes": 1}
    with TrayServer(tmp_path, compute=[older]) as server:
        server.cable()
        play = server.play()
        assert play.code == 0, play.text[-3000:]
        _, files = server.provision(FIRST, "admin:$6$x$y:0:\n")
    for topology in ("gb200_nvl72r1_c2g4_topology", "gb300_nvl72r1_c2g4_topology"):
        assert f"\nMNNVL_TOPOLOGY={topology}\n" in files[f"/host/aifactory/{topology}.cfg"]
