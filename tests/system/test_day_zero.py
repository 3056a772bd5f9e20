"""The provisioning role, over sshd, and what real dnsmasq and nginx then tell a new device."""

import csv
import json
import re
import sys
from ipaddress import ip_interface
from itertools import count

import pytest
import yaml

from aifactory_iac.common.addresses import dotted_quad
from aifactory_iac.common.passwords import first_password, hash_of, new_site_secret, own_password
from aifactory_iac.intent.ztp import Start, starts
from tests.support.hosts import Host
from tests.support.labs import ENVIRONMENT, built, require_root
from tests.support.sites import ROOT, plan

HASH = "$6$salt$Zm9v.YmFy/secret"
SECRET = new_site_secret()
ADMIN, BMC = "t-admin01", "t-u001-n01-bmc"
SWITCH_VENDOR = "cumulus-linux  x86_64"
KNOWN_MAC, LISTED_MAC = "b8:3f:d2:00:00:01", "b8:3f:d2:00:00:02"
KNOWN = {"t-u001-n01:bmc": KNOWN_MAC, "t-u001-n03:bmc": LISTED_MAC}
"""The first by a variable, and the second by a sheet."""
TACACS = {"servers": ["10.9.9.9"], "secret": "secret:tacacs"}
IMAGES = "http://10.62.255.11:8080/images"
RELEASES = {"roles": {"east-west-spine": "5.17.0"}, "images": IMAGES}
MACS = (f"02:00:00:00:{n // 256:02x}:{n % 256:02x}" for n in count())


SETTINGS = {
    "provisioning_packages": [],
    "switch_password": SECRET,
    "provisioning_macs": {BMC: KNOWN_MAC},
    "provisioning_boot_server": "10.62.254.9",
    "provisioning_boot_files": {"x86_64": "x/shim.efi", "aarch64": "arm/shim.efi"},
    "provisioning_ssh_keys": ["ssh-ed25519 AAAA ops: #1"],
}


class Server(Host):
    def __init__(self, folder):
        super().__init__(folder, ADMIN, "aifactory.iac.provisioning", SETTINGS)
        (folder / "macs.csv").write_text(f"Device,BMC MAC\nt-u001-n03,{LISTED_MAC}\n")
        keys = {"sheets": "macs.csv", "access": {"tacacs": TACACS}, "releases": RELEASES}
        self.plan = built(folder, {"architecture": "hgx-b300", "units": 8, **keys})
        self.own = self.plan.oob_address(ADMIN, "mgmt")
        self.address = dotted_quad(self.own.ip)

    def cable(self):
        gateway = dotted_quad(self.own.subnet.gateway)
        own = ["netns add leaf", "link add name mgmt up type veth peer name swp1 netns leaf"]
        own += [f"address add {self.own.cidr} dev mgmt", f"route add default via {gateway}"]
        self.run("ip", "-batch", "-", text="\n".join(own))
        far = ["link set lo up", "link set swp1 up", f"address add {gateway}/24 dev swp1"]
        far.append("route add local 10.48.0.0/12 dev lo table main metric 9")
        self.on_leaf("ip", "-batch", "-", text="\n".join(far))

    def fetch(self, path, source):
        url = f"http://{self.address}:8080/{path}"
        return self.on_leaf(
            "curl", "--fail", "--noproxy", "*", "--interface", source, url, check=False
        )

    def client(self, cable, **keys):
        address = self.plan.oob_address(cable.a_device, cable.a_port)
        relay = next(
            a
            for a in self.plan.addresses_of[cable.b_device]
            if (a.subnet, a.kind) == (address.subnet, "link")
        )
        place = {"leaf": cable.b_device, "port": cable.b_port, "via": dotted_quad(relay.ip)}
        vendor = SWITCH_VENDOR if cable.a_port == "eth0" else "udhcp"
        return place | {"mac": next(MACS), "vendor": vendor, "seconds": 20} | keys

    def leases(self, *clients):
        relay = (sys.executable, ROOT / "tests/support/dhcp_relay.py", self.address)
        return json.loads(self.on_leaf(*relay, text=json.dumps(clients)).stdout)

    def forget(self):
        self.run("service", "dnsmasq", "restart")

    def patch(self, device, port):
        return next(c for c in self.plan.cables_of[device] if c.label == f"{device}:{port}")

    def own_hash(self, switch, secret=SECRET):
        return hash_of(own_password(secret, f"t/{self.plan.device[switch].id}"))

    def ztp(self, address, *environment):
        """Fetches and runs the script as a switch at `address`. `nv` is a stand-in that tells."""
        stand_in = self.folder / "bin/nv"
        stand_in.parent.mkdir(exist_ok=True)
        stand_in.write_text(
            '#!/bin/sh\nif [ "$2" = patch ]; then cat "$3"; else echo "nv $*"; fi\n'
        )
        stand_in.chmod(0o755)
        a_switch = dotted_quad(self.plan.oob_address("t-ns-p01-leaf01", "eth0").ip)
        script = self.fetch("cumulus-ztp", a_switch).stdout
        assert "# CUMULUS-AUTOPROVISIONING\n" in script
        (self.folder / "lsb-release").write_text("DISTRIB_RELEASE=5.16.0\n")
        script = script.replace("/etc/lsb-release", str(self.folder / "lsb-release"))
        self.on_leaf("ip", "address", "add", f"{address}/32", "dev", "swp1")
        self.on_leaf("ip", "route", "add", self.address, "dev", "swp1", "src", address)
        path = f"PATH={stand_in.parent}:{ENVIRONMENT['PATH']}"
        result = self.on_leaf("env", path, *environment, "bash", "-c", script, check=False)
        self.on_leaf("ip", "route", "del", self.address)
        self.on_leaf("ip", "address", "del", f"{address}/32", "dev", "swp1")
        return result


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    require_root("dnsmasq", "nginx", "sshd", "busybox", "curl")
    with Server(tmp_path_factory.mktemp("site")) as server:
        server.cable()
        server.first_run = server.play("-vvv", "--diff")
        assert server.first_run.code == 0, server.first_run.text[-3000:]
        yield server


