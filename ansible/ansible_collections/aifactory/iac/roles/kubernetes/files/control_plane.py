#!/usr/bin/python3
"""Renews this server's kubeadm certificates, or gives its API server more flags.

Either restarts a part of the control plane, so a Lease lets one server do it at a time, and only
while the others are healthy. It runs on the server, with nothing but Python's own library.
"""

import argparse
import json
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta, timezone
from pathlib import Path
from typing import Any

MANIFESTS = Path("/etc/kubernetes/manifests")
RESTART_DUE = Path("/var/lib/aifactory/control-plane-restart-due")
COMPONENTS = ("etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler")
STAMP = "aifactory/restarted"
LEASE = "aifactory-control-plane"
LEASE_SECONDS = 3600
RENEW_DAYS = 90
URGENT_DAYS = 14
"""From here on, a server that is down no longer holds up the others."""
_DAY = 24 * 3600
_MICROSECONDS = "%Y-%m-%dT%H:%M:%S.%f%z"
_UTC = timezone(timedelta())


class RefusedError(Exception):
    pass


def run(*command: str, stdin: str | None = None) -> str:
    result = subprocess.run(command, input=stdin, capture_output=True, text=True, check=False)
    if result.returncode:
        raise RefusedError(f"{command[0]} failed: {result.stderr.strip()}")
    return result.stdout


def kubectl(*arguments: str, stdin: str | None = None) -> str:
    usual = "--kubeconfig=/etc/kubernetes/admin.conf", "--namespace=kube-system"
    return run("kubectl", *usual, "--request-timeout=10s", *arguments, stdin=stdin)


def get(*arguments: str) -> Any:
    return json.loads(kubectl("get", *arguments, "--ignore-not-found", "--output=json") or "{}")


def retry(step: Callable[[], object], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(RefusedError):
            step()
            return
        time.sleep(2)
    step()


def now() -> str:
    return datetime.now(_UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")


def is_ready(pod: Any) -> bool:
    conditions = pod.get("status", {}).get("conditions", ())
    return any((own["type"], own["status"]) == ("Ready", "True") for own in conditions)


def components() -> list[str]:
    """An external etcd has no manifest."""
    return [name for name in COMPONENTS if (MANIFESTS / f"{name}.yaml").exists()]


def require_healthy_peers(node: str) -> None:
    members = get("nodes", "--selector=node-role.kubernetes.io/control-plane").get("items", ())
    pods = get("pods", "--selector=tier=control-plane").get("items", ())
    peers = {member["metadata"]["name"] for member in members} - {node}
    ready = {pod["metadata"]["name"] for pod in pods if is_ready(pod)}
    if down := {f"{name}-{peer}" for peer in peers for name in components()} - ready:
        raise RefusedError(f"not ready: {', '.join(sorted(down))}. Repair that first")


def take_lease(node: str) -> None:
    """The API server refuses the second of two that try at once."""
    held = get("lease", LEASE)
    if held and (holder := held["spec"]["holderIdentity"]) != node:
        age = datetime.now(_UTC) - datetime.strptime(held["spec"]["renewTime"], _MICROSECONDS)
        if age.total_seconds() < LEASE_SECONDS:
            raise RefusedError(f"{holder} is restarting its own control plane")
    lease = {
        "apiVersion": "coordination.k8s.io/v1",
        "kind": "Lease",
        "metadata": held.get("metadata", {"name": LEASE}),
        "spec": {"holderIdentity": node, "leaseDurationSeconds": LEASE_SECONDS, "renewTime": now()},
    }
    kubectl("replace" if held else "create", "--filename=-", stdin=json.dumps(lease))


@contextmanager
def turn(node: str, seconds: float, *, urgent: bool = False) -> Iterator[None]:
    if urgent:
        try:
            get("lease", LEASE)
        except RefusedError:
            # With certificates that have ended there is no API to ask, and none to keep up.
            yield
            return
    retry(lambda: take_lease(node), seconds)
    try:
        if not urgent:
            retry(lambda: require_healthy_peers(node), seconds)
        yield
    finally:
        with suppress(RefusedError):
            retry(lambda: kubectl("delete", "lease", LEASE, "--ignore-not-found"), 20)


def write(manifest: Path, text: str) -> None:
    # The kubelet passes over a name that starts with a dot.
    draft = manifest.with_name(f".{manifest.name}")
    draft.touch(0o600)
    draft.write_text(text)
    draft.replace(manifest)


def restart(component: str, *flags: str) -> str:
    """The kubelet makes a pod anew when its manifest changes. Returns the new pod's stamp."""
    manifest, stamp = MANIFESTS / f"{component}.yaml", now()
    local = "--local", "--filename=-", "--output=yaml"
    text = kubectl(
        "annotate", *local, "--overwrite", f"{STAMP}={stamp}", stdin=manifest.read_text()
    )
    if flags:
        patch = [{"op": "add", "path": "/spec/containers/0/command/-", "value": f} for f in flags]
        text = kubectl("patch", *local, "--type=json", f"--patch={json.dumps(patch)}", stdin=text)
    write(manifest, text)
    return stamp


def wait_for(name: str, stamp: str, seconds: float) -> None:
    def require_ready() -> None:
        pod = get("pod", name)
        if not is_ready(pod) or pod["metadata"]["annotations"].get(STAMP) != stamp:
            raise RefusedError(f"{name} is not ready {seconds:g} s after its restart")

    retry(require_ready, seconds)


def days_left(entries: list[Any]) -> float:
    return float(min(e["residualTime"] for e in entries if not e.get("missing")) / _DAY)


def renew(node: str, seconds: float) -> None:
    report = json.loads(run("kubeadm", "certs", "check-expiration", "--output=json"))
    days = days_left(report["certificates"])
    if days < RENEW_DAYS or RESTART_DUE.exists():
        with turn(node, seconds, urgent=days < URGENT_DAYS):
            # So that a run which is cut off here is finished by the next.
            RESTART_DUE.parent.mkdir(exist_ok=True)
            RESTART_DUE.touch()
            run("kubeadm", "certs", "renew", "all")
            for component in components():
                stamp = restart(component)
                if days > 0:
                    wait_for(f"{component}-{node}", stamp, seconds)
            RESTART_DUE.unlink()
        print("Renewed the certificates, and restarted the control plane.")
    if (days := days_left(report["certificateAuthorities"])) < RENEW_DAYS:
        raise RefusedError(f"a CA ends in {days:.0f} days, and kubeadm cannot renew it. Rotate it")


def add_flags(node: str, seconds: float, flags: list[str]) -> None:
    """In place, so that what someone has added to the manifest stays."""
    manifest = MANIFESTS / "kube-apiserver.yaml"
    with turn(node, seconds):
        before = manifest.read_text()
        stamp = restart(manifest.stem, *flags)
        try:
            wait_for(f"{manifest.stem}-{node}", stamp, seconds)
        except RefusedError as error:
            write(manifest, before)
            raise RefusedError(f"{error}. It has its old flags again") from None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--node", required=True, help="this server's name in the cluster")
    parser.add_argument("--timeout", type=float, default=600, help="seconds for each wait")
    parser.add_argument("--add-flag", action="append", help="without it, renew what is due")
    options = parser.parse_args()
    try:
        if options.add_flag:
            add_flags(options.node, options.timeout, options.add_flag)
        else:
            renew(options.node, options.timeout)
    except RefusedError as error:
        sys.exit(f"{options.node}: {error}.")


if __name__ == "__main__":
    main()
