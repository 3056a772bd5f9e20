kind: server
added_in: 0.3.0
extends: rtx-pro-2-8-5-200
model: RTX-PRO-2-8-5-400
description: 8 RTX PRO GPUs, 4 dual-port ConnectX-8 and a BlueField-3
east_west: {adapter: ConnectX-8, count: 8, ports_per_adapter: 2}
sources:
  gpus, east_west, north_south:
    published: NVIDIA's enterprise-ras automation, 2-8-5-400
