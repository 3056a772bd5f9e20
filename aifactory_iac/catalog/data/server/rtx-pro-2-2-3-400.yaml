kind: server
model: RTX-PRO-2-2-3-400
description: 2 RTX PRO 6000, RTX PRO 4500 or H200 NVL GPUs
gpus: 2
height_u: 2
power_kw: 2.5
weight_kg: 30
east_west: {adapter: B3140H, count: 2, gbps: 400}
north_south: {adapter: B3220, ports: 2, gbps: 200}
management: {mgmt: host, bmc: bmc, dpu-bmc: dpu}
sources:
  gpus, east_west, north_south:
    published: "NVIDIA Reference Architectures: Deep Dive, 2-2-3-400"
  height_u, power_kw, weight_kg:
    our-choice: each maker's server differs
  management:
    our-choice: as on an NVL72 tray
