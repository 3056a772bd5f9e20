"""Stand-ins for a GPU server's driver, in a throwaway host."""

import json

from tests.support.sites import COLLECTION, compute

GPU_SERVER = COLLECTION / "extensions/molecule/gpu/gpu-server"
DRIVER = "580.82.07"
NCCL_CONF = "NCCL_IB_TC=106\nUCX_IB_TRAFFIC_CLASS=106\nUCX_NET_DEVICES=mlx5_ew1p1:1,mlx5_ew2p1:1"


def gpu_server(planned, fabric):
    """The shell command that gives a host the GPUs and rails of the plan's nodes."""
    node = next(device for device in planned.devices if device.role == "node")
    ports = (f"{c.a_port}:{c.gbps}" for c in planned.cables_of[node.name] if c.rail)
    return f"{GPU_SERVER} {compute(planned).server.gpus} {fabric} {' '.join(ports)}"


def prepare_trays(lab, *trays):
    """Leaves servers of a Slurm lab as the roles `node` and `gpu` would."""
    for tray in trays:
        lab.run(tray, f"{gpu_server(lab.plan, 'rack')}; echo '{NCCL_CONF}' >/etc/nccl.conf")
    play = lab.play(hosts=trays, playbook="gpus", gpu_node_exporter=False, gpu_dcgm_exporter=False)
    assert play.code == 0, play.text[-5000:]


def set_gpus(**state):
    """The shell command that changes what `nvidia-smi` finds."""
    program = (
        "import json, pathlib, sys; file = pathlib.Path('/run/gpu.json');"
        "file.write_text(json.dumps(json.loads(file.read_text()) | json.loads(sys.argv[1])))"
    )
    return f"""/usr/bin/python3 -c "{program}" '{json.dumps(state)}'"""


def set_port(port, file, text):
    return f"cd /sys/class/net/{port}/device/infiniband/*/ports/1; echo '{text}' >{file}"
