"""`aifactory.iac.site`, which runs the other playbooks in order."""

import json
import re

from tests.support.labs import bench, built, tool

# Nothing listens there, so a role that ran would fail.
NOWHERE = "ansible_host=127.0.0.1 ansible_port=1 bmc_port=1 dpu_port=1 nvlink_port=1"


def test_it_takes_a_rack_in_order_and_a_second_run_changes_nothing(tmp_path):
    with bench(tmp_path, architecture="gb300-nvl72", units=1) as site:
        limit = ("--limit", "t-u001-n01-*,nvlink_switch_bmcs,nvlink_switches")
        first = site.converge(*limit, playbook="aifactory.iac.site")
        assert "t-u001-n01-bmc" in first.hosts("changed")
        assert "Could not match" not in first.text
        roles = re.findall(r"TASK \[aifactory\.iac\.(\w+) : (?!Validating)", first.text)
        assert list(dict.fromkeys(roles)) == ["bmc", "nvlink", "dpu"]
        assert first.text.index("nvlink : Require") < first.text.rindex("bmc : Start the host")
        assert site.converge(*limit, playbook="aifactory.iac.site").hosts("changed") == set()


def test_a_server_whose_bmc_is_dead_is_not_given_the_time_to_boot(tmp_path):
    with bench(tmp_path, architecture="hgx-b300", nodes=2) as site:
        site.lab.set_failed("t-u001-n01-bmc", True)
        servers = [f"t-u001-n0{number}" for number in (1, 2)]
        nowhere = {"ansible_host": "127.0.0.1", "ansible_port": 1}
        hosts = {"nodes": {"hosts": dict.fromkeys(servers, nowhere)}}
        (tmp_path / "servers.yml").write_text(json.dumps(hosts))
        play = site.play(
            *("-i", "servers.yml", "--limit", "t-u001-n0?,t-u001-n0?-bmc"),
            playbook="aifactory.iac.site",
            site_boot_seconds=1,
        )
    waited = re.findall(r'fatal: \[(t-u001-n0.)\].*"elapsed": (\d+)', play.text)
    # The usual wait is set lower still, so that the short one shows.
    assert {name: int(seconds) >= 10 for name, seconds in waited} == {
        "t-u001-n01": True,
        "t-u001-n02": False,
    }


def test_what_is_managed_elsewhere_is_left_alone(tmp_path):
    everything = ["dhcp", "bmcs", "nodes", "scheduler"]
    keys = {"units": 2, "kubernetes": {"units": [2]}, "managed_elsewhere": everything}
    built(tmp_path, {"architecture": "superpod-gb200", **keys})
    hosts = "t-admin01*,t-support01,t-support10,t-ufm01,t-u00?-n01*,nvlink_switches[0]"
    play = tool(
        *("ansible-playbook", "aifactory.iac.provisioning", "aifactory.iac.site"),
        *("-i", "generated/ansible/inventory", "--limit", hosts, "-e", NOWHERE),
        cwd=tmp_path,
    )
    assert (play.code, play.hosts("changed")) == (0, set()), play.text[-3000:]
    assert {"t-admin01", "t-u001-n01-bmc", "t-u002-n01"} <= play.hosts("skipped")
