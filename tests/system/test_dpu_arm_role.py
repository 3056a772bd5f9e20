"""The role `dpu_arm` and Pulumi's `DpuArm`, on cards with real sshd, PAM and Open vSwitch."""

import json
import subprocess
from contextlib import ExitStack, contextmanager
from dataclasses import replace

import pytest
import yaml

from aifactory_iac.common.errors import DeviceError
from aifactory_iac.common.passwords import hash_of
from aifactory_iac.drivers.bluefield.arm_login import Login, set_password
from aifactory_iac.intent.inventory import hosts
from aifactory_iac.outputs import dpus
from aifactory_iac.pulumi.inputs import ResourceInputs
from aifactory_iac.pulumi.provider.config import Config
from aifactory_iac.pulumi.provider.controllers import PowerCycle
from aifactory_iac.pulumi.provider.run import Run
from tests.support.bmcs import commission
from tests.support.hosts import Host
from tests.support.labs import bench, built, require_root
from tests.support.sites import COLLECTION, plan

SCENARIO = COLLECTION / "extensions/molecule/dpu_arm"
PASSWORD = "Twelve {{ or }} 'more\" $HOME, 4 kinds"
KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIA ops"
# Two cards a node, each with one Ethernet port: this kernel may have no bonds.
SITE = {"architecture": "superpod-b200", "nodes": 2, "dpus": {"mode": "dpu"}}
FIRST, SIBLING, OTHER = "t-u001-n01-dpu1-arm", "t-u001-n01-dpu2-arm", "t-u001-n02-dpu1-arm"


class Card(Host):
    def __init__(self, folder, name):
        (folder / name).mkdir()
        super().__init__(folder / name, name, "", {})
        self.on_power = lambda: None

    def __enter__(self):
        require_root("sshd", "sudo", "ovs-vswitchd", "lldpd")
        super().__enter__()
        self.run(SCENARIO / "card", "unpack")
        return self

    def power_up(self):
        self.on_power()
        self.run(SCENARIO / "card", "power-cycle")

    @property
    def way_in(self):
        own = yaml.safe_load((self.host / "variables.yml").read_text())
        return own | {"ansible_ssh_common_args": "-o PubkeyAuthentication=no"}

    def crossing(self, port=1):
        return self.run(SCENARIO / "cross", str(port)).stdout.split()

    def program(self, verb, settings):
        """What it prints, or else its error."""
        (file := self.folder / "program").write_text(dpus.program())
        self.run("install", file, "/usr/local/sbin/aifactory-arm")
        result = self.run(
            "/usr/local/sbin/aifactory-arm", verb, text=json.dumps(settings), check=False
        )
        return result.stderr if result.returncode else json.loads(result.stdout)


@pytest.fixture
def card(tmp_path):
    with Card(tmp_path, FIRST) as card:
        yield card


def settings(architecture):
    text = next(f.text for f in dpus.files(plan(architecture, nodes=18)) if ".json" in f.path)
    return json.loads(text) | {"node": "n1"}


def test_the_password_goes_from_the_factorys_to_the_sites_and_on(card, tmp_path):
    arguments = ("-F", str(card.host / "ssh_config"))
    login = Login("c", "card.invalid", None, "ubuntu", tmp_path / "a pin", False, arguments)
    with pytest.raises(DeviceError, match="has no SSH host key"):
        set_password(login, PASSWORD)
    assert set_password(replace(login, trust_new=True), PASSWORD, check=True)
    with pytest.raises(DeviceError, match=r"refuses the new password: .*longer"):
        set_password(login, "abc")
    assert set_password(login, PASSWORD)
    assert not set_password(login, PASSWORD)
    with pytest.raises(DeviceError, match="refuses each password"):
        set_password(login, "Another 0ne altogether")
    assert set_password(login, "Another 0ne altogether", PASSWORD)

    other_key = (card.host / "user.pub").read_text()
    login.known_hosts.write_text(f"card.invalid {other_key}")
    with pytest.raises(DeviceError, match="not the one on file"):
        set_password(replace(login, trust_new=True), PASSWORD)


