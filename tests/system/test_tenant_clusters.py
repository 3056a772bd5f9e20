"""The roles `slurm` and `kubernetes` on several clusters in one play, with the real daemons."""

import json
import re

import pytest
import yaml

from aifactory_iac.common.addresses import dotted_quad
from tests.support.clusters import SCENARIO, require_programs
from tests.support.handovers import hand_over
from tests.support.labs import bench, built, eventually, require_root, tool
from tests.support.sites import COLLECTION
from tests.support.slurm_lab import DATABASE_PASSWORD, MOLECULE, MUNGE_KEY, servers
from tests.system.test_kubeadm import Cluster

RED, BLUE, GREEN = ("t-u001-n01", "t-u001-n02"), "t-u001-n03", "t-u001-n04"
OPERATORS = ("t-support01", "t-u002-n01")
SITE = {
    "architecture": "hgx-b300",
    "units": 2,
    "tenants": [
        {"name": "red", "id": 1, "nodes": list(RED)},
        {"name": "blue", "id": 2, "nodes": [BLUE]},
        {"name": "green", "id": 3, "nodes": [GREEN]},
    ],
}
SETTINGS = yaml.safe_load((MOLECULE / "slurm/vars/lab.yml").read_text())["slurm_settings"]
NO_SWITCHES = {"tenant_check_owners": False}
slow = pytest.mark.thorough
on_slurm = pytest.mark.xdist_group("tenants' Slurm")
on_kubeadm = pytest.mark.xdist_group("tenants' kubeadm")


@pytest.mark.parametrize(
    ("options", "environment", "cause"),
    [
        ((), {"ANSIBLE_INJECT_FACT_VARS": "true"}, "inject_facts_as_vars = False"),
        (("-e", "ansible_become_password=s3cret"), {}, "would be sent the site's password"),
    ],
)
def test_a_play_that_would_trust_a_tenants_node_is_refused(tmp_path, options, environment, cause):
    built(tmp_path, SITE)
    play = [
        {"hosts": "nodes", "gather_facts": False, "tasks": [{"aifactory.iac.fresh_output": {}}]}
    ]
    (tmp_path / "play.json").write_text(json.dumps(play))
    command = ("ansible-playbook", "play.json", "-i", "generated/ansible/inventory", *options)
    refused = tool(*command, "--limit", BLUE, cwd=tmp_path, **environment)
    assert refused.hosts("failed") == {BLUE}
    assert cause in refused.text
    assert tool(*command, "--limit", OPERATORS[1], cwd=tmp_path, **environment).code == 0


@slow
def test_a_node_gets_no_key_until_its_leaf_has_it_with_the_new_tenant(tmp_path):
    red, blue, green = SITE["tenants"]
    entry = {"name": "aifactory.iac.node", "tasks_from": "owner"}
    play = [{"hosts": "nodes", "gather_facts": False, "tasks": [{"include_role": entry}]}]
    (tmp_path / "play.json").write_text(json.dumps(play))
    with bench(tmp_path, **SITE) as site:
        site.commission()
        site.edit(
            tenants=[
                red | {"nodes": [RED[0]]},
                blue | {"nodes": [RED[1], BLUE], "controllers": BLUE},
                green,
            ]
        )
        # The lab's inventory has no nodes. It comes last, so that each switch is on loopback.
        inventories = ("-i", "generated/ansible/inventory", "-i", "lab/inventory")
        password = f"{{{{ lookup('file', '{tmp_path}/lab/password') }}}}"
        login = {"switch_password": password, "switch_pins": "lab/pins"}
        login["aifactory_generated"] = str(tmp_path / "generated")
        command = ("ansible-playbook", "play.json", *inventories, "-e", json.dumps(login))
        early = tool(*command, cwd=tmp_path)
        assert early.hosts("failed") == {RED[1]}, early.text
        assert f"{RED[1]} has not joined blue" in early.error(RED[1])
        network = ("ansible-playbook", "aifactory.iac.nodes", *command[2:], "--limit", RED[1])
        refused = tool(*network, "--connection=local", "--check", cwd=tmp_path)
        assert f"{RED[1]} has not joined blue" in refused.error(RED[1])
        assert hand_over(site, allow=["no-wipe:red:blue"]) == []
        assert tool(*command, cwd=tmp_path).code == 0