pytestmark = pytest.mark.xdist_group("day-zero")


def test_every_port_gets_its_planned_address(server):
    server.forget()
    cables = [c for c in server.plan.cables if c.purpose == "management"]
    cables = [c for c in cables if not ("admin" in c.a_device and c.a_port == "mgmt")]
    clients = [
        server.client(c, **({"mac": KNOWN[c.label]} if c.label in KNOWN else {})) for c in cables
    ]
    for cable, lease in zip(cables, server.leases(*clients), strict=True):
        planned = server.plan.oob_address(cable.a_device, cable.a_port)
        assert ip_interface(lease["address"]) == ip_interface(planned.cidr), cable
        assert lease["router"] == dotted_quad(planned.subnet.gateway)
        assert lease["ztp"].endswith("/cumulus-ztp") == (cable.a_port == "eth0")


@pytest.mark.parametrize("label", KNOWN)
def test_a_known_mac_gets_its_address_on_another_port(server, label):
    server.forget()
    [lease] = server.leases(server.client(server.patch("t-u003-n02", "bmc"), mac=KNOWN[label]))
    planned = server.plan.oob_address(*label.split(":"))
    assert ip_interface(lease["address"]) == ip_interface(planned.cidr)


@pytest.mark.parametrize(
    "wrong",
    [{"port": "vxlan48"}, {"port": "swp99"}, {"leaf": "stranger"}, {"vendor": "NVIDIA/BF/OOB"}],
    ids=["flooded", "spare-port", "unknown-leaf", "arm-cores"],
)
def test_what_is_not_planned_gets_nothing_and_takes_nothing(server, wrong):
    server.forget()
    cable = server.patch("t-u002-n01", "dpu-bmc")
    refused, granted = server.leases(server.client(cable, seconds=1, **wrong), server.client(cable))
    assert refused is None
    assert granted


def test_the_first_leaf_starts_from_its_front_panel(server):
    hook = server.folder / "hook"
    hook.write_text('#!/bin/sh\n[ "$1" != bound ] || echo "$ip $opt239"\n')
    hook.chmod(0o755)
    client = ("busybox", "udhcpc", "-qnf", "-i", "swp1", "-O", "239", "-s", hook)
    address, url = server.on_leaf(*client, "-V", SWITCH_VENDOR).stdout.split()[-2:]
    assert bytes.fromhex(url).decode() == f"http://{server.address}:8080/cumulus-ztp"
    config = (server.folder / "generated/provisioning/switches/t-oob-p01-leaf01.yaml").read_text()
    assert "autonomous-system" in config
    assert "secret:" not in config
    assert config in server.ztp(address).stdout


