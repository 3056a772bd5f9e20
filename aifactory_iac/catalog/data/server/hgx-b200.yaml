kind: server
model: HGX-B200
description: 8 Blackwell GPUs, 8 B3140H and a BlueField-3
gpus: 8
height_u: 10
power_kw: 14.3
weight_kg: 142
east_west: {adapter: B3140H, count: 8, gbps: 400}
north_south: {adapter: B3220, ports: 2, gbps: 200}
management: {mgmt: host, bmc: bmc, dpu-bmc: dpu}
sources:
  gpus, east_west, north_south:
    published: NVIDIA's enterprise-ras automation, 2-8-9-400
  height_u, power_kw, weight_kg:
    our-choice: those of a DGX B200; each maker's server differs
  management:
    our-choice: as on an NVL72 tray
