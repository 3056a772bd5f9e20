kind: architecture
added_in: 0.3.0
extends: rtx-pro-2-8-5-200
description: RTX PRO servers, 8 GPUs and 8 x 400G east-west
server: rtx-pro-2-8-5-400
east_west:
  planes_reason: each port of its adapters is the rail of one GPU
  gbps_per_gpu: 400
  pair_up_to_units: 4
  consolidated_up_to_units: 3
sources:
  nodes_per_unit, published_units, east_west:
    published: ERA-00014-001 as quoted in NVIDIA's enterprise-ras automation
