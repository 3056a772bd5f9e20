#!/usr/bin/python3
"""Cordons this node while it fails its health check, and reports that as a condition of the node.

It ends no pod, and lifts only its own cordon. It uses the kubelet's certificate, which may change
no other node. It runs on the node, with nothing but Python's own library.
"""

import argparse
import json
import subprocess
import sys
import time
from calendar import timegm
from typing import Any

MANAGER = "aifactory-health"
CONDITION = "HardwareProblem"
HANDS_OFF = {
    "aifactory/health-check": "off",
    # The NIC Configuration Operator is at work, and takes links down.
    "network.nvidia.com/operator.nic-configuration.wait": "true",
}
CHECK_SECONDS = 120
_WHOLE = "--output=json", "--show-managed-fields"
_TIME = "%Y-%m-%dT%H:%M:%SZ"


def problem(check: str) -> str | None:
    """Empty if there is none, and None if the check cannot tell yet."""
    try:
        result = subprocess.run(
            [check], stdout=subprocess.PIPE, text=True, timeout=CHECK_SECONDS, check=False
        )
    except subprocess.TimeoutExpired:
        return f"the health check hangs for {CHECK_SECONDS} s"
    return {0: "", 1: result.stdout.strip() or "the health check fails"}.get(result.returncode)


class Node:
    def __init__(self, name: str, kubeconfig: str) -> None:
        self.name, self.kubeconfig = name, kubeconfig
        self.now: Any = self._kubectl("get", "node", name, *_WHOLE)

    def is_left_alone(self) -> bool:
        return bool(HANDS_OFF.items() & self.now["metadata"].get("labels", {}).items())

    def is_our_cordon(self) -> bool:
        return bool(self.now["spec"].get("unschedulable")) and [
            entry["manager"]
            for entry in self.now["metadata"].get("managedFields", ())
            if "f:unschedulable" in entry.get("fieldsV1", {}).get("f:spec", {})
        ] == [MANAGER]

    def report(self, found: str) -> float:
        """Returns for how many seconds it has been so."""
        conditions = self.now["status"].get("conditions", ())
        before: Any = next((own for own in conditions if own["type"] == CONDITION), {})
        status, since = str(bool(found)), time.strftime(_TIME, time.gmtime())
        if before.get("status") == status:
            since = before["lastTransitionTime"]
        condition = {
            "type": CONDITION,
            "status": status,
            "reason": "CheckFailed" if found else "CheckPassed",
            "message": found or "the health check passes",
            "lastTransitionTime": since,
        }
        if not condition.items() <= before.items():
            # `kubectl patch` would read the status first, which a kubelet may not.
            others = [own for own in conditions if own is not before]
            self.now["status"]["conditions"] = [*others, condition]
            path = f"/api/v1/nodes/{self.name}/status?fieldManager={MANAGER}"
            self.now = self._kubectl("replace", "--raw", path, "-f-", stdin=json.dumps(self.now))
        return time.time() - timegm(time.strptime(since, _TIME))

    def cordon(self, *, closed: bool) -> None:
        """Refused if the node has changed since it was read. The next run looks again."""
        version = {"resourceVersion": self.now["metadata"]["resourceVersion"]}
        patch = json.dumps({"metadata": version, "spec": {"unschedulable": closed or None}})
        self._kubectl(
            "patch", "node", self.name, "-p", patch, f"--field-manager={MANAGER}", *_WHOLE
        )

    def _kubectl(self, *arguments: str, stdin: str | None = None) -> Any:
        command = "kubectl", f"--kubeconfig={self.kubeconfig}", "--request-timeout=20s", *arguments
        result = subprocess.run(command, input=stdin, capture_output=True, text=True, check=False)
        if result.returncode:
            sys.exit(f"{self.name}: {result.stderr.strip()}")
        return json.loads(result.stdout)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--node", required=True, help="this node's name in the cluster")
    parser.add_argument("--check", required=True, help="exits 0, or 1 with the reason")
    parser.add_argument("--kubeconfig", default="/etc/kubernetes/kubelet.conf")
    parser.add_argument("--quiet-seconds", type=int, default=600, help="of health, to reopen")
    options = parser.parse_args()
    if (found := problem(options.check)) is None:
        return
    if (node := Node(options.node, options.kubeconfig)).is_left_alone():
        return
    seconds = node.report(found)
    if found and not node.now["spec"].get("unschedulable"):
        node.cordon(closed=True)
        print(f"Cordoned: {found}")
    elif not found and seconds >= options.quiet_seconds and node.is_our_cordon():
        node.cordon(closed=False)
        print("Uncordoned: the health check passes again.")


if __name__ == "__main__":
    main()
