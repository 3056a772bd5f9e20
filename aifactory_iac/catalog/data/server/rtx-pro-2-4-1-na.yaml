kind: server
model: RTX-PRO-2-4-1-NA
description: 4 RTX PRO 6000, RTX PRO 4500 or H200 NVL GPUs
gpus: 4
height_u: 4
power_kw: 4
weight_kg: 45
north_south: {adapter: B3220, ports: 2, gbps: 200}
management: {mgmt: host, bmc: bmc, dpu-bmc: dpu}
sources:
  gpus, north_south:
    published: "NVIDIA Reference Architectures: Deep Dive, 2-4-1-na"
  height_u, power_kw, weight_kg:
    our-choice: each maker's server differs
  management:
    our-choice: as on an NVL72 tray
