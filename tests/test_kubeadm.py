"""The role's own cluster, over sshd: real kubeadm, control plane, etcd and keepalived.

The hosts cannot run containers, so the kubelet is a stand-in and kubeadm skips its preflight.
"""

import json
import re
import shutil
import sys
from ipaddress import ip_network

import pytest

from aifactory_iac.ipv4 import dotted_quad
from tests.clusters import play, require_programs, stand_in_charts
from tests.labs import built, eventually, require_root, tool
from tests.sites import COLLECTION, ROOT

pytestmark = [pytest.mark.xdist_group("kubeadm"), pytest.mark.thorough]

FIRST, SECOND, WORKER = HOSTS = ("t-k8s01", "t-k8s02", "t-u001-n01")
SITE = {
    "architecture": "gb300-nvl72",
    "units": 1,
    "scheduler": "kubernetes",
    "support": [{"name": "admin", "count": 2, "admin": True}, {"name": "k8s", "count": 2}],
}
SERVICES = {
    "containerd": "/usr/bin/sleep 3600",
    "keepalived": "/usr/sbin/keepalived --dont-fork --log-console",
    "kubelet": f"{sys.executable} {ROOT}/tests/kubelet.py",
}
INIT_SCRIPT = """#!/bin/sh
### BEGIN INIT INFO
# Provides: {name}
# Default-Start: 2 3 4 5
# Default-Stop: 0 1 6
### END INIT INFO
daemon="start-stop-daemon --pidfile /run/{name}.id"
case $1 in
start) $daemon --start --background --make-pidfile --output /var/log/{name}.log --startas {start} ;;
stop) $daemon --stop --retry 9 --remove-pidfile ;;
status) $daemon --status ;;
restart) $0 stop; $0 start ;;
esac
"""


class Cluster:
    def __init__(self, folder):
        self.folder, self.plan = folder, built(folder, SITE)
        self.api = dotted_quad(self.plan.kubernetes.api_address)

    def manage(self, action, host, *arguments):
        script = COLLECTION / "extensions/molecule/throwaway-host"
        result = tool(script, action, self.folder / host, *arguments)
        assert result.code == 0, result.text
        return result.text

    def on(self, host, command):
        return self.manage("exec", host, "sh", "-c", command)

    def kubectl(self, command, host=WORKER, config="kubelet"):
        return self.on(host, f"kubectl --kubeconfig /etc/kubernetes/{config}.conf {command}")

    def boot(self, host, programs):
        self.manage("up", host)
        bond = self.plan.oob_address(host, "bond0").cidr
        self.manage("plug", host, self.folder / WORKER, "bond0", bond)
        for name, command in SERVICES.items():
            script = INIT_SCRIPT.format(name=name, start=command.replace(" ", " -- ", 1))
            self.on(host, f"install /dev/stdin /etc/init.d/{name} <<'END'\n{script}END")
        self.on(host, f"ln -sf {' '.join(programs.values())} /usr/local/bin")
        # Ansible cannot back up a file of the overlay's lower layer.
        self.on(host, "sed --in-place '' /etc/containerd/config.toml")
        variables = self.folder / "generated/ansible/inventory/host_vars"
        variables.mkdir(exist_ok=True)
        shutil.copy(self.folder / host / "variables.yml", variables / f"{host}.yml")

    def play(self, *arguments, hosts=HOSTS, **variables):
        usual = {
            "ansible_become": False,
            "kubernetes_packages": [],
            "kubernetes_kubeadm_options": ["--skip-phases=preflight"],
            "kubernetes_charts": stand_in_charts(self.folder),
        }
        return play(self.folder, "--limit", ",".join(hosts), *arguments, **usual | variables)

    def holders(self):
        return [host for host in HOSTS if f" {self.api}/" in self.on(host, "ip address")]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    require_root("sshd", "containerd", "keepalived", "curl", "openssl")
    programs = require_programs()
    cluster = Cluster(tmp_path_factory.mktemp("kubeadm"))
    # The other tests send the networks to an API server that has their CRDs.
    for file in (cluster.folder / "generated/kubernetes").glob("*.yaml"):
        if file.stem not in ("namespace", "nodes"):
            file.unlink()
    (cluster.folder / "generated/kubernetes/metallb/pool.yaml").unlink()
    try:
        for host in reversed(HOSTS):
            cluster.boot(host, programs)
        cluster.checked = cluster.play("--check", "--diff", hosts=[FIRST, WORKER])
        cluster.after_check = cluster.on(FIRST, "ls /etc /etc/keepalived /etc/sysctl.d").split()
        cluster.made = cluster.play("-vvv", "--diff")
        (cluster.folder / "play.log").write_text(cluster.made.text)
        assert cluster.made.code == 0, cluster.made.text[-6000:]
        yield cluster
    finally:
        for host in HOSTS:
            cluster.manage("down", host)


