"""The Pulumi provider: each resource hands one device to its driver, or to its Ansible role."""

import os
import sys


def main() -> None:
    """`pulumi-resource-aifactory`, which the engine starts."""
    # A forked ansible-playbook never speaks gRPC, and gRPC's hooks for one can hang.
    os.environ["GRPC_ENABLE_FORK_SUPPORT"] = "0"
    if not (engine := next((word for word in reversed(sys.argv[1:]) if ":" in word), None)):
        sys.exit("Pulumi starts this program. Run `pulumi up` in a project.")
    from aifactory_iac.pulumi.provider.adapter import serve

    serve(engine)