def test_nothing_that_cuts_the_host_off_is_done_unasked_and_drift_is_repaired(card):
    wanted = settings("superpod-gb200")
    assert card.crossing() == ["small"]
    pending = ["LINK_TYPE_P1: 1 -> 2", "LINK_TYPE_P2: 1 -> 2", "p0 and p1: pass through"]
    assert card.program("set", wanted)["pending"] == pending
    card.power_up()
    assert card.program("set", wanted) == {"changes": [], "pending": pending}

    card.program("stage", wanted)
    assert card.crossing() == ["small"]
    card.power_up()
    assert card.program("settle", wanted) == {"changes": [], "pending": []}
    assert card.crossing() == ["small", "jumbo", "lacp", "lldp"]
    assert card.run("ovs-vsctl", "list-ports", "ovsbr1").stdout.split() == ["p0", "pf0hpf"]
    assert "0   0   0   1   1   0" in card.run("/usr/local/sbin/mlnx_qos", "-i", "p1").stdout

    card.run("sh", "-c", "ovs-vsctl del-port p1; ip link set pf1hpf mtu 1500")
    drift = ["ovsbr2: add p1", "pf1hpf: up, MTU 9216"]
    assert card.program("check", wanted)["changes"] == drift
    assert card.program("set", wanted)["changes"] == drift
    assert len(card.crossing()) == 4
    assert "p0 and p1: bond" in card.program("set", settings("gb300-nvl72"))["pending"]
    assert len(card.crossing()) == 4


def test_a_refused_setting_stages_nothing_and_a_vain_power_cycle_is_not_repeated(card):
    wanted = settings("superpod-gb200")
    assert "-E- Unknown value" in card.program("stage", wanted | {"firmware": {"LINK_TYPE_P1": 3}})
    assert card.run("test", "-e", "/etc/aifactory/arm.json", check=False).returncode
    card.program("stage", wanted)
    card.run("rm", "/var/lib/mlxconfig.next")
    card.power_up()
    assert "still pending after a power cycle: LINK_TYPE_P1" in card.program("settle", wanted)
    assert "delete /etc/aifactory/cycled-in-vain" in card.program("stage", wanted)


@contextmanager
def racked(folder, *names):
    """The lab's BMCs, whose power the cards get."""
    with bench(folder, **SITE) as site, ExitStack() as stack:
        commission(site.lab)
        cards = {name: stack.enter_context(Card(folder, name)) for name in names}
        for name, card in cards.items():
            site.lab.controllers.bmcs[f"{name[:10]}-bmc"].cards.append(card)
        yield site, cards


@pytest.mark.thorough
def test_the_playbook_takes_cards_as_they_ship_one_node_at_a_time(tmp_path):
    with racked(tmp_path, FIRST, SIBLING, OTHER) as (site, cards):
        dead = "t-u001-n02-dpu2-arm"
        ways_in = {name: card.way_in for name, card in cards.items()}
        ways_in[dead] = {"ansible_host": "127.0.0.1", "ansible_port": 1}
        arms = {
            h.name: h.variables | ways_in[h.name] for h in hosts(site.plan) if h.name in ways_in
        }
        (tmp_path / "lab/inventory/arms.yml").write_text(json.dumps({"dpu_arms": {"hosts": arms}}))

        def play(*arguments, **variables):
            return site.play(
                *arguments,
                playbook="aifactory.iac.dpu_arms",
                dpu_arm_password="{{ lookup('ansible.builtin.file', '" + str(secret) + "') }}",
                dpu_arm_ssh_keys=[KEY],
                dpu_arm_trust_new_keys=True,
                dpu_arm_wait_seconds=0,
                **variables,
            )

        (secret := tmp_path / "secret").write_text(PASSWORD)
        dry = play("--check")
        assert (dry.hosts("changed"), dry.hosts("failed")) == (cards.keys(), {dead}), dry.text
        assert "does not answer SSH" in dry.error(dead)

        seen = []
        cards[OTHER].on_power = lambda: seen.append(cards[FIRST].crossing())
        cards[SIBLING].on_power = lambda: seen.append(
            cards[OTHER].run("test", "-e", "/etc/aifactory/arm.json", check=False).returncode
        )
        first = play("-vvv", dpu_allow_reboot=True, dpu_batch_size=1)
        assert first.hosts("failed") == {dead}, first.text[-6000:]
        assert "4 kinds" not in first.text
        assert "reset_connection task" not in first.text
        # The second node was not even staged before the first was whole again.
        assert seen == [1, ["small", "jumbo", "lacp", "lldp"]]
        assert site.lab.controllers.bmcs["t-u001-n01-bmc"].resets == ["GracefulShutdown", "On"]
        assert len(cards[SIBLING].crossing()) == len(cards[OTHER].crossing()) == 4
        assert cards[SIBLING].run("hostname").stdout == f"{SIBLING}\n"
        assert KEY in cards[FIRST].run("cat", "/home/ubuntu/.ssh/authorized_keys").stdout

        cards[FIRST].run("ovs-vsctl", "del-port", "p1")
        assert "ovsbr2: add p1" in play("--limit", FIRST, "--check", "--diff").text
        assert cards[FIRST].crossing() == []
        again = play("--limit", FIRST, dpu_allow_reboot=True)
        assert (again.code, len(cards[FIRST].crossing())) == (0, 4), again.text
        assert len(site.lab.controllers.bmcs["t-u001-n01-bmc"].resets) == 2