def test_a_check_of_new_hosts_changes_nothing(cluster):
    assert cluster.checked.code == 0, cluster.checked.text
    assert cluster.checked.hosts("changed") == {FIRST, WORKER}
    assert not {"kubernetes", "keepalived.conf", "80-kubernetes.conf"} & set(cluster.after_check)


def test_every_host_joins_with_its_role_labels_and_pod_prefix(cluster):
    nodes = json.loads(cluster.kubectl("get nodes -ojson", SECOND, "admin"))["items"]
    labels = {node["metadata"]["name"]: node["metadata"]["labels"] for node in nodes}
    control = {name for name in labels if "node-role.kubernetes.io/control-plane" in labels[name]}
    assert (set(labels), control) == (set(HOSTS), {FIRST, SECOND})
    assert labels[WORKER]["accelerator.topograph.run/domain"] == cluster.plan.device[WORKER].rack
    prefixes = {ip_network(node["spec"]["podCIDR"]) for node in nodes}
    assert len(prefixes) == len(HOSTS)
    assert all(p.prefixlen == 25 and p.subnet_of(ip_network("10.192.0.0/10")) for p in prefixes)


def test_the_hosts_are_prepared(cluster):
    assert cluster.on(WORKER, "readlink /etc/systemd/system/nvidia-imex.service") == "/dev/null\n"
    assert "nvidia-imex" not in cluster.on(FIRST, "ls /etc/systemd/system")
    assert "SystemdCgroup = true" in cluster.on(WORKER, "containerd config dump")
    assert cluster.on(WORKER, "sysctl --values net.ipv4.ip_forward") == "1\n"
    releases = cluster.on(FIRST, "helm list -Aq --kubeconfig /etc/kubernetes/admin.conf")
    assert set(releases.split()) == set(stand_in_charts(cluster.folder))


def test_no_token_or_key_is_shown_or_left_behind(cluster):
    text = cluster.made.text
    assert "Run kubeadm join on the control plane" in text
    assert not re.findall(r"\b[a-z0-9]{6}\.[a-z0-9]{16}\b|certificateKey|PRIVATE KEY", text)
    assert set(re.findall(r"(\w*:?)\b[0-9a-f]{64}\b", text)) <= {"sha256:"}
    assert "aifactory" not in cluster.on(SECOND, "ls /etc/kubernetes")
    tokens = cluster.on(FIRST, "kubeadm token list").splitlines()
    assert not [line for line in tokens if "authentication" in line and " 1h " in line]


def test_a_second_run_changes_nothing(cluster):
    again = cluster.play()
    assert (again.code, again.hosts("changed")) == (0, set()), again.text


def test_a_worker_that_has_joined_keeps_a_second_cluster_from_starting(cluster):
    away = "mv /etc/kubernetes/admin.conf /root"
    for host in (FIRST, SECOND):
        cluster.on(host, away)
    refused = cluster.play()
    for host in (FIRST, SECOND):
        cluster.on(host, "mv /root/admin.conf /etc/kubernetes")
    assert "set kubernetes_kubeconfig" in refused.error(WORKER)
    assert not refused.hosts("changed")


def test_the_address_leaves_a_server_whose_api_stops_answering(cluster):
    assert cluster.holders() == [FIRST]
    cluster.on(FIRST, "rm /etc/kubernetes/manifests/kube-apiserver.yaml")
    listener = cluster.on(FIRST, "ss --no-header --listening --tcp --processes sport = 6443")
    cluster.on(FIRST, f"kill -KILL {re.search(r'pid=([0-9]+)', listener)[1]}")
    assert eventually(lambda: cluster.holders() == [SECOND], 60)
    assert cluster.kubectl(f"get node {WORKER} -oname") == f"node/{WORKER}\n"