def test_ztp_gives_any_other_switch_a_name_a_password_and_a_filter(server):
    address = dotted_quad(server.plan.oob_address("t-ew2-p01-leaf03", "eth0").ip)
    assert server.ztp(address).stdout.splitlines() == [
        "nv set system hostname t-ew2-p01-leaf03",
        "nv set system security password-hardening expiration -1",
        f"nv set system aaa user cumulus hashed-password {server.own_hash('t-ew2-p01-leaf03')}",
        "nv config apply --assume-yes",
        "nv config save",
        *(server.folder / "generated/provisioning/first-login.yaml").read_text().splitlines(),
        "nv config apply --assume-yes",
        "nv config save",
    ]


def test_ztp_takes_its_config_from_a_usb_stick(server, tmp_path):
    (tmp_path / "config.yaml").write_text("from the stick\n")
    result = server.ztp("10.48.0.9", f"ZTP_USB_MOUNTPOINT={tmp_path}")
    assert "nv config save\nfrom the stick\nnv config apply" in result.stdout


@pytest.mark.parametrize(
    ("device", "port", "release"),
    [
        ("t-ew1-p01-leaf01", "eth0", "5.16.0"),
        ("t-ew1-p01-spine01", "eth0", "5.17.0"),
        ("t-u001-n02", "bmc", None),
    ],
)
def test_onie_is_sent_to_the_image_of_its_switch(server, device, port, release):
    server.forget()
    onie = server.client(server.patch(device, port), vendor="onie_vendor:x86_64-nvidia_sn5600-r0")
    [lease] = server.leases(onie)
    curl = ("curl", "-so/dev/null", "--noproxy", "*", "--write-out", "%{http_code} %{redirect_url}")
    answer = server.on_leaf(
        *curl, "--interface", lease["address"].split("/")[0], lease["installer"]
    )
    image = f"302 {IMAGES}/cumulus-linux-{release}-mlx-amd64.bin"
    assert answer.stdout == (image if release else "404 ")


def test_a_switch_gets_an_image_from_the_admin_servers_folder(server):
    server.run("install", "-D", "/dev/stdin", "/srv/aifactory/images/own.bin", text="an image")
    switch = dotted_quad(server.plan.oob_address("t-ew1-p01-leaf01", "eth0").ip)
    curl = ("curl", "--fail", "--noproxy", "*", "--max-time", "20", "--interface", switch)
    assert server.on_leaf(*curl, f"{IMAGES}/own.bin").stdout == "an image"


def test_ztp_leaves_a_stranger_alone(server):
    result = server.ztp("10.48.0.9")
    assert result.returncode
    assert not result.stdout
    assert "403" in result.stderr


def test_only_ethernet_switches_get_ztp_and_each_only_its_own_config(server):
    planned = server.plan
    sources = {
        (address.subnet, address.device.split("-")[1][:2]): address
        for address in planned.addresses
        if address.subnet.network == "oob" and address.kind == "host" and address.subnet.vlan
        if address.subnet != server.own.subnet
    }
    assert {"bmc", "dpu-bmc", "mgmt", "eth0"} <= {a.interface for a in sources.values()}
    paths = ["cumulus-ztp", "/cumulus-ztp", "seed/../cumulus-ztp", "%63umulus-ztp", "ztp.csv"]
    paths += ["first-login.yaml", "password-hash"]
    configs = {f"switches/{name}.yaml": name for name in starts(planned)}
    urls = [f"http://{server.address}:8080/{path}" for path in (*paths, *configs)]
    curl = ("curl", "-s", "--path-as-is", "--noproxy", "*", "--write-out", "%{stderr}%{http_code} ")
    for source in sources.values():
        codes = server.on_leaf(*curl, "--interface", dotted_quad(source.ip), *urls).stderr.split()
        expected = [source.interface == "eth0"] * len(paths)
        expected += [name == source.device for name in configs.values()]
        assert codes == ["200" if is_served else "403" for is_served in expected], source


@pytest.mark.thorough
def test_a_chosen_password_is_not_given_away_unless_its_hash_is_named(server):
    switch = "t-ew2-p01-leaf03"
    address = dotted_quad(server.plan.oob_address(switch, "eth0").ip)
    try:
        assert server.play(switch_password="chosen").code == 0
        assert server.own_hash(switch, "chosen") in server.ztp(address).stdout
        assert "$6$" not in server.fetch("cumulus-ztp", address).stdout
        play = server.play(switch_password="chosen", provisioning_password_hash=HASH)
        assert "helps to open the others" in play.text
        assert f"hashed-password {HASH}\n" in server.ztp(address).stdout
    finally:
        server.play()


