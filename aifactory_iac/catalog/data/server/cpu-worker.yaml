kind: server
added_in: 0.3.0
model: CPU-worker
description: Two processors, no GPU and a dual-port ConnectX-7
gpus: 0
height_u: 2
power_kw: 1.2
weight_kg: 25
north_south: {adapter: ConnectX-7, ports: 2, gbps: 200}
management: {mgmt: host, bmc: bmc}
sources:
  gpus, height_u, power_kw, weight_kg, north_south, management:
    our-choice: each maker's server differs
