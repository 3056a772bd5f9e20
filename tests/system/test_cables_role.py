"""From a miswired lab, through the playbook `cables`, to the instructions of `verify`."""

import json

import pytest
import yaml

from aifactory_iac.asbuilt.verification import verify
from aifactory_iac.common.errors import InputError
from aifactory_iac.drivers.nvue.links import save_links
from tests.support.hosts import Host
from tests.support.labs import PASSWORD, bench, built, eventually, require_root, tool
from tests.unit.catalog.test_own_catalog import TINY

SMALL = {"architecture": "hgx-b300", "units": 1}
LEAF, OTHER, OOB = "t-ew1-p01-leaf01", "t-ew1-p01-leaf02", "t-oob-p01-leaf01"
NODE = "t-u001-n01"


def found(plan, folder, *devices):
    verdict = verify(plan, folder, (), devices=devices, flaps=20)
    return sorted((f.problem, f.device, f.port) for f in verdict.findings)


def test_the_playbook_collects_what_shows_each_fault(tmp_path):
    with bench(tmp_path, **SMALL) as site:
        folder = tmp_path / "lab/lldp"

        def collect(*arguments):
            return site.play(*arguments, playbook="aifactory.iac.cables")

        site.commission()
        assert collect("--check", "--limit", LEAF).code == 0
        assert not folder.exists()
        play = collect()
        assert (play.code, play.hosts("changed")) == (0, set()), play.text
        assert found(site.plan, folder) == []

        site.lab.swap(f"{LEAF}:swp1s0", f"{OTHER}:swp1s0")
        site.lab.set_failed(f"{OOB}:swp2", True)
        site.lab.set_failed("t-ew2-p01-leaf02", True)
        site.switches[LEAF].quirks.worn_ports = {
            "swp1s1": {"link": {"speed": "200G"}},
            "swp2s0": {"link": {"phy": {"health": {"effective-ber": "3E-9"}}}},
        }
        for failed in (True, False) * 10:
            site.lab.set_failed(f"{LEAF}:swp2s1", failed)
        play = collect("-vvv")
        assert play.hosts("failed") == {"t-ew2-p01-leaf02"}
        assert PASSWORD[:6] not in play.text
        assert found(site.plan, folder) == [
            ("dead", "t-ew2-p01-leaf02", ""),
            ("errors", LEAF, "swp2s0"),
            ("flapping", LEAF, "swp2s1"),
            ("no-link", NODE, "bmc"),
            ("slow", LEAF, "swp1s1"),
            ("swapped", NODE, "ew1p1"),
        ]

        with pytest.raises(InputError, match="has no cable on 'swp40'"):
            site.lab.swap(f"{LEAF}:swp1s0", f"{LEAF}:swp40")
        site.lab.follow(site.plan)
        assert len(site.lab.wiring.miswired()) == 2
        site.lab.swap(f"{LEAF}:swp1s0", f"{OTHER}:swp1s0")
        assert site.lab.wiring.miswired() == []


@pytest.mark.thorough
def test_lab_swap_shows_in_the_status(tmp_path):
    built(tmp_path, {"architecture": "rtx-pro-2-8-5-200", "nodes": 2})

    def lab(verb, *arguments):
        return tool("aifactory", "lab", verb, "site.yaml", *arguments, cwd=tmp_path)

    try:
        assert lab("up").code == 0
        assert lab("swap", f"{OOB}:swp1", f"{OOB}:swp2").code == 0
        assert f"Miswired: {OOB}:swp1 to {NODE}:bmc" in lab("status").text
    finally:
        lab("down")


def test_real_lldpd_diagnoses_a_miswired_data_plane(tmp_path):
    require_root("vtysh", "lldpd")
    for name in TINY.keys() - {"site"}:
        (tmp_path / f"{name}.yaml").write_text(yaml.safe_dump(TINY[name]))
    with bench(tmp_path, ["east-west"], **TINY["site"] | {"units": 1}) as site:
        site.commission()
        nodes = [device.name for device in site.plan.devices if device.role == "node"]
        one, other = (c for c in site.plan.cables_of[NODE] if c.plane == 1)

        def from_switches():
            for name in site.switches:
                save_links(site.endpoint(name), tmp_path / f"nvue/{name}.json", fec=False)
            return found(site.plan, tmp_path / "nvue")

        def from_nodes():
            for name in nodes:
                heard = site.lab.dataplane.execute(name, ["lldpctl", "-f", "json"])
                (tmp_path / f"{name}.json").write_text(heard.output)
            # Only east-west is real, so that is all that a node hears.
            return [f for f in found(site.plan, tmp_path, *nodes) if f[2].startswith("ew")]

        assert eventually(lambda: not from_switches() and not from_nodes())
        heard = json.loads((tmp_path / f"nvue/{one.b_device}.json").read_text())[one.b_port]
        assert "Linux" in heard["lldp"]["neighbor"][NODE]["chassis"]["system-description"]

        site.lab.swap(f"{one.b_device}:{one.b_port}", f"{other.b_device}:{other.b_port}")
        swap = [("swapped", NODE, one.a_port)]
        assert eventually(lambda: from_switches() == swap), from_switches()
        assert eventually(lambda: from_nodes() == swap), from_nodes()

        site.lab.swap(f"{one.b_device}:{one.b_port}", f"{other.b_device}:{other.b_port}")
        assert eventually(lambda: not from_switches()), from_switches()
        assert eventually(lambda: not from_nodes()), from_nodes()
        assert eventually(lambda: not site.sessions_down()), site.sessions_down()


def test_a_server_is_asked_over_ssh_and_a_silent_one_loses_its_file(tmp_path):
    require_root("sshd", "lldpd")
    plan = built(tmp_path, SMALL)
    file = tmp_path / f"lldp/{NODE}.json"
    with Host(tmp_path, NODE, "aifactory.iac.cables", {"cables_packages": []}) as host:
        file.parent.mkdir()
        file.write_text("{}")
        play = host.play()
        assert (play.code, file.exists()) == (0, False), play.text
        assert f"{NODE} gave no neighbours" in play.text

        host.run("sh", "-e", text=_LEAF_AND_NODE)
        assert eventually(lambda: LEAF in host.run("lldpctl", check=False).stdout)
        assert host.play().code == 0
    assert ("wrong-port", NODE, "ew1p1") in found(plan, file.parent, NODE)

    play = tool(
        *("ansible-playbook", "-i", "generated/ansible/inventory", "aifactory.iac.cables"),
        *("--limit", NODE, "-e", "ansible_host=127.0.0.1 ansible_ssh_executable=/bin/false"),
        cwd=tmp_path,
    )
    assert not file.exists(), play.text


_LEAF_AND_NODE = f"""
ip netns add leaf
ip link add ew1p1 up type veth peer name swp2s0 netns leaf
ip -n leaf link set swp2s0 up
printf 'configure %s\\n' 'system hostname {LEAF}.example.net' 'lldp tx-interval 1' \\
    'lldp tx-hold 120' >/run/leaf.conf
exec >/dev/null 2>&1
lldpd
ip netns exec leaf lldpd -u /run/leaf.socket -p /run/leaf.pid -O /run/leaf.conf
"""
