kind: server
extends: dgx-b300
description: 8 Blackwell Ultra GPUs, 8 ConnectX-8 as XDR InfiniBand, and 2 BlueField-3
east_west: {ports: 1, gbps: 800}
sources:
  gpus, height_u, power_kw, weight_kg, east_west, storage:
    published: DGX SuperPOD B300 RA (RA-11339-001)
