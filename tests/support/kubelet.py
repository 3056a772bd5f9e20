"""A stand-in for the kubelet, for a throwaway host, which cannot run containers.

It runs static pods as plain processes, and starts one anew when its manifest changes. It gets its
certificate as a kubelet does, registers its node and the mirror pods, and reports their probes.
"""

import base64
import json
import re
import ssl
import subprocess
import threading
import time
from contextlib import suppress
from copy import deepcopy
from http.client import HTTPException
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.request import HTTPSHandler, ProxyHandler, build_opener

import yaml

CONFIG = Path("/etc/kubernetes/kubelet.conf")
BOOTSTRAP = Path("/etc/kubernetes/bootstrap-kubelet.conf")
FLAGS = Path("/var/lib/kubelet/kubeadm-flags.env")
# conda-forge's etcd is older than kubeadm's.
TOO_NEW = ("--feature-gates", "--watch-progress-notify-interval")


class Healthy(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()


def run(*command, text=None):
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout


def create(config, document):
    command = ("kubectl", "--kubeconfig", config, "create", "--validate=false", "-f-", "-ojson")
    return json.loads(run(*command, text=json.dumps(document)))


def encoded(text):
    return base64.b64encode(text.encode()).decode()


def get_certificate(name):
    key = run("openssl", "ecparam", "-name", "prime256v1", "-genkey", "-noout")
    subject = f"/O=system:nodes/CN=system:node:{name}"
    request = run("openssl", "req", "-new", "-key", "/dev/stdin", "-subj", subject, text=key)
    spec = {
        "request": encoded(request),
        "signerName": "kubernetes.io/kube-apiserver-client-kubelet",
        "usages": ["digital signature", "client auth"],
    }
    kind = {"apiVersion": "certificates.k8s.io/v1", "kind": "CertificateSigningRequest"}
    made = create(BOOTSTRAP, kind | {"metadata": {"generateName": "node-"}, "spec": spec})
    read = ("kubectl", "--kubeconfig", BOOTSTRAP, "get", "csr", made["metadata"]["name"])
    while not (certificate := run(*read, "-ojsonpath={.status.certificate}")):
        time.sleep(0.5)
    config = yaml.safe_load(BOOTSTRAP.read_text())
    user = {"client-certificate-data": certificate, "client-key-data": encoded(key)}
    config["users"][0]["user"] = user
    CONFIG.write_text(yaml.safe_dump(config))


def register(name):
    metadata = {"name": name, "labels": {"kubernetes.io/hostname": name}}
    return create(CONFIG, {"apiVersion": "v1", "kind": "Node", "metadata": metadata})["metadata"]


def answers(probe):
    get = probe["httpGet"]
    url = f"{get['scheme'].lower()}://{get['host']}:{get['port']}{get['path']}"
    # Like the kubelet's, this probe checks no certificate.
    opener = build_opener(ProxyHandler({}), HTTPSHandler(context=ssl._create_unverified_context()))
    with suppress(OSError, HTTPException), opener.open(url, timeout=10):
        return True
    return False


class StaticPod:
    def __init__(self, file):
        self.name, self.text = file.stem, file.read_text()
        self.pod = yaml.safe_load(self.text)
        self.container = self.pod["spec"]["containers"][0]
        self.process, self.mirror, self.reported = None, None, None

    def keep_running(self):
        if self.process is None or self.process.poll() is not None:
            unknown = TOO_NEW if self.name == "etcd" else ()
            known = [word for word in self.container["command"] if not word.startswith(unknown)]
            if self.name == "kube-controller-manager":
                # This sends no heartbeat, for which that controller would mark its pods unready.
                known.append("--controllers=-node-lifecycle-controller")
            with Path(f"/var/log/{self.name}.log").open("a") as log:
                self.process = subprocess.Popen(known, stdout=log, stderr=log)

    def stop(self):
        self.process.terminate()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(5)
        self.process.kill()
        self.process.wait()

    def is_ready(self):
        probe = deepcopy(self.container.get("readinessProbe") or self.container["livenessProbe"])
        probe["httpGet"]["port"] = self.container["ports"][0]["containerPort"]
        if self.name == "etcd":
            probe["httpGet"]["path"] = "/health"
        return answers(probe)

    def report(self, node):
        name = f"{self.name}-{node['name']}"
        kubectl = ("kubectl", "--kubeconfig", CONFIG, "-nkube-system", "--request-timeout=20s")
        if not self.mirror:
            pod = deepcopy(self.pod)
            metadata = pod["metadata"]
            owner = {"apiVersion": "v1", "kind": "Node", "controller": True}
            metadata["ownerReferences"] = [owner | {"name": node["name"], "uid": node["uid"]}]
            metadata["name"] = name
            metadata.setdefault("annotations", {})["kubernetes.io/config.mirror"] = "stand-in"
            pod["spec"]["nodeName"] = node["name"]
            run(*kubectl, "delete", "pod", name, "--ignore-not-found", "--force", "--wait=false")
            self.mirror = create(CONFIG, pod)
        if (is_ready := self.is_ready()) != self.reported:
            self.mirror["metadata"].pop("resourceVersion", None)
            self.mirror["status"]["conditions"] = [{"type": "Ready", "status": str(is_ready)}]
            path = f"/api/v1/namespaces/kube-system/pods/{name}/status"
            run(*kubectl, "replace", "--raw", path, "-f-", text=json.dumps(self.mirror))
            self.reported = is_ready


def run_static_pods(running):
    for file in Path("/etc/kubernetes/manifests").glob("[!.]*.yaml"):
        if file in running and running[file].text != file.read_text():
            running.pop(file).stop()
        if file not in running:
            running[file] = StaticPod(file)
        running[file].keep_running()


def main():
    server = HTTPServer(("127.0.0.1", 10248), Healthy)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    running, node = {}, None
    while True:
        time.sleep(1)
        # It tries again whatever is not ready: a file half written, or the API.
        with suppress(OSError, TypeError, subprocess.CalledProcessError):
            name = re.search(r"--hostname-override=([\w-]+)", FLAGS.read_text())[1]
            run_static_pods(running)
            if not CONFIG.exists():
                get_certificate(name)
            node = node or register(name)
            for pod in running.values():
                pod.report(node)


if __name__ == "__main__":
    main()
