---
argument_specs:
  main:
    short_description: Set up a GPU server's daemons, GPUDirect RDMA and health check
    description:
      - It is for Debian and Ubuntu. The server must have its GPU driver, and apt a source of NVIDIA's packages.
      - It neither restarts nor upgrades a daemon that runs.
      - It does nothing if C(managed_elsewhere) holds C(nodes).
    author: The aifactory project
    options:
      gpu_health_ignore:
        description: What the health check leaves out, by the name that starts a fault, such as C(ew3p2) or C(nvlink).
        type: list
        elements: str
        default: []
      gpu_boot_seconds:
        description: For how long after a boot a fault is taken for something that has yet to come up.
        type: int
        default: 900
      gpu_node_exporter:
        description: Whether to install Prometheus's node exporter, unless another program has its port.
        type: bool
        default: true
      gpu_dcgm_exporter:
        description: Whether to install NVIDIA's dcgm-exporter outside Kubernetes, unless another program has its port.
        type: bool
        default: true
  imex:
    short_description: Run IMEX on the trays of NVL72 racks
    description:
      - The role C(slurm) calls this. A rack gets a new node list only while Slurm has drained the trays that must restart.
    author: The aifactory project
    options:
      gpu_imex_rack:
        description: The tray's rack.
        type: str
        required: true
      gpu_imex_nodes:
        description: The file, on the control node, that lists the rack's trays.
        type: str
        required: true
      gpu_imex_shared_channel:
        description: Whether to make channel 0, for a scheduler that gives a job no channel of its own.
        type: bool
        required: true