@slow
def test_a_drain_does_not_send_the_sites_password_to_a_tenants_controller(tmp_path):
    built(tmp_path, SITE)
    role = {"role": "aifactory.iac.drain", "drain_nodes": [RED[1]]}
    play = {"hosts": "localhost", "gather_facts": False, "roles": [role]}
    (tmp_path / "play.json").write_text(json.dumps([play]))
    command = ("ansible-playbook", "play.json", "-i", "generated/ansible/inventory")
    login = "ansible_connection=local ansible_become_password=s3cret"
    refused = tool(*command, "-e", login, cwd=tmp_path)
    assert f"{RED[0]} is a tenant's, and would be sent the site's password" in refused.text


@slow
@pytest.mark.parametrize("purpose", ["firmware", "replace"])
def test_each_node_is_drained_in_its_own_cluster_unless_its_controller_died(tmp_path, purpose):
    red, blue, green = SITE["tenants"]
    tenants = [red, blue | {"scheduler": "kubernetes"}, green | {"scheduler": "none"}]
    built(tmp_path, SITE | {"tenants": tenants})
    task = {"copy": {"content": "{{ drain_schedulers | to_json }}", "dest": f"{tmp_path}/found"}}
    play = {
        "hosts": "localhost",
        "gather_facts": False,
        "vars": {"drain_nodes": [RED[1], BLUE, GREEN, OPERATORS[1]]}
        | {"drain_state": "drained", "drain_purpose": purpose},
        "vars_files": [str(COLLECTION / "roles/drain/vars/main.yml")],
        "tasks": [task],
    }
    (tmp_path / "play.json").write_text(json.dumps([play]))
    result = tool(
        "ansible-playbook", "play.json", "-i", "generated/ansible/inventory", cwd=tmp_path
    )
    assert result.code == 0, result.text
    found = json.loads((tmp_path / "found").read_text())
    assert {own["host"]: (own["name"], own["nodes"]) for own in found if own["nodes"]} == {
        OPERATORS[0]: ("slurm", [OPERATORS[1]]),
        RED[0]: ("slurm", [RED[1]]),
        **({} if purpose == "replace" else {BLUE: ("kubernetes", [BLUE])}),
    }


def play_slurm(lab, *arguments, **keys):
    own = SETTINGS | {"MailDomain": "operator.example"}
    settings = {"slurm_settings": own, "slurm_tenant_settings": SETTINGS}
    return lab.play(*arguments, **settings, **NO_SWITCHES, **keys)


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with servers(tmp_path_factory.mktemp("slurm"), SITE, *OPERATORS, *RED, BLUE, GREEN) as lab:
        # Green's only node, which is also its controller, cannot tell its hardware.
        lab.run(GREEN, "ln -sf /bin/false /usr/sbin/slurmd")
        lab.first_run = play_slurm(lab)
        (lab.folder / "play.log").write_text(lab.first_run.text)
        yield lab


@slow
@on_slurm
def test_a_cluster_that_fails_stops_no_other(lab):
    assert lab.first_run.hosts("failed") == {GREEN}, lab.first_run.text[-6000:]
    assert "No worker reported its CPUs" in lab.first_run.text


@slow
@on_slurm
@pytest.mark.parametrize(("host", "nodes"), [(RED[1], RED), (BLUE, [BLUE])])
def test_a_tenants_job_runs_on_its_own_nodes(lab, host, nodes):
    assert lab.run(host, "sinfo --noheader --Node --format=%N").split() == list(nodes)
    job = f"srun --nodes={len(nodes)} --gpus-per-node=8 --chdir=/ hostname"
    assert sorted(re.findall(r"(?m)^t-\S+$", lab.run(host, job))) == list(nodes)


@slow
@on_slurm
def test_no_cluster_takes_anothers_credential(lab):
    credential = lab.run(RED[0], "munge --no-input").strip()
    verdicts = {h: lab.attempt(h, f"echo {credential} | unmunge").code for h in lab.names[:-1]}
    assert {host for host, code in verdicts.items() if code == 0} == set(RED)


@slow
@on_slurm
def test_a_tenants_node_has_nothing_of_the_others(lab):
    held = lab.run(BLUE, "cat /etc/hosts /etc/munge/munge.key /etc/slurm/*.conf")
    keys = [lab.run(host, "cat /etc/munge/munge.key") for host in (RED[0], OPERATORS[0])]
    assert keys[1] == MUNGE_KEY
    for word in (*keys, DATABASE_PASSWORD, "operator.example", *RED, *OPERATORS):
        assert word not in held