@pytest.mark.thorough
def test_pulumi_cycles_a_node_once_for_both_cards_and_never_one_that_is_off(tmp_path, monkeypatch):
    with racked(tmp_path, FIRST, SIBLING) as (site, cards):
        monkeypatch.chdir(tmp_path)
        bmc, intents = site.lab.controllers.bmcs["t-u001-n01-bmc"], ResourceInputs(site.plan)
        ways_in = {name: card.way_in for name, card in cards.items()}
        variables = {key: f"{{{{ ways_in[inventory_hostname].{key} }}}}" for key in ways_in[FIRST]}
        first, sibling = intents.arms(intents.hosts["t-u001-n01"], variables | {"ways_in": ways_in})
        passwords = {"bmcPassword": site.lab.controllers.bmc_password, "dpuArmPassword": PASSWORD}
        run = Run(Config.of({"tls": "pin-new", **passwords}))
        port = site.lab.listeners["t-u001-n01-bmc"].port
        monkeypatch.setattr(run, "address", lambda *_: ("127.0.0.1", port))
        turn = {"power_cycle": PowerCycle(batch=1)}

        assert first.may_need_power_cycle({})
        bmc.store.edit(bmc.system)["PowerState"] = "Off"
        outputs, warnings = first.model_copy(update=turn).attempt(run, None)
        assert "has its host off" in warnings[0], warnings
        assert (bmc.resets, first.changes(outputs, run.stack)) == ([], {})
        assert first.may_need_power_cycle(outputs)
        assert "4 kinds" not in json.dumps(outputs)

        bmc.store.edit(bmc.system)["PowerState"] = "On"
        for arm in (first, sibling):
            outputs, warnings = arm.model_copy(update=turn).attempt(run, None)
            assert (warnings, arm.may_need_power_cycle(outputs)) == ((), False)
        assert bmc.resets == ["GracefulShutdown", "On"]
        assert len(cards[SIBLING].crossing()) == 4
        cards[FIRST].run("ovs-vsctl", "del-port", "p1")
        assert first.observe(run).drift


@pytest.mark.thorough
def test_the_image_is_published_with_bf_cfg_and_the_passwords_hash(tmp_path):
    require_root("sshd")
    bfb = {
        "source": "http://127.0.0.1:8000/nvidia.bfb",
        "url": "http://10.62.255.11:8080/bfb/a.bfb",
    }
    built(tmp_path, {"architecture": "gb300-nvl72", "units": 1, "dpus": {"bfb": bfb}})
    (tmp_path / "nvidia.bfb").write_bytes(image := bytes(range(256)) + b"\n")
    variables = {"dpu_arm_password": "Twelve or more, 4 kinds"}
    with Host(tmp_path, "t-admin01", "aifactory.iac.dpu_image", variables) as admin:
        admin.run("busybox", "httpd", "-p", "127.0.0.1:8000", "-h", tmp_path)
        assert admin.play("--check").code == 0
        first = admin.play("--diff", "-vvv")
        assert (first.code, "$6$" in first.text) == (0, False), first.text[-3000:]
        assert admin.play().hosts("changed") == set()
        admin.run("cp", "/srv/aifactory/bfb/a.bfb", tmp_path)
    published = (tmp_path / "a.bfb").read_bytes()
    assert published.startswith(image + (tmp_path / "generated/dpus/bf.cfg").read_bytes())
    script = published.removeprefix(image) + b'echo "$ubuntu_PASSWORD"'
    said = subprocess.run(["bash"], input=script, capture_output=True).stdout.decode()
    assert said.strip() == hash_of(variables["dpu_arm_password"])
