"""A stand-in for the kubelet, for a throwaway host, which cannot run containers.

It runs static pods as plain processes, gets its certificate as a kubelet does, and registers its
node and the mirror pods. That is all that kubeadm asks of a kubelet.
"""

import base64
import json
import re
import subprocess
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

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


def mirror(pod, node):
    metadata = pod["metadata"]
    owner = {"apiVersion": "v1", "kind": "Node", "controller": True}
    metadata["ownerReferences"] = [owner | {"name": node["name"], "uid": node["uid"]}]
    metadata["name"] += f"-{node['name']}"
    metadata.setdefault("annotations", {})["kubernetes.io/config.mirror"] = "stand-in"
    pod["spec"]["nodeName"] = node["name"]
    create(CONFIG, pod)


def run_static_pods(running):
    for file in Path("/etc/kubernetes/manifests").glob("*.yaml"):
        if file not in running or running[file].poll() is not None:
            command = yaml.safe_load(file.read_text())["spec"]["containers"][0]["command"]
            with Path(f"/var/log/{file.stem}.log").open("a") as log:
                known = [word for word in command if not word.startswith(TOO_NEW)]
                running[file] = subprocess.Popen(known, stdout=log, stderr=log)


def main():
    server = HTTPServer(("127.0.0.1", 10248), Healthy)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    running, mirrored, node = {}, set(), None
    while True:
        time.sleep(1)
        # It tries again whatever is not ready: a file half written, or the API.
        with suppress(OSError, TypeError, subprocess.CalledProcessError):
            name = re.search(r"--hostname-override=([\w-]+)", FLAGS.read_text())[1]
            run_static_pods(running)
            if not CONFIG.exists():
                get_certificate(name)
            node = node or register(name)
            for file in running.keys() - mirrored:
                mirror(yaml.safe_load(file.read_text()), node)
                mirrored.add(file)


if __name__ == "__main__":
    main()