@slow
@on_slurm
def test_a_second_run_changes_nothing(lab):
    again = play_slurm(lab, hosts=lab.names[:-1])
    assert (again.code, again.hosts("changed")) == (0, set()), again.text[-3000:]


@slow
@on_slurm
def test_a_node_that_is_to_leave_stays_in_the_config_while_it_has_a_job(lab):
    red, *others = SITE["tenants"]
    job = lab.run(RED[0], f"sbatch --parsable -D / -o /dev/null -w {RED[1]} --wrap 'sleep 3000'")
    state = f"squeue --noheader --format=%T --job={job.strip()}"
    try:
        assert eventually(lambda: "RUNNING" in lab.run(RED[0], state), 60)
        built(lab.folder, SITE | {"tenants": [red | {"nodes": [RED[0]]}, *others]})
        held = play_slurm(lab, hosts=RED[:1])
        assert f"would end the jobs on {RED[1]}" in held.text, held.text[-3000:]
        assert "RUNNING" in lab.run(RED[0], state)
    finally:
        built(lab.folder, SITE)
        lab.run(RED[0], f"scancel {job}")


@pytest.fixture(scope="module")
def clusters(tmp_path_factory):
    require_root("sshd", "containerd", "keepalived", "curl", "openssl")
    programs, hosts = require_programs(), (*RED, BLUE, GREEN)
    lab = Cluster(tmp_path_factory.mktemp("kubeadm"), SITE | {"scheduler": "kubernetes"})
    # These clusters have no operator's CRDs. The API server's tests send the networks.
    for folder in lab.folder.glob("generated/tenants/*/kubernetes"):
        for file in (*folder.glob("*.yaml"), *folder.glob("spectrum-x/template.yaml")):
            if file.stem not in ("namespace", "nodes"):
                file.unlink()
        (folder / "metallb/pool.yaml").unlink()
    releases = yaml.safe_load((folder / "helm/releases.yaml").read_text())
    chart = {"chart": str(SCENARIO / "chart"), "version": "1.0.0"}
    variables = {
        "kubernetes_tenant_charts": {release["name"]: chart for release in releases},
        "kubernetes_charts": {"cilium": {"values": {"password": "the operator's"}}},
        "kubernetes_kubeconfig": "/the/operators/cluster",
    }
    try:
        for host in hosts:
            lab.boot(host, programs)
        lab.on(GREEN, "ln -sf /bin/false /usr/local/bin/kubeadm")
        lab.made = lab.play(hosts=hosts, **variables, **NO_SWITCHES)
        (lab.folder / "play.log").write_text(lab.made.text)
        yield lab
    finally:
        for host in hosts:
            lab.manage("down", host)


@slow
@on_kubeadm
def test_a_control_plane_that_fails_stops_no_other(clusters):
    assert clusters.made.hosts("failed") == {GREEN}, clusters.made.text[-6000:]


@slow
@on_kubeadm
@pytest.mark.parametrize("name", ["red", "blue"])
def test_a_tenants_kubernetes_has_its_nodes_alone_and_all_take_pods(clusters, name):
    tenant = clusters.plan.tenant[name]
    leader = tenant.controllers[0].name
    nodes = json.loads(clusters.kubectl("get nodes -ojson", leader, "admin"))["items"]
    assert [node["metadata"]["name"] for node in nodes] == [node.name for node in tenant.nodes]
    assert all(node["metadata"]["labels"]["aifactory/worker"] == "true" for node in nodes)
    assert "control-plane" not in json.dumps([node["spec"] for node in nodes])
    assert f" {dotted_quad(tenant.kubernetes.api_address)}/" in clusters.on(leader, "ip address")
    values = "helm get values cilium -nkube-system --kubeconfig /etc/kubernetes/admin.conf"
    assert "password" not in clusters.on(leader, values)


@slow
@on_kubeadm
def test_each_tenants_kubernetes_has_its_own_authority(clusters):
    first, second, other = (clusters.on(h, "cat /etc/kubernetes/pki/ca.crt") for h in (*RED, BLUE))
    assert first == second != other