@pytest.mark.parametrize(("code", "file"), [(7, "x/shim.efi"), (11, "arm/shim.efi"), (0, "")])
def test_a_server_is_told_where_to_boot(server, code, file):
    server.forget()
    [lease] = server.leases(server.client(server.patch("t-u001-n02", "mgmt"), architecture=code))
    assert lease["file"] == file
    assert (lease["next"] == "10.62.254.9") == bool(file)


def test_a_server_gets_its_own_seed_and_not_the_ztp_script(server):
    own = dotted_quad(server.plan.oob_address("t-u002-n03", "mgmt").ip)
    assert (
        yaml.safe_load(server.fetch("seed/meta-data", own).stdout)["local-hostname"] == "t-u002-n03"
    )
    seed = server.fetch("seed/user-data", own).stdout
    assert seed.startswith("#cloud-config\n")
    assert (
        yaml.safe_load(seed)["users"][0]["ssh_authorized_keys"] == SETTINGS["provisioning_ssh_keys"]
    )
    assert "403" in server.fetch("cumulus-ztp", own).stderr
    assert "404" in server.fetch("seed/meta-data", "10.48.0.9").stderr


def test_the_hash_is_never_printed(server):
    assert SECRET not in server.first_run.text
    assert hash_of(first_password(SECRET))[-40:] not in server.first_run.text
    assert server.own_hash("t-ns-p01-leaf01")[-40:] not in server.first_run.text


@pytest.mark.thorough
def test_check_mode_finds_nothing_to_change(server):
    play = server.play("--check", "--diff")
    assert (play.code, play.hosts("changed")) == (0, set()), play.text


@pytest.mark.thorough
def test_a_restart_that_a_run_did_not_get_to_is_made_by_the_next(server):
    server.run("touch", "/etc/dnsmasq.d/aifactory-ports.conf")
    handlers = re.findall(r"RUNNING HANDLER \[.* : (.*)\]", server.play().text)
    assert handlers == ["Restart dnsmasq"]


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"switch_password": "", "provisioning_password_hash": "hunter2"}, "is not a hash"),
        ({"switch_password": ""}, "aifactory password --new-secret"),
        ({"switch_password": None}, "aifactory password --new-secret"),
        ({"switch_password": "hunter2", "switch_username": "ops"}, "no password for `cumulus`"),
        ({"provisioning_boot_files": {"x86_64": "a,b"}}, "takes a plain path"),
        ({"provisioning_macs": {"t-nobody": KNOWN_MAC}}, "t-nobody is not in the inventory"),
        ({"provisioning_macs": {BMC: 41135085296}}, f"{BMC} has no MAC like"),
        ({"provisioning_macs": {BMC: f"{KNOWN_MAC}\ndhcp-script=x"}}, f"{BMC} has no MAC like"),
        ({"provisioning_macs": {BMC: KNOWN_MAC, ADMIN: KNOWN_MAC.upper()}}, "the same MAC"),
        ({"provisioning_macs": {"t-u001-n03-bmc": KNOWN_MAC}}, "is also in the site's sheets"),
        pytest.param(
            {"provisioning_macs": {BMC: LISTED_MAC.upper()}},
            "is also in the site's sheets",
            marks=pytest.mark.thorough,
        ),
    ],
)
def test_bad_settings_are_refused(server, variables, message):
    play = server.play(**variables)
    assert message in play.error(ADMIN)
    assert "hunter2" not in play.text


def test_the_table_says_which_switches_carry_oob(server):
    with (server.folder / "generated/provisioning/ztp.csv").open() as table:
        carriers = {row["switch"] for row in csv.DictReader(table) if row["carries_oob"] == "yes"}
    assert carriers == {s.name for s in server.plan.switches if s.network != "east-west"}


@pytest.mark.parametrize(
    ("architecture", "keys", "sticks"),
    [
        ("rtx-pro-2-8-5-200", {"units": 1}, 0),
        ("hgx-b300", {"units": 32}, 0),
        ("gb300-nvl72", {"units": 2, "oob": {"spines": "dedicated"}}, 0),
        ("superpod-b200", {"units": 8}, 3),
    ],
)
def test_each_oob_switch_starts_after_the_one_that_it_asks_through(architecture, keys, sticks):
    planned = plan(architecture, **keys)
    order = starts(planned)
    assert {s.name for s in planned.switches if s.network == "oob"} <= order.keys()
    assert list(order.values()).count(Start.USB) == sticks
    names = list(order)
    for place, name in enumerate(names):
        if order[name] is Start.RELAY:
            assert planned.managed_through[name] in names[:place]
